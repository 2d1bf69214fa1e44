"""What becomes of vectors and models: files, search, scores, pictures, and new nodes."""

from functools import cache, partial

import joblib
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import scipy.sparse as sp
from gensim.models import KeyedVectors
from matplotlib.figure import Figure
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.manifold import TSNE
from sklearn.metrics import (
    adjusted_rand_score,
    average_precision_score,
    f1_score,
    normalized_mutual_info_score,
    roc_auc_score,
)
from sklearn.model_selection import train_test_split
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

import graphzoom as gz
from surveys import Case, pair


def cases(sample, folder):
    for group in (files, conversions, searches, scores, pictures, models):
        yield from group(sample, folder)


def as_keyed(embedding):
    keyed = KeyedVectors(embedding.vectors.shape[1])
    keyed.add_vectors(embedding.nodes.tolist(), embedding.vectors)
    return keyed


def as_table(embedding):
    return pa.table({"node": embedding.nodes} | {f"dim_{at}": x for at, x in enumerate(embedding.vectors.T)})


def from_table(table):
    return np.array(table["node"]), table.drop_columns("node").to_pandas().to_numpy(np.float32)


def files(sample, folder):
    def read_archive(path):
        with np.load(path) as arrays:
            return arrays["nodes"].tolist(), arrays["vectors"]

    peers = {
        ".npy": ("NumPy", lambda e, path: np.save(path, e.vectors), np.load),
        ".npz": (
            "NumPy",
            lambda e, path: np.savez(path, nodes=e.nodes.astype(str), vectors=e.vectors),
            read_archive,
        ),
        ".parquet": (
            "pyarrow",
            lambda e, path: pa.parquet.write_table(as_table(e), path, use_dictionary=False),
            lambda path: from_table(pa.parquet.read_table(path)),
        ),
        ".csv": (
            "pyarrow",
            lambda e, path: pa.csv.write_csv(as_table(e), path),
            lambda path: from_table(pa.csv.read_csv(path)),
        ),
        ".emb": (
            "gensim",
            lambda e, path: as_keyed(e).save_word2vec_format(path),
            KeyedVectors.load_word2vec_format,
        ),
    }
    if sample.n > 100_000:
        peers[".emb"] = ("", None, None)

    def written(path):
        sample.embedding().save(path)
        return path

    for suffix, (peer, write, read) in peers.items():
        path = folder / f"vectors{suffix}"
        yield pair(
            f"write {suffix}", gz.Embedding.save, peer, write, sample.embedding, lambda path=path: path
        )
        yield pair(f"read {suffix}", gz.read_embedding, peer, read, partial(written, path))


def conversions(sample, folder):
    yield pair(
        "to_frame",
        gz.Embedding.to_frame,
        "pandas",
        lambda e: pd.DataFrame(e.vectors, e.nodes),
        sample.embedding,
    )
    yield pair("to_keyed_vectors", gz.Embedding.to_keyed_vectors, "gensim", as_keyed, sample.embedding)
    names = sample.names[:10_000].tolist()
    yield pair(
        "look up by name",
        lambda embedding, _: [embedding[name] for name in names],
        "gensim",
        lambda _, keyed: [keyed[name] for name in names],
        sample.embedding,
        lambda: as_keyed(sample.embedding()),
    )


def searches(sample, folder):
    def brute_force(count, embedding):
        units = normalize(embedding.vectors)  # the Euclidean metric is faster there than the cosine
        return NearestNeighbors(n_neighbors=11, algorithm="brute").fit(units).kneighbors(units[:count])

    name = sample.names[0]
    yield pair(
        "most_similar, one",
        lambda embedding, _: embedding.most_similar(name),
        "gensim, lengths cached",
        lambda _, keyed: keyed.most_similar(name),
        sample.embedding,
        lambda: as_keyed(sample.embedding()),
    )
    peer = "scikit-learn"
    for count in (10, 1000):
        ours = partial(gz.Embedding.most_similar, name=sample.names[:count].tolist())
        yield pair(f"most_similar, {count:,}", ours, peer, partial(brute_force, count), sample.embedding)
    if sample.n > 100_000:

        def some():
            return gz.Embedding(sample.names[:100_000], sample.embedding().vectors[:100_000])

        ours = partial(gz.Embedding.most_similar, recall=0.9)
        yield pair("most_similar, all of 100,000, recall 0.9", ours, "", None, some)
    else:

        def unlinked(embedding, graph):
            return embedding.most_similar(graph=graph, exclude_neighbors=True)

        yield pair(
            "most_similar, all", gz.Embedding.most_similar, peer, partial(brute_force, None), sample.embedding
        )
        yield pair("most_similar, all but neighbours", unlinked, "", None, sample.embedding, sample.graph)


