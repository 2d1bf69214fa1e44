"""Reads a graph and its features from files."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphzoom.data import Graph
from graphzoom.errors import InputError
from graphzoom.io.features import read_features
from graphzoom.io.formats import find_reader, suffix_of
from graphzoom.io.nodes.features import add_features, encoded_as, with_rules_applied
from graphzoom.io.options import Column, Options, Rules
from graphzoom.io.source import expanded, is_parquet_folder, rereadable
from graphzoom.io.storage.opening import open_graph
from graphzoom.runtime import FilePath

if TYPE_CHECKING:
    from graphzoom.data import Labels
    from graphzoom.data.tables.encoding import FeatureEncoding


def read_graph(
    path: FilePath | Sequence[FilePath],
    features: Any = None,
    *,
    sep: str | None = None,
    header: bool | None = None,
    source: Column = None,
    target: Column = None,
    weight: Column = None,
    relation: Column = None,
    time: Column = None,
    bipartite: bool | None = None,
    encoding: str | None = None,
    format: str | None = None,
    columns: Mapping[str | int, str] | None = None,
    feature_encoding: "FeatureEncoding | None" = None,
    labels: "Labels | None" = None,
    decimal: str | None = None,
    sheet: str | None = None,
    directed: bool | str = "auto",
    missing: Any = None,
    node_column: Column = None,
    reading: Mapping[str, Any] | None = None,
) -> Graph:
    """Read a graph from a file, a folder of `store_graph`, or standard input for "-". See `Graph.notes`.

    Parameters
    ----------
    path : also a list of edge files, a pattern such as "part-*.csv", or a folder of Parquet files
    features : a file that holds a node table or a matrix, a list of node tables, or anything that `as_graph`
        takes as features
    sep : a character or several, "tab" or "space"; found from the first lines by default
    header : whether the first row names the columns; found from its content by default
    source, target, weight, relation : a column's name, or its number from 1. False ignores the last two.
    time : a column of dates or numbers that says when each edge appeared, kept as `graph.time_ranks`
    bipartite : whether the two columns hold different kinds of node
    encoding : of the text files, if they are not in UTF-8, UTF-16 or Windows-1252
    decimal : "." or ",", the decimal mark
    sheet : the sheet of a workbook
    format : a name in `graphzoom.io.formats.FORMATS`, such as "gml"; follows the suffix by default
    columns, feature_encoding, labels : how a node table becomes features, as in `as_graph`
    directed : whether to keep the direction of the edges, as `graph.arcs`. "auto" does if the format or the
        headings say so, or if some pairs are mirrored and others are not.
    missing : values, such as "NULL", that stand for no node at the end of an edge. False means there are
        none.
    node_column : the column of a node table that names the nodes, or "row" if it has none
    reading : a model's `graph_.reading` or a head's `reading_`, which fills in the options that are not given
    """
    return read_files(
        path, features, Options.checked(**locals()), Rules(columns, feature_encoding, labels), reading
    )


def read_files(
    paths: Any, features: Any, options: Options, rules: Rules, reading: Mapping[str, Any] | None = None
) -> Graph:
    """`read_graph`, with its arguments grouped."""
    if isinstance(features, str) and paths == features == "-":
        raise InputError("the graph and the features cannot both come from standard input")
    files, feature_files = expanded(paths), expanded(features) if is_path(features) else []
    for file in feature_files:  # a mistake here is found before the edges are read
        find_reader(file, "features")
    suffix = suffix_of(files[0])
    if Path(files[0]).is_dir() and not is_parquet_folder(files[0]) and len(files) == 1:
        graph = _open_stored(files[0], options)
        graph, options = (
            graph if features is not None else with_rules_applied(graph, rules),
            options.like(reading, None),
        )
    else:
        graph, options = _read(files, options, reading, suffix)
        graph = graph.replace(reading=options.remembered(suffix) if options.given else None)
    graph = graph if options.directed is None else graph.with_direction(options.directed)
    if feature_files:
        graph = read_features(graph, feature_files, options.for_nodes, rules)
    elif features is not None:
        graph = add_features(graph, features, options.for_nodes, rules)
    return encoded_as(graph, rules)


def is_path(value: Any) -> bool:
    """Whether this is a path, or a list of them."""
    first = value[0] if isinstance(value, list | tuple) and len(value) else value
    return isinstance(first, str | os.PathLike)


def _read(
    files: list[FilePath], given: Options, reading: Mapping[str, Any] | None, suffix: str
) -> tuple[Graph, Options]:
    """Return the graph, and the options that it was read with."""
    options = given.like(reading, suffix)
    readers = [find_reader(file, "graph", options.format) for file in files]
    for file, reader in zip(files, readers, strict=True):
        if hasattr(reader, "graph"):
            if len(files) > 1:
                raise InputError(f"only tables of edges can be joined, and {file} holds a whole graph")
            if reading and reading.get("suffix") != suffix:  # columns mean nothing here, but attributes do
                options = given.like(
                    {name: reading.get(name) for name in ("weight", "relation") if hasattr(reader, "table")},
                    None,
                )
            return reader.graph(file, options), options
    if not any(getattr(reader, "IS_TEXT", False) for reader in readers):
        options.allow("source", "target", "weight", "relation", "time", "bipartite", "missing")
    from graphzoom.io.edges.building import edge_graph  # they load pyarrow
    from graphzoom.io.edges.files import edge_sources

    with ExitStack() as stack:
        files = [file if Path(file).is_dir() else stack.enter_context(rereadable(file)) for file in files]
        return edge_graph(edge_sources(files, readers, options), options), options


def _open_stored(path: FilePath, options: Options) -> Graph:
    def settled(name: str) -> InputError:
        return InputError(f"{path} is a folder, so {name} (--{name}) was settled when it was stored")

    for name in options.given.keys() - options.for_nodes.given.keys() - {"bipartite", "directed"}:
        raise settled(name)
    graph = open_graph(path)
    if options.bipartite is not None and options.bipartite == (graph.node_types is None):
        raise settled("bipartite")
    if options.directed and graph.arcs is None:
        raise settled("directed")
    return graph
