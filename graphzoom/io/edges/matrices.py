"""Tables that are matrices: a row for each node, and a column for each node that it may be linked to."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from graphzoom.data import Graph, Nodes, as_names
from graphzoom.data.tables.keys import key
from graphzoom.data.tables.table import Table
from graphzoom.io.columns import headings
from graphzoom.io.columns.edges import KINDS_OF_NODE
from graphzoom.io.columns.ends import ends_role
from graphzoom.io.columns.profiles import Profile, profiles
from graphzoom.io.memory.matrices import in_ascending_order, matrix_graph
from graphzoom.io.options import Options
from graphzoom.io.source import parsing

_COMPARED = 20  # columns
_MARGINS = (*headings.TOTAL, "all")


def is_matrix(table: Table, options: Options) -> bool:
    """Whether a table is a labelled adjacency or incidence matrix. Ask about one that may be."""
    if options.format == "matrix":
        return True
    if len(table.columns) < 3 or not len(table) or not (table.line or table.keys[:1] == [""]):
        return False
    if (options.source, options.target, options.weight, options.time) != (None,) * 4:
        return False
    first, *others = profiles(table)
    if any(each.kind in ("text", "date") for each in others[:_COMPARED]):
        return False
    n, labels = len(table), (table.header or [])[1:]
    if n <= len(labels) and not first.repeats and set(labels) >= set(first.distinct.to_pylist()):
        return True
    if labels and key(labels[-1]) == key(str(table.cell(n - 1, 0))) in _MARGINS:  # a pivot table
        return True
    in_doubt = len(table.columns) == n and not any(
        table.texts(at)[at].as_py().strip("0.e+") for at in range(n)
    )
    if labels and not first.repeats and not _head_edges(labels):
        named, corner = first.kind == "text", first.heading
        flags = all(each.share("^[01]$") == 1 or not len(each.sample) for each in others[:_COMPARED])
        measures = any(map(headings.is_measure, labels))
        # In memory, only a matrix comes with a nameless corner.
        counts = not corner and (not table.line or (named and len(labels) > 2 + measures))
        if counts or (flags and (named or not corner)):
            return True
        if n == len(labels) and not corner and _are_respelled(labels, first.distinct.to_pylist()):
            return True
        in_doubt |= len(labels) > 5 or (named and not measures)
    if in_doubt and table.line:
        as_edges = ends_role([first, *others], None, None).doubt().popitem()[1]
        title = "how to read it (first: a matrix; the others: a row per edge)"
        raise table.question("this may be a matrix", {title: [{"format": "matrix"}, *as_edges]})
    return False


def _head_edges(labels: list[str]) -> bool:
    return any(map(headings.is_usual, labels)) or headings.name_ends(labels)


def _are_respelled(columns: Sequence[str], rows: Sequence[object]) -> bool:
    """Whether the columns have the rows' labels as R respells them: "Ann.Lee", "X12" or "V12"."""
    pairs = zip(map(key, columns), map(key, map(str, rows)), strict=False)
    return len(columns) == len(rows) and all(one in (other, f"x{other}", f"v{other}") for one, other in pairs)


def table_matrix_graph(pieces: list[Table], options: Options) -> Graph:
    """Return the graph of a matrix. Rows and columns with different labels are two types of node."""
    table, parts = pieces[0], []
    labelled = table.keys[:1] == [""] or Profile(table, 0).kind == "text"
    labelled |= table.header is not None and len(table.columns) != len(table)
    first, rows = int(labelled), list[Any]()
    for piece in pieces:
        values = piece.numbers(
            range(first, len(table.columns)), np.float64, lambda row: "a matrix holds weights"
        )
        parts.append(sp.csr_array(np.nan_to_num(values, nan=0, posinf=np.inf)))
        if labelled:
            rows += piece.names(0).cast(pa.string()).to_pylist()
    matrix, columns = sp.vstack(parts, format="csr"), (table.header or [])[first:]
    if not rows and len(columns) == matrix.shape[0]:
        rows = columns
    matrix, columns = _without_totals(matrix, columns)
    matrix, rows = _without_totals(matrix.T, rows)
    matrix, bipartite = matrix.T, options.bipartite
    if bipartite is None:
        bipartite = _has_two_kinds(table, rows, columns)
    with parsing(table.origin, "a matrix"):
        if rows and columns and not bipartite and not _are_respelled(columns, rows):
            rows = list(dict.fromkeys([*as_names(rows).tolist(), *as_names(columns).tolist()]))
            places, entries = Nodes(as_names(rows)).find(columns), matrix.tocoo()
            matrix = sp.coo_array((entries.data, (entries.row, places[entries.col])), (len(rows),) * 2)
        note = "; ".join([*table.notes, "a matrix"])
        options = Options(weight=options.weight, bipartite=bipartite)
        graph = matrix_graph(matrix, options, note, None, rows or None, columns or None)
        return in_ascending_order(graph) if rows else graph


def _without_totals(matrix: Any, labels: list[Any]) -> tuple[Any, list[Any]]:
    """Leave out a last column that holds the sums of the rows, as a pivot table's does."""
    if labels and key(str(labels[-1])) in _MARGINS:
        rest = matrix[:, :-1]
        if np.allclose(2 * rest.sum(axis=1), matrix.sum(axis=1), rtol=0.01):
            return rest, labels[:-1]
    return matrix, labels


def _has_two_kinds(table: Table, rows: list[Any], columns: list[str]) -> bool:
    """Whether the rows and the columns are different nodes. Ask if only some labels are in both."""
    if not (rows and columns) or set(rows) == set(columns) or _are_respelled(columns, rows):
        return False
    if shared := set(rows).intersection(columns):
        raise table.question(f"{min(shared)!r} labels both a row and a column of the matrix", KINDS_OF_NODE)
    return True
