"""Where to draw the line for a rare class, which is seldom the likeliest even where it is worth a look."""

import numpy as np

from graphzoom.plugins import record
from graphzoom.tasks.classification import Outcomes, Threshold

_RARE = 0.05
record(Threshold)


def is_rare(share: float) -> bool:
    return share <= _RARE


def best_threshold(held_out: Outcomes, column: int) -> Threshold | None:
    """The threshold with the best F1 for a class. None if its probabilities are no better than chance."""
    from sklearn.metrics import precision_recall_curve

    if not held_out.ranks_above_chance(column):
        return None
    precision, recall, cuts = precision_recall_curve(
        held_out.truth[:, column], held_out.probabilities[:, column]
    )
    best = int((precision * recall / np.maximum(precision + recall, 1e-12))[:-1].argmax())
    # Halfway to the next lower probability, so that the node on the line does not decide it.
    return Threshold(column, float(np.mean(cuts[max(best - 1, 0) : best + 1], dtype=float)))


def budget_threshold(probabilities: np.ndarray, column: int, labelled: np.ndarray, alerts: int) -> Threshold:
    """The lowest threshold that at most `alerts` of the unlabelled nodes reach; without any, of all."""
    values = probabilities[:, column]
    values = np.delete(values, labelled) if len(labelled) < len(values) else values
    if alerts >= len(values):
        return Threshold(column, 0.0)
    first_left_out = np.partition(values, -alerts - 1)[-alerts - 1]
    return Threshold(column, float(np.nextafter(first_left_out, np.float32(2))))
