"""The default coarsener."""

import numpy as np
from sklearn.base import BaseEstimator

from graphzoom.data import Graph
from graphzoom.default import Settings, deep_enough, match_neighbors, thinned
from graphzoom.errors import check_integer


class AutoCoarsener(BaseEstimator):
    """Each node joins its closest neighbour, closest pairs first. A level keeps about a third of the nodes.

    Closeness is (A_uv / √(d_u d_v))^½ / (1.05 − cos(T_u, T_v)), on 16 random vectors T that were averaged
    twice over neighbours. The first factor keeps nodes from all choosing the hubs. Nodes that find their
    choice full form clusters with each other, so stars shrink too.

    Parameters
    ----------
    max_size : the most nodes that one level merges into a cluster
    settings : other constants of the method, as a `graphzoom.default.Settings`
    """

    def __init__(self, max_size: int = 5, settings: Settings | None = None) -> None:
        self.max_size = max_size
        self.settings = settings

    def check(self) -> None:
        """Refuse invalid settings."""
        check_integer("max_size", self.max_size, 2)

    def assign(self, graph: Graph, rng: np.random.Generator) -> np.ndarray:
        """Return one node of each node's cluster."""
        return match_neighbors(graph, self.max_size, self.settings or Settings(), rng)

    def prepare(self, graph: Graph) -> None:
        """Sample the edges of a new level. The default never needs them all."""
        thinned(graph, self.settings or Settings())

    def enough(self, levels: int, nodes: int) -> bool:
        """The automatic depth."""
        return deep_enough(levels, nodes, self.settings or Settings())
