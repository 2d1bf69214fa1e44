"""GraphML. Nodes are named by their ids."""

from typing import Any

from graphzoom.data import Graph
from graphzoom.errors import InputError
from graphzoom.io.memory.networks import Network
from graphzoom.io.options import Options
from graphzoom.io.readers._shared import network_graph, network_table
from graphzoom.io.readers._xml import read_xml, typed, xml_network
from graphzoom.io.source import parsing
from graphzoom.runtime import FilePath


def graph(path: FilePath, options: Options) -> Graph:
    with parsing(path, "GraphML"):
        return network_graph(_network(path, options), options, "GraphML")


def table(path: FilePath, content: str, options: Options, known: Any) -> Any:
    with parsing(path, "GraphML"):
        return network_table(path, _network(path, options), known)


def _network(path: FilePath, options: Options) -> Network:
    root = read_xml(path, "graphml")
    if next(root.iter("hyperedge"), None) is not None:
        raise InputError("it has hyperedges, which join more than two nodes")
    keys = {key.attrib["id"]: key for key in root.iter("key") if "yfiles.type" not in key.attrib}

    def value(key: Any, text: str | None) -> tuple[str, Any]:
        return key.get("attr.name", key.attrib["id"]), typed(text, key.get("attr.type"))

    def attributes(element: Any, defaults: dict[str, Any]) -> dict[str, Any]:
        data = (each for each in element.findall("data") if each.get("key") in keys)
        return defaults | dict(value(keys[each.attrib["key"]], each.text) for each in data)

    defaults = {
        kind: dict(
            value(key, key.findtext("default"))
            for key in keys.values()
            if key.get("for", "all") in (kind, "all") and key.find("default") is not None
        )
        for kind in ("node", "edge")
    }
    nodes = {node.attrib["id"]: attributes(node, defaults["node"]) for node in root.iter("node")}
    edges = [
        (edge, graph.get("edgedefault") == "directed")
        for graph in root.iter("graph")
        for edge in graph.findall("edge")
    ]
    return xml_network(
        nodes,
        [(edge.attrib["source"], edge.attrib["target"]) for edge, _ in edges],
        [attributes(edge, defaults["edge"]) for edge, _ in edges],
        [edge.get("directed", str(usual)).lower() in ("true", "1") for edge, usual in edges],
    )
