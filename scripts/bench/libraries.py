"""Code of our own beside the library call that could replace it.

`--only` picks methods by words of their titles. `--uncompiled` starts each with an empty cache of numba, as
after installing.
"""

import math
import tempfile
from functools import partial

import numpy as np
import scipy.sparse as sp
from measure import in_process, median_seconds, row, run_suites, table, timed
from protocol import dataset

import graphzoom as gz

K = 10  # neighbours


def steps(graphs=("planted",), repeats=3):
    """Single steps of reading, splitting and training."""
    import pyarrow as pa

    from graphzoom.data.adjacency import simplify
    from graphzoom.io.edges.numbering import Numberer
    from graphzoom.tasks.evaluation.held_out import _closes_cycle

    def jobs(matrix):
        n, upper, rng = matrix.shape[0], sp.triu(matrix, 1, "csr"), np.random.default_rng(0)
        ends = np.column_stack(upper.nonzero())
        names = pa.array([f"user_{number:x}" for number in rng.choice(1 << 28, n, replace=False).tolist()])
        columns = [pa.chunked_array([names.take(each)]) for each in rng.permutation(ends).T]

        def number():
            numberer = Numberer(0, len(ends))
            for start in range(0, len(ends), 1 << 20):
                numberer.number(*(column[start : start + (1 << 20)] for column in columns))

        def scipy_forest():
            weights = rng.random(upper.nnz) + 1
            return sp.csgraph.minimum_spanning_tree(
                sp.csr_array((weights, upper.indices, upper.indptr), (n, n))
            )

        return {
            "Finding that a matrix is symmetric": (
                lambda: simplify(matrix, range(n)),
                lambda: matrix != matrix.T,
            ),
            "Numbering text names": (
                number,
                pa.chunked_array(columns[0].chunks + columns[1].chunks).dictionary_encode,
            ),
            "A random spanning forest": (
                lambda: _closes_cycle(ends, rng.permutation(len(ends)), n),
                scipy_forest,
            ),
        }

    table(f"Seconds, median of {repeats}", "graph", "job", "ours", "the library")
    for name in graphs:
        for title, calls in jobs(sp.csr_array(dataset(name)[0])).items():
            row(name, title, *map("{:.2f}".format, median_seconds(calls, repeats)))
    row(
        "",
        "The first step of Adam",
        *(f"{in_process(partial(first_step, own)):.2f}" for own in (True, False)),
    )


def first_step(own):
    import torch

    from graphzoom.runtime.neural import Adam

    network = torch.nn.Linear(8, 8)
    loss = network(torch.ones(8)).sum()
    if own:
        return timed(lambda: Adam(network, 0.01).step(loss))[1]
    return timed(lambda: (loss.backward(), torch.optim.Adam(network.parameters(), 0.01, fused=True).step()))[
        1
    ]


def product(graphs=("planted",), repeats=7):
    """The sparse product against SciPy's, on the same float32 block 128 wide."""
    from graphzoom import linalg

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


def unit_vectors(name):
    """The default's vectors of the nodes that have one, and those nodes' classes."""
    adjacency, _, labels, _ = dataset(name)
    vectors = gz.GraphZoom().fit_transform(adjacency)
    linked = vectors.any(axis=1)
    return vectors[linked], None if labels is None else labels[linked]


def cold_and_warm(method, vectors, uncompiled):
    """The result, and the cells of seconds: in a fresh process, imports included, and again if quick."""

    def run():
        result, cold = timed(partial(method, vectors))
        return result, f"{cold:.2f}", f"{timed(partial(method, vectors))[1]:.2f}" if cold < 45 else ""

    with tempfile.TemporaryDirectory() as empty:
        return in_process(run, **{"NUMBA_CACHE_DIR": empty} if uncompiled else {})


def our_search(vectors, recall=1):
    return gz.Embedding(np.arange(len(vectors)), vectors).most_similar(k=K, recall=recall).rows


def sklearn_search(vectors):
    from sklearn.neighbors import NearestNeighbors

    return NearestNeighbors(n_neighbors=K, algorithm="brute").fit(vectors).kneighbors(return_distance=False)


def faiss_index(vectors, kind):
    import faiss

    index = faiss.index_factory(vectors.shape[1], kind, faiss.METRIC_INNER_PRODUCT)
    index.train(vectors)
    index.add(vectors)
    return index


