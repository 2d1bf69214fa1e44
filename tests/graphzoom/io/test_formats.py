import gzip
import json

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.io
import scipy.sparse as sp
from click.testing import CliRunner

import graphzoom as gz
from graphzoom.cli import main

PATH = [[0, 2, 0], [2, 0, 0.5], [0, 0.5, 0]]
EDGES = pd.DataFrame({"from": ["a", "b"], "to": ["b", "007"], "weight": [2, 0.5]}, [7, 3])


def node_link(network, path):
    path.write_text(json.dumps(nx.node_link_data(network, edges="edges")))


@pytest.mark.parametrize(
    ("suffix", "write"),
    [
        ("graphml", nx.write_graphml),
        ("gexf", nx.write_gexf),
        ("gml", nx.write_gml),
        ("gml.gz", nx.write_gml),
        ("net", nx.write_pajek),
        ("json", node_link),
    ],
)
@pytest.mark.parametrize("kind", [nx.Graph, nx.MultiGraph])
def test_files_that_networkx_writes_are_read_with_names_and_weights(tmp_path, suffix, write, kind):
    network = nx.from_pandas_edgelist(EDGES, "from", "to", "weight", kind)
    network.add_node("St Mary's")
    write(network, tmp_path / f"g.{suffix}")
    graph = gz.read_graph(tmp_path / f"g.{suffix}")
    assert graph.nodes.tolist() == ["a", "b", "007", "St Mary's"]
    assert graph.adjacency.toarray()[:3, :3].tolist() == PATH


