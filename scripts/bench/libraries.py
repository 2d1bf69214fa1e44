"""Code of our own beside the library call that could replace it."""

from functools import partial

import numpy as np
from measure import median_seconds, row, run_suites, table, timed
from protocol import dataset
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

import graphzoom as gz
from graphzoom import linalg


def product(graphs=("planted",), repeats=7):
    """The sparse product against SciPy's, on the same float32 block 128 wide."""
    headings = ("graph", "block", "seconds", "SciPy", "ratio", "largest difference")
    table(f"Sparse × dense, median of {repeats}", *headings)
    for name in graphs:
        matrix = dataset(name)[0]
        aligned = linalg.random_block(matrix.shape[0], 128, np.random.default_rng(0))
        for title, block in (("on a cache line", aligned), ("as NumPy places it", aligned.copy())):
            difference = np.abs(linalg.product(matrix, block) - matrix @ block).max()
            calls = (partial(linalg.product, matrix, block), partial(matrix.__matmul__, block))
            ours, theirs = median_seconds(calls, repeats)
            row(name, title, f"{ours:.3f}", f"{theirs:.3f}", theirs / ours, f"{difference:.1e}")


def search(graphs=("facebook_pages", "arxiv_ai")):
    """The 10 nearest of every node. A match counts as found if its cosine reaches the true tenth."""
    table("The 10 nearest of every node", "graph", "method", "seconds", "found, %")
    for name in graphs:
        embedding = gz.GraphZoom().fit(gz.Graph(dataset(name)[0])).embedding_
        linked = embedding.vectors.any(axis=1)
        peer = NearestNeighbors(n_neighbors=10, algorithm="brute").fit(normalize(embedding.vectors[linked]))
        (distances, _), seconds = timed(peer.kneighbors)
        row(name, "scikit-learn", f"{seconds:.2f}", 100.0)
        for share in (1, 0.99, 0.9):
            matches, seconds = timed(partial(embedding.most_similar, recall=share))
            found = matches.similarities[linked] >= 1 - distances[:, -1:] ** 2 / 2 - 1e-5
            row(name, f"recall={share:g}", f"{seconds:.2f}", 100 * found.mean())


if __name__ == "__main__":
    run_suites(__doc__, [product, search])
