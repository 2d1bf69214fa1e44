import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

from graphzoom.linalg import gram, leading_subspace, normalized, product, random_block, smooth, times, whiten
from graphzoom.linalg.projection import Projection
from graphzoom.linalg.reduction import reduce_features
from graphzoom.linalg.reordering import renumbered, transposed
from graphzoom.linalg.whitening import denoising_gains


@given(st.integers(1, 40), st.integers(1, 300), st.floats(0, 1), st.sampled_from([np.int32, np.int64]))
def test_product_equals_the_dense_product(n, width, density, kind):
    rng = np.random.default_rng(n * width)
    matrix, block = sp.random_array((n, 17), density=density, rng=rng).tocsr(), rng.normal(size=(17, width))
    matrix.indptr, matrix.indices = matrix.indptr.astype(kind), matrix.indices.astype(kind)
    assert np.allclose(product(matrix, block), matrix.toarray() @ block, atol=1e-5)


@given(st.integers(0, 11), st.integers(1, 70), st.integers(1, 70))
def test_a_projection_equals_the_dense_product(n, given_width, width):
    rng = np.random.default_rng(n * width)
    rows, matrix = rng.normal(size=(n, given_width)), rng.normal(size=(given_width, width))
    assert np.allclose(Projection(matrix)(rows), rows @ matrix, atol=1e-4)


@given(st.integers(1, 40), st.integers(1, 40), st.floats(0, 1))
def test_reordered_matrices_equal_those_of_scipy(n, columns, density):
    rng = np.random.default_rng(n * columns)
    matrix, square = (sp.random_array((n, k), density=density, rng=rng, format="csr") for k in (columns, n))
    rows = rng.permutation(n).astype(np.int32)
    results = transposed(matrix), renumbered(square, rows, np.argsort(rows).astype(np.int32))
    for result, expected in zip(results, (matrix.T, square[rows][:, rows]), strict=True):
        assert result.has_canonical_format and np.array_equal(result.toarray(), expected.toarray())


def test_words_scaled_in_pieces_give_the_same_components(monkeypatch):
    words = sp.random_array((500, 90), density=0.03, rng=0, dtype="f", format="csr").sign()
    whole = reduce_features(words, 32, np.random.default_rng(0))[0]
    monkeypatch.setattr("graphzoom.linalg.reordering._PIECE", 100)
    assert np.array_equal(reduce_features(words, 32, np.random.default_rng(0))[0], whole)


def test_products_over_many_blocks_equal_the_dense_ones():
    rng = np.random.default_rng(0)
    matrix, block = sp.random_array((5000, 5000), density=0.01, rng=rng).tocsr(), random_block(5000, 136, rng)
    exact = block.astype(float)
    assert np.allclose(product(matrix, block), matrix @ exact, atol=1e-4)
    assert np.allclose(gram(block), exact.T @ exact, atol=1e-2)
    assert np.allclose(times(block, exact[:136], out=block), exact @ exact[:136], atol=1e-4)
    assert abs(exact.mean()) < 0.01 and abs(exact.var() - 1 / 3) < 0.01
    with pytest.raises(ValueError, match="cannot multiply"):
        product(matrix, block[1:])


@given(st.integers(1, 20), st.floats(0, 1), st.floats(0.05, 2))
def test_the_filter_is_symmetric_stable_and_keeps_its_leading_vector(random_graph, n, density, sigma):
    graph = random_graph(n, density, n)
    operator = normalized(graph.weights, graph.degrees, sigma)
    dense, root = operator.toarray(), np.sqrt(graph.degrees + sigma)
    assert np.allclose(dense, (graph.weights.toarray() + sigma * np.eye(n)) / np.outer(root, root), atol=1e-6)
    assert np.allclose(dense @ root, root, atol=1e-5)
    assert np.linalg.eigvalsh(dense).min() > -1
    block, clusters = np.random.default_rng(n).normal(size=(3, 5)), np.arange(n) % 3
    expected = np.linalg.matrix_power(dense, 3) @ block[clusters]
    assert np.allclose(smooth(operator, block, 3, clusters), expected, atol=1e-5)


@pytest.mark.parametrize("values", [0.8 ** np.arange(60), np.r_[300, np.ones(7), np.zeros(52)]])
def test_the_leading_subspace_has_the_leading_singular_values(values):
    rng = np.random.default_rng(0)
    left, right = (np.linalg.qr(rng.normal(size=(n, 60)))[0] for n in (200, 90))
    matrix = (left * values @ right.T).astype(np.float32)
    result = leading_subspace(matrix.__matmul__, matrix.T.__matmul__, 90, 16, 3, rng)
    assert np.allclose(np.linalg.svd(result, compute_uv=False)[:8], values[:8], rtol=0.02)


@pytest.mark.parametrize("power", [0, 0.5])
def test_whitening_follows_its_formula_and_leaves_zero_rows_zero(power):
    block = np.random.default_rng(0).normal(1, np.arange(1, 7), (300, 6)).astype(np.float32)
    centered = block - block.mean(axis=0)
    left, values, _ = np.linalg.svd(centered, full_matrices=False)
    expected = (left * values / np.hypot(values, np.median(values)) ** power)[:, :4]
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    result = whiten(np.r_[block, np.zeros((9, 6), np.float32)], 4, power, directions=False)
    assert np.allclose(np.abs(result[:300]), np.abs(expected), atol=1e-3)
    assert not result[300:].any()


def test_partial_whitening_equalises_strong_components_and_keeps_weak_ones_in_order():
    sizes = 0.9 ** np.arange(64)
    after = sizes * denoising_gains(24, 2, 10_000)(sizes)
    assert after[8] > 0.9 * after[0] and after[40] < 0.05 * after[0] and (np.diff(after) < 0).all()
    assert after[24] == pytest.approx(sizes[24] / 8**0.5)
    assert np.array_equal(denoising_gains(24, 2, 64)(sizes), denoising_gains(4, 2, 10_000)(sizes))


def test_whitening_equal_rows_does_not_blow_up_noise():
    result = whiten(np.outer(np.arange(1, 50), [0.3, 0.1, 0.7]).astype(np.float32))
    assert np.allclose(result, [1, 0, 0], atol=1e-3)
