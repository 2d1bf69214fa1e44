"""The part of a graph that some rows can see within a number of hops."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp


class ReceptiveField(NamedTuple):
    """Nodes in the order of their distance from the rows, so that every step works on a prefix of them."""

    nodes: np.ndarray
    steps: list[sp.csr_array]  # first to last. Steps of one shape are equal.


def receptive_field(operator: sp.csr_array, rows: np.ndarray, depth: int) -> ReceptiveField:
    """Cut N down so that the `steps`, applied to a block's `nodes`, give `rows` of N^depth · block."""
    place = np.full(operator.shape[0], -1, operator.indices.dtype)
    rings, sizes, lengths = [rows], [len(rows)], np.diff(operator.indptr)
    place[rows] = np.arange(len(rows))
    for _ in range(depth):
        near = operator[rings[-1]].indices
        ring = np.unique(near[place[near] < 0])
        # Rows of equal length side by side avoid most branch mispredictions.
        rings.append(ring[np.argsort(lengths[ring], kind="stable")])
        place[rings[-1]] = np.arange(sizes[-1], sizes[-1] + len(rings[-1]))
        sizes.append(sizes[-1] + len(rings[-1]))
    nodes = np.concatenate(rings)
    inner = operator[nodes[: sizes[max(depth - 1, 0)]]]
    columns, shapes = place[inner.indices], [(sizes[at], sizes[at + 1]) for at in reversed(range(depth))]
    blocks = {}
    for height, width in set(shapes):
        stop = inner.indptr[height]
        arrays = (inner.data[:stop], columns[:stop], inner.indptr[: height + 1])
        blocks[height, width] = sp.csr_array(arrays, shape=(height, width))
    return ReceptiveField(nodes, [blocks[shape] for shape in shapes])


def within(operator: sp.csr_array, rows: np.ndarray, depth: int, most: int) -> np.ndarray | None:
    """The nodes up to `depth` hops from `rows`, sorted; None if there are more than `most`."""
    reached = np.zeros(operator.shape[0], bool)
    reached[rows] = True
    for _ in range(depth):
        before = reached.copy()
        reached[operator[rows].indices] = True
        rows = np.flatnonzero(reached & ~before)
        if np.count_nonzero(reached) > most:
            return None
    return np.flatnonzero(reached)
