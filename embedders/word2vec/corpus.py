"""The walks of one training run, made again whenever they are needed instead of being stored."""

from collections.abc import Iterator

import numpy as np

from embedders.word2vec.walks import Walker
from graphzoom.data import Graph
from graphzoom.runtime import kernel_seed


class Corpus:
    """`n_walks` walks of `length` nodes from each node that can be left, shuffled. −1 pads short ones."""

    def __init__(
        self,
        graph: Graph,
        n_walks: int,
        length: int,
        p: float,
        q: float,
        rng: np.random.Generator,
        directed: bool = False,
    ) -> None:
        self.n_nodes, self.n_walks, self.length = graph.n_nodes, n_walks, length
        self._walker, self._seed = Walker(graph, p, q, directed), kernel_seed(rng)
        self._starts = self._walker.starts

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
            counts += np.bincount(walks.ravel() + 1, minlength=self.n_nodes + 1)[1:]
        return counts
