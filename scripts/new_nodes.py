"""How well and how fast `extend` places nodes that the fit never saw.

GRAPHZOOM_DATA=... .venv/bin/python scripts/new_nodes.py

`scores` leaves a tenth of the nodes out with their edges, and places them afterwards. A probe learns from old
nodes (20 per class; a tenth of them on a graph without features) and classifies the placed test nodes. The
same nodes train and test a probe on a fit of the whole graph.

`times` leaves out 1%, and times the first `extend` of a fitted model, which fits its maps, and a later one.
Both `fit` and `extend` get a `Graph` in memory. Times are medians of five.
"""

import warnings
from functools import partial

import numpy as np
import protocol
from measure import dataset, row, run_suites, table, timed

import graphzoom as gz

GRAPHS = ("cora", "amazon_photo", "facebook_pages", "arxiv_ai")


def part(graph, rows):
    features = None if graph.features is None else graph.features[rows]
    return gz.Graph(graph.adjacency[rows][:, rows], features, rows)


def split(name, share, seed):
    """The whole graph, and the rows of its old and its new nodes."""
    whole = gz.Graph(*dataset(name)[:2])
    order, count = np.random.default_rng(seed).permutation(len(whole)), int(share * len(whole))
    return whole, np.sort(order[count:]), np.sort(order[:count])


def scores(graphs=GRAPHS, seeds=5):
    table(
        f"A tenth of the nodes placed afterwards, {seeds} draws", "graph", "whole fit", "placed", "difference"
    )
    for name in graphs:
        labels, runs = dataset(name)[2], []
        for seed in range(seeds):
            whole, old, new = split(name, 0.1, seed)
            model, bare = gz.GraphZoom(random_state=seed), whole.features is None
            tested = np.setdiff1d(
                new, protocol.random_splits(labels, 1e-9, reps=1)[0][1]
            )  # no validation node
            draws = (
                protocol.random_splits(labels[old], 0.1, reps=1)
                if bare
                else protocol.random_splits(labels[old])
            )
            splits = [(old[train], None, tested) for train, _, _ in draws]
            grown = model.fit(part(whole, old)).extend(whole)
            both = model.fit_transform(whole), grown.vectors[np.argsort(grown.nodes)]
            runs.append([protocol.probe(vectors, labels, splits, C=10 if bare else 1) for vectors in both])
        fitted, placed = np.mean(runs, axis=0)
        row(name, fitted, placed, placed - fitted)


def times(graphs=GRAPHS, seeds=5):
    table("Milliseconds to place 1%", "graph", "fit", "first extend", "share of fit", "later extend")
    for name in graphs:
        whole, old, new = split(name, 0.01, 0)
        added = part(whole, np.union1d(new, whole.adjacency[new].indices))
        graph, runs = part(whole, old), []
        for seed in range(seeds + 1):
            model = gz.GraphZoom(random_state=seed)
            calls = partial(model.fit, graph), partial(model.extend, added), partial(model.extend, added)
            runs.append([1000 * timed(call)[1] for call in calls])
        fit, first, later = np.median(runs[1:], axis=0)  # the first run loads the kernels
        row(name, fit, first, f"{first / fit:.0%}", later)


if __name__ == "__main__":
    warnings.simplefilter("ignore", gz.GraphZoomWarning)  # unplaced nodes count, with zero vectors
    run_suites(__doc__, [scores, times])
