"""Stores graphs, which may be larger than memory, as folders of arrays that `read_graph` opens at once."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphzoom.data import MOST_NODES, Edges, Features, Graph, Nodes, as_names, checked_matrix, first_invalid
from graphzoom.errors import InputError, check_integer
from graphzoom.io.convert import as_graph
from graphzoom.io.edges.matrix import EdgeArrays, EdgeSpool, stack_rows, symmetric_matrix
from graphzoom.io.edges.remarks import edge_remarks
from graphzoom.io.graphs import read_graph
from graphzoom.io.options import Options
from graphzoom.io.storage.folder import Draft, drafted
from graphzoom.io.storage.opening import open_graph
from graphzoom.io.storage.writing import write_graph
from graphzoom.linalg import Matrix
from graphzoom.runtime import FilePath, Spool, current, resources


def store_graph(graph: Any, folder: FilePath, /, features: Any = None, **options: Any) -> Graph:
    """Write a graph as a folder of arrays that `read_graph` opens at once, and open it.

    The folder appears whole or not at all. It replaces nothing but an earlier stored graph.

    Parameters
    ----------
    graph : a path, or anything that `as_graph` takes
    features, options : those of `read_graph` for a path, and of `as_graph` otherwise
    """
    paths = graph if isinstance(graph, list | tuple) else [graph]
    is_path = all(isinstance(each, str | os.PathLike) for each in paths[:1])
    if is_path and Path(folder).resolve() in [Path(each).resolve() for each in paths]:
        raise InputError(f"the output {folder} is also an input; choose another name")
    with _storing(folder) as draft:
        write_graph(draft, (read_graph if is_path else as_graph)(graph, features, **options))
    return open_graph(folder)


def store_pieces(
    folder: FilePath,
    n_nodes: int,
    edges: Iterable[Sequence[Any]],
    features: Iterable[Any] | None = None,
    *,
    nodes: Iterable[object] | None = None,
    binary: bool = False,
    n_edges: int | None = None,
    directed: bool | str = "auto",
) -> Graph:
    """Store a graph from pieces, of which one at a time is in memory, and open it.

    Parameters
    ----------
    edges : tuples of equally long arrays, (sources, targets) or (sources, targets, weights). Nodes are
        numbered from 0. As in a file, repeats in one direction add up, and then the larger direction counts.
    features : matrices of consecutive rows, all dense or all sparse. They are taken after the last edge.
    nodes : `n_nodes` distinct names; their numbers by default
    binary : give the weight 1 to every pair that is listed, however often and in whichever direction
    n_edges : about how many are coming, so that a disk that is too small is found at the first piece
    directed : whether to keep the arcs. "auto" does if some pairs are mirrored and others are not, unless
        `binary`.
    """
    n = check_integer("n_nodes", n_nodes, 1, MOST_NODES)
    expected = 0 if n_edges is None else check_integer("n_edges", n_edges, 0)
    names = np.arange(n) if nodes is None else as_names(nodes)
    if len(names) != n:
        raise InputError(f"nodes has {len(names):,} entries, but n_nodes is {n:,}")
    with _storing(folder) as draft:
        spool, width = None, 2
        for number, piece in enumerate(edges):
            checked = _checked_edges(piece, f"edge piece {number}", n)
            if spool is None:
                spool, width = EdgeSpool(expected, len(piece) == 3, may_fit=False), len(piece)
            if len(piece) != width or (binary and width == 3):
                raise InputError(f"edge piece {number}: all must have weights or none; if binary, none")
            spool.append(checked)
        spool = spool or EdgeSpool(0, False)
        adjacency, arcs, changes = symmetric_matrix(
            spool.finish(), names, binary, Options.checked(directed=directed).directed
        )
        remarks = "; ".join(edge_remarks(spool.count, kept := Edges(adjacency, None, arcs), changes, False))
        stacked = None if features is None else Features(_stacked(_checked_rows(features, names)))
        write_graph(draft, Graph(kept, stacked, Nodes(names), notes=[remarks]))
    return open_graph(folder)


@contextmanager
def _storing(folder: FilePath) -> Iterator[Draft]:
    """Unless the user chose a work folder, scratch files go to the graph's disk: /tmp may be memory."""
    with drafted(folder) as draft, resources(folder=current().folder or draft.path.parent):
        yield draft


def _checked_edges(piece: Any, origin: str, n: int) -> EdgeArrays:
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
        return EdgeArrays(parts[0], parts[1], None)
    if parts[2].dtype.kind not in "biuf":
        raise InputError(f"{origin}: weights must be numbers, not {parts[2].dtype}")
    if (at := first_invalid(parts[2])) is not None:
        raise InputError(f"{origin}, row {at}: the weight {parts[2][at]} is negative or not finite")
    return EdgeArrays(*parts)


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
        yield checked_matrix(piece, names[start:done])
    if done < len(names):
        raise InputError(f"the features have {done:,} rows, but the graph has {len(names):,} nodes")


def _stacked(pieces: Iterator[Any]) -> Matrix:
    """Join blocks of rows in a scratch file."""
    first = next(pieces)
    if sp.issparse(first):
        return stack_rows(chain([first], pieces), first.shape[1], np.float32)
    with Spool(np.float32) as spool:
        for piece in chain([first], pieces):
            spool.append(piece)
        return spool.mapped().reshape(-1, first.shape[1])
