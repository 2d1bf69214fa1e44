"""From a table of edges to a graph: the same rules for files and for tables in memory."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple, cast

import numpy as np

from graphzoom.data import Edges, Graph, Nodes, as_names, lookalikes
from graphzoom.data.tables.arrow import distinct_cells, to_names
from graphzoom.data.tables.table import Table
from graphzoom.errors import warn
from graphzoom.io.columns.edge_checks import NO_WEIGHT, check_one_kind, check_spelling, check_unnamed_weights
from graphzoom.io.columns.edge_columns import Columns, choose_columns, stated_options, without_index
from graphzoom.io.edges.matrix import EdgeArrays, EdgeSpool, symmetric_matrix
from graphzoom.io.edges.numbering import Numberer, Numbering, number_sides
from graphzoom.io.edges.relations import are_relations, check_relation_count, rows_by_kind
from graphzoom.io.edges.remarks import edge_remarks
from graphzoom.io.edges.spellings import MOST_KINDS, Pieces, plain_weights, respell_weights
from graphzoom.io.options import Options
from graphzoom.runtime import Spool, progress

_MOST_COMPARED_NAMES = 200_000


class _Listed(NamedTuple):
    """All rows of an edge table, without its text."""

    ends: Numbering
    weights: np.ndarray | None
    plain: bool  # or else the weights are still to be read
    relations: dict[str, list[np.ndarray]]  # the rows of each, by piece
    notes: list[str]


def edge_graph(pieces: Pieces, options: Options) -> Graph:
    """Return the graph of an edge table. What depends on all rows is settled once all have been read."""
    head, share = next(stream := pieces())
    turns = chain([chain([(head, share)], stream)], iter(pieces, None))
    options = stated_options(head, options)
    columns = choose_columns(head, options, complete=share == 1)
    listed = next(filter(None, (_list(turn, columns, attempt) for attempt, turn in enumerate(turns))))
    if not listed.plain and listed.weights is not None:
        respell_weights(pieces, columns, listed.weights)
    if options.relation is None and not are_relations(listed.relations):
        columns = columns._replace(relation=None)
    nodes, reading, remarks = _interpret(
        replace(head, notes=listed.notes), columns, listed.ends, listed.weights, options
    )
    edges, relations = EdgeArrays(listed.ends.sources, listed.ends.targets, listed.weights), {}
    if columns.relation is not None:
        check_relation_count(
            len(listed.relations),
            len(nodes),
            len(edges.sources),
            f"{head.origin}: column {head.title(columns.relation)}",
        )
        for name, parts in sorted(listed.relations.items()):
            spool = EdgeSpool(sum(map(len, parts)), edges.weights is not None)
            for rows in parts:
                spool.append(edges.take(rows))
            relations[name] = symmetric_matrix(spool.finish(), nodes.nodes)[0]
    adjacency, changes = symmetric_matrix(edges, nodes.nodes)
    remarks = edge_remarks(head.origin, len(edges.sources), adjacency.nnz // 2, changes) + remarks
    return Graph(Edges(adjacency, relations), None, nodes, notes=["; ".join(reading), "; ".join(remarks)])


def _list(pieces: Iterator[tuple[Table, float]], columns: Columns, attempt: int) -> _Listed | None:
    """Number the edges. None means that the names need another attempt."""
    numberer, plain, done, spool = Numberer(attempt), True, 0.0, None
    stretches: dict[str, list[slice]] = {}
    with progress.task("reading the edges", 1) as advance:
        for table, share in pieces:
            if spool is None:
                spool = EdgeSpool(len(table) / share, columns.weight is not None)
                grouped = Spool(np.int64, spool.in_memory)
            numbers = numberer.number(table.names(columns.source), table.names(columns.target))
            if numbers is None:
                return None
            weights = None
            if columns.weight is not None:
                weights = plain_weights(table, columns) if plain else None
                if weights is None:
                    plain, weights = False, np.zeros(len(table))
            if columns.relation is not None and len(stretches) <= MOST_KINDS:
                at, (kinds, codes) = spool.count, distinct_cells(table.texts(columns.relation))
                for name, rows in rows_by_kind(kinds.to_pylist(), codes).items():
                    grouped.append(rows + spool.count)
                    stretches.setdefault(name, []).append(slice(at, at := at + len(rows)))
            spool.append(EdgeArrays(numbers[0], numbers[1], weights))
            advance(share - done)
            done, notes = share, table.notes
    edges, rows = cast(EdgeSpool, spool).finish(), grouped.finish()
    relations = {name: [rows[each] for each in parts] for name, parts in stretches.items()}
    ends = Numbering(numberer.names(), edges.sources, edges.targets, numberer.integers)
    return _Listed(ends, edges.weights, plain, relations, notes)


def _interpret(
    table: Table, columns: Columns, ends: Numbering, weights: np.ndarray | None, options: Options
) -> tuple[Nodes, list[str], list[str]]:
    """Check the reading and name the nodes. If the columns share no nodes after all, `ends` is renumbered.

    `table` may be just the first rows, and the arrays may be larger than memory.
    """
    first, second, third, fourth = columns
    if weights is not None and options.weight is None and not table.header:
        check_unnamed_weights(table, ends, weights)
    reading = [*table.notes, f"edges from column {table.title(first)} to {table.title(second)}"]
    reading.append("no weights" if third is None else f"weights from column {table.title(third)}")
    if fourth is not None:
        reading.append(f"relations from column {table.title(fourth)}")
    if ignored := [at for at in range(len(table.columns)) if at not in (first, second, third, fourth)]:
        hint = " (--weight chooses one)" * (third is None and options.weight is None)
        reading.append(f"columns ignored: {table.titles(ignored)}{hint}")
        if not table.header and options.names_no_column:
            warn(
                f"{table.origin} has {len(table.columns)} unnamed columns, and only the first two are read; "
                f"choose with --weight or {NO_WEIGHT}"
            )

    nodes, types = to_names(ends.names), None
    remarks: list[str] = []
    kinds = [table.header[first], table.header[second]] if table.header else ["", ""]
    if options.bipartite:
        kinds = kinds if all(kinds) and kinds[0] != kinds[1] else ["source", "target"]
        nodes, types, remarks = _separate(ends, nodes, kinds)
    elif options.bipartite is None:
        check_spelling(table, first, second)
        check_one_kind(table, ends, kinds)

    if not ends.integers and len(nodes) <= _MOST_COMPARED_NAMES and (twins := lookalikes(nodes.tolist())):
        remarks.append(f"names that look alike are kept apart, such as {twins[0]!a} and {twins[1]!a}")
    return Nodes(nodes, types), reading, remarks


def _separate(
    ends: Numbering, nodes: np.ndarray, kinds: list[str]
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Give each column its own nodes, in place. Return their names and types, and a remark."""
    remark, occurs = f"node types {kinds[0]!r} and {kinds[1]!r}", ends.sides()
    if not occurs.all(axis=0).any():
        return nodes, np.where(occurs[1], kinds[1], kinds[0]), [remark]
    old, sides = np.divmod(number_sides(ends.sources, ends.targets, len(nodes)), 2)
    names = [f"{kinds[side]}:{name}" for side, name in zip(sides.tolist(), nodes[old].tolist(), strict=True)]
    remark += f" share ids, so nodes are named like {names[0]!r}"
    return as_names(names), np.array(kinds)[sides], [remark]


def frame_graph(table: Table, options: Options) -> Graph:
    """`edge_graph` for a table that is in memory as a whole."""
    return edge_graph(lambda: iter([(without_index(table), 1.0)]), options)
