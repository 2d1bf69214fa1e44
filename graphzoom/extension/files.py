"""Reads the files of new nodes under a model's names and in its feature encoding."""

from collections.abc import Callable
from typing import Any

import numpy as np

from graphzoom.convert.options import Options, Rules
from graphzoom.errors import InputError
from graphzoom.extension.growth import edgeless, old_features_optional
from graphzoom.extension.spelling import is_prefixed, respelled
from graphzoom.graph import Graph
from graphzoom.io.features import read_features
from graphzoom.io.formats import find_reader
from graphzoom.io.source import as_source


def read_additions(
    old: Graph, path: str | None, features: str | None, options: dict[str, Any], read: Callable[..., Graph]
) -> Graph:
    """Return the graph that `extend` takes. Without a `path`, its nodes are those of `features`.

    `read(features, options)` reads the edges at `path`, with these options of `read_graph`.
    """
    encoding = options["encoding"]
    with old_features_optional():
        if not path:
            graph = edgeless(_names_in(str(features), encoding))
        elif old.node_types is None:
            return read(features, options)
        else:
            table = hasattr(find_reader(as_source(path), "graph", options["format"]), "table")
            kinds = {"bipartite": True} if table and is_prefixed(old) else {}
            graph = respelled(old, read(None, options | kinds))
        if features is None:
            return graph
        return read_features(graph, as_source(features), encoding, True, Rules(None, old.feature_encoding))


def _names_in(features: str, encoding: str) -> np.ndarray:
    reader = find_reader(features, "features")
    if hasattr(reader, "table"):
        table = reader.table(features, "mixed", Options(encoding), None)
        return table.distinct_names(table.node_column)
    if (names := reader.features(features, Options(encoding))[0]) is None:
        raise InputError(f"{features} has no node names; give GRAPH too, or a node table")
    return names
