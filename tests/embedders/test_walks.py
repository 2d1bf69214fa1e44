import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

import graphzoom as gz
from embedders import DeepWalk, random_walks
from embedders.alias import alias_tables
from embedders.word2vec.corpus import Corpus


@given(st.lists(st.floats(2**-20, 2**20, width=32), min_size=1, max_size=30))
def test_an_alias_table_holds_the_exact_distribution(weights):
    weights, n = np.array(weights, np.float32), len(weights)
    slots = alias_tables(np.array([0, n]), np.arange(n, dtype=np.int32), weights)
    mass = np.bincount(slots["first"], slots["chance"], n) + np.bincount(
        slots["second"], 1 - slots["chance"], n
    )
    assert np.allclose(mass / n, weights / weights.sum(), atol=1e-6)


def test_walks_follow_heavier_edges_more_often(build):
    walks = random_walks(build("h-x:3 h-y:1"), [0] * 20_000, 2)
    assert (walks[:, 1] == 1).mean() == pytest.approx(0.75, abs=0.02)


@pytest.mark.parametrize("weighted", [True, False])
@pytest.mark.parametrize(("p", "q"), [(1, 1), (0.5, 2), (4, 0.25), (0.02, 1), (30, 30), (1, 20)])
def test_second_order_frequencies_follow_the_formula(build, p, q, weighted):
    graph = build("a-b:2 b-c:1 a-c:3 c-d:0.5 d-e:2 c-e:1 b-d:4 e-f:1")
    graph = graph if weighted else gz.Graph(graph.adjacency > 0)
    A = graph.adjacency.toarray()
    bias = np.where(np.eye(6), 1 / p, np.where(A > 0, 1, 1 / q))
    second = A[None] * bias[:, None]
    expected = (A / A.sum(axis=1, keepdims=True))[..., None] * second / second.sum(axis=2, keepdims=True)
    seen = np.zeros((6, 6, 6))
    np.add.at(seen, tuple(random_walks(graph, np.repeat(range(6), 30_000), 3, p=p, q=q).T), 1)
    assert not seen[expected == 0].any()
    assert chisquare(seen[expected > 0], 30_000 * expected[expected > 0]).pvalue > 1e-3


@pytest.mark.parametrize(("p", "q"), [(1e4, 1e4), (1e-3, 30), (0.01, 0.5), (50, 0.1)])
def test_steps_out_of_a_hub_follow_the_formula(p, q):
    weights = np.zeros((300, 300))
    weights[0, 1:], weights[1, 2:4] = np.random.default_rng(0).uniform(0.2, 2, 299), 0.1
    walks = random_walks(weights + weights.T, [1] * 100_000, 3, p=p, q=q)
    seen = np.bincount(walks[walks[:, 1] == 0, 2], minlength=300)
    expected = weights[0] * np.r_[0, 1 / p, 1, 1, np.full(296, 1 / q)]
    seen, expected = (np.add.reduceat(each, [1, 2, 3, 4, 150]) for each in (seen, expected))
    assert chisquare(seen, expected / expected.sum() * seen.sum()).pvalue > 1e-3


@pytest.mark.parametrize(("p", "q"), [(1, 1), (0.5, 2), (0.02, 1), (30, 30), (4, 0.1)])
def test_directed_walks_follow_the_arcs_by_the_formula(p, q):
    rng = np.random.default_rng(0)
    A = np.maximum((rng.random((6, 6)) < 0.4) * rng.uniform(1, 4, (6, 6)), np.roll(np.eye(6), 1, axis=1))
    np.fill_diagonal(A, 0)
    second = A[None] * np.where(np.eye(6), 1 / p, np.where(A > 0, 1, 1 / q))[:, None]
    expected = (A / A.sum(axis=1, keepdims=True))[..., None] * second / second.sum(axis=2, keepdims=True)
    seen = np.zeros((6, 6, 6))
    np.add.at(seen, tuple(random_walks(A, np.repeat(range(6), 30_000), 3, p=p, q=q, directed=True).T), 1)
    assert not seen[expected == 0].any()
    assert chisquare(seen[expected > 0], 30_000 * expected[expected > 0]).pvalue > 1e-3


@pytest.mark.parametrize("q", [1, 3])
def test_a_directed_walk_stops_where_no_arc_leaves(q):
    walks = random_walks(np.eye(3, k=1), range(3), 4, q=q, directed=True)
    assert walks.tolist() == [[0, 1, 2, -1], [1, 2, -1, -1], [2, -1, -1, -1]]


@pytest.mark.parametrize("levels", [0, 1])
def test_deepwalk_along_arcs_finds_communities_that_have_dead_ends(levels):
    arcs = sp.triu(nx.to_scipy_sparse_array(nx.planted_partition_graph(3, 100, 0.2, 0.003, 0)))
    models = (
        gz.GraphZoom(
            16, embedder=DeepWalk(n_walks=60, walk_length=20, directed=each), refiner="lowpass", levels=levels
        )
        for each in (True, False)
    )
    along, across = (model.fit_transform(arcs) for model in models)
    assert not np.array_equal(along, across) and gz.evaluate(along, np.arange(300) // 100)["accuracy"] > 0.8


def test_no_walk_crosses_a_zero_weight(build):
    assert random_walks(build("a-b:1 b-c:0"), length=4, q=2).tolist() == [
        [0, 1, 0, 1],
        [1, 0, 1, 0],
        [2, -1, -1, -1],
    ]
    with pytest.raises(gz.InputError, match="row numbers"):
        random_walks(build("a-b"), [2])


def test_the_corpus_is_the_same_in_batches_of_any_size():
    network = nx.karate_club_graph()
    network.add_node("alone")
    corpus = Corpus(gz.as_graph(network), 3, 7, 0.5, 2, np.random.default_rng(0))
    small, large = (np.concatenate(list(corpus.batches(size))) for size in (5, 1000))
    assert np.array_equal(small, large)
    assert np.bincount(small[:, 0]).tolist() == [3] * 34
    assert np.array_equal(corpus.counts(), np.bincount(small.ravel(), minlength=35))
