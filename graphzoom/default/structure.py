"""The default's vectors of the edges alone: [smooth part, hub part, degree]."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from graphzoom.data import Graph
from graphzoom.default.settings import Settings
from graphzoom.hubs import hub_subspace
from graphzoom.linalg import (
    Block,
    Filter,
    Gains,
    Out,
    Quantized,
    Whitening,
    denoising_gains,
    fill_rows,
    inverse_power,
    row_blocks,
    sampled,
    shift_to_unit,
    whiten,
)
from graphzoom.runtime import allocate, progress, write_rows

# A graph to smooth on, and the node of the level above that holds each of its nodes, if there is one.
Level: TypeAlias = tuple[Graph, np.ndarray | None]


def embed_coarsest(
    graph: Graph, width: int, rounds: int, settings: Settings, rng: np.random.Generator
) -> np.ndarray:
    """Return (n, width) unit rows from the leading singular vectors of the graph."""
    return whiten(hub_subspace(graph, width, rounds, settings.degree_exponent, rng), width)


def smoothing_loops(graph: Graph, finest: bool, settings: Settings) -> np.ndarray:
    """The self-loops of the filter on one level."""
    return graph.inner_weights + np.float32(settings.finest_loops if finest else settings.coarse_loops)


def descend(
    levels: Sequence[Level], vectors: np.ndarray, steps: int, settings: Settings, rng: np.random.Generator
) -> Quantized:
    """Take (coarsest nodes, e) vectors down the levels, and add the hub part. `blend` completes them."""
    finest, width = levels[-1][0], vectors.shape[1]
    smooth_width = width - int(width * settings.hub_share) if width >= settings.narrowest else width
    block = Quantized.of(vectors)
    with progress.task("refining", len(levels)) as advance:
        for graph, parents in levels:
            loops = smoothing_loops(graph, graph is finest, settings)
            block = block if parents is None else block.take(parents)
            block = Filter.symmetric(graph.weights, graph.degrees, loops).power(block, steps)
            block = _whitened(block, smooth_width, settings)
            advance(1)
    if smooth_width == width:
        return block
    with progress.task("describing nodes by their hubs"):
        hubs = _hub_part(finest, width - smooth_width - 1, settings, rng)

        def both(rows: slice) -> np.ndarray:
            piece = np.zeros((rows.stop - rows.start, width), np.float32)
            piece[:, :smooth_width], piece[:, smooth_width:-1] = block[rows], settings.hub_weight * hubs(rows)
            return piece

        return fill_rows(Quantized(len(block), width), both)


def blend(out: Out, graph: Graph, block: Quantized, settings: Settings) -> Out:
    """Mix each row with its neighbours' mean, put the degree in the last column, and write unit rows."""
    width, counts = block.shape[1], graph.neighbor_counts
    origin, logs = np.zeros(width, np.float32), np.log(np.maximum(counts, 1), dtype=np.float32)
    degrees = settings.degree_weight * (logs - logs.sum() / max(graph.n_linked, 1))

    def complete(piece: np.ndarray, rows: slice) -> np.ndarray:
        piece = np.ascontiguousarray(piece)
        if width >= settings.narrowest:
            piece[:, -1] += degrees[rows] * np.sqrt(np.einsum("ij,ij->i", piece, piece))
        shift_to_unit(piece, origin)
        return piece

    # Just over half stays, so the step cancels no frequency, and damps most those on which neighbours differ.
    loops = graph.volumes + settings.last_step_loops
    mean = Filter(graph.weights, loops, inverse_power(graph.degrees + loops, 1), np.ones_like(loops))
    return mean.into(out, block, complete)


def _hub_part(
    graph: Graph, width: int, settings: Settings, rng: np.random.Generator
) -> Callable[[slice], np.ndarray]:
    """Return the function that gives any of its rows."""
    block = hub_subspace(graph, width, settings.hub_rounds, settings.degree_exponent, rng)
    lengths = allocate(graph.n_nodes)
    write_rows(
        lambda at, part: np.sqrt(np.einsum("ij,ij->i", block[at], block[at]), part),
        row_blocks(block),
        lengths,
    )
    # Rows far from all hubs are so short that centring would make them equal.
    lifts = np.maximum(settings.shortest_hub_row * lengths.mean() * inverse_power(lengths, 1), 1)[:, None]
    sample = sampled(block)
    whitening = Whitening(block[sample] * lifts[sample], width, _gains(block, settings), directions=False)
    return lambda rows: whitening(block[rows] * lifts[rows])


def _gains(block: Block, settings: Settings) -> Gains:
    return denoising_gains(block.shape[1] // 2, 2, len(block)) if settings.whiten else np.ones_like


def _whitened(block: Quantized, width: int, settings: Settings) -> Quantized:
    whitening = Whitening(block[sampled(block)], width, _gains(block, settings))
    return fill_rows(Quantized(len(block), width), lambda rows: whitening(block[rows]))
