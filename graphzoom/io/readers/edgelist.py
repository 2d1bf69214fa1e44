"""Delimited text, with what KONECT says about a graph in its first line."""

import re

from graphzoom.edges import list_edges
from graphzoom.graph import Graph
from graphzoom.io.atomic import FilePath
from graphzoom.io.delimited import Content, read_delimited
from graphzoom.io.formats import Options
from graphzoom.io.table import Table
from graphzoom.names import Named


def table(path: FilePath, content: Content, options: Options, known: Named | None) -> Table:
    return read_delimited(
        path, content, sep=options.sep, header=options.header, encoding=options.encoding, known=known
    )


def graph(path: FilePath, options: Options) -> Graph:
    edges, weight, bipartite = table(path, "edges", options, None), options.weight, options.bipartite
    if konect := re.match(r"%\s*(a?sym|bip)\s+\w+\s*\n", edges.opening):
        # Its two sides are numbered separately, and a fourth column holds times.
        bipartite = konect[1] == "bip" if bipartite is None else bipartite
        weight = 3 if weight is None and len(edges.columns) == 4 else weight
    listed = list_edges(edges, options.source, options.target, weight, bipartite, options.relation)
    del edges  # the text takes more memory than the graph
    return listed.graph()
