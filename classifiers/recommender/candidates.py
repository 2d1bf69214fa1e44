"""Walks from a node, chooses its candidates, and describes each of them by a column of numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from classifiers.recommender.index import Index
from classifiers.recommender.settings import RecommenderSettings
from classifiers.recommender.sources import TABLES
from classifiers.recommender.tables import PerThread, Table, fetch_ahead, largest
from graphzoom.linalg.lanes import load, multiply_add, prefetch, prefetch_span, splat, store
from graphzoom.plugins import record
from graphzoom.runtime import kernel, vector_kernel
from graphzoom.tasks.recommendation import outgoing

# Over the paths u → w → v of a walk, with x the product of the two entries: Σx, Σx², the number of paths,
# and Σx / (the row sum of w). Through the links twice, the last is resource allocation.
SUMS = 4
BLOCK = 32  # queries at a time, whose inputs stay in cache
_ALIKE = TABLES.index("alike")


@record
class Walks(NamedTuple):
    """The walks to take, and how their sums choose the candidates. The last row is for the onward step."""

    steps: np.ndarray  # (w, 2) places in `TABLES`
    weights: np.ndarray  # (w + 1, SUMS) float32, for sums that are divided by their largest

    @classmethod
    def even(cls, walks: Sequence[tuple[str, str]]) -> "Walks":
        weights = np.full((len(walks) + 1, SUMS), 1 / (SUMS * (len(walks) + 1)), np.float32)
        return cls(np.array([list(map(TABLES.index, walk)) for walk in walks], np.int64), weights)


class Layout(NamedTuple):
    """Where the network's inputs are. Each sum comes twice, and so do the cosines and the node columns."""

    shares: slice  # the root of each sum's share of its largest; the sums' fourth roots follow
    cosines: slice
    popularity: int  # the candidate's first column
    width: int


class _Scratch(NamedTuple):
    """Each node that a query reaches takes the next slot, so that the sums stay in cache."""

    slots: np.ndarray  # (n,) uint32, 0 for a node that was not reached
    nodes: np.ndarray  # the node of each slot
    sums: np.ndarray  # (signals, slots)
    usable: np.ndarray  # 1 for the slots that may be suggested, else 0
    scores: np.ndarray
    spare: np.ndarray
    terms: np.ndarray  # (slots · SUMS,) of the walk in hand

    @classmethod
    def of(cls, n: int, signals: int) -> "_Scratch":
        """The system hands out zeroed pages on first use, so only the slots in use cost anything."""
        usable, scores, spare = np.zeros((3, n + 1), np.float32)
        # Rows whose length is a multiple of the page would evict each other from the cache.
        sums, terms = np.zeros((signals, (n + 1) | 16), np.float32), np.zeros(SUMS * (n + 1), np.float32)
        return cls(np.zeros(n, np.uint32), np.zeros(n + 2, np.uint32), sums, usable, scores, spare, terms)


