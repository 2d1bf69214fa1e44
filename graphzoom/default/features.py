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
    shift_to_unit,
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
    n_roles: int,
    hops: int,
    weight: float | None,
    settings: Settings,
    rng: np.random.Generator,
) -> tuple[np.ndarray, dict[str, object]]:
    """Return unit rows of the PCA of [structure, weight · features], and what was decided.

    Without a `weight`, the data decide on it. The roles of a directed graph, in the last `n_roles` columns,
    stay as they are. They tell much, but vary too little to win a principal component from many features.
    """
    keys, width, seed = node_keys(graph), structure.shape[1], kernel_seed(rng)
    testing, reducing = rng.spawn(2)  # so that how many numbers the tests draw changes nothing else
    trusted = trusted_source(graph, features, settings, testing) if weight is None else "both"
    hops = hops if trusted == "both" else 0
    part, scaling = feature_part(graph, features, width, hops, settings, reducing)
    sample = sampled(keys, width)
    mixed = width - n_roles * (graph.arcs is not None and trusted != "features")
    pieces = structure[sample][:, :mixed], part(sample)
    if weight is None:
        weight = getattr(settings, f"weight_if_{trusted}") * even_weight(*pieces)
        if hops:  # the features of a few nodes are spread thin over the others
            weight *= float(present(features).mean()) ** settings.coverage_exponent
    # A graph with fewer nodes than columns leaves many of them empty, and the PCA is cubic in their number.
    used = np.flatnonzero(pieces[0].any(axis=0)) if len(keys) < width else slice(mixed)
    factor, anchor = np.float32(weight), (keys[sample], seed) if settings.anchor else None
    both = np.hstack([pieces[0][:, used], factor * pieces[1]])
    joint, origin = Whitening(both, mixed, np.ones_like, False, anchor=anchor), np.zeros(width, np.float32)

    def joined(rows: slice) -> np.ndarray:
        piece = structure[rows]
        piece[:, :mixed] = widened(joint(np.hstack([piece[:, used], factor * part(rows)])), mixed)
        shift_to_unit(piece, origin)
        return piece

    vectors = fill_rows(empty_block(*structure.shape), joined)
    return vectors, {
        "features": scaling,
        "trusted": trusted,
        "hops": hops,
        "feature_weight": round(weight, 3),
    }


def feature_part(
    graph: Graph, features: Matrix, width: int, hops: int, settings: Settings, rng: np.random.Generator
) -> tuple[Part, str]:
    """Return [features after `hops` steps, a node's own leading components], and their scaling's name."""
    sample = sampled(node_keys(graph), width)
    # In a few columns, a row's length is the measurement. In many, it mostly tells how much was averaged.
    rigidity = 1 / (1 + (features.shape[1] / settings.few_features) ** 2)

    def quantized(reduced: Part, scaling: str) -> tuple[Quantized, Quantized, str]:
        """`reduced` may hold the largest block here, and is freed after this."""
        rows, own_width = reduced(sample), max(int(width * settings.own_columns), 1)
        leading = Whitening(
            rows, own_width, whitening_gains(1), False, rigidity=1, length=settings.own_weight
        )
        even = Whitening(rows, None, whitening_gains(settings.feature_whitening), False, rigidity=rigidity)
        own = fill_rows(Quantized(graph.n_nodes, leading.width), lambda rows: leading(reduced(rows)))
        return own, fill_rows(Quantized(graph.n_nodes, even.width), lambda rows: even(reduced(rows))), scaling

    own, block, scaling = quantized(*_reduced(graph, features, width, hops > 0 and settings.shared_axes, rng))
    block = sum_of_hops(Filter.symmetric(graph.weights, graph.degrees, 1), block, hops, settings.own_share)
    gains = denoising_gains(settings.feature_knee, 4, len(block)) if settings.denoise else whitening_gains(0)
    spread = Whitening(block[sample], None, gains, rigidity=rigidity)
    return lambda rows: np.hstack([spread(block[rows]), own[rows]]), scaling


def _reduced(
    graph: Graph, features: Matrix, width: int, shared: bool, rng: np.random.Generator
) -> tuple[Part, str]:
    """`shared` axes are those on which neighbours vary together.

    Those of most variance are often taken by frequent words that say nothing.
    """
    rank = working_width(min(width, graph.n_nodes))
    if not shared:
        return reduced_rows(features, rank, rng)
    scales = inverse_power(np.where(graph.neighbor_counts, graph.degrees, 1), 0.5)
    lazy = Filter(graph.weights, inverse_power(scales, 2) / 2, scales, scales)
    return reduced_rows(features, rank, rng, lazy.in_place)


def even_weight(structure: np.ndarray, features: np.ndarray) -> float:
    """The weight at which both sources scatter the cosines of random pairs alike.

    That scatter is the Frobenius norm of the covariance. It is large for a source of few directions.
    """
    scatters = [np.sqrt((gram(piece - piece.mean(axis=0)) ** 2).sum()) for piece in (structure, features)]
    return float(np.sqrt(scatters[0] / scatters[1])) if min(scatters) > 1e-4 * len(features) else 1.0
