"""Makes the symmetric matrix of any number of edges. Those that pass the memory budget go through files.

Each edge is dealt to the block of rows of its source, and once more to that of its target. One block then
fits in memory, where it is sorted, the repeats are added up, and `symmetrize` joins the two directions.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Changes, symmetrize
from graphzoom.errors import InputError
from graphzoom.linalg import position, with_data
from graphzoom.linalg.lanes import prefetch
from graphzoom.runtime import (
    Spool,
    ahead,
    allocate,
    check_addresses,
    check_disk,
    current,
    edge_blocks,
    even_blocks,
    fits,
    kernel,
    progress,
    run,
    thread_count,
)

_STEP = 1 << 22  # edges between two chances to answer Ctrl-C
_BYTES_PER_EDGE = 64  # with weights, while they are sorted in memory
_KEY_BITS = 63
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
    n, in_memory, parts = (
        len(names),
        fits(_BYTES_PER_EDGE * len(edges.sources)),
        even_blocks(len(edges.sources), _STEP),
    )
    counts, backward = np.zeros((2, n + 1), np.int64), EdgeArrays(edges.targets, edges.sources, edges.weights)
    loops = zeros = 0
    for rows in parts:
        tallies = run(
            lambda side: _count(*side),
            [(*each.take(rows), counts[at, 1:]) for at, each in enumerate((edges, backward))],
        )
        loops, zeros = loops + tallies[0][0], zeros + tallies[0][1]
    # Small blocks sort within the cache, but each is one more place that the edges are dealt to.
    size = min(max(len(edges.sources) // 64, 1 << 16), 1 << 21)
    size = size if in_memory else min(max(current().budget // (512 * thread_count()), 1 << 10), size)
    starts = np.cumsum(counts, axis=1, out=counts)
    blocks = edge_blocks(starts.sum(axis=0), size)
    with progress.task("distributing the edges"):
        sides = [_Dealt(each, starts[side], blocks, 2 * size) for side, each in enumerate((edges, backward))]
        for rows in parts:
            run(partial(_Dealt.add, rows=rows), sides)
    found = np.zeros(2, np.int64)

    def for_blocks(task: Callable[[slice], Any]) -> Iterator[Any]:
        groups = even_blocks(len(blocks), (4 if in_memory else 1) * thread_count())
        return chain.from_iterable(ahead(run(task, blocks[group]) for group in groups))

    def rows_of(block: slice) -> tuple[sp.csr_array, int, int]:
        rows, one_way, uneven = symmetrize(sides[0].rows(block), sides[1].rows(block))
        if binary:
            rows.data[:] = 1
        elif np.isinf(rows.data.max(initial=0)):
            row, column = position(rows, rows.data.argmax())
            pair = f"{str(names[block.start + row])!r} and {str(names[column])!r}"
            raise InputError(f"the repeated edges between {pair} add up to an infinite weight")
        return rows, one_way, uneven

    def all_rows() -> Iterator[sp.csr_array]:
        with progress.task("sorting the edges", len(blocks)) as advance:
            for rows, *changes in for_blocks(rows_of):
                found[:] += changes
                yield rows
                advance(1)

    dtype, count = sides[0].dtype, len(edges.sources)
    matrix = stack_rows(all_rows(), n, dtype, 2 * count if in_memory else None)
    changes = Changes(loops, zeros, *(found * (not binary)).tolist())
    # Every pair once, or every pair both ways, is how undirected graphs are written. A mixture is not.
    if directed is False or (
        directed is None and not (changes.uneven or 0 < changes.one_way < matrix.nnz // 2)
    ):
        return matrix, None, changes
    arcs = stack_rows(for_blocks(sides[0].rows), n, dtype, count if in_memory else None)
    return matrix, with_data(arcs, np.broadcast_to(np.float32(1), arcs.nnz)) if binary else arcs, changes


def stack_rows(
    blocks: Iterable[sp.csr_array], width: int, dtype: Any, most: int | None = None
) -> sp.csr_array:
    """Join blocks of rows: in memory if `most` limits the number of their entries, and else in files.

    In files, equal values are kept as one number with a stride of 0.
    """
    offsets, low, high = [np.zeros(1, np.int64)], np.inf, -np.inf
    spools = [
        _Buffer(kind, most) if most is not None else Spool(kind)
        for kind in (np.int32 if width < 2**31 else np.int64, dtype)
    ]
    for rows in blocks:
        offsets.append(offsets[-1][-1] + rows.indptr[1:].astype(np.int64))
        spools[0].append(rows.indices)
        spools[1].append(rows.data)
        if most is None:
            low, high = rows.data.min(initial=low), rows.data.max(initial=high)
    indices, data = (spool.finish() for spool in spools)
    if low == high:
        data = np.broadcast_to(data.dtype.type(low), data.shape)
    if len(indices) > _MOST_NARROW:  # SciPy would copy the indices into memory unless they match the offsets
        indices, narrow = allocate(len(indices), np.int64, streamed=True), indices
        indices[:] = narrow
    indptr = np.concatenate(offsets).astype(indices.dtype)
    matrix = sp.csr_array((data, indices, indptr), shape=(len(indptr) - 1, width))
    matrix.has_canonical_format = True
    return matrix


class _Dealt:
    """Edges in the order of their sources' blocks. A key is the source and the target, side by side."""

    def __init__(self, edges: EdgeArrays, starts: np.ndarray, blocks: list[slice], most: int) -> None:
        self.edges, self.starts, self.most, count = edges, starts, most, len(edges.sources)
        self.dtype = np.float32 if edges.weights is None else np.float64
        firsts = np.array([block.start for block in blocks])
        self.block_of = np.repeat(
            np.arange(len(firsts), dtype=np.int32), np.diff(firsts, append=len(starts) - 1)
        )
        self.cursors, self.keys = starts[firsts], allocate(count, np.int64, streamed=True)
        self.weights = allocate(count * (edges.weights is not None), np.float64, streamed=True)

    def add(self, rows: slice) -> None:
        sources, targets, weights = self.edges.take(rows)
        _deal(
            sources,
            targets,
            self.weights if weights is None else weights,
            self.block_of,
            self.cursors,
            self.keys,
            self.weights,
        )

    def rows(self, block: slice) -> sp.csr_array:
        """The block's rows without loops and zeros. A row may have any number of repeats, so take turns."""
        first, shape = int(self.starts[block.start]), (block.stop - block.start, len(self.block_of))
        keys, weights = (each[first : self.starts[block.stop]] for each in (self.keys, self.weights))
        total: Any = None
        for part in even_blocks(len(keys), max(self.most, shape[1])) or [slice(0)]:
            own_keys, own_weights = _sorted(
                keys[part], weights[part] if len(weights) else None, block, shape[1]
            )
            indptr = np.zeros(shape[0] + 1, np.int32)
            indices, data = np.empty(len(own_keys), np.int32), np.empty(len(own_keys), self.dtype)
            count = _add_repeats(own_keys, own_weights, block.start, indptr[1:], indices, data)
            matrix = sp.csr_array((data[:count], indices[:count], indptr.cumsum(dtype=np.int32)), shape=shape)
            total = matrix if total is None else total + matrix
        return total


