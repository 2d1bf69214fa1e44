"""Vectors in NumPy's files: .npz with the arrays `nodes` and `vectors`, or a bare matrix as .npy."""

import zipfile
from pathlib import Path
from typing import IO

import numpy as np

from graphzoom.data import as_names, integer_ids
from graphzoom.errors import InputError, warn
from graphzoom.io.archive import get_names, open_arrays
from graphzoom.io.atomic import atomic_path
from graphzoom.runtime import FilePath, check_disk, even_blocks, fits

_BLOCK_BYTES = 1 << 20


def read(path: FilePath) -> tuple[np.ndarray, np.ndarray]:
    with open_arrays(path, mapped=not fits(Path(path).stat().st_size)) as arrays, np.errstate(over="ignore"):
        vectors = arrays[""] if "" in arrays else arrays["vectors"]
        if vectors.ndim != 2 or vectors.dtype.kind not in "biuf" or not vectors.size:
            raise InputError(f"the vectors have shape {vectors.shape} and type {vectors.dtype}")
        names = get_names(arrays, "nodes")
        if names is not None and len(names) != len(vectors):
            raise InputError(f"it has {len(names):,} names for {len(vectors):,} vectors")
        nodes = np.arange(len(vectors)) if names is None else as_names(names)
        return nodes, np.ascontiguousarray(vectors, np.float32)


def write(path: FilePath, nodes: np.ndarray, vectors: np.ndarray) -> None:
    check_disk(Path(path).resolve().parent, vectors.nbytes, f"writing {path}")
    with atomic_path(path) as draft, draft.open("wb") as file:
        if draft.suffix.lower() == ".npy":
            _write_array(file, vectors, vectors.dtype, _id_order(path, nodes))
            return
        # `np.savez`, but names are padded to the longest only a block at a time.
        kind = np.dtype(("U", max(map(len, nodes), default=0) or 1)) if nodes.dtype == object else nodes.dtype
        with zipfile.ZipFile(file, "w") as archive:
            for name, array, dtype in (("nodes", nodes, kind), ("vectors", vectors, vectors.dtype)):
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    _write_array(member, array, dtype)


def _write_array(
    file: IO[bytes], array: np.ndarray, dtype: np.dtype, order: np.ndarray | None = None
) -> None:
    """`np.save` of `array[order].astype(dtype)`, a block at a time."""
    header = {"descr": dtype.str, "fortran_order": False, "shape": array.shape}
    np.lib.format.write_array_header_1_0(file, header)
    for block in even_blocks(len(array), _BLOCK_BYTES // max(array[:1].size * dtype.itemsize, 1)):
        file.write(np.ascontiguousarray(array[block if order is None else order[block]], dtype).data)


def _id_order(path: FilePath, nodes: np.ndarray) -> np.ndarray | None:
    """A bare matrix is read back with the names 0 … n − 1, so nodes with those names get those rows."""
    ids = integer_ids(nodes)
    if ids is None or not np.array_equal(np.sort(ids), np.arange(len(ids))):
        warn(f"{path} holds no node names: its rows follow the graph's node order. Write .npz to keep them")
        return None
    return None if (np.diff(ids) > 0).all() else np.argsort(ids)
