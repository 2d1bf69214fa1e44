"""JSON: node-link graphs as networkx, D3, Cytoscape and others write them, and objects keyed by node."""

import json
from itertools import count, repeat
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Graph, Labels, as_labels, as_names
from graphzoom.errors import InputError, Question
from graphzoom.io.memory.networks import Network
from graphzoom.io.options import Options
from graphzoom.io.readers._shared import matrix_labels, network_graph, network_table
from graphzoom.io.source import check_declared, parsing, read_utf8
from graphzoom.runtime import FilePath

_NODE_LINK = "node-link JSON, an object with nodes and links"
_OF_CYTOSCAPE = ("SUID", "selected", "name", "shared_name", "shared_interaction")


def graph(path: FilePath, options: Options) -> Graph:
    data = read_utf8(path, options.encoding)
    with parsing(path, _NODE_LINK):
        return network_graph(_network(_node_link(json.loads(data)), options), options, "node-link JSON")


def table(path: FilePath, content: str, options: Options, known: Any) -> Any:
    """The attributes of a node-link graph's nodes."""
    data = read_utf8(path, options.encoding)
    with parsing(path, _NODE_LINK):
        return network_table(path, _network(_node_link(json.loads(data)) | {"edges": []}, options), known)


def _node_link(content: Any) -> dict[str, Any]:
    """Bring the variants of other programs into the form that networkx writes."""
    if not isinstance(content, dict):
        raise ValueError("it is a list, but not one of rows with named fields")
    if "elements" in content:
        return content | _cytoscape(content["elements"])
    if "adjacency" in content:  # networkx lists an undirected edge from both ends
        rows = zip(content["nodes"], content["adjacency"], strict=True)
        edges = [
            link | {"source": node["id"], "target": link["id"]} for node, links in rows for link in links
        ]
        return content | {"edges": edges, "multigraph": False}
    if content.get("edges") and "from" in content["edges"][0]:  # vis.js
        for edge in content["edges"]:
            edge["source"], edge["target"] = edge.pop("from"), edge.pop("to")
    return content


def _cytoscape(elements: dict[str, Any]) -> dict[str, Any]:
    """Cytoscape numbers the nodes anew in each session, so they are named by their names if they can be."""
    nodes, edges = ([each["data"] for each in elements.get(part, [])] for part in ("nodes", "edges"))
    names = {node["id"]: node.get("name") for node in nodes}
    if None in names.values() or len(set(names.values())) < len(names):
        names = {name: name for name in names}

    def own(item: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in item.items() if name not in _OF_CYTOSCAPE}

    return {
        "nodes": [own(node) | {"id": names[node["id"]]} for node in nodes],
        "edges": [own(edge) | {end: names[edge[end]] for end in ("source", "target")} for edge in edges],
    }


def _network(content: dict[str, Any], options: Options) -> Network:
    nodes, links = content["nodes"], content["edges" if "edges" in content else "links"]
    key = "id" if any("id" in node for node in nodes) else "name"
    names = [_text(node.get(key, at)) for at, node in enumerate(nodes)]
    ends = [link.pop(end) for link in links for end in ("source", "target")]
    texts = list(map(_text, ends))
    places = np.fromiter(map(dict(zip(names, count())).get, texts, repeat(-1)), np.int32)
    # D3 and early networkx refer to a node by its place in the list.
    positions = all(type(end) is int and 0 <= end < len(names) for end in ends)
    if (places < 0).any() and not positions:
        raise InputError(f"a link names the node {texts[places.argmin()]!r}, which is not among the nodes")
    if positions and ((places < 0).any() or _by_position(content, places, np.array(ends, int), options)):
        places = np.array(ends)
    attributes = [{name: value for name, value in node.items() if name != key} for node in nodes]
    return Network(
        names,
        (places[::2], places[1::2]),
        links,
        bool(content.get("directed")),
        attributes,
        bool(content.get("multigraph")),
    )


def _by_position(
    content: dict[str, Any], by_id: np.ndarray, by_position: np.ndarray, options: Options
) -> bool:
    """Whether links that could hold ids or positions hold the latter.

    networkx lists them by their first node.
    """
    if options.format in ("json-ids", "json-positions") or np.array_equal(by_id, by_position):
        return options.format == "json-positions"
    if isinstance(content.get("graph"), list):  # as only early releases wrote it
        return True
    if "edges" not in content and "multigraph" in content and (np.diff(by_position[::2]) >= 0).all():
        readings = [{"format": "json-ids"}, {"format": "json-positions"}]
        raise Question(
            "its links may name the nodes by id, or by their place in the list", {"which they do": readings}
        )
    return False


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
