import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import graphzoom as gz

PATH = np.array([[0, 1, 0], [1, 0, 2], [0, 2, 0]])


def test_one_way_edges_are_kept_as_arcs_beside_a_symmetric_adjacency():
    matrix = sp.coo_array(([1, 1, 1], ([0, 1, 3], [1, 2, 2])), shape=(4, 4))
    graph = gz.Graph(matrix, nodes="abcd")
    assert np.array_equal(graph.arcs.toarray(), matrix.toarray()) and gz.Graph(graph.adjacency).arcs is None
    assert np.array_equal(graph.adjacency.toarray(), np.eye(4, k=1) + np.eye(4, k=-1))
    assert "directed" in str(graph)


@pytest.mark.filterwarnings("ignore::graphzoom.GraphZoomWarning")
@given(st.integers(1, 8), st.integers(0, 1000), st.sampled_from(["csr", "csc", "coo", "lil", "dok"]))
def test_any_matrix_becomes_the_larger_direction_without_loops(n, seed, form):
    matrix = np.random.default_rng(seed).integers(0, 3, (n, n))
    graph = gz.Graph(sp.csr_array(matrix).asformat(form))
    expected = np.maximum(matrix, matrix.T) * (1 - np.eye(n))
    assert np.array_equal(graph.adjacency.toarray(), expected)
    assert graph.n_edges == np.count_nonzero(expected) // 2
    assert any("directed" in note for note in graph.notes) == (matrix != matrix.T).any()


@pytest.mark.parametrize("weight", [-2, np.nan, np.inf])
def test_an_invalid_weight_names_its_pair(weight):
    matrix = np.where(PATH == 2, weight, PATH)
    with pytest.raises(gz.InputError, match="'b' to 'c'"):
        gz.Graph(matrix, nodes="abc")


def test_repeats_do_not_overflow_a_small_type():
    matrix = sp.coo_array((np.full(4, 200, np.uint8), ([0, 0, 1, 1], [1, 1, 0, 0])))
    assert gz.Graph(matrix).adjacency[0, 1] == 400


def test_an_index_out_of_range_is_refused():
    matrix = sp.csr_array(PATH)
    matrix.indices[0] = 7
    with pytest.raises(gz.InputError, match="adjacency"):
        gz.Graph(matrix)


@pytest.mark.parametrize("unit", [1e-300, 1e-9, 3, 1e300])
def test_the_adjacency_keeps_its_unit_and_the_scaled_weights_have_none(unit):
    graph = gz.Graph(PATH * unit)
    assert graph.adjacency[1, 2] == 2 * unit
    assert np.allclose(graph.weights.toarray(), PATH / 1.5)


@pytest.mark.filterwarnings("ignore::graphzoom.GraphZoomWarning")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_callers_arrays_are_never_changed(dtype):
    # Unsorted, with a loop, a repeat and a stored zero.
    parts = np.array([2, 5, 1, 1, 0, 3], dtype), np.array([2, 0, 1, 1, 2, 0]), np.array([0, 4, 5, 6])
    matrix, features = sp.csr_array(parts, shape=(3, 3)), sp.csr_array(parts, shape=(3, 3))
    before = pickle.dumps((parts, matrix.data, matrix.indices, features.data, features.indices))
    gz.GraphZoom(4, levels=1, fusion=True).fit(gz.Graph(matrix, features))
    assert pickle.dumps((parts, matrix.data, matrix.indices, features.data, features.indices)) == before


@pytest.mark.parametrize("form", [np.array, sp.csr_array])
@pytest.mark.parametrize("value", [np.nan, 1e39])
def test_a_broken_feature_names_its_node_and_column(form, value):
    with pytest.raises(gz.InputError, match="column 1 of node 'c'"):
        gz.Graph(PATH, form([[1.0, 0], [0, 0], [0, value]]), "abc")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.zeros((0, 0)),), "no nodes"),
        ((np.zeros((2, 3)),), "square"),
        ((PATH, np.ones((2, 2))), "2 rows, but the graph has 3 nodes"),
        ((PATH, None, "ab"), "2 entries"),
        ((PATH, None, [40, "40", 1]), "'40' is repeated"),
        ((PATH, None, ["a", None, "b"]), "row 1"),
        ((PATH, None, None, ["user"]), "node_types"),
    ],
)
def test_parts_of_a_graph_that_do_not_match_are_refused(arguments, message):
    with pytest.raises(gz.InputError, match=message):
        gz.Graph(*arguments)


def test_features_can_be_replaced_and_appended():
    graph = gz.Graph(PATH, sp.eye_array(3))
    assert graph.with_features([1, 2, 3]).features.tolist() == [[1], [2], [3]]
    both = graph.with_features([1, 2, 3], append=True)
    assert np.array_equal(both.features.toarray(), np.c_[np.eye(3), [1, 2, 3]])
    assert graph.features.shape == (3, 3)


def test_integer_names_match_their_text_and_nothing_else():
    embedding = gz.Embedding([40, 3, 5_000_000_000], np.arange(6).reshape(3, 2))
    assert embedding["40"].tolist() == embedding[np.int64(40)].tolist() == [0, 1]
    assert "040" not in embedding
    with pytest.raises(KeyError, match="41"):
        embedding[41]


@pytest.mark.parametrize("rows", [[0, 0], np.array([], int)])
def test_a_subgraph_has_distinct_nodes(rows):
    with pytest.raises(gz.InputError, match="none twice"):
        gz.Graph(PATH).subgraph(rows)
