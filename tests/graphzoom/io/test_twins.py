"""The fast steps of reading against the plain libraries that do the same."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

import graphzoom as gz
from graphzoom.adjacency import as_csr, simplify
from graphzoom.convert import numbering
from graphzoom.names import pack, unpack
from graphzoom.tables.terms import Terms

NAMES = st.one_of(st.text("07a\0é", min_size=1, max_size=20), st.integers(0, 10**19).map(str))


@pytest.mark.parametrize("few", [0, 100])
@given(
    st.lists(NAMES, min_size=1, max_size=9).flatmap(
        lambda names: st.lists(st.sampled_from(names), min_size=2)
    )
)
def test_numbering(few, cells):
    cells = cells[: len(cells) // 2 * 2]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(numbering, "_FEW_ROWS", few)
        ends = numbering.number_nodes(*(pa.chunked_array([cells[end::2]]) for end in (0, 1)))
    names = list(dict.fromkeys(cells))
    assert ends.names.to_pylist() == names
    assert np.c_[ends.sources, ends.targets].ravel().tolist() == list(map(names.index, cells))
    assert ends.integers == all(
        name.isdigit() and str(int(name)) == name and len(name) < 19 for name in names
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("n", "m"), [(1, 1), (9, 40), (700, 200_000)])
def test_the_larger_direction(dtype, n, m):
    rng = np.random.default_rng(0)
    weights = rng.choice([0, -0.0, 1, 2.5], m).astype(dtype)
    matrix = as_csr(sp.coo_array((weights, rng.integers(n, size=(2, m))), shape=(n, n)), "")
    dense = matrix.toarray() * ~np.eye(n, dtype=bool)
    both, changes = simplify(matrix, range(n))
    np.testing.assert_array_equal(both.toarray(), np.maximum(dense, dense.T), strict=True)
    assert both.has_canonical_format and both.data.all()
    assert changes.one_way == np.count_nonzero((dense > 0) & (dense.T == 0))
    assert changes.uneven == np.count_nonzero((dense > 0) & (dense < dense.T))


@given(st.lists(st.text("a\0é字😀\ud800\udc00", max_size=4)))
def test_packed_names(names):
    data, offsets = pack(names)
    assert np.diff(offsets).tolist() == [len(name.encode(errors="surrogatepass")) for name in names]
    assert unpack(data, offsets).tolist() == names


@pytest.mark.parametrize("n", [20, 300])
def test_words(n):
    rng, words = np.random.default_rng(0), [*(f"w{at}" for at in range(400)), "Été", "été,", "x_1", "?"]
    cells = [" ".join(rng.choice(words, rng.integers(9))) for _ in range(n // 2)]
    cells += cells[:3] * (n // 6)
    theirs = TfidfVectorizer(token_pattern=r"\w+", min_df=1 + (n >= 50)).fit(cells)
    terms, rarities = Terms(pa.chunked_array([cells]), "text").learn()
    assert terms == theirs.get_feature_names_out().tolist()
    others = ["unheard of", *cells[:9]]
    block = Terms(pa.chunked_array([others]), "text").encode(terms, rarities)
    np.testing.assert_allclose(block.toarray(), theirs.transform(others).toarray())


@pytest.mark.filterwarnings("ignore::graphzoom.errors.GraphZoomWarning")
def test_means():
    rng, graph = np.random.default_rng(0), gz.Graph(sp.csr_array((5000, 5000)))
    values = (rng.standard_normal((5000, 40)) * np.logspace(-30, 30, 40)).astype(np.float32)
    table = pd.DataFrame(np.where(rng.random(values.shape) < 0.1, np.nan, values)).add_prefix("x")
    means = [gz.as_graph(graph, rows).feature_encoding.means for rows in (table, table[::-1])]
    assert means[0] == means[1]
    np.testing.assert_allclose(means[0], table.astype(float).mean(), rtol=1e-9)
