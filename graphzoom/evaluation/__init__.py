"""How good vectors are: the scores of a logistic regression that predicts labels from them."""

from graphzoom.evaluation.labels import Labels, Split
from graphzoom.evaluation.probe import evaluate
from graphzoom.evaluation.report import Report
from graphzoom.evaluation.scores import f1_scores, predict_labels

__all__ = ["Labels", "Report", "Split", "evaluate", "f1_scores", "predict_labels"]
