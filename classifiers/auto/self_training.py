"""Self-training: a model's most confident predictions become labels for the next."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from classifiers.problem import Fold, Problem

_CONFIDENT_SHARE = 2 / 3
_WEIGHT = 2  # of all pseudo-labels together, against the given ones


def with_pseudo_labels(problem: Problem, pools: list[np.ndarray], logits: list[np.ndarray]) -> Problem:
    """Add the most confident predictions of each class in a pool of rows as labelled nodes.

    Each of the problem's `training_sets` has a pool, and its model's `logits` on it. It gets only the
    pseudo-labels of that model, so they know nothing of its held-out labels.
    """
    rows, y, weights, trains = [problem.rows], [problem.y], [problem.weights], []
    for train, pool, scores in zip(problem.training_sets, pools, logits, strict=True):
        shares = np.average(problem.y[train], axis=0, weights=problem.weights[train])
        probabilities = softmax(scores + class_shift(scores, shares), axis=1)
        predicted, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)
        order = np.lexsort((-confidence, predicted))
        rank = np.arange(len(order)) - np.searchsorted(predicted[order], predicted[order])
        kept = order[rank < _CONFIDENT_SHARE * np.bincount(predicted)[predicted[order]]]
        trains.append(np.r_[train, sum(map(len, rows)) + np.arange(len(kept))])
        rows.append(pool[kept])
        y.append(np.eye(scores.shape[1], dtype=np.float32)[predicted[kept]])
        weights.append(np.full(len(kept), min(1, _WEIGHT * len(train) / len(kept)), np.float32))
    return replace(
        problem,
        rows=np.concatenate(rows),
        y=np.concatenate(y),
        weights=np.concatenate(weights),
        train=trains[-1],
        folds=[Fold(train, fold.held) for train, fold in zip(trains, problem.folds, strict=False)],
    )


def class_shift(logits: np.ndarray, trained: np.ndarray) -> np.ndarray:
    """What to add to logits (m, c) if the classes are not as common here as the shares `trained` were.

    Labels are often gathered class by class. The true shares are found by the expectation-maximisation of
    Saerens, Latinne and Decaestecker (Neural Computation, 2002), which needs no labels.
    """
    probabilities, trained = softmax(logits, axis=1), trained + 1e-6
    ratios = np.ones_like(trained)
    for _ in range(30):
        shifted = probabilities * ratios
        ratios = (shifted / shifted.sum(axis=1, keepdims=True)).mean(axis=0) / trained + 1e-6
    return np.log(ratios).astype(np.float32)
