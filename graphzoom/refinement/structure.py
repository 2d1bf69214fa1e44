"""The default refiner's vectors of the edges alone."""

import numpy as np

from graphzoom import progress
from graphzoom.coarsening.hierarchy import Hierarchy
from graphzoom.graph import Graph
from graphzoom.hubs import hub_subspace
from graphzoom.linalg import whiten
from graphzoom.linalg.dense import shift_to_unit
from graphzoom.linalg.operators import inverse_power
from graphzoom.linalg.packed import Filter, Out, Packed, fill_rows
from graphzoom.linalg.whitening import Whitening, evening, sampled

_HUB_WEIGHT = 0.6  # the length of the hub part, for a smooth part of length 1
_HUB_ROUNDS = 2
_SHORTEST = 0.1  # of the mean length
_KEPT = 0.7  # a node's own vector in the last step, beside the mean of its neighbours'
_NARROWEST = 32  # below this width, no columns can be spared for the hub part
_COARSE_POWER, _FINE_POWER = 0.25, 0.75  # of whitening


def descend(hierarchy: Hierarchy, vectors: np.ndarray, steps: int, rng: np.random.Generator) -> Packed:
    """Take (coarsest nodes, e) vectors to the finest level, as [smooth part, hub part]."""
    finest, width = hierarchy.finest, vectors.shape[1]
    hub_width = width // 4 if width >= _NARROWEST else 0
    block = Packed.of(vectors)
    stops: list[tuple[Graph, np.ndarray | None]] = [*hierarchy.descent()] or [(finest, None)]
    with progress.task("refining", len(stops)) as advance:
        for graph, clusters in stops:
            loops = graph.inner_weights + np.float32(0.1 if graph is finest else 1)
            block = block if clusters is None else block.take(clusters)
            block = Filter.symmetric(graph.weights, graph.degrees, loops).power(block, steps)
            block = _whitened(block, width - hub_width, _FINE_POWER if graph is finest else _COARSE_POWER)
            advance(1)
    if not hub_width:
        return block
    with progress.task("describing nodes by their hubs"):
        hubs, weight = _hub_part(finest, hub_width, rng), np.float32(_HUB_WEIGHT)
        return fill_rows(
            Packed(len(block), width), lambda rows: np.hstack([block[rows], weight * hubs[rows]])
        )


def blend(out: Out, graph: Graph, block: Packed) -> Out:
    """Add the mean of each node's neighbours to its own vector, and write unit rows to `out`."""
    origin = np.zeros(block.shape[1], np.float32)

    def to_unit(piece: np.ndarray, rows: slice) -> np.ndarray:
        piece = np.ascontiguousarray(piece)
        shift_to_unit(piece, origin)
        return piece

    loops = graph.inner_weights + 1 + _KEPT * (graph.volumes + 1)
    mean = Filter(graph.weights, loops, inverse_power(graph.degrees + loops, 1), np.ones_like(loops))
    return mean.into(out, block, to_unit)


def _hub_part(graph: Graph, width: int, rng: np.random.Generator) -> np.ndarray:
    block = hub_subspace(graph, width, _HUB_ROUNDS, rng)
    # Rows far from all hubs are so short that centring would make them equal.
    lengths = np.sqrt(np.einsum("ij,ij->i", block, block))
    block *= np.maximum(_SHORTEST * lengths.mean() * inverse_power(lengths, 1), 1)[:, None]
    return whiten(block, width, _FINE_POWER, directions=False)


def _whitened(block: Packed, width: int, power: float) -> Packed:
    whitening = Whitening(block[sampled(block)], width, evening(power))
    return fill_rows(Packed(len(block), width), lambda rows: whitening(block[rows]))
