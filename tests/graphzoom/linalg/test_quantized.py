import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

from graphzoom.linalg import normalized
from graphzoom.linalg.quantized import Filter, Quantized


@given(st.integers(1, 30), st.integers(1, 140), st.integers(-30, 30))
def test_packing_is_off_by_half_a_step_of_each_rows_largest_entry(n, width, exponent):
    rng = np.random.default_rng(n * width)
    block = (rng.normal(size=(n, width)) * 10.0 ** rng.uniform(exponent - 3, exponent, (n, 1))).astype("f")
    block[::4] = 0
    packed, rows = Quantized.of(block), rng.integers(n, size=50)
    assert (np.abs(packed[:] - block) <= np.abs(block).max(axis=1, keepdims=True) / 253.9).all()
    assert np.array_equal(packed.take(rows)[:], packed[:][rows])


@given(st.integers(1, 40), st.integers(1, 170), st.floats(0, 1), st.sampled_from([np.int32, np.int64]))
def test_the_filter_equals_the_dense_product(n, width, density, kind):
    rng = np.random.default_rng(n * width)
    matrix = sp.random_array((n, n), density=density, rng=rng, dtype="f").tocsr()
    matrix.indptr, matrix.indices = matrix.indptr.astype(kind), matrix.indices.astype(kind)
    loops, left, right = rng.random((3, n), "f")
    packed = Quantized.of(rng.normal(size=(n, width)))
    expected = left[:, None] * (matrix.toarray() + np.diag(loops)) * right @ packed[:]
    result = Filter(matrix, loops, left, right).into(np.empty((n, width), "f"), packed)
    assert np.allclose(result, expected, atol=1e-4)


def test_steps_over_many_pieces_stay_close_to_the_exact_ones(random_graph):
    graph, block = random_graph(3000, 0.005, 0), np.random.default_rng(0).standard_normal((3000, 80), "f")
    exact = normalized(graph.weights, graph.degrees, 0.1)
    expected = exact @ (exact @ (exact @ block))
    operator = Filter.symmetric(graph.weights, graph.degrees, 0.1)
    for result in (operator.power(Quantized.of(block), 3)[:], operator.in_place(operator(operator(block)))):
        assert np.linalg.norm(result - expected) < 0.015 * np.linalg.norm(expected)


def test_shapes_are_checked_before_a_kernel_sees_them(barbell):
    with pytest.raises(ValueError, match="cannot multiply"):
        Filter.symmetric(barbell.weights, barbell.degrees, 1)(np.ones((11, 4), "f"))
    with pytest.raises(ValueError, match="cannot quantise"):
        Quantized(5, 4)[:3] = np.ones((3, 40))
