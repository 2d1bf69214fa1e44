"""A stored graph, opened."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp

from graphzoom.errors import check_integer, check_number
from graphzoom.graph import MOST_NODES, Graph, Matrix, with_data
from graphzoom.io.atomic import FilePath
from graphzoom.io.folder import Entry, Folder
from graphzoom.locks import cached_property
from graphzoom.names import unpack
from graphzoom.parallel import even_blocks

if TYPE_CHECKING:
    from graphzoom.tables.encoding import FeatureEncoding
    from graphzoom.tables.table import Table


class DiskGraph(Graph):
    """A graph whose arrays are read-only views of the files that `store_graph` wrote.

    Opening reads only the index. Each part is checked against its checksum when it is first used. If all
    weights are equal, `weights.data` is one number with a stride of 0.

    Attributes
    ----------
    folder : where the graph is stored
    from_edges : whether a feature matrix without names is joined as it is to an edge list
    """

    def __init__(self, folder: FilePath) -> None:
        self._stored = Folder(folder)
        self.folder: Path = self._stored.path
        with self._stored.blamed():
            state = self._stored.state
            self._parts: dict[str, Any] = {name: state[name] for name in _PARTS}
            self._n = check_integer("its number of nodes", state["n_nodes"], 1, MOST_NODES)
            self._entries = int(state["adjacency"]["indices"]["shape"][0])
            self.unit = check_number("its unit", state["unit"], 0, strict=True)
            self.notes, self.from_edges = tuple(map(str, state["notes"])), bool(state["from_edges"])
            self._width = state["features"] and int(state["features"]["shape"][1])

    @property
    def n_nodes(self) -> int:
        return self._n

    def __len__(self) -> int:
        return self._n

    @property
    def n_edges(self) -> int:
        return self._entries // 2

    @property
    def n_features(self) -> int | None:
        return super().n_features if "features" in vars(self) else self._width

    @cached_property
    def adjacency(self) -> sp.csr_array:
        if self._parts["weights"] is None:
            return self.weights
        with self._stored.blamed():
            return self._with_values(self.weights, self._parts["adjacency"]["data"])

    @cached_property
    def weights(self) -> sp.csr_array:
        with self._stored.blamed():
            entry = self._parts["adjacency"]
            return self._matrix(entry | {"data": self._parts["weights"] or entry["data"]}, self._n, "f")

    @cached_property
    def neighbor_counts(self) -> np.ndarray:
        with self._stored.blamed():
            return np.diff(self._array(self._parts["adjacency"]["indptr"], "il", self._n + 1))

    @cached_property
    def degrees(self) -> np.ndarray:
        with self._stored.blamed():
            return self._array(self._parts["degrees"], "f", self._n)

    @cached_property
    def nodes(self) -> np.ndarray:  # type: ignore[override]
        if (entry := self._parts["nodes"]) is None:
            return np.arange(self._n)
        with self._stored.blamed():
            if "text" not in entry:
                return self._array(entry, "l", self._n)
            text, names = self._stored.array(entry["text"]), np.empty(self._n, object)
            offsets = self._array(entry["offsets"], "l", self._n + 1)
            for block in even_blocks(self._n, 1 << 16):
                cuts = offsets[block.start : block.stop + 1]
                names[block] = unpack(text[cuts[0] : cuts[-1]].tobytes(), cuts - cuts[0])
            return names

    @cached_property
    def node_types(self) -> np.ndarray | None:  # type: ignore[override]
        if (entry := self._parts["node_types"]) is None:
            return None
        with self._stored.blamed():
            return np.array(entry["names"], str)[self._array(entry["codes"], "i", self._n)]

    @cached_property
    def relations(self) -> dict[str, sp.csr_array] | None:  # type: ignore[override]
        with self._stored.blamed():
            entries = self._parts["relations"] or {}
            return {name: self._matrix(entry, self._n, "fd") for name, entry in entries.items()} or None

    @cached_property
    def features(self) -> Matrix | None:  # type: ignore[override]
        if (entry := self._parts["features"]) is None:
            return None
        with self._stored.blamed():
            if "indptr" in entry:
                return self._matrix(entry, self._width, "f")
            return self._array(entry, "f", self._n, self._width)

    @cached_property
    def feature_encoding(self) -> "FeatureEncoding | None":  # type: ignore[override]
        if (state := self._parts["feature_encoding"]) is None:
            return None
        # It loads pyarrow, which graphs without a node table do not need.
        from graphzoom.tables.encoding import FeatureEncoding

        with self._stored.blamed():
            return FeatureEncoding.from_state(state)

    @cached_property
    def feature_table(self) -> "Table | None":  # type: ignore[override]
        if (entry := self._parts["feature_table"]) is None:
            return None
        import pyarrow as pa

        from graphzoom.tables.table import Table

        with self._stored.blamed():
            cells = pa.ipc.open_stream(pa.py_buffer(self._stored.array(entry["cells"]))).read_all()
            cells.validate(full=True)
            categorical = frozenset(entry["categorical"])
            return Table(
                str(self.folder), entry["header"], cells.columns, None, entry["sep"], [], categorical
            )

    def with_links(self, links: sp.csr_array) -> Any:
        """Return a plain `Graph`, since its edges are no longer those on disk."""
        graph = Graph.__new__(Graph)
        for name in {*_PARTS, "unit", "notes"}:
            setattr(graph, name, getattr(self, name))
        return graph.with_links(links)

    def _array(self, entry: Entry, types: str, *shape: int, below: int | None = None) -> np.ndarray:
        """Return an array that must have this shape, and one of the `types`, named as in `_TYPES`."""
        if entry["dtype"] not in [_TYPES[letter] for letter in types] or tuple(entry["shape"]) != shape:
            raise ValueError("its arrays do not fit together")
        return self._stored.array(entry, below)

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

    def _with_values(self, pattern: sp.csr_array, entry: Entry) -> sp.csr_array:
        matrix = with_data(pattern, self._array(entry, "fd", pattern.nnz))
        matrix.has_canonical_format = True
        return matrix


_TYPES = {"i": "<i4", "l": "<i8", "f": "<f4", "d": "<f8"}
_PARTS = (
    *("adjacency", "weights", "degrees", "nodes", "node_types", "relations"),
    *("features", "feature_encoding", "feature_table"),
)
