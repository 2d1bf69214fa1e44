"""Answers for one graph: the best candidates of nodes, the scores of pairs, and their reasons."""

import numpy as np
from scipy.special import expit

from classifiers.recommender.candidates import BLOCK, SUMS, Describer, Walks
from classifiers.recommender.explanation import LinkExplanation, link_reasons
from classifiers.recommender.index import Index
from classifiers.recommender.network import Ranker
from classifiers.recommender.settings import RecommenderSettings
from graphzoom.data import NameOrder
from graphzoom.runtime import allocate, even_blocks, progress, run_blas


class Server:
    """Takes and gives rows of the user's graph.

    The `index` has the nodes in the `order` of their names. Random draws and ties go by row, so that keeps
    the order of a file's lines from changing any result.
    """

    def __init__(
        self, order: NameOrder, index: Index, walks: Walks, ranker: Ranker, settings: RecommenderSettings
    ) -> None:
        self.graph, rows = order.given, np.arange(order.given.n_nodes)
        self.order, self.places = order.applied(rows), order.restored(rows)
        self.index, self.walks, self.ranker, self.settings = index, walks, ranker, settings

    def best(
        self, queries: np.ndarray, k: int, among: np.ndarray | None = None, reciprocal: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        """(q, k) rows and scores, best first, with -1 and NaN where the candidates run out."""
        k = min(k, self.graph.n_nodes)
        factor = -(-2 * k // self.settings.n_candidates)  # so that the network has twice k to choose from
        among = None if among is None else among[self.order]
        describer = Describer(self.index, self.walks, self.settings, factor, among, reciprocal)
        rows, scores = allocate((len(queries), k), np.int32), allocate((len(queries), k))

        def answer(at: slice) -> None:
            candidates, inputs = describer(self.places[queries[at]])
            logits = np.where(candidates >= 0, self.ranker(inputs), np.nan)
            ranks = np.argsort(-logits, axis=1, kind="stable")[:, :k]
            chosen, logits = (np.take_along_axis(each, ranks, 1) for each in (candidates, logits))
            rows[at], scores[at] = np.where(chosen >= 0, self.order[chosen], -1), expit(logits)
            advance(len(ranks))

        with progress.task("recommending", len(queries)) as advance:
            run_blas(answer, even_blocks(len(queries), BLOCK // factor))
        return rows, scores

    def scores(self, pairs: np.ndarray) -> np.ndarray:
        """(m,) for (m, 2) rows. The pairs of one source share its walks, as if they were its candidates."""
        describer, scores = Describer(self.index, self.walks, self.settings), np.empty(len(pairs), np.float32)
        order = np.argsort(pairs[:, 0], kind="stable")
        sources, targets = pairs[order].T
        columns = (np.arange(len(order)) - np.searchsorted(sources, sources)) % describer.count
        starts = np.r_[np.flatnonzero(columns == 0), len(order)]

        def answer(at: slice) -> None:
            own = slice(starts[at.start], starts[at.stop])
            cells = np.cumsum(columns[own] == 0) - 1, columns[own]
            given = np.full((at.stop - at.start, describer.count), -1, np.int32)
            given[cells] = self.places[targets[own]]
            inputs = describer(self.places[sources[starts[at]]], given)[1]
            scores[order[own]] = expit(self.ranker(inputs)[cells])

        run_blas(answer, even_blocks(len(starts) - 1, BLOCK))
        kinds = self.graph.parts.nodes.type_numbers[pairs.T]
        return scores * (self.index.allowed[kinds[0], kinds[1]] & (pairs[:, 0] != pairs[:, 1]))

    def explanation(self, u: int, matches: np.ndarray, top: int) -> LinkExplanation:
        """Up to `top` known links for each of u's `matches`."""
        describer, names, reasons = Describer(self.index, self.walks, self.settings), self.graph.nodes, []
        for v, score in zip(matches, self.scores(np.c_[np.full(len(matches), u), matches]), strict=True):
            source, target = self.places[[u, v]]
            inputs = describer(np.array([source]), np.full((1, describer.count), target, np.int32))[1]
            shares = inputs[0, describer.layout.shares, 0].reshape(-1, SUMS) ** 2
            about = {"match": names.item(v), "score": float(score)}
            reasons += [
                about | each for each in link_reasons(self.index, self.walks, source, target, shares, top)
            ]
        return LinkExplanation(names.item(u), reasons)
