"""Weighted random walks of first and second order, in memory linear in the edges."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from embedders.alias import alias_tables, sample
from graphzoom import as_graph
from graphzoom.data import Graph
from graphzoom.errors import InputError, check_choice, check_integer, check_number
from graphzoom.linalg.lanes import prefetch
from graphzoom.runtime import (
    Seed,
    below,
    draw,
    even_blocks,
    fraction,
    generator,
    kernel,
    kernel_seed,
    run_kernel,
    stream,
)

_ABREAST = 32  # walks that advance in turn, so that their cache misses overlap


class Walker:
    """Walks on one graph (Grover and Leskovec, "node2vec", KDD 2016).

    After s → u, the next node x has a probability ∝ A_ux · h(x), with h = 1/p if x is s, 1 if x is next
    to s, and 1/q otherwise. A step is proposed ∝ A_ux and accepted ∝ h(x), which is exact and needs no
    table per edge. Leaving a hub need not cost its degree: once as many proposals have failed as s has
    neighbours, the nodes that h favours are listed from there.

    If `directed`, A holds the arcs, if the graph has any, and x is next to s if an arc leads from s to x.
    """

    def __init__(self, graph: Graph, p: float = 1.0, q: float = 1.0, directed: bool = False) -> None:
        flows = graph.parts.edges.flows if directed else None
        matrix = graph.weights if flows is None else flows
        self._degrees = graph.degrees if flows is None else flows.sum(axis=1)
        self._csr = matrix.indptr, matrix.indices, matrix.data
        self.starts = np.flatnonzero(np.diff(matrix.indptr)).astype(np.int32)  # the nodes that can be left
        even = matrix.nnz == 0 or matrix.data.min() == matrix.data.max()
        self._slots = alias_tables(
            matrix.indptr[: 1 if even else None], matrix.indices[: 0 if even else None], matrix.data
        )
        bias = np.array([1 / p, 1, 1 / q])
        self._bias = tuple(bias / bias.max())

    def walks(self, starts: np.ndarray, length: int, seed: int, first: int = 0) -> np.ndarray:
        """Return (len(starts), length) node rows. Walk i draws from the random stream `first + i`.

        A walk that reaches a node with no way out is filled up with −1.
        """
        walks = np.empty((len(starts), length), np.int32)
        walks[:, 0] = starts
        blocks = even_blocks(len(starts), max(_ABREAST, (1 << 15) // length))
        run_kernel(_walk, blocks, self._csr, self._degrees, self._slots, self._bias, seed, first, walks)
        return walks


def random_walks(
    graph: Any,
    starts: Iterable[int] | None = None,
    length: int = 80,
    *,
    p: float = 1.0,
    q: float = 1.0,
    directed: bool = False,
    random_state: Seed = 0,
) -> np.ndarray:
    """Return a walk of `length` node rows from each row in `starts`, by default from every node.

    A walk that reaches a node with no way out is filled up with −1. `p`, `q` and `directed` are those of
    `Node2Vec`.
    """
    graph = as_graph(graph)
    rows = np.arange(graph.n_nodes) if starts is None else np.array(list(starts))
    if rows.ndim != 1 or rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= graph.n_nodes:
        raise InputError(
            f"starts must be row numbers from 0 to {graph.n_nodes - 1}; graph.find(names) gives them"
        )
    check_choice("directed", directed, (False, True))
    walker = Walker(
        graph, check_number("p", p, 0, strict=True), check_number("q", q, 0, strict=True), directed
    )
    return walker.walks(
        rows, check_integer("length", length, 1), kernel_seed(generator(random_state, "embedding"))
    )


@kernel
def _edge(indptr: np.ndarray, indices: np.ndarray, u: np.int64, v: np.int64) -> np.int64:
    """The place of v among u's entries, or −1."""
    low, count = np.int64(indptr[u]), np.int64(indptr[u + 1] - indptr[u])
    while count > 1:
        half = count >> 1
        low += half * (indices[np.uint64(low + half)] <= v)
        count -= half
    return low if indices[low] == v else np.int64(-1)


@kernel
def _draw_above(
    csr: tuple, s: np.int64, u: np.int64, listed: np.int64, floor: float, bias: tuple, state: np.uint64
) -> tuple[np.int64, float]:
    """After s → u, draw x ∝ A_ux · max(h(x) − floor, 0) among s and the neighbours of `listed`.

    Also return the sum of those numbers. This is reservoir sampling.
    """
    (indptr, indices, data), (back, near, far) = csr, bias
    reverse = _edge(indptr, indices, u, s)  # an arc need not have one
    chosen, total = s, data[reverse] * max(back - floor, 0.0) if reverse >= 0 else 0.0
    for entry in range(indptr[listed], indptr[listed + 1]):
        x = np.int64(indices[entry])
        edge = entry if listed == u else _edge(indptr, indices, u, x)
        if edge >= 0 and x != s:
            height = near if listed == s or _edge(indptr, indices, s, x) >= 0 else far
            weight = data[edge] * max(height - floor, 0.0)
            total += weight
            state, bits = draw(state)
            if fraction(bits) * total < weight:
                chosen = x
    return chosen, total


@kernel
def _walk(
    start: int,
    stop: int,
    csr: tuple,
    degrees: np.ndarray,
    slots: np.ndarray,
    bias: tuple,
    seed: int,
    first: int,
    walks: np.ndarray,
) -> None:
    (indptr, indices, _), (back, near, far) = csr, bias
    plain, states = back == near == far, np.empty(_ABREAST, np.uint64)
    for group in range(start, stop, _ABREAST):
        size = min(_ABREAST, stop - group)
        for i in range(size):
            states[i] = stream(seed, first + group + i)
        for step in range(1, walks.shape[1]):
            for i in range(size):
                s, u = np.int64(walks[group + i, max(step - 2, 0)]), np.int64(walks[group + i, step - 1])
                x, state = np.int64(-1), states[i]
                count = indptr[u + 1] - indptr[u] if u >= 0 else 0
                # Proposals cover h up to `ceiling`. The rest sums to `excess`, and leads to `favoured`.
                ceiling, favoured, excess = 1.0, s, 0.0
                for trial in range(count + 1 if count else 0):
                    state, bits = draw(state)
                    if trial == count:  # by now, going through all of u's neighbours costs no more
                        x = _draw_above(csr, s, u, u, 0.0, bias, bits)[0]
                        break
                    if trial and trial == indptr[s + 1] - indptr[s]:
                        ceiling, (favoured, excess) = far, _draw_above(csr, s, u, s, far, bias, bits)
                        continue
                    if excess:
                        if fraction(bits) * (excess + far * degrees[u]) < excess:
                            x = favoured
                            break
                        state, bits = draw(state)
                    if len(slots):
                        x = np.int64(sample(slots, indptr[u], count, bits))
                    else:
                        x = np.int64(indices[indptr[u] + below(bits, count)])
                    if plain or step == 1 or count == 1:
                        break
                    state, bits = draw(state)
                    height = fraction(bits) * ceiling
                    if x == s:
                        if height < back:
                            break
                    # The search is needed only when the height falls between the two cases.
                    elif height < min(near, far) or (
                        height < max(near, far) and (_edge(indptr, indices, s, x) >= 0) == (near > far)
                    ):
                        break
                walks[group + i, step], states[i] = x, state
                prefetch(indptr, x)
