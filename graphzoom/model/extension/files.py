"""Reads the files of new nodes under a model's names and in its feature encoding."""

import numpy as np

from graphzoom.data import Graph
from graphzoom.errors import InputError
from graphzoom.io.features import read_features
from graphzoom.io.formats import find_reader
from graphzoom.io.graphs import read_ordered
from graphzoom.io.options import Options, Rules
from graphzoom.io.source import as_source
from graphzoom.model.extension.growth import edgeless
from graphzoom.model.extension.spelling import is_prefixed, with_model_names


def read_additions(
    old: Graph, path: str | None, features: str | None, options: Options, format: str | None
) -> Graph:
    """Return the graph that `extend` takes. Without a `path`, its nodes are those of `features`."""
    rules = Rules(feature_encoding=old.feature_encoding, all_nodes=False)
    if not path:
        graph = edgeless(_names_in(str(features), options.encoding))
    elif old.node_types is None:
        return read_ordered(path, features, options, format, rules)[0]
    else:
        if is_prefixed(old) and hasattr(find_reader(as_source(path), "graph", format), "table"):
            options = options._replace(bipartite=True)
        graph = with_model_names(old, read_ordered(path, None, options, format, rules)[0])
    return (
        graph
        if features is None
        else read_features(graph, as_source(features), options.encoding, True, rules)
    )


def _names_in(features: str, encoding: str) -> np.ndarray:
    reader = find_reader(features, "features")
    if hasattr(reader, "table"):
        from graphzoom.io.columns.node_column import with_node_column  # it loads pyarrow

        table = with_node_column(reader.table(features, "mixed", Options(encoding), None))
        return table.distinct_names(table.node_column)
    if (names := reader.features(features, Options(encoding))[0]) is None:
        raise InputError(f"{features} has no node names; give GRAPH too, or a node table")
    return names
