"""Sorts any number of edges into the rows of their matrices, a block of rows at a time.

Each edge is dealt to the block of its source, and once more to that of its target. There it is a 63-bit key:
the row, the column, and a last bit that is set if the edge runs from the column to the row. One block fits in
memory. Once its keys are sorted, all that concerns a pair of nodes lies side by side.
"""

from typing import Any, NamedTuple, cast

import numpy as np
import scipy.sparse as sp

from graphzoom.linalg.lanes import prefetch
from graphzoom.runtime import allocate, edge_blocks, even_blocks, kernel, run

_STEP = 1 << 22  # edges between two chances to answer Ctrl-C
_KEY_BITS = 63
_LOW = 0xFFFFFFFF


class Block(NamedTuple):
    """Some rows of the graph, without loops and zeros, and with repeats added up."""

    adjacency: sp.csr_array  # the larger direction of each pair
    arcs: sp.csr_array
    one_way: int  # these rows' share of the pairs that are joined in one direction only,
    mirrored: int  # in both,
    uneven: int  # and in both with different weights


class Dealt:
    """Edges between `n` nodes, in `blocks` of rows with about `size` keys each."""

    def __init__(
        self, sources: np.ndarray, targets: np.ndarray, weights: np.ndarray | None, n: int, size: int
    ) -> None:
        def sides(rows: slice) -> list[tuple[Any, ...]]:
            own = None if weights is None else weights[rows]
            return [(sources[rows], targets[rows], own, 0), (targets[rows], sources[rows], own, 1)]

        parts, counts = even_blocks(len(sources), _STEP), np.zeros((2, n + 1), np.int64)
        self.size, self.loops, self.zeros = size, 0, 0
        for rows in parts:
            loops, zeros = run(lambda side: _count(*side, counts), sides(rows))[0]
            self.loops, self.zeros = self.loops + loops, self.zeros + zeros
        self.starts = np.cumsum(counts, axis=1, out=counts).sum(axis=0)
        self.blocks = edge_blocks(self.starts, size)
        firsts, stops = np.array([(block.start, block.stop) for block in self.blocks]).T
        block_of = np.repeat(np.arange(len(firsts), dtype=np.int32), stops - firsts)
        cursors = [self.starts[firsts], counts[0, stops] + counts[1, firsts]]
        self.keys = allocate(2 * len(sources), np.int64, streamed=True)
        self.weights = None if weights is None else allocate(2 * len(sources), np.float64, streamed=True)
        self.dtype = np.float32 if weights is None else np.float64
        for rows in parts:
            run(lambda side: _deal(*side, block_of, cursors[side[3]], self.keys, self.weights), sides(rows))

    def block(self, rows: slice) -> Block:
        """Sort and join the edges of one of the `blocks`."""
        shape = rows.stop - rows.start, len(self.starts) - 1
        keys, weights = self._sorted(rows)
        ends = np.zeros((2, shape[0] + 1), np.int32)  # of each row that has entries
        indices, data = np.empty((2, len(keys)), np.int32), np.empty((2, len(keys)), self.dtype)
        changes = _join(keys, weights, rows.start - 1, ends, indices, data)
        adjacency, arcs = (
            sp.csr_array((values[: indptr[-1]], columns[: indptr[-1]], indptr), shape=shape)
            for values, columns, indptr in zip(
                data, indices, np.maximum.accumulate(ends, axis=1), strict=True
            )
        )
        return Block(adjacency, arcs, *changes)

    def _sorted(self, rows: slice) -> tuple[np.ndarray, np.ndarray | None]:
        """The block's keys in order, and their weights."""
        own, n = slice(*self.starts[[rows.start, rows.stop]]), len(self.starts) - 1
        keys, weights = self.keys[own], None if self.weights is None else self.weights[own]
        parts = even_blocks(len(keys), 2 * max(self.size, n))
        if len(parts) < 2:
            return (np.sort(keys), None) if weights is None else _sorted_with(keys, weights, rows, n)
        # A row may have any number of repeats, so they are added up in turns.
        distinct, totals = keys[:0], cast(np.ndarray, np.empty(0))
        for part in parts:
            added = np.ones(part.stop - part.start) if weights is None else weights[part]
            distinct, places = np.unique(np.r_[distinct, keys[part]], return_inverse=True)
            totals = np.bincount(places, np.r_[totals, added])
        return distinct, totals


