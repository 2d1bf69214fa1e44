"""The default uses direction, roles, types and amounts, and tells near neighbours apart."""

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression, RidgeCV

import graphzoom as gz
from graphzoom.default import node_roles, with_even_relations


def _vectors(*data, **more):
    return gz.GraphZoom().fit_transform(gz.Graph(*data, **more))


def _accuracy(vectors, labels, share=0.2):
    known = np.random.default_rng(0).random(len(labels)) < share
    model = LogisticRegression(C=10, max_iter=300).fit(vectors[known], labels[known])
    return model.score(vectors[~known], labels[~known])


def _matrix(sources, targets, n, weights=1.0):
    return sp.csr_array((np.broadcast_to(weights, len(sources)), (sources, targets)), (n, n))


def _nearest(vectors, k):
    return np.argpartition(2 * np.eye(len(vectors), dtype="f") - vectors @ vectors.T, k)[:, :k]


def _ring(n):
    return gz.as_graph(nx.cycle_graph(n)).adjacency


def test_classes_that_differ_only_in_how_much_flows_out_are_found():
    rng, labels = np.random.default_rng(0), np.arange(2000) % 2
    ends = rng.integers(2000, size=(2, 12_000))
    turned = labels[ends[0]] < labels[ends[1]]
    arcs = _matrix(*np.where(turned, ends[::-1], ends), 2000)
    assert _accuracy(_vectors(arcs), labels) > 0.9 > 0.6 > _accuracy(_vectors(arcs + arcs.T), labels)


@pytest.mark.parametrize("columns", [3, 200])
def test_direction_is_still_found_beside_features_that_follow_communities(columns):
    rng, labels, groups = np.random.default_rng(0), np.arange(2000) % 2, np.arange(2000) // 100
    first = rng.integers(2000, size=12_000)
    ends = np.array([first, groups[first] * 100 + rng.integers(100, size=12_000)])
    arcs = _matrix(*np.where(labels[ends[0]] < labels[ends[1]], ends[::-1], ends), 2000)
    features = rng.normal(size=(20, columns))[groups] + rng.normal(size=(2000, columns))
    assert _accuracy(_vectors(arcs, features), labels) > 0.85


def test_classes_that_differ_only_in_whom_they_point_to_are_found():
    """Each class points to one half of the hubs, and is pointed to by the other. So all degrees are alike."""
    rng, labels = np.random.default_rng(0), np.arange(2000) % 2
    nodes, hubs = np.repeat(np.arange(2000), 8), rng.integers(40, size=16_000)
    ends = np.array([nodes, 2000 + hubs])
    arcs = _matrix(*np.where(labels[nodes] == hubs % 2, ends, ends[::-1]), 2040)
    model = gz.GraphZoom().fit(arcs)
    assert _accuracy(model.embedding_.vectors[:2000], labels) > 0.95
    assert _accuracy(_vectors(arcs + arcs.T)[:2000], labels) < 0.6
    columns = dict(part.split()[::-1] for part in model.choices_["columns"].split(" + "))
    assert [*columns] == ["smooth", "targets", "sources", "signature", "roles"]
    assert sum(map(int, columns.values())) == 128


@given(st.integers(2, 30), st.floats(0.05, 0.9), st.integers(0, 2**32))
def test_roles_equal_their_definition(n, density, seed):
    rng = np.random.default_rng(seed)
    dense = (rng.random((n, n)) < density) * rng.uniform(1, 9, (n, n)) * (1 - np.eye(n))
    dense[0, 1], dense[1, 0] = 2, 3
    graph, linked = gz.Graph(dense), dense > 0
    roles = node_roles(graph)
    expected = {
        "log arcs out": np.log1p(linked.sum(axis=1)),
        "log weight in": np.log1p(dense.sum(axis=0) / graph.unit),
        "log mutual arcs": np.log1p((linked & linked.T).sum(axis=1)),
    }
    for side, name, matrix in [
        ("targets", "log weight in", linked),
        ("sources", "mean of targets: log weight in", linked.T),
    ]:
        expected[f"mean of {side}: {name}"] = matrix @ expected[name] / np.maximum(matrix.sum(axis=1), 1)
    for name, column in expected.items():
        assert np.allclose(roles.values[:, roles.names.index(name)], column, atol=1e-5), name


