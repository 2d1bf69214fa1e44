"""Nearest rows without comparing all pairs.

k-means deals the candidates into cells. A query skips each cell that lies wholly beyond its worst match so
far, by the triangle inequality for angles, which loses nothing. For a recall below 1 it also keeps to its
nearest cells. An exact search for a sample of the queries shows how many it needs, and whether cells pay.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from graphzoom import progress
from graphzoom.jit import kernel
from graphzoom.parallel import even_blocks, run_blas
from graphzoom.similar import tiles
from graphzoom.similar.direct import Search
from graphzoom.similar.tiles import TILE, Heaps, barred_in, offer_tile, unit_copies

_LEAST_PAIRS = 1 << 30
_TRIALS = 1024  # queries in the sample
_TRAINING, _ROUNDS = 32, 4  # of k-means: rows per cell, and iterations
_BLOCK_COSINES = 1 << 22  # between the queries of one task and the centres
_COST = 1.6  # of a pair in the small tiles of a cell, against one in a full tile
_SLACK = 1e-4  # more than the rounding error of a cosine


class _Cells(NamedTuple):
    centres: np.ndarray  # (c, e) unit rows
    edges: np.ndarray  # (c,) the least cosine between each centre and its members
    members: list[np.ndarray]
    homes: np.ndarray  # (n,) the cell nearest to each query and candidate


def nearest(search: Search, recall: float = 1) -> tuple[np.ndarray, np.ndarray]:
    """Answer in the fastest way that finds the share `recall` of the true matches."""
    n_queries, n_candidates = len(search.queries), len(search.candidates)
    count = math.isqrt(4 * n_candidates)
    if not (n_queries and count and _may_pay(n_queries, n_candidates, count)):
        return tiles.nearest(search)
    rng = np.random.default_rng(0)
    with progress.task("grouping the vectors"):
        cells = _grouped(search, count, rng)
        trial = search._replace(queries=rng.permutation(search.queries)[:_TRIALS])
        probes, pairs = _planned(trial, cells, recall)
    if _COST * pairs > n_candidates / (1 + np.array_equal(search.queries, search.candidates)):
        return tiles.nearest(search)
    return _probed(search, cells, probes)


def _may_pay(n_queries: int, n_candidates: int, n_cells: int) -> bool:
    """Whether making the cells and trying them costs little beside a search of all pairs."""
    return n_queries * n_candidates >= _LEAST_PAIRS and n_queries >= 8 * (n_cells + _TRIALS)


def _grouped(search: Search, count: int, rng: np.random.Generator) -> _Cells:
    """Spherical k-means on a sample of the candidates. Cells that end up empty are dropped."""
    candidates = search.candidates
    sample = rng.permutation(candidates)[: _TRAINING * count]
    units = _units(search, sample)
    centres = units[:count]
    for _ in range(_ROUNDS):
        homes = _homes(search, sample, centres)[0]
        sums = sp.csr_array((np.ones(len(homes), np.float32), (homes, np.arange(len(homes))))) @ units
        lengths = np.linalg.norm(sums, axis=1)
        if (kept := lengths > _SLACK).any():
            centres = sums[kept] / lengths[kept, None]
    homes, cosines = _homes(search, candidates, centres)
    order = np.argsort(homes, kind="stable")
    used, starts = np.unique(homes[order], return_index=True)
    members = [candidates[order[start:stop]] for start, stop in pairwise([*starts, len(order)])]
    cells = _Cells(
        centres[used], np.minimum.reduceat(cosines[order], starts), members, np.full(len(search.vectors), -1)
    )
    cells.homes[candidates] = np.searchsorted(used, homes)
    if len(others := search.queries[cells.homes[search.queries] < 0]):
        cells.homes[others] = _homes(search, others, cells.centres)[0]
    return cells


def _homes(search: Search, rows: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nearest centre of each row, and the cosine with it."""

    def best(block: slice) -> tuple[np.ndarray, np.ndarray]:
        cosines = _units(search, rows[block]) @ centres.T
        homes = cosines.argmax(axis=1)
        return homes, cosines[np.arange(len(homes)), homes]

    homes, cosines = zip(*run_blas(best, even_blocks(len(rows), TILE)), strict=True)
    return np.concatenate(homes), np.concatenate(cosines)


