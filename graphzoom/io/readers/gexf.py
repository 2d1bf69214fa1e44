"""GEXF. Nodes are named by their ids."""

import io

import networkx as nx

from graphzoom.data import Graph
from graphzoom.io.memory.networks import from_networkx
from graphzoom.io.options import Options
from graphzoom.io.readers._shared import network_graph
from graphzoom.io.source import parsing, read_bytes
from graphzoom.runtime import FilePath


def graph(path: FilePath, options: Options) -> Graph:
    data = read_bytes(path)
    with parsing(path, "GEXF"):
        return network_graph(from_networkx(nx.read_gexf(io.BytesIO(data))), options, "GEXF")