def test_node_types_can_be_read_from_the_vectors():
    adjacency, types = gz.as_graph(nx.gnm_random_graph(1500, 6000, 0)).adjacency, np.arange(1500) % 3
    vectors, marks = _vectors(adjacency, node_types=np.array([*"abc"])[types]), np.eye(3)[types]
    assert RidgeCV([1e-3]).fit(vectors[::2], marks[::2]).score(vectors[1::2], marks[1::2]) > 0.95


def test_a_rare_relation_is_not_drowned_by_a_common_one():
    rng, labels = np.random.default_rng(0), np.arange(2000) % 4
    first = rng.integers(2000, size=3000)
    relations = {
        "rare": _matrix(first, rng.integers(500, size=3000) * 4 + labels[first], 2000),
        "common": _matrix(*rng.integers(2000, size=(2, 12_000)), 2000),
    }
    relations = {name: gz.Graph(each + each.T > 0).adjacency for name, each in relations.items()}
    graph = gz.Graph(relations["rare"].maximum(relations["common"]), relations=relations)
    even = with_even_relations(graph, 8).weights
    assert (even * relations["rare"]).sum() == pytest.approx((even * relations["common"]).sum(), rel=0.05)
    assert (
        _accuracy(gz.GraphZoom().fit_transform(graph), labels)
        > _accuracy(_vectors(graph.adjacency), labels) + 0.05
    )


@pytest.mark.parametrize("n", [6, 10, 50, 500])
def test_the_nearest_node_on_a_path_is_a_neighbour(n):
    nearest = _nearest(gz.GraphZoom().fit_transform(nx.path_graph(n)), 1)[:, 0]
    assert np.mean(abs(nearest - np.arange(n)) == 1) >= 0.9


@pytest.mark.parametrize("columns", [31, 32, 40, 400])
def test_mostly_zero_amounts_keep_their_size_at_any_number_of_columns(columns):
    rng = np.random.default_rng(0)
    amounts = (
        (rng.random((2000, columns)) < 0.2) * rng.random((2000, columns)) * rng.uniform(1, 1000, (2000, 1))
    )
    totals = amounts.sum(axis=1)
    assert _accuracy(_vectors(_ring(2000), amounts), totals > np.median(totals)) > 0.9


def test_a_nodes_own_few_numbers_survive_smoothing():
    rng, adjacency = np.random.default_rng(0), gz.as_graph(nx.grid_2d_graph(40, 40)).adjacency
    noise = rng.normal(size=(1600, 4))
    features = noise + adjacency @ noise / 4
    vectors = _vectors(adjacency, features)
    assert (
        RidgeCV([0.01, 0.1, 1]).fit(vectors[::2], features[::2]).score(vectors[1::2], features[1::2]) > 0.85
    )


def test_random_columns_leave_a_trees_nodes_near_their_own_branch():
    rng, branches = np.random.default_rng(0), np.arange(5461)
    for _ in range(6):
        branches = np.where(branches > 4, (branches - 1) // 4, branches)
    columns = np.c_[
        rng.integers(20, 65, 5461), rng.exponential(5, 5461), np.eye(6)[rng.integers(6, size=5461)]
    ]
    vectors = _vectors(gz.as_graph(nx.balanced_tree(4, 6)).adjacency, columns)
    assert np.mean(branches[_nearest(vectors, 10)] == branches[:, None]) > 0.9


def test_a_width_beyond_the_number_of_nodes_gives_unit_rows():
    graph = gz.as_graph(nx.planted_partition_graph(3, 30, 0.4, 0.02, 0))
    for each in graph, graph.with_features(np.random.default_rng(0).random((90, 5))):
        vectors = gz.GraphZoom(1024).fit_transform(each)
        assert vectors.shape == (90, 1024) and np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
        assert _accuracy(vectors, np.arange(90) // 30, 0.5) > 0.9
