"""The walks of one training run, made again whenever they are needed instead of being stored."""

from collections.abc import Iterator

import numpy as np

from embedders.word2vec.walks import Walker
from graphzoom.data import Graph
from graphzoom.runtime import kernel_seed


class Corpus:
    """`n_walks` walks of `length` nodes from each node that has an edge, in shuffled order."""

    def __init__(
        self, graph: Graph, n_walks: int, length: int, p: float, q: float, rng: np.random.Generator
    ) -> None:
        self.n_nodes, self.n_walks, self.length = graph.n_nodes, n_walks, length
        self._starts = np.flatnonzero(graph.neighbor_counts).astype(np.int32)
        self._walker, self._seed = Walker(graph, p, q), kernel_seed(rng)

    def __len__(self) -> int:
        return self.n_walks * len(self._starts)

    def batches(self, size: int) -> Iterator[np.ndarray]:
        """Yield the walks as (at most `size`, length) arrays. Every call gives the same walks."""
        rng, waiting, done = np.random.default_rng(self._seed), self._starts[:0], 0
        while done < len(self):
            count = min(size, len(self) - done)
            while len(waiting) < count:
                waiting = np.concatenate([waiting, rng.permutation(self._starts)])
            yield self._walker.walks(waiting[:count], self.length, self._seed, done)
            waiting, done = waiting[count:], done + count

    def counts(self) -> np.ndarray:
        """(n,) how often each node occurs."""
        counts = np.zeros(self.n_nodes, np.int64)
        for walks in self.batches(max(1 << 20, self.n_nodes) // self.length + 1):
            counts += np.bincount(walks.ravel(), minlength=self.n_nodes)
        return counts
