"""Tables that are matrices: a row for each node, and a column for each node that it may be linked to."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Graph, Nodes, as_names
from graphzoom.data.tables.table import Table
from graphzoom.io.columns import headings
from graphzoom.io.columns.profiles import Profile, profiles
from graphzoom.io.memory.matrices import in_ascending_order, matrix_graph
from graphzoom.io.options import Options
from graphzoom.io.source import parsing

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
    if (
        not (table.line and len(table))
        or len(table.columns) < 3
        or (options.source, options.target, options.weight, options.time) != (None,) * 4
    ):
        return False
    first, *others = profiles(table)
    if not all(each.kind in ("integer", "number", "empty") for each in others[:20]):
        return False
    n, header = len(table), table.header
    if (
        header
        and n < len(header)
        and set(header[1:]) >= set(first.distinct.to_pylist())
        and not first.repeats
    ):
        return True
    flags = all(set(each.sample.unique().to_pylist()) <= {"0", "1"} for each in others[:20])
    labelled = (
        bool(header)
        and not any(headings.is_usual(each.heading) for each in others)
        and (flags or not first.heading)
        and not first.repeats
    )
    if labelled and not first.heading and (first.kind == "text" or flags) and (len(others) > 3 or flags):
        return True
    square = len(table.columns) == n and not any(table.cell(at, at).strip("0.e+") for at in range(n))
    if square or (labelled and flags and first.kind == "text"):
        raise table.question("this looks like a matrix", _READINGS)
    return False


def table_matrix_graph(pieces: list[Table], options: Options) -> Graph:
    """Return the graph of a matrix.

    If its rows and its columns have other labels, they are two types of node.
    """
    table, parts, labels = pieces[0], [], list[Any]()
    first = int(
        Profile(table, 0).kind == "text"
        or (table.header is not None and len(table.columns) != len(table))
        or table.keys[:1] == [""]
    )
    for piece in pieces:
        values = piece.numbers(
            range(first, len(table.columns)), np.float64, lambda row: "a matrix holds weights"
        )
        parts.append(sp.csr_array(np.nan_to_num(values, nan=0, posinf=np.inf)))
        labels += piece.names(0).to_pylist() if first else []
    matrix, columns = sp.vstack(parts, format="csr"), table.header and table.header[first:]
    rows = labels or (columns if columns and len(columns) == matrix.shape[0] else None)
    with parsing(table.origin, "a matrix"):
        if rows and columns and set(rows) == set(columns) and not options.bipartite:
            matrix, columns = matrix[:, Nodes(as_names(columns)).find(rows)], None
        apart = bool(options.bipartite or (rows and columns and options.bipartite is None))
        graph = matrix_graph(
            matrix,
            Options(weight=options.weight, bipartite=apart),
            "; ".join([*table.notes, "a matrix"]),
            None,
            rows,
            columns,
        )
        return in_ascending_order(graph) if rows else graph
