"""Describes each node by the well-connected nodes that it links to, and that link to it."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Graph, node_keys
from graphzoom.linalg import (
    Filter,
    Projection,
    Quantized,
    fill_rows,
    gram,
    inverse_power,
    position,
    principal_axes,
    row_sums,
    sampled_by_size,
    with_data,
)
from graphzoom.runtime import allocate, even_blocks, is_uniform, kernel_seed, shared, write_rows

_ENTRIES = 1 << 12  # enough to estimate the size of a matrix


class Hubs(NamedTuple):
    """One side of a truncated SVD."""

    block: Quantized  # UΣ or VΣ, up to a rotation
    explained: float  # about the share of the matrix's sum of squares that the block holds


def hub_subspace(graph: Graph, width: int, rounds: int, exponent: float, rng: np.random.Generator) -> Hubs:
    """Return UΣ of D^−e B D^−e for the `exponent` e, `width` columns wide.

    B holds the fourth roots of the weights, inner ones included, and D its row sums. With whole weights
    or the usual exponent of ½, each leading vector would sit on one heavy edge or one loosely attached
    group. Being singular vectors, they also tell apart groups that link to each other and not within.
    """
    (matrix, degrees), loops = _fourth_roots(graph.weights), np.sqrt(np.sqrt(graph.inner_weights))
    scales = inverse_power(degrees + loops, exponent)
    operator = Filter(shared(matrix), loops, scales, scales)
    keys = node_keys(graph)
    return _hubs(_iterate(operator, operator, keys, width, rounds, rng), operator, keys)


def arc_subspaces(
    graph: Graph, width: int, rounds: int, exponent: float, rng: np.random.Generator
) -> tuple[Hubs, Hubs]:
    """The same for the arcs of a directed graph. UΣ tells a node's targets, and VΣ its sources."""
    edges, loops, keys = graph.parts.edges, np.zeros(graph.n_nodes, np.float32), node_keys(graph)
    leaving, sent = _fourth_roots(edges.arc_weights)
    arriving, received = _fourth_roots(edges.reversed_arc_weights)
    left, right = inverse_power(sent, exponent), inverse_power(received, exponent)
    forward = Filter(shared(leaving), loops, left, right)
    backward = Filter(shared(arriving), loops, right, left)
    targets = _iterate(forward, backward, keys, width, rounds, rng)
    sources = backward.into(Quantized(*targets.shape), _orthonormal(targets, keys, Quantized(*targets.shape)))
    return _hubs(targets, forward, keys), _hubs(sources, forward, keys)


def _iterate(
    forward: Filter, backward: Filter, keys: np.ndarray, width: int, rounds: int, rng: np.random.Generator
) -> Quantized:
    """`leading_subspace` in 8 bits."""
    other = Quantized(len(keys), width)
    if len(keys) <= width:
        return forward.into(other, Quantized.of(np.eye(len(keys), width, dtype=np.float32)))
    basis = Quantized.random(keys, width, kernel_seed(rng))
    for left in reversed(range(rounds)):
        backward.into(basis, forward.into(other, basis))
        # A strong direction starts the next round short, or it would leave no bits for the others.
        _orthonormal(basis, keys, basis, 1.5 if left else 1)
    return forward.into(other, basis)


def _orthonormal(block: Quantized, keys: np.ndarray, out: Quantized, power: float = 1) -> Quantized:
    """Write the block's principal components, over their sizes to the `power`, to `out`.

    With 1 they are only about orthonormal, as they are fitted to a sample.
    """
    values, axes = principal_axes(gram(sampled_by_size(block, keys)))
    project = Projection(axes / values**power)
    return fill_rows(out, lambda rows: project(block[rows]))


def _fourth_roots(matrix: sp.csr_array) -> tuple[sp.csr_array, np.ndarray]:
    """The matrix with the fourth roots of its weights, and its row sums."""
    weights = matrix.data
    values = weights[:1] if is_uniform(weights) else weights
    if not matrix.nnz or values[0] == 1 == values.min() == values.max():  # an unweighted graph needs no copy
        return matrix, np.diff(matrix.indptr).astype(np.float32)
    matrix = with_data(matrix, allocate(len(weights), streamed=True))
    write_rows(
        lambda at, part: np.sqrt(np.sqrt(weights[at]), part), even_blocks(len(weights), 1 << 18), matrix.data
    )
    return matrix, row_sums(matrix)


def _hubs(block: Quantized, operator: Filter, keys: np.ndarray) -> Hubs:
    """Both sums of squares are estimates. That of the matrix is from evenly spaced entries."""
    matrix = operator.matrix
    entries = np.arange(0, matrix.nnz, matrix.nnz // _ENTRIES + 1)
    rows, columns = position(matrix, entries)
    values = operator.left[rows] * matrix.data[entries] * operator.right[columns]
    whole = np.square(values, dtype=float).sum() * matrix.nnz / max(len(entries), 1)
    sample = sampled_by_size(block, keys)
    return Hubs(block, float(np.einsum("ij,ij->i", sample, sample).sum(dtype=float) / (whole or 1)))
