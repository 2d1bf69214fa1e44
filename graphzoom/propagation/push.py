"""Approximate personalised PageRank by pushing residuals (Andersen, Chung and Lang, FOCS 2006)."""

import threading
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Graph
from graphzoom.errors import InputError, check_choice, check_integer, check_number
from graphzoom.io.convert import as_graph
from graphzoom.propagation.filters import NORMALIZATIONS
from graphzoom.runtime import even_blocks, kernel, map_tasks, shared, threads

# The residual of a node that was just pushed. Zero is kept for nodes that were never reached.
_PUSHED = np.float32(1e-36)
_LEAST_THRESHOLD = np.float32(1e-30)


def personalized_pagerank(
    graph: Any,
    rows: Any,
    alpha: float = 0.25,
    epsilon: float = 1e-4,
    top_k: int | None = 32,
    *,
    normalization: str = "row",
    n_jobs: int | None = None,
) -> sp.csr_array:
    """Return rows of α(I − (1 − α)D⁻¹A)⁻¹ as a float32 CSR array (sources, n).

    Entry v falls short by at most `epsilon` · degree(v), with weights divided by their mean. The work per
    source is O(1 / (α · epsilon)) plus its degree, whatever the size of the graph.

    Parameters
    ----------
    rows : the sources, as row numbers, or as names if they are text
    alpha : the restart probability
    top_k : how many of the largest entries to keep per source; None keeps all
    normalization : "sym" then scales entry v of source s by √(d_s / d_v), and "col" by d_s / d_v
    """
    graph = as_graph(graph)
    sources = _sources(graph, rows)
    alpha = check_number("alpha", alpha, 1e-3, 1)
    epsilon = check_number("epsilon", epsilon, 0, strict=True)
    check_choice("normalization", normalization, NORMALIZATIONS)
    n, weights, degrees = graph.n_nodes, shared(graph.weights), graph.degrees
    top_k = n if top_k is None else min(check_integer("top_k", top_k, 1), n)
    settings = (np.float32(alpha), np.float32(epsilon), top_k)
    blocks = even_blocks(len(sources), min(256, (1 << 22) // top_k)) or [slice(0)]
    scratch: dict[int, tuple] = {}  # each thread keeps its own from block to block

    def push(block: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        if (thread := threading.get_ident()) not in scratch:
            # The system hands out zeroed pages on first use, so only the nodes reached cost anything.
            scratch[thread] = (*np.zeros((2, n), np.float32), *np.empty((3, n + 1), np.uint32))
        csr = weights.indptr, weights.indices, weights.data
        return _push(sources[block], *csr, degrees, *settings, *scratch[thread])

    with threads(n_jobs):
        parts = map_tasks(push, blocks, weights, group=16)
    counts, columns, data = map(np.concatenate, zip(*parts, strict=True))
    if power := NORMALIZATIONS[normalization]:
        own, other = np.repeat(degrees[sources], counts), degrees[columns]
        data *= np.divide(own, other, out=np.ones_like(own), where=other > 0) ** np.float32(power)
    indptr = np.r_[0, np.cumsum(counts)].astype(np.int32 if len(data) < 2**31 else np.int64)
    result = sp.csr_array((data, columns, indptr), shape=(len(sources), n))
    result.sort_indices()
    return result


def _sources(graph: Graph, rows: Any) -> np.ndarray:
    given = np.atleast_1d(np.asarray(rows))
    if given.ndim != 1 or (given.size and given.dtype.kind not in "iuUO"):
        raise InputError("rows must be a list of row numbers, or of node names as text")
    found = graph.find(given) if given.dtype.kind in "UO" else given.astype(np.int64)
    if (wrong := (found < 0) | (found >= graph.n_nodes)).any():
        raise InputError(f"rows: the graph of {graph.n_nodes:,} nodes has no {given[wrong].tolist()[0]!r}")
    return found


@kernel
def _push(
    sources: np.ndarray,
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    degrees: np.ndarray,
    alpha: np.float32,
    epsilon: np.float32,
    top_k: int,
    residual: np.ndarray,
    rank: np.ndarray,
    reached: np.ndarray,
    pushed: np.ndarray,
    queue: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each source's number of entries, and their columns and values. Scratch is left as found.

    A node is in the queue exactly while its residual is at its threshold or above. Serving the oldest
    first lets residuals gather, which takes far fewer pushes than serving the newest.
    """
    counts = np.empty(len(sources), np.int64)
    columns, values = np.empty(len(sources) * top_k, np.int32), np.empty(len(sources) * top_k, np.float32)
    filled, tolerance, size = 0, alpha * epsilon, len(queue)
    for at, source in enumerate(sources):
        residual[source], reached[0], queue[0] = alpha, source, source
        n_reached, n_pushed, head, tail = 1, 0, 0, 1
        while head != tail:
            u, head = queue[head], (head + 1 if head + 1 < size else 0)
            mass, residual[u] = residual[u], _PUSHED
            pushed[n_pushed] = u
            n_pushed += rank[u] == 0
            rank[u] += mass
            share = (np.float32(1) - alpha) * mass / degrees[u]
            for edge in range(np.uint64(indptr[u]), np.uint64(indptr[u + 1])):
                v = np.uint32(indices[edge])
                before, threshold = residual[v], max(tolerance * degrees[v], _LEAST_THRESHOLD)
                residual[v] = after = before + share * data[edge]
                # Whether a node is new cannot be predicted, so it is written always and counted sometimes.
                reached[np.uint64(n_reached)] = v
                n_reached += (before == 0) & (after > 0)
                if (before < threshold) & (after >= threshold):
                    queue[tail], tail = v, (tail + 1 if tail + 1 < size else 0)
        counts[at] = count = min(n_pushed, top_k)
        _keep_largest(pushed[:n_pushed], rank, columns[filled : filled + count], values[filled:])
        filled += count
        for u in pushed[:n_pushed]:
            rank[u] = 0
        for u in reached[:n_reached]:
            residual[u] = 0
    return counts, columns[:filled].copy(), values[:filled].copy()


@kernel
def _keep_largest(nodes: np.ndarray, rank: np.ndarray, columns: np.ndarray, values: np.ndarray) -> None:
    """Fill `columns` with the nodes of highest rank, the earliest of equals, and `values` with the ranks."""
    k = len(columns)
    for count, u in enumerate(nodes):
        place, value = min(count, k - 1), rank[u]
        if count >= k and value <= values[place]:
            continue
        # Early nodes mostly rank highest, so few move. If all are kept, their order does not matter.
        while len(nodes) > k and place > 0 and values[place - 1] < value:
            columns[place], values[place] = columns[place - 1], values[place - 1]
            place -= 1
        columns[place], values[place] = u, value
