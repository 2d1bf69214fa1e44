"""The head that suggests links."""

import copy
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from classifiers.recommender.candidates import SUMS
from classifiers.recommender.content import Content
from classifiers.recommender.explanation import LinkExplanation
from classifiers.recommender.index import Index
from classifiers.recommender.serving import Server
from classifiers.recommender.settings import RecommenderSettings
from classifiers.recommender.sources import TABLES, LinkSources
from classifiers.recommender.training import learn
from graphzoom import as_graph
from graphzoom.data import NameOrder
from graphzoom.errors import InputError, check_integer, check_number
from graphzoom.runtime import (
    FilePath,
    Seed,
    check_capacity,
    generator,
    progress,
    threads,
)
from graphzoom.tasks.classification import head_errors, load_head, save_head
from graphzoom.tasks.recommendation import (
    Suggestions,
    is_one_name,
    of_type,
    pair_rows,
    query_rows,
    top_k_scores,
    wanted_links,
)

_LINKS_PER_SUGGESTION = 3  # that `explain` names, unless it is asked about one suggestion


class Recommender(BaseEstimator):
    """Suggests new links. Short walks and the vectors find candidates, and a small network ranks them.

    It learns from links that it hides from the graph: the latest if the graph has times, else random ones.
    Direction, weights, times, node types and features are used as far as they help to find those.

    Parameters
    ----------
    random_state : the seed
    n_jobs : threads; all cores by default. The result does not depend on it.
    verbose : draw progress bars on standard error

    Attributes
    ----------
    recalls_ : the share of the hidden links among the top 20 of the "network" and of "popularity", for nodes
        that did not train. Empty on a tiny graph.
    choices_ : what it read from the graph, and which of those two it ranks by
    """

    _file = None  # that the fitted attributes came from
    _server: Server | None = None  # with the graph that it serves; it is not saved

    def __init__(self, *, random_state: Seed = 0, n_jobs: int | None = None, verbose: bool = False) -> None:
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, graph: Any, y: None = None) -> Self:
        """Learn from whatever `as_graph` takes, and serve that graph. `y` is ignored."""
        graph, seed = as_graph(graph), int(generator(self.random_state, "classification").integers(2**31))
        if not graph.n_edges:
            raise InputError("the graph has no edges, so there is nothing to learn links from")
        sources, settings = LinkSources.of(graph), RecommenderSettings().for_size(graph.n_edges)
        n = graph.n_nodes
        check_capacity(1000.0 * n + 40 * graph.n_edges, f"recommending among {n:,} nodes", resident=200 * n)
        with threads(self.n_jobs), progress.shown(self.verbose):
            ordered = (order := NameOrder(graph)).graph
            content = Content.of(ordered, sources, settings, seed)
            if content is not None and content.is_unrelated_to(ordered, seed):
                sources, content = sources.without("features"), None
            learned = learn(ordered, sources, content, settings, seed)
            index = Index.of(ordered, sources, content, settings, seed)
        self._server = Server(order, index, learned.walks, learned.ranker, settings)
        self.sources_, self.settings_, self.seed_, self._file = sources, settings, seed, None
        self.walks_, self.ranker_, self.recalls_ = learned.walks, learned.ranker, learned.recalls
        self.choices_ = {
            "sources": ", ".join(sources.names),
            "ranking": "popularity" if learned.by_popularity else "network",
        }
        self.reading_, self.feature_encoding_ = graph.reading, graph.feature_encoding
        return self

    def update(self, graph: Any) -> Self:
        """Return a recommender with the same weights that serves another graph, such as a grown one."""
        other = copy.copy(self)
        with self._serving(graph) as other._server:
            return other

    def recommend(
        self,
        nodes: Any = None,
        k: int = 10,
        *,
        graph: Any = None,
        query_type: str | None = None,
        node_type: str | None = None,
        among: Iterable[object] | None = None,
        reciprocal: bool = True,
    ) -> Any:
        """Find the `k` best nodes to link to, among those that are not linked yet.

        One name gives a list of (name, score), best first. A list of names, or None for all nodes, gives
        `Matches`, as `Embedding.most_similar` does.

        Parameters
        ----------
        graph : another graph to serve for this call; see `update`
        query_type : suggest only to the nodes of this type
        node_type : suggest only nodes of this type. Without it, a node gets any type that its own links to.
        among : suggest only these nodes
        reciprocal : on a directed graph, whether to suggest nodes that link to the node already
        """
        k = check_integer("k", k, 1)
        with self._serving(graph) as server:
            graph = server.graph
            queries, offered = query_rows(graph, nodes, query_type), None
            if node_type is not None or among is not None:
                offered = np.zeros(graph.n_nodes, bool)
                offered[query_rows(graph, among)] = True
                offered &= of_type(graph, "node_type (--type)", node_type)
            rows, scores = server.best(queries, k, offered, reciprocal)
        found = Suggestions(graph.nodes, queries, rows, scores, graph.node_types)
        return found[found.nodes[0]] if is_one_name(graph, nodes) else found

    def score_pairs(self, pairs: Any, *, graph: Any = None) -> np.ndarray:
        """Return the score, from 0 to 1, that `recommend` gives to the second node of each pair of names."""
        with self._serving(graph) as server:
            return server.scores(pair_rows(server.graph, pairs))

    def score(self, graph: Any, y: Any, k: int = 20) -> float:
        """Return the recall of the top `k` for `y`, pairs of names that are links missing from `graph`."""
        k = check_integer("k", k, 1)
        with self._serving(graph) as server:
            queries, wanted = wanted_links(pair_rows(server.graph, y), server.graph.n_nodes)
            if not len(queries):
                raise InputError("y has no pairs")
            return top_k_scores(server.best(queries, k)[0], wanted, k)["recall"]

    def explain(self, graph: Any, node: object, top: int = 10, *, match: object = None) -> LinkExplanation:
        """Name the known links behind the node's `top` suggestions, or the `top` links behind one `match`."""
        if match is None:
            return self.explain_many(graph, [node], top)[0]
        with self._serving(graph) as server:
            ((u, v),) = pair_rows(server.graph, [(node, match)])
            return server.explanation(u, np.array([v]), check_integer("top", top, 1))

    def explain_many(self, graph: Any, nodes: Iterable[object], top: int = 10) -> list[LinkExplanation]:
        """`explain` for several nodes."""
        with self._serving(graph) as server:
            queries = query_rows(server.graph, nodes)
            best = server.best(queries, check_integer("top", top, 1))[0]
            return [
                server.explanation(u, row[row >= 0], _LINKS_PER_SUGGESTION)
                for u, row in zip(queries, best, strict=True)
            ]

    def save(self, path: FilePath) -> None:
        """Write what was learned as arrays and JSON, whole or not at all. The graph is not in the file."""
        check_is_fitted(self, "ranker_")
        save_head(self, path, "recommender")

    @classmethod
    def load(cls, path: FilePath, graph: Any = None, **settings: Any) -> Self:
        """Read a saved recommender, and let it serve `graph`."""
        head = load_head(path, **settings)
        if not isinstance(head, cls):
            raise InputError(f"{path} holds {type(head).__name__}, not {cls.__name__}; use Head.load")
        return head if graph is None else head.update(graph)

    def check(self) -> None:
        """Refuse invalid settings."""
        generator(self.random_state, "classification")

    def check_loaded(self) -> None:
        """Refuse fitted attributes from a file that do not fit together. Kernels do not check bounds."""
        steps, weights = self.walks_
        known = {tuple(map(TABLES.index, walk)) for walk in self.sources_.walks}
        if steps.dtype != np.int64 or steps.shape[1:] != (2,) or not set(map(tuple, steps.tolist())) <= known:
            raise ValueError("its walks do not fit its sources")
        if weights.dtype != np.float32 or weights.shape != (len(steps) + 1, SUMS) or not weights.min() >= 0:
            raise ValueError("its walks do not fit their weights")
        if not all(np.isfinite(part).all() for part in (weights, *self.ranker_)):
            raise ValueError("its weights are not finite")
        for name, default in RecommenderSettings()._asdict().items():
            if isinstance(default, int):
                check_integer(f"its {name}", getattr(self.settings_, name), 1, 1 << 16)
        for half_life in self.settings_.half_lives:
            check_number("its half-life", half_life, 0, strict=True)

    @contextmanager
    def _serving(self, given: Any) -> Iterator[Server]:
        """The server of the given graph, or this head's own."""
        check_is_fitted(self, "ranker_")
        with head_errors(self), threads(self.n_jobs), progress.shown(self.verbose):
            if self._server is not None and (given is None or given is self._server.graph):
                yield self._server
                return
            if given is None:
                raise InputError("a saved recommender holds no graph; give one, as in load(path, graph)")
            graph = as_graph(given, feature_encoding=self.feature_encoding_, reading=self.reading_)
            self.sources_.check(graph)
            ordered = (order := NameOrder(graph.with_direction("direction" in self.sources_.names))).graph
            content = Content.of(ordered, self.sources_, self.settings_, self.seed_)
            index = Index.of(ordered, self.sources_, content, self.settings_, self.seed_)
            yield Server(order, index, self.walks_, self.ranker_, self.settings_)
