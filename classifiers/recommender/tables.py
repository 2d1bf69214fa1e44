"""Short lists of nodes for each node: its links, and the nodes that are most like it. Walks follow them."""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from graphzoom.linalg.lanes import prefetch
from graphzoom.runtime import allocate, edge_blocks, even_blocks, inline, kernel, run, run_kernel


class Table(NamedTuple):
    """A sparse matrix. Unlike in CSR, a row may end before the next one starts."""

    spans: np.ndarray  # (n, 2) int64, where each row starts and stops
    nodes: np.ndarray  # uint32
    values: np.ndarray  # float32, above zero
    totals: np.ndarray  # (n,) float32 row sums

    @classmethod
    def with_room(cls, lengths: np.ndarray) -> Self:
        """Unfilled rows of these lengths."""
        stops = np.cumsum(lengths, dtype=np.int64)
        size = int(stops[-1])
        return cls(
            np.c_[stops - lengths, stops],
            allocate(size, np.uint32),
            allocate(size),
            np.empty(len(stops), np.float32),
        )

    @classmethod
    def pointing(cls, targets: np.ndarray) -> Self:
        """One entry of 1 in each row."""
        table = cls.with_room(np.ones(len(targets), np.int64))
        table.nodes[:], table.values[:], table.totals[:] = targets, 1, 1
        return table

    def row(self, u: int) -> tuple[np.ndarray, np.ndarray]:
        """Its nodes and their values."""
        span = slice(*self.spans[u])
        return self.nodes[span], self.values[span]


