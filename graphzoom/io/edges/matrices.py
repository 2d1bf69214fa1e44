"""Tables that are matrices: a row for each node, and a column for each node that it may be linked to."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Graph, Nodes, as_names
from graphzoom.data.tables.keys import key
from graphzoom.data.tables.table import Table
from graphzoom.io.columns import headings
from graphzoom.io.columns.profiles import Profile, profiles
from graphzoom.io.memory.matrices import in_ascending_order, matrix_graph
from graphzoom.io.options import Options
from graphzoom.io.source import parsing

_COMPARED = 20  # columns
_READINGS: Any = {
    "how to read it (first: a matrix; second: a row per edge)": [
        {"format": "matrix"},
        {"source": 1, "target": 2},
    ]
}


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
    if labels and not first.repeats and not _head_edges(labels):
        flags = all(each.share("^[01]$") == 1 or not len(each.sample) for each in others[:_COMPARED])
        wide = len(labels) > 3
        if not first.heading and (flags or (wide and first.kind == "text")):
            return True
        if n == len(labels) and not first.heading and _are_respelled(labels, first.distinct.to_pylist()):
            return True
        if table.line and (len(labels) > 5 or (flags and first.kind == "text")):
            raise table.question("this looks like a matrix", _READINGS)
    if (
        table.line
        and len(table.columns) == n
        and not any(table.texts(at)[at].as_py().strip("0.e+") for at in range(n))
    ):
        raise table.question("this looks like a matrix", _READINGS)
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
            rows += piece.names(0).to_pylist()
    matrix, columns = sp.vstack(parts, format="csr"), (table.header or [])[first:]
    if not rows and len(columns) == matrix.shape[0]:
        rows = columns
    bipartite = options.bipartite
    with parsing(table.origin, "a matrix"):
        if columns and not bipartite:
            if set(rows) == set(columns):
                matrix, bipartite = matrix[:, Nodes(as_names(columns)).find(rows)], False
            elif _are_respelled(columns, rows):
                bipartite = False
        if bipartite is None:
            bipartite = bool(rows and columns)
        note, options = (
            "; ".join([*table.notes, "a matrix"]),
            Options(weight=options.weight, bipartite=bipartite),
        )
        graph = matrix_graph(matrix, options, note, None, rows or None, columns or None)
        return in_ascending_order(graph) if rows else graph
