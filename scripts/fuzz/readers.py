"""Fuzzing targets: graphs in every format, with features and labels, and stored graphs."""

import gzip
import json
from contextlib import suppress
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse as sp

import graphzoom as gz
from graphzoom.data.summary import summarize

TEXTS = {
    "edges.csv": 'source,target,weight,type\n0,1,2,x\n1,"c, d",0.5,y\n2,0,3,x\n',
    "out.konect": "% bip positive\n1 2 3 9\n2 3 4 9\n# note\n3 1 1 9\n",
    "nodes.csv": ",user_id,age,town,bio,joined\n0,1,3,x,one two,2020-01-31\n1,2,,y,two six,2021-02-01\n",
    "numbers.csv": "id;p;q\n0;1,5;2\n2;1.200,5;\n1;3;4\n",
    "labels.tsv": "node\tclass\tsplit\n0\tx\ttrain\n2\ty\ttest\n1\t\tval\n",
    "graph.metis": "3 2 011\n9 2 2\n9 1 2 3 0.5\n9 2 0.5\n",
    "graph.net": '*Vertices 3\n1 "a"\n2 b\n*Arcs\n1 2 2\n*Edges\n2 3\n*Arcslist\n1 2 3\n',
    "graph.adjlist": "a b c\nb a\n1\n",
    "rows.json": '{"0": [1, 2], "2": [0], "1": []}',
    "vectors.emb": "2 2\n0 1.5 2\n1 3 4\n",
}


def use(graph):
    """Touch every part, since a stored graph checks each at its first use."""
    assert (graph.adjacency != graph.adjacency.T).nnz == 0 and (graph.weights.data > 0).all()
    assert graph.features is None or np.isfinite(abs(graph.features).max())
    (
        summarize(graph),
        str(graph),
        graph.degrees,
        graph.parts.features and graph.parts.features.table,
        graph.find(graph.nodes),
    )


def in_every_role(edges, path):
    with suppress(gz.InputError):
        use(gz.read_graph(path))
    if path.is_dir():
        return
    with suppress(gz.InputError):
        use(graph := gz.read_graph(edges, path, labels=gz.read_labels(edges.with_name("labels.tsv"))))
        if graph.feature_encoding is not None:
            gz.read_graph(edges, path, feature_encoding=graph.feature_encoding)
    with suppress(gz.InputError):
        gz.read_labels(path)


def in_pieces(path):
    with gz.resources("1MB"):
        use(gz.store_graph(path, path.with_name("pieces")))


def write_files(folder):
    for name, text in TEXTS.items():
        (folder / name).write_text(text)
    (folder / "edges.csv.gz").write_bytes(gzip.compress(TEXTS["edges.csv"].encode(), mtime=0))
    edges, nodes = (pd.read_csv(folder / name) for name in ("edges.csv", "nodes.csv"))
    nodes = nodes.assign(vector=[[1.0, 2], [3, 4]], town=pd.Categorical(nodes["town"]), label=[0, 1])
    for name, frame in (("edges", edges), ("nodes", nodes.set_index("user_id").iloc[:, 1:])):
        frame.to_parquet(folder / f"{name}.parquet", compression=None)
        frame.to_feather(folder / f"{name}.feather", compression="lz4" if name == "edges" else "uncompressed")
    network = nx.from_pandas_edgelist(edges, edge_attr=True)
    for suffix, write in (("gml", nx.write_gml), ("graphml", nx.write_graphml), ("gexf", nx.write_gexf)):
        write(network, folder / f"graph.{suffix}")
    (folder / "graph.json").write_text(json.dumps(nx.node_link_data(network, edges="edges")))
    matrix, y = sp.csr_array([[0, 2, 0], [2, 0, 0.5], [0, 0.5, 0]]), np.array([0, 1, 0])
    scipy.io.mmwrite(folder / "graph.mtx", matrix)
    scipy.io.mmwrite(folder / "dense.mtx", matrix.toarray())
    scipy.io.savemat(folder / "graph.mat", {"network": matrix, "features": np.eye(3), "group": y})
    problem = {"Problem": {"A": matrix, "notes": np.array(["one", 2], object)}}
    scipy.io.savemat(folder / "problem.mat", problem)
    scipy.io.savemat(folder / "packed.mat", problem, do_compression=True)
    scipy.io.savemat(folder / "old.mat", {"A": matrix}, format="4")
    for form in ("coo", "csc"):
        sp.save_npz(folder / f"{form}.npz", matrix.asformat(form))
    np.save(folder / "rows.npy", np.array([[0, 1], [1, 2], [2, 5]]))
    parts = ("data", "indices", "indptr", "shape")
    arrays = {f"{name}_{part}": getattr(matrix, part) for name in ("adj", "attr", "rel_x") for part in parts}
    arrays |= {"node_names": list("210"), "node_type": y, "node_type_names": list("uv"), "labels": y}
    np.savez(folder / "data.npz", **arrays, relation_names=["x"], class_names=list("pq"), idx_train=[0])
    gz.store_graph(folder / "edges.csv", folder / "stored", folder / "nodes.csv")


def targets(folder):
    write_files(folder)
    paths, (edges, long) = sorted(folder.iterdir()), (folder / "plain.txt", folder / "long.csv")
    edges.write_text("0 1\n1 2\n")
    long.write_text("from;to;w;type\n" + "".join(f"n{u % 99};{u % 7};{u},5;t{u % 2}\n" for u in range(1500)))
    return {path.name: (path, partial(in_every_role, edges)) for path in paths} | {
        long.name: (long, in_pieces)
    }
