"""The default refiner's vectors of the features, and how they join those of the edges."""

import numpy as np

from graphzoom.features import reduce_features
from graphzoom.graph import Graph, Matrix
from graphzoom.linalg import empty_block, gram, whiten, working_width
from graphzoom.linalg.operators import inverse_power
from graphzoom.linalg.packed import Filter, Packed, fill_rows
from graphzoom.linalg.whitening import Whitening, evening, plateau, sampled
from graphzoom.propagation.filters import sum_of_hops

_OWN = 0.18  # the share of a node's own features beside the spread ones
_KNEE, _FEW = 23, 32  # components
_HEAVIEST = 1.8


def feature_part(
    graph: Graph, features: Matrix, width: int, hops: int, rng: np.random.Generator
) -> tuple[Packed, str]:
    """Return unit rows of the features after `hops` steps, and the name of their weighting.

    With hops, the features are reduced to the axes on which neighbours vary together, and not just to
    those of most variance. Those are often taken by frequent words that say nothing.
    """
    if hops:
        scales = inverse_power(np.where(graph.neighbor_counts, graph.degrees, 1), 0.5)
        lazy = Filter(graph.weights, inverse_power(scales, 2) / 2, scales, scales)
        reduced, scaling = reduce_features(features, working_width(width), rng, lazy.in_place)
    else:
        reduced, scaling = reduce_features(features, working_width(width), rng)
    many = features.shape[1] > _FEW  # a few columns have no tail of noise, and their sizes mean something
    block = Packed.of(whiten(reduced, power=0.3, directions=False) if many else reduced)
    del reduced  # the largest block here
    block = sum_of_hops(Filter.symmetric(graph.weights, graph.degrees, 1), block, hops, _OWN)
    gains = plateau(_KNEE, 4, len(block)) if many else evening(0)
    whitening = Whitening(block[sampled(block)], None, gains)
    return fill_rows(block, lambda rows: whitening(block[rows])), scaling


def natural_weight(part: Packed) -> float:
    """A weight that grows with the directions that the features fill, so that a few cannot drown out many."""
    moments = gram(part[sampled(part)])
    return float(min(0.2 + 0.15 * np.trace(moments) ** 2 / max((moments**2).sum(), 1e-30), _HEAVIEST))


def join(structure: Packed, features: Packed, weight: float) -> np.ndarray:
    """Return unit rows of the PCA of [structure, weight · features], as wide as `structure`."""

    def both(rows: slice) -> np.ndarray:
        return np.hstack([structure[rows], np.float32(weight) * features[rows]])

    whitening = Whitening(both(sampled(structure)), structure.shape[1], evening(0), directions=False)
    return fill_rows(empty_block(*structure.shape), lambda rows: whitening(both(rows)))
