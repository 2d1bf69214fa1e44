"""Reads a graph and its features from files."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphzoom.edges import Column, edges_to_graph
from graphzoom.errors import InputError, check_choice
from graphzoom.graph import Graph
from graphzoom.io.atomic import FilePath
from graphzoom.io.features import Rules, add_features, encoded_as, read_features
from graphzoom.io.formats import Options, find_reader
from graphzoom.io.source import as_source

if TYPE_CHECKING:
    from graphzoom.encoding import FeatureEncoding
    from graphzoom.evaluation.labels import Labels


def read_graph(
    path: FilePath,
    features: Any = None,
    *,
    sep: str | None = None,
    header: bool | None = None,
    source: Column = None,
    target: Column = None,
    weight: Column = None,
    relation: Column = None,
    bipartite: bool | None = None,
    encoding: str = "utf-8",
    format: str | None = None,
    columns: Mapping[str | int, str] | None = None,
    feature_encoding: "FeatureEncoding | None" = None,
    labels: "Labels | None" = None,
) -> Graph:
    """Read a graph from a file, or from standard input for "-". See `Graph.notes` for how.

    Parameters
    ----------
    features : a file that holds a node table or a matrix, or anything that `as_graph` takes as features
    sep : one character, "tab" or "space"; found from the first lines by default
    header : whether the first row names the columns; found from its content by default
    source, target, weight, relation : a column's name, or its number from 1. False ignores the last two.
    bipartite : whether the two columns hold different kinds of node
    encoding : of the text files
    format : a name in `graphzoom.io.formats.FORMATS`, such as "gml"; follows the suffix by default
    columns, feature_encoding, labels : how a node table becomes features, as in `as_graph`
    """
    check_choice("header", header, (None, True, False))
    check_choice("bipartite", bipartite, (None, True, False))
    if isinstance(features, str) and path == features == "-":
        raise InputError("the graph and the features cannot both come from standard input")
    path, options = (
        as_source(path),
        Options(encoding, sep, header, source, target, weight, relation, bipartite),
    )
    reader = find_reader(path, "graph", format)
    if hasattr(reader, "graph"):
        graph = reader.graph(path, options)
    else:
        options.allow("source", "target", "weight", "relation", "bipartite")
        graph = edges_to_graph(
            reader.table(path, "edges", options, None), source, target, weight, bipartite, relation
        )
    rules = Rules(columns, feature_encoding, labels)
    # Only in an archive is the order of the nodes that of a matrix.
    from_edges = not reader.__name__.endswith(".npz") or Path(path).suffix.lower() == ".npy"
    if isinstance(features, str | os.PathLike):
        graph = read_features(graph, as_source(features), encoding, from_edges, rules)
    elif features is not None:
        graph = add_features(graph, features, from_edges, rules)
    return encoded_as(graph, rules)
