import networkx as nx
import numpy as np
import pytest
from scipy.linalg import expm

import graphzoom as gz
from embedders import NetMF, ProNE
from embedders.factorization.log_matrix import log_matrices


def test_the_log_matrix_follows_its_formula(random_graph):
    graph = gz.coarsen(random_graph(40, 0.2, 0), levels=1).coarsest
    A = graph.weights.toarray() + np.diag(graph.inner_weights)
    R = A / A.sum(axis=1, keepdims=True)
    noise = R.sum(axis=0) ** 0.75
    expected = np.log(R / (noise / noise.sum()), where=A > 0, out=np.zeros_like(R))
    matrix, transpose = log_matrices(graph)
    assert np.allclose(matrix.toarray(), expected, atol=1e-5)
    assert np.allclose(transpose.toarray(), expected.T, atol=1e-5)


def _root_gram(matrix, rank):
    """The Gram matrix of UΣ^½, which does not depend on signs or rotations."""
    left, values, _ = np.linalg.svd(matrix)
    return left[:, :rank] * values[:rank] @ left[:, :rank].T


def _deepwalk_matrix(graph, window, negatives=1):
    A = graph.adjacency.toarray()
    R = A / A.sum(axis=1, keepdims=True)
    return (
        sum(np.linalg.matrix_power(R, r + 1) for r in range(window))
        / A.sum(axis=1)
        * A.sum()
        / negatives
        / window
    )


def test_exact_netmf_follows_its_formula(random_graph):
    graph, model = random_graph(300, 0.05, 0), NetMF(window=3, negatives=0.5)
    expected = np.log(np.maximum(_deepwalk_matrix(graph, 3, 0.5), 1))
    assert np.allclose(model.matrix(graph), expected, atol=1e-4)
    vectors = model.embed(graph, 128, np.random.default_rng(0))
    assert np.allclose((vectors**2).sum(axis=0), np.linalg.svd(expected, compute_uv=False)[:128], rtol=0.01)


def test_all_eigenpairs_give_the_positive_part_of_the_deepwalk_matrix(random_graph):
    graph = random_graph(40, 0.3, 0)
    roots = np.sqrt(graph.degrees)
    values, axes = np.linalg.eigh(_deepwalk_matrix(graph, 5) * np.outer(roots, roots))
    factor = NetMF(window=5, rank=40).factor(graph, np.random.default_rng(0))
    assert np.allclose(factor @ factor.T, axes * values.clip(0) @ axes.T / np.outer(roots, roots), atol=1e-3)


def test_large_netmf_agrees_with_the_exact_one():
    graph = gz.as_graph(nx.planted_partition_graph(10, 500, 0.03, 0.0002, seed=0))
    exact, large = (
        NetMF(exact_limit=limit).embed(graph, 10, np.random.default_rng(0))[::10] for limit in (5000, 0)
    )
    assert np.linalg.norm(large @ large.T - exact @ exact.T) < 0.15 * np.linalg.norm(exact @ exact.T)


@pytest.mark.parametrize(("mu", "theta"), [(0.2, 0.5), (1, 2), (0, 4)])
def test_the_prone_filter_is_a_matrix_exponential(random_graph, mu, theta):
    graph, identity = random_graph(30, 0.2, 0), np.eye(30)
    A = graph.weights.toarray() + identity
    B = identity - A / A.sum(axis=1, keepdims=True) - mu * identity
    expected = A @ (identity - expm(-theta * (B @ B / 2 - identity)))
    result = ProNE(mu, theta, order=20).propagate(graph, identity.astype(np.float32))
    assert np.abs(result - expected).max() < 1e-3 * np.abs(expected).max()


def test_prone_equals_its_dense_twin(random_graph):
    graph = random_graph(30, 0.3, 0)
    left, values, _ = np.linalg.svd(log_matrices(graph)[0].toarray())
    first = left[:, :8] * np.sqrt(values[:8])
    first = (first / np.linalg.norm(first, axis=1, keepdims=True)).astype(np.float32)
    expected = _root_gram(ProNE().propagate(graph, first), 8)
    vectors = ProNE().embed(graph, 8, np.random.default_rng(0))
    assert np.allclose(vectors @ vectors.T, expected / np.sqrt(np.outer(*[np.diag(expected)] * 2)), atol=1e-3)
