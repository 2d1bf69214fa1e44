"""Sorts more edges than memory holds into the rows of a symmetric matrix, by the rules of `simplify`.

Each edge goes, once from either end, to the stretch of a scratch file that belongs to that end's block of
rows. Each stretch then fits in memory, and is sorted there. An entry's key is its row, its column, and a last
bit that is set if it runs against the edge's direction.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from graphzoom import progress
from graphzoom.adjacency import Changes
from graphzoom.config import resources
from graphzoom.disk.writing import Rows
from graphzoom.errors import InputError
from graphzoom.jit import kernel
from graphzoom.limits import check_addresses
from graphzoom.parallel import edge_blocks, even_blocks, run, thread_count
from graphzoom.workspace import Spool, check_disk, current

_STEP = 1 << 22  # edges between two chances to answer Ctrl-C
_NO_WEIGHTS = np.empty(0)


class Edges(NamedTuple):
    """Numbered edges, with repeats and loops."""

    sources: np.ndarray  # int32
    targets: np.ndarray
    weights: np.ndarray | None  # float64

    def cut(self, block: slice | np.ndarray) -> "Edges":
        return Edges(
            self.sources[block], self.targets[block], None if self.weights is None else self.weights[block]
        )


class EdgeSpool:
    """Collects pieces of edges in scratch files."""

    def __init__(self) -> None:
        self.spools, self.count = [Spool(np.int32), Spool(np.int32), Spool(np.float64)], 0

    def append(self, edges: Edges) -> None:
        for spool, values in zip(self.spools, edges, strict=True):
            if values is not None:
                spool.append(values)
        self.count += len(edges.sources)

    def mapped(self) -> Edges:
        sources, targets, weights = (spool.mapped() for spool in self.spools)
        return Edges(sources, targets, weights if len(weights) else None)

    def close(self) -> None:
        for spool in self.spools:
            spool.file.close()


def scratch_beside(folder: Path) -> AbstractContextManager[None]:
    """Unless the user chose a folder, scratch files go to the graph's disk: /tmp may be memory."""
    return resources(folder=current().folder or folder.parent)


def check_room(folder: Path, n_edges: float, weighted: bool, other: float = 0) -> None:
    """Refuse edges whose scratch files and result, with `other` bytes, would fill their disks."""
    scratch = n_edges * (48 if weighted else 24)
    result = other + n_edges * ((8 if n_edges < 2**30 else 16) + 24 * weighted)
    purpose, place = f"storing about {n_edges:,.0f} edges", current().scratch
    check_addresses(scratch, purpose)
    if place.stat().st_dev == folder.stat().st_dev:
        check_disk(folder.parents[1], scratch + result, purpose)
    else:
        check_disk(place, scratch, purpose)
        check_disk(folder.parents[1], result, purpose)


