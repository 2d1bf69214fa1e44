"""Files of node vectors. Every format gives back the same 32-bit values.

A format is a line in `FORMATS`, and a module of this package with two functions:

    read(path) -> (distinct names as `as_names` gives them, (n, width) float32 matrix)
    write(path, nodes, vectors), through `atomic_path`
"""

import re
from collections.abc import Iterable
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

import numpy as np

from graphzoom.errors import InputError
from graphzoom.io.atomic import check_writable
from graphzoom.io.output import check_suffix
from graphzoom.runtime import FilePath, even_blocks, run


class Format(NamedTuple):
    """A module, and the names that it cannot hold. All formats hold printable names without spaces."""

    module: str
    unfit: str | None = None  # a regular expression


# Lone surrogates have no UTF-8 form.
FORMATS = {
    ".npz": Format("arrays", r"\0\Z"),
    **dict.fromkeys((".csv", ".tsv"), Format("tables", r"\A\Z|[\0\r\n\ufeff\ud800-\udfff]")),
    ".parquet": Format("tables", r"\A\Z|[\ud800-\udfff]"),
    **dict.fromkeys((".txt", ".emb"), Format("word2vec", r"\A\Z|[\0\s\ufeff\ud800-\udfff]")),
    ".npy": Format("arrays"),
}


def check_output(path: FilePath, nodes: Iterable[object] = ()) -> None:
    """Refuse an unknown suffix, a folder that cannot be written to, or a name that the format cannot hold."""
    suffix = check_suffix(path, FORMATS)
    check_writable(path)
    unfit = FORMATS[suffix].unfit
    if unfit is None or (isinstance(nodes, np.ndarray) and nodes.dtype.kind in "iu"):
        return
    names = list(map(str, nodes.tolist() if isinstance(nodes, np.ndarray) else nodes))
    if all(names) and (text := "".join(names)).isprintable() and " " not in text:
        return
    for name in filter(re.compile(unfit).search, names):
        other = ".parquet" if suffix == ".npz" else ".npz"
        raise InputError(f"{path}: a {suffix} file cannot hold the node name {name!r}; write {other}")


def write_vectors(path: FilePath, nodes: np.ndarray, vectors: np.ndarray) -> None:
    """Write a float32 row per node in the format that the suffix names, as a whole file or none."""
    check_output(path, nodes)
    _check_finite(path, nodes, vectors)
    _module(path).write(path, nodes, vectors)


def read_vectors(path: FilePath) -> tuple[np.ndarray, np.ndarray]:
    """Return distinct names, and a finite float32 row for each."""
    nodes, vectors = _module(path).read(path)
    _check_finite(path, nodes, vectors)
    return nodes, vectors


def _module(path: FilePath) -> ModuleType:
    return import_module(f"{__name__}.{FORMATS[check_suffix(path, FORMATS)].module}")


def _check_finite(path: FilePath, nodes: np.ndarray, vectors: np.ndarray) -> None:
    def check(block: slice) -> None:
        if not (finite := np.isfinite(vectors[block])).all():
            broken.append(block.start + finite.all(axis=1).argmin())

    broken: list[int] = []
    run(check, even_blocks(len(vectors), (1 << 20) // max(vectors.shape[1], 1)))
    if broken:
        name = str(nodes[min(broken)])
        raise InputError(f"{path}: the vector of {name!r} has a value that is missing or not finite")
