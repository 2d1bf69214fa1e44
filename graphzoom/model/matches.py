"""The most similar nodes by name: which nodes ask, which may answer, and the table of results."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from graphzoom.data import Named, plain_ids
from graphzoom.errors import InputError, check_choice, check_integer, check_number, require_extra, warn
from graphzoom.io import output
from graphzoom.io.output import write_table
from graphzoom.linalg.nearest import direct
from graphzoom.linalg.nearest.direct import Excluded, Search, inverse_lengths
from graphzoom.runtime import FilePath

if TYPE_CHECKING:
    import pandas as pd

    from graphzoom.data import Graph

_FEW_QUERIES, _FEW_PAIRS = 4, 1 << 18  # up to either, `direct` is fast enough


class Matches(Named):
    """The most similar nodes of several nodes: `matches["alice"]` is a list of (name, cosine), best first.

    Attributes
    ----------
    nodes : (q,) the names that were asked about
    rows : (q, k) the rows of their matches in the embedding, and -1 where there are no more
    similarities : (q, k) the cosines, and NaN where there are no more
    """

    measure = "similarity"  # the heading of `similarities` in tables

    def __init__(
        self,
        names: np.ndarray,
        queries: np.ndarray,
        rows: np.ndarray,
        cosines: np.ndarray,
        types: np.ndarray | None = None,
    ) -> None:
        self._queries, self._types = queries, types
        self.nodes, self.rows, self.similarities, self._names = names[queries], rows, cosines, names

    def __getitem__(self, name: object) -> list[tuple[str | int, float]]:
        at = self.index(name)
        found = self.rows[at] >= 0
        names = self._names[self.rows[at, found]]
        return list(zip(names.tolist(), self.similarities[at, found].tolist(), strict=True))

    def __iter__(self) -> Iterator[str | int]:
        return iter(self.nodes.tolist())

    def columns(self) -> dict[str, np.ndarray]:
        """A row per match: `node`, `rank` from 1, `match` and `similarity`.

        With node types, also both ends' ids and types.
        """
        queries, ranks = found = np.nonzero(self.rows >= 0)
        table = {
            "node": self.nodes[queries],
            "rank": ranks + 1,
            "match": self._names[self.rows[found]],
            self.measure: self.similarities[found],
        }
        if self._types is not None:
            ids = plain_ids(self._names, self._types)
            for end, rows in (("node", self._queries[queries]), ("match", self.rows[found])):
                table |= {f"{end}_id": ids[rows], f"{end}_type": self._types[rows]}
        return table

    def to_frame(self) -> "pd.DataFrame":
        """Return the `columns` as a pandas table."""
        require_extra("pandas", "to_frame")
        import pandas as pd

        return pd.DataFrame(self.columns())

    def save(self, path: FilePath, raw_names: bool = False) -> None:
        """Write the `columns` as .csv, .tsv or .parquet."""
        with output.raw_names(raw_names):
            write_table(path, self.columns())

    def __repr__(self) -> str:
        return f"Matches({len(self):,} nodes, up to {self.rows.shape[1]:,} each)"


def directions(nodes: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Return the `inverse_lengths` of the vectors, and refuse one that is not finite."""
    scales = inverse_lengths(vectors)
    if (broken := np.isnan(scales)).any():
        raise InputError(f"the vector of {str(nodes[broken.argmax()])!r} is not finite")
    return scales


def find_matches(
    named: Named,
    vectors: np.ndarray,
    names: Iterable[object] | None,
    k: int,
    recall: float,
    graph: "Graph | None",
    node_type: str | None,
    query_type: str | None,
    exclude_neighbors: bool,
) -> Matches:
    """The work of `Embedding.most_similar`."""
    k, recall = check_integer("k", k, 1), check_number("recall (--recall)", recall, 0, 1, strict=True)
    queries = np.arange(len(named)) if names is None else _rows(named, list(names))
    scales = directions(named.nodes, vectors)
    candidates, excluded, types = np.flatnonzero(scales > 0), None, None
    if exclude_neighbors or node_type is not None or query_type is not None:
        if graph is None:
            raise InputError("neighbours and node types come from the graph; give it as graph (--graph)")
        places = places_in(named.nodes, graph)
        if graph.node_types is not None:
            types = np.where(places >= 0, graph.node_types[places], "unknown")
        if node_type is not None:
            candidates = candidates[_of_type(graph, places[candidates], "node_type (--type)", node_type)]
        if query_type is not None:
            wanted = _of_type(graph, places[queries], "query_type (--query-type)", query_type)
            if names is not None and not wanted.all():
                name = str(named.nodes[queries[wanted.argmin()]])
                raise InputError(f"the node {name!r} is not of the type {query_type!r}")
            queries = queries[wanted]
        if exclude_neighbors:
            excluded = Excluded(graph.adjacency.indptr, graph.adjacency.indices, places)

    asking = scales[queries] > 0
    k = max(1, min(k, len(candidates)))
    search = Search(vectors, scales, queries[asking], candidates, k, excluded)
    if len(queries) <= max(_FEW_QUERIES, _FEW_PAIRS // max(len(named), 1)):
        rows, cosines = direct.nearest(search)
    else:
        from graphzoom.linalg.nearest import inverted_file  # it loads numba

        rows, cosines = inverted_file.nearest(search, recall)
    if not asking.all():
        name = str(named.nodes[queries[asking.argmin()]])
        warn(f"nodes with a zero vector, which is similar to nothing: {(~asking).sum():,}, such as {name!r}")
        gaps = np.cumsum(asking)[~asking]
        rows, cosines = np.insert(rows, gaps, -1, 0), np.insert(cosines, gaps, np.nan, 0)
    return Matches(named.nodes, queries, rows, cosines, types)


class UnknownNode(InputError, KeyError):
    """Also a `KeyError`, as in `embedding[name]`."""

    __str__ = InputError.__str__


def _rows(named: Named, names: list[object]) -> np.ndarray:
    """The rows of the distinct names, in the order given."""
    rows = named.find(names)
    if (rows < 0).any():
        name = str(names[rows.argmin()])
        examples = ", ".join(repr(str(node)) for node in named.nodes[:2])
        raise UnknownNode(f"there is no node named {name!r}; the vectors have names such as {examples}")
    return np.array(list(dict.fromkeys(rows.tolist())), np.int64)


def places_in(nodes: np.ndarray, graph: "Graph") -> np.ndarray:
    """The row in the graph of each node that has a vector, or -1."""
    if np.array_equal(nodes, graph.nodes):
        return np.arange(len(graph))
    places = graph.find(nodes.tolist())
    if (missing := places < 0).any():
        name = str(nodes[missing.argmax()])
        if missing.all():
            raise InputError(
                f"no node of the graph has a vector: it has names such as {str(graph.nodes[0])!r}, and the "
                f"vectors such as {name!r}. Read the graph with the options that the vectors were made with"
            )
        warn(f"nodes that have a vector but are not in the graph: {missing.sum():,}, such as {name!r}")
    return places


def _of_type(graph: "Graph", places: np.ndarray, setting: str, wanted: str) -> np.ndarray:
    return type_mask(graph, setting, wanted)[places] & (places >= 0)


def type_mask(graph: "Graph", setting: str, wanted: str) -> np.ndarray:
    """(n,) whether each node has the type that a `setting` names. Some node must have it."""
    if graph.node_types is None:
        raise InputError(
            f"{setting} needs a graph with node types; read it with --bipartite (bipartite=True)"
        )
    fitting = graph.node_types == str(wanted)
    if not fitting.any():
        check_choice(setting, str(wanted), np.unique(graph.node_types).tolist())
    return fitting
