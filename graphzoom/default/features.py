"""The default's vectors of the features, and how they join those of the edges."""

import numpy as np

from graphzoom.data import Graph
from graphzoom.default.settings import Settings
from graphzoom.default.trust import trusted_source
from graphzoom.linalg import (
    Filter,
    Matrix,
    Quantized,
    Whitening,
    denoising_gains,
    empty_block,
    fill_rows,
    gram,
    inverse_power,
    reduce_features,
    sampled,
    whiten,
    whitening_gains,
    working_width,
)
from graphzoom.propagation import sum_of_hops


def with_feature_part(
    graph: Graph,
    features: Matrix,
    structure: Quantized,
    hops: int,
    weight: float | None,
    settings: Settings,
    rng: np.random.Generator,
) -> tuple[np.ndarray, dict[str, object]]:
    """Return the joint vectors, and what was decided. Without a `weight`, the data decide on it."""
    trusted = trusted_source(graph, features, settings, rng) if weight is None else "both"
    hops = hops if trusted == "both" else 0
    part, scaling = feature_part(graph, features, structure.shape[1], hops, settings, rng)
    if weight is None:
        weight = (
            natural_weight(part, settings) if trusted == "both" else getattr(settings, f"weight_if_{trusted}")
        )
    choices = {"features": scaling, "trusted": trusted, "hops": hops, "feature_weight": round(weight, 3)}
    return join(structure, part, weight), choices


def feature_part(
    graph: Graph, features: Matrix, width: int, hops: int, settings: Settings, rng: np.random.Generator
) -> tuple[Quantized, str]:
    """Return unit rows of the features after `hops` steps, and the name of their weighting.

    With hops, the features are reduced to the axes on which neighbours vary together, and not just to
    those of most variance. Those are often taken by frequent words that say nothing.
    """
    if hops and settings.shared_axes:
        scales = inverse_power(np.where(graph.neighbor_counts, graph.degrees, 1), 0.5)
        lazy = Filter(graph.weights, inverse_power(scales, 2) / 2, scales, scales)
        reduced, scaling = reduce_features(features, working_width(width), rng, lazy.in_place)
    else:
        reduced, scaling = reduce_features(features, working_width(width), rng)
    many = features.shape[1] > settings.few_features
    block = Quantized.of(
        whiten(reduced, power=settings.feature_whitening, directions=False) if many else reduced
    )
    del reduced  # the largest block here
    block = sum_of_hops(Filter.symmetric(graph.weights, graph.degrees, 1), block, hops, settings.own_share)
    gains = denoising_gains(settings.feature_knee, 4, len(block)) if many else whitening_gains(0)
    whitening = Whitening(block[sampled(block)], None, gains)
    return fill_rows(block, lambda rows: whitening(block[rows])), scaling


def natural_weight(part: Quantized, settings: Settings) -> float:
    """A weight that grows with the directions that the features fill, so that a few cannot drown out many."""
    moments = gram(part[sampled(part)])
    directions = np.trace(moments) ** 2 / max((moments**2).sum(), 1e-30)
    weight = settings.least_feature_weight + settings.weight_per_direction * directions
    return float(min(weight, settings.most_feature_weight))


def join(structure: Quantized, features: Quantized, weight: float) -> np.ndarray:
    """Return unit rows of the PCA of [structure, weight · features], as wide as `structure`."""

    def both(rows: slice) -> np.ndarray:
        return np.hstack([structure[rows], np.float32(weight) * features[rows]])

    whitening = Whitening(both(sampled(structure)), structure.shape[1], whitening_gains(0), directions=False)
    return fill_rows(empty_block(*structure.shape), lambda rows: whitening(both(rows)))
