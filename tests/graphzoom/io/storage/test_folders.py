import pickle
import shutil
import tracemalloc
from operator import attrgetter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.sparse as sp
from click.testing import CliRunner
from scipy.sparse.csgraph import connected_components

import graphzoom as gz
from graphzoom.cli import main
from graphzoom.data import names
from graphzoom.data.summary import summarize
from graphzoom.disk import store_pieces
from graphzoom.io.storage import folder as container
from graphzoom.io.storage.container import write_state

SAMPLE = Path(__file__).parent / "samples" / "graph-1"
PARTS = (
    "adjacency",
    "weights",
    "degrees",
    "nodes",
    "node_types",
    "relations",
    "features",
    "parts.features.table",
)


@pytest.fixture
def sample(tmp_path):
    return shutil.copytree(SAMPLE, tmp_path / "graph")


def mapped_file(array):
    while not isinstance(array, np.memmap):
        array = array.base
    return Path(array.filename)


def test_the_first_format_is_still_read():
    graph = gz.read_graph(SAMPLE)
    assert graph.nodes.tolist() == ["ann", "tea", "bö"]
    assert graph.node_types.tolist() == ["user", "item", "user"]
    assert graph.adjacency.toarray().tolist() == [[0, 1, 0], [1, 0, 3], [0, 3, 0]]
    assert graph.degrees.tolist() == [0.5, 2, 1.5]
    assert {name: matrix.sum() for name, matrix in graph.relations.items()} == {"buys": 2, "likes": 6}
    assert graph.feature_encoding.feature_names == ["age", "town=Bern", "town=Rome"]
    assert graph.features.tolist() == [[0, 1, 0], [0.5, 0, 1], [1, 1, 0]]


@pytest.mark.parametrize("name", sorted(file.name for file in SAMPLE.iterdir()))
@pytest.mark.parametrize("damage", ["cut", "changed", "missing"])
def test_a_damaged_file_of_a_stored_graph_is_refused_by_name(sample, name, damage):
    data = (sample / name).read_bytes()
    (sample / name).unlink()
    if damage != "missing":
        (sample / name).write_bytes(data[:-4] if damage == "cut" else bytes(byte ^ 1 for byte in data))
    with pytest.raises(gz.InputError, match=name):
        graph = gz.read_graph(sample)
        for part in PARTS:
            attrgetter(part)(graph)


def test_a_neighbour_out_of_range_is_refused_whatever_the_checksum(set_version, sample):
    state = container.Folder(sample).state
    indices = np.array([1, 0, 2, 3], np.int32)
    indices.tofile(sample / "adjacency.indices.bin")
    state["adjacency"]["indices"]["checksum"] = container._checksum(indices)
    write_state(sample / "graph.npz", "stored graph", state)
    with pytest.raises(gz.InputError, match="damaged"):
        summarize(gz.read_graph(sample))
    set_version(sample / "graph.npz", 99)
    with pytest.raises(gz.InputError, match="upgrade GraphZoom"):
        gz.read_graph(sample)


def test_only_a_stored_graph_is_replaced(sample, barbell):
    def failing():
        yield [0], [1]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        store_pieces(sample, 2, failing())
    old = gz.read_graph(sample)
    assert gz.store_graph(barbell, sample).n_nodes == 12
    assert old.adjacency.sum() == 8
    (sample / "mine.txt").touch()
    for place in (sample, sample.parent, sample / "mine.txt"):
        with pytest.raises(gz.InputError, match="cannot write"):
            gz.store_graph(barbell, place)
    with pytest.raises(gz.InputError, match="also an input"):
        gz.store_graph(sample, sample)
    assert list(sample.parent.iterdir()) == [sample] and (sample / "mine.txt").exists()


def test_a_small_disk_is_refused_with_the_size(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1e9))
    with pytest.raises(gz.InputError, match=r"needs about 3\.60 GB"):
        store_pieces(tmp_path / "g", 2, [([0], [1])], n_edges=10**8)


@pytest.mark.parametrize("weighted", [False, True])
def test_a_stored_graph_gives_the_same_vectors_as_in_memory(weighted, tmp_path, random_graph, assert_same):
    matrix = random_graph(600, 0.02, 0).adjacency
    graph = gz.Graph(matrix if weighted else matrix > 0, sp.random_array((600, 40), density=0.1, rng=0))
    stored = gz.store_graph(graph, tmp_path / "g")
    assert repr(stored) == repr(graph)
    assert not {"weights", "nodes", "matrix"} & {name for part in stored.parts[:3] for name in vars(part)}
    assert_same(stored, graph)
    assert_same(pickle.loads(pickle.dumps(stored)), graph)
    assert_same(
        *(each.replace(edges=each.parts.edges.with_links(matrix.astype("f"))) for each in (stored, graph))
    )
    for array in (stored.weights.indptr, stored.weights.indices, stored.features.data):
        assert mapped_file(array).parent == (tmp_path / "g").resolve()
    assert mapped_file(stored.weights.data) if weighted else stored.weights.data.strides == (0,)
    one, other = (gz.GraphZoom(16, levels=1).fit_transform(each) for each in (stored, graph))
    np.testing.assert_array_equal(one, other)


