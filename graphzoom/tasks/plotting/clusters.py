"""The coarse clusters that a picture shows."""

import math
from typing import Any

import numpy as np

from graphzoom.coarsening.build import Depth, build_hierarchy
from graphzoom.coarsening.hierarchy import Hierarchy
from graphzoom.data import Graph
from graphzoom.io.convert import as_graph
from graphzoom.model.matches import places_in
from graphzoom.plugins import resolve
from graphzoom.tasks.plotting.colors import PALETTE

_COVERED = 0.8  # the share of the nodes that the large clusters hold


def clusters_of(nodes: np.ndarray, source: Any, rng: np.random.Generator) -> np.ndarray:
    """Each node's cluster or -1: on the coarsest level of a `Hierarchy`, or among a graph's large ones."""
    graph = source.finest if isinstance(source, Hierarchy) else as_graph(source)
    places = places_in(nodes, graph)
    clusters = source.clusters() if isinstance(source, Hierarchy) else _large_clusters(graph, rng)
    return np.where(places >= 0, clusters[places], -1)


def _large_clusters(graph: Graph, rng: np.random.Generator) -> np.ndarray:
    """The first level at which a few clusters hold most of the nodes, or else the last one."""
    few = min(len(PALETTE), math.isqrt(graph.n_linked))
    depth = Depth(ratio=max(graph.n_linked / 2, 1))
    hierarchy = build_hierarchy(graph, resolve("coarsener", "auto"), depth, rng, quiet=True)
    for level, coarse in enumerate(hierarchy.levels[1:], 1):
        if np.sort(coarse.sizes)[-few:].sum() >= _COVERED * graph.n_linked:
            return hierarchy.clusters(level)
    return hierarchy.clusters()
