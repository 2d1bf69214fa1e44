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
from graphzoom.data.summary import summarize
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


def from_network(network):
    return symmetric(nx.to_scipy_sparse_array(network)), list(network)


def edge_frame(sample):
    names = pd.array(sample.names, "str")
    return pd.DataFrame(
        {"source": names[sample.sources], "target": names[sample.targets], "weight": sample.weights}
    )


def network_of(frame):
    return nx.from_pandas_edgelist(frame, edge_attr="weight", create_using=nx.DiGraph)


def both(name, peer, make, ours, theirs):
    """A case in which both sides get what `make` returns."""
    return pair(name, ours, peer, theirs, lambda: [make()])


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

    yield both("Graph, symmetric", "SciPy", lambda: sample.adjacency, gz.Graph, symmetric)
    yield both("Graph, directed", "SciPy", lambda: sample.directed, gz.Graph, symmetric)
    yield both(
        "Graph, named",
        "SciPy, pandas",
        lambda: sample.adjacency,
        partial(gz.Graph, nodes=sample.names),
        named,
    )
    yield both("as_graph, COO", "SciPy", lambda: sample.directed.tocoo(), gz.as_graph, symmetric)
    yield both("as_graph, pandas", "pandas, SciPy", frame, gz.as_graph, from_frame)
    yield both(
        "as_graph, polars",
        "pandas, SciPy",
        lambda: pl.from_pandas(frame()),
        gz.as_graph,
        lambda table: from_frame(table.to_pandas()),
    )
    yield both("as_graph, array", "pandas, SciPy", rows, gz.as_graph, lambda array: from_columns(*array.T))
    yield both("as_graph, PyG", "PyG, SciPy", geometric, gz.as_graph, from_geometric)
    if sample.size != "large":
        yield both(
            "as_graph, triples",
            "pandas, SciPy",
            lambda: list(frame().itertuples(False, None)),
            gz.as_graph,
            lambda edges: from_frame(pd.DataFrame(edges)),
        )
        yield both("as_graph, networkx", "networkx", lambda: network_of(frame()), gz.as_graph, from_network)


def on_a_graph(sample):
    graph, names = cache(sample.graph), sample.names[::-1].tolist()

    def checked(features):
        from sklearn.utils import check_array

        return check_array(features, "csr", dtype=np.float32, copy=True)

    def facts(graph):
        labels = sp.csgraph.connected_components(graph.adjacency, directed=False)[1]
        return np.bincount(labels).max(), np.diff(graph.adjacency.indptr).max(), graph.adjacency.data.max()

    def fresh():
        return gz.Graph.unchecked(sp.csr_array((sample.n, sample.n)), graph().nodes)

    for kind in ("dense", "sparse"):
        yield both(
            f"with_features, {kind}",
            "scikit-learn",
            lambda kind=kind: (graph(), getattr(sample, kind)),
            lambda given: given[0].with_features(given[1]),
            lambda given: checked(given[1]),
        )
    yield both(
        "find, all names",
        "pandas",
        graph,
        lambda _: fresh().find(names),
        lambda graph: pd.Index(graph.nodes).get_indexer(names),
    )
    yield both(
        "index, each name",
        "pandas",
        lambda: (graph(), pd.Index(sample.names)),
        lambda given: list(map(given[0].index, names)),
        lambda given: list(map(given[1].get_loc, names)),
    )
    yield both("summarize", "SciPy", graph, summarize, facts)


def write_metis(path, matrix):
    cells = np.c_[matrix.indices + 1, np.ceil(matrix.data).astype(int)].ravel().tolist()
    lines = (" ".join(map(str, cells[2 * a : 2 * b])) for a, b in pairwise(matrix.indptr.tolist()))
    path.write_text("\n".join([f"{matrix.shape[0]} {matrix.nnz // 2} 1", *lines, ""]))


def read_metis(path):
    rows = [np.array(line.split(), np.int64) for line in path.read_text().splitlines()[1:]]
    cells, indptr = np.concatenate(rows), np.cumsum([0, *map(len, rows)]) // 2
    return symmetric(sp.csr_array((cells[1::2], cells[::2] - 1, indptr), shape=(len(rows),) * 2))


