import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import graphzoom as gz


class Thirds:
    def assign(self, graph, rng):
        return np.arange(graph.n_nodes) % 3


def _slow_links(features, clusters, k):
    links = np.zeros((len(features),) * 2)
    for u, x in enumerate(features):
        others = [v for v in np.flatnonzero(clusters == clusters[u]) if v != u]
        for v in sorted(others, key=lambda v: ((features[v] - x) ** 2).sum())[:k]:
            if x @ features[v]:
                links[u, v] = links[v, u] = (
                    abs(x @ features[v]) / np.linalg.norm(x) / np.linalg.norm(features[v])
                )
    return links


@given(st.integers(4, 40), st.integers(1, 10), st.sampled_from([np.array, sp.csr_array]), st.floats(0.1, 3))
def test_fusion_equals_its_slow_twin(n, k, form, beta):
    features = np.random.default_rng(n).integers(-1, 2, (n, 4)) * 1.0  # many ties, and some zero rows
    graph = gz.Graph(5 * nx.to_scipy_sparse_array(nx.path_graph(n)), form(features))
    fused = gz.fuse(graph, n_neighbors=k, beta=beta, coarsener=Thirds(), search_levels=1)
    links = beta * _slow_links(features, np.arange(n) % 3, k)
    assert np.allclose((fused.adjacency - graph.adjacency).toarray(), 5 * links, atol=1e-5)
    assert np.allclose(fused.degrees, graph.degrees + links.sum(axis=1), atol=1e-5)


def test_empty_rows_get_no_links_in_either_form(build):
    features = np.array([[1, 0], [0, 0], [0, 0], [0, 1]])
    graphs = [build("a-b b-c c-d d-a", features=form(features)) for form in (np.array, sp.csr_array)]
    for graph in graphs:
        assert np.array_equal(gz.fuse(graph).adjacency.toarray(), graph.adjacency.toarray())
    dense, sparse = (gz.GraphZoom(8, fusion=True).fit_transform(graph) for graph in graphs)
    assert np.array_equal(dense, sparse) and np.isfinite(dense).all()


def test_no_features_or_no_weight_changes_nothing(barbell):
    assert gz.fuse(barbell) is barbell
    assert (gz.fuse(barbell.with_features(np.ones(12)), beta=0).adjacency != barbell.adjacency).nnz == 0


def test_the_neighbour_count_is_capped(build):
    fused = gz.fuse(build("a-b", features=[[1, 0], [1, 1]]), n_neighbors=10)
    assert fused.adjacency[0, 1] == pytest.approx(1 + 0.5**0.5)


def test_a_hub_adds_at_most_k_links_per_node_and_they_are_good_ones():
    features = np.random.default_rng(0).normal(size=(50_001, 8))
    star = gz.Graph(nx.to_scipy_sparse_array(nx.star_graph(50_000)), features)
    links = sp.triu(gz.fuse(star).adjacency - star.adjacency)
    assert 50_001 <= links.nnz <= 2 * 50_001
    assert links.data.mean() > 0.7  # random pairs have about 0.3


def test_principal_components_find_neighbours_that_one_large_column_hides():
    rng, classes = np.random.default_rng(0), np.arange(240) // 60
    features = np.c_[
        1e4 * rng.random(240), np.eye(4)[classes].repeat(10, axis=1) + rng.normal(0, 0.3, (240, 40))
    ]
    graph = gz.Graph(nx.to_scipy_sparse_array(nx.path_graph(240)), features)

    def agreement(**settings):
        fused = gz.fuse(graph, coarsener=Thirds(), search_levels=1, **settings)
        first, second = (fused.adjacency - graph.adjacency).nonzero()
        return (classes[first] == classes[second]).mean()

    assert agreement() < 0.4 and agreement(search_width=3) == 1
    with pytest.raises(gz.InputError, match="search_width"):
        gz.fuse(graph, search_width=0)


@pytest.mark.parametrize("unit", [1, 37.5])
def test_a_fused_directed_graph_has_its_links_both_ways_and_can_be_saved(tmp_path, unit):
    rng = np.random.default_rng(0)
    graph = gz.Graph(unit * (rng.random((60, 60)) < 0.05), rng.random((60, 4)))
    fused = gz.fuse(graph)
    assert fused.n_edges > graph.n_edges and not (fused.arcs.maximum(fused.arcs.T) != fused.adjacency).nnz
    gz.coarsen(fused, levels=1).save(tmp_path / "levels.npz")
    gz.GraphZoom(8, fusion=True).fit(graph).save(tmp_path / "model.npz")
    assert not (gz.Hierarchy.load(tmp_path / "levels.npz").finest.arcs != fused.arcs).nnz
    assert gz.GraphZoom.load(tmp_path / "model.npz").hierarchy_.finest.arcs.nnz > graph.arcs.nnz
