"""What the features say about which nodes are alike, and whether the links agree."""

from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from classifiers.recommender.settings import RecommenderSettings
from classifiers.recommender.sources import LinkSources
from classifiers.recommender.tables import Table
from graphzoom import Embedding
from graphzoom.data import Graph
from graphzoom.errors import muted
from graphzoom.linalg import present, reduce_features, unit_rows
from graphzoom.runtime import allocate, even_blocks, run

_FEWEST_TESTED, _MOST_TESTED = 100, 4096  # nodes of one type
_TESTED_RANKS = 16  # alike nodes of each
_STANDARD_ERRORS = 3


class Content(NamedTuple):
    """It does not depend on the edges, so all folds share it."""

    vectors: np.ndarray  # (n, e) unit rows, and zeros for a node without features
    alike: Table
    present: np.ndarray  # (n,) whether a node has features

    @classmethod
    def of(cls, graph: Graph, sources: LinkSources, settings: RecommenderSettings, seed: int) -> Self | None:
        """Nodes are compared within their type, since each type has its own columns."""
        if graph.features is None or "features" not in sources.names:
            return None
        n, kinds, has = graph.n_nodes, graph.parts.nodes.type_numbers, present(graph.features)
        vectors, rng = allocate((n, settings.feature_width)), np.random.default_rng(seed)
        vectors[:], counts = 0, np.zeros(n, np.int64)
        found = []
        for kind in np.unique(kinds[has]):
            rows = np.flatnonzero(has & (kinds == kind))
            block = unit_rows(reduce_features(graph.features[rows], settings.feature_width, rng)[0])
            vectors[rows, : block.shape[1]] = block
            with muted():  # a row that equals the mean matches nothing
                matches = Embedding.unchecked(rows, block).most_similar(
                    k=settings.n_alike_by_features, recall=0.8
                )
            close = matches.similarities > 0
            counts[rows] = close.sum(axis=1)
            found.append((rows, matches.rows, close))
        table = Table.with_room(counts)
        for rows, nearest, close in found:
            for rank in range(close.shape[1]):
                own = np.flatnonzero(close[:, rank])
                entries = table.spans[rows[own], 0] + rank
                table.nodes[entries] = rows[nearest[own, rank]]
                table.values[entries] = (1 + rank) ** -0.5  # cosines in a few columns are all close to 1
        table.totals[:] = np.r_[0, np.cumsum(np.arange(1, counts.max() + 1) ** -0.5)][counts]
        return cls(vectors, table, has)

    def is_unrelated_to(self, graph: Graph, seed: int) -> bool:
        """Whether, in every type, nodes with alike features have no more links in common than by chance.

        That takes evidence: a gain within the noise, and noise that is too small to hide a doubling.
        """
        rng, kinds = np.random.default_rng(seed), graph.parts.nodes.type_numbers
        tested = (self.alike.totals > 0) & (graph.neighbor_counts > 0)
        for kind in np.unique(kinds[self.present]):
            rows = rng.permutation(np.flatnonzero(tested & (kinds == kind)))[:_MOST_TESTED]
            if len(rows) < _FEWEST_TESTED:
                return False
            alike = [self.alike.row(u)[0][:_TESTED_RANKS] for u in rows]
            # The control gives each list to another node, so that degrees count alike in both.
            own, control = (_overlaps(graph, each, alike) for each in (rows, np.roll(rows, 1)))
            margin = _STANDARD_ERRORS * (own - control).std() / np.sqrt(len(rows))
            if (own - control).mean() > margin or margin >= control.mean():
                return False
        return True


def _overlaps(graph: Graph, rows: np.ndarray, lists: list[np.ndarray]) -> np.ndarray:
    """For each row, the summed cosines of its neighbourhood with those of its list. A node is in its own."""

    def neighbourhoods(nodes: np.ndarray) -> sp.csr_array:
        links = graph.adjacency[nodes]
        own = sp.csr_array((np.ones(len(nodes)), nodes, np.arange(len(nodes) + 1)), shape=links.shape)
        return (links + own) > 0

    def sums(at: slice) -> np.ndarray:
        owners = np.repeat(np.arange(at.stop - at.start), list(map(len, lists[at])))
        u, v = rows[at][owners], np.concatenate(lists[at]).astype(np.int64)
        shared = neighbourhoods(u).multiply(neighbourhoods(v)).sum(axis=1) * (u != v)
        sizes = (graph.neighbor_counts[u] + 1.0) * (graph.neighbor_counts[v] + 1.0)
        return np.bincount(owners, shared / np.sqrt(sizes))

    return np.concatenate(run(sums, even_blocks(len(rows), 256)))