class SortedEdges:
    """The rows of the matrix, in blocks. `changes` is complete once all have been taken.

    Repeats add up in the order given. If `binary`, they are one edge of weight 1 instead.
    """

    def __init__(self, edges: Edges, nodes: np.ndarray, binary: bool = False) -> None:
        self.nodes, self.binary = nodes, binary
        self.weighted = edges.weights is not None
        self.dtype = np.float64 if self.weighted else np.float32
        # Small blocks sort within the cache, but each is one more place that the edges are dealt to.
        quick = min(max(len(edges.sources) // 128, 1 << 15), 1 << 21)
        self.size = min(max(current().budget // (512 * thread_count()), 1 << 10), quick)
        parts = [edges.cut(block) for block in even_blocks(len(edges.sources), _STEP)]
        parts = [part._replace(weights=part.weights if self.weighted else _NO_WEIGHTS) for part in parts]
        self.starts = np.zeros(len(nodes) + 1, np.int64)
        dropped = np.sum([(0, 0), *(_count(*part, self.starts[1:]) for part in parts)], axis=0)
        self.changes = Changes(int(dropped[0]), int(dropped[1]), 0, 0)
        total = int(np.cumsum(self.starts, out=self.starts)[-1])
        self.blocks = edge_blocks(self.starts, self.size)
        firsts = np.array([block.start for block in self.blocks])
        block_of = np.repeat(np.arange(len(firsts), dtype=np.int32), np.diff(firsts, append=len(nodes)))
        with Spool(np.int64) as keys, Spool(np.float64) as weights:
            self.keys, self.weights = keys.mapped(8 * total), weights.mapped(8 * total * self.weighted)
        cursors = self.starts[firsts]
        with progress.task("distributing the edges", len(parts)) as advance:
            for part in parts:
                _distribute(*part, block_of, cursors, self.keys, self.weights)
                advance(1)

    def __iter__(self) -> Iterator[Rows]:
        with progress.task("sorting the edges", len(self.blocks)) as advance:
            for group in even_blocks(len(self.blocks), thread_count()):
                for rows, one_way, uneven in run(self._rows, self.blocks[group]):
                    loops, zeros, *earlier = self.changes
                    self.changes = Changes(loops, zeros, earlier[0] + one_way, earlier[1] + uneven)
                    yield rows
                    advance(1)

    def _rows(self, block: slice) -> tuple[Rows, int, int]:
        first, last = int(self.starts[block.start]), int(self.starts[block.stop])
        keys, sums = np.empty(0, np.int64), np.empty(0)
        # One row may have any number of repeats, so a long stretch is taken in turns.
        while first < last:
            part = slice(first, min(first + max(2 * self.size, len(keys)), last))
            keys, first = np.concatenate([keys, self.keys[part]]), part.stop
            if len(sums) or self.weighted:
                more = self.weights[part] if self.weighted else np.ones(part.stop - part.start)
                order = np.argsort(keys)
                keys, sums = _add_repeats(keys[order], np.concatenate([sums, more]), order)
            else:
                keys.sort()
                keys, sums = _add_repeats(keys, _NO_WEIGHTS, np.empty(0, np.intp))
        if self.binary:
            sums[:] = 1
        elif len(sums) and np.isinf(sums.max()):
            row, column = divmod(int(keys[sums.argmax()]), 1 << 32)
            pair = f"{str(self.nodes[row])!r} and {str(self.nodes[column >> 1])!r}"
            raise InputError(f"the repeated edges between {pair} add up to an infinite weight")
        counts = np.zeros(block.stop - block.start, np.int64)
        indices, data, one_way, uneven = _join_directions(keys, sums, block.start, counts)
        return Rows(counts, indices, data), one_way, uneven


@kernel
def _count(
    sources: np.ndarray, targets: np.ndarray, weights: np.ndarray, counts: np.ndarray
) -> tuple[int, int]:
    """Add each node's entries to `counts`. Return the numbers of loops and zero weights, which have none."""
    loops, zeros = 0, 0
    for edge in range(len(sources)):
        u, v = sources[edge], targets[edge]
        if u == v:
            loops += 1
        elif len(weights) and weights[edge] == 0:
            zeros += 1
        else:
            counts[u] += 1
            counts[v] += 1
    return loops, zeros


@kernel
def _distribute(
    sources: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    block_of: np.ndarray,
    cursors: np.ndarray,
    keys: np.ndarray,
    values: np.ndarray,
) -> None:
    for start in range(0, len(sources), 1024):
        # In a loop of their own, the cache misses of these look-ups overlap.
        outward, inward = block_of[sources[start : start + 1024]], block_of[targets[start : start + 1024]]
        for step in range(len(outward)):
            edge = start + step
            u, v = np.int64(sources[edge]), np.int64(targets[edge])
            if u != v and not (len(weights) and weights[edge] == 0):
                for block, key in ((outward[step], u << 32 | v << 1), (inward[step], v << 32 | u << 1 | 1)):
                    keys[cursors[block]] = key
                    if len(weights):
                        values[cursors[block]] = weights[edge]
                    cursors[block] += 1


@kernel
def _add_repeats(keys: np.ndarray, weights: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct sorted keys and their sums. Key i weighs `weights[order[i]]`, or 1 if none do."""
    sums, total, start = np.empty(len(keys)), 0, 0
    while start < len(keys):
        stop = start + 1
        while stop < len(keys) and keys[stop] == keys[start]:
            stop += 1
        keys[total], sums[total] = keys[start], 0 if len(weights) else stop - start
        if len(weights):
            if stop - start > 2:
                _sort(order[start:stop])  # rounding must not depend on the size of the blocks
            for at in range(start, stop):
                sums[total] += weights[order[at]]
        total, start = total + 1, stop
    return keys[:total], sums[:total]


@kernel
def _sort(values: np.ndarray) -> None:
    """Shell sort. numba's own takes seconds to compile."""
    gap = len(values)
    while gap > 1:
        gap = max(gap * 5 // 11, 1)
        for at in range(gap, len(values)):
            while at >= gap and values[at - gap] > values[at]:
                values[at - gap], values[at] = values[at], values[at - gap]
                at -= gap


@kernel
def _join_directions(
    keys: np.ndarray, sums: np.ndarray, first_row: int, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, int, int]:
    """Return the columns, the larger direction of each pair, and the last two counts of `Changes`."""
    indices, total, one_way, uneven = np.empty(len(keys), np.int32), 0, 0, 0
    previous = -1
    for at in range(len(keys)):
        pair = keys[at] >> 1
        if pair == previous:
            uneven += sums[at] > sums[total - 1]
            sums[total - 1] = max(sums[total - 1], sums[at])
        else:
            one_way += keys[at] & 1
            indices[total], sums[total] = pair & 0x7FFFFFFF, sums[at]
            counts[(pair >> 31) - first_row] += 1
            total, previous = total + 1, pair
    return indices[:total], sums[:total], one_way, uneven
