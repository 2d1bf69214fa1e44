"""From a table of edges to a graph: the same rules for files and for tables in memory."""

import re
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from graphzoom.adjacency import as_csr, simplify
from graphzoom.convert.numbering import Numbering, number_nodes, number_sides
from graphzoom.convert.relations import are_relations, part_edges
from graphzoom.errors import InputError, warn
from graphzoom.graph import Graph, edge_remarks
from graphzoom.names import lookalikes
from graphzoom.parallel import even_blocks
from graphzoom.tables import headings
from graphzoom.tables.arrow import to_numpy
from graphzoom.tables.table import Table

Column: TypeAlias = str | int | None

_NO_WEIGHT = "--no-weight (weight=False)"
_MOST_COMPARED_NAMES = 200_000
# Years, dates such as 20240131, and seconds since 1970 in each usual unit.
_TIME_SPANS = [(1900, 2100), (19000101, 21001231), *((3e8 * 1e3**k, 4.2e9 * 1e3**k) for k in range(4))]


class Columns(NamedTuple):
    source: int
    target: int
    weight: int | None
    relation: int | None


class Meaning(NamedTuple):
    """The nodes of an edge table, and notes on how it was understood."""

    nodes: list[str | int]
    types: list[str] | None
    reading: list[str]
    remarks: list[str]


