"""The role that every table with a row per node has: the column that names the nodes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from graphzoom.data.tables.keys import key
from graphzoom.data.tables.table import Table
from graphzoom.io.columns import headings
from graphzoom.io.columns.profiles import Profile, profiles
from graphzoom.io.columns.roles import Role, chosen, settle
from graphzoom.io.options import Column

BY_ROW = "row"  # as a node column: the table has none, and row i belongs to the i-th node
_SEARCHED = 50  # columns


def with_node_column(table: Table, given: Column = None, option: str = "node_column") -> Table:
    """Return the table with its `node_column` settled, or with −1 if its rows have no names."""
    if given == BY_ROW and BY_ROW not in (table.header or ()):
        return replace(table, node_column=-1)
    if (column := chosen(table, given, option)) is None:
        found = settle(table, _node_role(table, option))
        column = -1 if found is None else found.at
    return replace(table, node_column=column)


def _node_role(table: Table, option: str) -> Role[Profile | None]:
    columns = profiles(table)
    columns = columns[:_SEARCHED] + [
        each for each in columns[_SEARCHED:] if headings.names_things(each.heading)
    ]
    first = columns[0]
    # The nameless first column of a data frame holds names, or else row numbers that mean nothing.
    numbered = table.keys[:1] == [""] and first.kind == "integer"

    def by_headings(candidates: list[Profile]) -> Iterator[list[Profile]]:
        yield [
            each
            for each in candidates
            if key(each.heading) in ("node", "nodeid", "nodename", "nodes", "vertex")
        ][:1]
        ids = [
            each
            for each in candidates
            if headings.names_things(each.heading)
            and (each is first or not each.repeats or headings.is_usual(each.heading))
        ]
        ids = [each for each in ids if not each.repeats] or ids
        if (
            first in candidates
            and not numbered
            and not first.repeats
            and not headings.is_measure(first.heading)
        ):
            ids = [first, *(each for each in ids if each is not first)]
        # Columns with the same cells are no rivals, and numbers cannot be mistaken for text.
        rivals = [
            each
            for each in ids[1:]
            if (table.known is not None or each.kind == ids[0].kind == "integer") and not _same(each, ids[0])
        ]
        yield ids[:1] + rivals
        if (
            numbered
            and len(columns) > 2
            and (second := columns[1]) in candidates
            and not second.repeats
            and second.kind != "number"
        ):
            yield (
                [second]
                if second.kind == "text" or first not in candidates or _same(first, second)
                else [first, second]
            )
        yield [each for each in candidates if not each.repeats][:1] if first not in candidates else [first]

    def evidence() -> Iterator[Sequence[Profile | None]]:
        if table.known is None:
            yield from by_headings(columns) if table.header else [[first if len(columns) > 1 else None]]
            return
        if key(first.heading) == "node" and first.shared(table.known):
            yield [first]
        # Whole numbers match whole-number ids by chance, so they need a heading or a place that says more.
        likely = [
            each
            for each in columns
            if each.at < 1 + numbered or each.kind == "text" or headings.names_things(each.heading)
        ]
        matches = {each: each.shared(table.known) for each in (likely if table.header else [first])}
        good = [each for each, count in matches.items() if count and 2 * count > max(matches.values())]
        if not table.header and _has_no_names(table, first):
            yield [None]
        whole = filter(_lists_nodes, columns if table.header else [])
        if not any(headings.names_things(each.heading) or each.kind == "text" for each in good):
            # Row numbers match as well as ids do.
            rivals = [each for each in whole if not any(_same(each, other) for other in good)]
            yield [*good, *rivals] if rivals and (len(table) > 3 or not good) else []
        yield from by_headings(good) if table.header else [good]
        if len(table) != len(table.known) or first.kind == "text":
            yield [first]  # joining will say that no name matches

    def possible() -> list[Profile | None]:
        return [*(each for each in columns if each.kind in ("integer", "text") and not each.repeats), None]

    return Role(
        "the column that names the nodes",
        evidence(),
        possible,
        lambda each: {option: each.option if each else BY_ROW},
    )


def _lists_nodes(column: Profile) -> bool:
    """Whether the cells are whole numbers that each name another node."""
    return (
        column.kind == "integer"
        and not headings.is_measure(column.heading)
        and column.shared(column.table.known) == len(column.table)
    )


def _same(one: Profile, other: Profile) -> bool:
    return bool(one.table.texts(one.at).equals(other.table.texts(other.at)))


def _has_no_names(table: Table, first: Profile) -> bool:
    """Whether a table of numbers has fractions or many repeats where its names would be."""
    return first.kind == "number" or (first.kind == "integer" and 2 * len(first.distinct) <= len(table) > 3)


def check_no_total(table: Table, is_node: Callable[[str], bool]) -> None:
    """Refuse a last row of totals, unless `is_node` clears its name."""
    name = str(table.cell(len(table) - 1, table.node_column))
    if key(name) in headings.TOTAL and not is_node(name):
        raise table.error(
            len(table) - 1, f"{name!r} looks like a row of totals; remove it, or move it up if it is a node"
        )
