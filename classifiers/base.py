"""What all heads share: their labels, their inputs, their confidence, and the calls that users make."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self, get_args

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from classifiers import scoring
from classifiers.explanation import Explanation, Reason, node_reasons
from classifiers.inputs import features_of
from classifiers.problem import Held, Problem
from classifiers.saving import packed, unpacked
from classifiers.seen import Seen
from graphzoom import progress, registry
from graphzoom.classification.heads import HEAD_VERSION, load_head, without_answers
from graphzoom.classification.predictions import decide
from graphzoom.classification.reuse import reusing
from graphzoom.classification.targets import Form, as_targets
from graphzoom.classification.vectors import completed_vectors, joined_vectors, with_vectors
from graphzoom.convert import as_graph
from graphzoom.embedding import Embedding
from graphzoom.errors import InputError, check_choice, check_integer
from graphzoom.graph import Graph
from graphzoom.io.atomic import FilePath
from graphzoom.io.stored import blamed_file, write_state
from graphzoom.linalg.packed import fill_rows
from graphzoom.parallel import threads
from graphzoom.seeds import Seed, generator

# Writes the constructor that scikit-learn asks for, and leaves printing and comparing to it.
estimator = dataclass(kw_only=True, repr=False, eq=False)


@estimator
class Head(BaseEstimator):
    """Classifies nodes from the labels of a few. A graph without features is embedded first.

    Parameters
    ----------
    class_weight : "balanced" makes every class count alike, in training and in validation
    random_state : the seed
    n_jobs : threads; all cores by default. The result does not depend on it, except on torch.
    verbose : draw progress bars on standard error

    Attributes
    ----------
    classes_ : the classes of the training and validation labels, in the order of `predict_proba`
    score_ : accuracy, or micro-F1 for several labels, on held-out nodes; None if none could be spared
    n_held_out_ : how many those were
    choices_ : what the head settled by itself
    """

    class_weight: str | None = None
    random_state: Seed = 0
    n_jobs: int | None = None
    verbose: bool = False
    _file = None  # that the fitted attributes came from

    def check(self) -> None:
        """Refuse invalid settings, and a missing extra."""
        check_choice("class_weight", self.class_weight, (None, "balanced"))

    @property
    def storable(self) -> bool:
        """Whether `save` will work once it is fitted. A file can name only a registered head."""
        return registry.name_of("head", type(self)) is not None

    def fit(
        self,
        graph: Any,
        y: Any,
        validation: Any = None,
        vectors: Embedding | None = None,
        check_columns: bool = True,
    ) -> Self:
        """Learn from whatever `as_graph` takes.

        Parameters
        ----------
        y : integers in row order with -1 for none; an indicator matrix; a mapping or Series from node name
            to a class or a set of classes; or `Labels`, whose first split is followed
        validation : more labels, which only judge. Without them the head holds some of `y` out.
        vectors : node vectors to use beside any features. The head keeps them, and places new nodes itself.
        check_columns : whether to leave out the columns of a node table that repeat the labels. Reading the
            graph with `labels` has done that already.
        """
        self.check()
        graph, rng = as_graph(graph), generator(self.random_state, "classification")
        if any(isinstance(labels, str | os.PathLike) for labels in (y, validation)):
            raise InputError("fit takes labels, not a path; call graphzoom.read_labels first")
        targets = as_targets(graph, y, validation)
        graph = without_answers(graph, targets) if check_columns else graph
        problem = Problem.of(targets, self.class_weight == "balanced", rng)
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)  # a fit that fails must not leave parts of two models
        self._file = None
        with threads(self.n_jobs), progress.shown(self.verbose):
            self.feature_encoding_, self.vectors_ = graph.feature_encoding, None
            if vectors is not None or graph.features is None:
                block = _embed(graph, rng) if vectors is None else joined_vectors(graph, vectors)
                self.vectors_ = Seen.of(graph, slice(None), block)
                graph = with_vectors(graph, block)
            self.solve(graph, problem, rng)
        self.form_: Form = targets.form
        self.classes_ = targets.classes
        return self

    def solve(self, graph: Graph, problem: Problem, rng: np.random.Generator) -> Held | None:
        """`fit` for checked input with features, as one head calls another. Return calibrated logits."""
        self.multilabel_, self.n_features_in_ = problem.multilabel, features_of(graph).shape[1]
        self.n_classes_ = problem.y.shape[1]
        self.choices_: dict[str, Any] = {}
        held = self._learn(graph, problem, rng)
        if held is None:
            self.sharpness_, self.score_, self.n_held_out_ = 1.0, None, 0
            return None
        if not np.isfinite(held.logits).all():
            raise InputError(f"{type(self).__name__} diverged; lower its learning_rate")
        self.sharpness_, self.score_ = problem.calibrate(held)[0], problem.score(held)
        self.n_held_out_ = len(held.places)
        return Held(held.places, held.logits * np.float32(self.sharpness_))

    def chances(self, graph: Graph) -> np.ndarray:
        """`predict_proba` for a checked graph with features."""
        logits, factor, multilabel = self._logits(graph), np.float32(self.sharpness_), self.multilabel_
        return fill_rows(logits, lambda rows: scoring.probabilities(logits[rows] * factor, multilabel))

    def predict_proba(self, graph: Any) -> np.ndarray:
        """Return float32 (n, classes) probabilities, calibrated on the held-out nodes.

        The graph may be a grown or an unrelated one, if its features have the same columns.
        """
        with self._prepared(graph) as graph:
            return self.chances(graph).reshape(graph.n_nodes, len(self.classes_))

    def predict(self, graph: Any) -> np.ndarray:
        """Return a class per node. If `y` had sets or was a matrix, return sets or a matrix.

        Those hold the most probable class, and all others with a probability above one half.
        """
        chances = self.predict_proba(graph)
        if self.form_ == "single":
            return self.classes_[chances.argmax(axis=1)]
        chosen = decide(chances, True)
        if self.form_ == "matrix":
            return chosen
        return np.array([set(self.classes_[row].tolist()) for row in chosen], object)

    def fit_predict(self, graph: Any, y: Any, **options: Any) -> np.ndarray:
        """`fit`, then `predict` for the same graph, without propagating twice."""
        graph = as_graph(graph)
        with reusing():
            return self.fit(graph, y, **options).predict(graph)

    def explain(self, graph: Any, node: object, top: int = 10) -> Explanation:
        """Say what the class of the named node rests on: the `top` nodes, or each hop or input."""
        return self.explain_many(graph, [node], top)[0]

    def explain_many(self, graph: Any, nodes: Iterable[object], top: int = 10) -> list[Explanation]:
        """`explain` for several nodes, which share one prediction."""
        top, nodes = check_integer("top", top, 1), [nodes] if isinstance(nodes, str) else list(nodes)
        with reusing(), self._prepared(graph) as graph:
            rows = graph.find(nodes)
            if not len(rows):
                return []
            if rows.min() < 0:
                raise InputError(f"there is no node named {str(nodes[rows.argmin()])!r}")
            chances = self.chances(graph)[rows]
            columns = chances.argmax(axis=1)
            facts = (
                part.tolist() for part in (graph.nodes[rows], self.classes_[columns], chances.max(axis=1))
            )
            return list(map(Explanation, *facts, self._reasons(graph, rows, columns, top)))

    def save(self, path: FilePath) -> None:
        """Write the fitted head as arrays and JSON, whole or not at all."""
        check_is_fitted(self, "classes_")
        write_state(path, "head", HEAD_VERSION, packed(self))

    @classmethod
    def load(cls, path: FilePath, **settings: Any) -> Self:
        """Read a saved head. Your own `network` or `propagation` function must be given again."""
        head = load_head(path, **settings)
        if not isinstance(head, cls):
            raise InputError(f"{path} holds {type(head).__name__}, not {cls.__name__}; use Head.load")
        return head

    @staticmethod
    def from_state(state: Any, settings: dict[str, Any]) -> "Head":
        """The head that `save` wrote."""
        head = unpacked(state, settings)
        check_choice("its form", head.form_, get_args(Form))
        if not isinstance(head.classes_, np.ndarray) or head.classes_.shape != (head.n_classes_,):
            raise ValueError("its classes do not fit its outputs")
        return head

    def _learn(self, graph: Graph, problem: Problem, rng: np.random.Generator) -> Held | None:
        """Set the fitted attributes, and return logits for the problem's held-out nodes."""
        raise NotImplementedError

    def _logits(self, graph: Graph) -> np.ndarray:
        """(n, classes) for every node."""
        raise NotImplementedError

    def _reasons(
        self, graph: Graph, rows: np.ndarray, columns: np.ndarray, top: int
    ) -> Iterator[list[Reason]]:
        """For each of the `rows`, why it has the class of its column."""
        for (weights, logits), column in zip(self._votes(graph, rows), columns, strict=True):
            voters = np.flatnonzero(weights)
            leans = self._leans(logits[voters])[:, column]
            yield node_reasons(graph.nodes[voters], weights[voters], leans, top)

    def _leans(self, logits: np.ndarray) -> np.ndarray:
        """Calibrated logits, without what all classes share where the softmax ignores that."""
        logits = logits if self.multilabel_ else logits - logits.mean(axis=1, keepdims=True)
        return logits * np.float32(self.sharpness_)

    def _votes(self, graph: Graph, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each row, weights (n,) and the nodes' own logits (n, classes), whose product is its logits."""
        raise InputError(f"{type(self).__name__} gives no explanations; appnp, pprgo, s2gc and gamlp do")

    @contextmanager
    def _prepared(self, given: Any) -> Iterator[Graph]:
        """The graph with the inputs that this head was fitted on."""
        check_is_fitted(self, "classes_")
        with blamed_file(self._file), threads(self.n_jobs), progress.shown(self.verbose):
            graph = as_graph(given, feature_encoding=self.feature_encoding_)
            wanted = self.n_features_in_ - (0 if self.vectors_ is None else self.vectors_.values.shape[1])
            found = 0 if graph.features is None else graph.features.shape[1]
            if wanted and found != wanted:
                raise InputError(f"the head was fitted on {wanted:,} features, but this graph has {found:,}")
            if self.vectors_ is not None:
                rows, known = self.vectors_.find(graph)
                if not len(rows):
                    raise InputError(
                        "the head was fitted on the node vectors of one graph, which mean nothing on this "
                        "unrelated one; fit again, or fit on features alone"
                    )
                graph = graph.with_features(None) if found and not wanted else graph
                graph = with_vectors(graph, completed_vectors(graph, rows, known))
            yield graph


def _embed(graph: Graph, rng: np.random.Generator) -> np.ndarray:
    """GraphZoom's default vectors."""
    from graphzoom.pipeline import GraphZoom

    return GraphZoom(random_state=int(rng.integers(2**31))).fit_transform(graph)
