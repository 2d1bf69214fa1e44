"""Features as the heads see them."""

from typing import cast

import numpy as np

from graphzoom.data import Graph
from graphzoom.linalg import FeatureScaler, Matrix, Weighting, count_columns

_SAMPLE = 1 << 16  # rows that tell the statistics well enough


def fit_scaler(
    graph: Graph, weighting: Weighting, width: int | None = None, rng: np.random.Generator | None = None
) -> FeatureScaler:
    """Learn from a sample of the features. With a `width` and `rng`, more columns than that are reduced."""
    sample = features_of(graph)[:: -(-graph.n_nodes // _SAMPLE)]
    scaler = FeatureScaler.chosen(sample, weighting, count_columns(sample)).balanced(sample)
    return scaler if width is None or rng is None else scaler.reduced(sample, width, rng)


def features_of(graph: Graph) -> Matrix:
    """The features of a graph that has passed a head's entrance, and so has some."""
    return cast(Matrix, graph.features)
