"""The default's vectors of the edges alone: [smooth and hub parts in shared columns, signature, roles]."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from graphzoom.data import Graph, node_keys
from graphzoom.default.matching import thinned
from graphzoom.default.roles import role_part
from graphzoom.default.settings import Settings
from graphzoom.hubs import Hubs, arc_subspaces, hub_subspace
from graphzoom.linalg import (
    Block,
    Filter,
    Gains,
    Out,
    Part,
    Quantized,
    Whitening,
    denoising_gains,
    empty_block,
    fill_rows,
    inverse_power,
    sampled,
    shift_to_unit,
    whitening_gains,
    widened,
    working_width,
)
from graphzoom.runtime import kernel_seed, progress, run

# A graph to smooth on, and the node of the level above that holds each of its nodes, if there is one.
Level: TypeAlias = tuple[Graph, np.ndarray | None]


class Structure(NamedTuple):
    """What `blend` completes."""

    block: Quantized  # the shared columns, the signature, and zeros in place of the roles
    roles: np.ndarray
    columns: dict[str, int]  # how many each part got


def embed_coarsest(
    graph: Graph, width: int, rounds: int, settings: Settings, rng: np.random.Generator
) -> np.ndarray:
    """Return (n, width) unit rows from the leading singular vectors of the graph."""
    graph, keys = thinned(graph, settings), node_keys(graph)
    block = hub_subspace(
        graph, working_width(min(width, len(keys))), rounds, settings.degree_exponent, rng
    ).block
    part = _whitened(graph, block, width, whitening_gains(0.5))
    return fill_rows(empty_block(len(block), width), lambda rows: widened(part(rows), width))


def descend(
    levels: Sequence[Level], vectors: np.ndarray, steps: int, settings: Settings, rng: np.random.Generator
) -> Structure:
    """Take the vectors of `embed_coarsest` down the levels, and add what coarsening removed."""
    graph, width, seed = levels[-1][0], vectors.shape[1], kernel_seed(rng)
    wide = width >= settings.narrowest
    n_roles, n_signature = int(width * settings.role_share), int(width * settings.signature_share) * wide
    with progress.task("describing nodes by their roles"):
        roles = role_part(graph, n_roles, settings, seed) if n_roles else np.empty((graph.n_nodes, 0))
    parts = {"smooth": _smooth_part(levels, vectors, width // 2 if wide else width, steps, settings)}
    if wide and settings.hub_weight:
        with progress.task("describing nodes by their hubs"):
            parts |= _hub_parts(graph, width // 2, settings, rng)
    stop = width - roles.shape[1]
    shared, columns = _joined(graph, parts, stop - n_signature, settings, seed + 1)
    signature = _signature(graph, n_signature, settings, seed + 2) if n_signature else None

    def assembled(rows: slice) -> np.ndarray:
        piece = widened(shared(rows), width)
        if signature is not None:
            piece[:, stop - n_signature : stop] = signature(rows)
        return piece

    columns |= {"signature": n_signature, "roles": roles.shape[1]}
    return Structure(fill_rows(Quantized(graph.n_nodes, width), assembled), roles, columns)


def blend(out: Out, graph: Graph, structure: Structure, settings: Settings) -> Out:
    """Mix each row with its neighbours' mean, put the roles in the last columns, and write unit rows."""
    block, roles, _ = structure
    origin, first = np.zeros(block.shape[1], np.float32), block.shape[1] - roles.shape[1]

    def complete(piece: np.ndarray, rows: slice) -> np.ndarray:
        piece = np.ascontiguousarray(piece)
        piece[:, first:] = roles[rows] * np.sqrt(np.einsum("ij,ij->i", piece, piece))[:, None]
        shift_to_unit(piece, origin)
        return piece

    # Over half of a row stays, so the step cancels no frequency, and damps those on which neighbours differ.
    loops = np.where(graph.degrees > 0, np.float32(settings.last_step_loops) * graph.volumes, np.float32(1))
    mean = Filter(graph.weights, loops, inverse_power(graph.degrees + loops, 1), np.ones_like(loops))
    return mean.into(out, block, complete)