class PerThread(threading.local):
    """Scratch that each thread makes once, and keeps from block to block."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self.value = make()


def shortened(matrix: sp.csr_array, longest: int, priorities: np.ndarray | None = None) -> Table:
    """The `longest` largest entries of each float32 row, or those of the columns of highest `priorities`.

    Without that limit a hub would cost the square of its degree.
    """
    table = Table.with_room(np.minimum(np.diff(matrix.indptr), longest))
    arrays = (
        matrix.indptr,
        matrix.indices,
        matrix.data,
        np.empty(0, np.float32) if priorities is None else priorities,
    )
    run_kernel(_shorten, edge_blocks(matrix.indptr), *arrays, table)
    return table


def largest_products(first: Table, second: Table, scales: np.ndarray, count: int, diagonal: bool) -> Table:
    """The `count` largest entries in each row of first · S · second · S, for S = diag(`scales`).

    The product itself is never held.
    """
    n, blocks = len(scales), edge_blocks(np.r_[first.spans[:, 0], len(first.nodes)], 1 << 13)
    reach = np.empty(len(first.spans), np.int64)
    run_kernel(_count_paths, blocks, first, second, reach)
    table = Table.with_room(np.minimum(reach, min(count, n)))
    scratch = PerThread(
        lambda: (np.zeros(n, np.float32), np.empty(n + 1, np.uint32), np.empty(n, np.float32))
    )
    run(
        lambda at: _multiply(at.start, at.stop, first, second, scales, diagonal, table, *scratch.value),
        blocks,
    )
    return table


def alike_by_links(links: Table, degrees: np.ndarray, count: int) -> Table:
    """For each node u, the `count` other nodes v of highest Σ_w 1 / √(d_u d_w d_v).

    The sum is over their shared neighbours w. It is a cosine in which popular neighbours count less.
    """
    scales = 1 / np.sqrt(np.maximum(degrees, 1))
    return scale_rows(largest_products(links, links, scales, count, diagonal=False), scales)


def scale_rows(table: Table, factors: np.ndarray) -> Table:
    """Multiply each row by its float32 factor, in place."""
    run_kernel(_scale, even_blocks(len(factors), 1 << 14), table, factors)
    return table


@kernel
def largest(values: np.ndarray, count: int, places: np.ndarray) -> int:
    """Write the places of the `count` largest positive float32 `values`, and return how many there are.

    They come in order of place, and the first of equal values win. Positive floats sort as their bits do,
    so the threshold is found by bisection, in passes that fill vector registers. A heap is far slower.
    """
    bits = values.view(np.int32)
    low, high, above = np.int32(0), np.int32(0), np.int32(0)  # `above` values exceed `high`
    for at in range(len(bits)):
        high = max(high, bits[at])
    while low < high and above < count:
        middle, found = np.int32(low + (high - low) // 2), np.int32(0)
        for at in range(len(bits)):
            found = np.int32(found + np.int32(bits[at] > middle))
        if found > count:
            low = np.int32(middle + 1)
        else:
            high, above = middle, found
    ties, filled = count - above if high > 0 else 0, 0
    for at in range(len(bits)):
        if bits[at] >= high and (bits[at] > high or ties > 0):
            ties -= bits[at] == high
            places[filled] = at
            filled += 1
    return filled


@inline
def fetch_ahead(first: Table, entry: int, stop: int, second: Table) -> None:
    """Prefetch the rows of `second` that the coming entries of `first` lead to."""
    prefetch(second.spans, 2 * np.int64(first.nodes[min(entry + 4, stop - 1)]))
    start = second.spans[first.nodes[min(entry + 2, stop - 1)], 0]
    for offset in (0, 16):
        prefetch(second.nodes, start + offset)
        prefetch(second.values, start + offset)


@kernel
def _shorten(
    start: int,
    stop: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    priorities: np.ndarray,
    table: Table,
) -> None:
    spans, nodes, values, totals = table
    for u in range(start, stop):
        first, count = spans[u, 0], spans[u, 1] - spans[u, 0]
        places = nodes[first : first + count]
        if count < indptr[u + 1] - indptr[u]:
            row = slice(indptr[u], indptr[u + 1])
            largest(priorities[indices[row]] if len(priorities) else data[row].copy(), count, places)
        else:
            for at in range(count):
                places[at] = at
        for at in range(count):
            entry = indptr[u] + places[at]
            nodes[first + at], values[first + at] = indices[entry], data[entry]
        totals[u] = values[first : first + count].sum()


@kernel
def _scale(start: int, stop: int, table: Table, factors: np.ndarray) -> None:
    for u in range(start, stop):
        table.totals[u] *= factors[u]
        for entry in range(table.spans[u, 0], table.spans[u, 1]):
            table.values[entry] *= factors[u]


@kernel
def _count_paths(start: int, stop: int, first: Table, second: Table, counts: np.ndarray) -> None:
    for u in range(start, stop):
        counts[u] = 0
        for w in first.nodes[first.spans[u, 0] : first.spans[u, 1]]:
            counts[u] += second.spans[w, 1] - second.spans[w, 0]


@kernel
def _multiply(
    start: int,
    stop: int,
    first: Table,
    second: Table,
    scales: np.ndarray,
    diagonal: bool,
    table: Table,
    sums: np.ndarray,
    reached: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Fill these rows of `table`. `sums` is zero before and after."""
    spans, nodes, values, _ = second
    for u in range(start, stop):
        count = np.uint64(0)
        for entry in range(first.spans[u, 0], first.spans[u, 1]):
            fetch_ahead(first, entry, first.spans[u, 1], second)
            w = first.nodes[entry]
            factor = first.values[entry] * scales[w]
            for onward in range(np.uint64(spans[w, 0]), np.uint64(spans[w, 1])):
                # Whether a node is new cannot be predicted, so it is written always and counted sometimes.
                reached[count] = v = nodes[onward]
                before = sums[v]
                count += np.uint64(before == 0)
                sums[v] = before + factor * values[onward]
        if not diagonal:
            sums[u] = 0
        for at in range(count):
            v = reached[at]
            scores[at], sums[v] = sums[v] * scales[v], 0
        begin = table.spans[u, 0]
        places = table.nodes[begin : table.spans[u, 1]]
        found, total = largest(scores[:count], len(places), places), np.float32(0)
        for at in range(found):
            table.values[begin + at] = scores[places[at]]
            total += scores[places[at]]
            places[at] = reached[places[at]]
        table.spans[u, 1], table.totals[u] = begin + found, total
