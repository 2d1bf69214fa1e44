"""What classifiers and regressors share: their inputs, their fit, explanations and saving."""

import copy
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Self, TypeAlias, cast, get_args

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from classifiers.explanation import Explanation, Grounds, Reason, node_reasons
from classifiers.inputs import features_of
from classifiers.node_values import NodeValues
from classifiers.objectives import OBJECTIVES, Objective
from classifiers.problem import Held, Problem
from graphzoom import Embedding, as_graph
from graphzoom.data import Form, Graph, NameOrder, Targets
from graphzoom.errors import InputError, check_choice, check_integer, check_number
from graphzoom.linalg import fill_rows
from graphzoom.plugins import name_of
from graphzoom.runtime import FilePath, Seed, generator, progress, threads
from graphzoom.tasks.classification import (
    completed_vectors,
    head_errors,
    joined_vectors,
    load_head,
    save_head,
    with_vectors,
    without_label_columns,
)

Predictor: TypeAlias = Callable[[], np.ndarray]  # gives the logits of all nodes
Explainer: TypeAlias = Callable[[np.ndarray], Iterator[Grounds]]  # gives the grounds for some classes

_PHRASES = {
    "epochs": "to stop after {} epochs",
    "scale": "to learn on a {} scale, since the targets are skewed",
    "threshold": "to predict the rarer class from a probability of {}",
}

# Writes the constructor that scikit-learn asks for, and leaves printing and comparing to it.
estimator = dataclass(kw_only=True, repr=False, eq=False)


