"""Parts a graph's edges by their kind."""

from collections.abc import Collection, Sequence

import numpy as np
import scipy.sparse as sp

from graphzoom.errors import InputError

_MOST_RELATIONS = 2000
_MOST_POINTERS = 1 << 28
# What Gephi writes in its column Type.
_DIRECTIONS = {"directed", "undirected", "mutual", "mixed", ""}


def are_relations(kinds: Collection[str]) -> bool:
    """Whether the distinct values under a usual name, such as "type", are relations."""
    return 1 < len(kinds) <= _MOST_RELATIONS and not {kind.lower() for kind in kinds} <= _DIRECTIONS


def part_edges(
    edges: sp.coo_array, kinds: Sequence[str], codes: np.ndarray, origin: str
) -> dict[str, sp.coo_array]:
    """Return the edges of each kind, in order of name. Entry i is of the kind `kinds[codes[i]]`."""
    # Each relation costs a row pointer per node.
    most = min(_MOST_RELATIONS, max(_MOST_POINTERS, 16 * len(codes)) // max(edges.shape[0], 1))
    if len(kinds) > most:
        raise InputError(
            f"{origin} has {len(kinds):,} relations, and this graph can hold {most:,}; merge some, or ignore "
            "them with --no-relation (relation=False)"
        )
    names, places = np.unique(np.array([kind or "unknown" for kind in kinds], object), return_inverse=True)
    codes = places.astype(np.int16)[codes]
    groups = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    return {
        name: sp.coo_array((edges.data[rows], (edges.row[rows], edges.col[rows])), shape=edges.shape)
        for name, rows in zip(names, groups, strict=False)
    }