def test_a_graph_stored_from_pieces_can_have_64_bit_offsets(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    ends, features = rng.integers(0, 50, (2, 900)), rng.random((50, 3), "f")
    expected = np.zeros((50, 50))
    expected[*ends] = expected[*ends[::-1]] = 1
    np.fill_diagonal(expected, 0)
    monkeypatch.setattr("graphzoom.io.edges.matrix._MOST_NARROW", 100)
    monkeypatch.setattr(container, "_STEP", 64)
    pieces = map(tuple, np.split(ends, 9, axis=1))
    graph = store_pieces(tmp_path / "g", 50, pieces, np.split(features, 5), binary=True)
    assert graph.weights.indices.dtype == graph.weights.indptr.dtype == np.int64
    assert mapped_file(graph.weights.indices).stat().st_size == 8 * expected.sum()
    np.testing.assert_array_equal(graph.adjacency.toarray(), expected)
    np.testing.assert_array_equal(graph.features, features)


@pytest.mark.parametrize(
    ("edges", "features", "message"),
    [
        ([([0], [1]), ([0], [3])], None, "piece 1, row 0: the node 3"),
        ([([0.5], [1])], None, "integers"),
        ([([0], [1], [np.nan])], None, "weight nan"),
        ([([0], [1]), ([0], [1], [2])], None, "weights or none"),
        ([([0, 0], [1, 1], [1e308, 1e308])], None, "infinite"),
        ([], [np.ones((2, 1))], "2 rows"),
    ],
)
def test_bad_pieces_are_refused_and_nothing_is_stored(edges, features, message, tmp_path):
    with pytest.raises(gz.InputError, match=message):
        store_pieces(tmp_path / "g", 3, edges, features)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("code", ["{}", "k{}"])
def test_labels_are_kept_out_of_stored_features(code, tmp_path, assert_same):
    edges, nodes, labels = (tmp_path / f"{name}.csv" for name in ("edges", "nodes", "labels"))
    edges.write_text("".join(f"{u},{u + 1}\n" for u in range(99)))
    nodes.write_text("node,age,code\n" + "".join(f"{u},{u % 7},{code.format(u % 3)}\n" for u in range(100)))
    labels.write_text("node,class\n" + "".join(f"{u},c{u % 3}\n" for u in range(100)))
    gz.store_graph(edges, tmp_path / "g", nodes)
    with pytest.warns(gz.GraphZoomWarning, match="left out as labels"):
        stored = gz.read_graph(tmp_path / "g", labels=gz.read_labels(labels))
    assert_same(stored, gz.read_graph(edges, nodes, columns={"code": "skip"}), notes=False)


def test_the_store_command_writes_a_graph_that_other_commands_open(tmp_path, monkeypatch):
    def run(line, text=None):
        return CliRunner().invoke(main, line.split(), text)

    monkeypatch.chdir(tmp_path)
    assert run("store - -o g --memory 1GB --work-dir w", "1 2\n2 3\n4 5\n").exit_code == 0
    assert '"components": 2' in run("info g --json").stdout
    assert "standard input, line 2" in run("store - -o h", "1 2 1\n2 3 -1\n").output
    assert "inside the input" in run("embed g -o g/graph.npz").output
    assert "settled when it was stored" in run("info g --no-weight").output
    assert "not a stored graph" in run("info w").output
    gz.Embedding(range(40), np.eye(2)[np.arange(40) % 2]).save("v.npz")
    Path("y.csv").write_text("node,a,b\n" + "".join(f"{u},x{u % 3},y{u % 2}\n" for u in range(40)))
    assert "--label-column" in run("evaluate v.npz --labels y.csv").output
    assert "column 'b'" in run("evaluate v.npz --labels y.csv --label-column b --no-clustering").output


def test_components_are_those_of_scipy(random_graph):
    graph = random_graph(300, 0.005, 1)
    count, component = connected_components(graph.adjacency)
    facts = summarize(graph)
    assert (facts["components"], facts["largest_component"]) == (count, np.bincount(component).max())


def test_bisection_finds_what_a_dictionary_finds(monkeypatch):
    monkeypatch.setattr(names, "_MOST_IN_DICTIONARY", 0)
    vectors = gz.Embedding(np.array([40, -3, 0, 7]), np.eye(4))
    asked = [7, "40", "040", "-3", "-0", 0, "x", 7.0, True, 2**70, 41, np.int32(0), "7\n"]
    assert vectors.find(asked).tolist() == [3, 0, -1, 1, -1, 2, -1, -1, -1, -1, -1, 2, -1]
    assert vectors.index("7") == 3 and 8 not in vectors


@pytest.mark.parametrize("suffix", [".npy", ".npz"])
def test_vectors_stream_to_their_file(suffix, tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / f"v{suffix}"
    embedding = gz.Embedding(rng.permutation(20_000), rng.random((20_000, 400), "f"))
    gz.Embedding([0], [[1]]).save(path)
    tracemalloc.start()
    embedding.save(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < embedding.vectors.nbytes / 8
    with gz.resources("10MB"):
        again = gz.read_embedding(path)
    assert again.vectors.flags.writeable == (suffix == ".npz")
    np.testing.assert_array_equal(again.vectors[again.find(embedding.nodes)], embedding.vectors)
