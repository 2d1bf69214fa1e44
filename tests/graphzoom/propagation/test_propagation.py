import tracemalloc

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import graphzoom as gz
from graphzoom.propagation import (
    exact_pagerank,
    hop_stack,
    pagerank_coefficients,
    polynomial,
    transition,
)
from graphzoom.runtime.workspace import mapping_of

seeds = st.integers(0, 10_000)


def dense_operator(graph, r, loops=0):
    matrix = graph.weights.toarray().astype(float) + loops * np.eye(graph.n_nodes)
    degrees = np.where(matrix.sum(1) > 0, matrix.sum(1), 1)
    return degrees[:, None] ** (r - 1) * matrix * degrees**-r


def closed_form(operator, alpha):
    return alpha * np.linalg.inv(np.eye(len(operator)) - (1 - alpha) * operator)


@pytest.mark.parametrize(
    ("edges", "expected"), [("h-x:3 h-y:1", [2 / 3, 1 / 4, 1 / 12]), ("a-b b-c", [7 / 12, 1 / 3, 1 / 12])]
)
def test_pagerank_has_the_values_worked_by_hand(build, edges, expected):
    graph = build(edges)
    pushed = gz.personalized_pagerank(graph, [0], alpha=0.5, epsilon=1e-6).toarray()[0]
    exact = exact_pagerank(transition(graph, "col"), np.eye(3, 1, dtype="f"), 0.5)[:, 0]
    assert pushed == pytest.approx(expected, abs=1e-4)
    assert exact == pytest.approx(expected, abs=1e-6)


def test_pagerank_stays_within_its_component(build):
    graph = build("a-b b-c u-v", "p a b q c r u v")
    exact = exact_pagerank(transition(graph, "col"), np.eye(8, dtype="f"), 0.25).T
    for ranks in (exact, gz.personalized_pagerank(graph, range(8), normalization="sym").toarray()):
        assert [np.flatnonzero(ranks[row]).tolist() for row in (0, 3, 5, 6)] == [[0], [3], [5], [6, 7]]


@given(seeds, st.sampled_from([0.05, 0.25, 1]), st.sampled_from([1e-2, 1e-4]))
def test_push_falls_short_by_at_most_epsilon_times_the_degree(random_graph, seed, alpha, epsilon):
    graph = random_graph(30, 0.1, seed)
    pushed = gz.personalized_pagerank(graph, np.arange(30), alpha, epsilon, top_k=None).toarray()
    gap = closed_form(dense_operator(graph, 0), alpha) - pushed
    assert (gap > -1e-6).all() and (gap <= epsilon * graph.degrees + 1e-6).all()


@given(seeds, st.sampled_from([("row", 0), ("sym", 0.5), ("col", 1)]))
def test_each_normalisation_is_the_pagerank_of_its_operator(random_graph, seed, kind):
    graph = random_graph(20, 0.2, seed)
    expected = closed_form(dense_operator(graph, kind[1]), 0.25)
    pushed = gz.personalized_pagerank(graph, np.arange(20), epsilon=1e-9, normalization=kind[0])
    assert np.allclose(pushed.toarray(), expected, atol=1e-5)
    assert np.allclose(
        exact_pagerank(transition(graph, kind[0]), np.eye(20, dtype="f"), 0.25), expected, atol=1e-5
    )


@given(seeds, st.integers(1, 12))
def test_the_top_entries_are_chosen_before_they_are_rescaled(random_graph, seed, k):
    graph = random_graph(40, 0.15, seed)
    every = gz.personalized_pagerank(graph, [3, 7, 3], top_k=None).toarray()
    top = gz.personalized_pagerank(graph, [3, 7, 3], top_k=k)
    assert np.array_equal(np.sort(top.toarray())[:, -k:], np.sort(every)[:, -k:])
    assert np.diff(top.indptr).max() <= k
    assert np.array_equal(
        gz.personalized_pagerank(graph, [3, 7, 3], top_k=k, normalization="col").indices, top.indices
    )


def test_the_thread_count_changes_no_bit_of_pagerank(random_graph):
    graph = random_graph(900, 0.01, 0)
    one, two = (gz.personalized_pagerank(graph, np.arange(900), n_jobs=jobs) for jobs in (1, 2))
    assert np.array_equal(one.data, two.data) and np.array_equal(one.indices, two.indices)


def test_a_hub_costs_no_more_than_its_edges():
    n = 50_001
    spokes = sp.coo_array((np.ones(n - 1), (np.zeros(n - 1, int), np.arange(1, n))), shape=(n, n))
    graph = gz.Graph(spokes + spokes.T)
    gz.personalized_pagerank(graph, [1])
    tracemalloc.start()
    ranks = gz.personalized_pagerank(graph, np.arange(101))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6 and (ranks.diagonal() >= 0.25).all()


def test_pagerank_takes_sources_by_name_and_refuses_bad_settings(barbell):
    by_name, by_row = (gz.personalized_pagerank(barbell, rows) for rows in (["r1"], [barbell.index("r1")]))
    assert (by_name != by_row).nnz == 0
    assert gz.personalized_pagerank(barbell, []).shape == (0, 12)
    for culprit, settings in {
        "12": {"rows": [12]},
        "-1": {"rows": [-1]},
        "'zed'": {"rows": ["zed"]},
        "row numbers": {"rows": [0.5]},
        "alpha": {"alpha": 0},
        "epsilon": {"epsilon": 0},
        "top_k": {"top_k": 0},
    }.items():
        with pytest.raises(gz.InputError, match=culprit):
            gz.personalized_pagerank(barbell, **{"rows": [0]} | settings)


@given(seeds, st.integers(0, 12), st.integers(1, 11))
def test_power_iteration_converges_at_the_documented_rate(random_graph, seed, steps, width):
    graph, alpha = random_graph(25, 0.2, seed), 0.2
    start = np.random.default_rng(seed).normal(size=(25, width)).astype("f")
    operator = dense_operator(graph, 0.5, loops=1)
    slow, exact = start, closed_form(operator, alpha) @ start
    for _ in range(steps):
        slow = (1 - alpha) * operator @ slow + alpha * start
    fast = polynomial(transition(graph, loops=1), start, pagerank_coefficients(alpha, steps))
    assert np.allclose(fast, slow, atol=1e-5)
    assert np.linalg.norm(fast - exact) <= (1 - alpha) ** steps * np.linalg.norm(start - exact) + 1e-5


def test_pagerank_keeps_the_root_of_the_degrees(random_graph):
    graph = random_graph(25, 0.2, 1)
    root = np.sqrt(graph.degrees + 1)[:, None]
    assert np.allclose(exact_pagerank(transition(graph, loops=1), root, 0.1), root, atol=1e-5)


@pytest.mark.parametrize("memory", ["1TB", "1MB"])
def test_a_hop_stack_holds_the_powers_in_memory_or_on_disk(random_graph, memory):
    graph, block = random_graph(25, 0.2, 2), np.random.default_rng(0).random((25, 20_000), "f")
    before = block.copy()
    with gz.resources(memory):
        stack = hop_stack([transition(graph, "row")], block, 4, np.array([9, 2]))
    powers = [np.linalg.matrix_power(dense_operator(graph, 0), k) @ before for k in range(5)]
    assert np.allclose(stack[0], np.array(powers)[:, [9, 2]], atol=1e-5)
    assert (mapping_of(stack) is not None) == (memory == "1MB") and np.array_equal(block, before)