def _smooth_part(
    levels: Sequence[Level], vectors: np.ndarray, width: int, steps: int, settings: Settings
) -> Part:
    """Unit rows of at most `width` columns, which fit one cache line by default."""
    width = min(width, working_width(len(vectors)))  # their rank is no more
    part: Part = vectors[:, :width].__getitem__
    count = len(vectors)
    with progress.task("refining", len(levels)) as advance:
        for graph, parents in levels:
            graph = thinned(graph, settings)
            block = fill_rows(Quantized(count, width), part)
            block = block if parents is None else block.take(parents)
            loops = graph.inner_weights + settings.smoothing_loops
            block = Filter.symmetric(graph.weights, graph.degrees, loops).power(block, steps)
            part, count = _whitened(graph, block, width, _denoising(block, settings)), len(block)
            advance(1)
    return part


def _hub_parts(graph: Graph, width: int, settings: Settings, rng: np.random.Generator) -> dict[str, Part]:
    arguments = (
        graph,
        working_width(min(width, graph.n_nodes)),
        settings.hub_rounds,
        settings.degree_exponent,
        rng,
    )
    if graph.arcs is None or not settings.direction:
        return {"hubs": _hub_part(graph, hub_subspace(*arguments), width, settings.hub_weight, settings)}
    targets, sources = arc_subspaces(*arguments)
    return {
        "targets": _hub_part(graph, targets, width, settings.hub_weight, settings),
        "sources": _hub_part(graph, sources, width, settings.hub_weight * settings.source_weight, settings),
    }


def _hub_part(graph: Graph, hubs: Hubs, width: int, weight: float, settings: Settings) -> Part:
    block, explained = hubs
    # Rows far from all hubs are so short that centring would make them equal.
    np.maximum(block.scales, np.float32(settings.shortest_hub_row) * block.scales.mean(), out=block.scales)
    # The more of the graph a few hubs explain, the more the part weighs.
    length = weight * max(explained, 1e-6) ** settings.explained_exponent
    return _whitened(graph, block, width, _denoising(block, settings), directions=False, length=length)


def _signature(graph: Graph, width: int, settings: Settings, seed: int) -> Part:
    """Random rows summed over neighbours. They agree where two nodes share neighbours."""
    loops = np.ones(graph.n_nodes, np.float32)
    step = Filter(graph.weights, loops, loops, inverse_power(graph.degrees + loops, 0.5))
    block = step.power(Quantized.random(node_keys(graph), width, seed), 1)
    # In fewer than 16 columns, signatures would agree by chance more often.
    weight = np.float32(settings.signature_weight * np.sqrt(min(width / 16, 1)))
    lengths, origin = (
        weight * inverse_power(graph.neighbor_counts, settings.signature_exponent),
        np.zeros(width, np.float32),
    )

    def part(rows: slice | np.ndarray) -> np.ndarray:
        shift_to_unit(piece := block[rows], origin)
        return piece * lengths[rows, None]

    return part


def _denoising(block: Block, settings: Settings) -> Gains:
    return denoising_gains(block.shape[1] // 2, 2, len(block)) if settings.whiten else np.ones_like


def _whitened(
    graph: Graph, block: Block, width: int, gains: Gains, directions: bool = True, length: float = 1.0
) -> Part:
    sample = block[sampled(node_keys(graph), block.shape[1])]
    whitening = Whitening(sample, width, gains, directions, length=length)
    return lambda rows: whitening(block[rows])


def _joined(
    graph: Graph, parts: dict[str, Part], width: int, settings: Settings, seed: int
) -> tuple[Part, dict[str, int]]:
    """Return the parts' joint principal components, and how many of the columns each part won.

    What two parts have in common is kept once. So direction takes the more room, the more it adds.
    """
    keys = node_keys(graph)
    sample = sampled(keys, width)
    pieces = run(lambda part: part(sample), list(parts.values()))
    anchor = (keys[sample], seed) if settings.anchor else None
    gains = whitening_gains(settings.joint_whitening)
    whitening = Whitening(np.hstack(pieces), width, gains, False, centered=False, anchor=anchor)
    stops = np.cumsum([piece.shape[1] for piece in pieces])
    widths = np.diff(np.rint(whitening.loadings.cumsum()[stops - 1]).astype(int), prepend=0)
    return (
        lambda rows: whitening(np.hstack([part(rows) for part in parts.values()])),
        dict(zip(parts, widths.tolist(), strict=True)),
    )