def _sorted(keys: np.ndarray, weights: np.ndarray | None, rows: slice, width: int) -> tuple[np.ndarray, Any]:
    """Sort the keys, and the weights with them."""
    if weights is None:
        return np.sort(keys), None
    place_bits, column_bits = len(keys).bit_length(), width.bit_length()
    if place_bits + column_bits + (rows.stop - rows.start).bit_length() > _KEY_BITS:
        order = np.argsort(keys, kind="stable")
    else:  # sorting numbers that end in their own places is several times as fast
        order = _with_places(keys, rows.start, column_bits, place_bits)
        order.sort()
        order &= (1 << place_bits) - 1
    return keys.take(order), weights.take(order)


@kernel
def _with_places(keys: np.ndarray, first_row: int, column_bits: int, place_bits: int) -> np.ndarray:
    packed = np.empty_like(keys)
    for at, key in enumerate(keys):
        packed[at] = (((key >> 32) - first_row) << column_bits | key & 0xFFFFFFFF) << place_bits | at
    return packed


@kernel
def _add_repeats(
    keys: np.ndarray, weights: Any, first_row: int, counts: np.ndarray, indices: np.ndarray, data: np.ndarray
) -> int:
    """Fill in the rows' counts and the entries of sorted keys, but no loops or zeros. Return how many."""
    size, last = 0, -1
    for at, key in enumerate(keys):
        row, column, weight = key >> 32, key & 0xFFFFFFFF, 1.0 if weights is None else weights[at]
        if row == column or weight == 0:
            continue
        if key == last:
            data[size - 1] += weight
        else:
            indices[size], data[size], size, last = column, weight, size + 1, key
            counts[row - first_row] += 1
    return size


@kernel
def _count(sources: np.ndarray, targets: np.ndarray, weights: Any, counts: np.ndarray) -> tuple[int, int]:
    """Add up the edges of each source. Return the numbers of loops, and of other edges that weigh nothing."""
    loops, zeros = 0, 0
    for edge, source in enumerate(sources):
        prefetch(counts, sources[min(edge + 32, len(sources) - 1)])
        counts[source] += 1
        if source == targets[edge]:
            loops += 1
        elif weights is not None and weights[edge] == 0:
            zeros += 1
    return loops, zeros


@kernel
def _deal(
    sources: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    block_of: np.ndarray,
    cursors: np.ndarray,
    keys: np.ndarray,
    values: np.ndarray,
) -> None:
    for edge in range(len(sources)):
        prefetch(block_of, sources[min(edge + 32, len(sources) - 1)])
        block = block_of[sources[edge]]
        keys[cursors[block]] = np.int64(sources[edge]) << 32 | np.int64(targets[edge])
        if len(values):
            values[cursors[block]] = weights[edge]
        cursors[block] += 1
