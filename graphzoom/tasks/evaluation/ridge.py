"""Scores vectors by how well a ridge regression predicts a number from them."""

import numpy as np
from sklearn.linear_model import RidgeCV

from graphzoom.tasks.classification import Errors

_PENALTIES = np.logspace(-4, 3, 8)  # times the mean squared length of the vectors


def ridge_scores(
    x: np.ndarray, y: np.ndarray, train: np.ndarray, test: np.ndarray, C: float | None
) -> tuple[float, float]:
    """Return R² and the mean absolute error. The penalty is 1 / C, or the best by leave-one-out error."""
    inputs = x[train].astype(float)
    penalties = _PENALTIES * (np.mean(inputs**2) * x.shape[1] or 1) if C is None else [1 / C]
    if len(inputs) > 1:
        predicted = RidgeCV(penalties).fit(inputs, y[train]).predict(x[test])
    else:
        predicted = np.full(test.sum(), y[train][0])
    errors = Errors(y[test], predicted)
    return errors.score(), errors.scores()["mean absolute error"]
