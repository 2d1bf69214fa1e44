"""What each ingredient of the default earns: validation scores without it, on graphs that are not held out.

GRAPHZOOM_DATA=... .venv/bin/python scripts/ablation.py [SUITE...] [--graphs NAME...] [--seeds N]
"""

import copy
from contextlib import nullcontext
from functools import cache
from unittest.mock import patch

import numpy as np
import protocol
from benchmark import FEATURES, HELD_OUT, LINKS, STRUCTURE
from measure import dataset, row, run_suites, table

import graphzoom as gz
from graphzoom import hubs
from graphzoom.default import features as spreading
from graphzoom.default import structure as parts
from graphzoom.linalg.reduction import reduce_features
from graphzoom.refinement import auto
from graphzoom.refinement.auto import AutoRefiner


def blend_alone(out, graph, block):
    unlinked = copy.copy(graph)
    unlinked.weights = graph.weights * 0
    return parts.blend(out, unlinked, block)


def plain_axes(features, width, rng, mix=None):
    return reduce_features(features, width, rng)


# A variant is settings of the estimator, or a patch of something that is no setting.
WITHOUT_FEATURES = {
    "The default": {},
    "No coarsening": {"levels": 0},
    "Exponent ½ in both SVDs": patch.object(hubs, "_NORMALIZATION", 0.5),
    "No smoothing on the way back": {"refiner": AutoRefiner(steps=1)},
    "No whitening": patch.object(parts, "_gains", lambda block: np.ones_like),
    "No hub part": patch.object(parts, "_HUB_SHARE", 0),
    "No last step": patch.object(auto, "blend", blend_alone),
    "No degree": patch.object(parts, "_DEGREE_WEIGHT", 0),
}
WITH_FEATURES = {
    "The default": {},
    "Axes of most variance": patch.object(spreading, "reduce_features", plain_axes),
    "No spreading": {"refiner": AutoRefiner(hops=0)},
    "No denoising": patch.object(spreading, "_FEW", np.inf),
    "No structure part": patch.object(auto, "natural_weight", lambda part: 1000),
    "Both sources always trusted": patch.object(auto, "trusted_source", lambda *arguments: "both"),
    "Fusion as well": {"fusion": True},
}


def embed(variant, seed, *data):
    settings, change = (variant, nullcontext()) if isinstance(variant, dict) else ({}, variant)
    with change:
        return gz.GraphZoom(random_state=seed, **settings).fit_transform(gz.Graph(*data))


def ablate(title, variants, graphs, seeds, score):
    graphs = [name for name in graphs if name not in HELD_OUT]
    table(f"{title}, mean of {seeds} seeds", "variant", "mean", *graphs)
    for name, variant in variants.items():
        scores = [float(np.mean([score(graph, variant, seed) for seed in range(seeds)])) for graph in graphs]
        row(name, f"{np.mean(scores):.2f}", *scores)


def structure(graphs=(*STRUCTURE, "flickr_attributed", "twitch_de"), seeds=2):
    def score(name, variant, seed):
        adjacency, _, labels, _ = dataset(name)
        return protocol.structure_score(embed(variant, seed, adjacency), labels, on="validation")

    ablate("Classes without features", WITHOUT_FEATURES, graphs, seeds, score)


def links(graphs=(*LINKS, "twitch_de"), seeds=2):
    split = cache(lambda name: protocol.hold_out(dataset(name)[0], seed=1))

    def score(name, variant, seed):
        train, *pairs = split(name)
        return protocol.link_auc(embed(variant, seed, train), *pairs)

    ablate("Links", WITHOUT_FEATURES, graphs, seeds, score)


def features(graphs=FEATURES, seeds=2):
    def score(name, variant, seed):
        adjacency, attributes, labels, splits = dataset(name)
        return protocol.probe(embed(variant, seed, adjacency, attributes), labels, splits, on="validation")

    ablate("Classes with features", WITH_FEATURES, graphs, seeds, score)


if __name__ == "__main__":
    run_suites(__doc__, [structure, links, features])
