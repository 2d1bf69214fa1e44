"""Search, pictures and link prediction on the public graphs, with the default vectors without features.

GRAPHZOOM_DATA=... .venv/bin/python scripts/using_vectors.py [search] [recall] [layout] [pictures] [links]
"""

import subprocess
import sys
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
from measure import dataset, public_folder, row, run_suites, table, timed
from scipy.spatial import KDTree
from sklearn.manifold import TSNE
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

import graphzoom as gz


def embedded(name):
    return gz.GraphZoom().fit(gz.Graph(dataset(name)[0])).embedding_


def search(graphs=("facebook_pages", "arxiv_ai"), **_):
    """scikit-learn gets unit rows and the Euclidean metric, which is faster than its cosine."""
    table(
        "The 10 nearest of every node",
        "graph",
        "seconds",
        "MB",
        "scikit-learn",
        "largest difference",
        "one node, ms",
    )
    for name in graphs:
        embedding = embedded(name)
        embedding.most_similar(0)
        one = np.median([timed(partial(embedding.most_similar, node))[1] for node in range(9)])
        matches, seconds = timed(embedding.most_similar)
        tracemalloc.start()
        embedding.most_similar()
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        linked = embedding.vectors.any(axis=1)
        peer = NearestNeighbors(n_neighbors=10, algorithm="brute").fit(normalize(embedding.vectors[linked]))
        (distances, _), theirs = timed(peer.kneighbors)
        difference = np.abs(1 - distances**2 / 2 - matches.similarities[linked]).max()
        row(name, f"{seconds:.2f}", round(peak), f"{theirs:.2f}", f"{difference:.0e}", 1000 * one)


def recall(graphs=("arxiv_ai", "cnr_2000"), **_):
    """A match counts as found if its cosine reaches the true tenth, for 2,000 random nodes."""
    table("The 10 nearest of every node", "graph", "recall asked", "seconds", "found, %")
    for name in graphs:
        embedding = embedded(name)
        rows = np.random.default_rng(1).permutation(np.flatnonzero(embedding.vectors.any(axis=1)))[:2000]
        tenth = embedding.most_similar(rows).similarities[:, -1:]
        for share in (1, 0.99, 0.9):
            matches, seconds = timed(partial(embedding.most_similar, recall=share))
            row(
                name,
                f"{share:g}",
                f"{seconds:.2f}",
                100 * np.mean(matches.similarities[rows] >= tenth - 1e-6),
            )


def layout(graphs=("cora",), **_):
    """`kept` is the share of a node's 10 nearest that are also its 10 nearest in the plane."""
    table("Layouts", "graph", "method", "seconds", "kept", "of the same class")
    gz.plot(np.eye(3))
    for name in graphs:
        embedding, labels = embedded(name), dataset(name)[2]
        truth = embedding.most_similar().rows
        methods = {
            "plot": lambda x: gz.plot(x).positions,
            "scikit-learn's t-SNE": TSNE(random_state=0).fit_transform,
        }
        for title, method in methods.items():
            positions, seconds = timed(partial(method, embedding.vectors))
            near = KDTree(positions).query(positions, 11)[1][:, 1:]
            kept = (near[:, :, None] == truth[:, None]).any(axis=2).mean()
            row(name, title, seconds, 100 * kept, 100 * (labels[near] == labels[:, None]).mean())


def pictures(graphs=("cnr_2000",), **_):
    table("graphzoom plot, coloured by cluster, from start to exit", "graph", "format", "seconds", "MB")
    with tempfile.TemporaryDirectory() as folder:
        for name in graphs:
            embedded(name).save(vectors := Path(folder) / "vectors.npz")
            graph = public_folder() / "data" / f"{name}.npz"
            for suffix in (".png", ".html"):
                output = vectors.with_suffix(suffix)
                command = [sys.executable, "-m", "graphzoom", "plot", vectors, "-q", "--graph", graph]
                command += ["-o", output]
                seconds = timed(partial(subprocess.run, command, check=True))[1]
                row(name, suffix, seconds, output.stat().st_size / 1e6)


def links(graphs=("ppi", "blogcatalog", "facebook_pages", "github", "arxiv_ai", "cora"), **_):
    table("AUC of evaluate_links", "graph", "vectors", "degree", "common neighbours")
    for name in graphs:
        report = gz.evaluate_links(gz.Graph(dataset(name)[0]))
        row(name, *(100 * scores["auc"] for scores in report.scores.values()))


if __name__ == "__main__":
    run_suites(__doc__, [search, recall, layout, pictures, links])