@threadpool_limits.wrap(1, "blas")  # faster than its default, at these sizes
def probe(embedding, y, clustering=False):
    x, several, results = normalize(embedding.vectors), y.ndim == 2, []
    share = 0.5 if several or len(y) < 1000 else 0.1
    for seed in range(5):
        train, test = train_test_split(np.arange(len(y)), train_size=share, random_state=seed)
        model = LogisticRegression(C=10, max_iter=1000)
        predicted = (
            (OneVsRestClassifier(model) if several else model).fit(x[train], y[train]).predict(x[test])
        )
        results += [f1_score(y[test], predicted, average=average) for average in ("micro", "macro")]
    if clustering:
        clusters = KMeans(y.max() + 1, n_init=4, random_state=0).fit(x[:10_000]).predict(x)
        results += [score(y, clusters) for score in (normalized_mutual_info_score, adjusted_rand_score)]
    return results


def plain_links(graph):
    """Our fit, inside the usual split by SciPy: no spanning forest, uniform non-edges, and no baselines."""
    upper, rng = sp.triu(graph.adjacency, 1, "coo"), np.random.default_rng(0)
    held, ends = rng.random(upper.nnz) < 0.1, np.array(upper.coords)
    kept = sp.csr_array((upper.data[~held], tuple(ends[:, ~held])), upper.shape)
    units = normalize(gz.GraphZoom().fit_transform(gz.Graph(kept + kept.T, nodes=graph.nodes)))
    others = rng.integers(len(graph), size=(2, held.sum()))
    pairs = np.c_[ends[:, held], others[:, graph.adjacency[*others] == 0]]
    truth, cosines = np.arange(pairs.shape[1]) < held.sum(), np.vecdot(*units[pairs])
    return roc_auc_score(truth, cosines), average_precision_score(truth, cosines)


def plain_comparison(graph, y):
    """What `compare` stands for: a fit and a score per depth."""
    for levels in (0, 1, 2):
        gz.evaluate(gz.GraphZoom(levels=levels).fit(graph).embedding_, y, clustering=False)


def scores(sample, folder):
    several = np.eye(12, dtype=bool)[sample.classes] | (
        np.random.default_rng(0).random((sample.n, 12)) < 0.05
    )
    peer, single = "scikit-learn", (sample.embedding, lambda: sample.classes)
    yield pair("evaluate", partial(gz.evaluate, clustering=False), peer, probe, *single)
    yield pair("evaluate, with clustering", gz.evaluate, peer, partial(probe, clustering=True), *single)
    if sample.n <= 100_000:
        yield pair("evaluate, multi-label", gz.evaluate, peer, probe, sample.embedding, lambda: several)
        ours = partial(gz.compare, embedders="auto", levels=(0, 1, 2))
        yield pair("compare", ours, "a loop of fits", plain_comparison, sample.graph, lambda: sample.classes)
    yield pair("evaluate_links", gz.evaluate_links, "a plain split", plain_links, sample.graph)


def pictures(sample, folder):
    picture = cache(lambda: gz.plot(sample.embedding(), labels=sample.classes))

    def scatter(picture):
        figure = Figure((9, 7), 150)
        axes = figure.add_subplot()
        dots = axes.scatter(*picture.positions.T, s=2, c=sample.classes, cmap="tab10", linewidths=0)
        axes.legend(*dots.legend_elements(), loc="center right")
        figure.savefig(folder / "theirs.png")

    peer = (
        ("t-SNE", lambda embedding: TSNE().fit_transform(embedding.vectors))
        if sample.size == "tiny"
        else ("", None)
    )
    yield pair("plot, the layout", gz.plot, *peer, sample.embedding)
    yield pair("plot, .png", lambda picture: picture.save(folder / "map.png"), "matplotlib", scatter, picture)
    yield pair("plot, .html", lambda picture: picture.save(folder / "map.html"), "", None, picture)


def new_edges(sample):
    """One new node in a hundred, with five edges each."""
    return [(f"new{at // 5}", name) for at, name in enumerate(sample.names[: sample.n // 20].tolist())]


def models(sample, folder):
    @cache
    def model():
        return gz.GraphZoom().fit(sample.graph("dense"))

    ours, theirs = folder / "saved.npz", folder / "saved.joblib"

    def loading(load, find):
        find().save(ours)
        joblib.dump(find(), theirs)
        return partial(load, ours), partial(joblib.load, theirs)

    kinds = {
        "model": (gz.GraphZoom.load, model),
        "hierarchy": (gz.Hierarchy.load, lambda: model().hierarchy_),
    }
    for kind, (load, find) in kinds.items():
        dump = partial(joblib.dump, filename=theirs)
        yield pair(f"save a {kind}", lambda it: it.save(ours), "joblib", dump, find)
        yield Case(f"load a {kind}", "joblib", partial(loading, load, find))

    def neighbour_means(model, edges):
        old, edges = model.embedding_, pd.DataFrame(edges, columns=["new", "old"])
        frame = pd.DataFrame(old.vectors, old.nodes, copy=False)
        return pd.concat([frame, frame.loc[edges.old].groupby(edges.new.to_numpy()).mean()])

    peer = "pandas, neighbours' means"
    yield pair("extend", gz.GraphZoom.extend, peer, neighbour_means, model, partial(new_edges, sample))
