"""Nearest rows for a search that takes less time than loading numba."""

from typing import NamedTuple

import numpy as np

from graphzoom.runtime import even_blocks, run

_BLOCK_CELLS = 1 << 21
_SAFE = 1e-12, 1e12  # inverse lengths at which products neither overflow nor vanish in 32 bits


class Excluded(NamedTuple):
    """Pairs that must not match: rows u and v, if `places[u]` and `places[v]` are linked in a graph."""

    indptr: np.ndarray
    indices: np.ndarray
    places: np.ndarray  # -1 for a row that the pattern lacks


class Search(NamedTuple):
    """The `k` candidate rows of highest cosine for each query row. A row never matches itself.

    The answer is two (queries, k) arrays, the rows and their cosines: best first, and equal ones by row.
    Where candidates run out, they hold -1 and NaN.
    """

    vectors: np.ndarray  # (n, e) float32
    scales: np.ndarray  # (n,) their `inverse_lengths`, above 0 for all queries and candidates
    queries: np.ndarray
    candidates: np.ndarray  # ascending
    k: int
    excluded: Excluded | None = None


def inverse_lengths(vectors: np.ndarray) -> np.ndarray:
    """(n,) 1 / the length of each float32 row: 0 for a zero row, and NaN for one that is not finite."""
    scales = np.empty(len(vectors))

    def measure(block: slice) -> None:
        rows, part = vectors[block], scales[block]
        with np.errstate(all="ignore"):
            part[:] = 1 / np.sqrt(np.vecdot(rows, rows))
            if len(extreme := _extreme(part)):
                lengths = np.linalg.norm(rows[extreme].astype(np.float64), axis=1)
                part[extreme] = np.where(lengths == 0, 0, np.where(lengths < np.inf, 1 / lengths, np.nan))

    run(measure, _blocks(vectors))
    return scales


def nearest(search: Search) -> tuple[np.ndarray, np.ndarray]:
    """Answer from the cosines of all queries with all rows, which are held at once."""
    _, scales, queries, candidates, k, excluded = search
    cosines = _cosines(search)
    cosines[np.arange(len(queries)), queries] = -np.inf
    if excluded is not None:
        for row, place in zip(cosines, excluded.places[queries], strict=True):
            if place >= 0:
                row[
                    np.isin(excluded.places, excluded.indices[slice(*excluded.indptr[place : place + 2])])
                ] = -np.inf
    cosines = cosines if len(candidates) == len(scales) else cosines[:, candidates]
    floors = np.partition(cosines, -k)[:, [-k]].clip(-2) if len(candidates) >= k else -2
    owners, columns = np.divmod(np.flatnonzero(cosines >= floors), len(candidates))
    order = np.lexsort((-cosines[owners, columns], owners))
    ranks = np.arange(len(owners)) - np.searchsorted(owners, owners)
    owners, columns, ranks = (each[ranks < k] for each in (owners, columns[order], ranks))
    matches, best = np.full((len(queries), k), -1, np.int32), np.full((len(queries), k), np.nan, np.float32)
    matches[owners, ranks], best[owners, ranks] = candidates[columns], cosines[owners, columns].clip(-1, 1)
    return matches, best


def _cosines(search: Search) -> np.ndarray:
    """(queries, n). Unlike a matrix product, `vecdot` rounds all rows alike, so equal vectors tie."""
    vectors, scales, queries = search.vectors, search.scales, search.queries
    units = (vectors[queries] * scales[queries, None]).astype(np.float32)[:, None]
    cosines = np.empty((len(queries), len(vectors)), np.float32)

    def fill(block: slice) -> None:
        rows, factors, part = vectors[block], scales[block], cosines[:, block]
        with np.errstate(all="ignore"):
            np.multiply(np.vecdot(rows, units), factors.astype(np.float32), out=part)
        if len(extreme := _extreme(factors)):
            part[:, extreme] = np.vecdot(rows[extreme] * factors[extreme, None], units)

    run(fill, _blocks(vectors))
    return cosines


def _extreme(scales: np.ndarray) -> np.ndarray:
    return np.flatnonzero(~((scales > _SAFE[0]) & (scales < _SAFE[1])))


def _blocks(vectors: np.ndarray) -> list[slice]:
    return even_blocks(len(vectors), _BLOCK_CELLS // max(vectors.shape[1], 1))
