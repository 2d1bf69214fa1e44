"""What all heads share: their labels, their inputs, their confidence, and the calls that users make."""

import copy
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Self, TypeAlias, cast, get_args

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from classifiers import scoring
from classifiers.explanation import Explanation, Reason, node_reasons
from classifiers.inputs import features_of
from classifiers.node_values import NodeValues
from classifiers.problem import Held, Problem
from graphzoom import Embedding, as_graph
from graphzoom.data import Form, Graph, as_targets
from graphzoom.errors import InputError, check_choice, check_integer, check_number
from graphzoom.linalg import fill_rows
from graphzoom.plugins import name_of
from graphzoom.runtime import FilePath, Seed, generator, progress, threads
from graphzoom.tasks.classification import (
    completed_vectors,
    decide,
    head_errors,
    joined_vectors,
    load_head,
    save_head,
    with_vectors,
    without_label_columns,
)

Predictor: TypeAlias = Callable[[], np.ndarray]  # gives the logits of all nodes
Explainer: TypeAlias = Callable[[np.ndarray], Iterator[list[Reason]]]  # gives the reasons for some classes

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
    score_ : accuracy, or micro-F1 for several labels, on held-out nodes; None if none could be held out
    n_held_out_ : how many those were
    temperature_ : what the logits are divided by, so that the probabilities suit the held-out nodes
    choices_ : what the head settled by itself
    """

    class_weight: str | None = None
    random_state: Seed = 0
    n_jobs: int | None = None
    verbose: bool = False
    reading_ = cast(Any, None)  # the options that the training graph was read with
    _file = None  # that the fitted attributes came from

    def check(self) -> None:
        """Refuse invalid settings, and a missing extra."""
        check_choice("class_weight", self.class_weight, (None, "balanced"))

    @property
    def storable(self) -> bool:
        """Whether `save` will work once it is fitted. A file can name only a registered head."""
        return name_of("head", type(self)) is not None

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
        validation : more labels, used to choose and score the model and never trained on. Without them
            the head holds some of `y` out.
        vectors : node vectors to use beside any features. The head keeps them, and places new nodes itself.
        check_columns : whether to leave out the columns of a node table that repeat the labels. Reading the
            graph with `labels` has done that already.
        """
        self._fit(graph, y, validation, vectors, check_columns)
        return self

    def _fit(
        self,
        graph: Any,
        y: Any,
        validation: Any = None,
        vectors: Embedding | None = None,
        check_columns: bool = True,
    ) -> Predictor:
        self.check()
        graph, rng = as_graph(graph), generator(self.random_state, "classification")
        if any(isinstance(labels, str | os.PathLike) for labels in (y, validation)):
            raise InputError("fit takes labels, not a path; call graphzoom.read_labels first")
        targets = as_targets(graph, y, validation)
        graph = without_label_columns(graph, targets) if check_columns else graph
        problem = Problem.of(targets, self.class_weight == "balanced", rng)
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)  # a fit that fails must not leave parts of two models
        self._file = None
        with threads(self.n_jobs), progress.shown(self.verbose):
            self.feature_encoding_, self.vectors_ = graph.feature_encoding, None
            self.reading_ = graph.reading
            if vectors is not None or graph.features is None:
                block = _embed(graph, rng) if vectors is None else joined_vectors(graph, vectors)
                self.vectors_ = NodeValues.of(graph, slice(None), block)
                graph = with_vectors(graph, block)
            predictor = self.solve(graph.shared(), problem, rng)
        self.form_: Form = targets.form
        self.classes_ = targets.classes
        return predictor

    def solve(self, graph: Graph, problem: Problem, rng: np.random.Generator) -> Predictor:
        """`fit` for checked input with features, as one head calls another."""
        self.multilabel_, self.n_features_in_ = problem.multilabel, features_of(graph).shape[1]
        self.n_classes_ = problem.y.shape[1]
        self.choices_: dict[str, Any] = {}
        held, predictor = self._learn_and_predict(graph, problem, rng)
        self.temperature_, self.score_, self.n_held_out_ = 1.0, None, 0
        if held is not None:
            if not np.isfinite(held.logits).all():
                raise InputError(f"{type(self).__name__} diverged; lower its learning_rate")
            self.temperature_, self.score_ = 1 / problem.calibrate(held)[0], problem.score(held)
            self.n_held_out_ = len(held.places)
        return predictor

    def checked_proba(self, graph: Graph) -> np.ndarray:
        """`predict_proba` for a checked graph with features."""
        return self._calibrated(self._logits(graph))

    def _calibrated(self, logits: np.ndarray) -> np.ndarray:
        """Turn logits into probabilities, in place."""
        factor, multilabel = np.float32(1 / self.temperature_), self.multilabel_
        return fill_rows(logits, lambda rows: scoring.to_probabilities(logits[rows] * factor, multilabel))

    def predict_proba(self, graph: Any) -> np.ndarray:
        """Return float32 (n, classes) probabilities, calibrated on the held-out nodes.

        The graph may be a grown or an unrelated one, if its features have the same columns.
        """
        with self._prepared(graph) as graph:
            return self.checked_proba(graph).reshape(graph.n_nodes, len(self.classes_))

    def predict(self, graph: Any) -> np.ndarray:
        """Return a class per node. If `y` had sets or was a matrix, return sets or a matrix.

        Those hold the most probable class, and all others with a probability above one half.
        """
        return self._classes_of(self.predict_proba(graph))

    def _classes_of(self, probabilities: np.ndarray) -> np.ndarray:
        if self.form_ == "single":
            return self.classes_[probabilities.argmax(axis=1)]
        chosen = decide(probabilities, True)
        if self.form_ == "matrix":
            return chosen
        return np.array([set(self.classes_[row].tolist()) for row in chosen], object)

    def fit_predict(self, graph: Any, y: Any, **options: Any) -> np.ndarray:
        """`fit`, then `predict` for the same graph, without propagating twice."""
        return self._classes_of(self.fit_predict_proba(graph, y, **options))

    def fit_predict_proba(self, graph: Any, y: Any, **options: Any) -> np.ndarray:
        """`fit`, then `predict_proba` for the same graph, without propagating twice."""
        predictor = self._fit(graph, y, **options)
        with threads(self.n_jobs), progress.shown(self.verbose), progress.task("predicting"):
            return self._calibrated(predictor())

    def explain(self, graph: Any, node: object, top: int = 10) -> Explanation:
        """Say what the class of the named node rests on: the `top` nodes, or each hop or input."""
        return self.explain_many(graph, [node], top)[0]

    def explain_many(self, graph: Any, nodes: Iterable[object], top: int = 10) -> list[Explanation]:
        """`explain` for several nodes, which share one prediction."""
        top, nodes = check_integer("top", top, 1), [nodes] if isinstance(nodes, str) else list(nodes)
        with self._prepared(graph) as graph:
            rows = graph.find(nodes)
            if not len(rows):
                return []
            if rows.min() < 0:
                raise InputError(f"there is no node named {str(nodes[rows.argmin()])!r}")
            logits, reasons = self._explainer(graph, rows, top)
            probabilities = self._calibrated(logits)
            columns = probabilities.argmax(axis=1)
            facts = (
                part.tolist()
                for part in (graph.nodes[rows], self.classes_[columns], probabilities.max(axis=1))
            )
            return list(map(Explanation, *facts, reasons(columns)))

    def save(self, path: FilePath) -> None:
        """Write the fitted head as arrays and JSON, whole or not at all."""
        check_is_fitted(self, "classes_")
        save_head(self._without_names(), path)

    def _without_names(self) -> Self:
        """A copy that holds no node names in clear."""
        head = copy.copy(self)
        for name, value in vars(self).items():
            if isinstance(value, NodeValues | Head):
                setattr(
                    head,
                    name,
                    value.without_names() if isinstance(value, NodeValues) else value._without_names(),
                )
        return head

    @classmethod
    def load(cls, path: FilePath, **settings: Any) -> Self:
        """Read a saved head. Your own `network` or `propagation` function must be given again."""
        head = load_head(path, **settings)
        if not isinstance(head, cls):
            raise InputError(f"{path} holds {type(head).__name__}, not {cls.__name__}; use Head.load")
        return head

    def check_loaded(self) -> None:
        """Refuse fitted attributes from a file that do not fit together."""
        check_choice("its form", self.form_, get_args(Form))
        check_number("its temperature", self.temperature_, 0, strict=True)
        if not isinstance(self.classes_, np.ndarray) or self.classes_.shape != (self.n_classes_,):
            raise ValueError("its classes do not fit its outputs")

    def _learn(self, graph: Graph, problem: Problem, rng: np.random.Generator) -> Held | None:
        """Set the fitted attributes, and return logits for the problem's held-out nodes."""
        raise NotImplementedError

    def _logits(self, graph: Graph) -> np.ndarray:
        """(n, classes) for every node."""
        raise NotImplementedError

    def _learn_and_predict(
        self, graph: Graph, problem: Problem, rng: np.random.Generator
    ) -> tuple[Held | None, Predictor]:
        """`_learn`, and a call for `_logits` of the same graph. An override may share work between them."""
        return self._learn(graph, problem, rng), partial(self._logits, graph)

    def _explainer(self, graph: Graph, rows: np.ndarray, top: int) -> tuple[np.ndarray, Explainer]:
        """The logits of `rows`, and a call for `_reasons`. Override this to share work between the two."""
        return self._logits(graph)[rows], lambda columns: self._reasons(graph, rows, columns, top)

    def _reasons(
        self, graph: Graph, rows: np.ndarray, columns: np.ndarray, top: int
    ) -> Iterator[list[Reason]]:
        """For each of the `rows`, why it has the class of its column."""
        for (weights, logits), column in zip(self._contributions(graph, rows), columns, strict=True):
            sources = np.flatnonzero(weights)
            centered = self._centered_logits(logits[sources])[:, column]
            yield node_reasons(graph.nodes[sources], weights[sources], centered, top)

    def _centered_logits(self, logits: np.ndarray) -> np.ndarray:
        """Calibrated logits, centred per node where the softmax ignores a shift."""
        logits = logits if self.multilabel_ else logits - logits.mean(axis=1, keepdims=True)
        return logits * np.float32(1 / self.temperature_)

    def _contributions(self, graph: Graph, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each row, weights (n,) and the nodes' own logits (n, classes), whose product is its logits."""
        raise InputError(f"{type(self).__name__} gives no explanations; appnp, pprgo, s2gc and gamlp do")

    @contextmanager
    def _prepared(self, given: Any) -> Iterator[Graph]:
        """The graph with the inputs that this head was fitted on."""
        check_is_fitted(self, "classes_")
        with head_errors(self), threads(self.n_jobs), progress.shown(self.verbose):
            graph = as_graph(given, feature_encoding=self.feature_encoding_, reading=self.reading_)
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
            yield graph.shared()


def _embed(graph: Graph, rng: np.random.Generator) -> np.ndarray:
    """GraphZoom's default vectors."""
    from graphzoom import GraphZoom

    return GraphZoom(random_state=int(rng.integers(2**31))).fit_transform(graph)
