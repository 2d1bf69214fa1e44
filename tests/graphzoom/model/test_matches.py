import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import NearestNeighbors

import graphzoom as gz
from graphzoom.cli import main
from graphzoom.linalg.nearest import exhaustive as tiles
from graphzoom.linalg.nearest import inverted_file as cells
from graphzoom.model import matches as entrance

SEARCHES = {
    "direct": [(entrance, "_FEW_QUERIES", 10**9)],
    "tiles": [
        (entrance, "_FEW_PAIRS", 0),
        (entrance, "_FEW_QUERIES", 0),
        (tiles, "TILE", 40),
        (tiles, "_STRIP", 2),
    ],
}
SEARCHES["cells"] = [
    *SEARCHES["tiles"],
    (cells, "TILE", 16),
    (cells, "_COST", 0),
    (cells, "_worth_trying", lambda *_: True),
]
X = np.random.default_rng(0).normal(size=(1300, 24)) * np.logspace(-30, 30, 1300)[:, None]
FAN = gz.Embedding("abcd", [[1, 0], [3, 4], [0, 2], [-1, 0]])


@contextmanager
def forced_search(search):
    """Make small searches take the path of large ones."""
    with pytest.MonkeyPatch.context() as patch:
        for setting in SEARCHES[search]:
            patch.setattr(*setting)
        yield


def test_the_matches_of_one_name_are_ranked_by_cosine():
    names, cosines = zip(*FAN.most_similar("a"), strict=True)
    assert (names, cosines) == (("b", "c", "d"), pytest.approx((0.6, 0, -1)))
    assert FAN.most_similar("c", 1) == [("b", pytest.approx(0.8))]
    assert FAN.most_similar(["c", "a", "c"], 1).to_frame().values[:, :3].tolist() == [
        ["c", 1, "b"],
        ["a", 1, "b"],
    ]
    assert gz.Embedding(["40", "040", "7"], [[1, 0], [0, 1], [1, 0.1]]).most_similar(40)[0][0] == "7"
    assert gz.Embedding([(0, 0), (0, 1)], [[1], [1]]).most_similar((0, 0)) == [("(0, 1)", 1)]


@pytest.mark.parametrize("search", SEARCHES)
def test_all_nodes_match_sklearn_at_any_length_and_thread_count(search):
    embedding = gz.Embedding(range(1300), X)
    units = X / np.linalg.norm(X, axis=1, keepdims=True)
    distances, rows = NearestNeighbors(n_neighbors=7, metric="cosine").fit(units).kneighbors()
    with forced_search(search):
        one, four = (embedding.most_similar(k=7, n_jobs=count) for count in (1, 4))
        half = embedding.most_similar(range(1, 1300, 2), 7)
    assert np.array_equal(one.rows, rows) and np.allclose(one.similarities, 1 - distances, atol=1e-6)
    assert np.array_equal(four.rows, rows) and np.array_equal(one.similarities, four.similarities)
    assert np.array_equal(half.rows, rows[1::2])


@pytest.mark.parametrize("width", [2, 5])
def test_cells_that_are_skipped_hold_no_match(width):
    embedding = gz.Embedding(range(1300), X[:, :width])
    with forced_search("cells"):
        found = embedding.most_similar()
    with forced_search("direct"):
        assert np.allclose(found.similarities, embedding.most_similar().similarities, atol=1e-6, rtol=0)


@pytest.mark.parametrize("recall", [0.5, 0.9])
def test_a_lower_recall_is_met_and_repeatable(recall):
    embedding = gz.Embedding(range(1300), X)
    with forced_search("cells"):
        one, four = (embedding.most_similar(recall=recall, n_jobs=count) for count in (1, 4))
        assert (embedding.most_similar(k=200, recall=recall).rows >= 0).all()
    assert (
        recall <= (one.rows[:, :, None] == embedding.most_similar().rows[:, None]).any(axis=2).mean() < 0.99
    )
    assert np.array_equal(one.rows, four.rows)
    units = X / np.linalg.norm(X, axis=1, keepdims=True)
    assert np.allclose(one.similarities, np.vecdot(units[:, None], units[one.rows]), atol=1e-6)


