"""Makes the symmetric matrix of any number of edges. Those that pass the memory budget go through files."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Changes
from graphzoom.errors import InputError
from graphzoom.io.edges.sorting import Block, Dealt
from graphzoom.linalg import position, with_data
from graphzoom.runtime import (
    Spool,
    ahead,
    allocate,
    check_addresses,
    check_disk,
    current,
    even_blocks,
    fits,
    progress,
    run,
    thread_count,
)

_BYTES_PER_EDGE = 64  # with weights, while they are sorted in memory
_MOST_NARROW = 2**31 - 1  # entries that 32-bit offsets can count


class EdgeArrays(NamedTuple):
    """Numbered edges, with repeats and loops."""

    sources: np.ndarray  # int32
    targets: np.ndarray
    weights: np.ndarray | None  # float64

    def take(self, rows: slice | np.ndarray) -> "EdgeArrays":
        return EdgeArrays(
            self.sources[rows], self.targets[rows], None if self.weights is None else self.weights[rows]
        )

    def renumber(self, places: Any) -> None:
        """Replace each source u by `places[0][u]`, and each target v by `places[1][v]`, in place.

        An edge with an end whose place is −1 becomes a loop on its other end.
        """

        def block(rows: slice) -> None:
            ends = places[0].take(self.sources[rows]), places[1].take(self.targets[rows])
            if min(ends[0].min(), ends[1].min()) < 0:
                other = np.maximum(np.maximum(*ends), 0)
                ends = tuple(np.where(np.minimum(*ends) < 0, other, each) for each in ends)
            self.sources[rows], self.targets[rows] = ends

        run(block, even_blocks(len(self.sources), 1 << 18))


class _Buffer:
    """A `Spool` in memory. NumPy asks for large pages, so its arrays fill faster than a stream."""

    def __init__(self, dtype: Any, expected: int) -> None:
        self.values, self.size = np.empty(expected, dtype), 0

    def append(self, values: np.ndarray) -> None:
        start, self.size = self.size, self.size + len(values)
        if self.size > len(self.values):
            self.values, old = np.empty(2 * self.size, self.values.dtype), self.values
            self.values[:start] = old[:start]
        self.values[start : self.size] = values

    def finish(self) -> np.ndarray:
        self.values.resize(self.size, refcheck=False)
        return self.values


class EdgeSpool:
    """Collects about `expected` edges: in memory if they `may_fit` and do, and else in scratch files."""

    def __init__(self, expected: float, weighted: bool, may_fit: bool = True) -> None:
        self.in_memory, self.count = may_fit and fits(_BYTES_PER_EDGE * expected), 0
        if not self.in_memory:
            size, purpose = expected * (72 if weighted else 36), f"sorting about {expected:,.0f} edges"
            check_addresses(size, purpose)
            check_disk(current().scratch, size, purpose)
        kinds = (np.int32, np.int32, np.float64)[: 2 + weighted]
        self.spools = [
            _Buffer(kind, int(1.1 * expected)) if self.in_memory else Spool(kind) for kind in kinds
        ]

    def append(self, edges: EdgeArrays) -> None:
        for spool, values in zip(self.spools, (each for each in edges if each is not None), strict=True):
            spool.append(values)
        self.count += len(edges.sources)

    def finish(self) -> EdgeArrays:
        sources, targets, *weights = (spool.finish() for spool in self.spools)
        return EdgeArrays(sources, targets, weights[0] if weights and self.count else None)


def symmetric_matrix(
    edges: EdgeArrays, names: np.ndarray, binary: bool = False, directed: bool | None = False
) -> tuple[sp.csr_array, sp.csr_array | None, Changes]:
    """Return the adjacency by the rules of `simplify`. Also return the arcs, if `directed`.

    With `directed=None`, the edges tell. If `binary`, every listed pair has the weight 1.
    """
    n, count = len(names), len(edges.sources)
    in_memory = fits(_BYTES_PER_EDGE * count)
    # Small blocks sort within the cache, but each is one more place that the edges are dealt to.
    size = min(max(count // 64, 1 << 16), 1 << 21)
    size = size if in_memory else min(max(current().budget // (512 * thread_count()), 1 << 10), size)
    with progress.task("distributing the edges"):
        dealt = Dealt(*edges, n, size)

    def sorted_blocks(blocks: list[slice]) -> Iterator[Block]:
        groups = even_blocks(len(blocks), (4 if in_memory else 1) * thread_count())
        return chain.from_iterable(ahead(run(dealt.block, blocks[group]) for group in groups))

    adjacency, arcs = _Stack(n, dealt.dtype, 2 * count if in_memory else None), None
    found = np.zeros(3, np.int64)
    with progress.task("sorting the edges", len(dealt.blocks)) as advance:
        for at, block in enumerate(sorted_blocks(dealt.blocks)):
            if binary:
                block.adjacency.data[:] = 1
            else:
                _check_finite(block.adjacency, names, dealt.blocks[at].start)
                found += block[2:]
            adjacency.append(block.adjacency)
            one_way, mirrored, uneven = found.tolist()
            # Undirected graphs are written with every pair once, or every pair both ways.
            if arcs is None and (directed or (directed is None and (uneven or (one_way and mirrored)))):
                arcs = _Stack(n, dealt.dtype, count if in_memory else None)
                for earlier in sorted_blocks(dealt.blocks[:at]):
                    arcs.append(earlier.arcs)
            if arcs is not None:
                arcs.append(block.arcs)
            advance(1)
    kept = None if arcs is None else arcs.finish()
    if binary and kept is not None:
        kept = with_data(kept, np.broadcast_to(np.float32(1), kept.nnz))
    return adjacency.finish(), kept, Changes(dealt.loops, dealt.zeros, one_way, uneven)


def _check_finite(rows: sp.csr_array, names: np.ndarray, first: int) -> None:
    if not np.isfinite(rows.data.max(initial=0)):
        row, column = position(rows, rows.data.argmax())
        pair = f"{str(names[first + row])!r} and {str(names[column])!r}"
        raise InputError(f"the repeated edges between {pair} add up to an infinite weight")


def stack_rows(blocks: Iterable[sp.csr_array], width: int, dtype: Any) -> sp.csr_array:
    """Join blocks of rows in scratch files."""
    stack = _Stack(width, dtype, None)
    for rows in blocks:
        stack.append(rows)
    return stack.finish()


class _Stack:
    """Collects blocks of rows: in memory if `most` limits the number of their entries, and else in files.

    In files, equal values are kept as one number with a stride of 0.
    """

    def __init__(self, width: int, dtype: Any, most: int | None) -> None:
        kinds = np.int32 if width < 2**31 else np.int64, dtype
        self.indices, self.data = (Spool(kind) if most is None else _Buffer(kind, most) for kind in kinds)
        self.width, self.offsets, self.low, self.high = width, [np.zeros(1, np.int64)], np.inf, -np.inf

    def append(self, rows: sp.csr_array) -> None:
        self.offsets.append(self.offsets[-1][-1] + rows.indptr[1:].astype(np.int64))
        self.indices.append(rows.indices)
        self.data.append(rows.data)
        if isinstance(self.data, Spool):
            self.low, self.high = rows.data.min(initial=self.low), rows.data.max(initial=self.high)

    def finish(self) -> sp.csr_array:
        indices, data = self.indices.finish(), self.data.finish()
        if self.low == self.high:
            data = np.broadcast_to(data.dtype.type(self.low), data.shape)
        if (
            len(indices) > _MOST_NARROW
        ):  # SciPy would copy the indices into memory unless they match the offsets
            indices, narrow = allocate(len(indices), np.int64, streamed=True), indices
            indices[:] = narrow
        indptr = np.concatenate(self.offsets).astype(indices.dtype)
        matrix = sp.csr_array((data, indices, indptr), shape=(len(indptr) - 1, self.width))
        matrix.has_canonical_format = True
        return matrix
