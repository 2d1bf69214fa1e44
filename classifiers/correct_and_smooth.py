"""Correct and Smooth: spread a base model's errors over the graph, and then the labels themselves."""

import copy
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator, clone
from sklearn.multioutput import MultiOutputClassifier
from sklearn.utils import get_tags

from classifiers.base import Head, estimator
from classifiers.inputs import features_of, fit_scaler
from classifiers.node_values import NodeValues
from classifiers.problem import Held, Problem
from graphzoom.data import Graph
from graphzoom.errors import InputError, check_choice, check_integer, check_number
from graphzoom.linalg import UNIT_LENGTH, Matrix, dense, padded, product, with_data
from graphzoom.plugins import part_errors
from graphzoom.propagation import NORMALIZATIONS, transition
from graphzoom.runtime import even_blocks
from graphzoom.tasks.classification import checked_probabilities, resolve_head

_LARGEST_FACTOR = 1000
_CELLS_AT_ONCE = 1 << 24


@estimator
class CorrectAndSmooth(Head):
    """Correct and Smooth (Huang et al., ICLR 2021) over any base. It needs no torch itself.

    Only training labels are spread, never those of validation. They are found again by name in a grown
    graph; an unrelated graph gets the smoothing alone.

    Parameters
    ----------
    base : a head, its name, or a scikit-learn classifier with `predict_proba`, which is given the features
    correction, smoothing : the weight of the neighbours when errors and when labels are spread
    scale : "auto" gives each correction the mean size of the training errors. A number multiplies them,
        and keeps the training nodes' errors fixed while they spread.
    steps : rounds of each spreading
    normalization : "sym", "row" or "col"
    """

    base: Any = "logistic"
    correction: float = 0.8
    smoothing: float = 0.8
    scale: float | str = "auto"
    steps: int = 50
    normalization: str = "sym"

    def check(self) -> None:
        check_number("correction", self.correction, 0, 1)
        check_number("smoothing", self.smoothing, 0, 1)
        if self.scale != "auto":
            check_number('scale, if not "auto",', self.scale, 0)
        check_integer("steps", self.steps, 0, 10_000)
        check_choice("normalization", self.normalization, NORMALIZATIONS)
        resolve_head(self.base)
        super().check()

    @property
    def storable(self) -> bool:
        base = resolve_head(self.base)
        return super().storable and getattr(base, "storable", type(base).__module__.startswith("sklearn."))

    @property
    def _needs_given_order(self) -> bool:
        return getattr(self.base, "_needs_given_order", False)

    def _learn(self, graph: Graph, problem: Problem, rng: np.random.Generator) -> Held | None:
        held = None
        if problem.folds:
            fold = problem.folds[0]
            self._learn_base(graph, problem.only(fold), rng)
            held = Held(fold.held, self._logits(graph)[problem.rows[fold.held]])
        if not problem.folds or problem.refits:
            self._learn_base(graph, problem, rng)
        return held

    def _learn_base(self, graph: Graph, problem: Problem, rng: np.random.Generator) -> None:
        rows, y = problem.rows[problem.train], problem.y[problem.train]
        self.labels_, self.base_ = NodeValues.of(graph, rows, y), resolve_head(self.base)
        if isinstance(self.base_, Head):
            self.base_.solve(graph, problem, rng)
            return
        self.base_ = clone(self.base_) if isinstance(self.base_, BaseEstimator) else copy.deepcopy(self.base_)
        exclusive = problem.objective.exclusive
        y = y.argmax(axis=1) if exclusive else y.astype(np.int64)
        with part_errors("head", self.base_):
            if hasattr(self.base_, "score"):  # scikit-learn's kind, which knows no graph
                self.scaler_ = fit_scaler(graph, UNIT_LENGTH)
                if not exclusive:
                    self.varied_ = np.flatnonzero(np.ptp(y, axis=0))  # few classifiers take a single class
                    y = y[:, self.varied_]
                    if (
                        isinstance(self.base_, BaseEstimator)
                        and get_tags(self.base_).target_tags.single_output
                    ):
                        self.base_ = MultiOutputClassifier(self.base_)
                self.base_.fit(self._base_inputs(graph, rows), y)
            else:
                every = np.full((graph.n_nodes, *y.shape[1:]), -1 if exclusive else 0)
                every[rows] = y
                self.base_.fit(graph, every)

    def _base_inputs(self, graph: Graph, rows: np.ndarray | slice) -> Matrix:
        """The scaled features of `rows`, in a form that a scikit-learn base takes."""
        x = self.scaler_(features_of(graph)[rows])
        takes_sparse = isinstance(self.base_, BaseEstimator) and get_tags(self.base_).input_tags.sparse
        return x if takes_sparse else dense(x)

    def _base_probabilities(self, graph: Graph) -> np.ndarray:
        if isinstance(self.base_, Head):
            return self.base_.checked_proba(graph)
        # A class that the base has not learned is on all training nodes, or on none.
        probabilities = np.tile(self.labels_.values.min(axis=0), (graph.n_nodes, 1))
        knows_graphs = not hasattr(self.base_, "score")
        size = graph.n_nodes if knows_graphs else _CELLS_AT_ONCE // self.n_features_in_
        for rows in even_blocks(graph.n_nodes, size):
            inputs, part = graph if knows_graphs else self._base_inputs(graph, rows), probabilities[rows]
            if isinstance(self.base_, MultiOutputClassifier):
                for column, base in zip(self.varied_, self.base_.estimators_, strict=True):
                    part[:, column] = checked_probabilities(base, inputs, len(part))[:, 1]
                continue
            given = checked_probabilities(self.base_, inputs, len(part))
            columns = (
                self.base_.classes_ if self.objective.exclusive else getattr(self, "varied_", slice(None))
            )
            if given.shape != part[:, columns].shape:
                raise InputError("for several labels, the base must give one probability per node and class")
            part[:, columns] = given
        return probabilities

    def _logits(self, graph: Graph) -> np.ndarray:
        probabilities, (rows, y) = self._base_probabilities(graph), self.labels_.find(graph)
        operator = transition(graph, self.normalization)
        if len(rows):
            probabilities = self.corrected(operator, probabilities, rows, y)
            probabilities[rows] = y
        return self.objective.logits(spread(operator, probabilities, self.smoothing, self.steps, (0, 1)))

    def corrected(
        self, operator: sp.csr_array, probabilities: np.ndarray, rows: np.ndarray, y: np.ndarray
    ) -> np.ndarray:
        """Add the errors of the labelled `rows` to the (n, c) `probabilities`, after spreading them."""
        errors = np.zeros_like(probabilities)
        errors[rows] = y - probabilities[rows]
        if not isinstance(self.scale, str):
            return probabilities + np.float32(self.scale) * spread(
                operator, errors, 1, self.steps, fixed=rows
            )
        size = np.abs(errors[rows]).sum(axis=1).mean()
        errors = spread(operator, errors, self.correction, self.steps, (-1, 1))
        sizes = np.abs(errors).sum(axis=1, keepdims=True)
        return probabilities + errors * np.divide(
            size, sizes, out=np.ones_like(sizes), where=sizes * _LARGEST_FACTOR > size
        )


def spread(
    operator: sp.csr_array,
    start: np.ndarray,
    alpha: float,
    steps: int,
    bounds: tuple[float, float] | None = None,
    fixed: np.ndarray | None = None,
) -> np.ndarray:
    """Repeat U ← αNU + (1 − α)V from U = V = `start`, each time clipping and resetting the `fixed` rows."""
    width = start.shape[1]
    start = padded(start)
    operator, restart = with_data(operator, operator.data * np.float32(alpha)), start * np.float32(1 - alpha)
    result, buffer = start.copy(), None
    for _ in range(steps):
        result, buffer = product(operator, result, buffer), result
        result += restart
        if bounds:
            np.clip(result, *bounds, out=result)
        if fixed is not None:
            result[fixed] = start[fixed]
    return result[:, :width]
