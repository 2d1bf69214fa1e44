"""Describes each node by the well-connected nodes that it links to. The default does so at two levels."""

import numpy as np

from graphzoom.graph import Graph, with_data
from graphzoom.linalg import leading_subspace, working_width
from graphzoom.linalg.operators import inverse_power
from graphzoom.linalg.packed import Filter

_NORMALIZATION = 0.15


def hub_subspace(graph: Graph, width: int, rounds: int, rng: np.random.Generator) -> np.ndarray:
    """Return UΣ of D^−0.15 B D^−0.15, up to a rotation, at least `width` wide.

    B holds the fourth roots of the weights, inner ones included, and D its row sums. With whole weights
    or the usual exponent of ½, each leading vector would sit on one heavy edge or one loosely attached
    group. Being singular vectors, they also tell apart groups that link to each other and not within.
    """
    matrix, degrees, loops = graph.weights, graph.degrees, np.sqrt(np.sqrt(graph.inner_weights))
    if (matrix.data != 1).any():  # an unweighted graph needs no copy
        roots = np.sqrt(matrix.data)
        matrix = with_data(matrix, np.sqrt(roots, out=roots))
        degrees = matrix.sum(axis=1)
    scales = inverse_power(degrees + loops, _NORMALIZATION)
    operator = Filter(matrix, loops, scales, scales).in_place
    return leading_subspace(operator, operator, graph.n_nodes, working_width(width), rounds, rng)
