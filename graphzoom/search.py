"""Exact nearest rows by cosine, in memory that is linear in the result.

Similarities are made a tile at a time by BLAS, and offered to a heap per query. Matches are ordered by
similarity and then by row, so the order in which tiles arrive changes nothing. When every row is a query, a
tile also serves as its own transpose, which halves the arithmetic.
"""

import threading
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np

from graphzoom import progress
from graphzoom.jit import kernel, vector_kernel
from graphzoom.parallel import even_blocks, run, run_blas, run_kernel

_TILE = 512  # rows; the products of two such blocks stay in cache
_STRIP = 64  # tiles in one task
_RUN = 32  # similarities that are tested at once, since nearly all fall short


class Barred(NamedTuple):
    """Pairs that must not match: rows u and v, if `places[u]` and `places[v]` are linked in a CSR pattern."""

    indptr: np.ndarray
    indices: np.ndarray
    places: np.ndarray  # -1 for a row that the pattern lacks


class _Heaps(NamedTuple):
    """The best matches so far of some queries. Each row is a heap with the worst match first."""

    owners: np.ndarray  # (q,) the row of each query
    floors: np.ndarray  # (q,) the first column of `similarities`, kept contiguous
    similarities: np.ndarray  # (q, k)
    matches: np.ndarray  # (q, k)

    def part(self, block: slice) -> "_Heaps":
        return _Heaps(*(array[block] for array in self))


def inverse_lengths(vectors: np.ndarray) -> np.ndarray:
    """(n,) 1 / the length of each float32 row: 0 for a zero row, and NaN for one that is not finite."""
    scales = np.empty(len(vectors))
    run_kernel(_measure, even_blocks(len(vectors), 1 << 13), vectors, scales)
    return scales


def nearest(
    vectors: np.ndarray,
    scales: np.ndarray,
    queries: np.ndarray,
    candidates: np.ndarray,
    k: int,
    barred: Barred | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the `k` best candidate rows of each query row, and their cosines. A row never matches itself.

    Both results are (queries, k), best first. Where candidates run out, they hold -1 and NaN. `scales` are
    the `inverse_lengths` of the (n, e) `vectors`.
    """
    queries, candidates = queries.astype(np.int32), candidates.astype(np.int32)
    if barred is None:
        barred = Barred(np.zeros(1, np.int32), np.zeros(0, np.int32), np.full(len(vectors), -1))
    shape = len(queries), k
    floors, similarities = (np.full(size, -np.inf, np.float32) for size in (shape[0], shape))
    heaps = _Heaps(queries, floors, similarities, np.full(shape, -1, np.int32))
    mutual = np.array_equal(queries, candidates)
    across = even_blocks(len(queries), _TILE)
    down = across if mutual else even_blocks(len(candidates), _TILE**2 // np.clip(len(queries), 128, _TILE))
    locks = [threading.Lock() for _ in across]
    # No similarity reaches these floors, so candidates that are not queries need no heaps.
    full = heaps._replace(owners=candidates, floors=np.full(len(candidates), np.inf, np.float32))

    # A task is one block of queries against a strip of candidates. Neighbouring tasks have different queries.
    rows_of_tiles = [range(first if mutual else 0, len(down)) for first in range(len(across))]
    tasks = [
        (first, strip)
        for start in range(0, len(down), _STRIP)
        for first, row in enumerate(rows_of_tiles)
        if (strip := row[start : start + _STRIP])
    ]

    def search(task: tuple[int, range]) -> None:
        first, strip = task
        own = heaps.part(across[first])
        units = _units(vectors, scales, own.owners)
        for second in strip:
            both = mutual and second > first
            other = (heaps if both else full).part(down[second])
            tile = units @ _units(vectors, scales, other.owners).T
            with locks[first], locks[second] if both else nullcontext():
                _offer_tile(tile, own, other, barred)
        advance(len(strip))

    with progress.task("searching", sum(map(len, rows_of_tiles))) as advance:
        run_blas(search, tasks)
    run(lambda block: _sort(heaps.part(block)), across)
    return heaps.matches, heaps.similarities


def _sort(heaps: _Heaps) -> None:
    order = np.lexsort((heaps.matches, -heaps.similarities))
    heaps.matches[:] = np.take_along_axis(heaps.matches, order, 1)
    heaps.similarities[:] = np.take_along_axis(heaps.similarities, order, 1).clip(-1, 1)
    heaps.similarities[heaps.matches < 0] = np.nan


@kernel
def linked(indptr: np.ndarray, indices: np.ndarray, u: int, v: int) -> bool:
    """Whether row `u` of a CSR pattern with sorted rows holds `v`."""
    row = indices[indptr[u] : indptr[u + 1]]
    at = np.searchsorted(row, v)
    return bool(at < len(row) and row[at] == v)


@vector_kernel
def _measure(start: int, stop: int, vectors: np.ndarray, scales: np.ndarray) -> None:
    for u in range(start, stop):
        row, total = vectors[u], 0.0
        for j in range(len(row)):
            total += np.float64(row[j]) ** 2
        scales[u] = 0 if total == 0 else 1 / np.sqrt(total) if total < np.inf else np.nan


@kernel
def _units(vectors: np.ndarray, scales: np.ndarray, rows: np.ndarray) -> np.ndarray:
    units = np.empty((len(rows), vectors.shape[1]), np.float32)
    for i, u in enumerate(rows):
        row, unit, scale = vectors[u], units[i], scales[u]
        for j in range(len(row)):
            unit[j] = row[j] * scale
    return units


@vector_kernel
def _offer_tile(tile: np.ndarray, own: _Heaps, other: _Heaps, barred: Barred) -> None:
    """Offer `tile[i, j]` to query i of `own`, and to query j of `other`."""
    own_floors, other_floors, width = own.floors, other.floors, tile.shape[1]
    for i in range(len(tile)):
        for start in range(0, width, _RUN):
            stop, floor = min(start + _RUN, width), own_floors[i]
            if stop - start == _RUN:
                reached = False
                for step in range(_RUN):
                    at = np.uint64(start + step)
                    reached |= (tile[i, at] >= floor) | (tile[i, at] >= other_floors[at])
                if not reached:
                    continue
            for j in range(start, stop):
                if tile[i, j] >= own_floors[i]:
                    _offer(own, i, tile[i, j], other.owners[j], barred)
                if tile[i, j] >= other_floors[j]:
                    _offer(other, j, tile[i, j], own.owners[i], barred)


@kernel
def _worse(similarity: float, match: int, rival_similarity: float, rival: int) -> bool:
    return similarity < rival_similarity or (similarity == rival_similarity and match > rival)


@kernel
def _offer(heaps: _Heaps, query: int, similarity: float, match: int, barred: Barred) -> None:
    """Replace the query's worst match, if this one is better and allowed."""
    values, matches, owner = heaps.similarities, heaps.matches, heaps.owners[query]
    if match == owner or _worse(similarity, match, values[query, 0], matches[query, 0]):
        return
    place = barred.places[owner]
    if place >= 0 and linked(barred.indptr, barred.indices, place, barred.places[match]):
        return
    at, child = 0, 1
    while child < values.shape[1]:
        if child + 1 < values.shape[1]:
            right = child + 1
            child += _worse(
                values[query, right], matches[query, right], values[query, child], matches[query, child]
            )
        if _worse(similarity, match, values[query, child], matches[query, child]):
            break
        values[query, at], matches[query, at] = values[query, child], matches[query, child]
        at, child = child, 2 * child + 1
    values[query, at], matches[query, at] = similarity, match
    heaps.floors[query] = values[query, 0]
