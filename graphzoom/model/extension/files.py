"""Reads the files of new nodes under a model's names and in its feature encoding."""

from collections.abc import Sequence

import numpy as np

from graphzoom.data import Graph
from graphzoom.errors import InputError
from graphzoom.io.features import read_features
from graphzoom.io.formats import find_reader, holds_table
from graphzoom.io.graphs import read_files
from graphzoom.io.options import Options, Rules
from graphzoom.io.source import expanded
from graphzoom.model.extension.growth import edgeless
from graphzoom.model.extension.spelling import is_prefixed, with_model_names


def read_additions(old: Graph, paths: Sequence[str], features: Sequence[str], given: Options) -> Graph:
    """Return the graph that `extend` takes. Without `paths`, its nodes are those of `features`."""
    rules = Rules(feature_encoding=old.feature_encoding, all_nodes=False)
    options = given.like(old.reading, None).for_nodes
    if not paths:
        graph = edgeless(_names_in(features[0], options))
    elif old.node_types is None:
        return read_files(paths, features or None, given, rules, old.reading)
    else:
        if is_prefixed(old) and not hasattr(find_reader(expanded(paths)[0], "graph", given.format), "graph"):
            given = given._replace(bipartite=True)
        graph = read_files(paths, None, given, rules, old.reading)
        if features and graph.node_types is not None and is_prefixed(graph) == is_prefixed(old):
            return with_model_names(old, read_features(graph, expanded(features), options, rules))
        graph = with_model_names(old, graph)
    return read_features(graph, expanded(features), options, rules) if features else graph


def _names_in(features: str, options: Options) -> np.ndarray:
    reader = find_reader(features, "features")
    if holds_table(features, reader, options):
        from graphzoom.io.columns.nodes import with_node_column  # it loads pyarrow

        table = with_node_column(reader.table(features, "mixed", options, None), options.node_column)
        return table.distinct_names(table.node_column)
    if (names := reader.features(features, options)[0]) is None:
        raise InputError(f"{features} has no node names; give GRAPH too, or a node table")
    return names