def test_vectors_that_were_changed_in_place_are_searched_as_they_are():
    embedding = gz.Embedding("abc", [[1, 0], [1, 1], [0, 1]])
    embedding.most_similar("a")
    embedding.vectors[2] = 50, 0
    assert embedding.most_similar("a", 1) == [("c", pytest.approx(1))]


@pytest.mark.filterwarnings("ignore:nodes with a zero vector")
@pytest.mark.parametrize("search", SEARCHES)
@given(st.integers(2, 90), st.integers(1, 100), st.booleans(), st.booleans(), st.integers(0, 99))
def test_matches_equal_a_full_sort_with_ties_zeros_types_and_exclusions(
    random_graph, search, n, k, typed, excluding, seed
):
    rng = np.random.default_rng(seed)
    axes = np.r_[np.eye(3), -np.eye(3), np.zeros((1, 3))][rng.integers(7, size=n)]
    types = np.resize(["user", "item"], n)
    adjacency, order = random_graph(n, 0.3, seed).adjacency, rng.permutation(n)
    graph = gz.Graph(adjacency[order][:, order], nodes=order, node_types=types[order])
    settings = {"graph": graph, "node_type": "item" if typed else None, "exclude_neighbors": excluding}
    with forced_search(search):
        matches = gz.Embedding(range(n), 2 * axes).most_similar(k=k, **settings)
    allowed = np.outer(axes.any(axis=1), axes.any(axis=1) & ((types == "item") | (not typed)))
    allowed &= ~np.eye(n, dtype=bool) & ((adjacency.toarray() == 0) | (not excluding))
    for u in range(n):
        pairs = [(v, axes[u] @ axes[v]) for v in np.flatnonzero(allowed[u])]
        assert matches[u] == sorted(pairs, key=lambda pair: -pair[1])[:k]


def test_matches_of_a_fitted_model_lie_in_the_same_clique(barbell):
    embedding = gz.GraphZoom().fit(barbell).embedding_
    assert {name for name, _ in embedding.most_similar("l1", 5)} == {"l0", "l2", "l3", "l4", "l5"}
    strangers = embedding.most_similar("l0", graph=barbell, exclude_neighbors=True)
    assert {name for name, _ in strangers} == {"r1", "r2", "r3", "r4", "r5"}


def test_zero_vectors_and_nodes_outside_the_graph_are_named(build):
    with pytest.warns(gz.GraphZoomWarning, match="zero vector.*'z'"):
        assert gz.Embedding("az", [[1], [0]]).most_similar("z") == []
    with pytest.warns(gz.GraphZoomWarning, match="not in the graph: 2, such as 'c'"):
        matches = FAN.most_similar(k=1, graph=build("b-a"), exclude_neighbors=True)
    assert [matches[name][0][0] for name in matches] == ["c", "c", "b", "c"]


def test_bad_search_arguments_are_refused_with_the_cause(build):
    graph = build("a-b c-d")
    typed = gz.Graph(graph.adjacency, nodes=graph.nodes, node_types="uiui")
    for settings, message in [
        ({"name": "e"}, "^there is no node named 'e'"),
        ({"k": 0}, "k must"),
        ({"recall": 95}, "recall"),
        ({"exclude_neighbors": True}, "--graph"),
        ({"graph": graph, "node_type": "u"}, "--bipartite"),
        ({"graph": typed, "node_type": "x"}, "'i', 'u'"),
        ({"graph": typed, "query_type": "u", "name": "b"}, "'b' is not of the type"),
        ({"graph": build("x-y"), "exclude_neighbors": True}, "no node of the graph"),
    ]:
        with pytest.raises(gz.InputError, match=message):
            FAN.most_similar(**settings)
    with pytest.raises(gz.InputError, match="'b' is not finite"):
        gz.Embedding("ab", [[1], [np.inf]]).most_similar("a")


