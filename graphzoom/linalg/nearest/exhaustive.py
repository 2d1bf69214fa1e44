"""Nearest rows from all pairs, in memory that is linear in the result.

Similarities are made a tile at a time by BLAS, and offered to a heap per query. Matches are ordered by
similarity and then by row, so the order in which tiles arrive changes nothing. When every row is a query, a
tile also serves as its own transpose, which halves the arithmetic.
"""

import threading
from contextlib import nullcontext
from typing import NamedTuple, Self

import numpy as np

from graphzoom.linalg.nearest.direct import Excluded, Search
from graphzoom.runtime import even_blocks, kernel, progress, run, run_blas, vector_kernel

TILE = 512  # rows; the products of two such blocks stay in cache
_STRIP = 64  # tiles in one task
_CHUNK = 32  # similarities that are tested at once, since nearly all fall short


class Heaps(NamedTuple):
    """The best matches so far of some queries. Each row is a heap with the worst match first."""

    owners: np.ndarray  # (q,) the row of each query
    floors: np.ndarray  # (q,) the first column of `similarities`, kept contiguous
    similarities: np.ndarray  # (q, k)
    matches: np.ndarray  # (q, k)

    @classmethod
    def of(cls, rows: np.ndarray, k: int) -> Self:
        """Empty heaps. With k = 0 no similarity reaches their floors, as for rows that are no queries."""
        floors = np.full(len(rows), -np.inf if k else np.inf, np.float32)
        shape = len(rows), k
        return cls(
            rows.astype(np.int32),
            floors,
            np.full(shape, -np.inf, np.float32),
            np.full(shape, -1, np.int32),
        )

    def part(self, places: slice | np.ndarray) -> "Heaps":
        return Heaps(*(array[places] for array in self))

    def sort(self) -> None:
        """Put `matches` and `similarities` in the form of an answer."""
        order = np.lexsort((self.matches, -self.similarities))
        self.matches[:] = np.take_along_axis(self.matches, order, 1)
        self.similarities[:] = np.take_along_axis(self.similarities, order, 1).clip(-1, 1)
        self.similarities[self.matches < 0] = np.nan


def excluded_in(search: Search) -> Excluded:
    """The pairs that must not match, as the kernels take them even if there are none."""
    empty = np.zeros(1, np.int32), np.zeros(0, np.int32)
    return search.excluded or Excluded(*empty, np.full(len(search.vectors), -1))


def nearest(search: Search) -> tuple[np.ndarray, np.ndarray]:
    """Answer by comparing each query with each candidate."""
    vectors, scales, queries, candidates, k, _ = search
    heaps, passive, excluded = Heaps.of(queries, k), Heaps.of(candidates, 0), excluded_in(search)
    mutual = np.array_equal(queries, candidates)
    across = even_blocks(len(queries), TILE)
    down = across if mutual else even_blocks(len(candidates), TILE**2 // np.clip(len(queries), 128, TILE))
    locks = [threading.Lock() for _ in across]

    # A task is one block of queries against a strip of candidates. Neighbouring tasks have different queries.
    rows_of_tiles = [range(first if mutual else 0, len(down)) for first in range(len(across))]
    tasks = [
        (first, strip)
        for start in range(0, len(down), _STRIP)
        for first, row in enumerate(rows_of_tiles)
        if (strip := row[start : start + _STRIP])
    ]

    def compare(task: tuple[int, range]) -> None:
        first, strip = task
        own = heaps.part(across[first])
        units = unit_copies(vectors, scales, own.owners)
        for second in strip:
            both = mutual and second > first
            other = (heaps if both else passive).part(down[second])
            tile = units @ unit_copies(vectors, scales, other.owners).T
            with locks[first], locks[second] if both else nullcontext():
                offer_tile(tile, own, other, excluded)
        advance(len(strip))

    with progress.task("searching", sum(map(len, rows_of_tiles))) as advance:
        run_blas(compare, tasks)
    run(lambda block: heaps.part(block).sort(), across)
    return heaps.matches, heaps.similarities


@kernel
def linked(indptr: np.ndarray, indices: np.ndarray, u: int, v: int) -> bool:
    """Whether row `u` of a CSR pattern with sorted rows holds `v`."""
    row = indices[indptr[u] : indptr[u + 1]]
    at = np.searchsorted(row, v)
    return bool(at < len(row) and row[at] == v)


@kernel
def unit_copies(vectors: np.ndarray, scales: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """These rows, scaled to length 1."""
    units = np.empty((len(rows), vectors.shape[1]), np.float32)
    for i, u in enumerate(rows):
        row, unit, scale = vectors[u], units[i], scales[u]
        for j in range(len(row)):
            unit[j] = row[j] * scale
    return units


@vector_kernel
def offer_tile(tile: np.ndarray, own: Heaps, other: Heaps, excluded: Excluded) -> None:
    """Offer `tile[i, j]` to query i of `own`, and to query j of `other`."""
    # Passing tuples of arrays on would count references at every call.
    own_rows, own_floors, own_values, own_matches = own
    other_rows, other_floors, other_values, other_matches = other
    indptr, indices, places = excluded
    width, excluding = tile.shape[1], len(indices) > 0
    for i in range(len(tile)):
        for start in range(0, width, _CHUNK):
            stop, floor = min(start + _CHUNK, width), own_floors[i]
            if stop - start == _CHUNK:
                reached = False
                for step in range(_CHUNK):
                    at = np.uint64(start + step)
                    reached |= (tile[i, at] >= floor) | (tile[i, at] >= other_floors[at])
                if not reached:
                    continue
            for j in range(np.uint64(start), np.uint64(stop)):
                value = tile[i, j]
                if value < own_floors[i] and value < other_floors[j]:
                    continue
                u, v = own_rows[i], other_rows[j]
                if u == v or (excluding and places[u] >= 0 and linked(indptr, indices, places[u], places[v])):
                    continue
                if value >= own_floors[i] and _worse(own_floors[i], own_matches[i, 0], value, v):
                    own_floors[i] = _replace_worst(own_values, own_matches, i, value, v)
                if value >= other_floors[j] and _worse(other_floors[j], other_matches[j, 0], value, u):
                    other_floors[j] = _replace_worst(other_values, other_matches, np.int64(j), value, u)


@kernel
def _worse(similarity: float, match: int, other_similarity: float, other: int) -> bool:
    return (similarity < other_similarity) | ((similarity == other_similarity) & (match > other))


@kernel
def _replace_worst(
    values: np.ndarray, matches: np.ndarray, query: int, similarity: float, match: int
) -> float:
    """Put a match in the query's heap, and return the new floor."""
    at, child, last = 0, 1, values.shape[1] - 1
    while child <= last:
        right = min(child + 1, last)
        child += _worse(
            values[query, right], matches[query, right], values[query, child], matches[query, child]
        )
        if _worse(similarity, match, values[query, child], matches[query, child]):
            break
        values[query, at], matches[query, at] = values[query, child], matches[query, child]
        at, child = child, 2 * child + 1
    values[query, at], matches[query, at] = similarity, match
    return values[query, 0]
