import numpy as np

import graphzoom as gz
from embedders.spectral import log_matrices


def test_the_log_matrix_follows_its_formula(random_graph):
    graph = gz.coarsen(random_graph(40, 0.2, 0), levels=1).coarsest
    A = graph.weights.toarray() + np.diag(graph.inner_weights)
    R = A / A.sum(axis=1, keepdims=True)
    noise = R.sum(axis=0) ** 0.75
    expected = np.log(R / (noise / noise.sum()), where=A > 0, out=np.zeros_like(R))
    matrix, transpose = log_matrices(graph)
    assert np.allclose(matrix.toarray(), expected, atol=1e-5)
    assert np.allclose(transpose.toarray(), expected.T, atol=1e-5)
