"""Stores a graph that a program makes piece by piece."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphzoom.adjacency import first_invalid
from graphzoom.disk.sorting import Edges, EdgeSpool, SortedEdges, check_room, scratch_beside
from graphzoom.disk.writing import rows_of, write_edges, write_matrix, write_nodes
from graphzoom.errors import InputError, check_integer
from graphzoom.graph import MOST_NODES, Graph, Matrix, checked_features, edge_remarks
from graphzoom.io.atomic import FilePath
from graphzoom.io.disk_graph import DiskGraph
from graphzoom.io.folder import Draft, Entry, drafted
from graphzoom.names import as_names


def store_pieces(
    folder: FilePath,
    n_nodes: int,
    edges: Iterable[Sequence[Any]],
    features: Iterable[Any] | None = None,
    *,
    nodes: Iterable[object] | None = None,
    binary: bool = False,
    n_edges: int | None = None,
) -> DiskGraph:
    """Store a graph from pieces, of which one at a time is in memory, and open it.

    Parameters
    ----------
    edges : tuples of equally long arrays, (sources, targets) or (sources, targets, weights). Nodes are
        numbered from 0. As in a file, repeats in one direction add up, and then the larger direction counts.
    features : matrices of consecutive rows, all dense or all sparse. They are taken after the last edge.
    nodes : `n_nodes` distinct names; their numbers by default
    binary : give the weight 1 to every pair that is listed, however often and in whichever direction
    n_edges : about how many are coming, so that a disk that is too small is found at the first piece
    """
    n = check_integer("n_nodes", n_nodes, 1, MOST_NODES)
    expected = 0 if n_edges is None else check_integer("n_edges", n_edges, 0)
    names = np.arange(n) if nodes is None else as_names(nodes)
    if len(names) != n:
        raise InputError(f"nodes has {len(names):,} entries, but n_nodes is {n:,}")
    with drafted(folder) as draft, scratch_beside(draft.path):
        with closing(EdgeSpool()) as spool:
            width = 2
            for number, piece in enumerate(edges):
                checked = _checked_edges(piece, f"edge piece {number}", n)
                if not number:
                    width = len(piece)
                    check_room(draft.path, expected, width == 3, 20 * n)
                if len(piece) != width or (binary and width == 3):
                    raise InputError(f"edge piece {number}: all must have weights or none; if binary, none")
                spool.append(checked)
            rows = SortedEdges(spool.mapped(), names, binary)
        count = write_edges(draft, rows, n, rows.dtype)
        changes = rows.changes._replace(one_way=0, uneven=0) if binary else rows.changes
        del rows  # and with them the scratch files
        remarks = "; ".join(edge_remarks("the edge list", spool.count, count, changes))
        write_nodes(draft, Graph.unchecked(sp.csr_array((n, n)), names, [remarks]))
        if features is not None:
            draft.state["features"] = _write_features(draft, _checked_rows(features, names))
    return DiskGraph(folder)


def _checked_edges(piece: Any, origin: str, n: int) -> Edges:
    if not isinstance(piece, tuple) or len(piece) not in (2, 3):
        raise InputError(f"{origin} must be a tuple: (sources, targets) or (sources, targets, weights)")
    parts = list(map(np.asarray, piece))
    if any(part.ndim != 1 or part.shape != parts[0].shape for part in parts):
        raise InputError(f"{origin} must hold equally long arrays, not {[part.shape for part in parts]}")
    for ends in parts[:2] if len(parts[0]) else ():
        if ends.dtype.kind not in "iu":
            raise InputError(f"{origin}: nodes must be integers, not {ends.dtype}")
        if ends.min() < 0 or ends.max() >= n:
            row = int(((ends < 0) | (ends >= n)).argmax())
            raise InputError(f"{origin}, row {row}: the node {ends[row]} is not from 0 to {n - 1:,}")
    if len(parts) == 2:
        return Edges(parts[0], parts[1], None)
    if parts[2].dtype.kind not in "biuf":
        raise InputError(f"{origin}: weights must be numbers, not {parts[2].dtype}")
    if (at := first_invalid(parts[2])) is not None:
        raise InputError(f"{origin}, row {at}: the weight {parts[2][at]} is negative or not finite")
    return Edges(*parts)


def _checked_rows(pieces: Iterable[Any], names: np.ndarray) -> Iterator[Matrix]:
    done, form = 0, None
    for number, piece in enumerate(pieces):
        if len(getattr(piece, "shape", ())) != 2:
            raise InputError(f"feature piece {number} must be a matrix of shape (rows, columns)")
        form = form or (sp.issparse(piece), piece.shape[1])
        if form != (sp.issparse(piece), piece.shape[1]):
            raise InputError(f"feature piece {number} is not as wide, or as sparse or dense, as the first")
        start, done = done, done + piece.shape[0]
        if done > len(names):
            raise InputError(f"the features have more rows than the graph's {len(names):,} nodes")
        yield checked_features(piece, names[start:done])
    if done < len(names):
        raise InputError(f"the features have {done:,} rows, but the graph has {len(names):,} nodes")


def _write_features(draft: Draft, pieces: Iterator[Matrix]) -> Entry:
    first = next(pieces)
    every = chain([first], pieces)
    if isinstance(first, np.ndarray):
        return draft.write("features", every, np.float32)
    rows = chain.from_iterable(map(rows_of, every))
    return write_matrix(draft, "features", rows, first.shape[1], np.float32, fold=False)
