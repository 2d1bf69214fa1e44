"""What each stage promises, on graphs with isolated nodes, stars, several components and extreme weights."""

import pickle
from itertools import pairwise

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components
from sklearn.preprocessing import normalize

import graphzoom as gz
from graphzoom.linalg.matrices import dense
from graphzoom.plugins.registry import registered

pytestmark = pytest.mark.filterwarnings("ignore::graphzoom.GraphZoomWarning")


def awkward(seed):
    """A random part, a star, a path, a pair and isolated nodes, with weights over up to 200 decades."""
    rng = np.random.default_rng(seed)
    size, leaves, length, alone = rng.integers(4, 30, 4)
    star = np.zeros((leaves, leaves))
    star[0, 1:] = 1
    blob = np.triu(rng.random((size, size)) < rng.uniform(0.1, 0.9), 1)
    pattern = sp.block_diag([blob, star, np.eye(length, k=1), np.eye(2, k=1), np.zeros((alone, alone))])
    upper = pattern.toarray() * 10 ** (rng.uniform(-1, 1, pattern.shape) * rng.choice([0, 1, 6, 12, 100]))
    order = rng.permutation(len(upper))
    counts = rng.poisson(0.3, (len(upper), 6))
    numbers = rng.normal(size=counts.shape) * 10.0 ** rng.integers(-6, 7, 6)
    return gz.Graph((upper + upper.T)[order][:, order], [sp.csr_array(counts), numbers][rng.integers(2)])


graphs = st.integers(0, 2**32).map(awkward)


def snapshot(graph, *others):
    parts = graph.adjacency, graph.weights, graph.features
    arrays = [(part.data, part.indices, part.indptr) if sp.issparse(part) else part for part in parts]
    return pickle.dumps((arrays, graph.degrees, graph.sizes, graph.inner_weights, graph.nodes, others))


def is_simple(matrix):
    symmetric = not (matrix != matrix.T).nnz and not matrix.diagonal().any()
    return symmetric and np.isfinite(matrix.data).all() and (matrix.data > 0).all()


@settings(max_examples=8)
@given(graphs, st.booleans())
def test_every_stage_gives_valid_rows_and_leaves_its_input_unchanged(stage, graph, featured):
    graph = graph if featured else graph.with_features(None)
    y = np.arange(graph.n_nodes) % 4 - 1
    before = snapshot(graph, y)
    rows = stage(graph, y)
    assert snapshot(graph, y) == before
    assert len(rows) == graph.n_nodes and rows.dtype == np.float32 and np.isfinite(rows).all() and rows.any()
    if stage.kind == "head":
        assert rows.min() >= 0 and np.allclose(rows.sum(axis=1), 1, atol=1e-5)
    elif stage.kind in ("fusion", "coarsener") or stage.name == "auto":
        lengths = np.linalg.norm(rows, axis=1)
        assert np.allclose(lengths[(graph.neighbor_counts > 0) | (lengths > 0)], 1, atol=1e-4)


@pytest.mark.parametrize("coarsener", registered("coarsener"))
@given(graphs)
def test_levels_conserve_nodes_weight_and_features(coarsener, graph):
    hierarchy = gz.coarsen(graph, coarsener, levels=4, n_jobs=1)
    features = dense(graph.features).astype(float)
    for level, coarse in enumerate(hierarchy.levels):
        members = np.eye(coarse.n_nodes)[hierarchy.clusters(level)].T
        assert is_simple(coarse.weights) and np.array_equal(coarse.sizes, members.sum(axis=1))
        assert np.allclose(coarse.volumes, members @ graph.degrees, rtol=1e-4, atol=0)
        error = dense(coarse.features) * coarse.sizes[:, None] - members @ features
        assert (np.abs(error) <= 1e-5 * members @ np.abs(features)).all()
    for (finer, _), clusters in zip(pairwise(hierarchy.levels), hierarchy.assignments, strict=True):
        linked = finer.weights.toarray() > 0
        # The others also merge nodes that only share a neighbour.
        near = linked if coarsener in ("lamg", "simple") else linked | linked @ linked
        assert connected_components(near & np.equal.outer(clusters, clusters))[0] == clusters.max() + 1


@given(graphs, st.integers(1, 4))
def test_fusion_only_adds_a_few_links_within_components(graph, k):
    before = snapshot(graph)
    fused = gz.fuse(graph, n_neighbors=k)
    assert snapshot(graph) == before and np.array_equal(dense(fused.features), dense(graph.features))
    assert is_simple(fused.weights) and is_simple(fused.adjacency)
    added = (fused.weights - graph.weights).toarray()
    assert 0 <= added.min() <= added.max() <= 1.001 and fused.n_edges <= graph.n_edges + k * graph.n_nodes
    assert connected_components(fused.weights)[0] == connected_components(graph.weights)[0]


@given(graphs, st.floats(0.05, 1))
def test_pagerank_falls_just_short_of_the_exact_one(graph, alpha):
    before, n = snapshot(graph), graph.n_nodes
    ranks = gz.personalized_pagerank(graph, np.arange(n), alpha, 1e-4, None).toarray()
    walk = normalize(graph.weights.astype(float), "l1")
    exact = alpha * np.linalg.inv(np.eye(n) - (1 - alpha) * walk)
    assert snapshot(graph) == before and ranks.min() >= 0
    assert (ranks <= exact + 1e-4).all() and (exact - ranks <= 1e-4 * graph.degrees + 1e-4).all()


@settings(max_examples=8)
@given(graphs)
def test_scores_lie_between_zero_and_one_and_leave_their_input_unchanged(graph):
    vectors, y = gz.GraphZoom(8, n_jobs=1).fit_transform(graph), np.arange(graph.n_nodes) % 3
    before = snapshot(graph, vectors, y)
    report = gz.evaluate(vectors, y, repeats=1, n_jobs=1)
    links = gz.evaluate_links(graph, gz.GraphZoom(8, n_jobs=1), hold_out=1) if has_cycle(graph) else None
    assert snapshot(graph, vectors, y) == before
    assert (
        0 <= report["accuracy"] <= 1
        and 0 <= report["macro_f1"] <= 1
        and (not links or 0 <= links["auc"] <= 1)
    )


def has_cycle(graph):
    return graph.n_edges > graph.n_nodes - connected_components(graph.weights)[0]
