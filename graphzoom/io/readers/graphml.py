"""GraphML. Nodes are named by their ids."""

import io
import re

import networkx as nx

from graphzoom.errors import InputError
from graphzoom.graph import Graph
from graphzoom.io.atomic import FilePath
from graphzoom.io.formats import Options
from graphzoom.io.readers._shared import network_graph
from graphzoom.io.source import parsing, read_bytes


def graph(path: FilePath, options: Options) -> Graph:
    data = read_bytes(path)
    with parsing(path, "GraphML"):
        network = nx.read_graphml(io.BytesIO(data), force_multigraph=True)
        # networkx reads the first graph of a file, and skips nested ones.
        if (listed := len(re.findall(rb"<edge\s", re.sub(rb"(?s)<!--.*?-->", b"", data)))) > network.size():
            raise InputError(
                f"only {network.size():,} of its {listed:,} edges are distinct and in its first graph"
            )
        for *_, attributes in network.edges(data=True):
            attributes.update(network.graph["edge_default"] | attributes)
        return network_graph(network, options, "GraphML")
