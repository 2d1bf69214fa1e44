"""Scores lists of suggestions by the held-out edges that they contain. All unlinked nodes are candidates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Graph
from graphzoom.errors import InputError
from graphzoom.linalg import inverse_power, with_data
from graphzoom.linalg.nearest import inverted_file
from graphzoom.linalg.nearest.direct import Excluded, Search, inverse_lengths
from graphzoom.plugins import instantiate
from graphzoom.runtime import even_blocks, progress, run, tabulate
from graphzoom.tasks.evaluation.held_out import EdgeSplit
from graphzoom.tasks.recommendation import (
    linked_types,
    of_type,
    outgoing,
    popularity,
    top_k_scores,
    wanted_links,
)

TITLES = {
    "recommender": "recommender",
    "vectors": "cosine of the vectors",
    "resource_allocation": "resource allocation",
    "popularity": "popularity",
}
MOST_QUERIES = 5000


@dataclass(frozen=True, repr=False)
class Ranking:
    """`ranking["recommender"]["recall"]`, and likewise "ndcg" and the other `TITLES`, are from 0 to 1."""

    scores: dict[str, dict[str, float]]
    k: int
    n_queries: int  # the nodes that the scores are the mean of

    def __getitem__(self, method: str) -> dict[str, float]:
        return self.scores[method]

    def __repr__(self) -> str:
        rows = [(TITLES[name], *(f"{v:.1%}" for v in own.values())) for name, own in self.scores.items()]
        table = tabulate([("", f"recall@{self.k}", f"NDCG@{self.k}"), *rows])
        return f"{table}\n{self.n_queries:,} nodes that lost an edge; every unlinked node is a candidate"


def rank_held_out(
    split: EdgeSplit, vectors: np.ndarray, k: int, query_type: str | None, seed: int | None
) -> Ranking:
    """Fit a recommender on the training graph, and score all methods by the held-out edges."""
    train = split.train
    pairs = np.r_[split.edges, split.edges[:, ::-1]] if train.arcs is None else split.edges
    pairs = pairs[of_type(train, "query_type (--query-type)", query_type)[pairs[:, 0]]]
    if not len(pairs):
        raise InputError(f"no held-out edge starts at a node of the type {query_type!r}")
    queries, wanted = wanted_links(pairs, train.n_nodes)
    sample = np.sort(np.random.default_rng(seed).permutation(len(queries))[:MOST_QUERIES])
    queries, wanted, width = queries[sample], wanted[sample], min(k, train.n_nodes)
    recommender = instantiate("recommender", "auto", {"random_state": seed})
    found = recommender.fit(train).recommend(train.nodes[queries], width, reciprocal=_may_return(train))
    lists = {"recommender": found.rows}
    del recommender
    with progress.task("ranking by the baselines"):
        lists |= baseline_lists(train, queries, width, list(TITLES)[1:], vectors)
    return Ranking({name: top_k_scores(best, wanted, k) for name, best in lists.items()}, k, len(queries))


def baseline_lists(
    train: Graph, queries: np.ndarray, k: int, names: Sequence[str], vectors: Any = None
) -> dict[str, np.ndarray]:
    """Each method's (q, k) best rows, with -1 for a gap. A node gets the types that its type links to."""
    methods: dict[str, Callable[..., np.ndarray]] = {
        "vectors": partial(_by_cosine, vectors=vectors),
        "resource_allocation": _by_allocation,
        "popularity": _by_popularity,
    }
    kinds, linked = train.parts.nodes.type_numbers, linked_types(train)
    lists = {name: np.full((len(queries), k), -1) for name in names}
    for kind in np.unique(kinds[queries]):
        own, offered = np.flatnonzero(kinds[queries] == kind), linked[kind][kinds]
        for name in names if offered.any() else ():
            lists[name][own] = methods[name](train, queries[own], offered, k)
    return lists


def _may_return(train: Graph) -> bool:
    """Whether a held-out arc may be the reverse of a kept one. A random split takes both or neither."""
    return train.time_ranks is not None


def _known(train: Graph) -> sp.csr_array:
    """Row u holds the nodes that are no candidates for u."""
    return outgoing(train) if _may_return(train) else train.adjacency


def _by_cosine(
    train: Graph, queries: np.ndarray, offered: np.ndarray, k: int, vectors: np.ndarray
) -> np.ndarray:
    scales, known, best = inverse_lengths(vectors), _known(train), np.full((len(queries), k), -1)
    asking, candidates = scales[queries] > 0, np.flatnonzero(offered & (scales > 0))
    excluded = Excluded(known.indptr, known.indices, np.arange(train.n_nodes))
    if asking.any() and len(candidates):
        best[asking] = inverted_file.nearest(
            Search(vectors, scales, queries[asking], candidates, k, excluded)
        )[0]
    return best


def _by_allocation(train: Graph, queries: np.ndarray, offered: np.ndarray, k: int) -> np.ndarray:
    """Σ 1 / degree over the shared neighbours (Zhou, Lü and Zhang 2009).

    Users and items share none. There the resource takes one more step (Zhou, Ren, Medo and Zhang 2007).
    """
    plain = with_data(train.adjacency, np.ones(train.adjacency.nnz, np.float32))
    spread = with_data(plain, np.repeat(inverse_power(train.neighbor_counts, 1), train.neighbor_counts))
    kinds, linked = train.parts.nodes.type_numbers, linked_types(train)
    linked = linked | linked.T
    shares_neighbors = offered[(linked @ linked)[kinds[queries[0]]][kinds]].any()

    def scores(rows: np.ndarray) -> sp.csr_array:
        shared = plain[rows] @ spread
        return shared if shares_neighbors else shared @ spread

    return _best(train, queries, offered, k, scores)


def _by_popularity(train: Graph, queries: np.ndarray, offered: np.ndarray, k: int) -> np.ndarray:
    counts = (popularity(train) + 1) * offered
    enough = k + 1 + int(train.neighbor_counts[queries].max())
    top = np.argsort(-counts, kind="stable")[:enough]
    row = sp.csr_array((counts[top], top, [0, len(top)]), shape=(1, train.n_nodes))
    return _best(train, queries, offered, k, lambda rows: row[np.zeros(len(rows), int)])


def _best(
    train: Graph,
    queries: np.ndarray,
    offered: np.ndarray,
    k: int,
    scores: Callable[[np.ndarray], sp.csr_array],
) -> np.ndarray:
    """The k offered, unlinked nodes of highest `scores` for each query, and -1 where there are no more."""
    known, best = _known(train), np.full((len(queries), k), -1)

    def fill(block: slice) -> None:
        matrix = scores(queries[block])
        for at, u in enumerate(queries[block]):
            nodes, values = (
                each[slice(*matrix.indptr[at : at + 2])] for each in (matrix.indices, matrix.data)
            )
            usable = (
                offered[nodes]
                & (nodes != u)
                & ~np.isin(nodes, known.indices[slice(*known.indptr[u : u + 2])])
            )
            if np.count_nonzero(usable) > k:
                usable &= values >= np.partition(values[usable], -k)[-k]
            found = nodes[usable][np.lexsort((nodes[usable], -values[usable]))[:k]]
            best[block.start + at, : len(found)] = found

    run(fill, even_blocks(len(queries), 16))
    return best
