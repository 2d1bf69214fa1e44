"""Nodes that the fit never saw: placed by `extend`, or encoded by an inductive embedder."""

import warnings
from functools import partial

import numpy as np
from measure import row, run_suites, table, timed
from protocol import dataset, probe, random_splits, warm_up_data

import graphzoom as gz
from embedders import DGI, GraphSAGE
from embedders.neural.estimators import AGGREGATORS

STAGES = {
    "alone": {"levels": 0, "fusion": False},
    "paper's stages, 2 levels": {"levels": 2, "fusion": True, "coarsener": "lamg", "refiner": "lowpass"},
    "default stages": {},
}


def subgraph(graph, rows):
    features = None if graph.features is None else graph.features[rows]
    return gz.Graph(graph.adjacency[rows][:, rows], features, rows)


def split(name, share, seed):
    """The whole graph, and the rows of its old and its new nodes."""
    whole = gz.Graph(*dataset(name)[:2])
    order, count = np.random.default_rng(seed).permutation(len(whole)), int(share * len(whole))
    return whole, np.sort(order[count:]), np.sort(order[:count])


def placed_scores(name, seed):
    """Accuracy on a tenth of the nodes: in a fit of the whole graph, and placed after a fit without them.

    The probe learns from old nodes: 20 per class, or a tenth of them on a graph without features.
    """
    (whole, old, new), labels = split(name, 0.1, seed), dataset(name)[2]
    model, bare = gz.GraphZoom(random_state=seed), whole.features is None
    tested = np.setdiff1d(new, random_splits(labels, 1e-9, reps=1)[0][1])  # no validation node
    draws = random_splits(labels[old], 0.1, reps=1) if bare else random_splits(labels[old])
    splits = [(old[train], None, tested) for train, _, _ in draws]
    grown = model.fit(subgraph(whole, old)).extend(whole)
    both = model.fit_transform(whole), grown.vectors[np.argsort(grown.nodes)]
    return [probe(vectors, labels, splits, C=10 if bare else 1) for vectors in both]


def placing_times(name, seed):
    """Milliseconds of a fit without 1% of the nodes, of the first `extend` by them, and of a later one."""
    (whole, old, new), model = split(name, 0.01, 0), gz.GraphZoom(random_state=seed)
    extend = partial(model.extend, subgraph(whole, np.union1d(new, whole.adjacency[new].indices)))
    return [1000 * timed(call)[1] for call in (partial(model.fit, subgraph(whole, old)), extend, extend)]


def placed(graphs=("cora", "amazon_photo", "facebook_pages", "arxiv_ai"), seeds=5):
    """How well and how fast `extend` places new nodes."""
    headings = "graph", "whole fit", "placed", "fit, ms", "first extend, ms", "later, ms"
    table(f"New nodes: mean accuracy and median time of {seeds} seeds", *headings)
    for name in graphs:
        scores = np.mean([placed_scores(name, seed) for seed in range(seeds)], axis=0)
        row(name, *scores, *np.median([placing_times(name, seed) for seed in range(seeds)], axis=0))


def encoded_score(labels, old, new, old_vectors, all_vectors):
    """Mean accuracy on the new nodes, over five draws of 20 training labels per class among the old ones."""
    splits = [(train, None, len(old) + new) for train, _, _ in random_splits(labels[old])]
    return probe(np.r_[old_vectors, all_vectors], np.r_[labels[old], labels], splits)


def encoded_cell(name, seeds, **settings):
    (whole, old, new), runs = split(name, 0.2, 0), []
    part = subgraph(whole, old)
    for seed in range(seeds):
        model = gz.GraphZoom(random_state=seed, **settings)
        vectors, seconds = timed(lambda model=model: (model.fit_transform(part), model.transform(whole)))
        runs.append((encoded_score(dataset(name)[2], old, new, *vectors), seconds))
    return "{:.1f} ({:.1f})".format(*np.mean(runs, axis=0))


def encoded(graphs=("amazon_photo", "facebook_pages"), seeds=1):
    """Accuracy (seconds of fit and transform) of encoders that trained without a fifth of the nodes."""
    embedders = {f"GraphSAGE {name}": GraphSAGE(name) for name in AGGREGATORS}
    embedders |= {"GraphSAGE mean, untrained": GraphSAGE(steps=0), "DGI": DGI()}
    for stages in STAGES.values():
        gz.GraphZoom(embedder=GraphSAGE(steps=2), **stages).fit(gz.Graph(*warm_up_data()))
    table(f"Unseen nodes, mean of {seeds} seeds", "graph", "encoder", *STAGES)
    for name in graphs:
        (_, features, labels, _), (_, old, new) = dataset(name), split(name, 0.2, 0)
        raw = encoded_score(labels, old, new, features[old].toarray(), features.toarray())
        row(name, "raw features", raw, "", "")
        for title, embedder in embedders.items():
            row(
                name,
                title,
                *(encoded_cell(name, seeds, embedder=embedder, **each) for each in STAGES.values()),
            )


if __name__ == "__main__":
    warnings.simplefilter("ignore", gz.GraphZoomWarning)  # unplaced nodes count, with zero vectors
    run_suites(__doc__, [placed, encoded])