class Describer:
    """Gives the candidates of some nodes, and the network's inputs for them. Threads may share one.

    Parameters
    ----------
    factor : how many times the usual number of candidates to give
    among : (n,) which nodes may be candidates; by default all of the types that the node's type links to
    reciprocal : whether a candidate may have an arc to the node
    """

    def __init__(
        self,
        index: Index,
        walks: Walks,
        settings: RecommenderSettings,
        factor: int = 1,
        among: np.ndarray | None = None,
        reciprocal: bool = True,
    ) -> None:
        self.index, self.walks, self.count = index, walks, factor * settings.n_candidates
        self.quotas = settings.n_onward, settings.n_popular, settings.n_cold * bool(index.cold.any())
        self.known = outgoing(index.graph) if reciprocal else index.graph.adjacency
        self.among = np.empty(0, bool) if among is None else among
        self.kinds, n, signals = index.graph.parts.nodes.type_numbers, index.graph.n_nodes, walks.weights.size
        self.scratch = PerThread(lambda: _Scratch.of(n, signals))
        columns = 2 * (signals + len(index.spaces))
        self.layout = Layout(
            slice(signals), slice(2 * signals, columns), columns, columns + 2 * index.columns.shape[1]
        )
        popular = index.popular if among is None else index.popular[among[index.popular]]
        enough = self.count + int(index.graph.neighbor_counts.max()) + 1
        rows = [popular[allowed[self.kinds[popular]]][:enough] for allowed in index.allowed]
        self.popular = np.cumsum([0, *map(len, rows)]), np.concatenate(rows)

    def __call__(self, queries: np.ndarray, given: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Return candidates (q, count), with -1 where they run out, and their inputs (q, inputs, count).

        `given` (q, count) are described in place of the node's own candidates.
        """
        index, queries = self.index, queries.astype(np.int64)
        candidates = np.full((len(queries), self.count), -1, np.int32) if given is None else given
        inputs = np.empty((len(queries), self.layout.width, self.count), np.float32)
        rules = (
            (self.known.indptr, self.known.indices),
            self.kinds,
            index.allowed,
            index.cold,
            self.among,
            self.popular,
            self.quotas,
        )
        _describe(
            queries, index.tables, self.walks, *rules, given is None, self.scratch.value, candidates, inputs
        )
        links = index.tables[TABLES.index("links")]
        for at, vectors in enumerate(index.spaces):
            _add_cosines(queries, candidates, links, vectors, inputs, self.layout.cosines.start + 2 * at)
        _add_columns(queries, candidates, index.columns, inputs, self.layout.popularity)
        return candidates, inputs


@kernel
def _describe(
    queries: np.ndarray,
    tables: tuple[Table, ...],
    walks: Walks,
    known: tuple[np.ndarray, np.ndarray],
    kinds: np.ndarray,
    allowed: np.ndarray,
    cold: np.ndarray,
    among: np.ndarray,
    popular: tuple[np.ndarray, np.ndarray],
    quotas: tuple[int, int, int],
    choose: bool,
    scratch: _Scratch,
    candidates: np.ndarray,
    inputs: np.ndarray,
) -> None:
    """Take all walks from each query, `choose` its candidates unless they are given, and write their sums."""
    slots, nodes, sums, usable, scores, spare, _ = scratch
    (indptr, indices), (n_onward, n_popular, n_cold) = known, quotas
    weights, last = walks.weights.ravel(), len(walks.steps)
    scales, places = np.empty(len(weights), np.float32), np.empty(candidates.shape[1] + n_onward, np.uint32)
    best = Table(
        np.zeros((1, 2), np.int64), np.empty(n_onward, np.uint32), np.empty(n_onward, np.float32), spare
    )
    for query, u in enumerate(queries):
        slots[u], nodes[1], count = 1, u, np.int64(2)  # numba would compile the callees anew for a literal
        for v in indices[indptr[u] : indptr[u + 1]]:
            slots[v], nodes[count] = count, v
            count += 1
        first = checked = count  # the slots before this are the node and its links
        scores[:first], usable[:first] = 0, 0
        for walk in range(last + 1):
            part = sums[SUMS * walk : SUMS * (walk + 1)]
            if walk < last:
                left, right = tables[walks.steps[walk, 0]], tables[walks.steps[walk, 1]]
                count = _walk(left, u, right, scratch, count, part)
            else:
                best.spans[0, 1] = largest(scores[:count], n_onward, places)
                for at in range(best.spans[0, 1]):
                    best.nodes[at], best.values[at] = nodes[places[at]], scores[places[at]]
                count = _walk(best, np.int64(0), tables[_ALIKE], scratch, count, part)
            for slot in range(checked, count):
                usable[slot], scores[slot] = len(allowed) == 1 or allowed[kinds[u], kinds[nodes[slot]]], 0
            checked = count
            for signal in range(SUMS * walk, SUMS * (walk + 1)):
                scales[signal] = _add_share(sums[signal], usable, count, weights[signal], scores)

        chosen = candidates[query]
        if choose:
            if len(among):
                for slot in range(first, count):
                    scores[slot] *= among[nodes[slot]]
            row = popular[1][popular[0][kinds[u]] : popular[0][kinds[u] + 1]]
            _choose(row, cold, n_popular, n_cold, count, scratch, places, chosen)
        for at, v in enumerate(chosen):
            places[at] = slots[v] if v >= 0 else 0
        _write_sums(sums, scales, places, inputs[query])
        for signal in range(len(weights)):
            sums[signal, :count] = 0
        for slot in range(1, count):
            slots[nodes[slot]] = 0


@kernel
def _walk(left: Table, u: int, right: Table, scratch: _Scratch, count: int, sums: np.ndarray) -> int:
    """Write the `SUMS` of the paths from row `u` of `left` through `right`. Return the new number of slots.

    A slot's four sums are side by side meanwhile, so that one vector instruction adds a path to all.
    """
    (spans, targets, values, totals), slots, nodes, terms = right, scratch.slots, scratch.nodes, scratch.terms
    units = np.eye(SUMS, dtype=np.float32)
    plain, squared, counted, spread = (
        load(units, 0, 4),
        load(units, 4, 4),
        load(units, 8, 4),
        load(units, 12, 4),
    )
    stop, free = left.spans[u, 1], np.uint32(count)
    for entry in range(left.spans[u, 0], stop):
        fetch_ahead(left, entry, stop, right)
        w, value = left.nodes[entry], left.values[entry]
        linear = multiply_add(splat(np.float32(1) / totals[w], 4), spread, plain)
        for onward in range(np.uint64(spans[w, 0]), np.uint64(spans[w, 1])):
            # Whether a node is new cannot be predicted, so nothing branches on it.
            nodes[free] = v = targets[onward]
            new = np.uint32(slots[v] == 0)
            slots[v] = slot = np.uint32(slots[v] + new * free)
            free, x = np.uint32(free + new), splat(value * values[onward], 4)
            path = multiply_add(x, multiply_add(x, squared, linear), counted)
            store(terms, 4 * slot, multiply_add(path, splat(1.0, 4), load(terms, 4 * slot, 4)))
    for term in range(SUMS):
        row = sums[term]
        for at in range(free):
            row[at] = terms[4 * at + term]
    terms[: 4 * free] = 0
    return int(free)


@vector_kernel
def _add_share(
    sums: np.ndarray, usable: np.ndarray, count: int, weight: float, scores: np.ndarray
) -> np.float32:
    """Add `weight` times the usable sums over their largest to `scores`. Return 1 / that largest, or 0."""
    top = np.int32(0)
    for slot in range(count):  # as integers, whose maximum is vectorised
        top = max(top, np.float32(sums[slot] * usable[slot]).view(np.int32))
    largest_sum = np.int32(top).view(np.float32)
    if largest_sum < 1e-30:
        return np.float32(0)
    factor = np.float32(weight / largest_sum)
    for slot in range(count):
        scores[slot] += factor * (sums[slot] * usable[slot])
    return np.float32(1) / largest_sum


@kernel
def _choose(
    popular: np.ndarray,
    cold: np.ndarray,
    n_popular: int,
    n_cold: int,
    count: int,
    scratch: _Scratch,
    places: np.ndarray,
    chosen: np.ndarray,
) -> None:
    """Fill `chosen`: the most popular nodes, the best cold ones, the best others, then by popularity."""
    slots, nodes, _, usable, scores, spare, _ = scratch
    filled, rank = 0, 0
    for stage in range(2):
        wanted = min(n_popular, len(chosen)) if stage == 0 else len(chosen)
        while filled < wanted and rank < len(popular):
            slot = slots[popular[rank]]
            if slot == 0 or usable[slot]:  # a node that was not reached is not linked either
                chosen[filled], scores[slot] = popular[rank], 0
                filled += 1
            rank += 1
        if stage == 1:
            break
        if n_cold:
            for slot in range(count):
                spare[slot] = scores[slot] * cold[nodes[slot]]
        for values, quota in ((spare, n_cold), (scores, len(chosen))):
            for slot in places[: largest(values[:count], min(quota, len(chosen) - filled), places)]:
                chosen[filled], scores[slot], usable[slot] = nodes[slot], 0, 0
                filled += 1


@vector_kernel
def _write_sums(sums: np.ndarray, scales: np.ndarray, places: np.ndarray, inputs: np.ndarray) -> None:
    for signal, scale in enumerate(scales):
        own, shares, sizes = sums[signal], inputs[signal], inputs[len(scales) + signal]
        for at in range(len(shares)):
            shares[at] = own[places[at]]
        for at in range(len(shares)):
            sizes[at] = np.sqrt(np.sqrt(shares[at]))
            shares[at] = np.sqrt(min(shares[at] * scale, np.float32(1)))


@vector_kernel
def _add_cosines(
    queries: np.ndarray,
    candidates: np.ndarray,
    links: Table,
    vectors: np.ndarray,
    inputs: np.ndarray,
    row: int,
) -> None:
    """The candidate's cosine with the node, and with the mean of the node's neighbours."""
    width = vectors.shape[1]
    mean = np.empty(width, np.float32)
    for query, u in enumerate(queries):
        for v in candidates[query]:
            prefetch_span(vectors, v * width, 64)
        mean[:] = 0
        for w in links.nodes[links.spans[u, 0] : links.spans[u, 1]]:
            for j in range(width):
                mean[j] += vectors[w, j]
        length = np.float32(1e-20)
        for j in range(width):
            length += mean[j] * mean[j]
        for at in range(candidates.shape[1]):
            v, own, near = max(candidates[query, at], 0), np.float32(0), np.float32(0)
            for j in range(width):
                own += vectors[u, j] * vectors[v, j]
                near += mean[j] * vectors[v, j]
            inputs[query, row, at], inputs[query, row + 1, at] = own, near / np.sqrt(length)


@kernel
def _add_columns(
    queries: np.ndarray, candidates: np.ndarray, columns: np.ndarray, inputs: np.ndarray, row: int
) -> None:
    """The candidate's columns, and then the node's."""
    width = columns.shape[1]
    for query, u in enumerate(queries):
        for v in candidates[query]:
            prefetch(columns, v * width)
        for j in range(width):
            for at in range(candidates.shape[1]):
                inputs[query, row + j, at] = columns[max(candidates[query, at], 0), j]
            inputs[query, row + width + j] = columns[u, j]
