"""The default refiner's vectors of the edges alone: [smooth part, hub part, degree]."""

from collections.abc import Callable

import numpy as np

from graphzoom import progress
from graphzoom.coarsening.hierarchy import Hierarchy
from graphzoom.graph import Graph
from graphzoom.hubs import hub_subspace
from graphzoom.linalg.dense import row_blocks, shift_to_unit
from graphzoom.linalg.operators import inverse_power
from graphzoom.linalg.packed import Block, Filter, Out, Packed, fill_rows
from graphzoom.linalg.whitening import Gains, Whitening, plateau, sampled
from graphzoom.rows import write_rows
from graphzoom.workspace import allocate

_NARROWEST = 32  # below this width, the smooth part needs all the columns
_HUB_SHARE = 3 / 8  # of the columns, the degree's included
_HUB_WEIGHT, _DEGREE_WEIGHT = 0.7, 0.06  # for a smooth part of length 1
_HUB_ROUNDS = 2
_SHORTEST = 0.1  # of the mean length of the hub part's rows


def stops(hierarchy: Hierarchy) -> list[tuple[Graph, np.ndarray | None, np.ndarray]]:
    """Each graph to smooth on, coarsest first, with its nodes' parents, if any, and the filter's loops."""
    levels: list[tuple[Graph, np.ndarray | None]] = [*hierarchy.descent()] or [(hierarchy.finest, None)]
    return [
        (graph, parents, graph.inner_weights + np.float32(0.1 if graph is hierarchy.finest else 1))
        for graph, parents in levels
    ]


def descend(hierarchy: Hierarchy, vectors: np.ndarray, steps: int, rng: np.random.Generator) -> Packed:
    """Take (coarsest nodes, e) vectors to the finest level, and add the hub part. `blend` completes them."""
    finest, width = hierarchy.finest, vectors.shape[1]
    smooth_width = width - int(width * _HUB_SHARE) if width >= _NARROWEST else width
    block, levels = Packed.of(vectors), stops(hierarchy)
    with progress.task("refining", len(levels)) as advance:
        for graph, parents, loops in levels:
            block = block if parents is None else block.take(parents)
            block = Filter.symmetric(graph.weights, graph.degrees, loops).power(block, steps)
            block = _whitened(block, smooth_width)
            advance(1)
    if smooth_width == width:
        return block
    with progress.task("describing nodes by their hubs"):
        hubs = _hub_part(finest, width - smooth_width - 1, rng)

        def both(rows: slice) -> np.ndarray:
            piece = np.zeros((rows.stop - rows.start, width), np.float32)
            piece[:, :smooth_width], piece[:, smooth_width:-1] = block[rows], _HUB_WEIGHT * hubs(rows)
            return piece

        return fill_rows(Packed(len(block), width), both)


def blend(out: Out, graph: Graph, block: Packed) -> Out:
    """Mix each row with its neighbours' mean, put the degree in the last column, and write unit rows."""
    width, counts = block.shape[1], graph.neighbor_counts
    origin, logs = np.zeros(width, np.float32), np.log(np.maximum(counts, 1), dtype=np.float32)
    degrees = _DEGREE_WEIGHT * (logs - logs.sum() / max(graph.n_linked, 1))

    def complete(piece: np.ndarray, rows: slice) -> np.ndarray:
        piece = np.ascontiguousarray(piece)
        if width >= _NARROWEST:
            piece[:, -1] += degrees[rows] * np.sqrt(np.einsum("ij,ij->i", piece, piece))
        shift_to_unit(piece, origin)
        return piece

    # Just over half stays, so the step cancels no frequency, and damps most those on which neighbours differ.
    loops = graph.volumes + 2
    mean = Filter(graph.weights, loops, inverse_power(graph.degrees + loops, 1), np.ones_like(loops))
    return mean.into(out, block, complete)


def _hub_part(graph: Graph, width: int, rng: np.random.Generator) -> Callable[[slice], np.ndarray]:
    """Return the function that gives any of its rows."""
    block, lengths = hub_subspace(graph, width, _HUB_ROUNDS, rng), allocate(graph.n_nodes)
    write_rows(
        lambda at, part: np.sqrt(np.einsum("ij,ij->i", block[at], block[at]), part),
        row_blocks(block),
        lengths,
    )
    # Rows far from all hubs are so short that centring would make them equal.
    lifts = np.maximum(_SHORTEST * lengths.mean() * inverse_power(lengths, 1), 1)[:, None]
    sample = sampled(block)
    whitening = Whitening(block[sample] * lifts[sample], width, _gains(block), directions=False)
    return lambda rows: whitening(block[rows] * lifts[rows])


def _gains(block: Block) -> Gains:
    return plateau(block.shape[1] // 2, 2, len(block))


def _whitened(block: Packed, width: int) -> Packed:
    whitening = Whitening(block[sampled(block)], width, _gains(block))
    return fill_rows(Packed(len(block), width), lambda rows: whitening(block[rows]))
