"""Vectors together with the names of their nodes."""

from collections.abc import Iterable, Iterator
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from graphzoom.data import Named, as_names
from graphzoom.errors import InputError, require_extra
from graphzoom.io import output
from graphzoom.io.vectors import read_vectors, write_vectors
from graphzoom.model.matches import find_matches
from graphzoom.runtime import FilePath, threads

if TYPE_CHECKING:
    import pandas as pd
    from gensim.models import KeyedVectors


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

    @classmethod
    def unchecked(cls, nodes: np.ndarray, vectors: np.ndarray) -> Self:
        """Return an embedding that owns names in the form that `as_names` gives, and a row for each."""
        embedding = cls.__new__(cls)
        embedding.nodes, embedding.vectors = nodes, np.ascontiguousarray(vectors, np.float32)
        return embedding

    def __getitem__(self, name: object) -> np.ndarray:
        return self.vectors[self.index(name)]

    def __iter__(self) -> Iterator[str | int]:
        return iter(self.nodes.tolist())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.vectors, dtype, copy=copy)

    @property
    def column_names(self) -> list[str]:
        """dim_0, dim_1, …"""
        return [f"dim_{at}" for at in range(self.vectors.shape[1])]

    def most_similar(
        self,
        name: object = None,
        k: int = 10,
        *,
        recall: float = 1,
        graph: Any = None,
        node_type: str | None = None,
        query_type: str | None = None,
        exclude_neighbors: bool = False,
        n_jobs: int | None = None,
    ) -> Any:
        """Find the `k` other nodes of highest cosine. Zero vectors match nothing.

        One name gives a list of (name, cosine), best first. A list of names, or None for all nodes, gives
        `graphzoom.similar.Matches`.

        Parameters
        ----------
        recall : the share of the true matches to find. Below 1, a search for many nodes may save time.
        graph : whatever `as_graph` takes, joined by name. The next three settings need it.
        node_type : return only nodes of this type
        query_type : search only for the nodes of this type
        exclude_neighbors : leave out the nodes that a node is linked to already
        """
        several = isinstance(name, Iterable) and not isinstance(name, str | bytes)
        # A tuple may be the name of one node, as in networkx's grids.
        one = name is not None and (not several or (isinstance(name, tuple) and name in self))
        names: Any = [name] if one else name
        with threads(n_jobs):
            if graph is not None:
                from graphzoom.io.convert import as_graph  # it loads SciPy and numba

                graph = as_graph(graph)
            limits = node_type, query_type, bool(exclude_neighbors)
            matches = find_matches(self, self.vectors, names, k, recall, graph, *limits)
        return matches[name] if one else matches

    def to_frame(self) -> "pd.DataFrame":
        """Return a pandas copy, indexed by name, with the columns dim_0, dim_1, …"""
        require_extra("pandas", "to_frame")
        import pandas as pd

        return pd.DataFrame(
            self.vectors.copy(), pd.Index(self.nodes, name="node", copy=True), self.column_names, copy=False
        )

    def to_keyed_vectors(self) -> "KeyedVectors":
        """Return a gensim copy. Its keys are text, since gensim takes an unknown integer for a row number."""
        require_extra("gensim", "to_keyed_vectors")
        from gensim.models import KeyedVectors

        keyed = KeyedVectors(self.vectors.shape[1])
        keyed.index_to_key, keyed.vectors = list(map(str, self)), self.vectors.copy()
        keyed.key_to_index = dict(zip(keyed.index_to_key, range(len(self)), strict=True))
        return keyed

    def save(self, path: FilePath, raw_names: bool = False) -> None:
        """Write the whole file or none, in the format that the suffix names.

        In CSV and TSV, a name that a spreadsheet would run starts with an apostrophe, unless `raw_names`.
        """
        with output.raw_names(raw_names):
            write_vectors(path, self.nodes, self.vectors)

    def __repr__(self) -> str:
        return f"Embedding({len(self):,} nodes, width {self.vectors.shape[1]})"


def read_embedding(path: FilePath) -> Embedding:
    """Read vectors from .npz, .csv, .tsv, .parquet, word2vec .txt or .emb, or .npy (names 0 … n − 1).

    A .npy file that does not fit the memory budget is mapped, read-only.
    """
    return Embedding.unchecked(*read_vectors(path))


def as_embedding(vectors: Any) -> Embedding:
    """Return an `Embedding`, a DataFrame indexed by name, or a matrix (names 0 … n − 1) as an `Embedding`."""
    if isinstance(vectors, Embedding):
        return vectors
    if isinstance(vectors, str | PathLike):
        raise InputError(f"the vectors {str(vectors)!r} look like a path; read them with read_embedding")
    try:
        matrix = np.atleast_1d(np.asarray(vectors, np.float32))
    except (TypeError, ValueError) as error:
        raise InputError(f"the vectors must be an Embedding or a dense matrix of numbers: {error}") from None
    return Embedding(vectors.index if hasattr(vectors, "iloc") else np.arange(len(matrix)), matrix)
