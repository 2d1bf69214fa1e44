"""Scores a model by how well its vectors tell held-out edges from non-edges."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from graphzoom.data import NameOrder
from graphzoom.errors import InputError, check_integer
from graphzoom.io.convert import as_graph
from graphzoom.linalg.nearest.direct import inverse_lengths
from graphzoom.linalg.nearest.exhaustive import linked
from graphzoom.model.embedding import Embedding
from graphzoom.model.estimator import GraphZoom
from graphzoom.runtime import even_blocks, kernel, progress, run, run_kernel, tabulate, threads
from graphzoom.tasks.evaluation.direction import direction_scores
from graphzoom.tasks.evaluation.held_out import EdgeSplit, split_edges
from graphzoom.tasks.evaluation.ranking import Ranking, rank_held_out
from graphzoom.tasks.evaluation.scores import ranking_scores
from graphzoom.tasks.recommendation import of_type


@dataclass(frozen=True, repr=False)
class LinkReport:
    """Scores from 0 to 1. `report["auc"]` and `report["average_precision"]` are those of the vectors.

    A directed graph adds `report["direction"]`: the share of held-out one-way arcs that they point rightly.
    """

    scores: dict[str, dict[str, float]]  # the metrics for "vectors", "degree" and "common_neighbors"
    split: EdgeSplit
    model: GraphZoom  # fitted on `split.train`
    notes: list[str]
    ranking: Ranking | None = None  # of the top k among all candidates

    @property
    def embedding(self) -> Embedding:
        """The vectors that were scored."""
        return self.model.embedding_

    def __getitem__(self, metric: str) -> float:
        return self.scores["vectors"][metric]

    def to_dict(self) -> dict[str, Any]:
        """Return plain values for JSON: the vectors' scores, the baselines' and the sizes."""
        return self.scores["vectors"] | {
            "baselines": {name: scores for name, scores in self.scores.items() if name != "vectors"},
            "n_nodes": self.split.train.n_nodes,
            "n_train_edges": self.split.train.n_edges,
            "n_test_edges": len(self.split.edges),
            "n_non_edges": len(self.split.non_edges),
            "ranking": self.ranking and asdict(self.ranking),
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        titles = ("vectors", "degrees", "common neighbours")
        rows = [
            (title, *(f"{value:.1%}" for value in scores.values()))
            for title, scores in zip(titles, self.scores.values(), strict=True)
        ]
        sizes = (
            "{n_nodes:,} nodes, {n_train_edges:,} training edges; {n_test_edges:,} held-out edges against "
            "{n_non_edges:,} non-edges matched by degree"
        ).format_map(self.to_dict())
        headings = ("", "AUC", "average precision", "direction")[: len(rows[0])]
        ranking = ["", str(self.ranking)] if self.ranking else []
        return "\n".join([tabulate([headings, *rows]), sizes, *ranking, *self.notes])


def evaluate_links(
    graph: Any,
    model: GraphZoom | None = None,
    *,
    hold_out: float = 0.1,
    k: int = 20,
    query_type: str | None = None,
    random_state: int | None = 0,
) -> LinkReport:
    """Hold out edges, fit a copy of `model` on the others, and rank the held-out ones against non-edges.

    Also score lists of suggestions, and on a directed graph whether the vectors tell which way an arc points.

    Parameters
    ----------
    graph : whatever `as_graph` takes
    model : a `GraphZoom` with the settings to try. Anything that it has learned is ignored.
    hold_out : the share of the edges to test on, or their number as an integer. If the graph has times, they
        are the latest.
    k : the length of the lists of suggestions whose recall and NDCG are reported; 0 skips those
    query_type : score only the lists of nodes of this type, such as the users
    random_state : the seed of the split and of the recommender. The model has its own.
    """
    if not isinstance(model, GraphZoom | None):
        raise InputError(
            f"model must be a GraphZoom, not {type(model).__name__}: "
            "the vectors are made here, since finished ones have seen the held-out edges"
        )
    seed = None if random_state is None else check_integer("random_state", random_state, 0)
    model, graph = GraphZoom() if model is None else clone(model), as_graph(graph)
    k, rng = check_integer("k", k, 0), np.random.default_rng(seed)
    of_type(graph, "query_type (--query-type)", query_type)
    # In name order, the order of the input changes neither the split nor any tie.
    order = NameOrder(graph)
    with progress.task("holding out edges"):
        graph = graph if order.rows is None else graph.subgraph(order.rows)
        split = split_edges(graph, hold_out, rng)
        given = split.restored(order)
    vectors, notes = order.applied(model.fit(given.train).embedding_.vectors), list(split.notes)
    with threads(model.n_jobs):
        scores = _pair_scores(split, vectors, notes)
        if graph.arcs is not None and len(held := split.edges[graph.arcs[tuple(split.edges.T[::-1])] == 0]):
            for name, score in direction_scores(split.train.arcs, vectors, held, rng).items():
                scores[name]["direction"] = score
            notes.append(f"direction is scored on the held-out arcs that are one-way: {len(held):,}")
        ranking = rank_held_out(split, vectors, k, query_type, seed) if k else None
    return LinkReport(scores, given, model, notes, ranking)


def _pair_scores(split: EdgeSplit, vectors: np.ndarray, notes: list[str]) -> dict[str, dict[str, float]]:
    """How well each method tells the held-out edges from the non-edges."""
    train, pairs = split.train, np.r_[split.edges, split.non_edges]
    truth, shared = np.arange(len(pairs)) < len(split.edges), np.empty(len(pairs))
    pattern = train.adjacency.indptr, train.adjacency.indices
    run_kernel(_count_shared, even_blocks(len(pairs), 1 << 12), *pattern, pairs, shared)
    if train.node_types is None and shared.any() and not shared[truth].any():
        notes.append(
            "no held-out edge closes a triangle. If edges join two kinds of node, say so with --bipartite "
            "(bipartite=True), so that non-edges do too"
        )
    rankings = {
        "vectors": _cosines(vectors, pairs),
        "degree": train.neighbor_counts[pairs].prod(axis=1, dtype=np.float64),
        "common_neighbors": shared,
    }
    return {name: ranking_scores(truth, ranking) for name, ranking in rankings.items()}


def _cosines(vectors: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    def dots(block: slice) -> np.ndarray:
        return np.einsum("ij,ij->i", *vectors[pairs[block].T], dtype=np.float64)

    products = np.concatenate(run(dots, even_blocks(len(pairs), 1 << 12)))
    # Rounded, so that pairs of equal vectors tie.
    return (products * inverse_lengths(vectors)[pairs].prod(axis=1)).astype(np.float32)


@kernel
def _count_shared(
    start: int, stop: int, indptr: np.ndarray, indices: np.ndarray, pairs: np.ndarray, counts: np.ndarray
) -> None:
    """Count common neighbours from the end that has fewer, so that a hub costs only a logarithm."""
    for at in range(start, stop):
        u, v = pairs[at, 0], pairs[at, 1]
        if indptr[u + 1] - indptr[u] > indptr[v + 1] - indptr[v]:
            u, v = v, u
        counts[at] = 0
        for edge in range(indptr[u], indptr[u + 1]):
            counts[at] += linked(indptr, indices, v, indices[edge])
