"""Accuracy on nodes that training never saw.

GRAPHZOOM_DATA=... .venv/bin/python scripts/inductive.py

A fifth of the nodes are removed with their edges. The encoder is trained on the rest, and so is a probe, on
20 labels per class. The frozen encoder then encodes the whole graph, and the probe classifies the removed
nodes. Cells are accuracy (seconds of fit and transform).
"""

import time

import numpy as np
import protocol
from measure import dataset, row, run_suites, table

import graphzoom as gz
from embedders import DGI, GraphSAGE
from embedders.neural.estimators import AGGREGATORS

STAGES = {
    "alone": {"levels": 0, "fusion": False},
    "paper's stages, 2 levels": {"levels": 2, "fusion": True, "coarsener": "lamg", "refiner": "lowpass"},
    "default stages": {},
}


def probe(seen_vectors, all_vectors, labels, seen):
    """Mean accuracy on the unseen nodes, over five draws of the training labels."""
    unseen = len(seen) + np.setdiff1d(np.arange(len(labels)), seen)
    splits = [(train, None, unseen) for train, _, _ in protocol.random_splits(labels[seen])]
    return protocol.probe(np.r_[seen_vectors, all_vectors], np.r_[labels[seen], labels], splits)


def inductive(graphs=("amazon_photo", "facebook_pages"), seeds=1):
    embedders = {f"GraphSAGE {name}": GraphSAGE(name) for name in AGGREGATORS}
    embedders |= {"GraphSAGE mean, untrained": GraphSAGE(steps=0), "DGI": DGI()}
    for stages in STAGES.values():
        gz.GraphZoom(embedder=GraphSAGE(steps=2), **stages).fit(
            gz.Graph(*dataset("cora")[:2])
        )  # loads kernels
    table(f"Unseen nodes, mean of {seeds} seeds", "graph", "encoder", *STAGES)
    for name in graphs:
        adjacency, features, labels, _ = dataset(name)
        seen = np.sort(np.random.default_rng(0).permutation(len(labels))[len(labels) // 5 :])
        whole, part = gz.Graph(adjacency, features), gz.Graph(adjacency[seen][:, seen], features[seen])
        row(name, "raw features", probe(features[seen].toarray(), features.toarray(), labels, seen), "", "")
        for title, embedder in embedders.items():
            cells = []
            for stages in STAGES.values():
                runs = []
                for seed in range(seeds):
                    model, start = (
                        gz.GraphZoom(embedder=embedder, random_state=seed, **stages),
                        time.perf_counter(),
                    )
                    vectors = model.fit_transform(part), model.transform(whole)
                    seconds = time.perf_counter() - start
                    runs.append((probe(*vectors, labels, seen), seconds))
                cells.append("{:.1f} ({:.1f})".format(*np.mean(runs, axis=0)))
            row(name, title, *cells)


if __name__ == "__main__":
    run_suites(__doc__, [inductive])
