"""The role that every table with a row per node has: the column that names the nodes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from graphzoom.data import are_off_by_one, integer_ids
from graphzoom.data.tables.arrow import to_names
from graphzoom.data.tables.keys import key
from graphzoom.data.tables.table import Table
from graphzoom.io.columns import headings
from graphzoom.io.columns.profiles import Profile, profiles
from graphzoom.io.columns.roles import Role, chosen, settle
from graphzoom.io.options import Column

BY_ROW = "row"  # as a node column: the table has none, and row i belongs to the i-th node
_SEARCHED = 50  # columns
_FEW_ROWS = 3  # in so few, any column may match the nodes or have no repeats


def with_node_column(table: Table, given: Column = None, option: str = "node_column") -> Table:
    """Return the table with its `node_column` settled, or with −1 if its rows have no names."""
    if given == BY_ROW and BY_ROW not in (table.header or ()):
        return replace(table, node_column=-1)
    if (column := chosen(table, given, option)) is None:
        found = settle(table, _node_role(table, option))
        column = -1 if found is None else found.at
    return replace(table, node_column=column)


def _node_role(table: Table, option: str) -> Role[Profile | None]:
    columns = [each for each in profiles(table) if each.at < _SEARCHED or headings.names_things(each.heading)]

    def possible() -> list[Profile | None]:
        return [*sorted(filter(could_name_rows, columns), key=matches, reverse=True), None]

    def matches(column: Profile) -> int:
        return column.shared(table.known)

    def options(column: Profile | None) -> dict[str, str | int]:
        return {option: column.option if column else BY_ROW}

    evidence = _without_graph(columns) if table.known is None else _with_graph(columns)
    return Role("the column that names the nodes", evidence, possible, options)


def could_name_rows(column: Profile) -> bool:
    """Whether the cells are names or whole numbers, each of them different."""
    return column.kind in ("integer", "text") and not column.repeats


def _without_graph(columns: list[Profile]) -> Iterator[Sequence[Profile | None]]:
    """The evidence in a table whose nodes are not known yet, such as one of labels."""
    first, table = columns[0], columns[0].table
    if len(columns) == 1:
        yield [None]
    # A class or a date may come before the names. Without a header, only if there is nothing else.
    may_be_later = (
        not _is_headed_as_names(first) and (table.header or len(columns) == 2) and len(table) > _FEW_ROWS
    )
    headed_as_values = key(first.heading) in headings.CLASS or headings.is_measure(first.heading)
    if may_be_later and (first.kind == "date" or first.repeats_often or (headed_as_values and first.repeats)):
        yield _without_rivals(list(filter(could_name_rows, columns[1:])))
        if headed_as_values and not any(map(_is_headed_as_names, columns)):
            yield [None]
    yield from _by_headings(columns, columns) if table.header else [[first]]


def _with_graph(columns: list[Profile]) -> Iterator[Sequence[Profile | None]]:
    """The evidence in a table whose `known` nodes are those of a graph."""
    first, table = columns[0], columns[0].table
    row_per_node = len(table) == len(table.known or ()) or (not table.header and _spans_ids(table))
    if key(first.heading) == "node" and first.shared(table.known):
        yield [first]
    is_nameless = not table.header and _has_no_names(first)
    matches = {
        each: each.shared(table.known) for each in columns[is_nameless:] if _may_match(each, row_per_node)
    }
    good = [each for each, count in matches.items() if count and 2 * count > max(matches.values())]
    unique = [each for each in good if not each.repeats]
    if not table.header:
        yield [first] if first in good else unique
    if not any(headings.names_things(each.heading) or each.kind == "text" for each in unique):
        # Row numbers match as well as ids do.
        rivals = [
            each for each in columns if _lists_nodes(each) and not any(_same(each, one) for one in good)
        ]
        if rivals and (len(table) > _FEW_ROWS or (table.header and not good)):
            yield [*unique, *rivals] if table.header else [*rivals, None]
        if good == [first] and first.is_index and _counts_from_other_start(first):
            yield [None]
    if is_nameless:
        yield [None]
    if table.header:
        yield from _by_headings(good, columns)
    if not row_per_node or _is_headed_as_names(first) or (first.kind == "text" and not first.repeats_often):
        yield [first]  # joining will say that no name matches
    if _has_ordered_nodes(table) and not any(map(_may_hold_ids, columns)):
        yield [None]


def _is_headed_as_names(column: Profile) -> bool:
    return headings.names_things(column.heading) or key(column.heading) in headings.NODE


def _may_match(column: Profile, row_per_node: bool) -> bool:
    """Whole numbers match whole-number ids by chance, so they need a heading or a place that says more."""
    table = column.table
    if headings.names_things(column.heading):
        return True
    if pa.types.is_string(table.columns[column.at].type) and column.kind == "text":
        return True
    if column.at > int(table.keys[:1] == [""]) or headings.is_measure(column.heading):
        return False
    # With a row per node, numbers that miss many nodes may as well be a feature.
    is_sure = not column.heading and (not column.repeats or len(table) <= _FEW_ROWS)
    return not row_per_node or is_sure or column.shared(table.known) >= 0.9 * len(table)


def _by_headings(candidates: list[Profile], columns: list[Profile]) -> Iterator[list[Profile]]:
    """The evidence of the headings, among those of all `columns` that may hold the names."""
    first = columns[1] if columns[0].is_index and columns[0] not in candidates and columns[1:] else columns[0]
    yield [each for each in candidates if key(each.heading) in headings.NODE][:1]
    ids = [each for each in candidates if headings.names_things(each.heading)]
    unique = [each for each in ids if not each.repeats]
    ids = unique or [each for each in ids if each is first or headings.is_usual(each.heading)]
    if first in candidates and not (first.is_index or first.repeats or headings.is_measure(first.heading)):
        # Without a heading for it, the first column is no likelier than any other that matches.
        others = ids or (list(filter(could_name_rows, candidates)) if first.table.known is not None else [])
        ids = [first, *(each for each in others if each is not first)]
    yield _without_rivals(ids)
    if first.is_index and len(columns) > 2 and columns[1] in candidates and could_name_rows(columns[1]):
        second = columns[1]
        is_clear = second.kind == "text" or _same(first, second)
        yield [second] if is_clear else [first, second]
    yield [first] if first in candidates else [each for each in candidates if not each.repeats][:1]


def _without_rivals(ids: list[Profile]) -> list[Profile]:
    """The first of these columns, and those that could be mistaken for it."""

    def is_rival(other: Profile) -> bool:
        if _same(other, ids[0]):
            return False
        # Without the graph, only the same numbers in another order are. It will tell any others apart.
        return other.table.known is not None or (other.kind == "integer" and other.meets(ids[0]))

    return ids[:1] + list(filter(is_rival, ids[1:]))


def _counts_from_other_start(index: Profile) -> bool:
    """Whether the rows are numbered in order from 0 and the nodes from 1, or the other way round."""
    table = index.table
    numbers = to_names(table.texts(index.at).combine_chunks())
    return are_off_by_one(numbers, to_names(table.known)) and bool((np.diff(numbers.astype(int)) == 1).all())


def _spans_ids(table: Table) -> bool:
    """Whether the table has a row for each id from 0 or 1 on, including those that no edge has."""
    ids = integer_ids(to_names(table.known)) if len(table) > len(table.known or ()) else None
    return ids is not None and ids.min() in (0, 1) and np.ptp(ids) + 1 == len(table)


def _has_ordered_nodes(table: Table) -> bool:
    return table.known is not None and integer_ids(to_names(table.known)) is not None


def _may_hold_ids(column: Profile) -> bool:
    """Whether a column that does not match the nodes may still be meant to name them."""
    if not could_name_rows(column) or len(column.table.columns) == 1:
        return False
    return not headings.is_measure(column.heading) or column.shared(column.table.known) == len(column.table)


def _lists_nodes(column: Profile) -> bool:
    """Whether the cells are whole numbers that each name another node."""
    if column.repeats or column.kind != "integer" or headings.is_measure(column.heading):
        return False
    return column.shared(column.table.known) == len(column.table)


def _same(one: Profile, other: Profile) -> bool:
    return bool(one.table.texts(one.at).equals(other.table.texts(other.at)))


def _has_no_names(first: Profile) -> bool:
    """Whether a table of numbers has fractions or many repeats where its names would be."""
    return first.kind == "number" or (
        first.kind == "integer" and len(first.table) > _FEW_ROWS and first.repeats_often
    )


def check_no_total(table: Table, is_node: bool) -> None:
    """Refuse a last row of totals, unless its name `is_node`."""
    name = str(table.cell(len(table) - 1, table.node_column))
    if key(name) in headings.TOTAL and not is_node:
        raise table.error(
            len(table) - 1, f"{name!r} looks like a row of totals; remove it, or move it up if it is a node"
        )
