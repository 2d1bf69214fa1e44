"""The fast steps of reading against the plain libraries that do the same."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from sklearn.preprocessing import normalize

import graphzoom as gz
from graphzoom.data.adjacency import as_csr, simplify
from graphzoom.data.names import pack, unpack
from graphzoom.data.tables.terms import decode_terms, encode_terms, fit_terms
from graphzoom.io.edges import matrix, numbering, sorting
from graphzoom.io.edges.building import edge_graph
from graphzoom.io.memory.arrays import memory_table
from graphzoom.io.options import Options

NAMES = st.one_of(st.text("07a\0é", min_size=1, max_size=20), st.integers(0, 10**19).map(str))


@pytest.mark.parametrize("size", [2, 100])
@given(
    st.lists(NAMES, min_size=1, max_size=9).flatmap(
        lambda names: st.lists(st.sampled_from(names), min_size=2)
    )
)
def test_numbering_in_pieces_follows_first_appearance(size, cells):
    cells, numberer = cells[: len(cells) // 2 * 2], numbering.Numberer(1, len(cells))
    pieces = (cells[at : at + size] for at in range(0, len(cells), size))
    numbers = [numberer.number(*(pa.chunked_array([piece[end::2]]) for end in (0, 1))) for piece in pieces]
    names = list(dict.fromkeys(cells))
    assert numberer.finish(None).to_pylist() == names
    assert np.hstack(numbers).T.ravel().tolist() == list(map(names.index, cells))
    assert numberer.integers == all(
        name.isdigit() and str(int(name)) == name and len(name) < 19 for name in names
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("n", "m"), [(1, 1), (9, 40), (700, 200_000), (2000, 1_500_000)])
def test_symmetrising_keeps_the_larger_direction_as_a_dense_twin_does(dtype, n, m):
    rng = np.random.default_rng(0)
    weights = rng.choice([0, -0.0, 1, 2.5], m).astype(dtype)
    given = as_csr(sp.coo_array((weights, rng.integers(n, size=(2, m))), shape=(n, n)), "")
    dense = given.toarray() * ~np.eye(n, dtype=bool)
    both, changes = simplify(given, range(n))
    np.testing.assert_array_equal(both.toarray(), np.maximum(dense, dense.T), strict=True)
    assert both.has_canonical_format and both.data.all()
    assert changes.one_way == np.count_nonzero((dense > 0) & (dense.T == 0))
    assert changes.uneven == np.count_nonzero((dense > 0) & (dense < dense.T))


@given(st.lists(st.text("a\0é字😀\ud800\udc00", max_size=4)))
def test_packed_names_unpack_to_the_same_names(names):
    data, offsets = pack(names)
    assert np.diff(offsets).tolist() == [len(name.encode(errors="surrogatepass")) for name in names]
    assert unpack(data, offsets).tolist() == names


@pytest.mark.parametrize("n", [20, 300])
def test_a_text_column_is_encoded_by_the_tf_idf_formula(n):
    rng, words = np.random.default_rng(0), [*(f"w{at}" for at in range(400)), "Été", "été,", "x_1", "?"]
    cells = [" ".join(rng.choice(words, rng.integers(9))) for _ in range(n // 2)]
    cells += cells[:3] * (n // 6)
    terms, rarities, block = fit_terms(pa.chunked_array([cells]), "text")
    found = [re.findall(r"\w+", cell.lower()) for cell in cells]
    counts = np.array([[words.count(term) for term in terms] for words in found])
    uses = (counts > 0).sum(axis=0)
    assert uses.min() == 1 + (n >= 50) and all(map(str.islower, terms))
    np.testing.assert_allclose(rarities, 1 + np.log((1 + len(cells)) / (1 + uses)))
    np.testing.assert_allclose(block.toarray(), normalize(counts * rarities))
    again = pa.chunked_array([["unheard of", *decode_terms(block, terms, rarities)]])
    np.testing.assert_allclose(encode_terms(again, "text", terms, rarities).toarray()[1:], block.toarray())


@pytest.mark.filterwarnings("ignore::graphzoom.errors.GraphZoomWarning")
def test_column_means_do_not_depend_on_the_order_of_rows():
    rng, graph = np.random.default_rng(0), gz.Graph(sp.csr_array((5000, 5000)))
    values = (rng.standard_normal((5000, 40)) * np.logspace(-30, 30, 40)).astype(np.float32)
    table = pd.DataFrame(np.where(rng.random(values.shape) < 0.1, np.nan, values)).add_prefix("x")
    means = [gz.as_graph(graph, rows).feature_encoding.means for rows in (table, table[::-1])]
    assert means[0] == means[1]
    np.testing.assert_allclose(means[0], table.astype(float).mean(), rtol=1e-9)


@given(st.lists(st.tuples(*[st.integers(0, 9) | st.sampled_from([-1, 70_000, 10**12])] * 2), min_size=1))
def test_whole_number_ids_give_the_same_graph_in_any_pieces(pairs):
    columns = np.array(pairs).T
    pieces = [
        (memory_table("t", None, part), 1.0) for part in np.array_split(columns, min(3, len(pairs)), axis=1)
    ]
    graph = edge_graph({"t": lambda: iter(pieces)}, Options(missing=False, bipartite=False))
    assert graph.nodes.tolist() == sorted(set(columns.ravel().tolist()))
    found = {tuple(graph.nodes[list(pair)].tolist()) for pair in zip(*graph.adjacency.nonzero(), strict=True)}
    assert found == {each for u, v in pairs if u != v for each in ((u, v), (v, u))}


@pytest.mark.parametrize("key_bits", [63, 0])
@pytest.mark.parametrize("weighted", [True, False])
def test_listed_edges_add_up_as_in_a_dense_twin(monkeypatch, weighted, key_bits):
    monkeypatch.setattr(sorting, "_KEY_BITS", key_bits)
    rng, n = np.random.default_rng(0), 500
    ends, dense = rng.integers(n, size=(2, 150_000), dtype=np.int32), np.zeros((n, n))
    weights = rng.choice([0, 1, 2.5], 150_000) if weighted else None
    np.add.at(dense, tuple(ends), weights if weighted else 1)
    np.fill_diagonal(dense, 0)
    both, arcs, changes = matrix.symmetric_matrix(
        matrix.EdgeArrays(*ends, weights), np.arange(n), directed=None
    )
    assert np.array_equal(arcs.toarray(), dense) and np.array_equal(
        both.toarray(), np.maximum(dense, dense.T)
    )
    assert (arcs.nnz, changes.loops) == (np.count_nonzero(dense), np.count_nonzero(ends[0] == ends[1]))
    assert changes.uneven == np.count_nonzero((dense > 0) & (dense < dense.T))


def test_a_direction_that_only_the_last_rows_show_is_kept_for_all():
    n = 100_000
    sources, targets = (np.r_[np.arange(n - 1) + step, n - 1 - step].astype(np.int32) for step in (0, 1))
    arcs = matrix.symmetric_matrix(matrix.EdgeArrays(sources, targets, None), np.arange(n), directed=None)[1]
    assert not (arcs != sp.csr_array((np.ones(n), (sources, targets)))).nnz
