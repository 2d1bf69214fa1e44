"""From class probabilities to labels, and from labels or rankings to scores."""

import numpy as np
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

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
    micro, macro = (f1_score(truth, predicted, average=each, zero_division=0) for each in ("micro", "macro"))
    return float(micro), float(macro)


def ranking_scores(truth: np.ndarray, ranking: np.ndarray) -> dict[str, float]:
    """Return the area under the ROC curve, in which ties count a half, and the average precision."""
    # Equal values become one weighted row, which saves scikit-learn most of its sorting.
    hits, misses = (np.unique(ranking[part], return_counts=True) for part in (truth, ~truth))
    values, weights = map(np.concatenate, zip(hits, misses, strict=True))
    truth = np.arange(len(values)) < len(hits[0])
    scores = {"auc": roc_auc_score, "average_precision": average_precision_score}
    return {name: float(score(truth, values, sample_weight=weights)) for name, score in scores.items()}
