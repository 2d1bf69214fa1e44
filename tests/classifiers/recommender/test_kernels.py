"""The recommender's parts against slow twins."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_expit

import graphzoom as gz
from classifiers.recommender.candidates import SUMS, Describer, Walks
from classifiers.recommender.content import Content
from classifiers.recommender.folds import folds
from classifiers.recommender.index import Index
from classifiers.recommender.network import Examples, Ranker
from classifiers.recommender.settings import RecommenderSettings
from classifiers.recommender.sources import TABLES, LinkSources
from classifiers.recommender.tables import alike_by_links, largest, shortened


def dense(table, width):
    matrix = np.zeros((len(table.spans), width))
    for u, row in enumerate(matrix):
        nodes, values = table.row(u)
        row[nodes] = values
    assert table.totals == pytest.approx(matrix.sum(axis=1), rel=1e-5)
    return matrix


def rich_graph(directed, n=60, m=400):
    """A graph with weights, times and features."""
    rng = np.random.default_rng(0)
    columns = *rng.integers(n, size=(2, m)), rng.integers(1, 6, m), rng.integers(50, size=m)
    edges = dict(zip(("source", "target", "weight", "time"), columns, strict=True))
    return gz.as_graph(edges, rng.normal(size=(n, 5)), time="time", directed=directed)


@given(st.lists(st.sampled_from([0, 1e-30, 0.5, 0.5000001, 1, 3, 1e30]), max_size=80), st.integers(0, 90))
def test_largest_agrees_with_a_stable_sort(values, count):
    values, places = np.float32(values), np.empty(count, np.uint32)
    best = np.argsort(-values, kind="stable")[:count]
    assert places[: largest(values, count, places)].tolist() == sorted(best[values[best] > 0])


@given(st.integers(2, 40), st.floats(0, 0.6), st.integers(1, 12), st.integers(0, 99))
def test_alike_nodes_are_the_largest_entries_of_the_dense_formula(random_graph, n, density, count, seed):
    links = (random_graph(n, density, seed).adjacency > 0).astype(np.float32)
    degrees = links.sum(axis=1)
    roots = np.diag(np.maximum(degrees, 1) ** -0.5)
    exact = roots @ links.toarray() @ roots @ links.toarray() @ roots * (1 - np.eye(n))
    found = dense(alike_by_links(shortened(links, n), degrees, count), n)
    assert found == pytest.approx(exact * (found > 0), rel=1e-5)
    assert found.sum(axis=1) == pytest.approx(np.sort(exact)[:, -count:].sum(axis=1), rel=1e-5)


def test_a_long_row_keeps_the_columns_of_highest_priority():
    matrix = sp.csr_array(np.float32([[5, 1, 2, 9], [0, 3, 0, 0]]))
    assert dense(shortened(matrix, 2), 4).tolist() == [[5, 0, 0, 9], [0, 3, 0, 0]]
    assert dense(shortened(matrix, 2, np.float32([1, 4, 3, 2])), 4).tolist() == [[0, 1, 2, 0], [0, 3, 0, 0]]


def test_the_sums_of_every_walk_equal_the_matrix_products():
    graph, settings = rich_graph(True), RecommenderSettings(n_alike=8, n_candidates=64, group_size=10)
    n, sources = len(graph), LinkSources.of(graph)
    assert sources.names == ["links", "direction", "weights", "times", "features"]
    index = Index.of(graph, sources, Content.of(graph, sources, settings, 0), settings, 0)
    describer = Describer(index, Walks.even(sources.walks), settings)
    candidates, inputs = describer(np.arange(n))
    unlinked = (graph.arcs.toarray() == 0) & ~np.eye(n, dtype=bool)
    assert [sorted(row[row >= 0]) for row in candidates] == [np.flatnonzero(row).tolist() for row in unlinked]
    tables = {name: dense(table, n) for name, table in zip(TABLES, index.tables, strict=True)}
    shares, roots = np.split(inputs[:, : 2 * describer.layout.shares.stop], 2, axis=1)
    for at, (first, second) in enumerate(sources.walks):
        right = tables[second]
        left = tables[first][:, : len(right)]
        spread = right / np.maximum(right.sum(axis=1, keepdims=True), 1e-9)
        sums = left @ right, left**2 @ right**2, np.sign(left) @ np.sign(right), left @ spread
        for signal, exact in enumerate(sums, SUMS * at):
            top = np.maximum((exact * unlinked).max(axis=1, keepdims=True), 1e-20)
            own, found = np.take_along_axis(exact, candidates, 1), candidates >= 0
            assert (roots[:, signal] ** 4)[found] == pytest.approx(own[found], rel=1e-4), (first, second)
            assert (shares[:, signal] ** 2)[found] == pytest.approx((own / top)[found], rel=1e-4)


def test_the_gradients_agree_with_finite_differences():
    rng = np.random.default_rng(0)
    examples = Examples(rng.normal(size=(3, 4, 5)), rng.random((3, 5)), rng.random((3, 5)))
    ranker = Ranker(rng.normal(size=(6, 4)), rng.normal(size=(6, 1)), np.r_[1, rng.normal(size=5)])

    def loss(ranker):
        logits, (_, labels, weights) = ranker(examples.inputs), examples
        return -(weights * (labels * log_expit(logits) + (1 - labels) * log_expit(-logits))).sum()

    for name, slope in zip(Ranker._fields, ranker.gradients(examples), strict=True):
        step = 1e-7 * rng.normal(size=slope.shape)
        step[0] *= name != "output"  # the linear part's is fixed
        moved = ranker._replace(**{name: getattr(ranker, name) + step})
        assert loss(moved) - loss(ranker) == pytest.approx((slope * step).sum(), rel=1e-4)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("timed", [False, True])
def test_a_fold_never_holds_the_links_that_it_hides(directed, timed):
    graph = rich_graph(directed)
    links = graph.arcs if directed else graph.adjacency
    graph, seen = graph if timed else gz.Graph(links), 0 * links.toarray()
    for inner, labels in folds(graph, None, RecommenderSettings(), np.random.default_rng(0)):
        kept, hidden = (inner.arcs if directed else inner.adjacency).toarray(), labels.toarray() > 0
        assert not kept[hidden].any() and not seen[hidden].any() and 0.04 < hidden.sum() / links.nnz < 0.16
        assert np.array_equal(inner.adjacency.toarray(), np.maximum(kept, kept.T))
        seen += hidden
        assert np.array_equal(kept, links.toarray() * ~(seen > 0 if timed else hidden))
        if timed:
            assert inner.time_ranks.max() <= graph.time_ranks.toarray()[hidden].min()
