"""The default's vectors of the edges alone: [smooth and hub parts in shared columns, signature, roles]."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from graphzoom.data import Graph, node_keys
from graphzoom.default.roles import one_way_share, role_part
from graphzoom.default.settings import Settings
from graphzoom.hubs import Hubs, arc_subspaces, hub_subspace
from graphzoom.linalg import (
    Filter,
    Gains,
    Out,
    Quantized,
    Whitening,
    denoising_gains,
    fill_rows,
    inverse_power,
    random_rows,
    row_blocks,
    sampled,
    shift_to_unit,
    whiten,
    whitening_gains,
)
from graphzoom.runtime import allocate, kernel_seed, progress, run_blas, write_rows

# A graph to smooth on, and the node of the level above that holds each of its nodes, if there is one.
Level: TypeAlias = tuple[Graph, np.ndarray | None]
Part: TypeAlias = Callable[[slice | np.ndarray], np.ndarray]  # gives any rows of a block


class Structure(NamedTuple):
    """What `blend` completes."""

    block: Quantized  # the shared columns, the signature, and zeros in place of the roles
    roles: np.ndarray
    columns: dict[str, int]  # how many each part got


def embed_coarsest(
    graph: Graph, width: int, rounds: int, settings: Settings, rng: np.random.Generator
) -> np.ndarray:
    """Return (n, width) unit rows from the leading singular vectors of the graph."""
    block = hub_subspace(graph, width, rounds, settings.degree_exponent, rng).block
    return whiten(block, width, keys=node_keys(graph))


def smoothing_loops(graph: Graph, finest: bool, settings: Settings) -> np.ndarray:
    """The self-loops of the filter on one level."""
    return graph.inner_weights + np.float32(settings.finest_loops if finest else settings.coarse_loops)


def descend(
    levels: Sequence[Level], vectors: np.ndarray, steps: int, settings: Settings, rng: np.random.Generator
) -> Structure:
    """Take (coarsest nodes, e) vectors down the levels, and add what coarsening removed."""
    graph, width, seed = levels[-1][0], vectors.shape[1], kernel_seed(rng)
    n_roles, n_signature = (
        int(width * settings.role_share),
        int(width * settings.signature_share) * (width >= settings.narrowest),
    )
    with progress.task("describing nodes by their roles"):
        roles = role_part(graph, n_roles, settings, seed) if n_roles else np.empty((graph.n_nodes, 0))
    parts = {"smooth": _smooth_part(levels, vectors, steps, settings)}
    if width >= settings.narrowest:
        with progress.task("describing nodes by their hubs"):
            parts |= _hub_parts(graph, int(width * settings.hub_share), settings, rng)
    shared, columns = _joined(graph, parts, width - n_signature - roles.shape[1], settings, seed + 1)
    keys, counts = node_keys(graph), graph.neighbor_counts
    # A uniform number has the mean square ⅓. In fewer columns, signatures would agree by chance more often.
    lengths = settings.signature_weight * np.sqrt(3 / max(n_signature, 16)) * inverse_power(counts, 0.5)
    lengths = lengths.astype(np.float32)[:, None]

    def assembled(rows: slice) -> np.ndarray:
        piece, stop = np.zeros((rows.stop - rows.start, width), np.float32), width - roles.shape[1]
        piece[:, : stop - n_signature] = shared(rows)
        piece[:, stop - n_signature : stop] = lengths[rows] * random_rows(keys[rows], n_signature, seed + 2)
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

    # The step damps what neighbours differ in, and along one-way arcs they often do.
    kept = settings.last_step_loops + settings.one_way_loops * one_way_share(graph)
    loops = np.where(graph.degrees > 0, np.float32(kept) * graph.volumes, np.float32(1))
    mean = Filter(graph.weights, loops, inverse_power(graph.degrees + loops, 1), np.ones_like(loops))
    return mean.into(out, block, complete)


def _smooth_part(levels: Sequence[Level], vectors: np.ndarray, steps: int, settings: Settings) -> Part:
    block, width = Quantized.of(vectors), vectors.shape[1]
    width = int(width * settings.smooth_share) if width >= settings.narrowest else width
    with progress.task("refining", len(levels)) as advance:
        for graph, parents in levels:
            finest = graph is levels[-1][0]
            block = block if parents is None else block.take(parents)
            loops = smoothing_loops(graph, finest, settings)
            block = Filter.symmetric(graph.weights, graph.degrees, loops).power(block, steps)
            part = _whitened(graph, block.__getitem__, block.shape[1], width, settings)
            block = block if finest else fill_rows(Quantized(len(block), width), part)
            advance(1)
    return part


def _hub_parts(graph: Graph, width: int, settings: Settings, rng: np.random.Generator) -> dict[str, Part]:
    arguments = graph, width, settings.hub_rounds, settings.degree_exponent, rng
    if graph.arcs is None or not settings.direction:
        return {"hubs": _hub_part(graph, hub_subspace(*arguments), width, settings.hub_weight, settings)}
    targets, sources = arc_subspaces(*arguments)
    return {
        "targets": _hub_part(graph, targets, width, settings.hub_weight, settings),
        "sources": _hub_part(graph, sources, width, settings.hub_weight * settings.source_weight, settings),
    }


def _hub_part(graph: Graph, hubs: Hubs, width: int, weight: float, settings: Settings) -> Part:
    block, lengths = hubs.block, allocate(graph.n_nodes)
    write_rows(
        lambda at, part: np.sqrt(np.einsum("ij,ij->i", block[at], block[at]), part),
        row_blocks(block),
        lengths,
    )
    # The more of the graph a few hubs explain, the more the part weighs.
    weight *= (np.square(lengths, dtype=float).sum() / (hubs.energy or 1)) ** settings.explained_exponent
    # Rows far from all hubs are so short that centring would make them equal.
    lifts = np.maximum(settings.shortest_hub_row * lengths.mean() * inverse_power(lengths, 1), 1)[:, None]
    part = _whitened(graph, lambda rows: block[rows] * lifts[rows], block.shape[1], width, settings, False)
    return lambda rows: np.float32(weight) * part(rows)


def _whitened(
    graph: Graph, part: Part, given: int, width: int, settings: Settings, directions: bool = True
) -> Part:
    """Unit rows of the first `width` whitened components of a part that is `given` columns wide."""
    gains: Gains = denoising_gains(given // 2, 2, graph.n_nodes) if settings.whiten else np.ones_like
    whitening = Whitening(part(sampled(node_keys(graph), given)), width, gains, directions)
    return lambda rows: whitening(part(rows))


def _joined(
    graph: Graph, parts: dict[str, Part], width: int, settings: Settings, seed: int
) -> tuple[Part, dict[str, int]]:
    """Return the parts' joint principal components, and how many of the columns each part won.

    What two parts have in common is kept once. So direction takes the more room, the more it adds.
    """
    keys = node_keys(graph)
    sample = sampled(keys, width)
    pieces = run_blas(lambda part: part(sample), list(parts.values()))
    anchor = (keys[sample], seed) if settings.anchor else None
    whitening = Whitening(
        np.hstack(pieces),
        width,
        whitening_gains(settings.joint_whitening),
        False,
        centered=False,
        anchor=anchor,
    )
    loadings = (whitening.transform**2).sum(axis=1).cumsum()
    stops = np.cumsum([piece.shape[1] for piece in pieces])
    widths = np.diff(np.rint(width * loadings[stops - 1] / loadings[-1]).astype(int), prepend=0)
    return (
        lambda rows: whitening(np.hstack([part(rows) for part in parts.values()])),
        dict(zip(parts, widths.tolist(), strict=True)),
    )
