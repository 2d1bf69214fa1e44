from pathlib import Path
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.colors import to_rgb
from matplotlib.image import imread
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness
from sklearn.preprocessing import normalize

import graphzoom as gz
from graphzoom.cli import main
from graphzoom.tasks.plotting import layout
from graphzoom.tasks.plotting.colors import PALETTE

rng = np.random.default_rng(0)
Y = np.arange(1200) % 30
X = normalize(rng.normal(size=(30, 16))[Y] + rng.normal(0, 0.3, (1200, 16)))
AWKWARD = ["<b>&", "</script>", "$x$", "$\\nothing{$", "_under"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def texts(path):
    return {element.text for element in ElementTree.parse(path).iterfind(".//{*}text")}


@pytest.mark.parametrize("sample", [2000, 400])
def test_neighbours_stay_near_whether_sampled_or_placed(sample, monkeypatch):
    monkeypatch.setattr(layout, "_SAMPLE", sample)
    positions = gz.plot(X).positions
    assert trustworthiness(X, positions) > 0.98 > 0.95 > trustworthiness(X, PCA(2).fit_transform(X))


def test_the_layout_depends_on_the_seed_and_not_on_the_thread_count(monkeypatch):
    monkeypatch.setattr(layout, "_SAMPLE", 2500)
    monkeypatch.setattr(layout, "_EPOCHS", 10)
    vectors = np.random.default_rng(0).normal(size=(5000, 8))
    first, second, third = (
        gz.plot(vectors, n_jobs=n, random_state=seed).positions for n, seed in [(1, 0), (3, 0), (1, 1)]
    )
    assert np.array_equal(first, second) and not np.array_equal(first, third)


@pytest.mark.filterwarnings("ignore:nodes with a zero vector")
@given(st.integers(0, 20), st.sampled_from([1, 3]), st.integers(0, 99))
def test_tiny_and_repeated_vectors_get_distinct_places(n, width, seed):
    vectors = np.r_[np.ones((1, width)), np.random.default_rng(seed).integers(-1, 2, (n, width))]
    picture = gz.plot(vectors)
    assert np.array_equal(picture.drawn, np.flatnonzero(vectors.any(axis=1)))
    positions = picture.positions[picture.drawn]
    assert np.isfinite(positions).all() and len(np.unique(positions, axis=0)) == len(positions)


def test_a_png_shows_each_class_where_it_lies():
    sides = np.arange(400) // 300
    picture = gz.plot(np.c_[sides, np.zeros(400)], "p.png", labels=sides)
    image = imread("p.png")[:, :1250, :3]  # without the legend
    left, right = (np.nonzero(np.abs(image - to_rgb(color)).max(axis=2) < 0.02)[1] for color in PALETTE[:2])
    assert left.max() < 200 and right.min() > 1000
    assert picture._repr_png_().startswith(b"\x89PNG")


def test_an_svg_keeps_text_as_text_and_repeats_its_bytes():
    embedding = gz.Embedding([*AWKWARD, "bell\a"], np.eye(6))
    for path in ("a.svg", "b.svg"):
        gz.plot(embedding, path, labels={name: f"{name} " for name in AWKWARD}, title="$t$ <i>")
    assert texts("a.svg") == {*AWKWARD, *(f"{name} " for name in AWKWARD), "bell ", "no label", "$t$ <i>"}
    assert Path("a.svg").read_bytes() == Path("b.svg").read_bytes()


def test_the_largest_classes_get_the_colours():
    labels = np.r_[np.repeat(np.arange(20), np.arange(1, 21)), -1]
    coloring = gz.plot(np.ones((211, 2)), labels=labels).coloring
    assert coloring.titles == [*map(str, range(19, 1, -1)), "other classes: 2", "no label"]
    assert coloring.groups[[0, 3, 209, 210]].tolist() == [18, 17, 0, 19] and coloring.texts[0] == "0"
    coloring = gz.plot(np.eye(2), labels={0: {"a", "b"}, 1: {"b"}}).coloring
    assert (coloring.titles, coloring.texts.tolist()) == (["b"], ["a, b", "b"])


def test_clusters_are_joined_by_name():
    graph = gz.as_graph(nx.ring_of_cliques(5, 40))
    embedding = gz.Embedding(graph.nodes[::-1], np.ones((200, 2)))
    hierarchy = gz.coarsen(graph, levels=1)
    expected = [f"cluster {at}" for at in hierarchy.clusters()[::-1]]
    assert gz.plot(embedding, clusters=hierarchy).coloring.texts.tolist() == expected
    clusters = gz.plot(embedding, clusters=graph).coloring.texts
    sizes = np.sort(np.unique(clusters, return_counts=True)[1])
    assert len(sizes) >= 5 and sizes[-14:].sum() >= 160


@pytest.mark.parametrize(
    ("vectors", "settings", "message"),
    [
        (np.eye(3), {"path": "p.gif"}, "suffix"),
        (np.zeros((3, 3)), {}, "nothing to draw"),
        ([[1, 2], [np.nan, 1]], {}, "'1' is not finite"),
        (np.eye(3), {"labels": {"a": 1}}, "no labelled node"),
        (np.eye(3), {"labels": [0, 1, 1], "clusters": nx.path_graph(3)}, "only one"),
        ("vectors.npz", {}, "read_embedding"),
    ],
)
def test_bad_plot_input_is_refused_with_the_cause(vectors, settings, message):
    with pytest.raises(gz.InputError, match=message):
        gz.plot(vectors, **settings)


def test_the_plot_commands_write_pictures_with_names_and_classes(barbell):
    def run(command):
        return CliRunner().invoke(main, command.split(), catch_exceptions=False)

    nx.write_edgelist(nx.barbell_graph(6, 0), "edges.txt", data=False)
    Path("labels.svg").write_text("\n".join(["node,class", *(f"{n},{'lr'[n // 6]}" for n in range(12))]))
    run("embed edges.txt -o v.npz")
    assert run("plot v.npz --labels labels.svg --title Both -o p.svg").exit_code == 0
    assert texts("p.svg") == {*map(str, range(12)), "l", "r", "Both"}
    Path("two.csv").write_text("\n".join(["node,a,b", *(f"{n},x,{'uv'[n % 2]}" for n in range(12))]))
    assert run("plot v.npz --labels two.csv --label-column b -o p.svg").exit_code == 0
    assert texts("p.svg") == {*map(str, range(12)), "u", "v"}
    assert run("plot v.npz --graph edges.txt --levels 1 -o p.html").exit_code == 0
    assert "cluster 1" in Path("p.html").read_text("utf-8")
    compare = "compare edges.txt --labels labels.svg --embedder auto,prone --levels 0,1 --plot"
    assert run(f"{compare} c.svg").exit_code == 0
    assert {"auto", "prone", "seconds", "accuracy", "0", "1"} <= texts("c.svg")
    for command in ("plot v.npz --labels labels.svg -o labels.svg", f"{compare} labels.svg"):
        assert "also an input" in run(command).stderr
    assert "suffix" in run(f"{compare} c.html").stderr
    assert "needs --graph" in run("plot v.npz --levels 2 -o p.png").stderr


def test_numbers_fall_into_bands_of_equally_many_nodes():
    values = np.r_[np.arange(1, 17) ** 3, np.nan]
    coloring = gz.plot(np.random.default_rng(0).normal(size=(17, 2)), color=values).coloring
    assert coloring.groups.tolist() == [*np.repeat(range(8), 2), 8]
    assert [coloring.titles[at] for at in (0, 7, 8)] == ["1 to 8", "3375 to 4096", "no value"]


def test_a_few_numbers_among_zeros_get_a_colour_of_their_own():
    values = dict(enumerate([0] * 200 + list(range(1, 11))))
    assert gz.plot(np.random.default_rng(0).normal(size=(210, 2)), color=values).coloring.titles == [
        "0",
        "1 to 10",
    ]


def test_a_table_joins_by_name_and_types_get_shapes(tmp_path):
    graph = gz.as_graph({"user_id": [1, 1, 2], "item_id": [1, 2, 3]}, bipartite=True)
    (path := tmp_path / "items.csv").write_text("item_id,price,genre\n3,$9,jazz\n1,$2,folk\n")
    embedding = gz.Embedding(graph.nodes, np.arange(10).reshape(5, 2))
    picture = gz.plot(embedding, table=path, color="price")
    rows = graph.find(["item_id:1", "item_id:3", "user_id:1"])
    assert picture.tips["genre"][rows].tolist() == ["folk", "jazz", ""]
    assert [picture.coloring.titles[at] for at in picture.coloring.groups[rows]] == ["2", "9", "no value"]
    assert picture.marks.shapes[rows].tolist() == [0, 0, 1]
    legend = [text.get_text() for text in picture.figure().legends[0].get_texts()]
    assert legend == ["2", "9", "no value", "item_id", "user_id"]


def test_the_legend_of_clusters_gives_their_sizes():
    hierarchy = gz.coarsen(nx.path_graph(11), levels=1)
    coloring = gz.plot(np.random.default_rng(0).normal(size=(11, 2)), clusters=hierarchy).coloring
    sizes = np.bincount(clusters := hierarchy.clusters())
    assert [coloring.titles[at] for at in coloring.groups] == [
        f"cluster {at}: {sizes[at]} nodes" for at in clusters
    ]
