"""From memory and from every file format to a `Graph`, with features and labels, and stored graphs.

A peer ends where we do: at a symmetric CSR matrix with the names of its rows, and features in that order.
"""

import json
from functools import cache, partial
from itertools import pairwise

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import scipy.io
import scipy.sparse as sp
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import OneHotEncoder, QuantileTransformer

import graphzoom as gz
from surveys import pair

_MOST_LINES = 20_000  # for the formats that networkx takes tens of microseconds a line to write and read


def symmetric(matrix):
    matrix = sp.csr_array(matrix)
    return matrix.maximum(matrix.T)


def from_columns(sources, targets, weights):
    codes, names = pd.factorize(pd.concat([pd.Series(sources), pd.Series(targets)]))
    ends = tuple(codes.astype(np.int32).reshape(2, -1))
    return symmetric(sp.coo_array((np.asarray(weights), ends), shape=(len(names),) * 2)), names


def from_frame(frame):
    return from_columns(*(column for _, column in frame.items()))


def from_triples(edges):
    return from_frame(pd.DataFrame(edges))


def from_network(network):
    return symmetric(nx.to_scipy_sparse_array(network)), list(network)


def edge_frame(sample):
    names = pd.array(sample.names, "str")
    return pd.DataFrame(
        {"source": names[sample.sources], "target": names[sample.targets], "weight": sample.weights}
    )


def network_of(frame):
    return nx.from_pandas_edgelist(frame, edge_attr="weight", create_using=nx.DiGraph)


def in_memory(sample, frame):
    def geometric():
        import torch
        from torch_geometric.data import Data

        ends = torch.from_numpy(np.array([sample.sources, sample.targets]))
        return Data(edge_index=ends, edge_weight=torch.from_numpy(sample.weights), num_nodes=sample.n)

    def from_geometric(data):
        from torch_geometric.utils import to_scipy_sparse_matrix

        return symmetric(to_scipy_sparse_matrix(data.edge_index, data.edge_weight, data.num_nodes))

    def named(matrix):
        return symmetric(matrix), pd.Index(sample.names).is_unique

    def rows():
        return np.c_[sample.sources * 7, sample.targets * 7, sample.weights]

    def from_polars(table):
        return from_frame(table.to_pandas())

    named_graph = partial(gz.Graph, nodes=sample.names)
    yield pair("Graph, symmetric", gz.Graph, "SciPy", symmetric, lambda: sample.adjacency)
    yield pair("Graph, directed", gz.Graph, "SciPy", symmetric, lambda: sample.directed)
    yield pair("Graph, named", named_graph, "SciPy, pandas", named, lambda: sample.adjacency)
    forms = {
        "COO": ("SciPy", symmetric, lambda: sample.directed.tocoo()),
        "pandas": ("pandas, SciPy", from_frame, frame),
        "polars": ("pandas, SciPy", from_polars, lambda: pl.from_pandas(frame())),
        "array": ("pandas, SciPy", lambda array: from_columns(*array.T), rows),
        "PyG": ("PyG, SciPy", from_geometric, geometric),
    }
    if sample.n <= 100_000:
        forms["triples"] = "pandas, SciPy", from_triples, lambda: list(frame().itertuples(False, None))
        forms["networkx"] = "networkx", from_network, lambda: network_of(frame())
    for name, form in forms.items():
        yield pair(f"as_graph, {name}", gz.as_graph, *form)


def on_a_graph(sample):
    graph, names = cache(sample.graph), sample.names[::-1].tolist()

    def checked(_, features):
        from sklearn.utils import check_array

        return check_array(features, "csr", dtype=np.float32, copy=True)

    def facts(graph):
        labels = sp.csgraph.connected_components(graph.adjacency, directed=False)[1]
        return np.bincount(labels).max(), np.diff(graph.adjacency.indptr).max(), graph.adjacency.data.max()

    def find(graph):
        """On a new graph each time, since a graph keeps its index of the names."""
        return gz.Graph(sp.csr_array((sample.n, sample.n)), nodes=graph.nodes).find(names)

    def summary(graph):
        from graphzoom.data.summary import summarize

        return summarize(graph)

    for kind in ("dense", "sparse"):
        inputs = graph, partial(getattr, sample, kind)
        yield pair(f"with_features, {kind}", gz.Graph.with_features, "scikit-learn", checked, *inputs)
    yield pair("find, all names", find, "pandas", lambda it: pd.Index(it.nodes).get_indexer(names), graph)
    yield pair(
        "index, each name",
        lambda graph, _: list(map(graph.index, names)),
        "pandas",
        lambda _, index: list(map(index.get_loc, names)),
        graph,
        partial(pd.Index, sample.names),
    )
    yield pair("summarize", summary, "SciPy", facts, graph)


