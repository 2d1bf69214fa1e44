"""The models that the default head blends. All read columns of one table, the views side by side."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from classifiers.problem import Held, Problem
from classifiers.regression import regress
from graphzoom.linalg import empty_block, fill_rows
from graphzoom.plugins import record

if TYPE_CHECKING:
    from classifiers.networks.layers import DeviceContext


@record
class Model(NamedTuple):
    """x ↦ x·linear + intercept + ReLU(x·first + bias)·second. A weighted sum of such models is one too."""

    linear: np.ndarray  # (f, c)
    intercept: np.ndarray  # (c,)
    first: np.ndarray  # (f, hidden), where hidden may be 0
    bias: np.ndarray
    second: np.ndarray  # (hidden, c)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return fill_rows(empty_block(len(x), len(self.intercept)), lambda rows: self.logits(x[rows]))

    def logits(self, x: np.ndarray) -> np.ndarray:
        """For one piece of `fill_rows`, which holds BLAS to one thread."""
        return x @ self.linear + self.intercept + np.maximum(x @ self.first + self.bias, 0) @ self.second


def weighted_sum(shares: Sequence[float] | np.ndarray, models: Sequence[Model]) -> Model:
    """The model whose logits are Σ share · logits."""
    used = [(np.float32(share), model) for share, model in zip(shares, models, strict=True)]
    networks = [(share, model) for share, model in used if share] or used[:1]
    return Model(
        np.sum([share * model.linear for share, model in used], axis=0),
        np.sum([share * model.intercept for share, model in used], axis=0),
        np.hstack([model.first for _, model in networks]),
        np.concatenate([model.bias for _, model in networks]),
        np.vstack([share * model.second for share, model in networks]),
    )


class Member(NamedTuple):
    """A model for each of a problem's `training_sets`, and their held-out logits. All are calibrated."""

    name: str
    models: list[Model]
    held: np.ndarray | None


def linear_member(name: str, table: np.ndarray, columns: np.ndarray, problem: Problem) -> Member:
    """Logistic regression on some columns."""
    x = table.take(columns, axis=1)
    fits, held = regress(lambda places: x[problem.rows[places]], problem)
    models, (f, c) = [], (table.shape[1], problem.y.shape[1])
    for fit in fits:
        linear = np.zeros((f, c), np.float32)
        linear[columns] = fit.coefficients
        none = (np.zeros(shape, np.float32) for shape in ((f, 0), 0, (0, c)))
        models.append(Model(linear, fit.intercept, *none))
    return _calibrated(name, models, held, problem)


def network_member(name: str, table: np.ndarray, problem: Problem, context: "DeviceContext") -> Member:
    """A network on all columns. It needs held-out nodes to stop, so the folds' networks are averaged."""
    from classifiers.networks.shallow import fit_shallow

    models, helds = [], []
    for fold in problem.folds:
        (first, bias, second, offset), held = fit_shallow(table, problem, fold, context)
        models.append(Model(np.zeros((len(first), len(offset)), np.float32), offset, first, bias, second))
        helds.append(held)
    if len(problem.training_sets) > len(models):
        models.append(weighted_sum([1 / len(models)] * len(models), models))
    return _calibrated(name, models, Held(*map(np.concatenate, zip(*helds, strict=True))), problem)


def _calibrated(name: str, models: list[Model], held: Held | None, problem: Problem) -> Member:
    if held is None:
        return Member(name, models, None)
    factor = problem.calibrate(held)[0]
    return Member(
        name, [weighted_sum([factor], [model]) for model in models], held.logits * np.float32(factor)
    )
