import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
import torch
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import scale

import graphzoom as gz
from embedders import DeepWalk
from graphzoom.linalg.reduction import reduce_features
from graphzoom.refinement.lowpass import LowPassRefiner
from graphzoom.refinement.mile import MILERefiner


def _filter(graph):
    matrix = graph.adjacency.toarray() / graph.unit + 0.1 * np.eye(graph.n_nodes)
    return matrix / np.sqrt(np.outer(matrix.sum(axis=1), matrix.sum(axis=1)))


@pytest.mark.parametrize("every_level", [False, True])
def test_lowpass_equals_its_closed_form(random_graph, every_level):
    hierarchy = gz.coarsen(random_graph(80, 0.05, 0), "lamg", levels=2)
    vectors = np.random.default_rng(0).normal(size=(hierarchy.coarsest.n_nodes, 5))
    (first, second), (fine, middle) = hierarchy.assignments, map(_filter, hierarchy.levels[:2])
    between = middle @ middle @ vectors[second] if every_level else vectors[second]
    result = gz.refine(hierarchy, vectors, LowPassRefiner(every_level=every_level))
    assert np.allclose(result, fine @ fine @ between[first], atol=1e-5)
    assert np.linalg.norm(result) <= np.linalg.norm(between[first])


class EvenAndOdd:
    def assign(self, graph, rng):
        return np.arange(graph.n_nodes) % 2


def test_the_filter_damps_oscillation():
    hierarchy = gz.coarsen(nx.cycle_graph(8), EvenAndOdd(), levels=1)
    result = gz.refine(hierarchy, [[2], [0]], "lowpass")
    even, odd = result[::2].mean(), result[1::2].mean()
    assert abs(even - odd) / abs(even + odd) == pytest.approx((1.9 / 2.1) ** 2)


@pytest.mark.parametrize("refiner", ["auto", "lowpass"])
@pytest.mark.parametrize("embedder", ["auto", "deepwalk"])
@pytest.mark.parametrize("seed", range(3))
def test_refinement_does_not_flatten_the_barbell(barbell, embedder, refiner, seed):
    model = gz.GraphZoom(8, embedder=embedder, refiner=refiner, levels=1, random_state=seed)
    units = model.fit_transform(barbell)
    units /= np.linalg.norm(units, axis=1, keepdims=True)
    cosines, same = units @ units.T, np.equal.outer(np.arange(12) < 6, np.arange(12) < 6)
    assert cosines[same & ~np.eye(12, dtype=bool)].mean() > cosines[~same].mean() + 0.1


def test_refine_checks_its_input_and_leaves_it_alone(barbell):
    hierarchy, vectors = gz.coarsen(barbell, levels=0), np.eye(12, dtype=np.float32)
    assert np.array_equal(gz.refine(hierarchy, vectors, "lowpass"), vectors)
    assert not np.array_equal(gz.refine(hierarchy, vectors), vectors)
    assert np.array_equal(vectors, np.eye(12))
    with pytest.raises(gz.InputError, match=r"12 nodes.*\(3, 12\)"):
        gz.refine(hierarchy, vectors[:3])


@pytest.mark.parametrize("form", [np.array, sp.csr_array])
def test_counts_are_reduced_like_scikit_learns_tf_idf(form):
    rng = np.random.default_rng(0)
    counts = (rng.random((60, 40)) < 0.2) * np.float32(1)
    expected = scale(TfidfTransformer().fit_transform(counts.astype(float)).toarray(), with_std=False)
    result, weighting = reduce_features(form(counts * rng.uniform(1, 1e6, 40).astype(np.float32)), 64, rng)
    assert weighting == "tf-idf"
    assert np.allclose(result @ result.T, expected @ expected.T, atol=1e-5)


@pytest.mark.parametrize("columns", [5, 100, 400])
def test_dense_columns_are_standardised_and_missing_rows_do_not_count(columns):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(90, 4)) @ rng.normal(size=(4, columns))
    given = np.r_[(features + 20) * 10.0 ** rng.integers(-20, 20, columns), np.zeros((30, columns))]
    result, weighting = reduce_features(given.astype(np.float32), 32, rng)
    assert weighting == "standardised" and not result[90:].any()
    assert np.allclose(result[:90] @ result[:90].T, scale(features) @ scale(features).T, atol=columns * 1e-3)


