"""The roles in a table of edges: two ends, and perhaps a weight, a relation and a time."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple, TypeAlias

from graphzoom.data.tables.keys import key, words
from graphzoom.data.tables.table import Table
from graphzoom.errors import InputError
from graphzoom.io.columns import headings
from graphzoom.io.columns.profiles import Profile, profiles
from graphzoom.io.columns.roles import Role, chosen, settle
from graphzoom.io.edges.relations import are_relations
from graphzoom.io.options import Options

Pair: TypeAlias = tuple[Profile, Profile]
KINDS_OF_NODE = "whether the two ends are different kinds of node, such as users and items"
_MOST_COMPARED = 12  # columns whose cells are compared pair by pair


class EdgeColumns(NamedTuple):
    """The places of the columns, from 0, and whether the table says that its edges have a direction."""

    source: int
    target: int
    weight: int | None
    relation: int | None
    time: int | None
    directed: bool


def without_index(table: Table) -> Table:
    """The headings 0, 1, 2 are a data frame's way of having no header."""
    if [key for key in table.keys if key] == ["0", "1", "2"]:
        return replace(table, header=None, columns=table.columns[-3:])
    return table


def stated_options(table: Table, options: Options) -> Options:
    """KONECT's first line says what the columns hold. It numbers two kinds of node separately."""
    if not (konect := re.match(r"%\s*(a?sym|bip)\s+\w+\s*\n", table.opening)):
        return options
    stated: Any = {
        "source": 1,
        "target": 2,
        "weight": len(table.columns) > 2 and 3,
        "bipartite": konect[1] == "bip",
    }
    return options._replace(
        **{name: value for name, value in stated.items() if getattr(options, name) is None}
    )


def edge_columns(table: Table, options: Options, complete: bool) -> EdgeColumns:
    """Return what each column holds, or ask.

    Unless `complete`, the table is the first piece of a larger one.
    """
    if not len(table):
        raise InputError(f"{table.origin} lists no edges, so the graph has no nodes")
    if len(table.columns) < 2:
        raise table.error(0, "an edge needs two fields, but there is one; is the separator (--sep) right?")
    given = [
        chosen(table, getattr(options, name), name)
        for name in ("source", "target", "weight", "relation", "time")
    ]
    if len({*given} - {None}) < len(given) - given.count(None):
        raise InputError("source, target, weight, relation and time must be different columns")
    columns = profiles(table)
    free = [
        each
        for each in columns
        if each.at not in given[2:]
        and (
            each.at in given
            or len(columns) == 2
            or each.kind != "empty"
            or key(each.heading) in ("source", "target")
        )
    ]
    if len(free) < 2:
        raise InputError(f"{table.origin} has {len(columns)} columns: too few for two ends and the rest")
    ends = settle(table, _ends(free, *given[:2]), _further_doubts(free, options))
    rest = [each for each in free if each not in ends]
    relation = _relation(rest, ends, complete) if options.relation is None else given[3]
    rest = [each for each in rest if each.at != relation]
    weight, last = given[2], rest[0] if len(rest) == 1 and rest[0].at > max(ends[0].at, ends[1].at) else None
    if options.weight is None and (found := settle(table, _weight(rest, last))):
        weight = found.at
    return EdgeColumns(
        ends[0].at, ends[1].at, weight, relation, given[4], _states_direction(table, ends, rest)
    )


