"""What each ingredient of the default earns: validation scores without it, on graphs not held out."""

from functools import cache

import numpy as np
import protocol
from measure import row, run_suites, table
from protocol import FEATURES, HELD_OUT, LINKS, STRUCTURE, dataset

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
    "Exponent ½ in both SVDs": constants(degree_exponent=0.5),
    "No smoothing on the way back": {"refiner": AutoRefiner(steps=1)},
    "No whitening": constants(whiten=False),
    "No hub part": constants(hub_weight=0),
    "No last step": constants(last_step_loops=1e12),
    "No roles": constants(role_share=0),
}
WITH_FEATURES = {
    "The default": {},
    "Axes of most variance": constants(shared_axes=False),
    "No spreading": {"refiner": AutoRefiner(hops=0)},
    "No denoising": constants(denoise=False),
    "No structure part": constants(weight_if_both=1000),
    "Both sources always trusted": constants(fewest_tested_edges=np.inf),
    "Fusion as well": {"fusion": True},
}


def embed(variant, seed, *data):
    return gz.GraphZoom(random_state=seed, **variant).fit_transform(gz.Graph(*data))


def ablate(title, variants, graphs, seeds, score):
    graphs = [name for name in graphs if name not in HELD_OUT]
    table(f"{title}, mean of {seeds} seeds", "variant", "mean", *graphs)
    for name, variant in variants.items():
        scores = [float(np.mean([score(graph, variant, seed) for seed in range(seeds)])) for graph in graphs]
        row(name, f"{np.mean(scores):.2f}", *scores)


def structure(graphs=(*STRUCTURE, "flickr_attributed", "twitch_de"), seeds=2):
    """Classes without features."""

    def score(name, variant, seed):
        adjacency, _, labels, _ = dataset(name)
        return protocol.structure_score(embed(variant, seed, adjacency), labels, on="validation")

    ablate("Classes without features", WITHOUT_FEATURES, graphs, seeds, score)


def links(graphs=(*LINKS, "twitch_de"), seeds=2):
    """Held-out edges, without features."""
    split = cache(lambda name: protocol.hold_out(dataset(name)[0], seed=1))

    def score(name, variant, seed):
        train, *pairs = split(name)
        return protocol.link_auc(embed(variant, seed, train), *pairs)

    ablate("Links", WITHOUT_FEATURES, graphs, seeds, score)


def features(graphs=FEATURES, seeds=2):
    """Classes with features."""

    def score(name, variant, seed):
        adjacency, attributes, labels, splits = dataset(name)
        return protocol.probe(embed(variant, seed, adjacency, attributes), labels, splits, on="validation")

    ablate("Classes with features", WITH_FEATURES, graphs, seeds, score)


if __name__ == "__main__":
    run_suites(__doc__, [structure, links, features])
