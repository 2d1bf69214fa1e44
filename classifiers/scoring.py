"""From logits (m, c) to probabilities, losses and scores, for one class per node or for several.

NumPy sums a few columns several times faster in Fortran order, so the arrays are converted to it.
"""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit, softmax

from graphzoom.tasks.classification import decide

_FLOOR = 1e-6  # keeps the logarithm of a probability finite


def to_probabilities(logits: np.ndarray, multilabel: bool) -> np.ndarray:
    """The sigmoid of each logit, or the softmax of each row."""
    return expit(logits) if multilabel else softmax(np.asfortranarray(logits), axis=1)


def to_logits(scores: np.ndarray, multilabel: bool) -> np.ndarray:
    """The inverse of `to_probabilities`. For one class per node, rows need not sum to 1."""
    if multilabel:
        return logit(np.clip(scores, _FLOOR, 1 - _FLOOR))
    scores = np.maximum(scores, 0)
    return np.log(scores / np.maximum(scores.sum(axis=1, keepdims=True), np.float32(1e-30)) + _FLOOR)


def cross_entropy(logits: np.ndarray, y: np.ndarray, multilabel: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's loss (m,), and its gradient by the logits (m, c)."""
    logits, y = np.asfortranarray(logits), np.asfortranarray(y)
    if multilabel:
        losses = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits))) - y * logits
        return losses.sum(axis=1), expit(logits) - y
    shifted = logits - logits.max(axis=1, keepdims=True)
    powers = np.exp(shifted)
    totals = powers.sum(axis=1)
    powers /= totals[:, None]
    return np.log(totals) - np.einsum("ij,ij->i", y, shifted), np.subtract(powers, y, out=powers)


def score(probabilities: np.ndarray, y: np.ndarray, weights: np.ndarray, multilabel: bool) -> float:
    """Weighted micro-F1 of `decide`, which for one class per node is the accuracy."""
    chosen = decide(probabilities, multilabel)
    hits, totals = (chosen * y).sum(axis=1), (chosen + y).sum(axis=1)
    return float(2 * np.sum(weights * hits, dtype=float) / np.sum(weights * totals, dtype=float))


def calibrate(
    logits: np.ndarray, y: np.ndarray, weights: np.ndarray, multilabel: bool
) -> tuple[float, float]:
    """Return the factor on held-out logits that gives the least mean loss, and that loss.

    This is temperature scaling (Guo et al., ICML 2017). The labels are smoothed by 1 / (m + 2), so that
    a small set without errors does not give probabilities of 1.
    """
    smoothing = np.float32(1 / (len(y) + 2))
    soft = (1 - smoothing) * y + smoothing * (y.mean() if multilabel else np.float32(1 / y.shape[1]))
    logits, soft = np.asfortranarray(logits), np.asfortranarray(soft)

    def loss(exponent: float) -> float:
        losses = cross_entropy(logits * np.float32(np.exp(exponent)), soft, multilabel)[0]
        return float(np.average(losses.astype(float), weights=weights))

    best = minimize_scalar(loss, bounds=(-3, 7), method="bounded", options={"xatol": 0.02})
    return float(np.exp(best.x)), float(best.fun)