@estimator
class Learner(BaseEstimator):
    """Learns logits for every node from the targets of some. A graph without features is embedded first.

    Parameters
    ----------
    random_state : the seed
    n_jobs : threads; all cores by default. The result does not depend on it, except on torch.
    verbose : draw progress bars on standard error

    Attributes
    ----------
    score_ : accuracy, micro-F1 for several labels or R² for numbers, on held-out nodes; None without any
    n_held_out_ : how many those were
    temperature_ : what the logits are divided by, so that the probabilities suit the held-out nodes
    choices_ : what the head settled by itself
    """

    random_state: Seed = 0
    n_jobs: int | None = None
    verbose: bool = False
    reading_ = cast(Any, None)  # the options that the training graph was read with
    held_out_ = cast(Any, None)  # the targets and the predictions of the held-out nodes
    _kind = "head"  # in the registry
    _file = None  # that the fitted attributes came from

    def check(self) -> None:
        """Refuse invalid settings, and a missing extra."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.sparse = True
        return tags

    @property
    def objective(self) -> Objective:
        """What the head was fitted to minimise."""
        return OBJECTIVES[self.objective_]

    @property
    def storable(self) -> bool:
        """Whether `save` will work once it is fitted. A file can name only a registered head."""
        return name_of(self._kind, type(self)) is not None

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
        y : an array in row order, a mapping or Series by node name, or what `read_labels` or `read_targets`
            returns, whose first split is followed. Classes in an array are integers with -1 for none, or an
            indicator matrix; by name, a node may have a set of them. An unknown number is NaN.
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
    ) -> Callable[[], np.ndarray]:
        """Fit, and return a call for `_outputs` of the same graph that does not propagate again."""
        self.check()
        graph, rng = as_graph(graph), generator(self.random_state, "classification")
        if any(isinstance(labels, str | os.PathLike) for labels in (y, validation)):
            raise InputError("fit takes labels, not a path; call graphzoom.read_labels or read_targets first")
        targets = self._targets(graph, y, validation)
        graph = without_label_columns(graph, targets) if check_columns else graph
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)  # a fit that fails must not leave parts of two models
        self._file = None
        with self._running():
            self.feature_encoding_, self.vectors_, self.reading_ = graph.feature_encoding, None, graph.reading
            order = self._order(graph)
            graph, moved = order.graph, targets.moved(order.restored(np.arange(graph.n_nodes)))
            problem = self._problem(moved, rng)
            if vectors is not None or graph.features is None:
                block = _embed(graph, rng) if vectors is None else joined_vectors(graph, vectors)
                self.vectors_ = NodeValues.of(graph, slice(None), block)
                graph = with_vectors(graph, block)
            held, predictor = self.solve(graph.shared(), problem, rng)
            self._finish(moved, held, lambda: self._calibrated(predictor()))

        def outputs() -> np.ndarray:
            with self._running(), progress.task("predicting"):
                return order.restored(self._calibrated(predictor()))

        self.form_: Form = targets.form
        return outputs

    def solve(
        self, graph: Graph, problem: Problem, rng: np.random.Generator
    ) -> tuple[Held | None, Predictor]:
        """`fit` for checked input with features, as one head calls another."""
        self.objective_: str = problem.objective.name
        self.n_features_in_, self.n_classes_ = features_of(graph).shape[1], problem.y.shape[1]
        self.choices_: dict[str, Any] = {}
        held, predictor = self._learn_and_predict(graph, problem, rng)
        self.temperature_, self.score_, self.n_held_out_ = 1.0, None, 0
        if held is not None:
            if not np.isfinite(held.logits).all():
                raise InputError(f"{type(self).__name__} diverged; lower its learning_rate")
            self.temperature_, self.score_ = 1 / problem.calibrate(held)[0], problem.score(held)
            self.n_held_out_ = len(held.places)
        return held, predictor

    def _outputs(self, graph: Any) -> np.ndarray:
        """(n, c) probabilities, or standardised numbers, in the order of the given graph."""
        with self._prepared(graph) as (graph, order):
            return order.restored(self._calibrated(self._logits(graph)))

    def _calibrated(self, logits: np.ndarray) -> np.ndarray:
        """Turn logits into outputs, in place."""
        factor, expected = np.float32(1 / self.temperature_), self.objective.expected
        return fill_rows(logits, lambda rows: expected(logits[rows] * factor))

    def explain(self, graph: Any, node: object, top: int = 10) -> Explanation:
        """Say what the prediction for the named node rests on: the `top` columns, edges, nodes or hops."""
        return self.explain_many(graph, [node], top)[0]

    def explain_many(self, graph: Any, nodes: Iterable[object], top: int = 10) -> list[Explanation]:
        """`explain` for several nodes, which share one prediction."""
        top, nodes = check_integer("top", top, 1), [nodes] if isinstance(nodes, str) else list(nodes)
        with self._prepared(graph) as (graph, _):
            rows = graph.find(nodes)
            if not len(rows):
                return []
            if rows.min() < 0:
                raise InputError(f"there is no node named {str(nodes[rows.argmin()])!r}")
            logits, explainer = self._explainer(graph, rows, top)
            columns, predictions, confidences = self._verdicts(self._calibrated(logits))
            facts = zip(graph.nodes[rows].tolist(), predictions, confidences, explainer(columns), strict=True)
            return [
                Explanation(node, value, confidence, *grounds) for node, value, confidence, grounds in facts
            ]

    def describe(self) -> str:
        """`choices_` as a sentence, or "" if the head had nothing to choose."""
        phrases = self._phrases(self.choices_)
        return f"{type(self).__name__} chose {'; '.join(phrases)}." if phrases else ""

    def _phrases(self, choices: dict[str, Any]) -> list[str]:
        return [
            _PHRASES.get(name, name.replace("_", " ") + " = {}").format(value)
            for name, value in choices.items()
        ]

    def save(self, path: FilePath) -> None:
        """Write the fitted head as arrays and JSON, whole or not at all."""
        check_is_fitted(self, "form_")
        save_head(self._without_names(), path, self._kind)

    def _without_names(self) -> Self:
        """A copy that holds no node names in clear, and no labels that prediction does not need."""
        head = copy.copy(self)
        head.held_out_ = None
        for name, value in vars(self).items():
            if isinstance(value, NodeValues):
                setattr(head, name, value.without_names())
            elif isinstance(value, Learner):
                setattr(head, name, value._without_names())
        return head

    @classmethod
    def load(cls, path: FilePath, **settings: Any) -> Self:
        """Read a saved head. Your own `network` or `propagation` function must be given again."""
        head = load_head(path, **settings)
        if not isinstance(head, cls):
            raise InputError(f"{path} holds {type(head).__name__}, not {cls.__name__}; use gz.load_head")
        return head

    def check_loaded(self) -> None:
        """Refuse fitted attributes from a file that do not fit together."""
        check_choice("its form", self.form_, get_args(Form))
        check_choice("its objective", self.objective_, OBJECTIVES)
        check_number("its temperature", self.temperature_, 0, strict=True)

    # Classifiers and regressors differ in these five methods.

    def _targets(self, graph: Graph, y: Any, validation: Any) -> Targets:
        """The user's targets, checked."""
        raise NotImplementedError

    def _problem(self, targets: Targets, rng: np.random.Generator) -> Problem:
        raise NotImplementedError

    def _finish(self, targets: Targets, held: Held | None, outputs: Callable[[], np.ndarray]) -> None:
        """Settle what follows from the held-out logits, or from the `outputs` of all nodes."""
        raise NotImplementedError

    def _verdicts(self, outputs: np.ndarray) -> tuple[np.ndarray, list[Any], list[Any]]:
        """For each row, the column to explain, the prediction, and the confidence in it."""
        raise NotImplementedError

    def _label_of(self, y: np.ndarray) -> Any:
        """A row of a problem's `y` as the user would write it."""
        raise NotImplementedError

    # A method fills in `_learn` and `_logits`, and may override the rest.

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
        return self._logits(graph)[rows], lambda columns: (
            Grounds(reasons, [], []) for reasons in self._reasons(graph, rows, columns, top)
        )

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
        return self.objective.centered(logits) * np.float32(1 / self.temperature_)

    def _contributions(self, graph: Graph, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each row, weights (n,) and the nodes' own logits (n, classes), whose product is its logits."""
        raise InputError(f"{type(self).__name__} gives no explanations; auto, appnp, pprgo and s2gc do")

    @property
    def _needs_given_order(self) -> bool:
        """Whether a setting, such as a matrix, refers to the rows of the graph as the user gave it."""
        return False

    def _order(self, graph: Graph) -> NameOrder:
        """Heads work in the order of the names, so that the order of a file's lines changes nothing."""
        order = NameOrder(graph)
        if self._needs_given_order:
            order.rows = None
        return order

    def _read(self, given: Any) -> Graph:
        """The graph, read and encoded as the training graph was."""
        check_is_fitted(self, "form_")
        with head_errors(self), self._running():
            return as_graph(given, feature_encoding=self.feature_encoding_, reading=self.reading_)

    @contextmanager
    def _running(self) -> Iterator[None]:
        with threads(self.n_jobs), progress.shown(self.verbose):
            yield

    @contextmanager
    def _prepared(self, given: Any) -> Iterator[tuple[Graph, NameOrder]]:
        """The graph with the inputs that this head was fitted on, and the way back to the given order."""
        graph = self._read(given)
        with head_errors(self), self._running():
            wanted = self.n_features_in_ - (0 if self.vectors_ is None else self.vectors_.values.shape[1])
            found = 0 if graph.features is None else graph.features.shape[1]
            if wanted and found != wanted:
                raise InputError(f"the head was fitted on {wanted:,} features, but this graph has {found:,}")
            order = self._order(graph.with_features(None) if found and not wanted else graph)
            graph = order.graph
            if self.vectors_ is not None:
                rows, known = self.vectors_.find(graph)
                if not len(rows):
                    raise InputError(
                        "the head was fitted on the node vectors of one graph, which mean nothing on this "
                        "unrelated one; fit again, or fit on features alone"
                    )
                graph = with_vectors(graph, completed_vectors(graph, rows, known))
            yield graph.shared(), order


def _embed(graph: Graph, rng: np.random.Generator) -> np.ndarray:
    """GraphZoom's default vectors."""
    from graphzoom import GraphZoom

    return GraphZoom(random_state=int(rng.integers(2**31))).fit(graph).embedding_.vectors
