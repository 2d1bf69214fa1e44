"""Another library writes a graph, and we read it: the same names, weights and isolated nodes."""

import csv
import json
import sys
import tempfile
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.io
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import graphzoom as gz
from graphzoom.io import formats, readers

pytestmark = pytest.mark.filterwarnings("ignore::graphzoom.errors.GraphZoomWarning")
PLAIN = st.one_of(
    st.text("abZé字0_.-", min_size=1, max_size=12).filter(lambda name: name != "-"),
    st.sampled_from(["007", "7", "1e3"]),
)
AWKWARD = st.one_of(
    PLAIN, st.sampled_from(["red fox", "owl, barn", 'say "hi"', "a;b", "#ai", "<&>", " pad "])
)


@st.composite
def networks(draw, names):
    nodes = draw(st.lists(names, min_size=2, max_size=8, unique=True))
    pairs = [(u, v) for at, u in enumerate(nodes) for v in nodes[:at]]
    network = nx.empty_graph(nodes)
    for u, v in draw(st.lists(st.sampled_from(pairs), min_size=1, unique=True)):
        network.add_edge(u, v, weight=draw(st.floats(1e-6, 1e6)))
    return network


def by_name(graph):
    matrix, nodes = graph.adjacency.tocoo(), list(map(str, graph.nodes))
    return sorted(nodes), {
        (nodes[u], nodes[v]): w for u, v, w in zip(*matrix.coords, matrix.data, strict=True)
    }


def expected(network):
    edges = network.to_directed().edges(data="weight", default=1)
    return sorted(map(str, network)), {(str(u), str(v)): weight for u, v, weight in edges}


def rows(network):
    """An edge list can name an isolated node only in a loop."""
    return [*network.edges(data="weight"), *((node, node, 1.0) for node in nx.isolates(network))]


def frame(network):
    return pd.DataFrame(rows(network), columns=["source", "target", "weight"])


def write_quoted(network, path, sep=","):
    frame(network).to_csv(path, sep=sep, index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\r\n")


def write_zstd(network, path):
    with pa.output_stream(path, compression="zstd") as file:
        file.write(frame(network).to_csv(index=False).encode())


def write_archive(network, path):
    matrix = nx.to_scipy_sparse_array(network)
    parts = {f"adj_{part}": getattr(matrix, part) for part in ("data", "indices", "indptr", "shape")}
    np.savez(path, **parts, node_names=list(network))


def write_metis(network, path):
    lines = (" ".join(f"{v} {edge['weight']}" for v, edge in network[u].items()) for u in network)
    path.write_text("\n".join([f"{len(network)} {network.size()} 001", *lines, ""]))


def write_json(network, path):
    path.write_text(json.dumps(nx.node_link_data(network, edges="edges")))


NAMED = {
    "g.csv": (AWKWARD, write_quoted),
    "g.tsv.gz": (AWKWARD, lambda network, path: write_quoted(network, path, "\t")),
    "g.csv.bz2": (AWKWARD, write_quoted),
    "g.csv.zst": (PLAIN, write_zstd),
    "g.txt": (PLAIN, lambda network, path: frame(network).to_csv(path, sep=" ", index=False)),
    "g.parquet": (AWKWARD, lambda network, path: pl.from_pandas(frame(network)).write_parquet(path)),
    "g.feather": (AWKWARD, lambda network, path: pl.from_pandas(frame(network)).write_ipc(path)),
    "g.npz": (AWKWARD, write_archive),
    "g.graphml": (AWKWARD, nx.write_graphml),
    "g.gexf": (AWKWARD, nx.write_gexf),
    "g.gml": (AWKWARD, nx.write_gml),
    "g.net": (PLAIN, nx.write_pajek),
    "g.json": (AWKWARD, write_json),
    "g.adjlist": (PLAIN, nx.write_adjlist),
    "stored": (AWKWARD, gz.store_graph),
}
NUMBERED = {
    "m.npz": lambda network, path: sp.save_npz(path, nx.to_scipy_sparse_array(network, format="coo")),
    "m.mtx": lambda network, path: scipy.io.mmwrite(path, nx.to_scipy_sparse_array(network)),
    "m.mat": lambda network, path: scipy.io.savemat(path, {"A": nx.to_scipy_sparse_array(network)}),
    "m.npy": lambda network, path: np.save(path, np.array(rows(network) * 4) / [1, 1, 4]),
    "m.metis": write_metis,
}


@pytest.mark.parametrize("name", [*NAMED, *NUMBERED])
@settings(max_examples=15)
@given(data=st.data())
def test_a_graph_written_in_any_format_reads_back_the_same(name, data):
    names, write = NAMED.get(name) or (PLAIN, NUMBERED[name])
    network = data.draw(networks(names))
    if name in NUMBERED:
        network = nx.convert_node_labels_to_integers(network, int(name == "m.metis"))
    if name == "g.adjlist":
        nx.remove_edge_attributes(network, "weight")
    with tempfile.TemporaryDirectory() as folder:
        write(network, Path(folder) / name)
        nodes, edges = by_name(gz.read_graph(Path(folder) / name))
    assert nodes == expected(network)[0]
    assert edges == pytest.approx(expected(network)[1], rel=1e-15)


@given(st.lists(st.tuples(PLAIN, PLAIN, st.integers(0, 9)), min_size=1, max_size=12), st.randoms())
def test_the_order_of_lines_changes_no_edge_and_no_feature(edges, rng):
    nodes = sorted({name for edge in edges for name in edge[:2]} | {"alone"})
    table = [
        (name, rng.choice(["", rng.random()]), rng.choice("xy"), rng.choice(["p q r s", "q t u v"]))
        for name in nodes
    ]
    results = []
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder) / "edges.csv", Path(folder) / "nodes.csv"
        for _ in range(2):
            pd.DataFrame(edges, columns=["source", "target", "weight"]).to_csv(paths[0], index=False)
            pd.DataFrame(table, columns=["node", "age", "town", "bio"]).to_csv(paths[1], index=False)
            graph = gz.read_graph(*paths)
            results.append((by_name(graph), graph.features[graph.find(nodes)].tolist()))
            rng.shuffle(edges), rng.shuffle(table)
    assert results[0] == results[1]


SIF = '''
"""Cytoscape's simple interaction format: a node, a relation and its partners on each line."""

from graphzoom import as_graph
from graphzoom.io.source import parsing, read_lines


def graph(path, options):
    lines = read_lines(path, options.encoding)
    with parsing(path, "SIF"):
        options.allow()
        edges = [(node, other, kind) for node, kind, *others in map(str.split, lines) for other in others]
        return as_graph(edges, relation=3)
'''


def test_a_new_format_takes_one_file_and_one_line(tmp_path, monkeypatch, file):
    path = file("a binds b c\nb blocks c\n", "g.links")
    file(SIF, "links.py")
    monkeypatch.setattr(readers, "__path__", [*readers.__path__, str(tmp_path)])
    monkeypatch.setitem(formats.FORMATS, "links", ".links")
    features = file("node,x\nc,3\nb,2\na,1\n")
    for graph in (gz.read_graph(path, features), gz.store_graph(path, tmp_path / "stored", features)):
        assert (graph.n_edges, list(graph.relations)) == (3, ["binds", "blocks"])
        assert graph.features.ravel().tolist() == [1, 2, 3]
    with pytest.raises(gz.InputError, match="damaged or not SIF"):
        gz.read_graph(file("a\n"), format="links")
    del sys.modules["graphzoom.io.readers.links"]
