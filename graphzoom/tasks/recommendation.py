"""What recommenders and their evaluation share: who asks, the table of suggestions, and their scores."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Graph
from graphzoom.errors import InputError
from graphzoom.model.matches import Matches, UnknownNode, type_mask
from graphzoom.runtime import edge_blocks


class Suggestions(Matches):
    """`Matches` whose numbers are a recommender's scores, from 0 to 1. In tables their column is `score`."""

    measure = "score"

    @property
    def scores(self) -> np.ndarray:
        """(q, k) best first, and NaN where there are no more."""
        return self.similarities


def outgoing(graph: Graph) -> sp.csr_array:
    """Row u holds the links that u has made: its arcs, or else its edges."""
    return graph.adjacency if graph.arcs is None else graph.arcs


def popularity(graph: Graph) -> np.ndarray:
    """(n,) the number of links that lead to each node."""
    return (
        graph.neighbor_counts if graph.arcs is None else np.bincount(graph.arcs.indices, None, graph.n_nodes)
    )


def linked_types(graph: Graph) -> np.ndarray:
    """(types, types) whether links lead from one type to another, by `Nodes.type_numbers`."""
    kinds, out = graph.parts.nodes.type_numbers, outgoing(graph)
    linked = np.full((kinds.max() + 1,) * 2, graph.node_types is None)
    for rows in () if graph.node_types is None else edge_blocks(out.indptr):
        bounds = out.indptr[rows.start : rows.stop + 1]
        linked[np.repeat(kinds[rows], np.diff(bounds)), kinds[out.indices[bounds[0] : bounds[-1]]]] = True
    return linked


def of_type(graph: Graph, setting: str, wanted: str | None) -> np.ndarray:
    """(n,) whether each node has the type that a `setting` names. All do if it is None."""
    return np.ones(graph.n_nodes, bool) if wanted is None else type_mask(graph, setting, wanted)


def is_one_name(graph: Graph, names: object) -> bool:
    """Whether this is a name, and neither a collection of them nor None. A tuple may be either."""
    if isinstance(names, tuple):
        return names in graph
    return names is not None and (isinstance(names, str | bytes) or not isinstance(names, Iterable))


def query_rows(graph: Graph, names: Any, query_type: str | None = None) -> np.ndarray:
    """The rows of one name, of distinct names in the order given, or of all nodes of the type."""
    fitting = of_type(graph, "query_type (--query-type)", query_type)
    if names is None:
        return np.flatnonzero(fitting)
    names = [names] if is_one_name(graph, names) else list(names)
    rows = np.array(list(dict.fromkeys(_rows(graph, names, query_type).tolist())), np.int64)
    if not fitting[rows].all():
        name = str(graph.nodes[rows[fitting[rows].argmin()]])
        raise InputError(f"the node {name!r} is not of the type {query_type!r}")
    return rows


def pair_rows(graph: Graph, pairs: Any) -> np.ndarray:
    """(m, 2) the rows of pairs of names, given as a list, an array or a data frame of two columns."""
    if hasattr(pairs, "columns"):
        columns = [(str(name), pairs[name].to_numpy()) for name in pairs.columns]
    elif isinstance(pairs, np.ndarray):
        columns = [("", names) for names in pairs.T] if pairs.ndim == 2 else []
    else:
        pairs = list(pairs)
        paired = all(isinstance(pair, tuple | list | np.ndarray) and len(pair) == 2 for pair in pairs)
        columns = [("", [pair[at] for pair in pairs]) for at in (0, 1) if paired]
    if len(columns) != 2:
        raise InputError("pairs must have two node names each")
    return column_rows(graph, columns)


def column_rows(graph: Graph, columns: Sequence[tuple[str, Any]]) -> np.ndarray:
    """`pair_rows` for two columns, each with its heading.

    Where types share their ids, the headings say which type a plain id has. Without them, pairs of two types
    are in the order of the graph's edge table.
    """
    kinds: list[Any] = [heading for heading, _ in columns]
    if graph.node_types is not None and graph.parts.nodes.prefixed:
        types = graph.node_types[
            np.sort(np.unique(graph.parts.nodes.type_numbers, return_index=True)[1])
        ].tolist()
        if len(types) == 2 and not any(kinds):
            kinds = types
    return np.stack(
        [_rows(graph, names, kind) for (_, names), kind in zip(columns, kinds, strict=True)], axis=1
    )


def pair_columns(graph: Graph, pairs: np.ndarray, scores: np.ndarray) -> dict[str, np.ndarray]:
    """The table of (m, 2) scored rows, with the columns of `Suggestions` but for the rank."""
    table = Suggestions(graph.nodes, pairs[:, 0], pairs[:, 1:], scores[:, None], graph.node_types).columns()
    del table["rank"]
    return table


def _rows(graph: Graph, names: Any, kind: str | None) -> np.ndarray:
    """The row of each name. One that is no node may be the plain id of a node of the type `kind`."""
    rows = graph.find(names)
    if kind and graph.parts.nodes.prefixed and len(unknown := np.flatnonzero(rows < 0)):
        rows[unknown] = graph.find([f"{kind}:{names[at]}" for at in unknown])
    if (rows < 0).any():
        examples = ", ".join(repr(str(node)) for node in graph.nodes[:2])
        name = str(names[rows.argmin()])
        raise UnknownNode(f"there is no node named {name!r}; the graph has names such as {examples}")
    return rows


def wanted_links(pairs: np.ndarray, n: int) -> tuple[np.ndarray, sp.csr_array]:
    """The distinct first nodes (q,) of (m, 2) rows, and a (q, n) matrix that marks their second nodes."""
    queries, own = np.unique(pairs[:, 0], return_inverse=True)
    return queries, sp.csr_array((np.ones(len(own), bool), (own, pairs[:, 1])), shape=(len(queries), n))


def top_k_scores(best: np.ndarray, wanted: sp.csr_array, k: int) -> dict[str, float]:
    """The mean recall and NDCG of lists `best` (q, ≤ k), with -1 for a gap. Each row wants some node.

    A hit at rank r gains 1 / log₂(1 + r). NDCG divides the gains by the most that k suggestions could have.
    """
    own = np.repeat(np.arange(len(best)), best.shape[1])
    hits = wanted[own, best.ravel()].reshape(best.shape) & (best >= 0)
    counts = np.diff(wanted.indptr)
    gains = 1 / np.log2(2 + np.arange(min(k, wanted.shape[1])))
    ideal = np.cumsum(gains)[np.minimum(counts, k) - 1]
    return {
        "recall": float((hits.sum(axis=1) / counts).mean()),
        "ndcg": float(((hits * gains[: best.shape[1]]).sum(axis=1) / ideal).mean()),
    }
