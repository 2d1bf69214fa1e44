"""Names of new edges as a model with node types has them: "7" may be "user:7" there, or the reverse."""

import numpy as np

from graphzoom.data import Graph, Nodes, as_names
from graphzoom.errors import InputError


def is_prefixed(graph: Graph) -> bool:
    """Whether the names are like "user:1", as those of two kinds of node that share their ids."""
    return graph.parts.nodes.prefixed


def with_model_names(old: Graph, graph: Graph) -> Graph:
    """Return `graph` under the names that the model has for its nodes, which then need no types."""
    return graph.replace(nodes=Nodes(model_names(old, graph)))


def model_names(old: Graph, graph: Graph) -> np.ndarray:
    """The names of `graph` as the model has them. Ids get their type in front only where they clash."""
    if old.node_types is None or graph.node_types is None:
        return graph.nodes
    prefixed, given = is_prefixed(old), is_prefixed(graph)
    if not prefixed and not given:
        rows = old.find(graph.nodes)
        if not ((rows >= 0) & (old.node_types[rows] != graph.node_types)).any():
            return graph.nodes
    kinds = {*np.unique(old.node_types).tolist(), "unknown"}
    if others := set(graph.node_types.tolist()) - kinds:
        if not prefixed and not given:
            return graph.nodes  # under other headings, the names alone decide
        raise InputError(
            f"the new edges have nodes of type {min(others)!r}, but the model has "
            f"{' and '.join(map(repr, sorted(kinds - {'unknown'})))}; give the columns those headings"
        )
    names = []
    for name, kind in zip(map(str, graph.nodes.tolist()), graph.node_types.tolist(), strict=True):
        bare = name.removeprefix(f"{kind}:") if given else name
        known = not prefixed and bare in old
        plain = old.node_types[old.index(bare)] in (kind, "unknown") if known else not prefixed and not given
        names.append(name if kind == "unknown" else bare if plain else f"{kind}:{bare}")
    return as_names(names)
