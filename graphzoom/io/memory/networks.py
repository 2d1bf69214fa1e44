"""Graphs whose nodes and edges carry attributes, as in networkx, which is not imported here."""

import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, compress, count
from operator import methodcaller
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Graph, check_weights
from graphzoom.data.tables.keys import key
from graphzoom.errors import InputError
from graphzoom.io.columns import headings
from graphzoom.io.edges.relations import are_relations, part_edges
from graphzoom.io.memory.matrices import in_ascending_order
from graphzoom.io.options import Options

_NO_WEIGHTS = ("id", "key", "label", "start", "end")  # graph formats have their own meaning for these


class Network(NamedTuple):
    """Nodes, and edges between their places. An undirected edge is listed once, and edges may repeat."""

    nodes: Sequence[object]
    ends: tuple[np.ndarray, ...]
    edge_attributes: Sequence[Mapping[Any, Any]]
    directed: bool | np.ndarray  # for all edges, or for each
    node_attributes: Sequence[Mapping[Any, Any]] = ()
    parallel: bool = True  # whether an undirected pair that is listed both ways is two edges

    def graph(self, options: Options, notes: Sequence[str] = ()) -> Graph:
        """Return the graph. Repeats add up, and a missing weight is 1."""
        weight, relation = options.weight, options.relation
        attributes = sorted(set(chain.from_iterable(self.edge_attributes)), key=str)
        for option, name in (("weight", weight != "weight" and weight), ("relation", relation)):
            if name and self.edge_attributes and name not in attributes:
                raise InputError(f"{option}: no edge has the attribute {name!r}")
        if weight is None:
            weight = self._weight([name for name in attributes if name != relation])
        values = self._values(weight, 1) if weight else [1] * len(self.edge_attributes)
        matrix = edge_matrix(self.ends, np.fromiter(map(_number, values), float), values, self.nodes)
        directed, relations = self.directed, {}
        if name := _usual(attributes, headings.RELATION) if relation is None else relation:
            cells = list(map(str, self._values(name, "")))
            if relation or are_relations(set(cells)):
                kinds, codes = numbered(cells)
                relation, relations = name, part_edges(matrix, kinds, codes, f"the attribute {name!r}")
        if isinstance(directed, np.ndarray):
            back = sp.coo_array((matrix.data * ~directed, self.ends[::-1]), matrix.shape)
            matrix = sp.csr_array(matrix) + back
        elif not directed:
            both = (
                (lambda part: part + part.T)
                if self.parallel
                else (lambda part: part.tocsr().maximum(part.T.tocsr()))
            )
            matrix, relations = both(matrix), {name: both(part) for name, part in relations.items()}
        reading = [*notes, f"weights from the attribute {weight!r}" if weight in attributes else "no weights"]
        reading += [f"relations from the attribute {relation!r}"] * bool(relation)
        if ignored := [repr(name) for name in attributes if name not in (weight, relation, "id")]:
            reading.append(f"edge attributes ignored: {', '.join(ignored[:8])}")
        columns = ([node.get(name) for node in self.node_attributes] for name in ("node_type", "bipartite"))
        types = next((kinds for kinds in columns if kinds and None not in kinds), None)
        return in_ascending_order(
            Graph(matrix, None, self.nodes, types, relations, notes=["; ".join(reading)])
        )

    def _weight(self, attributes: list[Any]) -> Any:
        """The attribute that weighs the edges, or False. It is chosen as among the columns of a table."""
        if named := _usual(attributes, headings.SURE_WEIGHT):
            return named
        first = self.edge_attributes[:1000]
        numbers = [
            name
            for name in attributes
            if not np.isnan([_number(edge[name]) for edge in first if name in edge]).all()
        ]
        if not (numbers := [name for name in numbers if name not in _NO_WEIGHTS]):
            return False
        from graphzoom.io.columns.weights import weight_among  # they load pyarrow
        from graphzoom.io.memory.arrays import memory_table

        columns = [[edge.get(name) for edge in first] for name in numbers]
        found = weight_among(memory_table("the edges' attributes", numbers, columns))
        return found is not None and numbers[found]

    def _values(self, name: object, default: object) -> list[Any]:
        return [edge.get(name, default) for edge in self.edge_attributes]


def from_networkx(network: Any) -> Network:
    """List any kind of networkx graph. Its dictionaries are read directly, since its edge views are slow."""
    row_of, values = dict(zip(network, count())), methodcaller("values")
    neighbors = dict(network.adjacency())
    sources = np.repeat(np.fromiter(map(row_of.get, neighbors), np.int32), list(map(len, neighbors.values())))
    targets = np.fromiter(map(row_of.get, chain.from_iterable(neighbors.values())), np.int32)
    once = network.is_directed() | (sources <= targets)
    ends = sources[once], targets[once]
    attributes = list(compress(chain.from_iterable(map(values, neighbors.values())), once.tolist()))
    if network.is_multigraph():
        ends = tuple(np.repeat(ends, np.fromiter(map(len, attributes), np.int64), axis=1))
        attributes = list(chain.from_iterable(map(values, attributes)))
    return Network(list(row_of), ends, attributes, network.is_directed(), list(network.nodes.values()))


def numbered(items: list[str]) -> tuple[list[str], np.ndarray]:
    """Return the distinct items in order of first appearance, and the place of each item among them."""
    place_of: dict[str, int] = defaultdict(count().__next__)
    places = np.fromiter(map(place_of.__getitem__, items), np.int32, len(items))
    return list(place_of), places


def edge_matrix(
    ends: tuple[np.ndarray, ...], weights: np.ndarray, given: Any, nodes: Sequence[object]
) -> sp.coo_array:
    """Return the edges with their repeats, whose sum could hide a negative weight. `given` spells each."""
    check_weights(weights, lambda at: (nodes[ends[0][at]], nodes[ends[1][at]], given[at]))
    return sp.coo_array((weights, ends), shape=(len(nodes),) * 2)


def _usual(attributes: list[Any], names: Sequence[str]) -> Any:
    at = headings.find([key(str(name)) for name in attributes], names)
    return False if at is None else attributes[at]


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return np.nan


def is_networkx(data: Any) -> bool:
    """Whether this is a networkx graph of any kind."""
    return "networkx" in sys.modules and isinstance(data, sys.modules["networkx"].Graph)