def _ends(free: list[Profile], source: int | None, target: int | None) -> Role[Pair]:
    def allowed(pairs: Iterable[Pair]) -> list[Pair]:
        """The pairs that agree with the ends that the user chose, each turned to suit those."""
        turned = ((b, a) if source == b.at or target == a.at else (a, b) for a, b in pairs)
        return [(a, b) for a, b in turned if source in (None, a.at) and target in (None, b.at)]

    def evidence() -> Iterator[list[Pair]]:
        if source is not None and target is not None:
            yield allowed(combinations(free, 2))
        headed = allowed(
            (a, b) for a in free[:100] for b in free[:100] if a is not b and _headed_as_ends(a, b)
        )
        if len(free) == 2:
            pair = free[0], free[1]
            yield (
                []
                if any(each.kind == "date" or each.heading.lower() == "weight" for each in free)
                else headed or allowed([pair])
            )
            return
        headed = [pair for pair in headed if all(_may_be_node(each) or _is_plain_end(each) for each in pair)]
        yield [
            pair
            for pair in headed
            if all(map(_is_plain_end, pair)) and not (_numeric(pair) and _is_span(pair))
        ]
        nodes = [each for each in free if _may_be_node(each) or each.at in (source, target)][:_MOST_COMPARED]
        # Small whole numbers meet by chance, but names do not.
        sharing = allowed(
            (a, b) for a, b in combinations(nodes, 2) if a.kind == b.kind == "text" and a.overlap(b)
        )
        if headed:
            yield headed + [pair for pair in sharing if not any(set(pair) & set(other) for other in headed)]
        # A column that names each row once is no end, if two others share their names.
        yield (
            [pair for pair in sharing if all(each.repeats for each in pair)]
            if len(sharing) > 1 and len(free[0].table) > 20
            else []
        )
        yield sharing
        if len(free) == 3 and (placed := _by_position(free)):
            yield allowed([placed])
        if free[0].table.header:
            things = [each for each in nodes if each.at in (source, target) or not _names_rows(each, nodes)]
            yield allowed(combinations(things, 2)) if len(things) == 2 else []
            yield allowed(
                combinations([each for each in things if headings.is_id(each.heading) and each.repeats], 2)
            )

    def possible() -> list[Pair]:
        nodes = [each for each in free[:_MOST_COMPARED] if _may_be_node(each)]
        pairs = allowed(combinations(nodes, 2)) or allowed(combinations(free[:_MOST_COMPARED], 2))
        return sorted(
            pairs,
            key=lambda pair: (
                _numeric(pair),
                not all(each.repeats for each in pair),
                not pair[0].overlap(pair[1]),
            ),
        )

    return Role(
        "the two ends of the edges",
        evidence(),
        possible,
        lambda pair: {"source": pair[0].option, "target": pair[1].option},
    )


def _headed_as_ends(first: Profile, second: Profile) -> bool:
    twice = first.heading == second.heading != "" and first.at < second.at
    return twice or headings.are_ends(first.heading, second.heading)


def _unpaired(columns: list[Profile]) -> list[Profile]:
    """Leave out pairs such as "gene A" and "gene B", which describe the two ends and not the edge."""
    paired = {
        each for a in columns for b in columns if headings.are_ends(a.heading, b.heading) for each in (a, b)
    }
    return [each for each in columns if each not in paired or headings.says(each.heading, headings.STRENGTHS)]


def _is_plain_end(column: Profile) -> bool:
    """Whether the heading is just "source" or "node1", and not "source_port"."""
    return not headings.stem(column.heading) and not column.is_time and len(column.heading) > 1


def _is_span(pair: Pair) -> bool:
    """Numbers under "start" and "end" are as often times or positions."""
    return [key(each.heading) for each in pair] == ["start", "end"]


def _numeric(pair: Pair) -> bool:
    return any(each.kind != "text" for each in pair)


def _may_be_node(column: Profile) -> bool:
    """A date is no node, and neither is a fraction, a quantity or the kind of an edge."""
    if column.kind == "text":
        return key(column.heading) not in headings.RELATION
    return (
        column.kind == "integer"
        and not headings.is_measure(column.heading)
        and (bool(column.heading) or not _is_stamp(column))
    )


def _is_stamp(column: Profile) -> bool:
    return column.at > 1 and column.looks_like_times and column.span[0] > 1e7


def _names_rows(column: Profile, nodes: list[Profile]) -> bool:
    """Whether the column is a row id. One that others point to, as "parent_id" does to "id", is not."""
    if column.repeats or not headings.is_row_id(column.heading):
        return False
    pointing = (
        each
        for each in nodes
        if each is not column and headings.stem(each.heading) <= headings.stem(column.heading)
    )
    return not any(len(each.heading) > 1 and column.overlap(each) for each in pointing)


def _by_position(free: list[Profile]) -> Pair | None:
    """The first two of three columns, if the last is a plain weight and nothing speaks against them."""
    first, second, last = free
    if last.kind not in ("integer", "number") or any(
        each.is_time or headings.is_measure(each.heading) for each in free[:2] if each.kind != "text"
    ):
        return None
    if last.kind == "integer" and not headings.is_measure(last.heading):
        row_ids = not first.repeats and (
            _names_rows(first, free)
            if first.table.header
            else len(first.table) > 3 and first.kind != second.kind
        )
        joined = (
            second.kind == "integer"
            and len(first.table) > 3
            and not first.repeats
            and 2 * second.overlap(last) > first.overlap(second)
        )
        if (
            headings.names_things(last.heading)
            or joined
            or (row_ids and (bool(first.table.header) or second.overlap(last) > 0))
        ):
            return None
    fractions = [each.kind == "number" for each in free[:2]]
    return None if any(fractions) and not first.overlap(second) and len(first.table) > 3 else (first, second)


