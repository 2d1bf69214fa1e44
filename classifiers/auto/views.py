"""The blocks that the default head learns from, each with a row per node. They are held in 8 bits."""

import numpy as np

from classifiers.inputs import features_of
from graphzoom.data import Graph
from graphzoom.linalg import Block, FeatureScaler, Filter, Quantized, dense, inverse_power, shift_to_unit
from graphzoom.propagation import sum_of_hops
from graphzoom.runtime import even_blocks

FEATURE_VIEWS = ("own features", "neighbours", "2 hops", "16 hops")
_HOPS, _OWN_SHARE = 16, 0.05
_WIDE = 32
_WITH_DEGREE = ("neighbours", "2 hops")  # short means, which hide how much they averaged


def feature_views(graph: Graph, scaler: FeatureScaler) -> dict[str, Block]:
    """Return X, the neighbours' mean, SGC's Â²X, S²GC's mean of 16 hops, and the degree that means hide.

    In many columns, a row's length mostly tells how much was averaged, so rows get length 1. In a few, it
    is the measurement itself, so those are plain means.
    """
    features, degrees = features_of(graph), graph.degrees
    n, width = graph.n_nodes, scaler(features[:1]).shape[1]

    def scaled(piece: np.ndarray, rows: slice) -> np.ndarray:
        piece = np.ascontiguousarray(piece)
        if width >= _WIDE:
            shift_to_unit(piece, np.zeros(width, np.float32))
        return piece

    def mean(loops: float) -> Filter:
        ones = np.ones_like(degrees)
        return Filter(graph.weights, loops * ones, inverse_power(degrees + loops, 1), ones)

    own = Quantized(n, width)
    for rows in even_blocks(n, 1 << 16):
        own[rows] = scaled(dense(scaler(features[rows])), rows)
    step = Filter.symmetric(graph.weights, degrees, 1) if width >= _WIDE else mean(1)
    far = sum_of_hops(step, own, _HOPS, _OWN_SHARE, scaled)
    near = step.into(Quantized(n, width), step.into(Quantized(n, width), own), scaled)
    views = dict(
        zip(FEATURE_VIEWS, (own, mean(0).into(Quantized(n, width), own, scaled), near, far), strict=True)
    )
    return {**views, "degree": np.log1p(degrees)[:, None].astype(np.float32) / 4}


def inputs_of(name: str, columns: dict[str, np.ndarray]) -> np.ndarray:
    """The columns that the regression on a view reads."""
    return np.r_[columns[name], columns["degree"]] if name in _WITH_DEGREE else columns[name]
