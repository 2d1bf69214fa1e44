"""What the readers of matrices and of networks have in common."""

from dataclasses import replace
from typing import Any

import numpy as np

from graphzoom.data import Graph, Labels
from graphzoom.io.memory.networks import Network
from graphzoom.io.options import Options
from graphzoom.runtime import FilePath


def network_graph(network: Network, options: Options, note: str) -> Graph:
    """Return the graph of a file with attributes on its edges. Its names are text."""
    options.allow("weight", "relation")
    return network._replace(nodes=list(map(str, network.nodes))).graph(options, [note])


def matrix_labels(nodes: Any, y: Any) -> Labels:
    """Return labels from a column of classes or an indicator matrix, which may have one class per row."""
    labels = Labels(nodes, y)
    if not labels.multilabel or labels.y.sum(axis=1).max(initial=0) > 1:
        return labels
    return Labels(nodes, np.where(labels.labelled, labels.y.argmax(axis=1), -1), labels.classes)


def network_table(path: FilePath, network: Network, known: Any) -> Any:
    """Return the attributes of a file's nodes as a node table."""
    from graphzoom.io.memory.frames import attribute_table  # it loads pyarrow

    return replace(
        attribute_table(str(path), list(map(str, network.nodes)), network.node_attributes), known=known
    )
