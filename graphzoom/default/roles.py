"""A node's role: what flows in and out of it, how much, and from what kind of node."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Graph, node_keys
from graphzoom.default.settings import Settings
from graphzoom.linalg import Whitening, empty_block, fill_rows, moments, row_sums, sampled, whitening_gains
from graphzoom.linalg.lanes import AHEAD, prefetch
from graphzoom.runtime import Shard, Task, edge_blocks, is_uniform, kernel, write_edges

_MOST_KINDS = 16  # of the node types, and of the relations; the commonest get a column


class Roles(NamedTuple):
    """Numbers that describe each node without naming any other, so they mean the same all over a graph."""

    values: np.ndarray  # (n, c) float32
    names: list[str]  # such as "log arcs in" or "mean of targets: log weight out"
    steps: np.ndarray  # (c,) how far away each column looks: 0, 1 or 2
    n_flows: int  # how many columns, the first, count and weigh the node's own edges


def node_roles(graph: Graph) -> Roles:
    """Return each node's flows and kinds, and their means over its neighbours.

    The flows are log(1 + x) of the number of a node's edges and, if weights differ, of their weight in the
    graph's `unit`; both in and out, if it is directed. They are averaged over one and two steps, along and
    against the arcs. The kinds are a node's type, and its numbers of mutual arcs and of edges in each
    relation. They are averaged over one step. A mean over no neighbours is 0.
    """
    sides = _sides(graph)
    flows, kinds = _flows(sides), _kinds(graph)
    names, sizes = [*flows, *kinds], [len(flows) + len(kinds)]
    sizes += [sizes[0] * len(sides), len(flows) * len(sides) ** 2]
    values = empty_block(graph.n_nodes, sum(sizes))
    for at, column in enumerate((flows | kinds).values()):
        values[:, at] = column
    del flows, kinds
    n_flows, sources = sizes[2] // len(sides) ** 2, list(range(sizes[0]))
    for _ in range(2):
        first, block = len(names), _columns(values, sources)
        for (_, _, neighbors), matrix in sides.items():
            values[:, len(names) : len(names) + len(sources)] = _neighbor_means(matrix, block)
            names += [f"mean of {neighbors}: {names[at]}" for at in sources]
        sources = [first + side * len(sources) + at for side in range(len(sides)) for at in range(n_flows)]
    return Roles(values, names, np.repeat(np.arange(3), sizes), n_flows)


def role_part(graph: Graph, width: int, settings: Settings, seed: int) -> np.ndarray:
    """Return (n, at most `width`) weighted components of the roles. Isolated nodes get 0."""
    (values, _, steps, n_flows), keys, linked = node_roles(graph), node_keys(graph), graph.neighbor_counts > 0
    sample = sampled(keys, values.shape[1])
    sample = sample[linked[sample]]
    mean, deviations = (each.astype(np.float32) for each in moments(values[sample]))
    scales = 1 / np.where(deviations > 0, deviations, np.inf)
    shares = (1 / np.sqrt(np.bincount(steps)[steps])).astype(np.float32)

    def standardized(rows: slice | np.ndarray) -> np.ndarray:
        piece = np.clip((values[rows] - mean) * scales, -5, 5)
        # With how far a flow is from the usual one, a linear model can pick out its middle range.
        bends = settings.role_bend * shares[0] * np.abs(piece[:, :n_flows])
        return np.hstack([piece * shares, bends]) * linked[rows, None]

    gains = whitening_gains(settings.role_whitening)
    whitening = Whitening(standardized(sample), width, gains, False, rigidity=1, anchor=(keys[sample], seed))
    # A direction needs some variance to be learned from few nodes, and on a large graph less will do.
    boost = min(1 + settings.role_nodes / max(graph.n_linked, 1), settings.most_role_boost)
    spread = settings.role_weight * boost * np.sqrt((deviations[steps == 0] ** 2).mean())
    length = np.float32(np.hypot(spread, settings.one_way_weight * one_way_share(graph)))
    # Moved along the degree, the roles make every node a little closer to the hubs, as its next links are.
    axis = whitening.transform[:n_flows].sum(axis=0)
    offset = np.float32(settings.role_offset) * axis / max(np.sqrt((axis**2).sum()), np.float32(1e-30))
    return fill_rows(
        empty_block(graph.n_nodes, whitening.width),
        lambda rows: (length * whitening(standardized(rows)) + offset) * linked[rows, None],
    )


def one_way_share(graph: Graph) -> float:
    """The share of the edges whose arc has no reverse."""
    return 0 if graph.arcs is None else (2 * graph.n_edges - graph.arcs.nnz) / max(graph.n_edges, 1)


def _sides(graph: Graph) -> dict[tuple[str, str, str], sp.csr_array]:
    """The matrices to follow, by the words for their entries, their weight and their far ends."""
    edges = graph.parts.edges
    if graph.arcs is None:
        return {("edges", "weight", "neighbours"): graph.weights}
    return {
        ("arcs out", "weight out", "targets"): edges.arc_weights,
        ("arcs in", "weight in", "sources"): edges.reversed_arc_weights,
    }


def _flows(sides: dict[tuple[str, str, str], sp.csr_array]) -> dict[str, np.ndarray]:
    flows = {}
    for (entries, weight, _), matrix in sides.items():
        flows[f"log {entries}"] = np.log1p(np.diff(matrix.indptr), dtype=np.float32)
        if matrix.nnz and not is_uniform(matrix.data) and matrix.data.min() < matrix.data.max():
            flows[f"log {weight}"] = np.log1p(row_sums(matrix))
    return flows


def _kinds(graph: Graph) -> dict[str, np.ndarray]:
    kinds, edges = {}, graph.parts.edges
    if edges.arc_weights is not None and edges.reversed_arc_weights is not None:
        both = np.diff(edges.arc_weights.indptr) + np.diff(edges.reversed_arc_weights.indptr)
        kinds["log mutual arcs"] = np.log1p(both - graph.neighbor_counts, dtype=np.float32)
    if graph.node_types is not None:
        for name in _commonest(dict(zip(*np.unique(graph.node_types, return_counts=True), strict=True))):
            kinds[f"is {name}"] = graph.node_types == name
    relations = graph.relations or {}
    for name in _commonest({name: matrix.nnz for name, matrix in relations.items()}):
        kinds[f"log {name} edges"] = np.log1p(np.diff(relations[name].indptr), dtype=np.float32)
    return kinds


def _commonest(counts: dict[str, int]) -> list[str]:
    """A single kind tells nothing."""
    return (
        sorted(sorted(counts, key=lambda name: (-counts[name], name))[:_MOST_KINDS])
        if len(counts) > 1
        else []
    )


def _columns(values: np.ndarray, columns: list[int]) -> np.ndarray:
    return values.take(columns, axis=1, out=empty_block(len(values), len(columns)), mode="clip")


def _neighbor_means(matrix: sp.csr_array, block: np.ndarray) -> np.ndarray:
    """The mean of the rows of `block` that each row of `matrix` names, whatever its weights."""

    def prepare(shard: Shard) -> Task:
        near = shard.near(block)
        return lambda rows, part: _means(*shard.rows(rows)[:-1], near, part)

    means = empty_block(*block.shape)
    write_edges(matrix, prepare, edge_blocks(matrix.indptr, 1 << 17), means, row_bytes=4 * block.shape[1])
    return means


@kernel
def _means(
    start: int, stop: int, indptr: np.ndarray, indices: np.ndarray, block: np.ndarray, means: np.ndarray
) -> None:
    width, final = block.shape[1], np.uint64(len(indices) - 1)
    for u in range(start, stop):
        for column in range(width):
            total = 0.0
            for edge in range(np.uint64(indptr[u]), np.uint64(indptr[u + 1])):
                if not column:
                    prefetch(block, indices[min(edge + np.uint64(AHEAD), final)] * width)
                total += block[np.uint32(indices[edge]), np.uint64(column)]
            means[u - start, column] = total / max(indptr[u + 1] - indptr[u], 1)
