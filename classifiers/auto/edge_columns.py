"""Columns that describe a node by its own edges: their amounts, how far they reach, and where they end."""

from collections.abc import Callable

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Graph, node_keys
from graphzoom.default import node_roles
from graphzoom.linalg import empty_block, fill_rows, product, random_rows, shift_to_unit, with_data
from graphzoom.propagation import polynomial, transition
from graphzoom.runtime import edge_blocks, kernel, run_kernel, vector_kernel

_POSITION_WIDTH, _POSITION_STEPS = 32, 6
_PAGERANK_STEPS = 10
_AMOUNTS = ("mean log weight", "spread of log weights", "largest log weight", "smallest log weight")
_DISTANCES = ("log total distance", "mean distance", "log weight × distance", "largest log weight × distance")


def positions_of(graph: Graph) -> np.ndarray:
    """Smoothed random vectors of length 1, which are alike within a community."""
    keys, block = node_keys(graph), empty_block(graph.n_nodes, _POSITION_WIDTH)
    fill_rows(block, lambda rows: random_rows(keys[rows], _POSITION_WIDTH, 0))
    block = polynomial(transition(graph, "row", 1), block, [0.0] * _POSITION_STEPS + [1.0])
    shift_to_unit(block, block.mean(axis=0, dtype=float).astype(np.float32))
    return block


def edge_columns(graph: Graph, positions: np.ndarray, own: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Named (n,) columns: `node_roles`, and for each side of a node what its edges there are like.

    An edge's distance is 1 − the cosine of its ends' `positions`, so it is large if it leaves a community.
    Of a node's flows and of the columns `own`, the largest and smallest among its neighbours are kept.
    """
    roles, edges = node_roles(graph), graph.parts.edges
    columns = dict(zip(roles.names, roles.values.T, strict=True))
    own = {name: columns[name] for name in roles.names[: roles.n_flows]} | own
    block = np.stack(list(own.values()), axis=1)
    sides = {("", "neighbours"): graph.weights}
    if graph.arcs is not None:
        sides = {(" out", "targets"): edges.arc_weights, (" in", "sources"): edges.reversed_arc_weights}
    columns |= _reach_columns({ends: matrix for (_, ends), matrix in sides.items()})
    for (side, ends), matrix in sides.items():
        found = _per_row(_edge_statistics, matrix, positions, len(_AMOUNTS) + len(_DISTANCES))
        columns |= {name + side: values for name, values in zip(_AMOUNTS + _DISTANCES, found.T, strict=True)}
        for extreme, values in zip(("largest", "smallest"), neighbor_extremes(matrix, block), strict=True):
            columns |= {
                f"{extreme} of {ends}: {name}": each for name, each in zip(own, values.T, strict=True)
            }
        if (total := columns.get(f"log weight{side}")) is not None:
            columns[f"log share of the largest weight{side}"] = columns[f"largest log weight{side}"] - total
    # Trees would need many splits to compare two columns.
    for first, second in (
        ("log arcs out", "log arcs in"),
        ("log weight out", "log weight in"),
        ("largest log weight out", "log weight in"),
        ("largest log weight in", "log weight out"),
    ):
        if first in columns and second in columns:
            columns[f"{first} − {second}"] = columns[first] - columns[second]
    return columns


def _reach_columns(sides: dict[str, sp.csr_array]) -> dict[str, np.ndarray]:
    """How many nodes lie two steps away, how evenly they hang on the neighbours, and the node's PageRank."""
    counts = {ends: np.diff(matrix.indptr).astype(np.float32) for ends, matrix in sides.items()}
    columns, ranks = {}, np.ones((len(next(iter(counts.values()))), 1), np.float32)
    for (ends, matrix), back in zip(sides.items(), reversed(counts.values()), strict=True):
        pattern, shares = with_data(matrix, np.ones(matrix.nnz, np.float32)), 1 / np.maximum(back, 1)
        for further, count in counts.items():
            logs = np.log1p(count)
            total, first, second = product(pattern, np.c_[count, logs, logs**2]).T
            first, second = (each / np.maximum(counts[ends], 1) for each in (first, second))
            columns[f"log number of {further} of {ends}"] = np.log1p(total)
            columns[f"spread of {ends}: log number of {further}"] = np.sqrt(np.maximum(second - first**2, 0))
        columns[f"log share in the edges of its {ends}"] = np.log1p(product(pattern, shares[:, None])[:, 0])
    for _ in range(_PAGERANK_STEPS):  # the last side leads to the node
        ranks = 0.15 + 0.85 * product(pattern, ranks * shares[:, None])
    return columns | {"log PageRank": np.log(ranks[:, 0])}


def neighbor_extremes(matrix: sp.csr_array, block: np.ndarray) -> list[np.ndarray]:
    """Each column's largest value among each node's neighbours, and its smallest. Without any, they are 0."""
    return np.split(_per_row(_extremes, matrix, block, 2 * block.shape[1]), 2, axis=1)


def _per_row(
    function: Callable[..., None], matrix: sp.csr_array, block: np.ndarray, width: int
) -> np.ndarray:
    result = empty_block(matrix.shape[0], width)
    arrays = matrix.indptr, matrix.indices, np.ascontiguousarray(matrix.data), block, result
    run_kernel(function, edge_blocks(matrix.indptr), *arrays)
    return result


@vector_kernel
def _edge_statistics(
    start: int,
    stop: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    positions: np.ndarray,
    out: np.ndarray,
) -> None:
    """The columns of `_AMOUNTS` and `_DISTANCES`."""
    for u in range(start, stop):
        logs, squares, largest, smallest = 0.0, 0.0, -np.inf, np.inf
        distances, weighted, farthest = 0.0, 0.0, 0.0
        for edge in range(indptr[u], indptr[u + 1]):
            log, cosine = np.log(np.float64(weights[edge])), np.float32(0)
            for j in range(positions.shape[1]):
                cosine += positions[u, j] * positions[indices[edge], j]
            logs, squares = logs + log, squares + log * log
            largest, smallest = max(largest, log), min(smallest, log)
            distance = max(1 - float(cosine), 0.0)
            distances, weighted = distances + distance, weighted + distance * weights[edge]
            farthest = max(farthest, distance * weights[edge])
        count = indptr[u + 1] - indptr[u]
        out[u] = 0
        if count:
            out[u, 0], out[u, 1] = logs / count, np.sqrt(max(squares / count - (logs / count) ** 2, 0))
            out[u, 2], out[u, 3] = largest, smallest
            out[u, 4], out[u, 5] = np.log1p(distances), distances / count
            out[u, 6], out[u, 7] = np.log1p(weighted), np.log1p(farthest)


@kernel
def _extremes(
    start: int,
    stop: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    block: np.ndarray,
    out: np.ndarray,
) -> None:
    width = block.shape[1]
    for u in range(start, stop):
        out[u] = 0
        for edge in range(indptr[u], indptr[u + 1]):
            for j in range(width):
                value, first = block[indices[edge], j], edge == indptr[u]
                out[u, j] = value if first else max(out[u, j], value)
                out[u, width + j] = value if first else min(out[u, width + j], value)
