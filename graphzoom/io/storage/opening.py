"""Opens a stored graph. Only its index is read at once; each array is checked when it is first used."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphzoom.data import MOST_NODES, Edges, Features, Graph, Nodes, unpack
from graphzoom.errors import check_integer, check_number
from graphzoom.io.storage.folder import Entry, Folder
from graphzoom.io.storage.states import restored_encoding
from graphzoom.linalg import Matrix, with_data
from graphzoom.runtime import FilePath, cached_property, even_blocks

_TYPES = {"i": "<i4", "l": "<i8", "f": "<f4", "d": "<f8"}


def open_graph(path: FilePath) -> Graph:
    """Return a graph of read-only views of the files."""
    folder = Folder(path)
    with folder.damage_errors():
        state = folder.state
        features = state["features"] and _StoredFeatures(folder)
        graph = Graph(
            _StoredEdges(folder), features or None, _StoredNodes(folder), notes=map(str, state["notes"])
        )
        return graph.replace(reading=state["reading"] and dict(state["reading"]))


def _stored(read: Callable[..., Any]) -> Any:
    """A property that is read from the folder on first use. Any error in it means damage."""

    def checked(self: "_Stored") -> Any:
        with self._folder.damage_errors():
            return read(self, self._folder.state)

    return cached_property(checked)


class _Stored:
    def __init__(self, folder: Folder) -> None:
        self._folder, self._n = (
            folder,
            check_integer("its number of nodes", folder.state["n_nodes"], 1, MOST_NODES),
        )

    def _array(self, entry: Entry, types: str, *shape: int, below: int | None = None) -> np.ndarray:
        """Return an array that must have this shape, and one of the `types`, named as in `_TYPES`."""
        if entry["dtype"] not in [_TYPES[letter] for letter in types] or tuple(entry["shape"]) != shape:
            raise ValueError("its arrays do not fit together")
        return self._folder.array(entry, below)

    def _matrix(self, entry: Entry, width: int, types: str) -> sp.csr_array:
        """Kernels do not check bounds, so the pattern is checked here, whatever the checksums say."""
        indptr = self._array(entry["indptr"], "il", self._n + 1)
        if indptr[0] or (indptr[1:] < indptr[:-1]).any():
            raise ValueError("its rows are out of order")
        indices = self._array(entry["indices"], "il", indptr[-1], below=width)
        data = self._array(entry["data"], types, len(indices))
        matrix = sp.csr_array((data, indices, indptr), shape=(self._n, width))
        matrix.has_canonical_format = True  # or SciPy would look, and might try to sort
        return matrix


class _StoredNodes(_Stored, Nodes):
    def __init__(self, folder: Folder) -> None:
        super().__init__(folder)
        self.listed = bool(folder.state["from_edges"])

    def __len__(self) -> int:
        return self._n

    @_stored
    def nodes(self, state: Entry) -> np.ndarray:
        if (entry := state["nodes"]) is None:
            return np.arange(self._n)
        if "text" not in entry:
            return self._array(entry, "l", self._n)
        text, names = self._folder.array(entry["text"]), np.empty(self._n, object)
        offsets = self._array(entry["offsets"], "l", self._n + 1)
        for block in even_blocks(self._n, 1 << 16):
            cuts = offsets[block.start : block.stop + 1]
            names[block] = unpack(text[cuts[0] : cuts[-1]].tobytes(), cuts - cuts[0])
        return names

    @_stored
    def types(self, state: Entry) -> np.ndarray | None:
        entry = state["node_types"]
        return entry and np.array(entry["names"], str)[self._array(entry["codes"], "i", self._n)]


class _StoredEdges(_Stored, Edges):
    """If all weights are equal, `weights.data` is one number with a stride of 0."""

    def __init__(self, folder: Folder) -> None:
        super().__init__(folder)
        self.unit = check_number("its unit", folder.state["unit"], 0, strict=True)
        self._entries = int(folder.state["adjacency"]["indices"]["shape"][0])
        self.recurring = bool(folder.state["recurring"])

    def __len__(self) -> int:
        return self._entries // 2

    @_stored
    def adjacency(self, state: Entry) -> sp.csr_array:
        return self.weights if state["weights"] is None else self._matrix(state["adjacency"], self._n, "fd")

    @_stored
    def weights(self, state: Entry) -> sp.csr_array:
        entry = state["adjacency"]
        return self._matrix(entry | {"data": state["weights"] or entry["data"]}, self._n, "f")

    @_stored
    def arcs(self, state: Entry) -> sp.csr_array | None:
        return state["arcs"] and self._matrix(state["arcs"], self._n, "fd")

    @_stored
    def time_ranks(self, state: Entry) -> sp.csr_array | None:
        if state["times"] is None:
            return None
        dated = self.adjacency if self.arcs is None else self.arcs
        return with_data(dated, self._array(state["times"], "i", dated.nnz))

    @_stored
    def neighbor_counts(self, state: Entry) -> np.ndarray:
        return np.diff(self._array(state["adjacency"]["indptr"], "il", self._n + 1))

    @_stored
    def degrees(self, state: Entry) -> np.ndarray:
        return self._array(state["degrees"], "f", self._n)

    @_stored
    def relations(self, state: Entry) -> dict[str, sp.csr_array] | None:
        return {
            name: self._matrix(each, self._n, "fd") for name, each in (state["relations"] or {}).items()
        } or None


class _StoredFeatures(_Stored, Features):
    def __init__(self, folder: Folder) -> None:
        super().__init__(folder)
        self._width = int(folder.state["features"]["shape"][1])

    @property
    def width(self) -> int:
        return self._width

    @_stored
    def matrix(self, state: Entry) -> Matrix:
        entry = state["features"]
        return (
            self._matrix(entry, self._width, "f")
            if "indptr" in entry
            else self._array(entry, "f", self._n, self._width)
        )

    @_stored
    def encoding(self, state: Entry) -> Any:
        return restored_encoding(state["feature_encoding"])

    @_stored
    def table(self, state: Entry) -> Any:
        if (entry := state["feature_table"]) is None:
            return None
        import pyarrow as pa

        from graphzoom.data.tables.table import Table

        cells = pa.ipc.open_stream(pa.py_buffer(self._folder.array(entry["cells"]))).read_all()
        cells.validate(full=True)
        origin, categorical = str(self._folder.path), frozenset(entry["categorical"])
        return Table(origin, entry["header"], cells.columns, None, entry["sep"], [], categorical)
