"""What each ingredient of the default earns: validation scores without it, on graphs not held out."""

from functools import cache

import numpy as np
import protocol
from measure import row, run_suites, table
from protocol import FEATURES, HELD_OUT, LINKS, STRUCTURE, WIDE, data_file, dataset

import graphzoom as gz
from embedders.factorization import AutoEmbedder
from graphzoom.coarsening.auto import AutoCoarsener
from graphzoom.default import Settings
from graphzoom.refinement.auto import AutoRefiner


def constants(**changes):
    """The three parts of the default, with other constants."""
    settings = Settings(**changes)
    parts = {"coarsener": AutoCoarsener, "embedder": AutoEmbedder, "refiner": AutoRefiner}
    return {name: part(settings=settings) for name, part in parts.items()}


# Each variant is a set of arguments for `GraphZoom`.
WITHOUT_FEATURES = {
    "The default": {},
    "No coarsening": {"levels": 0},
    "No smoothing": {"refiner": AutoRefiner(steps=1)},
    "No whitening": constants(whiten=False, joint_whitening=0),
    "No hub part": constants(hub_weight=0),
    "Hub part without direction": constants(direction=False),
    "No signature": constants(signature_share=0),
    "No roles": constants(role_share=0),
    "No last step": constants(last_step_loops=1e12),
}
WITH_FEATURES = {
    "The default": {},
    "Axes of most variance": constants(shared_axes=False),
    "No spreading": {"refiner": AutoRefiner(hops=0)},
    "No denoising": constants(denoise=False),
    "No structure part": constants(weight_if_both=1000),
}


def embed(variant, seed, *data):
    return gz.GraphZoom(random_state=seed, **variant).fit_transform(gz.Graph(*data))


def ablate(title, variants, graphs, seeds, score):
    graphs = [name for name in graphs if name not in HELD_OUT]
    table(f"{title}, mean of {seeds} seeds", "variant", "mean", *graphs)
    for name, variant in variants.items():
        scores = [float(np.mean([score(graph, variant, seed) for seed in range(seeds)])) for graph in graphs]
        row(name, f"{np.mean(scores):.2f}", *scores)


def structure(graphs=(*STRUCTURE, "flickr_attributed"), seeds=2):
    """Classes without features."""

    def score(name, variant, seed):
        adjacency, _, labels, _ = dataset(name)
        return protocol.structure_score(embed(variant, seed, adjacency), labels, on="validation")

    ablate("Classes without features", WITHOUT_FEATURES, graphs, seeds, score)


def kinds(graphs=WIDE, seeds=2):
    """Classes that follow direction and roles, without features."""

    def score(name, variant, seed):
        vectors = embed(variant, seed, protocol.load_arcs(data_file(name)))
        return protocol.wide_score(vectors, *dataset(name)[2:], on="validation")

    ablate("Graphs of every kind", WITHOUT_FEATURES, graphs, seeds, score)


def links(graphs=LINKS, seeds=2):
    """Held-out edges against non-edges, without features."""
    split = cache(lambda name: protocol.hold_out(dataset(name)[0], seed=1))

    def score(name, variant, seed):
        train, *pairs = split(name)
        return protocol.link_auc(embed(variant, seed, train), *pairs)

    ablate("Link AUC", WITHOUT_FEATURES, graphs, seeds, score)


def nearest(graphs=LINKS, seeds=2):
    """Held-out neighbours among a node's 20 nearest, without features."""
    queries = cache(lambda name: protocol.link_queries(dataset(name)[0], seed=1))

    def score(name, variant, seed):
        return protocol.nearest_recall(embed(variant, seed, queries(name)[0]), *queries(name))

    ablate("Recall of the 20 nearest", WITHOUT_FEATURES, graphs, seeds, score)


def features(graphs=FEATURES, seeds=2):
    """Classes with features."""

    def score(name, variant, seed):
        adjacency, attributes, labels, splits = dataset(name)
        return protocol.probe(embed(variant, seed, adjacency, attributes), labels, splits, on="validation")

    ablate("Classes with features", WITH_FEATURES, graphs, seeds, score)


if __name__ == "__main__":
    run_suites(__doc__, [structure, kinds, links, nearest, features])
