"""Delimited text, with what KONECT says about a graph in its first line."""

import re
from collections.abc import Iterator

import pyarrow as pa

from graphzoom.convert.edges import list_edges
from graphzoom.convert.options import Options
from graphzoom.graph import Graph
from graphzoom.io.atomic import FilePath
from graphzoom.io.delimited import Content, read_delimited, read_edge_pieces
from graphzoom.tables.table import Table


def table(path: FilePath, content: Content, options: Options, known: pa.Array | None) -> Table:
    return read_delimited(
        path, content, sep=options.sep, header=options.header, encoding=options.encoding, known=known
    )


def tables(path: FilePath, options: Options, size: int) -> Iterator[tuple[Table, float]]:
    return read_edge_pieces(path, size, sep=options.sep, header=options.header, encoding=options.encoding)


def stated_options(edges: Table, options: Options) -> Options:
    """KONECT numbers its two sides separately, and a fourth column holds times."""
    if not (konect := re.match(r"%\s*(a?sym|bip)\s+\w+\s*\n", edges.opening)):
        return options
    return options._replace(
        bipartite=konect[1] == "bip" if options.bipartite is None else options.bipartite,
        weight=3 if options.weight is None and len(edges.columns) == 4 else options.weight,
    )


def graph(path: FilePath, options: Options) -> Graph:
    edges = table(path, "edges", options, None)
    listed = list_edges(edges, stated_options(edges, options))
    del edges  # the text takes more memory than the graph
    return listed.graph()
