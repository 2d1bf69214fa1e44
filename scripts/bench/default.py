"""The default method beside its peers: seconds, ratios, scores and peak memory."""

from functools import partial

import numpy as np
import peers
import protocol
from measure import isolated, releases, row, run_suites, table
from protocol import FEATURES, HELD_OUT, LINKS, STRUCTURE, dataset, dataset_score, warm_up_data

import graphzoom as gz
from graphzoom.linalg import reduce_features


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


def probed(name, adjacency, attributes=None, seed=0):
    """The default's score on few labels, and the source that it trusted."""
    model = gz.GraphZoom(random_state=seed).fit(gz.Graph(adjacency, attributes))
    return protocol.probe(model.embedding_.vectors, *dataset(name)[2:]), model.choices_.get("trusted")


def features_alone(name):
    """The score of the features after weighting and SVD, with no graph."""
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
    run_suites(__doc__, [structure, links, features, awkward])