class EdgeList(NamedTuple):
    """A table's rows as a matrix, with repeats and loops."""

    matrix: sp.coo_array
    nodes: list[str | int]
    types: list[str] | None
    relations: dict[str, sp.coo_array] | None
    origin: str
    reading: list[str]
    remarks: list[str]

    def graph(self) -> Graph:
        pa.default_memory_pool().release_unused()
        loops = self.matrix.row == self.matrix.col
        n_loops, n_zeros = np.count_nonzero(loops), np.count_nonzero((self.matrix.data == 0) & ~loops)
        adjacency, changes = simplify(as_csr(self.matrix, "the edges"), self.nodes)
        changes = changes._replace(loops=int(n_loops), zeros=int(n_zeros))
        remarks = edge_remarks(self.origin, len(loops), adjacency.nnz // 2, changes)
        notes = ["; ".join(self.reading), "; ".join(remarks + self.remarks)]
        if self.types is None and self.relations is None and isinstance(self.nodes[0], str):
            return Graph.unchecked(adjacency, np.array(self.nodes, object), notes)
        return Graph(adjacency, None, self.nodes, self.types, self.relations, notes=notes)


def edges_to_graph(
    table: Table,
    source: Column,
    target: Column,
    weight: Column,
    bipartite: bool | None,
    relation: Column = None,
) -> Graph:
    """Return the undirected graph of an edge table, with notes on how it was read."""
    return list_edges(table, source, target, weight, bipartite, relation).graph()


def list_edges(
    table: Table, source: Column, target: Column, weight: Column, bipartite: bool | None, relation: Column
) -> EdgeList:
    """The first half of `edges_to_graph`, after which a large table can be freed."""
    table = without_index(table)
    columns = choose_columns(table, source, target, weight, relation)
    ends = number_nodes(table.names(columns.source), table.names(columns.target))
    weights = None if columns.weight is None else read_weights(table, columns)
    guessed = (source, target, weight) == (None, None, None)
    nodes, types, reading, remarks = interpret(
        table, columns, ends, weights, bipartite, weight is None, guessed
    )
    data = np.ones(len(table), np.float32) if weights is None else weights
    matrix = sp.coo_array((data, (ends.sources, ends.targets)), shape=(len(nodes), len(nodes)))
    relations = None if columns.relation is None else _relations(table, columns.relation, matrix)
    return EdgeList(matrix, nodes, types, relations, table.origin, reading, remarks)


def without_index(table: Table) -> Table:
    """The headings 0, 1, 2 are a data frame's way of having no header."""
    if [key for key in table.keys if key] == ["0", "1", "2"]:
        return replace(table, header=None, columns=table.columns[-3:])
    return table


def choose_columns(table: Table, source: Column, target: Column, weight: Column, relation: Column) -> Columns:
    """Return what each column holds, or refuse a table that is no list of edges."""
    if not len(table):
        raise InputError(f"{table.origin} lists no edges, so the graph has no nodes")
    if len(table.columns) < 2:
        raise table.error(0, "an edge needs two fields, but there is one; is the separator (--sep) right?")
    if table.line and (source, target, weight) == (None, None, None) and _is_matrix(table):
        raise InputError(
            f"{table.origin} looks like an adjacency matrix; list one edge per row, or load it and call "
            "as_graph. If its rows are edges, name their columns with --source and --target"
        )
    return Columns(*_choose_columns(table, source, target, weight, relation))


def interpret(
    table: Table,
    columns: Columns,
    ends: Numbering,
    weights: np.ndarray | None,
    bipartite: bool | None,
    weight_guessed: bool,
    all_guessed: bool,
) -> Meaning:
    """Check the reading and name the nodes. If the columns share no nodes after all, `ends` is renumbered.

    `table` may be just the first rows, and the arrays may be larger than memory.
    """
    first, second, third, fourth = columns
    if weights is not None and weight_guessed and not table.header:
        _check_unnamed_weights(table, ends, weights)
    reading = [*table.notes, f"edges from column {table.title(first)} to {table.title(second)}"]
    reading.append("no weights" if third is None else f"weights from column {table.title(third)}")
    if fourth is not None:
        reading.append(f"relations from column {table.title(fourth)}")
    if ignored := [at for at in range(len(table.columns)) if at not in (first, second, third, fourth)]:
        reading.append(f"columns ignored: {table.titles(ignored)}")
        if not table.header and all_guessed:
            warn(
                f"{table.origin} has {len(table.columns)} unnamed columns, and only the first two are read; "
                f"choose with --weight or {_NO_WEIGHT}"
            )

    nodes, types = ends.names.to_pylist(), None
    remarks: list[str] = []
    kinds = [table.header[first], table.header[second]] if table.header else ["", ""]
    if bipartite:
        kinds = kinds if all(kinds) and kinds[0] != kinds[1] else ["source", "target"]
        nodes, types, remarks = _separate(ends, nodes, kinds)
    elif bipartite is None:
        _check_spelling(table, first, second)
        _check_one_kind(table, ends, nodes, kinds)

    if not ends.integers and len(nodes) <= _MOST_COMPARED_NAMES and (twins := lookalikes(map(str, nodes))):
        remarks.append(f"names that look alike are kept apart, such as {twins[0]!a} and {twins[1]!a}")
    return Meaning(nodes, types, reading, remarks)


def _is_matrix(table: Table) -> bool:
    """Whether a file's table is square, with the same names along both sides or with a zero diagonal."""
    n = len(table)
    if len(table.columns) == n + 1 > 2 and table.header:
        return table.header[1:] == table.columns[0].to_pylist()
    return len(table.columns) == n > 2 and not any(table.cell(at, at).strip("0.e+") for at in range(n))


def _choose_columns(
    table: Table, source: Column, target: Column, weight: Column, relation: Column
) -> tuple[int, int, int | None, int | None]:
    """Return the columns of the two ends, of the weight and of the relation."""
    header, width = table.header or [], len(table.columns)
    first, second = _given(table, "source", source), _given(table, "target", target)
    third = _given(table, "weight", weight)
    fourth = _relation_column(table, relation, [first, second, third])
    given = [column for column in (first, second, third, fourth) if column is not None]
    if len(set(given)) < len(given):
        raise InputError("source, target, weight and relation must be different columns")

    roles = list(map(headings.role, header))
    named = [headings.find(roles, names, given) for names in (headings.SOURCE, headings.TARGET)]
    # One such name proves little: beside user_id and item_id, "source" says where a row came from.
    if (first is not None or named[0] is not None) and (second is not None or named[1] is not None):
        first, second = (named[0] if first is None else first), (named[1] if second is None else second)
    free = [column for column in range(width) if column not in (first, second, third, fourth)]
    if header:
        # Row numbers and weights come last, and columns such as user_id first if they are enough.
        last = ("", "id", "edgeid", "index", *headings.WEIGHT)
        free.sort(key=lambda column: table.keys[column] in last and len(table.keys[column]) != 1)
        ids = [at for at in free if "id" in headings.words(header[at]) and table.keys[at] not in last]
        free = ids if len(ids) >= [first, second].count(None) else free
    if len(free) < [first, second].count(None):
        raise InputError(f"{table.origin} has {width} columns: too few for two ends and the rest")
    first = free.pop(0) if first is None else first
    second = free.pop(0) if second is None else second

    for end, chosen in ((first, source), (second, target)):
        if header and chosen is None and table.keys[end] == "weight":
            raise InputError(
                f"{table.origin} lacks a column for one end of the edges; see --source, --target"
            )

    if weight is None and header:
        third = headings.find(table.keys, headings.WEIGHT, (first, second, fourth))
    elif weight is None and len(free) == 1 and free[0] == width - 1 - (fourth == width - 1):
        third = free[0]
    return first, second, third, fourth


def _given(table: Table, option: str, column: Column) -> int | None:
    return None if column is None or column is False else table.find(column, f"--{option} ({option}=)")


def _relation_column(table: Table, relation: Column, taken: list[int | None]) -> int | None:
    """Return the column that holds the kind of each edge, if there is one."""
    if relation is not None:
        return _given(table, "relation", relation)
    column = headings.find(table.keys, headings.RELATION, taken)
    if column is None or len(table.columns) < 3:
        return None
    return column if are_relations(table.texts(column).unique().to_pylist()) else None


def _relations(table: Table, column: int, edges: sp.coo_array) -> dict[str, sp.coo_array]:
    cells = table.texts(column).combine_chunks().dictionary_encode()
    origin = f"{table.origin}: column {table.title(column)}"
    return part_edges(edges, cells.dictionary.to_pylist(), to_numpy(cells.indices), origin)


def relation_rows(table: Table, column: int) -> dict[str, np.ndarray]:
    """Return the rows of each relation."""
    rows = sp.coo_array(np.ones((1, len(table)), np.int8))
    return {name: part.col for name, part in _relations(table, column, rows).items()}


def read_weights(table: Table, columns: Columns) -> np.ndarray:
    first, second, third = columns.source, columns.target, columns.weight or 0

    def edge(row: int) -> str:
        pair = f"{str(table.cell(row, first))!r} to {str(table.cell(row, second))!r}"
        return (
            f"it weighs the edge from {pair}. Choose columns with --weight or --relation, or use {_NO_WEIGHT}"
        )

    weights = table.numbers([third], np.float64, edge)[:, 0]
    valid = (weights >= 0) & (weights < np.inf)
    if not valid.all():
        row = int(valid.argmin())
        raise table.error(row, f"{table.cell(row, third)!r} is missing, negative or not finite; {edge(row)}")
    return weights


def _check_unnamed_weights(table: Table, ends: Numbering, weights: np.ndarray) -> None:
    """Refuse a third column that is more likely something else than weights."""
    low, high, n = weights.min(), weights.max(), len(ends.names)
    if low < high and any(start <= low and high <= stop for start, stop in _TIME_SPANS):
        raise table.error(
            0,
            f"column 3 looks like time stamps ({table.cell(0, 2)}); ignore it with {_NO_WEIGHT}, "
            "or take it as weights with --weight 3 (weight=3)",
        )
    if table.sep == "," and ends.integers and 10 <= len(weights) <= n and (weights == weights.round()).all():
        first, second = (to_numpy(ends.names.cast("int64"))[end] for end in (ends.sources, ends.targets))
        if np.array_equal(first, np.arange(len(first))) and (second != first + 1).mean() > 0.5 and low < high:
            raise InputError(
                f"{table.origin}: column 1 looks like row numbers; choose the ends with --source 2 "
                "--target 3, or take column 3 as weights with --weight 3 (weight=3)"
            )
    if ends.integers and 2 < n == len(weights) == len(np.unique(ends.sources)):
        ids = to_numpy(ends.names.cast("int64"))
        if np.array_equal(np.sort(np.r_[ids[ends.targets], weights]), np.sort(ids).repeat(2)):
            raise InputError(
                f"{table.origin} looks like an adjacency list, a node and its two neighbours per row; write "
                "one edge per row, or take column 3 as weights with --weight 3 (weight=3)"
            )


def _check_spelling(table: Table, first: int, second: int) -> None:
    """Refuse ids written as 12 in one column and 12.0 in the other, as a data frame does after a gap."""
    heads = [table.columns[at][:100].to_pylist() for at in (first, second)]

    def some_column(pattern: str) -> bool:
        return any(all(re.fullmatch(pattern, cell) for cell in cells) for cells in heads)

    if table.line and len(table) > 2 and some_column(r"\d+") and some_column(r"\d+\.0"):
        raise table.error(
            0,
            f"one column has ids like {heads[0][0]} and the other like {heads[1][0]}, which never meet; "
            "write both as whole numbers, or keep them so with --no-bipartite (bipartite=False)",
        )


def _sides(ends: Numbering) -> np.ndarray:
    """(2, n) whether each name occurs as a source, and as a target."""
    occurs = np.zeros((2, len(ends.names)), bool)
    for block in even_blocks(len(ends.sources), 1 << 20):
        occurs[0, ends.sources[block]] = occurs[1, ends.targets[block]] = True
    return occurs


def _check_one_kind(table: Table, ends: Numbering, nodes: list[str | int], kinds: list[str]) -> None:
    """Refuse to merge, say, user 1 and item 1. Ids can be equal by accident; written names seldom are."""
    if headings.differ_in_kind(*kinds) and (ends.integers or all(map(headings.is_id, kinds))):
        shared = np.flatnonzero(_sides(ends).all(axis=0))
        if len(shared):
            raise InputError(
                f"{table.origin}: the id {str(nodes[shared[0]])!r} is in both {kinds[0]!r} and {kinds[1]!r}. "
                "If the columns hold different kinds of node, use --bipartite (bipartite=True); if an id "
                "is the same node in both, use --no-bipartite (bipartite=False)"
            )


def _separate(
    ends: Numbering, nodes: list[str | int], kinds: list[str]
) -> tuple[list[str | int], list[str], list[str]]:
    """Give each column its own nodes, in place. Return their names and types, and a remark."""
    remark = f"node types {kinds[0]!r} and {kinds[1]!r}"
    occurs = _sides(ends)
    if not occurs.all(axis=0).any():
        return nodes, [kinds[side] for side in occurs[1].tolist()], [remark]
    keys = number_sides(ends.sources, ends.targets, len(nodes)).tolist()
    nodes = [f"{kinds[key % 2]}:{nodes[key // 2]}" for key in keys]
    remark += f" share ids, so nodes are named like {nodes[0]!r}"
    return nodes, [kinds[key % 2] for key in keys], [remark]