def test_frames_and_keyed_vectors_are_copies():
    frame, keyed = FAN.to_frame(), FAN.to_keyed_vectors()
    assert frame.loc["b"].to_dict() == {"dim_0": 3, "dim_1": 4} and keyed["b"].tolist() == [3, 4]
    assert not any(np.shares_memory(FAN.vectors, copy) for copy in (frame.to_numpy(), keyed.vectors))
    with pytest.raises(KeyError):
        gz.Embedding([40, 3], np.eye(2)).to_keyed_vectors()["1"]


def test_the_vectors_of_node2vec_match_gensim(public):
    from gensim.models import KeyedVectors

    path = public / "formats/karate.emb"
    embedding, theirs = gz.read_embedding(path), KeyedVectors.load_word2vec_format(path)
    assert (
        embedding.vectors.shape == (34, 128)
        and embedding.to_keyed_vectors().index_to_key == theirs.index_to_key
    )
    assert dict(embedding.most_similar(34, 5)) == pytest.approx(
        dict(theirs.most_similar("34", topn=5)), abs=1e-6
    )


class TestCommand:
    @pytest.fixture(autouse=True)
    def folder(self, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)

    def run(self, command, *more):
        return CliRunner().invoke(main, [*command.split(), *more], catch_exceptions=False)

    def test_a_few_names_load_no_large_library(self):
        FAN.save("v.npz")
        script = "import sys, graphzoom.cli as cli; cli.main(standalone_mode=False); print(*sys.modules)"
        words = subprocess.check_output(
            [sys.executable, "-c", script, "similar", "v.npz", "a"], text=True
        ).split()
        assert words[4:7] == ["a", "1", "b"] and not {"numba", "scipy", "sklearn", "pandas"} & set(words)

    def test_recommendations_leave_out_the_items_already_linked(self):
        Path("buys.csv").write_text("user_id,item_id\n1,1\n1,2\n2,2\n2,3\n3,3\n")
        self.run("embed buys.csv --bipartite -o v.npz")
        options = "--graph buys.csv --bipartite --query-type user_id --type item_id --exclude-neighbors"
        assert self.run(f"similar v.npz {options} -o new.csv").exit_code == 0
        table = pd.read_csv("new.csv")
        assert sorted(table.node + ">" + table.match) == [
            f"user_id:{u}>item_id:{i}" for u, i in ("13", "21", "31", "32")
        ]
        printed = self.run(f"similar v.npz {options}").stdout
        assert printed.replace("\t", ",") == Path("new.csv").read_text()

    @pytest.mark.parametrize("suffix", ["npz", "csv", "tsv", "parquet", "txt", "emb"])
    def test_awkward_names_survive_or_are_refused(self, suffix):
        names = ["red fox", "owl, barn", 'say "hi"']
        Path("e.csv").write_text(
            'source,target\n"red fox","owl, barn"\n"owl, barn","say ""hi"""\n"say ""hi""","red fox"\n'
        )
        result = self.run(f"embed e.csv -o v.{suffix}")
        if suffix in ("txt", "emb"):
            assert result.exit_code and "'red fox'" in result.stderr and not Path(f"v.{suffix}").exists()
            return
        read = gz.read_embedding(f"v.{suffix}")
        assert read.nodes.tolist() == names
        assert np.array_equal(read.vectors, gz.GraphZoom().fit_transform(gz.read_graph("e.csv")))
        found = json.loads(self.run(f"similar v.{suffix} --json", "owl, barn").stdout)
        assert {name for name, _ in found["owl, barn"]} == {"red fox", 'say "hi"'}
        self.run(f"similar v.{suffix} -o s.csv")
        assert set(pd.read_csv("s.csv").match) == set(names)

    @pytest.mark.parametrize(
        ("options", "message"),
        [
            ("e -o s.csv", "named 'e'"),
            ("-o v.csv", "also an input"),
            ("-o s.png", "suffix"),
            ("--graph v.csv", "no effect"),
            ("--type item", "--graph"),
        ],
    )
    def test_a_refused_similar_command_names_its_cause(self, options, message):
        FAN.save("v.csv")
        result = self.run(f"similar v.csv {options}")
        assert result.exit_code and message in result.stderr
        assert [path.name for path in Path().iterdir()] == ["v.csv"]
