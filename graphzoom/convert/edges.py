"""From a table of edges to a graph: the same rules for files and for tables in memory."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from graphzoom.adjacency import Changes, as_csr, first_invalid, simplify
from graphzoom.convert.edge_checks import NO_WEIGHT, check_one_kind, check_spelling, check_unnamed_weights
from graphzoom.convert.edge_columns import Columns, choose_columns, without_index
from graphzoom.convert.numbering import Numbering, number_nodes, number_sides
from graphzoom.convert.options import Options
from graphzoom.convert.relations import part_edges
from graphzoom.errors import warn
from graphzoom.graph import Graph, checked_relations, edge_remarks
from graphzoom.names import as_names, lookalikes
from graphzoom.tables.arrow import distinct_cells, to_names
from graphzoom.tables.table import Table

_MOST_COMPARED_NAMES = 200_000
_MANY_ROWS = 1 << 20


class Meaning(NamedTuple):
    """The nodes of an edge table, and notes on how it was understood."""

    origin: str
    nodes: np.ndarray
    types: np.ndarray | None
    reading: list[str]
    remarks: list[str]

    def graph(self, adjacency: sp.csr_array) -> Graph:
        """Return the graph of these nodes and a result of `simplify`."""
        graph = Graph.unchecked(adjacency, self.nodes)
        graph.node_types = self.types
        return graph

    def notes(self, n_listed: int, n_edges: int, changes: Changes) -> tuple[str, str]:
        """Return the graph's notes, and warn if its edges look directed."""
        remarks = edge_remarks(self.origin, n_listed, n_edges, changes)
        return "; ".join(self.reading), "; ".join(remarks + self.remarks)


class EdgeList(NamedTuple):
    """A table's rows as a matrix, with repeats and loops. It holds none of the table's text."""

    matrix: sp.coo_array
    relations: dict[str, sp.coo_array] | None
    meaning: Meaning

    def graph(self) -> Graph:
        """Return the undirected graph."""
        matrix, nodes = self.matrix, self.meaning.nodes
        if matrix.nnz > _MANY_ROWS:
            pa.default_memory_pool().release_unused()
        loops = matrix.row == matrix.col
        n_loops, n_zeros = np.count_nonzero(loops), np.count_nonzero((matrix.data == 0) & ~loops)
        adjacency, changes = simplify(as_csr(matrix, "the edges"), nodes)
        changes = changes._replace(loops=int(n_loops), zeros=int(n_zeros))
        graph = self.meaning.graph(adjacency)
        graph.notes = self.meaning.notes(matrix.nnz, adjacency.nnz // 2, changes)
        graph.relations = checked_relations(self.relations, adjacency, nodes)
        return graph


def list_edges(table: Table, options: Options) -> EdgeList:
    """Return the rows of an edge table. A large one can be freed before they become a graph."""
    table = without_index(table)
    columns = choose_columns(table, options)
    ends = number_nodes(table.names(columns.source), table.names(columns.target))
    weights = None if columns.weight is None else read_weights(table, columns)
    meaning = interpret(table, columns, ends, weights, options)
    data = np.ones(len(table), np.float32) if weights is None else weights
    matrix = sp.coo_array((data, (ends.sources, ends.targets)), shape=(len(meaning.nodes),) * 2)
    relations = None if columns.relation is None else _relations(table, columns.relation, matrix)
    return EdgeList(matrix, relations, meaning)


def interpret(
    table: Table, columns: Columns, ends: Numbering, weights: np.ndarray | None, options: Options
) -> Meaning:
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
    return Meaning(table.origin, nodes, types, reading, remarks)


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


def _relations(table: Table, column: int, edges: sp.coo_array) -> dict[str, sp.coo_array]:
    kinds, codes = distinct_cells(table.texts(column))
    return part_edges(edges, kinds.to_pylist(), codes, f"{table.origin}: column {table.title(column)}")


def relation_rows(table: Table, column: int) -> dict[str, np.ndarray]:
    """Return the rows of each relation."""
    rows = sp.coo_array(np.ones((1, len(table)), np.int8))
    return {name: part.col for name, part in _relations(table, column, rows).items()}


def read_weights(table: Table, columns: Columns) -> np.ndarray:
    """Return the weight of each row, finite and not negative."""
    first, second, third = columns.source, columns.target, columns.weight or 0

    def edge(row: int) -> str:
        pair = f"{str(table.cell(row, first))!r} to {str(table.cell(row, second))!r}"
        return (
            f"it weighs the edge from {pair}. Choose columns with --weight or --relation, or use {NO_WEIGHT}"
        )

    weights = table.numbers([third], np.float64, edge)[:, 0]
    if (row := first_invalid(weights)) is not None:
        raise table.error(row, f"{table.cell(row, third)!r} is missing, negative or not finite; {edge(row)}")
    return weights
