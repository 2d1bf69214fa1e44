"""Learns from hidden links: which walks lead to them, and how to rank the candidates."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.optimize import nnls

from classifiers.recommender.candidates import BLOCK, SUMS, Describer, Layout, Walks
from classifiers.recommender.content import Content
from classifiers.recommender.folds import folds
from classifiers.recommender.index import Index
from classifiers.recommender.network import Examples, Ranker, linear, trained
from classifiers.recommender.settings import RecommenderSettings
from classifiers.recommender.sources import LinkSources
from graphzoom.data import Graph
from graphzoom.runtime import allocate, even_blocks, progress, run, run_blas

_FEWEST_PILOT_LINKS = 50  # with fewer, all walks count alike
_EVEN_SHARE = 0.2  # of the candidates' score, in which all sums count alike whatever the pilot found
_FEWEST_VALIDATING = 100  # queries
_STANDARD_ERRORS = 1.65  # a one-sided test at 5%
_FEWEST_HITS = 20  # of popularity, for a tie with it to count


class Learned(NamedTuple):
    walks: Walks
    ranker: Ranker
    recalls: dict[str, float]  # of the network and of popularity, on queries that did not train; or empty
    by_popularity: bool = False


def learn(
    graph: Graph, sources: LinkSources, content: Content | None, settings: RecommenderSettings, seed: int
) -> Learned:
    """Fit on up to `settings.n_queries` nodes that lose links in some fold."""
    rng, walks, filled = np.random.default_rng(seed), Walks.even(sources.walks), 0
    examples = None
    for inner, hidden in folds(graph, content and content.present, settings, rng):
        queries = rng.permutation(np.flatnonzero(np.diff(hidden.indptr)))[: settings.n_queries - filled]
        index = Index.of(inner, sources, content, settings, seed)
        if examples is None:
            walks = _piloted(Describer(index, walks, settings), queries[: settings.n_pilot], hidden)
        describer = Describer(index, walks, settings)
        examples = examples or _room(describer, min(settings.n_queries, settings.most_folds * graph.n_nodes))
        _describe(describer, queries, hidden, examples.take(slice(filled, filled + len(queries))))
        filled, layout = filled + len(queries), describer.layout
        del index, describer, inner  # before the next fold's are made
        if filled > 0.75 * settings.n_queries:
            break
    assert examples is not None

    def network(rows: np.ndarray) -> Ranker:
        with progress.task("learning to rank"):
            return run_blas(lambda own: trained(_start(walks, layout), examples, own, settings, rng), [rows])[
                0
            ]

    rows, held = rng.permutation(filled), min(filled // 2, settings.n_validating)
    if held < _FEWEST_VALIDATING:
        return Learned(walks, network(rows), {})
    learned = Learned(walks, network(rows[held:]), {})
    learned = _validated(learned, examples.take(rows[:held]), layout.popularity, settings.n_popular)
    if learned.by_popularity or filled == settings.n_queries:
        return learned
    return learned._replace(ranker=network(rows))  # a smaller graph cannot spare the validating queries


def _start(walks: Walks, layout: Layout) -> Ranker:
    """A ranker for a graph that is too small to learn from: the walks, then the vectors and popularity."""
    weights = np.zeros(layout.width)
    weights[layout.shares] = 6 * walks.weights.ravel()
    weights[layout.cosines], weights[layout.popularity] = 0.2, 0.05
    return linear(weights, -7)


def _room(describer: Describer, count: int) -> Examples:
    inputs = allocate((count, describer.layout.width, describer.count))
    return Examples(inputs, *np.zeros((2, count, describer.count), np.float32))


def _describe(describer: Describer, queries: np.ndarray, hidden: sp.csr_array, examples: Examples) -> None:
    """Fill `examples`. A query's weight is 1 / its number of hidden links, as in the mean recall."""

    def fill(at: slice) -> None:
        candidates, examples.inputs[at] = describer(queries[at])
        own = np.repeat(np.arange(len(candidates)), describer.count)
        labels = (wanted := hidden[queries[at]])[own, candidates.ravel()].reshape(candidates.shape)
        examples.labels[at] = labels * (candidates >= 0)
        examples.weights[at] = (candidates >= 0) / np.maximum(wanted.sum(axis=1), 1)[:, None]

    run(fill, even_blocks(len(queries), BLOCK))


def _piloted(describer: Describer, queries: np.ndarray, hidden: sp.csr_array) -> Walks:
    """Weigh the walks' sums by non-negative least squares, and drop the walks that reach no hidden link."""
    walks, examples = describer.walks, _room(describer, len(queries))
    _describe(describer, queries, hidden, examples)
    if examples.labels.sum() < _FEWEST_PILOT_LINKS:
        return walks

    def moments(at: slice) -> np.ndarray:
        inputs, labels, weights = examples.take(at)
        columns = np.concatenate([inputs[:, describer.layout.shares] ** 2, labels[:, None]], axis=1)
        return ((columns * weights[:, None]) @ columns.mT).sum(axis=0, dtype=np.float64)

    total = np.sum(run_blas(moments, even_blocks(len(queries), BLOCK)), axis=0)
    gram, hits = total[:-1, :-1], total[-1, :-1]
    if not hits.any():
        return walks

    def solve(ridge: float) -> np.ndarray:
        root = np.linalg.cholesky(gram + ridge * np.eye(len(gram)))
        return nnls(root.T, np.linalg.solve(root, hits))[0].reshape(-1, SUMS)

    used = np.r_[hits.reshape(-1, SUMS).sum(axis=1)[:-1] > 0, True]
    weights = run_blas(solve, [1e-3 * gram.max()])[0][used]
    weights = (1 - _EVEN_SHARE) * weights / weights.sum() + _EVEN_SHARE / weights.size
    return Walks(walks.steps[used[:-1]], weights.astype(np.float32))


def _validated(learned: Learned, examples: Examples, popularity: int, k: int) -> Learned:
    """Fall back to popularity, unless the network's top k beat it significantly."""
    (logits,) = run_blas(lambda inputs: learned.ranker(inputs), [examples.inputs])
    best = np.argsort(np.where(examples.weights > 0, -logits, np.inf), axis=1, kind="stable")[:, :k]
    gains = examples.labels * examples.weights
    # The first candidates are the most popular nodes.
    network, popular = np.take_along_axis(gains, best, 1).sum(axis=1), gains[:, :k].sum(axis=1)
    recalls = {"network": float(network.mean()), "popularity": float(popular.mean())}
    lead = network - popular
    # A tie says nothing where popularity hardly ever hits, or where both lists hold most of the candidates.
    telling = np.count_nonzero(popular) >= _FEWEST_HITS and examples.weights[:, 2 * k].any()
    if not telling or lead.mean() > _STANDARD_ERRORS * lead.std() / np.sqrt(len(lead)):
        return learned._replace(recalls=recalls)
    weights = np.zeros(examples.inputs.shape[1])
    weights[popularity] = 1
    rate = max(gains.sum(), 1) / (np.exp(examples.inputs[:, popularity]) * examples.weights).sum()
    unused = learned.walks._replace(weights=np.zeros_like(learned.walks.weights))
    return Learned(unused, linear(weights, np.log(rate)), recalls, True)
