"""The default method beside its peers: seconds, ratios, scores and peak memory."""

from functools import partial
from itertools import product

import numpy as np
import peers
import protocol
from measure import in_process, isolated, releases, row, run_suites, table
from protocol import (
    FEATURES,
    HELD_OUT,
    LINKS,
    STRUCTURE,
    WIDE,
    data_file,
    dataset,
    dataset_score,
    warm_up_data,
)
from sklearn.linear_model import RidgeCV

import graphzoom as gz


def label(name):
    return f"{name} (held out)" if name in HELD_OUT else name


def graphzoom(adjacency, features=None, seed=0, **settings):
    """The call to time, which includes checking the matrices and building the Graph."""
    model = gz.GraphZoom(random_state=seed, **settings)
    return lambda: model.fit_transform(gz.Graph(adjacency, features))


PEERS = {
    "FastRP": partial(peers.fastrp, seed=0),
    "Cleora": partial(peers.cleora, seed=0),
    "ProNE": partial(peers.prone, seed=0),
    "our ProNE": partial(graphzoom, embedder="prone", levels=0, fusion=False),
}


def structure(graphs=(*STRUCTURE, "cnr_2000", "planted"), beside=tuple(PEERS)):
    """The default against FastRP, Cleora and ProNE, without features."""
    table("The default, without features", "graph", "method", "seconds", "× ours", "score", "peak GB")
    methods = {title: partial(isolated, graphzoom, python=python) for title, python in releases().items()}
    methods |= {title: partial(isolated, PEERS[title]) for title in beside}
    scores = {title: [] for title in methods}
    for name in graphs:
        ours = None
        for title, method in methods.items():
            run = method(warm_up_data()[:1], dataset(name)[:1])
            ours, score = ours or run.seconds, dataset_score(name, run.result)
            row(label(name), title, f"{run.seconds:.3f}", run.seconds / ours, score, f"{run.peak_gb:.2f}")
            scores[title] += [score] * (name in STRUCTURE)
    for title, values in scores.items():
        if values:
            row(f"mean of {len(values)} real graphs", title, "", "", f"{np.mean(values):.2f}", "")


def links(graphs=LINKS, seeds=3):
    """The default against ProNE on held-out edges, without features."""
    table(f"Link AUC; ours is the mean of {seeds} seeds", "graph", "GraphZoom", "ProNE")
    totals = []
    for name in graphs:
        train, *pairs = protocol.hold_out(dataset(name)[0])
        ours = np.mean([protocol.link_auc(graphzoom(train, seed=seed)(), *pairs) for seed in range(seeds)])
        totals.append((ours, protocol.link_auc(peers.prone(train, 0)(), *pairs)))
        row(label(name), *totals[-1])
    row("mean", *(f"{mean:.2f}" for mean in np.mean(totals, axis=0)))


def compare(title, graphs, score, seeds):
    """A table of `score(name, seed)` for each release, as a mean over the seeds."""
    table(f"{title}, mean of {seeds} seeds", "graph", *releases())

    def scores():
        return [float(np.mean([score(name, seed) for seed in range(seeds)])) for name in graphs]

    columns = [in_process(scores, python) for python in releases().values()]
    for name, *cells in zip(graphs, *columns, strict=True):
        row(label(name), *cells)
    row("mean", *(f"{np.mean(column):.2f}" for column in columns))


def communities(graphs=STRUCTURE, seeds=1):
    """Classes on undirected graphs, without features and without timing."""

    def score(name, seed):
        return dataset_score(name, graphzoom(dataset(name)[0], seed=seed)())

    compare("Undirected graphs", graphs, score, seeds)


def kinds(graphs=WIDE, seeds=1):
    """Classes that follow direction and roles, without features."""

    def score(name, seed):
        vectors = graphzoom(protocol.load_arcs(data_file(name)), seed=seed)()
        return protocol.wide_score(vectors, *dataset(name)[2:])

    compare("Graphs of every kind", graphs, score, seeds)


def nearest(graphs=LINKS, seeds=1):
    """The percent of held-out neighbours among a node's 20 nearest by cosine."""

    def score(name, seed):
        queries = protocol.link_queries(dataset(name)[0])
        return protocol.nearest_recall(graphzoom(queries[0], seed=seed)(), *queries)

    compare("Recall of the 20 nearest", graphs, score, seeds)


