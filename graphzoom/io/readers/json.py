"""JSON: node-link graphs as networkx, D3 and GraphSAGE write them, and objects keyed by node."""

import json
from itertools import count, repeat
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Graph, Labels, as_labels, as_names
from graphzoom.errors import InputError
from graphzoom.io.memory.networks import Network
from graphzoom.io.options import Options
from graphzoom.io.readers._shared import matrix_labels, network_graph
from graphzoom.io.source import check_declared, parsing, read_utf8
from graphzoom.runtime import FilePath


def graph(path: FilePath, options: Options) -> Graph:
    data = read_utf8(path, options.encoding)
    with parsing(path, "node-link JSON, an object with nodes and links"):
        content = json.loads(data)
        nodes, links = content["nodes"], content["edges" if "edges" in content else "links"]
        key = "id" if any("id" in node for node in nodes) else "name"
        names = [_text(node.get(key, at)) for at, node in enumerate(nodes)]
        ends = [link.pop(end) for link in links for end in ("source", "target")]
        texts = list(map(_text, ends))
        places = np.fromiter(map(dict(zip(names, count())).get, texts, repeat(-1)), np.int32)
        if (places < 0).any():
            # D3 and early networkx refer to a node by its place in the list.
            if not all(type(end) is int and 0 <= end < len(names) for end in ends):
                unknown = texts[places.argmin()]
                raise InputError(f"a link names the node {unknown!r}, which is not among the nodes")
            places = np.array(ends)
        for link in links:
            link.pop("key", None)
        network = Network(names, (places[::2], places[1::2]), links, bool(content.get("directed")), nodes)
        return network_graph(network, options, "node-link JSON")


def features(path: FilePath, options: Options) -> tuple[np.ndarray, Any]:
    """Equally long lists are vectors. Others number the features that a node has, as in MUSAE."""
    data = read_utf8(path, options.encoding)
    with parsing(path, "a JSON object with a list of numbers for each node"):
        rows = _by_node(data)
        names, sizes = as_names(rows), list(map(len, rows.values()))
        if len(set(sizes)) == 1:
            return names, np.array(list(rows.values()), float)
        for name, row in rows.items():
            if not all(type(item) is int and item >= 0 for item in row):
                raise InputError(f"the lists differ in length, but that of {name!r} holds no feature numbers")
        columns = [item for row in rows.values() for item in row]
        check_declared(max(columns), len(data))
        matrix = sp.csr_array((np.ones(len(columns), bool), columns, np.cumsum([0, *sizes])))
        matrix.sum_duplicates()
        return names, matrix


def labels(path: FilePath, options: Options) -> Labels:
    """Each node has a class, a list of classes, or a list of zeros and ones, as in GraphSAGE's class maps."""
    data = read_utf8(path, options.encoding)
    with parsing(path, "a JSON object with a class for each node"):
        rows = _by_node(data)
        lists = [row for row in rows.values() if isinstance(row, list)]
        items = [item for row in rows.values() for item in (row if isinstance(row, list) else [row])]
        if any(isinstance(item, dict | list) for item in items):
            raise ValueError("a class must be text or a number")
        even = len(lists) == len(rows) and len(set(map(len, lists))) == 1 and len(lists[0]) > 1
        return matrix_labels(rows, lists) if even and set(items) <= {0, 1} else as_labels(rows, np.empty(0))


def _text(name: object) -> str:
    """networkx writes a tuple as a list."""
    return str(tuple(name) if isinstance(name, list) else name)


def _by_node(data: bytes) -> dict[str, Any]:
    def unrepeated(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        as_names(name for name, _ in pairs)
        return dict(pairs)

    rows = json.loads(data, object_pairs_hook=unrepeated)
    if not isinstance(rows, dict) or not rows:
        raise ValueError("it names no nodes")
    return rows