def write_metis(path, matrix):
    cells = np.c_[matrix.indices + 1, np.ceil(matrix.data).astype(int)].ravel().tolist()
    lines = (" ".join(map(str, cells[2 * a : 2 * b])) for a, b in pairwise(matrix.indptr.tolist()))
    path.write_text("\n".join([f"{matrix.shape[0]} {matrix.nnz // 2} 1", *lines, ""]))


def read_metis(path):
    rows = [np.array(line.split(), np.int64) for line in path.read_text().splitlines()[1:]]
    cells, indptr = np.concatenate(rows), np.cumsum([0, *map(len, rows)]) // 2
    return symmetric(sp.csr_array((cells[1::2], cells[::2] - 1, indptr), shape=(len(rows),) * 2))


def graph_files(sample, frame, written):
    def numbered(path):
        columns = {"source": sample.sources, "target": sample.targets, "weight": sample.weights}
        pl.DataFrame(columns).write_csv(path, separator=" ", include_header=False)

    def polars(**options):
        return lambda path: pl.from_pandas(frame()).write_csv(path, **options)

    def tabular(write, read):
        return "pandas, SciPy", write, lambda path: from_frame(read(path))

    def matrix(write, read):
        return "SciPy", lambda path: write(path, sample.directed), lambda path: symmetric(read(path))

    csv, gzip = partial(pd.read_csv, engine="pyarrow"), {"method": "gzip", "compresslevel": 1}
    formats = {
        "edges.csv": tabular(polars(), csv),
        "quoted.csv": tabular(polars(quote_style="non_numeric", line_terminator="\r\n"), csv),
        "edges.csv.gz": tabular(lambda path: frame().to_csv(path, index=False, compression=gzip), csv),
        "integers.txt": tabular(numbered, partial(csv, sep=" ", header=None)),
        "edges.parquet": tabular(lambda path: frame().to_parquet(path), pd.read_parquet),
        "edges.feather": tabular(lambda path: frame().to_feather(path), pd.read_feather),
        "graph.npz": matrix(partial(sp.save_npz, compressed=False), sp.load_npz),
        "graph.mtx": matrix(scipy.io.mmwrite, scipy.io.mmread),
        "graph.mat": matrix(
            lambda path, A: scipy.io.savemat(path, {"A": A}), lambda path: scipy.io.loadmat(path)["A"]
        ),
        "graph.metis": ("NumPy, SciPy", lambda path: write_metis(path, sample.adjacency), read_metis),
    }
    networks = {
        "graph.adjlist": (nx.write_adjlist, nx.read_adjlist),
        "graph.net": (nx.write_pajek, nx.read_pajek),
        "graph.gml": (nx.write_gml, nx.read_gml),
        "graph.graphml": (nx.write_graphml, nx.read_graphml),
        "graph.gexf": (nx.write_gexf, nx.read_gexf),
        "graph.json": (
            lambda network, path: path.write_text(json.dumps(nx.node_link_data(network, edges="edges"))),
            lambda path: nx.node_link_graph(json.loads(path.read_text()), edges="edges"),
        ),
    }
    for name, (peer, write, read) in formats.items():
        yield pair(f"read_graph, {name}", gz.read_graph, peer, read, partial(written, name, write))
    network = cache(lambda: network_of(frame()[:_MOST_LINES]))
    for name, (write, read) in networks.items() if sample.n <= 100_000 else ():
        make = partial(written, name, lambda path, write=write: write(network(), path))
        yield pair(
            f"read_graph, {name}",
            gz.read_graph,
            "networkx",
            lambda path, read=read: from_network(read(path)),
            make,
        )


