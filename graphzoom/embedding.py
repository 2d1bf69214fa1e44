"""Vectors together with the names of their nodes."""

from collections.abc import Iterable, Iterator
from os import PathLike
from typing import Any

import numpy as np

from graphzoom.errors import InputError
from graphzoom.names import Named, as_names


class Embedding(Named):
    """A vector per node: `embedding["alice"]` is the row of `vectors` at the place of "alice" in `nodes`.

    Parameters
    ----------
    nodes : n distinct names, text or integers
    vectors : (n, width) matrix, held as float32
    """

    def __init__(self, nodes: Iterable[object], vectors: Any) -> None:
        self.nodes = as_names(nodes)
        self.vectors = np.ascontiguousarray(vectors, np.float32)
        if self.vectors.ndim != 2 or len(self.vectors) != len(self.nodes):
            raise InputError(
                f"{len(self.nodes):,} nodes need a row each, but the vectors have shape {self.vectors.shape}"
            )

    def __getitem__(self, name: object) -> np.ndarray:
        return self.vectors[self.index(name)]

    def __iter__(self) -> Iterator[str | int]:
        return iter(self.nodes.tolist())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.vectors, dtype, copy=copy)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the whole file or none, in the format that the suffix names."""
        # The writers load pyarrow, which work in memory does not need.
        from graphzoom.io.vectors import write_vectors

        write_vectors(path, self.nodes, self.vectors)

    def __repr__(self) -> str:
        return f"Embedding({len(self):,} nodes, width {self.vectors.shape[1]})"
