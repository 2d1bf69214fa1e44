"""The roles in a table of edges: two ends, and perhaps a weight, a relation and a time."""

import re
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from graphzoom.data.tables.keys import key
from graphzoom.data.tables.table import Table
from graphzoom.errors import InputError
from graphzoom.io.columns import headings
from graphzoom.io.columns.ends import Pair, ends_role, may_be_node
from graphzoom.io.columns.profiles import Profile, profiles
from graphzoom.io.columns.roles import Doubts, Role, chosen, settle
from graphzoom.io.columns.weights import weight_role
from graphzoom.io.edges.relations import are_relations
from graphzoom.io.options import Options

KINDS_OF_NODE: Doubts = {
    "whether the two ends are different kinds of node, such as users and items": [
        {"bipartite": True},
        {"bipartite": False},
    ]
}
ROLES = ("source", "target", "weight", "relation", "time")


class EdgeColumns(NamedTuple):
    """The places of the columns, from 0, and what the table says about direction, if anything."""

    source: int
    target: int
    weight: int | None
    relation: int | None
    time: int | None
    directed: bool | None


def without_index(table: Table) -> Table:
    """The headings 0, 1, 2 are a data frame's way of having no header."""
    if [key for key in table.keys if key] == ["0", "1", "2"]:
        return replace(table, header=None, columns=table.columns[-3:])
    return table


def stated_options(table: Table, options: Options) -> Options:
    """KONECT's first line says what the columns hold. It numbers two kinds of node separately."""
    if not (konect := re.match(r"%\s*(a?sym|bip)\s+\w+\s*\n", table.opening)):
        return options
    weight = 3 if len(table.columns) > 2 else False
    stated: dict[str, Any] = {"source": 1, "target": 2, "weight": weight, "bipartite": konect[1] == "bip"}
    return Options(**stated | options.given)


def edge_columns(table: Table, options: Options, complete: bool) -> EdgeColumns:
    """Return what each column holds, or ask. Unless `complete`, the table is the start of a larger one."""
    if not len(table):
        raise InputError(f"{table.origin} lists no edges, so the graph has no nodes")
    if len(table.columns) < 2:
        raise table.error(0, "an edge needs two fields, but there is one; is the separator (--sep) right?")
    given = [chosen(table, getattr(options, name), name) for name in ROLES]
    if len({*given} - {None}) < len(given) - given.count(None):
        raise InputError("source, target, weight, relation and time must be different columns")
    source, target, weight, relation, time = given
    free = [each for each in profiles(table) if each.at not in (weight, relation, time)]
    if len(table.columns) > 2:
        free = [each for each in free if each.at in given or not _is_unused(each)]
    if len(free) < 2:
        raise InputError(
            f"{table.origin} has {len(table.columns)} columns: too few for two ends and the rest"
        )
    role = ends_role(free, source, target)
    ends = settle(table, role, partial(_further_doubts, role, free, options))
    rest = [each for each in free if each not in ends and not each.is_index]
    if options.relation is None:
        relation = _relation(rest, ends, complete)
        rest = [each for each in rest if each.at != relation]
    if options.weight is None:
        is_third = len(rest) == 1 and all(end.at < rest[0].at for end in ends)
        found = settle(table, weight_role(rest, rest[0] if is_third else None))
        weight = None if found is None else found.at
    return EdgeColumns(ends[0].at, ends[1].at, weight, relation, time, _states_direction(table, ends, rest))


def _is_unused(column: Profile) -> bool:
    """An empty column is left alone, unless it is an end whose cells are to be refused."""
    return column.kind == "empty" and key(column.heading) not in ("source", "target")


def _further_doubts(role: Role[Pair], free: list[Profile], options: Options) -> Doubts:
    """What would have to be asked next, once the ends are known."""
    doubts: Doubts = {}
    pairs = role.possible()
    if options.weight is None:
        # Without a header the likeliest pair is a mere guess, but weights do not come before the ends.
        rest = [each for each in free if each not in pairs[0]] if free[0].table.header else free[2:]
        weights = weight_role(rest)
        if next(filter(None, weights.evidence), ()) != [None]:
            doubts |= weights.doubt()
    if options.bipartite is None and any(map(_may_share_ids_by_chance, pairs[:3])):
        doubts |= KINDS_OF_NODE
    return doubts


def _may_share_ids_by_chance(pair: Pair) -> bool:
    numbers = all(each.kind == "integer" and may_be_node(each) for each in pair)
    return numbers and not headings.are_ends(pair[0].heading, pair[1].heading)


def _relation(rest: list[Profile], ends: Pair, complete: bool) -> int | None:
    """A column headed like a relation, or the words between or after the ends of triples."""
    table = ends[0].table
    found = headings.find([key(each.heading) for each in rest], headings.RELATION)
    if found is not None:
        column = rest[found]
    else:
        placed = [each for each in rest if len(rest) == 1 or ends[0].at < each.at < ends[1].at]
        worded = [each for each in placed if each.kind == "text"]
        if len(worded) != 1 or (table.header and key(worded[0].heading) not in headings.LIKE_RELATION):
            return None
        column = worded[0]
    return column.at if not complete or are_relations(column.distinct.to_pylist()) else None


def _states_direction(table: Table, ends: Pair, rest: list[Profile]) -> bool | None:
    """By the first line of a SNAP or KONECT file, by Gephi's column Type, or by the headings."""
    if stated := re.match(r"%\s*(a?sym)\s|# (Und|D)irected graph", table.opening):
        return stated[1] == "asym" or stated[2] == "D"
    for each in rest:
        for word in ("directed", "undirected") if key(each.heading) in ("type", "direction") else ():
            if each.share(f"(?i)^{word}$") == 1:
                return word == "directed"
    return any(headings.have_direction(a.heading, b.heading) for a, b in (ends, ends[::-1])) or None
