"""The recommender's constants. They were chosen on held-out training links, and serve all graphs."""

from typing import NamedTuple

from graphzoom.plugins import record


@record
class RecommenderSettings(NamedTuple):
    """A saved recommender keeps these, since its weights suit them alone."""

    longest_row: int = 2048  # links of one node that a walk follows
    n_alike: int = 256  # alike nodes per node, by their links
    n_alike_by_features: int = 64
    width: int = 64  # of the vectors
    feature_width: int = 128  # principal components of the features
    group_size: int = 256  # nodes with close vectors, whose favourite links are candidates for each of them
    most_groups: int = 1024
    half_lives: tuple[float, ...] = (0.01, 0.2, 0.05)  # in shares of all links; favourites use the last

    n_candidates: int = 128  # per node, for the network to rank
    n_popular: int = 20  # of those, the most linked nodes
    n_cold: int = 16  # and the best nodes that have features and no links
    n_onward: int = 32  # best candidates, from which one more step is taken

    held_share: float = 0.1  # of the links, hidden in each fold
    cold_share: float = 0.05  # of the nodes with features, which lose all their links in each fold
    cold_label: float = 0.2  # what such a link counts, beside one that is hidden by itself
    n_queries: int = 8192  # nodes to learn from; small graphs take more folds to come near this
    n_validating: int = 1024  # of those, and at most half, compare the network with popularity
    most_folds: int = 5
    n_pilot: int = 512  # queries that settle how candidates are chosen

    n_hidden: int = 32
    n_steps: int = 1000
    most_epochs: int = 8
    batch_size: int = 32  # queries
    learning_rate: float = 0.01

    def for_size(self, n_edges: int) -> "RecommenderSettings":
        """Shorter tables for a large graph, since the work is the edges times the length of a row."""
        return self._replace(
            longest_row=min(self.longest_row, max(5 * 10**9 // (n_edges + 1), 256)),
            n_alike=min(self.n_alike, max(10**8 // (n_edges + 1), 48)),
        )
