"""Fusion: add edges between nodes that are close both in the graph and in their features."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from graphzoom.coarsening.build import Depth, build_hierarchy
from graphzoom.coarsening.hierarchy import Hierarchy
from graphzoom.data import Graph
from graphzoom.errors import check_integer, check_number
from graphzoom.io.convert import as_graph
from graphzoom.linalg import reduce_features, unit_rows
from graphzoom.linalg.nearest.groups import nearest_in_groups
from graphzoom.plugins import Coarsener, resolve
from graphzoom.runtime import Seed, generator, progress, threads

# The search is quadratic in a group, so larger clusters are split. That keeps time and memory linear.
_LARGEST_GROUP = 256


class Fusion(BaseEstimator):
    """A + β·A_feat, where A_feat links each node to its nearest others within its topological cluster.

    Nearness is the Euclidean distance of the raw features. A link weighs their |cosine|, in units of the
    mean edge weight. The defaults are those of Deng et al., "GraphZoom", ICLR 2020.

    Parameters
    ----------
    n_neighbors : links per node, at most
    beta : the weight of the feature links
    coarsener : what clusters the topology: a name, class or instance
    search_ratio : the mean size of a cluster, at least
    search_levels : a number of coarsening steps to use instead of `search_ratio`
    search_width : compare this many principal components, weighted as the `auto` refiner does and scaled to
        length 1, instead of the raw features
    """

    def __init__(
        self,
        n_neighbors: int = 2,
        beta: float = 1.0,
        coarsener: str | Coarsener | type[Coarsener] = "lamg",
        search_ratio: float = 12,
        search_levels: int | None = None,
        search_width: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.beta = beta
        self.coarsener = coarsener
        self.search_ratio = search_ratio
        self.search_levels = search_levels
        self.search_width = search_width

    def fuse(self, graph: Graph, rng: np.random.Generator) -> Graph:
        """Return the fused graph, or `graph` itself if it has no features."""
        k, beta = check_integer("n_neighbors", self.n_neighbors, 1, 1000), check_number("beta", self.beta, 0)
        if self.search_levels is None:
            depth = Depth(ratio=check_number("search_ratio", self.search_ratio, 1, strict=True))
        else:
            depth = Depth(levels=check_integer("search_levels", self.search_levels, 1))
        if self.search_width is not None:
            check_integer("search_width", self.search_width, 2, 4096)
        coarsener = resolve("coarsener", self.coarsener)
        if graph.features is None or beta == 0:
            return graph
        hierarchy = build_hierarchy(graph, coarsener, depth, rng, quiet=True)
        order = hierarchy.order  # ties then do not depend on the order of the input
        groups = _groups(hierarchy.in_name_order(), max(_LARGEST_GROUP, 2 * k + 2), rng)
        with progress.task("finding feature neighbours"):
            features: Any = order.graph.features
            if self.search_width is not None:
                features = unit_rows(reduce_features(features, self.search_width, rng)[0])
            links = order.restored_square(beta * nearest_in_groups(features, *groups, k))
            return graph.replace(edges=graph.parts.edges.with_links(links))


def fuse(graph: Any, *, random_state: Seed = 0, n_jobs: int | None = None, **settings: Any) -> Graph:
    """Fuse the features of whatever `as_graph` takes into its edges. `settings` are those of `Fusion`."""
    with threads(n_jobs):
        return Fusion(**settings).fuse(as_graph(graph), generator(random_state, "fusion"))


def _groups(hierarchy: Hierarchy, largest: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The coarsest clusters as members and bounds. A large one is cut evenly, along its finer clusters."""
    paths = [hierarchy.clusters(level) for level in range(len(hierarchy.levels))]
    # Not by row within the finest clusters: the rows may follow the classes, and the cut would leak them.
    order = np.lexsort([rng.permutation(len(paths[0])), *paths[1:]])
    sizes = np.bincount(paths[-1])
    pieces = -(-sizes // largest)
    cluster = paths[-1][order]
    rank = np.arange(len(order)) - (np.cumsum(sizes) - sizes)[cluster]
    group = np.empty(len(order), np.int64)
    group[order] = (np.cumsum(pieces) - pieces)[cluster] + rank * pieces[cluster] // sizes[cluster]
    return np.argsort(group, kind="stable"), np.r_[0, np.cumsum(np.bincount(group))]
