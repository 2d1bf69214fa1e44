"""What all classifiers share: their classes, their probabilities, and the calls that users make."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from sklearn.utils import ClassifierTags, Tags

from classifiers.learner import Learner, Predictor, estimator
from classifiers.problem import Held, Problem
from classifiers.thresholds import best_threshold, budget_threshold, is_rare
from graphzoom.data import Graph, Targets, as_targets
from graphzoom.errors import InputError, check_choice, check_integer, check_number
from graphzoom.tasks.classification import (
    Outcomes,
    Predictions,
    ScoreReport,
    Threshold,
    decide,
    head_errors,
    score_report,
)

__all__ = ["Head", "Predictor", "estimator"]


@estimator
class Head(Learner):
    """Classifies nodes from the labels of a few. A graph without features is embedded first.

    Parameters
    ----------
    class_weight : "balanced" makes every class count alike, in training and in validation
    decision_threshold : for two classes, the probability from which `predict` gives the rarer one. "f1"
        chooses the best F1 on held-out nodes; "auto" does so if that class has at most 5% of the labels.
    alerts : instead, set the threshold so that this many of the unlabelled nodes get the rarer class

    Attributes
    ----------
    classes_ : the classes of the training and validation labels, in the order of `predict_proba`
    threshold_ : the column of the rarer class and its threshold, or None if the likeliest class is predicted
    held_out_ : the held-out nodes' classes and probabilities, or None. They are not saved.
    """

    class_weight: str | None = None
    decision_threshold: float | str = "auto"
    alerts: int | None = None
    threshold_ = cast(Threshold | None, None)
    held_out_ = cast(Outcomes | None, None)

    def check(self) -> None:
        check_choice("class_weight", self.class_weight, (None, "balanced"))
        if self.decision_threshold not in ("auto", "f1"):
            check_number('decision_threshold, if not "auto" or "f1",', self.decision_threshold, 0, 1)
        if self.alerts is not None:
            check_integer("alerts", self.alerts, 1)
            if self.decision_threshold != "auto":
                raise InputError("alerts sets the decision_threshold; give only one of them")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags(multi_label=True)
        return tags

    def predict_proba(self, graph: Any) -> np.ndarray:
        """Return float32 (n, classes) probabilities, calibrated on the held-out nodes.

        The graph may be a grown or an unrelated one, if its features have the same columns.
        """
        probabilities = self._outputs(graph)
        with head_errors(self):
            return probabilities.reshape(len(probabilities), len(self.classes_))

    def checked_proba(self, graph: Graph) -> np.ndarray:
        """`predict_proba` for a checked graph with features."""
        return self._calibrated(self._logits(graph))

    def predict(self, graph: Any) -> np.ndarray:
        """Return a class per node. If `y` had sets or was a matrix, return sets or a matrix.

        Those hold the most probable class, and all others with a probability above one half.
        """
        return self._classes_of(self.predict_proba(graph))

    def fit_predict(self, graph: Any, y: Any, **options: Any) -> np.ndarray:
        """`fit`, then `predict` for the same graph, without propagating twice."""
        return self._classes_of(self.fit_predict_proba(graph, y, **options))

    def fit_predict_proba(self, graph: Any, y: Any, **options: Any) -> np.ndarray:
        """`fit`, then `predict_proba` for the same graph, without propagating twice."""
        return self._fit(graph, y, **options)()

    def score(self, graph: Any, y: Any) -> float:
        """Accuracy, or micro-F1 for several labels, on the nodes that `y` labels, or on its test part."""
        return self._predictions(graph)[1].outcomes(y).score()

    def report(self, graph: Any, y: Any) -> ScoreReport:
        """The scores on held-out and on test nodes, beside those of guessing and of the features alone.

        Give the graph and the labels that the head was fitted on.
        """
        graph, predictions = self._predictions(graph)
        return score_report(self, graph, y, predictions)

    def check_loaded(self) -> None:
        super().check_loaded()
        if not isinstance(self.classes_, np.ndarray) or self.classes_.shape != (self.n_classes_,):
            raise ValueError("its classes do not fit its outputs")
        if self.threshold_ is not None:
            column, probability = self.threshold_
            check_integer("the class of its threshold", column, 0, 1)
            check_number("its threshold", probability, 0)

    def _predictions(self, given: Any) -> tuple[Graph, Predictions]:
        graph = self._read(given)
        return graph, Predictions.of(self, graph, self.predict_proba(graph), self.form_ != "single")

    def _classes_of(self, probabilities: np.ndarray) -> np.ndarray:
        if self.form_ == "single":
            return self.classes_[self._verdict_columns(probabilities)]
        chosen = decide(probabilities, True)
        if self.form_ == "matrix":
            return chosen
        return np.array([set(self.classes_[row].tolist()) for row in chosen], object)

    def _verdict_columns(self, probabilities: np.ndarray) -> np.ndarray:
        return decide(probabilities, False, self.threshold_).argmax(axis=1)

    def _verdicts(self, outputs: np.ndarray) -> tuple[np.ndarray, list[Any], list[Any]]:
        columns = self._verdict_columns(outputs)
        return columns, self.classes_[columns].tolist(), outputs[np.arange(len(columns)), columns].tolist()

    def _label_of(self, y: np.ndarray) -> str:
        return ", ".join(map(str, self.classes_[y > 0]))

    def _targets(self, graph: Graph, y: Any, validation: Any) -> Targets:
        targets = as_targets(graph, y, validation)
        if (self.alerts or self.decision_threshold != "auto") and not _has_two_classes(targets):
            raise InputError(
                "decision_threshold (--threshold) and alerts (--alerts) need two classes and one label per "
                'node; for more, class_weight="balanced" favours the rare ones'
            )
        return targets

    def _problem(self, targets: Targets, rng: np.random.Generator) -> Problem:
        self.classes_ = targets.classes
        return Problem.of(targets, self.class_weight == "balanced", rng)

    def _finish(self, targets: Targets, held: Held | None, outputs: Callable[[], np.ndarray]) -> None:
        if held is not None:
            truth, probabilities = targets.y[held.places] > 0, self._calibrated(held.logits.copy())
            self.held_out_ = Outcomes(truth, probabilities, targets.form != "single")
        self.threshold_ = self._threshold(targets, outputs) if _has_two_classes(targets) else None
        if self.threshold_ is not None:
            self.choices_["threshold"] = float(f"{self.threshold_.probability:.3g}")
            if self.held_out_ is not None:
                self.held_out_ = self.held_out_._replace(threshold=self.threshold_)
                scores = self.held_out_.scores()
                self.score_ = scores["balanced accuracy" if self.class_weight else "accuracy"]

    def _threshold(self, targets: Targets, outputs: Callable[[], np.ndarray]) -> Threshold | None:
        shares = targets.y[~targets.validates].mean(axis=0)
        column = int(shares[1] <= shares[0])
        if self.alerts:
            return budget_threshold(outputs(), column, targets.rows, self.alerts)
        if not isinstance(self.decision_threshold, str):
            return Threshold(column, float(self.decision_threshold))
        wanted = self.decision_threshold == "f1" or (is_rare(shares[column]) and not self.class_weight)
        return best_threshold(self.held_out_, column) if wanted and self.held_out_ is not None else None


def _has_two_classes(targets: Targets) -> bool:
    return targets.form == "single" and len(targets.classes) == 2
