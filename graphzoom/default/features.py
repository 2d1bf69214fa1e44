"""The default's vectors of the features, and how they join those of the edges."""

import numpy as np

from graphzoom.data import Graph, node_keys
from graphzoom.default.settings import Settings
from graphzoom.default.trust import trusted_source
from graphzoom.linalg import (
    Filter,
    Matrix,
    Part,
    Quantized,
    Whitening,
    denoising_gains,
    empty_block,
    fill_rows,
    gram,
    inverse_power,
    present,
    reduced_rows,
    sampled,
    whitening_gains,
    widened,
    working_width,
)
from graphzoom.propagation import sum_of_hops
from graphzoom.runtime import kernel_seed


def with_feature_part(
    graph: Graph,
    features: Matrix,
    structure: Quantized,
    hops: int,
    weight: float | None,
    settings: Settings,
    rng: np.random.Generator,
) -> tuple[np.ndarray, dict[str, object]]:
    """Return unit rows of the PCA of [structure, weight · features], and what was decided.

    Without a `weight`, the data decide on it.
    """
    keys, width, seed = node_keys(graph), structure.shape[1], kernel_seed(rng)
    testing, reducing = rng.spawn(2)  # so that how many numbers the tests draw changes nothing else
    trusted = trusted_source(graph, features, settings, testing) if weight is None else "both"
    hops = hops if trusted == "both" else 0
    part, scaling = feature_part(graph, features, width, hops, settings, reducing)
    sample = sampled(keys, width)
    pieces = structure[sample], part(sample)
    if weight is None:
        weight = getattr(settings, f"weight_if_{trusted}") * even_weight(*pieces)
        if hops:  # the features of a few nodes are spread thin over the others
            weight *= float(present(features).mean()) ** settings.coverage_exponent
    # A graph with fewer nodes than columns leaves many of them empty, and the PCA is cubic in their number.
    used = pieces[0].any(axis=0) if len(keys) < width else slice(None)

    def both(rows: slice | np.ndarray) -> np.ndarray:
        return np.hstack([structure[rows][:, used], np.float32(weight) * part(rows)])

    anchor = (keys[sample], seed) if settings.anchor else None
    joint = Whitening(both(sample), width, np.ones_like, False, anchor=anchor)
    vectors = fill_rows(empty_block(*structure.shape), lambda rows: widened(joint(both(rows)), width))
    return vectors, {
        "features": scaling,
        "trusted": trusted,
        "hops": hops,
        "feature_weight": round(weight, 3),
    }


def feature_part(
    graph: Graph, features: Matrix, width: int, hops: int, settings: Settings, rng: np.random.Generator
) -> tuple[Part, str]:
    """Return [features after `hops` steps, a node's own leading components], and the name of their scaling.

    With hops, the features are reduced to the axes on which neighbours vary together, and not just to
    those of most variance. Those are often taken by frequent words that say nothing.
    """
    rank = working_width(min(width, graph.n_nodes))
    if hops and settings.shared_axes:
        scales = inverse_power(np.where(graph.neighbor_counts, graph.degrees, 1), 0.5)
        lazy = Filter(graph.weights, inverse_power(scales, 2) / 2, scales, scales)
        reduced, scaling = reduced_rows(features, rank, rng, lazy.in_place)
    else:
        reduced, scaling = reduced_rows(features, rank, rng)
    sample = sampled(node_keys(graph), width)
    # In a few columns, a row's length is the measurement. In many, it mostly tells how much was averaged.
    rigidity = 1 / (1 + (features.shape[1] / settings.few_features) ** 2)
    own_width, rows = max(int(width * settings.own_columns), 1), reduced(sample)
    leading = Whitening(rows, own_width, whitening_gains(1), False, rigidity=1)
    even = Whitening(rows, None, whitening_gains(settings.feature_whitening), False, rigidity=rigidity)
    own = fill_rows(Quantized(graph.n_nodes, leading.width), lambda rows, given=reduced: leading(given(rows)))
    block = fill_rows(Quantized(graph.n_nodes, even.width), lambda rows, given=reduced: even(given(rows)))
    del reduced  # it may hold the largest block here
    block = sum_of_hops(Filter.symmetric(graph.weights, graph.degrees, 1), block, hops, settings.own_share)
    gains = denoising_gains(settings.feature_knee, 4, len(block)) if settings.denoise else whitening_gains(0)
    spread = Whitening(block[sample], None, gains, rigidity=rigidity)
    own_weight = np.float32(settings.own_weight)
    return lambda rows: np.hstack([spread(block[rows]), own_weight * own[rows]]), scaling


def even_weight(structure: np.ndarray, features: np.ndarray) -> float:
    """The weight at which both sources scatter the cosines of random pairs alike.

    That scatter is the Frobenius norm of the covariance. It is large for a source of few directions.
    """
    scatters = [np.sqrt((gram(piece - piece.mean(axis=0)) ** 2).sum()) for piece in (structure, features)]
    return float(np.sqrt(scatters[0] / scatters[1])) if min(scatters) > 1e-4 * len(features) else 1.0