def numbers(graphs=("county_income_2012", "anaheim_flow", "hgb_dblp"), seeds=3):
    """R² of ridge regression with a few numeric columns, and accuracy with several node types."""

    def score(name, seed):
        file = np.load(data_file(name))
        vectors = gz.GraphZoom(random_state=seed).fit_transform(gz.read_graph(data_file(name)))
        if "targets" not in file:
            return protocol.probe(
                vectors, file["labels"], [(file["idx_train"], None, file["idx_test"])], C=10
            )
        y, ridge = file["targets"], RidgeCV(np.logspace(-3, 1, 5))
        splits = protocol.sixty_splits(np.arange(len(y)), 10)
        return 100 * np.mean([ridge.fit(vectors[a], y[a]).score(vectors[b], y[b]) for a, _, b in splits])

    compare("Numbers and types", graphs, score, seeds)


def axes(graphs=("amazon_photo", "facebook_pages")):
    """A node's median cosine to its own vector after a change that should not matter."""
    changes = "other order", "other rounding", "1% fewer edges"
    table("Fixed axes", "graph", "release", "features", *changes)

    def cosines(name, featured, python):
        adjacency, attributes = dataset(name)[:2]
        names, order = np.arange(n := adjacency.shape[0]), np.random.default_rng(0).permutation(n)

        def vectors(matrix, rows=names):
            graph = gz.Graph(matrix[rows][:, rows], attributes[rows] if featured else None, rows)
            return gz.GraphZoom().fit_transform(graph)[np.argsort(rows)]

        fewer = protocol.hold_out(adjacency, 0.01)[0]
        usual, *others = in_process(
            lambda: (vectors(adjacency), vectors(adjacency, order), vectors(fewer)), python
        )
        rounded = in_process(
            lambda: vectors(adjacency), python, NUMBA_CPU_NAME="generic", OPENBLAS_CORETYPE="Nehalem"
        )
        return [f"{np.median((usual * each).sum(axis=1)):.3f}" for each in (others[0], rounded, others[1])]

    for name, (title, python), featured in product(graphs, releases().items(), (False, True)):
        row(label(name), title, featured, *cosines(name, featured, python))


def probed(name, adjacency, attributes=None, seed=0):
    """The default's score on few labels, and the source that it trusted."""
    model = gz.GraphZoom(random_state=seed).fit(gz.Graph(adjacency, attributes))
    return protocol.probe(model.embedding_.vectors, *dataset(name)[2:]), model.choices_.get("trusted")


def features_alone(name):
    """The score of the features after weighting and SVD, with no graph."""
    from graphzoom.linalg import reduce_features  # another release imports this file too, and may lack it

    adjacency, attributes, labels, splits = dataset(name)
    reduced, _ = reduce_features(gz.Graph(adjacency, attributes).features, 128, np.random.default_rng(0))
    return protocol.probe(reduced, labels, splits)


def features(graphs=FEATURES, seeds=3):
    """The default with the graphs' features against each source alone, on few labels."""
    headings = (
        "graph",
        *(f"{title}, seconds" for title in releases()),
        "score",
        "features alone",
        "structure alone",
    )
    table(f"With features, mean of {seeds} seeds", *headings)
    totals = []
    for name in graphs:
        adjacency, attributes = dataset(name)[:2]
        both, structure = (
            np.mean([probed(name, adjacency, given, seed)[0] for seed in range(seeds)])
            for given in (attributes, None)
        )
        runs = (
            isolated(graphzoom, warm_up_data(), (adjacency, attributes), each) for each in releases().values()
        )
        totals.append((both, features_alone(name), structure))
        row(label(name), *(f"{run.seconds:.2f}" for run in runs), *totals[-1])
    row("mean", *[""] * len(releases()), *(f"{mean:.2f}" for mean in np.mean(totals, axis=0)))


def awkward(graphs=FEATURES):
    """The default with one source spoiled, against the intact one alone."""
    headings = ("structure alone", "normal noise", "shuffled rows", "features alone", "rewired")
    table("One source spoiled: score (what was trusted)", "graph", *headings)
    for name in graphs:
        adjacency, attributes = dataset(name)[:2]
        rng, n = np.random.default_rng(0), adjacency.shape[0]
        spoiled = [(adjacency, rng.normal(size=(n, 64))), (adjacency, attributes[rng.permutation(n)])]
        spoiled += [(protocol.rewired(adjacency), attributes)]
        noise, shuffled, rewired = ("{} ({})".format(*probed(name, *data)) for data in spoiled)
        row(label(name), probed(name, adjacency)[0], noise, shuffled, features_alone(name), rewired)


if __name__ == "__main__":
    run_suites(__doc__, [structure, communities, links, kinds, nearest, numbers, axes, features, awkward])
