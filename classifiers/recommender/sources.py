"""What a recommender can read from a graph, and the walks that each source adds."""

from typing import NamedTuple, Self

import numpy as np

from graphzoom.data import Graph
from graphzoom.errors import InputError
from graphzoom.plugins import record
from graphzoom.tasks.recommendation import outgoing

# The tables of `Index`. A walk takes a step through one of them, and then through another.
TABLES = ("self", "links", "alike", "group", "favourites", "out", "in", "heavy", "recent", "features")
WALKS = {
    "links": [("links", "links"), ("links", "alike"), ("alike", "links"), ("group", "favourites")],
    "direction": [
        *[(first, second) for first in ("out", "in") for second in ("out", "in")],
        *[("self", "in"), ("out", "alike"), ("alike", "out")],
    ],
    "weights": [("heavy", "heavy"), ("heavy", "alike"), ("alike", "heavy")],
    "times": [("recent", "recent"), ("recent", "alike"), ("alike", "recent")],
    "features": [("self", "features"), ("links", "features"), ("features", "links")],
}
_MOST_TYPES = 8  # that the network tells apart


@record
class LinkSources(NamedTuple):
    names: list[str]  # keys of `WALKS`
    types: list[str]  # the commonest node types

    @classmethod
    def of(cls, graph: Graph) -> Self:
        weights = outgoing(graph).data
        found = {
            "links": True,
            "direction": graph.arcs is not None,
            "weights": len(weights) > 0 and weights.min() < weights.max(),
            "times": graph.time_ranks is not None,
            "features": graph.features is not None,
        }
        types, counts = np.unique([] if graph.node_types is None else graph.node_types, return_counts=True)
        commonest = types[np.argsort(-counts, kind="stable")[:_MOST_TYPES]]
        return cls([name for name in WALKS if found[name]], commonest.tolist())

    def without(self, name: str) -> Self:
        return self._replace(names=[each for each in self.names if each != name])

    @property
    def walks(self) -> list[tuple[str, str]]:
        return [walk for name in self.names for walk in WALKS[name]]

    def check(self, graph: Graph) -> None:
        """Refuse a graph that lacks something that the recommender was fitted on."""
        has = self.of(graph)
        for name, option in (("times", "time (--time)"), ("features", "features (--features)")):
            if name in self.names and name not in has.names:
                raise InputError(f"the recommender was fitted with {option}, but this graph has no {name}")
        if self.types and not set(self.types) & set(has.types):
            raise InputError(
                f"the recommender was fitted on the node types {', '.join(map(repr, self.types))}, "
                "and this graph has none of them; read it with the same headings, or fit again"
            )
        if "direction" in has.names and "direction" not in self.names:
            raise InputError(
                "the recommender was fitted on an undirected graph, and this one is directed; "
                "read it with --no-directed (directed=False), or fit again"
            )
