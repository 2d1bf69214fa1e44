"""METIS graphs: a header, then the neighbours of node i on line i. Nodes are named from 1."""

from itertools import chain, dropwhile

import numpy as np
import scipy.sparse as sp

from graphzoom.graph import Graph
from graphzoom.io.atomic import FilePath
from graphzoom.io.formats import Options
from graphzoom.io.source import check_declared, parsing, read_lines


def graph(path: FilePath, options: Options) -> Graph:
    lines = enumerate(read_lines(path, options.encoding), 1)
    rows = [(number, line.split()) for number, line in lines if not line.startswith("%")]
    with parsing(path, "a METIS graph (for an edge list, use --format edgelist)"):
        options.allow()
        (_, header), *rows = dropwhile(lambda row: not row[1], rows)
        n, m, code, n_weights = map(int, header + ["0", "1"][len(header) - 2 :])
        check_declared(n, len(rows))
        # The digits of the code say whether there are node sizes, node weights and edge weights.
        sized, weighted_nodes, weighted = (digit == "1" for digit in f"{code:03}")
        skip, step = sized + weighted_nodes * n_weights, 1 + weighted
        if any(cells for _, cells in rows[n:]):
            raise ValueError(f"it has more lines than the {n:,} nodes of its header")
        neighbors, weights = [], list[float]()
        for number, cells in rows[:n]:
            ends = [int(cell) if cell.isdecimal() else 0 for cell in cells[skip::step]]
            if not all(0 < end <= n for end in ends) or len(cells[skip:]) % step:
                raise ValueError(
                    f"line {number} must list nodes from 1 to {n}" + ", each with a weight" * weighted
                )
            neighbors.append(ends)
            weights += (
                map(float, cells[skip + 1 :: 2]) if weighted and options.weight is None else [1] * len(ends)
            )
        if len(weights) != 2 * m:
            raise ValueError(
                f"its header promises {m:,} edges, each listed twice, but it lists {len(weights):,}"
            )
        sources = np.repeat(np.arange(len(neighbors)), list(map(len, neighbors)))
        targets = np.fromiter(chain.from_iterable(neighbors), np.int64) - 1
        matrix = sp.coo_array((weights, (sources, targets)), shape=(n, n))
        note = "METIS; nodes are named by their line, from 1" + "; node weights ignored" * bool(skip)
        return Graph(matrix, None, map(str, range(1, n + 1)), notes=[note])
