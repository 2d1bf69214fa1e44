"""Describes each node by the well-connected nodes that it links to. The default does so at two levels."""

import numpy as np

from graphzoom.graph import Graph, is_uniform, with_data
from graphzoom.linalg import leading_subspace, working_width
from graphzoom.linalg.operators import inverse_power
from graphzoom.linalg.packed import Filter
from graphzoom.parallel import even_blocks
from graphzoom.rows import write_rows
from graphzoom.workspace import allocate

_NORMALIZATION = 0.15


def hub_subspace(graph: Graph, width: int, rounds: int, rng: np.random.Generator) -> np.ndarray:
    """Return UΣ of D^−0.15 B D^−0.15, up to a rotation, at least `width` wide.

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
    scales = inverse_power(degrees + loops, _NORMALIZATION)
    operator = Filter(matrix, loops, scales, scales).in_place
    return leading_subspace(operator, operator, graph.n_nodes, working_width(width), rounds, rng)
