"""DeepWalk and node2vec: skip-gram on random walks."""

from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator

from embedders.word2vec import gensim_trainer, skipgram
from embedders.word2vec.corpus import Corpus
from graphzoom.data import Graph
from graphzoom.errors import InputError, check_choice, check_integer, check_number, require_extra
from graphzoom.linalg import random_block

_LONGEST_WALK = 10_000  # gensim cuts longer sentences in silence


# As dataclasses, the two share one list of settings. Printing and equality stay scikit-learn's.
@dataclass(kw_only=True, repr=False, eq=False)
class DeepWalk(BaseEstimator):
    """Skip-gram on weighted random walks (Perozzi, Al-Rfou, Skiena, KDD 2014).

    Features are not used. An isolated node gets a zero vector.

    Parameters
    ----------
    n_walks : walks from each node
    walk_length : nodes in a walk
    window : the largest distance between a node and its context
    negatives : negative samples for each pair
    epochs : passes over the walks
    learning_rate : the first SGD rate; it falls linearly to 1e-4
    subsample : τ; a node of frequency φ is kept with probability √(τ/φ) + τ/φ. It is raised to 1/n
        on small graphs; 0 keeps all.
    trainer : "numba", or "gensim", which is slower and repeats its bits only on one thread
    hierarchical_softmax : train one on top of the negatives; needs `trainer="gensim"`
    directed : on a directed graph, follow the arcs, and stop where none leaves. Walks that end early
        need a larger `n_walks`.
    """

    n_walks: int = 10
    walk_length: int = 80
    window: int = 10
    negatives: int = 5
    epochs: int = 1
    learning_rate: float = 0.025
    subsample: float = 1e-3
    trainer: str = "numba"
    hierarchical_softmax: bool = False
    directed: bool = False

    p = q = 1.0

    def check(self) -> None:
        """Refuse invalid settings."""
        check_integer("n_walks", self.n_walks, 1)
        check_integer("epochs", self.epochs, 0)
        for name in ("p", "q", "learning_rate"):
            check_number(name, getattr(self, name), 0, strict=True)
        check_integer("walk_length", self.walk_length, 2, _LONGEST_WALK)
        check_integer("window", self.window, 1, _LONGEST_WALK)
        check_integer("negatives", self.negatives, 0 if self.hierarchical_softmax else 1, 1000)
        if check_number("subsample", self.subsample, 0) >= 1:
            raise InputError(f"subsample is a frequency and must be below 1, not {self.subsample!r}")
        check_choice("trainer", self.trainer, ("numba", "gensim"))
        check_choice("hierarchical_softmax", self.hierarchical_softmax, (False, True))
        check_choice("directed", self.directed, (False, True))
        if self.trainer == "gensim":
            require_extra("gensim", "trainer='gensim'")
        elif self.hierarchical_softmax:
            raise InputError("hierarchical_softmax needs trainer='gensim'")

    def embed(self, graph: Graph, n_components: int, rng: np.random.Generator) -> np.ndarray:
        """Return (n, n_components) vectors."""
        vectors = random_block(graph.n_nodes, n_components, rng)
        vectors *= np.float32(1 / n_components)
        # A component that was coarsened to one node keeps its random start, which tells it from the others.
        vectors[graph.volumes == 0] = 0
        return self._train(graph, vectors, np.zeros_like(vectors), rng)

    def warm_start(
        self, graph: Graph, vectors: np.ndarray, parents: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Train on from `vectors` (n, e), which node u copied from row `parents[u]` of the last result."""
        contexts = getattr(self, "contexts_", None)
        if contexts is None or contexts.shape != (parents.max() + 1, vectors.shape[1]):
            return self._train(graph, vectors, np.zeros_like(vectors), rng)  # the vectors came from elsewhere
        return self._train(graph, vectors, contexts[parents], rng)

    def _train(
        self, graph: Graph, vectors: np.ndarray, contexts: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        self.check()
        self.contexts_ = contexts
        if not graph.n_edges or not self.epochs:
            return vectors
        corpus = Corpus(graph, self.n_walks, self.walk_length, self.p, self.q, rng, self.directed)
        # On a small graph every node is frequent, and a fixed τ would throw most of the corpus away.
        subsample = self.subsample and max(self.subsample, 1 / graph.n_linked)
        settings = skipgram.Settings(
            self.window, self.negatives, self.epochs, self.learning_rate, float(subsample)
        )
        if self.trainer == "gensim":
            gensim_trainer.train(corpus, vectors, contexts, settings, rng, self.hierarchical_softmax)
        else:
            skipgram.train(corpus, vectors, contexts, settings, rng)
        return vectors


@dataclass(repr=False, eq=False)
class Node2Vec(DeepWalk):
    """Skip-gram on exact second-order walks (Grover and Leskovec, KDD 2016).

    Parameters
    ----------
    p : stepping straight back is 1/p times as likely
    q : stepping to a node that is not next to the previous one is 1/q times as likely

    The others are those of `DeepWalk`.
    """

    p: float = 1.0
    q: float = 1.0
