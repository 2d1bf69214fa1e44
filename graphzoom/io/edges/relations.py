"""Parts a graph's edges by their kind."""

from collections.abc import Collection, Sequence

import numpy as np
import scipy.sparse as sp

from graphzoom.errors import InputError

_MOST_RELATIONS = 2000
_MOST_POINTERS = 1 << 28
# What Gephi writes in its column Type.
_DIRECTIONS = {"directed", "undirected", "mutual", "mixed", "unknown", ""}


def are_relations(kinds: Collection[str]) -> bool:
    """Whether the distinct values under a usual name, such as "type", are relations."""
    return 1 < len(kinds) <= _MOST_RELATIONS and not {kind.lower() for kind in kinds} <= _DIRECTIONS


def part_edges(
    edges: sp.coo_array, kinds: Sequence[str], codes: np.ndarray, origin: str
) -> dict[str, sp.coo_array]:
    """Return the edges of each kind, in order of name. Entry i is of the kind `kinds[codes[i]]`."""
    check_relation_count(len(kinds), edges.shape[0], len(codes), origin)
    return {
        name: sp.coo_array((edges.data[rows], (edges.row[rows], edges.col[rows])), shape=edges.shape)
        for name, rows in rows_by_kind(kinds, codes).items()
    }


def rows_by_kind(kinds: Sequence[str], codes: np.ndarray) -> dict[str, np.ndarray]:
    """Return the rows of each kind, in order of name. An empty name is "unknown"."""
    names, places = np.unique(np.array([kind or "unknown" for kind in kinds], object), return_inverse=True)
    codes = places.astype(np.min_scalar_type(len(names)))[codes]  # NumPy sorts narrow integers by radix
    groups = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    return dict(zip(names, groups, strict=False))


def check_relation_count(count: int, n_nodes: int, n_rows: int, origin: str) -> None:
    """Refuse too many relations. Each costs a row pointer per node."""
    if count > (most := min(_MOST_RELATIONS, max(_MOST_POINTERS, 16 * n_rows) // max(n_nodes, 1))):
        raise InputError(
            f"{origin} has {count:,} relations, and this graph can hold {most:,}; merge some, or ignore "
            "them with --no-relation (relation=False)"
        )