def _mile_network(graph, vectors, weights):
    matrix = graph.weights.toarray() + np.diag(graph.inner_weights).astype(float)
    matrix += 0.05 * np.diag(matrix.sum(axis=1))
    N = torch.tensor(matrix / np.sqrt(np.outer(matrix.sum(axis=1), matrix.sum(axis=1))))
    return torch.nn.functional.normalize(torch.tanh(N @ torch.tanh(N @ vectors @ weights[0]) @ weights[1]))


def test_mile_equals_its_twin_on_autograd(random_graph):
    hierarchy = gz.coarsen(random_graph(90, 0.1, 0), "mile")
    vectors = np.random.default_rng(0).normal(size=(hierarchy.coarsest.n_nodes, 6))
    start, trained = MILERefiner(epochs=0), MILERefiner(epochs=40)
    start.refine(hierarchy, vectors.astype(np.float32), None, np.random.default_rng(1))
    result = trained.refine(hierarchy, vectors.astype(np.float32), None, np.random.default_rng(1))

    weights = torch.tensor(start.weights_, dtype=torch.float64, requires_grad=True)
    expected, optimizer = (
        torch.nn.functional.normalize(torch.tensor(vectors)),
        torch.optim.Adam([weights], 1e-3),
    )
    for _ in range(40):
        optimizer.zero_grad()
        error = (expected - _mile_network(hierarchy.coarsest, expected, weights)).square().sum(dim=1).mean()
        (error + 2.5e-4 * weights.square().sum()).backward()
        optimizer.step()
    for level in (1, 0):
        expected = _mile_network(hierarchy.levels[level], expected[hierarchy.assignments[level]], weights)
    assert np.allclose(trained.weights_, weights.detach(), atol=1e-4)
    assert np.allclose(result, expected.detach(), atol=1e-3)


def test_harp_copies_and_then_trains():
    hierarchy = gz.coarsen(nx.karate_club_graph(), "harp", levels=2)
    vectors = np.random.default_rng(0).normal(size=(hierarchy.coarsest.n_nodes, 8)).astype(np.float32)
    copied = vectors[hierarchy.clusters()]
    assert np.array_equal(gz.refine(hierarchy, vectors, "harp", embedder=DeepWalk(epochs=0)), copied)
    for trainer in ("numba", "gensim"):
        trained = gz.refine(hierarchy, vectors, "harp", embedder=DeepWalk(n_walks=2, trainer=trainer))
        assert len(np.unique(trained, axis=0)) == 34
        assert np.corrcoef(trained.ravel(), copied.ravel())[0, 1] > 0.5  # a cold start would have about 0
    with pytest.raises(gz.InputError, match="none was given"):
        gz.refine(hierarchy, vectors, "harp")


@pytest.mark.parametrize("features", [False, True])
def test_the_default_refiner_neither_drowns_a_good_embedder_nor_follows_a_bad_one(communities, features):
    graph, classes = communities(features)

    def knowing(coarse, width, rng):
        """Knows a class of each coarse node that neither the edges nor the features tell."""
        return np.eye(width)[np.arange(coarse.n_nodes) % 3]

    def score(model, labels):
        return gz.evaluate(model.embedding_, labels, per_class=20, repeats=2, clustering=False)["accuracy"]

    good = gz.GraphZoom(64, embedder=knowing, levels=1).fit(graph)
    hidden = good.hierarchy_.clusters() % 3
    noise = gz.GraphZoom(64, embedder=lambda coarse, width, rng: rng.normal(size=(coarse.n_nodes, width)))
    default = gz.GraphZoom(64).fit(graph)
    assert score(good, hidden) > 0.8 > 0.4 > score(default, hidden)
    assert score(noise.fit(graph), classes) > score(default, classes) - 0.01


def test_an_embedder_of_no_weight_leaves_the_cosines_of_the_default(communities):
    graph = communities(features=True)[0]
    default = gz.GraphZoom(32).fit_transform(graph)[:200]
    joined = (
        gz.GraphZoom(32, embedder="prone").set_params(refiner__embedder_weight=0).fit_transform(graph)[:200]
    )
    assert np.allclose(joined @ joined.T, default @ default.T, atol=0.02)
