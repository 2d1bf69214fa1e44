"""Finds the new nodes in what a user gives, and joins their vectors to the old ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Graph, as_names
from graphzoom.errors import InputError, warn
from graphzoom.io.convert import as_graph, converted
from graphzoom.io.nodes.features import is_frame
from graphzoom.io.options import Options, Rules
from graphzoom.linalg import Matrix, present
from graphzoom.model.embedding import Embedding
from graphzoom.model.extension.placement import Placer
from graphzoom.model.extension.rows import sides_of
from graphzoom.model.extension.spelling import is_prefixed, with_model_names

_NAMED = 10  # nodes in a message


def extend(placer: Placer, data: Any, features: Any) -> Embedding:
    """Return the placer's nodes followed by those of `data` that it does not know."""
    old = placer.graph
    graph = _read(old, data, features)
    names = graph.nodes
    rows = old.find(names)
    new = np.flatnonzero(rows < 0)
    if not len(new):
        warn("every node is in the model already, and old vectors stay; call update to take in new edges")
        return _joined(old.nodes, placer.vectors, old.nodes[:0], placer.vectors[:0])
    # The old nodes keep their rows of the model, and the new ones follow.
    rows[new] = old.n_nodes + np.arange(len(new))

    def renumbered(matrix: sp.csr_array) -> sp.csr_array:
        part, shape = matrix[new], (len(new), old.n_nodes + len(new))
        return sp.csr_array((part.data, rows[part.indices], part.indptr), shape).sorted_indices()

    edges, own = renumbered(graph.weights), _features(old, graph, new)
    # Roles compare a node's weights with those of the old nodes, so they need the old unit.
    factor = graph.unit / old.unit
    sides = [
        renumbered(side).astype(float) * factor
        for side in sides_of(graph.with_direction(old.arcs is not None))
    ]
    vectors = placer.place(edges[:, : old.n_nodes], edges[:, old.n_nodes :], own, sides)
    lost = ~vectors.any(axis=1)
    if lost.any():
        reason = "no path leads to an old node with a vector"
        reason += "" if old.features is None else ", or to features that the model knows"
        listed = listed_names(names[new[lost]])
        if lost.all():
            example = f"The model's names are like {str(old.nodes[0])!r}"
            raise InputError(f"no new node can be placed, since {reason}: {listed}. {example}")
        warn(f"new nodes left with a zero vector, since {reason}: {listed}")
    if old.features is not None:
        bare = ~lost if own is None else ~lost & ~present(own)
        if bare.any():
            warn(f"new nodes without features, placed by their edges alone: {listed_names(names[new[bare]])}")
    return _joined(old.nodes, placer.vectors, names[new], vectors)


def _read(old: Graph, data: Any, features: Any) -> Graph:
    """`as_graph`, with the model's names, direction and feature encoding."""
    rules = Rules(feature_encoding=old.feature_encoding, all_nodes=False)
    directed = True if old.arcs is not None else None
    if data is None:
        data = edgeless(_names_of(features))
    elif old.node_types is not None:
        table = isinstance(data, list | Mapping) or is_frame(data)
        data = with_model_names(
            old,
            as_graph(
                data,
                bipartite=(table and is_prefixed(old)) or None,
                directed=directed or "auto",
                reading=old.reading,
            ),
        )
    return converted(data, features, Options(directed=directed), rules, old.reading)


def edgeless(names: Any) -> Graph:
    return Graph(sp.csr_array((len(names), len(names))), nodes=names)


def _names_of(features: Any) -> Any:
    if is_frame(features):
        # Tables load pyarrow, which matrices do not need.
        from graphzoom.io.columns.nodes import with_node_column
        from graphzoom.io.memory.frames import node_frame

        table = with_node_column(node_frame("the feature table", features))
        return table.distinct_names(table.node_column)
    if isinstance(features, Embedding | Mapping) and not sp.issparse(features):
        return list(features)
    raise InputError("extend needs edges, or else features with names: a table, a mapping or an Embedding")


def _features(old: Graph, graph: Graph, new: np.ndarray) -> Matrix | None:
    if graph.features is None:
        return None
    if old.features is None:
        warn("the model was fitted without features, so those of the new nodes are not used")
        return None
    if (width := graph.features.shape[1]) != old.features.shape[1]:
        raise InputError(
            f"the model was fitted on {old.features.shape[1]:,} features, but the new nodes have {width:,}"
        )
    return graph.features[new]


def _joined(nodes: np.ndarray, vectors: np.ndarray, names: np.ndarray, placed: np.ndarray) -> Embedding:
    parts = [nodes, as_names(names)] if len(names) else [nodes]
    if nodes.dtype != parts[-1].dtype:
        parts = [np.array(list(map(str, part.tolist())), object) for part in parts]
    # The old names are distinct and the new ones are none of them, so they need no second check.
    return Embedding.unchecked(np.concatenate(parts), np.concatenate([vectors, placed]))


def listed_names(names: np.ndarray) -> str:
    """The first few names, for a message."""
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(repr(str(name)) for name in names[:_NAMED]) + more