def faiss_search(vectors, kind, effort=""):
    return faiss_query(faiss_index(vectors, kind), vectors, effort)


def faiss_query(index, queries, effort):
    import faiss

    faiss.ParameterSpace().set_index_parameters(index, effort)
    return index.search(queries, K + 1)[1]


def descent_search(vectors):
    from pynndescent import NNDescent

    return NNDescent(vectors, n_neighbors=2 * K, random_state=0, n_jobs=-1).neighbor_graph[0][:, : K + 1]


def searches(vectors, found, rows):
    """Yield each title and method. Faiss gets, free of charge, the least effort that reaches each recall."""
    for recall in (1, 0.99, 0.9):
        yield f"ours, recall={recall}", partial(our_search, recall=recall)
    yield "scikit-learn", sklearn_search
    yield "faiss, Flat", partial(faiss_search, kind="Flat")
    for kind, setting in ((f"IVF{math.isqrt(len(vectors))},Flat", "nprobe"), ("HNSW16", "efSearch")):
        index = faiss_index(vectors, kind)
        efforts = [f"{setting}={value}" for value in np.unique(np.geomspace(1, 512, 28).astype(int))]
        for recall in (0.99, 0.9):
            enough = (each for each in efforts if found(faiss_query(index, vectors[rows], each)) >= recall)
            effort = next(enough, efforts[-1])
            yield f"faiss, {kind}, {effort}", partial(faiss_search, kind=kind, effort=effort)
    yield "pynndescent", descent_search


def share_found(vectors, rows, tenth, matches):
    """The share of the true neighbours of `rows` in their `matches`. One that ties with the tenth counts."""
    cosines = np.vecdot(vectors[matches], vectors[rows, None])
    hits = (cosines >= tenth - 1e-6) & (matches != rows[:, None]) & (matches >= 0)
    return np.minimum(hits.sum(axis=1), K).mean() / K


def search(graphs=("cora", "arxiv_ai", "cnr_2000"), only=("",), uncompiled=False):
    """The 10 nearest of every node, checked on 2,000."""
    table(f"The {K} nearest of every node", "graph", "method", "cold seconds", "warm", "found, %")
    for name in graphs:
        vectors = unit_vectors(name)[0]
        rows = np.random.default_rng(1).permutation(len(vectors))[:2000]
        tenth = np.array([np.partition(vectors @ vectors[u], -K - 1)[[-K - 1]] for u in rows])
        found = partial(share_found, vectors, rows, tenth)
        for title, method in searches(vectors, found, rows):
            if any(word in title for word in only):
                matches, *seconds = cold_and_warm(method, vectors, uncompiled)
                row(name, title, *seconds, 100 * found(matches[rows]))


def unsampled_layout(vectors):
    from graphzoom.tasks.plotting.layout import lay_out

    return lay_out(vectors, np.ones(len(vectors)), np.random.default_rng(0), sample_size=len(vectors))


def umap_layout(vectors):
    from umap import UMAP

    return UMAP(compatibility_layout=False).fit_transform(vectors)


def tsne_layout(vectors):
    from openTSNE import TSNE

    return np.asarray(TSNE(n_jobs=-1, random_state=0).fit(vectors))


def layout(graphs=("cora", "arxiv_ai"), only=("",), uncompiled=False):
    """Layouts in the plane. "Kept" is the share of a node's 10 nearest that are its 10 nearest there too."""
    from scipy.spatial import KDTree

    methods = {"ours": lambda x: gz.plot(x).positions, "ours, no sampling": unsampled_layout}
    methods |= {"umap-learn": umap_layout, "openTSNE": tsne_layout}
    table("Layouts", "graph", "method", "cold seconds", "warm", "kept, %", "of the same class, %")
    for name in graphs:
        vectors, labels = unit_vectors(name)
        truth = our_search(vectors)
        for title, method in methods.items():
            if any(word in title for word in only):
                positions, *seconds = cold_and_warm(method, vectors, uncompiled)
                near = KDTree(positions).query(positions, K + 1)[1][:, 1:]
                kept = (near[:, :, None] == truth[:, None]).any(axis=2).mean()
                row(name, title, *seconds, 100 * kept, 100 * (labels[near] == labels[:, None]).mean())


if __name__ == "__main__":
    run_suites(__doc__, [steps, product, search, layout])
