"""Correct and Smooth: spread a base model's errors over the graph, and then the labels themselves."""

import copy
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator, clone

from classifiers.base import Head, estimator
from classifiers.inputs import fit_scaler
from classifiers.node_values import NodeValues
from classifiers.problem import Held, Problem
from classifiers.scoring import to_logits
from graphzoom.data import Graph
from graphzoom.errors import InputError, check_choice, check_integer, check_number
from graphzoom.linalg import UNIT_LENGTH, padded, product, with_data
from graphzoom.plugins import part_errors
from graphzoom.propagation import NORMALIZATIONS, transition
from graphzoom.tasks.classification import checked_probabilities, resolve_head

_LARGEST_FACTOR = 1000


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
        y = y.astype(np.int64) if problem.multilabel else y.argmax(axis=1)
        with part_errors("head", self.base_):
            if hasattr(self.base_, "score"):  # scikit-learn's kind, which knows no graph
                self.scaler_ = fit_scaler(graph, UNIT_LENGTH)
                self.base_.fit(self.scaler_(graph.features)[rows], y)
            else:
                every = np.full((graph.n_nodes, *y.shape[1:]), 0 if problem.multilabel else -1)
                every[rows] = y
                self.base_.fit(graph, every)

    def _base_probabilities(self, graph: Graph) -> np.ndarray:
        if isinstance(self.base_, Head):
            return self.base_.checked_proba(graph)
        inputs = self.scaler_(graph.features) if hasattr(self.base_, "score") else graph
        given = checked_probabilities(self.base_, inputs, graph.n_nodes)
        probabilities = np.zeros((graph.n_nodes, self.labels_.values.shape[1]), np.float32)
        if self.multilabel_ and given.shape != probabilities.shape:
            raise InputError("for several labels, the base must give one probability per node and class")
        probabilities[:, slice(None) if self.multilabel_ else self.base_.classes_] = given
        return probabilities

    def _logits(self, graph: Graph) -> np.ndarray:
        probabilities, (rows, y) = self._base_probabilities(graph), self.labels_.find(graph)
        operator = transition(graph, self.normalization)
        if len(rows):
            probabilities = self.corrected(operator, probabilities, rows, y)
            probabilities[rows] = y
        return to_logits(
            spread(operator, probabilities, self.smoothing, self.steps, (0, 1)), self.multilabel_
        )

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