def _planned(trial: Search, cells: _Cells, recall: float) -> tuple[int, float]:
    """How many of its nearest cells a query may visit, and with how many rows it is then compared."""
    matches, similarities = tiles.nearest(trial)
    (closeness,) = run_blas(lambda rows: cells.centres @ _units(trial, rows).T, [trial.queries])
    probes, found = len(closeness), matches >= 0
    if recall < 1 and found.any():
        ranks = np.argsort(np.argsort(-closeness, axis=0), axis=0)
        needed = ranks[cells.homes[matches[found]], np.nonzero(found)[0]] + 1
        # Two standard errors more, so that the sample's luck seldom leaves the whole short of the recall.
        share = recall + 2 * math.sqrt(recall * (1 - recall) / len(matches))
        probes = int(np.quantile(needed, min(share, 1), method="higher"))
    cutoffs, floors = _cutoffs(closeness, probes), np.nan_to_num(similarities[:, -1], nan=-np.inf)
    visits = [
        len(_visitors(row, edge, floors, cutoffs)) for row, edge in zip(closeness, cells.edges, strict=True)
    ]
    return probes, len(closeness) + np.dot(visits, list(map(len, cells.members))) / len(matches)


def _cutoffs(closeness: np.ndarray, probes: int) -> np.ndarray:
    """For each column of (cells, queries) cosines, the least among its `probes` highest."""
    if probes >= len(closeness):
        return np.full(closeness.shape[1], -np.inf, np.float32)
    blocks = even_blocks(closeness.shape[1], 64)  # which stay in cache while they are turned
    return np.concatenate([np.partition(closeness[:, at].T.copy(), -probes)[:, -probes] for at in blocks])


def _probed(search: Search, cells: _Cells, probes: int) -> tuple[np.ndarray, np.ndarray]:
    # Queries with one home visit the same cells, so in this order they make large tiles.
    order = np.argsort(cells.homes[search.queries], kind="stable")
    heaps, barred = Heaps.of(search.queries, search.k), barred_in(search)
    parts = [[Heaps.of(rows[at], 0) for at in even_blocks(len(rows), TILE)] for rows in cells.members]

    def answer(block: slice) -> None:
        own = heaps.part(order[block])
        units, homes = _units(search, own.owners), cells.homes[own.owners]

        def visit(cell: int, visitors: np.ndarray) -> None:
            for at in even_blocks(len(visitors), TILE):
                places = visitors[at]
                some, asking = own.part(places), units[places]
                for part in parts[cell]:
                    offer_tile(asking @ _units(search, part.owners).T, some, part, barred)
                own.floors[places], own.similarities[places], own.matches[places] = some[1:]

        # The home cell comes first, since its matches rule out the most.
        for cell in np.unique(homes):
            visit(cell, np.flatnonzero(homes == cell))
        closeness = cells.centres @ units.T
        cutoffs = _cutoffs(closeness, probes)
        for cell, (row, edge) in enumerate(zip(closeness, cells.edges, strict=True)):
            if len(visitors := _visitors(row, edge, own.floors, cutoffs)):
                visit(cell, visitors[homes[visitors] != cell])
        own.sort()
        heaps.matches[order[block]], heaps.similarities[order[block]] = own.matches, own.similarities
        advance(len(units))

    with progress.task("searching", len(order)) as advance:
        run_blas(answer, even_blocks(len(order), np.clip(_BLOCK_COSINES // len(parts), TILE, 16 * TILE)))
    return heaps.matches, heaps.similarities


def _units(search: Search, rows: np.ndarray) -> np.ndarray:
    return unit_copies(search.vectors, search.scales, rows.astype(np.int32, copy=False))


@kernel
def _visitors(closeness: np.ndarray, edge: float, floors: np.ndarray, cutoffs: np.ndarray) -> np.ndarray:
    """The queries that a cell may hold a match for, given their cosines with its centre.

    No member is nearer to a query than the centre's angle less the edge's. A query that still lacks matches
    goes beyond its cutoff.
    """
    visitors, count = np.empty(len(floors), np.int64), 0
    rim = max(edge - _SLACK, -1.0)
    for at in range(len(floors)):
        if closeness[at] >= cutoffs[at] or floors[at] == -np.inf:
            near = closeness[at] + _SLACK
            best = 1.0 if near >= rim else near * rim + np.sqrt((1 - near * near) * (1 - rim * rim))
            visitors[count] = at
            count += best + _SLACK >= floors[at]
    return visitors[:count]
