"""Describes each node by the well-connected nodes that it links to, and that link to it."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Graph, node_keys
from graphzoom.linalg import (
    Filter,
    inverse_power,
    leading_subspace,
    orthonormalize,
    position,
    with_data,
    working_width,
)
from graphzoom.runtime import allocate, even_blocks, is_uniform, shared, write_rows

_ENTRIES = 1 << 14  # enough to estimate the size of a matrix


class Hubs(NamedTuple):
    """One side of a truncated SVD."""

    block: np.ndarray  # (n, at least the width): UΣ or VΣ, up to a rotation
    energy: float  # about the sum of squares of the whole matrix, of which the block holds a share


def hub_subspace(graph: Graph, width: int, rounds: int, exponent: float, rng: np.random.Generator) -> Hubs:
    """Return UΣ of D^−e B D^−e for the `exponent` e.

    B holds the fourth roots of the weights, inner ones included, and D its row sums. With whole weights
    or the usual exponent of ½, each leading vector would sit on one heavy edge or one loosely attached
    group. Being singular vectors, they also tell apart groups that link to each other and not within.
    """
    (matrix, degrees), loops = _fourth_roots(graph.weights), np.sqrt(np.sqrt(graph.inner_weights))
    scales = inverse_power(degrees + loops, exponent)
    operator = Filter(matrix, loops, scales, scales)
    apply = operator.in_place
    block = leading_subspace(apply, apply, node_keys(graph), working_width(width), rounds, rng)
    return Hubs(block, _energy(operator))


def arc_subspaces(
    graph: Graph, width: int, rounds: int, exponent: float, rng: np.random.Generator
) -> tuple[Hubs, Hubs]:
    """The same for the arcs of a directed graph. UΣ tells a node's targets, and VΣ its sources."""
    edges, loops = graph.parts.edges, np.zeros(graph.n_nodes, np.float32)
    leaving, sent = _fourth_roots(edges.arc_weights)
    arriving, received = _fourth_roots(edges.reversed_arc_weights)
    left, right = inverse_power(sent, exponent), inverse_power(received, exponent)
    forward, backward = (
        Filter(shared(leaving), loops, left, right),
        Filter(shared(arriving), loops, right, left),
    )
    keys, energy = node_keys(graph), _energy(forward)
    targets = leading_subspace(forward.in_place, backward.in_place, keys, working_width(width), rounds, rng)
    return Hubs(targets, energy), Hubs(backward.in_place(orthonormalize(targets, copy=True)), energy)


def _fourth_roots(matrix: sp.csr_array) -> tuple[sp.csr_array, np.ndarray]:
    """The matrix with the fourth roots of its weights, and its row sums."""
    weights = matrix.data
    values = weights[:1] if is_uniform(weights) else weights
    if not matrix.nnz or values.min() == values.max() == 1:  # an unweighted graph needs no copy
        return matrix, np.diff(matrix.indptr).astype(np.float32)
    matrix = with_data(matrix, allocate(len(weights), streamed=True))
    write_rows(
        lambda at, part: np.sqrt(np.sqrt(weights[at]), part), even_blocks(len(weights), 1 << 18), matrix.data
    )
    return matrix, matrix.sum(axis=1)


def _energy(operator: Filter) -> float:
    """The sum of squares off the diagonal, from evenly spaced entries."""
    matrix = operator.matrix
    entries = np.arange(0, matrix.nnz, matrix.nnz // _ENTRIES + 1)
    rows, columns = position(matrix, entries)
    values = operator.left[rows] * matrix.data[entries] * operator.right[columns]
    return float(np.square(values, dtype=float).sum() * matrix.nnz / max(len(entries), 1))
