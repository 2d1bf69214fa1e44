"""From one or several edge tables to a graph: the same rules for files and for tables in memory."""

from collections.abc import Mapping
from itertools import chain
from typing import Any

import numpy as np

from graphzoom.data import Edges, Graph, Nodes, lookalikes
from graphzoom.data.tables.table import Table
from graphzoom.io.columns.edges import ROLES, stated_options, without_index
from graphzoom.io.edges.checks import check_names, check_one_kind
from graphzoom.io.edges.listing import Listed, list_edges
from graphzoom.io.edges.matrices import is_matrix, table_matrix_graph
from graphzoom.io.edges.matrix import EdgeArrays, EdgeSpool, symmetric_matrix
from graphzoom.io.edges.naming import join_nodes
from graphzoom.io.edges.relations import check_relation_count
from graphzoom.io.edges.remarks import edge_remarks
from graphzoom.io.edges.spellings import Pieces
from graphzoom.io.edges.times import first_ranks, read_times
from graphzoom.io.options import Options
from graphzoom.runtime import even_blocks

_MOST_COMPARED_NAMES = 200_000


def edge_graph(sources: Mapping[str, Pieces], options: Options) -> Graph:
    """Return the graph of edge tables, each by a title and a function that yields its pieces.

    Where the tables have different headings, each title is a relation.
    """
    tables = []
    named = _named_columns(sources, options)
    for pieces in sources.values():
        head, share = next(rest := pieces())
        if len(sources) == 1 and is_matrix(head, options):
            return table_matrix_graph([head, *(table for table, _ in rest)], options)
        options = stated_options(head, options)
        tables.append(list_edges(head, share, rest, pieces, _for_table(head, options, named)))
        check_names(tables[-1], options)
        del head, rest
    if options.bipartite is None:
        check_one_kind(tables)
    nodes, weighted = join_nodes(tables, options), any(each.edges.weights is not None for each in tables)

    def joined(parts: list[tuple[Listed, Any]]) -> EdgeArrays:
        """Those rows of those tables. An edge of a table without weights weighs 1."""
        spool = EdgeSpool(
            sum(len(rows) if isinstance(rows, np.ndarray) else rows.stop - rows.start for _, rows in parts),
            weighted,
        )
        for table, rows in parts:
            edges = table.edges.take(rows)
            spool.append(
                edges._replace(weights=np.ones(len(edges.sources)))
                if weighted and edges.weights is None
                else edges
            )
        return spool.finish()

    rows_of = [[(each, rows) for rows in even_blocks(len(each.edges.sources), 1 << 22)] for each in tables]
    groups: dict[str, list[tuple[Listed, Any]]] = {}
    for title, table, rows in zip(sources, tables, rows_of, strict=True):
        for name, parts in table.relations.items():
            groups.setdefault(name, []).extend((table, each) for each in parts)
        if len(tables) > 1 and not table.relations and options.relation is not False:
            groups.setdefault(title, []).extend(rows)
    edges = tables[0].edges if len(tables) == 1 else joined(list(chain.from_iterable(rows_of)))
    check_relation_count(len(groups), len(nodes), len(edges.sources), tables[0].table.origin)
    relations = {name: symmetric_matrix(joined(groups[name]), nodes.nodes)[0] for name in sorted(groups)}
    directed, stated = options.directed, {each.columns.directed for each in tables}
    if directed is None and (True in stated or stated == {False}):
        directed = True in stated
    adjacency, arcs, changes = symmetric_matrix(edges, nodes.nodes, directed=directed)
    times = [
        read_times(pieces, each.columns.time)
        for pieces, each in zip(sources.values(), tables, strict=True)
        if each.columns.time is not None
    ]
    dated = [each.edges for each in tables], times, adjacency if arcs is None else arcs, arcs is not None
    kept = Edges(adjacency, relations, arcs, *(first_ranks(*dated) if times else ()))
    remarks = edge_remarks(len(edges.sources), kept, changes, options.directed) + _node_remarks(
        nodes, options
    )
    notes = [*(_reading(each, len(tables) > 1) for each in tables), "; ".join(remarks)]
    return Graph(kept, None, nodes, notes=notes)


def whole(*tables: Table) -> Pieces:
    """The pieces of a table that is in memory, in one or several parts."""
    return lambda: ((without_index(table), at / len(tables)) for at, table in enumerate(tables, 1))


def _named_columns(sources: Mapping[str, Pieces], options: Options) -> set[str]:
    """Those options that name a heading of one of several tables."""
    given = {role: name.casefold() for role in ROLES if isinstance(name := getattr(options, role), str)}
    if len(sources) == 1 or not given:
        return set()
    known = {heading.casefold() for pieces in sources.values() for heading in next(pieces())[0].header or ()}
    return {role for role, name in given.items() if name in known}


def _for_table(table: Table, options: Options, named: set[str]) -> Options:
    """An option that names a column of another table leaves this one's open."""
    own = {heading.casefold() for heading in table.header or ()}
    return options._replace(**{role: None for role in named if getattr(options, role).casefold() not in own})


def _reading(listed: Listed, named: bool) -> str:
    table, (first, second, weight, relation, time, _) = listed.table, listed.columns
    notes = [*table.notes, f"edges from column {table.title(first)} to {table.title(second)}"]
    notes.append("no weights" if weight is None else f"weights from column {table.title(weight)}")
    if relation is not None:
        notes.append(f"relations from column {table.title(relation)}")
    if time is not None:
        notes.append(f"times from column {table.title(time)}")
    if ignored := [at for at in range(len(table.columns)) if at not in listed.columns[:5]]:
        notes.append(f"columns ignored: {table.titles(ignored)}")
    return f"{table.origin}: {'; '.join(notes)}" if named else "; ".join(notes)


def _node_remarks(nodes: Nodes, options: Options) -> list[str]:
    names, remarks = nodes.nodes, []
    if options.missing:
        remarks.append("rows with a missing end count as self-loops")
    if nodes.types is not None:
        remarks.append(f"node types {', '.join(map(repr, dict.fromkeys(nodes.types.tolist())))}")
        if nodes.prefixed:
            remarks[-1] += f" share ids, so nodes are named like {names[0]!r}"
    if names.dtype == object and len(names) <= _MOST_COMPARED_NAMES and (twins := lookalikes(names.tolist())):
        remarks.append(f"names that look alike are kept apart, such as {twins[0]!a} and {twins[1]!a}")
    return remarks