def _relation(rest: list[Profile], ends: Pair, complete: bool) -> int | None:
    """A column headed like a relation, or the words between or after the ends of triples without a header."""
    table = ends[0].table
    found = headings.find(
        table.keys, headings.RELATION, {*range(len(table.columns))} - {each.at for each in rest}
    )
    words = [
        each.at
        for each in rest
        if each.kind == "text" and (ends[0].at < each.at < ends[1].at or len(rest) == 1)
    ]
    if (
        found is None
        and len(words) == 1
        and (not table.header or table.keys[words[0]] in ("interaction", "label", "p", "r"))
    ):
        found = words[0]
    return (
        found
        if found is None or not complete or are_relations(table.texts(found).unique().to_pylist())
        else None
    )


def _could_weigh(column: Profile) -> bool:
    """Whether a column holds numbers, and they are not plainly ids, times or a partition's key."""
    if headings.says(column.heading, headings.WEIGHT[:3]):
        return column.kind != "date" and (column.kind != "text" or key(column.heading) in headings.WEIGHT)
    if column.kind not in ("integer", "number") or column.is_time or column.at in column.table.categorical:
        return False
    named = column.table.header and (
        headings.is_id(column.heading)
        or "id" in words(column.heading)
        or (headings.is_row_id(column.heading) and not column.repeats)
    )
    return not named or headings.says(column.heading, headings.STRENGTHS)


def weight_among(table: Table) -> int | None:
    """The weight's column in a table of the edges' attributes, which has no ends."""
    found = settle(table, _weight(profiles(table), None))
    return None if found is None else found.at


def _weight(rest: list[Profile], last: Profile | None) -> Role[Profile | None]:
    """`last` is the third of three columns, if the other two are the ends."""
    numbers = list(filter(_could_weigh, _unpaired(rest[:100]) + rest[100:]))

    def evidence() -> Iterator[Sequence[Profile | None]]:
        yield [each for each in numbers if key(each.heading) in headings.WEIGHT[:5]]
        # Beside a weight, a column of time stamps needs no heading.
        left = [each for each in numbers if not (len(numbers) > 1 and not each.heading and _is_stamp(each))]
        yield [] if left else [None]
        if len(left) == 1:
            (only,) = left
            placed = only is last and (not only.looks_like_times or len(only.distinct) == 1)
            # Under an unknown heading, zeros are more likely a flag than edges that are not there.
            flag = only.heading and only.span[0] <= 0
            counter = placed and len(only.table) > (3 if only.heading else 50) and only.counts_rows
            plain = placed and not (flag or counter or headings.is_measure(only.heading))
            yield [only] if headings.says(only.heading, headings.STRENGTHS) or plain else []

    return Role(
        "the weights",
        evidence(),
        lambda: [*numbers[:7], None],
        lambda each: {"weight": each.option if each else False},
    )


def _further_doubts(free: list[Profile], options: Options) -> Callable[[], dict[str, list[dict[str, Any]]]]:
    """What would have to be asked next, once the ends are known."""

    def doubts() -> dict[str, list[dict[str, Any]]]:
        found: dict[str, list[dict[str, Any]]] = {}
        unclear = _unpaired(free[:_MOST_COMPARED])
        numbers = [each for each in unclear if _could_weigh(each) and not _is_stamp(each)]
        if options.weight is None and numbers and len(free) > 2:
            found["the weights"] = [*({"weight": each.option} for each in numbers[-7:]), {"weight": False}]
        if (
            options.bipartite is None
            and sum(each.kind == "integer" and _may_be_node(each) for each in unclear) > 1
        ):
            found[KINDS_OF_NODE] = [{"bipartite": True}, {"bipartite": False}]
        return found

    return doubts


def _states_direction(table: Table, ends: Pair, rest: list[Profile]) -> bool:
    """By the headings, by Gephi's column Type, or by the first lines of a SNAP or KONECT file."""
    gephi = any(
        key(each.heading) == "type" and [cell.lower() for cell in each.distinct.to_pylist()] == ["directed"]
        for each in rest
    )
    opening = re.match(r"%\s*asym\s|# Directed graph", table.opening) is not None
    return (
        gephi or opening or any(headings.have_direction(a.heading, b.heading) for a, b in (ends, ends[::-1]))
    )
