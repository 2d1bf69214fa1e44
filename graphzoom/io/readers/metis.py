"""METIS graphs: a header, then the neighbours of node i on line i. Nodes are named from 1."""

from itertools import dropwhile

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Graph
from graphzoom.io.options import Options
from graphzoom.io.source import check_declared, parsing, read_lines
from graphzoom.runtime import FilePath


def graph(path: FilePath, options: Options) -> Graph:
    lines = [row for row in enumerate(read_lines(path, options.encoding), 1) if not row[1].startswith("%")]
    with parsing(path, "a METIS graph (for an edge list, use --format edgelist)"):
        options.allow()
        (_, first), *rows = dropwhile(lambda row: not row[1], lines)
        header = first.split()
        n, m, code, n_weights = map(int, header + ["0", "1"][len(header) - 2 :])
        check_declared(n, len(rows))
        # The digits of the code say whether there are node sizes, node weights and edge weights.
        sized, weighted_nodes, weighted = (digit == "1" for digit in f"{code:03}")
        skip, step = sized + weighted_nodes * n_weights, 1 + weighted
        if any(line for _, line in rows[n:]):
            raise ValueError(f"it has more lines than the {n:,} nodes of its header")
        parts = [_numbers(number, line)[skip:] for number, line in rows[:n]]
        sizes = np.array([0, *map(len, parts), *[0] * (n - len(parts))])
        cells, indptr = np.concatenate([[], *parts]), np.cumsum(sizes) // step
        ends = cells[::step]
        faulty = np.flatnonzero(sizes % step)
        if not len(faulty):
            faulty = np.searchsorted(indptr, np.flatnonzero(ends != ends.round().clip(1, n)), "right")
        if len(faulty):
            rule = f"must list nodes from 1 to {n}" + ", each with a weight" * weighted
            raise ValueError(f"line {rows[faulty[0] - 1][0]} {rule}")
        if len(ends) != 2 * m:
            raise ValueError(
                f"its header promises {m:,} edges, each listed twice, but it lists {len(ends):,}"
            )
        weights = cells[1::2] if weighted and options.weight is None else np.ones(len(ends), np.float32)
        matrix = sp.csr_array((weights, ends.astype(np.int32) - 1, indptr), shape=(n, n))
        note = "METIS; nodes are named by their line, from 1" + "; node weights ignored" * bool(skip)
        return Graph(matrix, None, map(str, range(1, n + 1)), notes=[note])


def _numbers(number: int, line: str) -> np.ndarray:
    try:
        # Integers, the usual content, are parsed several times faster than floats.
        return np.array(line.split(), float if "." in line or "e" in line.lower() else np.int64)
    except (ValueError, OverflowError):
        raise ValueError(f"line {number} must hold numbers alone") from None
