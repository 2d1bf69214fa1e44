"""Awkward generated graphs: weighted, directed, with text ids, two kinds of features and one huge hub."""

from functools import cached_property

import numpy as np
import scipy.sparse as sp

import graphzoom as gz

SIZES = {"tiny": 300, "medium": 20_000, "large": 300_000, "huge": 1_000_000}
_CLASSES = 6


class Sample:
    """Ten lines per node, in random order. A quarter of the nodes also point at one hub.

    Attributes
    ----------
    size : the key in `SIZES`
    names, classes : (n,) text ids, and a class per node that three edges in four follow
    sources, targets, weights : the lines. Ends are rows of `names`, and weights span four decades.
    known : `classes`, with -1 for all but 20 nodes a class or a hundredth of the nodes, whichever is more
    """

    def __init__(self, size, seed=0):
        self.size, self.n, self._seed = size, SIZES[size], seed
        rng, n = np.random.default_rng(seed), self.n
        self.names = np.array([f"u{number:x}" for number in rng.choice(1 << 30, n, replace=False).tolist()])
        places = rng.permutation(n)
        self.classes = np.empty(n, np.int64)
        self.classes[places] = np.arange(n) % _CLASSES
        first = rng.integers(n, size=10 * n)
        group = np.where(rng.random(10 * n) < 0.7, first, rng.integers(n, size=10 * n)) % _CLASSES
        second = group + _CLASSES * (n // _CLASSES * rng.random(10 * n) ** 2).astype(np.int64)
        ends = np.c_[
            np.array([first, second]), np.array([np.arange(1, n, 4), np.zeros(-(-(n - 1) // 4), int)])
        ]
        self.sources, self.targets = places[rng.permutation(ends[:, ends[0] != ends[1]], axis=1)]
        self.weights = np.round(10 ** rng.normal(0, 0.5, len(self.sources)).clip(-2, 2), 3)
        self.known = np.full(n, -1)
        shown = places[-max(20 * _CLASSES, n // 100) :]
        self.known[shown] = self.classes[shown]

    @cached_property
    def directed(self):
        return sp.csr_array((self.weights, (self.sources, self.targets)), shape=(self.n, self.n))

    @cached_property
    def adjacency(self):
        """What peers get: symmetric, in float32."""
        return self.directed.maximum(self.directed.T).astype(np.float32)

    @cached_property
    def dense(self):
        """(n, 64) noisy class centres."""
        rng = np.random.default_rng((self._seed, 1))
        centres = 0.2 * rng.standard_normal((_CLASSES, 64), np.float32)
        return centres[self.classes] + rng.standard_normal((self.n, 64), np.float32)

    @cached_property
    def sparse(self):
        """(n, 5000) counts of 20 words per node, a fifth of them from its class's vocabulary."""
        rng, rows = np.random.default_rng((self._seed, 2)), np.repeat(np.arange(self.n), 20)
        words = (4992 ** rng.random(len(rows))).astype(np.int64)
        words += np.where(rng.random(len(rows)) < 0.2, self.classes[rows] - words % _CLASSES, 0)
        return sp.csr_array((np.ones(len(rows), np.float32), (rows, words)), shape=(self.n, 5000))

    def graph(self, features=None):
        """A new `Graph`, with the features "dense" or "sparse", or none."""
        return gz.Graph(self.adjacency, features and getattr(self, features), self.names)

    def embedding(self):
        """The default's vectors without features, computed once."""
        return self._embedding

    @cached_property
    def _embedding(self):
        return gz.GraphZoom().fit(self.graph()).embedding_
