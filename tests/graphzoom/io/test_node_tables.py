"""Node tables with mixed columns, saved encodings, and labels that must stay out of the features."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

import graphzoom as gz
from graphzoom.data.labels import Labels, Split
from graphzoom.data.tables.encoding import FeatureEncoding
from graphzoom.io.storage.container import read_state, write_state
from graphzoom.linalg.reduction import reduce_features

pytestmark = pytest.mark.filterwarnings("error::graphzoom.errors.GraphZoomWarning")

EDGES = [("a", "b"), ("b", "c")]
BIOS = ["keeps bees and goats", "keeps goats for wool", "writes about bees and wool"]
PEOPLE = pd.DataFrame(
    {
        "node": ["a", "b", "c"],
        "town": ["Bern", "Oslo", "Bern"],
        "income": [5e9, 1.5, 300],
        "bio": BIOS,
        "joined": pd.to_datetime(["2020-01-31", "2024-05-01", "2019-12-31"]),
    }
)


def test_a_frame_and_its_file_encode_mixed_columns_alike(file):
    words = TfidfVectorizer().fit_transform(BIOS).toarray()
    expected = np.c_[[1, 0, 0.5], [0.5, 1, 0], [1, 0, 1], [0, 1, 0], words]
    saved = gz.read_graph(file("a b\nb c\n"), file(PEOPLE[::-1].to_csv(), "nodes.csv"))
    for graph in (gz.as_graph(EDGES, PEOPLE), saved):
        np.testing.assert_allclose(graph.features, expected, atol=1e-6)
        assert graph.feature_encoding.feature_names[:4] == ["income", "joined", "town=Bern", "town=Oslo"]
    assert saved.feature_encoding == graph.feature_encoding
    assert pickle.loads(pickle.dumps(saved)).feature_encoding == saved.feature_encoding
    assert saved.with_features(np.eye(3)).feature_encoding is None


def test_a_saved_encoding_is_applied_by_column_name(tmp_path):
    old = gz.as_graph(EDGES, PEOPLE)
    write_state(tmp_path / "e.npz", "hierarchy", old.feature_encoding.to_state())
    with read_state(tmp_path / "e.npz", "hierarchy") as state:
        saved = FeatureEncoding.from_state(state)
    assert saved == old.feature_encoding
    new = PEOPLE.iloc[1:, ::-1].assign(node=["x", "y"], town=["Oslo", "Rome"], extra=1)
    expected = old.features[1:].copy()
    expected[1, 2:4] = 0
    for graph, table in (([("x", "y")], new), (gz.as_graph([("x", "y")], new), None)):
        with pytest.warns(gz.GraphZoomWarning, match="unknown categories.*'Rome'"):
            assert np.array_equal(gz.as_graph(graph, table, feature_encoding=saved).features, expected)
    with pytest.raises(gz.InputError, match="lacks the column 'bio'"):
        gz.as_graph(EDGES, PEOPLE.drop(columns="bio"), feature_encoding=saved)
    with pytest.raises(gz.InputError, match="3 columns"):
        gz.as_graph(EDGES, np.eye(3), feature_encoding=saved)


def test_numbers_keep_their_values_order_and_means(file):
    edges = file("a b\n")
    saved = gz.read_graph(edges, file("id,p,q\na,1,10\nb,3,30\n", "old.csv")).feature_encoding
    assert saved.columns == ["p", "q"]
    with pytest.warns(gz.GraphZoomWarning, match="imputed"):
        graph = gz.read_graph(edges, file("Q,id,p\n7,a,\n8,b,9\n", "new.csv"), feature_encoding=saved)
    assert graph.features.tolist() == [[2, 7], [9, 8]]
    swapped = gz.read_graph(edges, file("id,q,p\na,5,6\nb,7,8\n", "new.csv"))
    assert gz.as_graph(swapped, feature_encoding=saved).features.tolist() == [[6, 5], [8, 7]]


def test_the_kind_of_each_column_can_be_given(file):
    table = file("id,zip,label,phone\na,01,5,1-2\nb,1,6,3-4\n", "nodes.csv")
    graph = gz.read_graph(file("a b\n"), table, columns={"ZIP": "category", 3: "number", "phone": "skip"})
    assert graph.feature_encoding.feature_names == ["label", "zip=01", "zip=1"]


@pytest.mark.parametrize("code", [lambda y: np.array(list("xyz"))[y], lambda y: 10.5 - y, lambda y: y == 1])
def test_a_column_that_repeats_the_labels_is_left_out(code):
    rng, nodes = np.random.default_rng(0), np.arange(90)
    y = rng.integers(3, size=90)
    table = pd.DataFrame({"topic": code(y), "hint": y + (nodes % 9 == 0)})
    # Wrong test labels must not change the verdict.
    labels = Labels(nodes, np.where(nodes < 70, y, 0), splits=[Split(nodes[:50], nodes[50:70], nodes[70:])])
    with pytest.warns(gz.GraphZoomWarning, match="left out as labels.*'topic'"):
        graph = gz.as_graph(np.c_[nodes[1:], nodes[:-1]], table, labels=labels)
    assert graph.feature_encoding.columns == ["hint"]


def test_a_few_labels_prove_a_leak_only_by_name():
    table = pd.DataFrame({"kind": ["oak", "elm", "oak"], "flag": [1, 0, 1]}, list("abc"))
    with pytest.warns(gz.GraphZoomWarning, match="'kind'$"):
        graph = gz.as_graph(EDGES, table, labels=Labels("abc", [1, 0, 1], ["elm", "oak"]))
    assert graph.feature_encoding.columns == ["flag"]


@pytest.mark.parametrize(
    "table",
    [
        ",shop_id,f\n40,1,4\n10,2,1\n20,3,2\n",
        ",paper,f\n0,40,4\n1,10,1\n2,20,2\n",
        "paper,name,f\n40,x,4\n10,y,1\n20,z,2\n",
    ],
)
def test_the_node_column_is_the_one_that_matches(file, table):
    graph = gz.read_graph(file("10 20\n20 40\n"), file(table, "nodes.csv"))
    assert graph.nodes.tolist() == ["10", "20", "40"]
    assert graph.features[:, graph.feature_encoding.feature_names.index("f")].argsort().tolist() == [0, 1, 2]


def test_a_bare_list_adds_isolated_nodes(file):
    graph = gz.read_graph(file("a b\nb c\n"), file("p\na\nb\nq\nc\nr\n", "nodes.txt"))
    assert (graph.nodes.tolist(), graph.features) == (list("abcpqr"), None)


@pytest.mark.parametrize("cell", ["-1,234.5", "-1.234,5", "−1\xa0234,5", "-1'234.5", "-１２３４．５"])
def test_unambiguous_number_formats_are_read_as_numbers(file, cell):
    table = file(f'id,f\na,"{cell}"\nb,7\n', "nodes.csv")
    assert gz.read_graph(file("a b\n"), table).features.tolist() == [[-1234.5], [7]]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("id;e;f\na;1;12.000\nb;1;7\n", "line 2.*thousands"),
        ('id,f\na,"1,234.5"\nb,"0,5"\n', "line 3.*thousands"),
        ("id,f\na,$5\nb,€7\n", "line 3.*another unit"),
        ("id,f\na,01/02/2024\nb,31 Jan 2024\n", "f=date-dmy"),
        ("id,f\na,1\nb,2\nTotal,3\n", "line 4.*totals"),
    ],
)
def test_doubtful_cells_are_refused(file, table, message):
    with pytest.raises(gz.InputError, match=message):
        gz.read_graph(file("a b\n"), file(table, "nodes.csv"))


def test_the_dtypes_of_a_data_frame_decide_the_column_kinds():
    table = pd.DataFrame(
        {
            "band": pd.cut([1, 9, 2], [0, 5, 10]),
            "code": pd.Categorical([7, 7, 8]),
            "tags": [["red", "old"], [], ["red"]],
            "seen": pd.to_datetime(["2020-01-01", "2021-01-01", "2022-01-01"]).tz_localize("Asia/Tokyo"),
            "rare": pd.arrays.SparseArray([0, 0, 4]),
        },
        list("abc"),
    )
    with pytest.warns(gz.GraphZoomWarning, match="empty cells"):
        graph = gz.as_graph(EDGES, table, columns={"tags": "text"})
    names = "seen|rare|band=(0, 5]|band=(5, 10]|code=7|code=8|tags=old|tags=red"
    assert graph.feature_encoding.feature_names == names.split("|")
    assert graph.features[2].tolist() == [1, 1, 1, 0, 0, 1, 0, 1]


def test_a_number_is_not_drowned_by_words():
    rng, n = np.random.default_rng(0), 1500
    y = rng.integers(2, size=n)
    words = [" ".join(f"w{word}" for word in row) for row in (2000 * rng.random((n, 8)) ** 3).astype(int)]
    table = pd.DataFrame({"income": np.exp(10 + 4 * y + rng.normal(size=n)), "bio": words})
    graph = gz.as_graph(np.c_[np.arange(n), rng.permutation(n)], table)
    assert (
        graph.features.shape[1] == len(graph.feature_encoding.feature_names) == graph.feature_encoding.width
    )
    reduced, classes = reduce_features(graph.features, 64, rng)[0], y[graph.nodes]
    direction = np.linalg.lstsq(reduced[:700], classes[:700] - 0.5)[0]
    assert ((reduced[700:] @ direction > 0) == classes[700:]).mean() > 0.9
