"""The models that the default head blends. All read columns of one table, the views side by side."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from classifiers.auto.boosting import KINDS, Plan, boost
from classifiers.auto.forest import Forest
from classifiers.neural import device_context
from classifiers.problem import Held, Problem
from classifiers.regression import regress
from graphzoom.linalg import empty_block, fill_rows, gram, principal_axes, times
from graphzoom.plugins import record
from graphzoom.runtime import current, threads

_SAMPLE = 1 << 14
_CHEAP = 500_000  # training cells. On so few, networks are quick and noisy, so two train, and for longer.


@record
class Model(NamedTuple):
    """x ↦ x·linear + intercept + ReLU(x·first + bias)·second + forest(x). Sums of these are such too."""

    linear: np.ndarray  # (f, c)
    intercept: np.ndarray  # (c,)
    first: np.ndarray  # (f, hidden), where hidden may be 0
    bias: np.ndarray
    second: np.ndarray  # (hidden, c)
    forest: Forest | None = None

    @classmethod
    def constant(cls, n_columns: int, intercept: np.ndarray) -> "Model":
        c = len(intercept)
        linear, *network = (
            np.zeros(shape, np.float32) for shape in ((n_columns, c), (n_columns, 0), 0, (0, c))
        )
        return cls(linear, intercept, network[0], network[1], network[2])

    def check(self, n_outputs: int) -> None:
        """Refuse arrays from a file that do not fit together."""
        if self.linear.shape[1:] != (n_outputs,) or self.intercept.shape != (n_outputs,):
            raise ValueError("its model does not fit its outputs")
        if self.forest is not None:
            self.forest.check(*self.linear.shape)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return fill_rows(empty_block(len(x), len(self.intercept)), lambda rows: self.logits(x[rows]))

    def logits(self, x: np.ndarray) -> np.ndarray:
        """For one piece of `fill_rows`, which holds BLAS to one thread."""
        logits = x @ self.linear + self.intercept
        if len(self.bias):
            logits += np.maximum(x @ self.first + self.bias, 0) @ self.second
        if self.forest is not None:
            self.forest.add_to(logits, x)
        return logits


def weighted_sum(shares: Sequence[float] | np.ndarray, models: Sequence[Model]) -> Model:
    """The model whose logits are Σ share · logits."""
    used = [(np.float32(share), model) for share, model in zip(shares, models, strict=True)]
    networks = [(share, model) for share, model in used if share] or used[:1]
    forests = [(share, model.forest) for share, model in used if share and model.forest is not None]
    return Model(
        np.sum([share * model.linear for share, model in used], axis=0),
        np.sum([share * model.intercept for share, model in used], axis=0),
        np.hstack([model.first for _, model in networks]),
        np.concatenate([model.bias for _, model in networks]),
        np.vstack([share * model.second for share, model in networks]),
        Forest.weighted_sum(forests) if forests else None,
    )


class Member(NamedTuple):
    """Calibrated models, the last of which is the final one, and their held-out logits.

    A regression has a model for each of the problem's `training_sets`.
    """

    name: str
    models: list[Model]
    held: np.ndarray | None


def linear_member(
    name: str, table: np.ndarray, columns: np.ndarray, problem: Problem, width: int | None = None
) -> Member:
    """Regression on some columns, or on their first `width` principal components."""
    x, axes = table.take(columns, axis=1), None
    if width is not None and len(columns) > width:
        sample = x[:: len(x) // _SAMPLE + 1]
        axes = principal_axes(gram(sample - sample.mean(axis=0)))[1][:, :width].astype(np.float32)
        x = times(x, axes)
    fits, held = regress(lambda places: x[problem.rows[places]], problem)
    models = [Model.constant(table.shape[1], fit.intercept) for fit in fits]
    for model, fit in zip(models, fits, strict=True):
        model.linear[columns] = fit.coefficients if axes is None else times(axes, fit.coefficients)
    return _calibrated(name, models, held, problem)


def tree_member(
    name: str,
    table: np.ndarray,
    columns: np.ndarray,
    problem: Problem,
    plan: Plan,
    seed: int,
) -> Member:
    """Boosted trees of the named kind, on some columns."""
    intercept, forest, held = boost(table, columns, problem, plan, KINDS[name], seed)
    return _calibrated(
        name, [Model.constant(table.shape[1], intercept)._replace(forest=forest)], held, problem
    )


def network_member(
    name: str, table: np.ndarray, problem: Problem, device: str, rng: np.random.Generator
) -> Member:
    """A network on all columns. It needs held-out nodes to stop, so the folds' networks are averaged."""
    from classifiers.networks.shallow import fit_shallow

    patience, repeats = (
        (30, 2) if len(problem.train) * len(problem.folds) * table.shape[1] <= _CHEAP else (10, 1)
    )
    # A network this small gains little from a GPU or from threads, and would no longer repeat its bits.
    with (
        threads(1),
        device_context("cpu" if device == "auto" and not current().device else device, rng) as context,
    ):
        fits = [fit_shallow(table, problem, fold, context, patience) for fold in problem.folds * repeats]
    models = [
        Model.constant(table.shape[1], offset)._replace(first=first, bias=bias, second=second)
        for (first, bias, second, offset), _ in fits
    ]
    logits = np.vstack([held.logits for _, held in fits])
    held = Held(problem.held, np.mean(np.split(logits, repeats), axis=0))
    return _calibrated(name, [weighted_sum([1 / len(models)] * len(models), models)], held, problem)


def _calibrated(name: str, models: list[Model], held: Held | None, problem: Problem) -> Member:
    if held is None:
        return Member(name, models, None)
    factor = problem.calibrate(held)[0]
    return Member(
        name, [weighted_sum([factor], [model]) for model in models], held.logits * np.float32(factor)
    )
