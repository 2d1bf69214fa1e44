"""Nearest rows without comparing all pairs, by an inverted file.

k-means partitions the candidates into cells. A query skips each cell that lies wholly beyond its worst
match so far, by the triangle inequality for angles, which loses nothing. For a recall below 1 it also keeps
to its nearest cells. An exact search for a sample of the queries shows how many it needs, and whether the
cells save time.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from graphzoom.linalg.nearest import exhaustive
from graphzoom.linalg.nearest.direct import Search
from graphzoom.linalg.nearest.exhaustive import TILE, Heaps, excluded_in, offer_tile, unit_copies
from graphzoom.runtime import even_blocks, kernel, progress, run_blas

_LEAST_PAIRS = 1 << 30
_SAMPLE_QUERIES = 1024
_TRAINING, _ROUNDS = 32, 4  # of k-means: rows per cell, and iterations
_BLOCK_COSINES = 1 << 22  # between the queries of one task and the centres
_COST = 1.6  # of a pair in the small tiles of a cell, against one in a full tile
_SLACK = 1e-4  # more than the rounding error of a cosine


class _Cells(NamedTuple):
    centres: np.ndarray  # (c, e) unit rows
    bounds: np.ndarray  # (c,) the least cosine between each centre and its members
    members: list[np.ndarray]
    assigned: np.ndarray  # (n,) the cell nearest to each query and candidate


def nearest(search: Search, recall: float = 1) -> tuple[np.ndarray, np.ndarray]:
    """Answer in the fastest way that finds the share `recall` of the true matches."""
    n_queries, n_candidates = len(search.queries), len(search.candidates)
    count = math.isqrt(4 * n_candidates)
    if not (n_queries and count and _worth_trying(n_queries, n_candidates, count)):
        return exhaustive.nearest(search)
    rng = np.random.default_rng(0)
    with progress.task("grouping the vectors"):
        cells = _grouped(search, count, rng)
        sample = search._replace(queries=rng.permutation(search.queries)[:_SAMPLE_QUERIES])
        probes, pairs = _tuned_probes(sample, cells, recall)
    if _COST * pairs > n_candidates / (1 + np.array_equal(search.queries, search.candidates)):
        return exhaustive.nearest(search)
    return _probed(search, cells, probes)


def _worth_trying(n_queries: int, n_candidates: int, n_cells: int) -> bool:
    """Whether making the cells and trying them costs little beside a search of all pairs."""
    return n_queries * n_candidates >= _LEAST_PAIRS and n_queries >= 8 * (n_cells + _SAMPLE_QUERIES)


def _grouped(search: Search, count: int, rng: np.random.Generator) -> _Cells:
    """Spherical k-means on a sample of the candidates. Cells that end up empty are dropped."""
    candidates = search.candidates
    sample = rng.permutation(candidates)[: _TRAINING * count]
    units = _units(search, sample)
    centres = units[:count]
    for _ in range(_ROUNDS):
        assigned = _assign(search, sample, centres)[0]
        sums = (
            sp.csr_array((np.ones(len(assigned), np.float32), (assigned, np.arange(len(assigned))))) @ units
        )
        lengths = np.linalg.norm(sums, axis=1)
        if (kept := lengths > _SLACK).any():
            centres = sums[kept] / lengths[kept, None]
    assigned, cosines = _assign(search, candidates, centres)
    order = np.argsort(assigned, kind="stable")
    used, starts = np.unique(assigned[order], return_index=True)
    members = [candidates[order[start:stop]] for start, stop in pairwise([*starts, len(order)])]
    cells = _Cells(
        centres[used], np.minimum.reduceat(cosines[order], starts), members, np.full(len(search.vectors), -1)
    )
    cells.assigned[candidates] = np.searchsorted(used, assigned)
    if len(others := search.queries[cells.assigned[search.queries] < 0]):
        cells.assigned[others] = _assign(search, others, cells.centres)[0]
    return cells


def _assign(search: Search, rows: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nearest centre of each row, and the cosine with it."""

    def best(block: slice) -> tuple[np.ndarray, np.ndarray]:
        cosines = _units(search, rows[block]) @ centres.T
        assigned = cosines.argmax(axis=1)
        return assigned, cosines[np.arange(len(assigned)), assigned]

    assigned, cosines = zip(*run_blas(best, even_blocks(len(rows), TILE)), strict=True)
    return np.concatenate(assigned), np.concatenate(cosines)


