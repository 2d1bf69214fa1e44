"""Reads a graph from a file. A format is one function and one entry in `_READERS`."""

import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from graphzoom.edges import Column, edges_to_graph
from graphzoom.errors import InputError, check_choice
from graphzoom.graph import Graph
from graphzoom.io.archive import get_matrix, get_names, open_arrays
from graphzoom.io.atomic import FilePath
from graphzoom.io.delimited import read_delimited
from graphzoom.io.features import Rules, add_features, encoded_as, read_features
from graphzoom.io.formats import format_of

if TYPE_CHECKING:
    from graphzoom.encoding import FeatureEncoding
    from graphzoom.evaluation.labels import Labels


class Options(NamedTuple):
    sep: str | None
    header: bool | None
    source: Column
    target: Column
    weight: Column
    bipartite: bool | None
    encoding: str
    relation: Column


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
    """Read an edge list or a .npz data set. `Graph.notes` says how the file was understood.

    Parameters
    ----------
    features : a file (text table, .npy or .npz), or anything that `as_graph` takes as features
    sep : one character, "tab" or "space"; found from the first lines by default
    header : whether the first row names the columns; found from its content by default
    source, target, weight, relation : a column's name, or its number from 1. False ignores the last two.
    bipartite : whether the two columns hold different kinds of node
    encoding : of the text files
    format : "edgelist" or "npz"; follows the suffix by default
    columns, feature_encoding, labels : how a node table becomes features, as in `as_graph`
    """
    check_choice("format (--format)", format, (None, *_READERS, *_ALIASES))
    check_choice("header", header, (None, True, False))
    check_choice("bipartite", bipartite, (None, True, False))
    advice = ", or pass a networkx graph to as_graph. If it is a plain edge list, use --format edgelist"
    format = format or format_of(path, (*_READERS, *_ALIASES), advice)
    reader = _READERS[_ALIASES.get(format, format)]
    graph = reader(path, Options(sep, header, source, target, weight, bipartite, encoding, relation))
    rules = Rules(columns, feature_encoding, labels)
    if isinstance(features, str | os.PathLike):
        graph = read_features(graph, features, encoding, reader is _read_edge_list, rules)
    elif features is not None:
        graph = add_features(graph, features, reader is _read_edge_list, rules)
    return encoded_as(graph, rules)


def _read_edge_list(path: FilePath, options: Options) -> Graph:
    table = read_delimited(path, "edges", sep=options.sep, header=options.header, encoding=options.encoding)
    return edges_to_graph(
        table, options.source, options.target, options.weight, options.bipartite, options.relation
    )


def _read_archive(path: FilePath, options: Options) -> Graph:
    with open_arrays(path) as arrays:
        for name in ("sep", "header", "source", "target", "weight", "relation", "bipartite"):
            if (value := getattr(options, name)) is not None and (
                value is not False or name not in ("weight", "relation")
            ):
                raise InputError(f"{name} (--{name}) applies to edge lists, and this file holds a matrix")
        adjacency = get_matrix(arrays, "adj" if "format" not in arrays else "")
        if adjacency is None:
            raise InputError("it holds no graph: expected adj_data, adj_indices, adj_indptr and adj_shape")
        types, type_names = arrays.get("node_type"), get_names(arrays, "node_type_names")
        names = None if options.relation is False else get_names(arrays, "relation_names")
        relations = {name: get_matrix(arrays, f"rel_{name}") for name in ([] if names is None else names)}
        if options.weight is False:
            relations = {name: matrix != 0 for name, matrix in relations.items()}
        return Graph(
            adjacency != 0 if options.weight is False else adjacency,
            get_matrix(arrays, "attr"),
            get_names(arrays, "node_names"),
            types if types is None or type_names is None else type_names[types],
            relations,
        )


_READERS: dict[str, Callable[[FilePath, Options], Graph]] = {
    "edgelist": _read_edge_list,
    "npz": _read_archive,
}
_ALIASES = {"delimited": "edgelist", "csv": "edgelist", "tsv": "edgelist"}