def graph_files(sample, frame, written):
    def numbered():
        return pd.DataFrame({"source": sample.sources, "target": sample.targets, "weight": sample.weights})

    def csv(path):
        return from_frame(pd.read_csv(path, engine="pyarrow"))

    pandas, matrices = "pandas, SciPy", "SciPy"
    formats = {
        "edges.csv": (pandas, lambda path: pl.from_pandas(frame()).write_csv(path), csv),
        "quoted.csv": (
            pandas,
            lambda path: pl.from_pandas(frame()).write_csv(
                path, quote_style="non_numeric", line_terminator="\r\n"
            ),
            csv,
        ),
        "edges.csv.gz": (
            pandas,
            lambda path: frame().to_csv(
                path, index=False, compression={"method": "gzip", "compresslevel": 1}
            ),
            csv,
        ),
        "integers.txt": (
            pandas,
            lambda path: pl.from_pandas(numbered()).write_csv(path, separator=" ", include_header=False),
            lambda path: from_frame(pd.read_csv(path, sep=" ", header=None, engine="pyarrow")),
        ),
        "edges.parquet": (
            pandas,
            lambda path: frame().to_parquet(path),
            lambda path: from_frame(pd.read_parquet(path)),
        ),
        "edges.feather": (
            pandas,
            lambda path: frame().to_feather(path),
            lambda path: from_frame(pd.read_feather(path)),
        ),
        "graph.npz": (
            matrices,
            lambda path: sp.save_npz(path, sample.directed, False),
            lambda path: symmetric(sp.load_npz(path)),
        ),
        "graph.mtx": (
            matrices,
            lambda path: scipy.io.mmwrite(path, sample.directed),
            lambda path: symmetric(scipy.io.mmread(path)),
        ),
        "graph.mat": (
            matrices,
            lambda path: scipy.io.savemat(path, {"A": sample.directed}),
            lambda path: symmetric(scipy.io.loadmat(path)["A"]),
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
        yield both(f"read_graph, {name}", peer, partial(written, name, write), gz.read_graph, read)
    network = cache(lambda: network_of(frame()[:_MOST_LINES]))
    for name, (write, read) in networks.items() if sample.size != "large" else ():
        make = partial(written, name, lambda path, write=write: write(network(), path))
        yield both(
            f"read_graph, {name}",
            "networkx",
            make,
            gz.read_graph,
            lambda path, read=read: from_network(read(path)),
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
        "dense.csv": ("pandas", lambda path: dense().write_csv(path), lambda path: numbers(csv(path))),
        "dense.parquet": (
            "pandas",
            lambda path: dense().write_parquet(path),
            lambda path: numbers(pd.read_parquet(path)),
        ),
        "mixed.csv": (
            "pandas, scikit-learn",
            lambda path: mixed().write_csv(path),
            lambda path: encoded(csv(path)),
        ),
        "sparse.npz": (
            "SciPy",
            lambda path: sp.save_npz(path, sample.sparse),
            lambda path: (names(), sp.load_npz(path)),
        ),
        "dense.npy": (
            "NumPy",
            lambda path: np.save(path, sample.dense),
            lambda path: (names(), np.asarray_chkfinite(np.load(path))),
        ),
    }
    for name, (peer, write, read) in tables.items():
        yield both(
            f"features, {name}",
            peer,
            lambda name=name, write=write: (stored(), written(name, write)),
            lambda paths: gz.read_graph(*paths),
            lambda paths, read=read: read(paths[1]),
        )
    yield both(
        "features, pandas",
        "pandas",
        lambda: (sample.graph(), dense().to_pandas()),
        lambda given: gz.as_graph(*given),
        lambda given: numbers(given[1], given[0].nodes),
    )
    classes = pl.DataFrame({"node": sample.names, "class": np.array(list("uvwxyz"))[sample.classes]})
    yield both(
        "read_labels", "pandas", partial(written, "labels.csv", classes.write_csv), gz.read_labels, labels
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

    store = lambda graph: gz.store_graph(graph, folder / "stored")  # noqa: E731
    edges = partial(written, "edges.csv", lambda path: pl.from_pandas(frame()).write_csv(path))
    yield both(
        "store_graph, Graph", "SciPy", sample.graph, store, lambda graph: save(graph.adjacency, graph.nodes)
    )
    yield both(
        "store_graph, edges.csv",
        "pandas, SciPy",
        edges,
        store,
        lambda path: save(*from_frame(pd.read_csv(path, engine="pyarrow"))),
    )
    yield both("stored graph, open", "", both_stored, gz.read_graph, None)
    yield both("stored graph, open and check", "SciPy", both_stored, use, load)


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
