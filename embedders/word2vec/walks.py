"""Weighted random walks of first and second order, in memory linear in the edges."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from embedders.alias import alias_tables, sample
from graphzoom.convert import as_graph
from graphzoom.errors import InputError, check_integer, check_number
from graphzoom.graph import Graph
from graphzoom.jit import below, draw, fraction, kernel, kernel_seed, stream
from graphzoom.linalg.lanes import prefetch
from graphzoom.parallel import even_blocks, run_kernel
from graphzoom.seeds import Seed, generator

_ABREAST = 32  # walks that advance in turn, so that their cache misses overlap


class Walker:
    """Walks on one graph (Grover and Leskovec, "node2vec", KDD 2016).

    After s → u, the next node x has a probability ∝ A_ux · h(x), with h = 1/p if x is s, 1 if x is next
    to s, and 1/q otherwise. A step is proposed ∝ A_ux and accepted ∝ h(x), which is exact and needs no
    table per edge.
    """

    def __init__(self, graph: Graph, p: float = 1.0, q: float = 1.0) -> None:
        matrix = graph.weights
        self._csr = (matrix.indptr, matrix.indices, matrix.data)
        even = matrix.nnz == 0 or matrix.data.min() == matrix.data.max()
        self._slots = alias_tables(
            matrix.indptr[: 1 if even else None], matrix.indices[: 0 if even else None], matrix.data
        )
        bias = np.array([1 / p, 1, 1 / q])
        self._bias = tuple(bias / bias.max())

    def walks(self, starts: np.ndarray, length: int, seed: int, first: int = 0) -> np.ndarray:
        """Return (len(starts), length) node rows. Walk i draws from the random stream `first + i`.

        A walk from an isolated node is that node, followed by −1.
        """
        walks = np.empty((len(starts), length), np.int32)
        walks[:, 0] = starts
        blocks = even_blocks(len(starts), max(_ABREAST, (1 << 15) // length))
        run_kernel(_walk, blocks, *self._csr, self._slots, *self._bias, seed, first, walks)
        return walks


def random_walks(
    graph: Any,
    starts: Iterable[int] | None = None,
    length: int = 80,
    *,
    p: float = 1.0,
    q: float = 1.0,
    random_state: Seed = 0,
) -> np.ndarray:
    """Return a walk of `length` node rows from each row in `starts`, by default from every node.

    A walk from an isolated node is that node, followed by −1. `p` and `q` are those of `Node2Vec`.
    """
    graph = as_graph(graph)
    rows = np.arange(graph.n_nodes) if starts is None else np.array(list(starts))
    if rows.ndim != 1 or rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= graph.n_nodes:
        raise InputError(
            f"starts must be row numbers from 0 to {graph.n_nodes - 1}; graph.find(names) gives them"
        )
    walker = Walker(graph, check_number("p", p, 0, strict=True), check_number("q", q, 0, strict=True))
    return walker.walks(
        rows, check_integer("length", length, 1), kernel_seed(generator(random_state, "embedding"))
    )


@kernel
def _adjacent(indptr: np.ndarray, indices: np.ndarray, u: int, v: int) -> bool:
    low, count = np.int64(indptr[u]), np.int64(indptr[u + 1] - indptr[u])
    while count > 1:
        half = count >> 1
        low += half * (indices[np.uint64(low + half)] <= v)
        count -= half
    return indices[low] == v


@kernel
def _exact_step(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    s: int,
    u: int,
    back: float,
    near: float,
    far: float,
    state: np.uint64,
) -> int:
    """Draw the step after s → u in one pass over u's neighbours, by reservoir sampling."""
    chosen, total = s, 0.0
    for edge in range(indptr[u], indptr[u + 1]):
        x = indices[edge]
        weight = data[edge] * (back if x == s else near if _adjacent(indptr, indices, s, x) else far)
        total += weight
        state, bits = draw(state)
        if fraction(bits) * total < weight:
            chosen = x
    return chosen


@kernel
def _walk(
    start: int,
    stop: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    slots: np.ndarray,
    back: float,
    near: float,
    far: float,
    seed: int,
    first: int,
    walks: np.ndarray,
) -> None:
    plain, states = back == near == far, np.empty(_ABREAST, np.uint64)
    for group in range(start, stop, _ABREAST):
        size = min(_ABREAST, stop - group)
        for i in range(size):
            states[i] = stream(seed, first + group + i)
        for step in range(1, walks.shape[1]):
            for i in range(size):
                u, x, state = walks[group + i, step - 1], -1, states[i]
                degree = indptr[u + 1] - indptr[u] if u >= 0 else 0
                # After as many rejections as there are neighbours, the exact draw costs no more.
                for trial in range(degree + 1 if degree else 0):
                    state, bits = draw(state)
                    s = walks[group + i, max(step - 2, 0)]
                    if trial == degree:
                        x = _exact_step(indptr, indices, data, s, u, back, near, far, bits)
                        break
                    if len(slots):
                        x = sample(slots, indptr[u], degree, bits)
                    else:
                        x = indices[indptr[u] + below(bits, degree)]
                    if plain or step == 1 or degree == 1:
                        break
                    state, bits = draw(state)
                    height = fraction(bits)
                    if x == s:
                        if height < back:
                            break
                    # The search is needed only when the height falls between the two cases.
                    elif height < min(near, far) or (
                        height < max(near, far) and _adjacent(indptr, indices, s, x) == (near > far)
                    ):
                        break
                walks[group + i, step], states[i] = x, state
                prefetch(indptr, x)