def _tuned_probes(sample: Search, cells: _Cells, recall: float) -> tuple[int, float]:
    """How many of its nearest cells a query may visit, and with how many rows it is then compared."""
    matches, similarities = exhaustive.nearest(sample)
    (cosines,) = run_blas(lambda rows: cells.centres @ _units(sample, rows).T, [sample.queries])
    probes, found = len(cosines), matches >= 0
    if recall < 1 and found.any():
        ranks = np.argsort(np.argsort(-cosines, axis=0), axis=0)
        needed = ranks[cells.assigned[matches[found]], np.nonzero(found)[0]] + 1
        # Two standard errors more, so that sampling error seldom leaves the whole short of the recall.
        share = recall + 2 * math.sqrt(recall * (1 - recall) / len(matches))
        probes = int(np.quantile(needed, min(share, 1), method="higher"))
    cutoffs, floors = _cutoffs(cosines, probes), np.nan_to_num(similarities[:, -1], nan=-np.inf)
    visits = [
        len(_visitors(row, bound, floors, cutoffs)) for row, bound in zip(cosines, cells.bounds, strict=True)
    ]
    return probes, len(cosines) + np.dot(visits, list(map(len, cells.members))) / len(matches)


def _cutoffs(cosines: np.ndarray, probes: int) -> np.ndarray:
    """For each column of (cells, queries) cosines, the least among its `probes` highest."""
    if probes >= len(cosines):
        return np.full(cosines.shape[1], -np.inf, np.float32)
    blocks = even_blocks(cosines.shape[1], 64)  # which stay in cache while they are transposed
    return np.concatenate([np.partition(cosines[:, at].T.copy(), -probes)[:, -probes] for at in blocks])


def _probed(search: Search, cells: _Cells, probes: int) -> tuple[np.ndarray, np.ndarray]:
    # Queries of one cell visit the same cells, so in this order they make large tiles.
    order = np.argsort(cells.assigned[search.queries], kind="stable")
    heaps, excluded = Heaps.of(search.queries, search.k), excluded_in(search)
    parts = [[Heaps.of(rows[at], 0) for at in even_blocks(len(rows), TILE)] for rows in cells.members]

    def answer(block: slice) -> None:
        own = heaps.part(order[block])
        units, assigned = _units(search, own.owners), cells.assigned[own.owners]

        def visit(cell: int, visitors: np.ndarray) -> None:
            for at in even_blocks(len(visitors), TILE):
                places = visitors[at]
                some, queries = own.part(places), units[places]
                for part in parts[cell]:
                    offer_tile(queries @ _units(search, part.owners).T, some, part, excluded)
                own.floors[places], own.similarities[places], own.matches[places] = some[1:]

        # A query's own cell comes first, since its matches rule out the most.
        for cell in np.unique(assigned):
            visit(cell, np.flatnonzero(assigned == cell))
        cosines = cells.centres @ units.T
        cutoffs = _cutoffs(cosines, probes)
        for cell, (row, bound) in enumerate(zip(cosines, cells.bounds, strict=True)):
            if len(visitors := _visitors(row, bound, own.floors, cutoffs)):
                visit(cell, visitors[assigned[visitors] != cell])
        own.sort()
        heaps.matches[order[block]], heaps.similarities[order[block]] = own.matches, own.similarities
        advance(len(units))

    with progress.task("searching", len(order)) as advance:
        run_blas(answer, even_blocks(len(order), np.clip(_BLOCK_COSINES // len(parts), TILE, 16 * TILE)))
    return heaps.matches, heaps.similarities


def _units(search: Search, rows: np.ndarray) -> np.ndarray:
    return unit_copies(search.vectors, search.scales, rows.astype(np.int32, copy=False))


@kernel
def _visitors(cosines: np.ndarray, bound: float, floors: np.ndarray, cutoffs: np.ndarray) -> np.ndarray:
    """The queries that a cell may hold a match for, given their cosines with its centre.

    No member is nearer to a query than the angle to the centre less the cell's radius. A query
    that still lacks matches goes beyond its cutoff.
    """
    visitors, count = np.empty(len(floors), np.int64), 0
    edge = max(bound - _SLACK, -1.0)
    for at in range(len(floors)):
        if cosines[at] >= cutoffs[at] or floors[at] == -np.inf:
            near = cosines[at] + _SLACK
            best = 1.0 if near >= edge else near * edge + np.sqrt((1 - near * near) * (1 - edge * edge))
            visitors[count] = at
            count += best + _SLACK >= floors[at]
    return visitors[:count]