def _sorted_with(keys: np.ndarray, weights: np.ndarray, rows: slice, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Sort the keys, and the weights with them. Equal keys keep their order."""
    place_bits, low_bits = len(keys).bit_length(), n.bit_length() + 1
    if place_bits + low_bits + (rows.stop - rows.start).bit_length() > _KEY_BITS:
        order = np.argsort(keys, kind="stable")
    else:  # sorting numbers that end in their own places is several times as fast
        order = _with_places(keys, rows.start, low_bits, place_bits)
        order.sort()
        order &= (1 << place_bits) - 1
    return keys.take(order), weights.take(order)


@kernel
def _with_places(keys: np.ndarray, first_row: int, low_bits: int, place_bits: int) -> np.ndarray:
    packed = np.empty_like(keys)
    for at, key in enumerate(keys):
        packed[at] = (((key >> 32) - first_row) << low_bits | key & _LOW) << place_bits | at
    return packed


@kernel
def _count(
    rows: np.ndarray, columns: np.ndarray, weights: Any, side: int, counts: np.ndarray
) -> tuple[int, int]:
    """Count each row's edges. Return the numbers of loops, and of other edges that weigh nothing."""
    own, loops, zeros = counts[side, 1:], 0, 0
    for edge, row in enumerate(rows):
        prefetch(own, rows[min(edge + 32, len(rows) - 1)])
        own[row] += 1
        if row == columns[edge]:
            loops += 1
        elif weights is not None and weights[edge] == 0:
            zeros += 1
    return loops, zeros


@kernel
def _deal(
    rows: np.ndarray,
    columns: np.ndarray,
    weights: Any,
    side: int,
    block_of: np.ndarray,
    cursors: np.ndarray,
    keys: np.ndarray,
    values: Any,
) -> None:
    for edge, row in enumerate(rows):
        prefetch(block_of, rows[min(edge + 32, len(rows) - 1)])
        at = cursors[block_of[row]]
        keys[at], cursors[block_of[row]] = np.int64(row) << 32 | np.int64(columns[edge]) << 1 | side, at + 1
        if weights is not None and values is not None:
            values[at] = weights[edge]


@kernel
def _join(
    keys: np.ndarray, weights: Any, offset: int, ends: np.ndarray, indices: np.ndarray, data: np.ndarray
) -> tuple[int, int, int]:
    """Fill in the adjacency and the arcs from sorted keys, and count as `Block` does.

    Which way an edge runs cannot be predicted, so no branch depends on it.
    """
    n_pairs = n_arcs = mirrored = uneven = 0
    forward = backward = 0.0
    for at, key in enumerate(keys):
        weight = 1.0 if weights is None else weights[at]
        forward, backward = forward + weight * (~key & 1), backward + weight * (key & 1)
        if at + 1 < len(keys) and keys[at + 1] >> 1 == key >> 1:
            continue
        row, column = key >> 32, (key & _LOW) >> 1
        if row != column and forward + backward > 0:
            indices[0, n_pairs], data[0, n_pairs] = column, max(forward, backward)
            indices[1, n_arcs], data[1, n_arcs] = column, forward
            n_pairs, n_arcs = n_pairs + 1, n_arcs + (forward > 0)
            ends[0, row - offset], ends[1, row - offset] = n_pairs, n_arcs
            mirrored += (forward > 0) & (backward > 0) & (row < column)
            uneven += (forward > 0) & (backward > forward)
        forward = backward = 0.0
    return n_pairs - n_arcs, mirrored, uneven
