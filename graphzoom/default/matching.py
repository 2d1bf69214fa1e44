"""The default's coarsening step: each node joins its closest neighbour, closest pairs first."""

import numpy as np

from graphzoom.data import Graph, node_keys
from graphzoom.default.settings import Settings
from graphzoom.linalg import Filter, Quantized, empty_block, unit_rows
from graphzoom.linalg.lanes import AHEAD, load, multiply_add, prefetch, splat, total
from graphzoom.runtime import Shard, Task, edge_blocks, kernel, kernel_seed, write_edges

_WIDTH = 16  # test vectors; a row is one cache line


def deep_enough(levels: int, nodes: int, settings: Settings) -> bool:
    """Whether to stop after `levels` steps that have left this many linked nodes."""
    return levels >= settings.levels or nodes <= settings.smallest_graph


def thinned(graph: Graph, settings: Settings) -> Graph:
    """A coarse level with a sample of each node's edges, for averaging over them. It is not symmetric."""
    kept = max(settings.kept_edges, settings.kept_per_level / graph.n_nodes)
    return graph.replace(edges=graph.parts.edges.thinned(kept))


def match_neighbors(graph: Graph, max_size: int, settings: Settings, rng: np.random.Generator) -> np.ndarray:
    """Return one node of each node's cluster. `AutoCoarsener` has the formula."""
    graph = thinned(graph, settings)
    matrix, n = graph.weights, graph.n_nodes
    loops = graph.inner_weights + np.float32(settings.matching_loops)
    average = Filter(matrix, loops, 1 / (graph.degrees + loops), np.ones_like(loops))
    noise = Quantized.random(node_keys(graph), _WIDTH, kernel_seed(rng))
    vectors = average.into(empty_block(n, _WIDTH), average.power(noise, 1))
    vectors -= np.einsum("ij->j", vectors) / np.float32(n)
    roots = np.sqrt(graph.volumes)
    choices, closeness = np.empty(n, np.int32), np.empty(n, np.float32)
    unit_rows(vectors)

    def prepare(shard: Shard) -> Task:
        near = shard.near(vectors), shard.near(roots)
        return lambda rows, *parts: _choose(
            *shard.rows(rows), *near, np.float32(settings.matching_offset), shard.nodes, *parts
        )

    write_edges(matrix, prepare, edge_blocks(matrix.indptr), choices, closeness, row_bytes=4 * _WIDTH)
    # Positive floats sort like their bits. With the node in the low half, no two keys are equal.
    keys = np.sort(-closeness.view(np.int32).astype(np.int64) << 32 | np.arange(n))
    return _join(keys.astype(np.int32), choices, max_size)


@kernel
def _choose(
    start: int,
    stop: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    units: np.ndarray,
    roots: np.ndarray,
    offset: np.float32,
    nodes: np.ndarray | None,
    choices: np.ndarray,
    closeness: np.ndarray,
) -> None:
    """Find each node's closest neighbour, or −1, and the square of that closeness."""
    final = len(indices) - 1
    for u in range(start, stop):
        own, best, top = load(units, u * _WIDTH, _WIDTH), -1, np.float32(0)
        for edge in range(indptr[u], indptr[u + 1]):
            coming, v = indices[np.uint64(min(edge + AHEAD, final))], indices[np.uint64(edge)]
            prefetch(units, coming * _WIDTH)
            prefetch(roots, coming)
            gap = offset - total(multiply_add(own, load(units, v * _WIDTH, _WIDTH), splat(0.0, _WIDTH)))
            score = data[np.uint64(edge)] / (roots[np.uint64(v)] * gap * gap)
            best, top = v if score > top else best, max(score, top)
        choices[u - start], closeness[u - start] = best, top / roots[u] if best >= 0 else 0
        if nodes is not None:
            choices[u - start] = nodes[best] if best >= 0 else -1


@kernel
def _join(order: np.ndarray, choices: np.ndarray, max_size: int) -> np.ndarray:
    n = len(order)
    clusters, sizes, overflow = np.empty(n, np.int32), np.empty(n, np.int32), np.empty(n, np.int32)
    for u in range(n):
        clusters[u], sizes[u], overflow[u] = u, 1, -1
    for u in order:
        if choices[u] < 0 or clusters[u] != u or sizes[u] > 1:
            continue
        target = clusters[choices[u]]
        if sizes[target] == max_size:
            target = overflow[choices[u]]
            if target < 0 or sizes[target] == max_size:
                overflow[choices[u]] = u
                continue
        clusters[u] = target
        sizes[target] += 1
    return clusters