def node_files(sample, written):
    """Each table is joined to a stored graph, so that the edges are not timed again. Peers load its names."""
    rng, order = np.random.default_rng(0), np.random.default_rng(1).permutation(sample.n)
    stored = partial(written, "bare", lambda path: gz.store_graph(sample.graph(), path))

    def dense():
        columns = {f"x{at}": column for at, column in enumerate(sample.dense.T.round(4))}
        return pl.DataFrame({"node": sample.names} | columns)[order]

    def mixed():
        words = sample.sparse
        text = [
            " ".join(f"w{word}" for word in row[:8]) for row in np.split(words.indices, words.indptr[1:-1])
        ]
        town = np.char.add("town ", np.array(list("abcdefghij"))[rng.integers(10, size=sample.n)])
        columns = {"age": rng.integers(90, size=sample.n), "pay": rng.lognormal(size=sample.n), "town": town}
        return pl.DataFrame({"node": sample.names, **columns, "bio": text})[order]

    def names():
        return np.load(written("rows.npy", lambda path: np.save(path, sample.names))).astype(object)

    def joined(frame, index=None):
        return frame.set_index("node").reindex(names() if index is None else index)

    def numbers(frame, index=None):
        return np.ascontiguousarray(joined(frame, index), np.float32)

    def encoded(frame):
        parts = [(QuantileTransformer(n_quantiles=101), ["age", "pay"]), (OneHotEncoder(), ["town"])]
        words = TfidfVectorizer(min_df=2, max_features=10_000)
        return make_column_transformer(*parts, (words, "bio")).fit_transform(joined(frame))

    def labels(path):
        frame = csv(path)
        return frame["node"].is_unique, frame["node"].to_numpy(), pd.factorize(frame["class"], sort=True)

    csv = partial(pd.read_csv, engine="pyarrow")
    tables = {
        "dense.csv": ("pandas", lambda path: dense().write_csv(path), lambda _, path: numbers(csv(path))),
        "dense.parquet": (
            "pandas",
            lambda path: dense().write_parquet(path),
            lambda _, path: numbers(pd.read_parquet(path)),
        ),
        "mixed.csv": (
            "pandas, scikit-learn",
            lambda path: mixed().write_csv(path),
            lambda _, path: encoded(csv(path)),
        ),
        "sparse.npz": (
            "SciPy",
            partial(sp.save_npz, matrix=sample.sparse),
            lambda _, path: (names(), sp.load_npz(path)),
        ),
        "dense.npy": (
            "NumPy",
            partial(np.save, arr=sample.dense),
            lambda _, path: (names(), np.asarray_chkfinite(np.load(path))),
        ),
    }
    for name, (peer, write, read) in tables.items():
        yield pair(f"features, {name}", gz.read_graph, peer, read, stored, partial(written, name, write))
    inputs = sample.graph, lambda: dense().to_pandas()
    yield pair("features, pandas", gz.as_graph, "pandas", lambda it, frame: numbers(frame, it.nodes), *inputs)
    classes = pl.DataFrame({"node": sample.names, "class": np.array(list("uvwxyz"))[sample.classes]})
    yield pair(
        "read_labels", gz.read_labels, "pandas", labels, partial(written, "labels.csv", classes.write_csv)
    )


def stored_graphs(sample, frame, written, folder):
    def save(matrix, names):
        sp.save_npz(folder / "peer.npz", matrix, compressed=False)
        np.save(folder / "names.npy", np.asarray(names, str))

    def both_stored():
        save(sample.adjacency, sample.names)
        return written("bare", lambda path: gz.store_graph(sample.graph(), path))

    def use(path):
        graph = gz.read_graph(path)
        return graph.adjacency, graph.nodes

    def load(_):
        return sp.load_npz(folder / "peer.npz"), np.load(folder / "names.npy").astype(object)

    def store(graph):
        gz.store_graph(graph, folder / "stored")

    def convert(path):
        save(*from_frame(pd.read_csv(path, engine="pyarrow")))

    edges = partial(written, "edges.csv", lambda path: pl.from_pandas(frame()).write_csv(path))
    yield pair("store_graph, Graph", store, "SciPy", lambda it: save(it.adjacency, it.nodes), sample.graph)
    yield pair("store_graph, edges.csv", store, "pandas, SciPy", convert, edges)
    yield pair("stored graph, open", gz.read_graph, "", None, both_stored)
    yield pair("stored graph, open and check", use, "SciPy", load, both_stored)


def cases(sample, folder):
    def written(name, write):
        if not (folder / name).exists():
            write(folder / name)
        return folder / name

    frame = cache(partial(edge_frame, sample))
    yield from in_memory(sample, frame)
    yield from on_a_graph(sample)
    yield from graph_files(sample, frame, written)
    yield from node_files(sample, written)
    yield from stored_graphs(sample, frame, written, folder)