@pytest.mark.parametrize(
    ("name", "text", "nodes"),
    [
        ("g.graph", "% note\n3 2 011\n9 2 2\n9 1 2 3 0.5\n9 2 0.5\n", "123"),
        ("g.net", "*Vertices 3\n*Edges\n1 2 1\n1 2\n2 3 .5 c Red\n", "123"),
        ("g.net", '*Vertices 3\n1 "x"\n2 "x"\n3 y\n*Arcs\n*Edges\n1 2 2\n2 3 .5\n', "123"),
        ("g.net", "*Vertices 3\n*Edgeslist\n1 2 2\n3\n*Edges\n2 3 .5\n", "123"),
        ("g.net", "*Vertices 3\n*Arcslist\n1 2 2\n2 1 1\n*Edges\n2 3 .5\n", "123"),
        ("g.mtx", "%%MatrixMarket matrix coordinate real symmetric\n3 3 2\n2 1 2\n3 2 .5 ", "012"),
        (
            "g.json",
            '{"nodes": [{"name": "a"}, {"name": "b"}, {"name": "c"}], "links": [{"source": 0, "target": 1}, '
            '{"source": 0, "target": 1}, {"source": 1, "target": 2, "value": 0.5}]}',
            "abc",
        ),
        (
            "g.gml",
            'graph [ node [id 4 label "x"] node [id 5 label "x"] node [id 6] edge [source 4 target 5] '
            "edge [source 4 target 5] edge [source 5 target 6 value 0.5] ]",
            "456",
        ),
        ("out.g", "% sym positive\n1 2 2 1700000000\n2 3 .5 1700000001\n", "123"),
        ("g.csv", ",0,1,2\n0,a,b,2\n1,b,c,0.5\n", "abc"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_files_that_other_programs_write_are_read_with_names_and_weights(file, name, text, nodes):
    graph = gz.read_graph(file(text, name))
    assert list(map(str, graph.nodes)) == list(nodes)
    assert graph.adjacency.toarray().tolist() == PATH


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.graph", "1 2\n2 3\n3 1\n", "--format edgelist"),
        ("g.graph", "2 1\n2\n3\n", "line 3"),
        ("g.net", "*Vertices 2\n*Edges\n1 3\n", "line 3"),
        ("g.net", "*Vertices 2\n*Edges\n1 2 heavy\n", "line 3"),
        ("g.net", "*Vertices 3\n*Matrix\n0 1 0\n", "line 2"),
        ("g.net", "*Vertices 3\n*Edgeslist\n1 2 4\n", "line 3"),
        ("g.net", "*Vertices 99999999999\n", "limit"),
        ("g.mtx", "%%MatrixMarket matrix coordinate real general\n2 3 1\n1 3 1\n", "--bipartite"),
        ("g.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 2 1\n", "damaged"),
        ("g.adjlist", "1,2,3\n2,3\n", "--sep"),
        ("g.json", '{"nodes": [{"id": "a"}], "links": [{"source": "a", "target": "b"}]}', "'b'"),
        *(
            (f"g.{suffix}", "a b\n", "damaged")
            for suffix in ("graphml", "gexf", "gml", "json", "mat", "pq", "gz")
        ),
    ],
)
def test_a_bad_file_of_each_format_is_refused_with_the_cause(file, name, text, message):
    with pytest.raises(gz.InputError, match=f"{name}.*{message}"):
        gz.read_graph(file(text, name))


def test_bipartite_formats_keep_their_two_kinds_of_node_apart(file):
    assert gz.read_graph(file("% bip unweighted\n1 1\n1 2\n", "out.g")).n_nodes == 3
    path = file("%%MatrixMarket matrix coordinate real general\n1 2 1\n1 2 5\n", "g.mtx")
    graph = gz.read_graph(path, bipartite=True)
    assert graph.adjacency[graph.index("row:0"), graph.index("column:1")] == 5


def test_a_name_in_an_adjacency_list_may_hold_a_hash(file):
    graph = gz.read_graph(file("# note\nC# F# C\n\nD\n", "g.adjlist"))
    assert (graph.nodes.tolist(), graph.n_edges) == (["C#", "F#", "C", "D"], 2)


def test_a_laplacian_is_recognised():
    laplacian = sp.csgraph.laplacian(np.array(PATH))
    assert gz.as_graph(laplacian).adjacency.toarray().tolist() == PATH
    assert "Laplacian" in str(gz.Graph(sp.csr_array(laplacian)))
    with pytest.raises(gz.InputError, match="normalised Laplacian"):
        gz.Graph(sp.csgraph.laplacian(np.array(PATH), normed=True))
    with pytest.raises(gz.InputError, match="not negative"):
        gz.Graph(laplacian + np.eye(3))


@pytest.mark.parametrize("suffix", ["parquet", "feather"])
def test_tables_that_pandas_and_polars_write_are_read_as_edge_lists(tmp_path, suffix):
    nodes = pd.DataFrame({"v": [[5, 6], [3, 4], [1, 2.0]], "class": [0, 1, 1]}, ["007", "b", "a"])
    paths = [tmp_path / f"{name}.{suffix}" for name in ("edges", "nodes")]
    for frame, path in zip((EDGES, nodes), paths, strict=True):
        getattr(frame, f"to_{suffix}")(path)
    polar = pl.from_pandas(EDGES).cast({"from": pl.Categorical}), pl.from_pandas(nodes.reset_index())
    with pytest.warns(gz.GraphZoomWarning, match="left out as labels"):
        graphs = gz.read_graph(*paths), gz.as_graph(*polar), gz.as_graph(EDGES, nodes)
    for graph in graphs:
        assert graph.adjacency.toarray().tolist() == PATH
        assert graph.features.tolist() == [[1, 2], [3, 4], [5, 6]]
    labels = gz.read_labels(paths[1])
    assert labels.y[labels.find(["007", "a"])].tolist() == [0, 1]


def test_a_graph_is_read_from_standard_input(file):
    for arguments, data in ([[], b"a b\nb c\n"], [["--format", "parquet"], EDGES.to_parquet()]):
        result = CliRunner().invoke(main, ["info", "-", "--json", *arguments], input=data)
        assert json.loads(result.stdout)["edges"] == 2
    assert "standard input, line 2" in CliRunner().invoke(main, ["info", "-"], input="a b 1\nb c -1\n").stderr
    assert gz.read_labels(file(gzip.compress(b"a,x\nb,y\n"), "labels.csv.gz")).y.tolist() == [0, 1]


def test_a_matlab_file_gives_graph_features_and_labels(tmp_path):
    path = tmp_path / "g.mat"
    scipy.io.savemat(path, {"Network": sp.csc_array(PATH), "Attributes": np.eye(3), "Label": [2, 1, 2]})
    graph = gz.read_graph(path)
    assert (graph.adjacency.toarray().tolist(), graph.features.tolist()) == (PATH, np.eye(3).tolist())
    assert gz.read_labels(path).y.tolist() == [1, 0, 1]


def test_json_files_give_features_and_labels(file):
    edges = file("a b\n")
    assert gz.read_graph(edges, file('{"b": [2, 2, 0], "a": []}', "f.json")).features.toarray().tolist() == [
        [0, 0, 0],
        [1, 0, 1],
    ]
    assert gz.read_graph(edges, file('{"b": [2, 0.5], "a": [1, 1]}', "f.json")).features.tolist() == [
        [1, 1],
        [2, 0.5],
    ]
    for text in ('{"a": [1, 1], "b": [0, 1]}', '{"a": ["x", "y"], "b": "y"}'):
        assert gz.read_labels(file(text, "l.json")).y.tolist() == [[True, True], [False, True]]
    with pytest.raises(gz.InputError, match="'a' is repeated"):
        gz.read_labels(file('{"a": 1, "a": 2}', "l.json"))


@pytest.mark.filterwarnings("ignore::graphzoom.errors.GraphZoomWarning")
@pytest.mark.parametrize(
    ("name", "n_nodes", "n_edges"),
    [
        ("graphsage/cora-G.json", 2708, 5278),
        ("graphsage/cora.mtx", 2708, 5278),
        ("p2p-Gnutella08.edgelist", 6301, 20777),
        ("karate.adjlist", 34, 78),
        ("blogcatalog.mat", 10312, 333983),
        ("citeseer.mat", 3312, 4536),
        ("political-books-network.graphml", 105, 441),
        ("got-network.graphml", 107, 352),
        ("lesmiserables.gml", 77, 254),
        ("PowerGrid.gml", 4941, 6594),
        ("lesmiserables.gexf", 77, 254),
        ("USAir97.net", 332, 2126),
        ("dolphins.net", 62, 159),
        ("chesapeake.mtx", 39, 170),
        ("Ragusa16.mtx", 24, 58),
        ("power.graph", 4941, 6594),
    ],
)
def test_public_graph_files_have_their_known_node_and_edge_counts(public, name, n_nodes, n_edges):
    graph = gz.read_graph(public / "formats" / name)
    assert (graph.n_nodes, graph.n_edges) == (n_nodes, n_edges)


@pytest.mark.filterwarnings("ignore::graphzoom.errors.GraphZoomWarning")
@pytest.mark.parametrize(
    ("edges", "name", "shape"),
    [
        ("graphsage/cora-G.json", "graphsage/cora-feats.npy", (2708, 1433)),
        ("linqs/cora.cites", "linqs/cora.content", (2708, 1433)),
        ("musae/chameleon_edges.csv", "musae/chameleon.json", (2277, 3132)),
        ("karate.edgelist", "karate.emb", (34, 128)),
        ("marvel-unimodal-edges.csv", "marvel-unimodal-nodes.csv", None),
    ],
)
def test_public_feature_files_have_their_known_shapes(public, edges, name, shape):
    graph = gz.read_graph(public / "formats" / edges, public / "formats" / name)
    assert getattr(graph.features, "shape", None) == shape


@pytest.mark.parametrize(
    ("name", "shape", "n_classes"),
    [
        ("graphsage/cora-class_map.json", (2708,), 7),
        ("linqs/cora.content", (500,), 7),
        ("blogcatalog.mat", (10312, 39), 39),
        ("citeseer.mat", (3312,), 6),
    ],
)
def test_public_label_files_have_their_known_shapes_and_classes(public, name, shape, n_classes):
    labels = gz.read_labels(public / "formats" / name)
    assert (labels.y.shape, len(labels.classes)) == (shape, n_classes)


def test_a_column_of_quantities_is_not_read_as_classes(public):
    with pytest.raises(gz.InputError, match=r"2,277 nodes.*not classes"):
        gz.read_labels(public / "formats/musae/chameleon_target.csv")
