"""Describes each node by the well-connected nodes that it links to."""

import numpy as np

from graphzoom.data import Graph
from graphzoom.linalg import Filter, inverse_power, leading_subspace, with_data, working_width
from graphzoom.runtime import allocate, even_blocks, is_uniform, write_rows


def hub_subspace(
    graph: Graph, width: int, rounds: int, exponent: float, rng: np.random.Generator
) -> np.ndarray:
    """Return UΣ of D^−e B D^−e for the `exponent` e, up to a rotation, at least `width` wide.

    B holds the fourth roots of the weights, inner ones included, and D its row sums. With whole weights
    or the usual exponent of ½, each leading vector would sit on one heavy edge or one loosely attached
    group. Being singular vectors, they also tell apart groups that link to each other and not within.
    """
    matrix, degrees, loops = graph.weights, graph.degrees, np.sqrt(np.sqrt(graph.inner_weights))
    weights = matrix.data
    values = weights[:1] if is_uniform(weights) else weights
    if matrix.nnz and not values.min() == values.max() == 1:  # an unweighted graph needs no copy
        matrix = with_data(matrix, allocate(len(weights), streamed=True))
        write_rows(
            lambda at, part: np.sqrt(np.sqrt(weights[at]), part),
            even_blocks(len(weights), 1 << 18),
            matrix.data,
        )
        degrees = matrix.sum(axis=1)
    scales = inverse_power(degrees + loops, exponent)
    operator = Filter(matrix, loops, scales, scales).in_place
    return leading_subspace(operator, operator, graph.n_nodes, working_width(width), rounds, rng)
