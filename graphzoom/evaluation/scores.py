"""From class probabilities to labels, and from labels or rankings to scores."""

import numpy as np

RULES = {
    "top-k": "each node gets as many top classes as it truly has, so this rule reads the test label counts",
    "threshold": "each node gets the classes with a probability above 0.5",
}


def predict_labels(probabilities: np.ndarray, counts: np.ndarray | None = None) -> np.ndarray:
    """Return an indicator matrix of each row's `counts[i]` top classes, or else of those above 0.5."""
    if counts is None:
        return probabilities > 0.5
    ranks = np.argsort(np.argsort(-probabilities, axis=1, kind="stable"), axis=1)
    return ranks < counts[:, None]


def f1_scores(truth: np.ndarray, predicted: np.ndarray) -> tuple[float, float]:
    """Return micro-F1 and macro-F1 of two indicator matrices, or of two arrays of class numbers.

    Macro-F1 averages over all columns of a matrix, with 0/0 = 0, and over the classes that occur in arrays.
    """
    if truth.ndim == 2:
        hits, totals = (truth & predicted).sum(axis=0), truth.sum(axis=0) + predicted.sum(axis=0)
    else:
        totals = np.bincount(np.r_[truth, predicted])
        hits, totals = (
            np.bincount(truth[truth == predicted], minlength=len(totals))[totals > 0],
            totals[totals > 0],
        )
    return float(2 * hits.sum() / max(totals.sum(), 1)), float(np.mean(2 * hits / np.maximum(totals, 1)))


def ranking_scores(truth: np.ndarray, ranking: np.ndarray) -> dict[str, float]:
    """Return the area under the ROC curve, in which ties count a half, and the average precision."""
    hits, misses = np.sort(ranking[truth]), np.sort(ranking[~truth])
    below, up_to = np.searchsorted(misses, hits), np.searchsorted(misses, hits, "right")
    found = len(hits) - np.searchsorted(hits, hits)
    return {
        "auc": float(np.mean(below + up_to) / (2 * len(misses))),
        "average_precision": float(np.mean(found / (found + len(misses) - below))),
    }
