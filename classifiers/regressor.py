"""What regressors share: the scale that they work on, their intervals, and the calls that users make."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self, cast

import numpy as np
from sklearn.utils import RegressorTags, Tags

from classifiers.learner import Learner, estimator
from classifiers.problem import Held, Problem
from graphzoom.data import Graph, Targets, as_number_targets
from graphzoom.errors import check_number
from graphzoom.plugins import record
from graphzoom.tasks.classification import Errors, Estimates, ScoreReport, score_report

_SKEWED = 2.0  # the skewness of an exponential distribution
_OUTLIERS = (
    0.002  # the share of the errors at each end that is clipped, so that one typo cannot move all means
)


@record
class TargetScale(NamedTuple):
    """Standardises targets. Skewed ones are first compressed by asinh(y / unit), a logarithm with a sign."""

    unit: float  # 0 if the targets are not skewed
    mean: float
    deviation: float
    low: float  # predictions stay between these two
    high: float

    @classmethod
    def fit(cls, y: np.ndarray) -> Self:
        unit = float(np.quantile(np.abs(y[y != 0]), 0.1))
        if not _skewness(y) > max(_SKEWED, 2 * _skewness(np.arcsinh(y / unit))):
            unit = 0.0
        z = np.arcsinh(y / unit) if unit else y
        # Targets of one sign keep it. On the compressed scale, a step beyond them is a large factor.
        margin = float(np.ptp(y))
        low, high = float(y.min()) - margin, float(y.max()) + margin
        low, high = max(low, 0) if y.min() >= 0 else low, min(high, 0) if y.max() <= 0 else high
        return cls(unit, float(z.mean()), float(z.std()), low, high)

    def standardized(self, y: np.ndarray) -> np.ndarray:
        return (((np.arcsinh(y / self.unit) if self.unit else y) - self.mean) / self.deviation).astype(
            np.float32
        )

    def restored(self, z: np.ndarray) -> np.ndarray:
        if self.unit:
            return self.smeared(z, np.zeros(1))
        return np.clip(z.astype(float) * self.deviation + self.mean, self.low, self.high)

    def smeared(self, z: np.ndarray, errors: np.ndarray) -> np.ndarray:
        """For skewed targets, the mean of `restored(z + error)` over the errors."""
        z, errors = (
            np.clip(z.astype(float) * self.deviation + self.mean, -300, 300),
            errors * np.float64(self.deviation),
        )
        sinh = (np.exp(z) * np.exp(errors).mean() - np.exp(-z) * np.exp(-errors).mean()) / 2
        return np.clip(sinh * self.unit, self.low, self.high)


def _skewness(y: np.ndarray) -> float:
    return abs(float(np.mean(((y - y.mean()) / y.std()) ** 3)))


@estimator
class Regressor(Learner):
    """Predicts a number for every node from the numbers of some.

    Parameters
    ----------
    coverage : the share of true values that the intervals should hold

    Attributes
    ----------
    coverage_ : the share that they held on held-out nodes, each half judged by the other's errors
    errors_ : the sorted errors of the held-out nodes, on the scale that the model works on
    held_out_ : the held-out nodes' targets and predictions, or None. They are not saved.
    """

    coverage: float = 0.9
    held_out_ = cast(Errors | None, None)
    _kind = "regressor"

    def check(self) -> None:
        check_number("coverage", self.coverage, 0.01, 0.999)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags

    def predict(self, graph: Any) -> np.ndarray:
        """Return the expected number of each node, (n,) float64. The graph may be a grown one."""
        return self._means(self._outputs(graph)[:, 0])

    def predict_interval(self, graph: Any) -> np.ndarray:
        """Return (n, 2) lower and upper bounds, which hold a share `coverage` of the true values."""
        return self._bounds(self._outputs(graph)[:, 0], self.errors_)

    def fit_predict(self, graph: Any, y: Any, **options: Any) -> np.ndarray:
        """`fit`, then `predict` for the same graph, without propagating twice."""
        return self._means(self._fit(graph, y, **options)()[:, 0])

    def estimate(self, graph: Any) -> Estimates:
        """The predictions and their intervals together, by node name."""
        graph = self._read(graph)
        return self._estimates(graph, self._outputs(graph))

    def fit_estimate(self, graph: Graph, y: Any, **options: Any) -> Estimates:
        """`fit`, then `estimate` for the same graph, without propagating twice."""
        return self._estimates(graph, self._fit(graph, y, **options)())

    def score(self, graph: Any, y: Any) -> float:
        """R² on the nodes that `y` has a number for, or on its test part."""
        return self.estimate(graph).outcomes(y).score()

    def report(self, graph: Any, y: Any) -> ScoreReport:
        """The scores on held-out and on test nodes, beside those of the mean and of the features alone.

        Give the graph and the targets that the head was fitted on.
        """
        graph = self._read(graph)
        return score_report(self, graph, y, self.estimate(graph))

    def check_loaded(self) -> None:
        super().check_loaded()
        if not isinstance(self.scale_, TargetScale):
            raise ValueError("it lacks the scale of its targets")

    def _estimates(self, graph: Graph, outputs: np.ndarray) -> Estimates:
        z = outputs[:, 0]
        return Estimates(graph.nodes, self._means(z), self._bounds(z, self.errors_), graph.node_types)

    def _means(self, z: np.ndarray) -> np.ndarray:
        """On a compressed scale, the mean over the errors is Duan's smearing estimate (JASA, 1983)."""
        if not self.scale_.unit:
            return self.scale_.restored(z)
        errors = np.clip(
            self.errors_, *np.quantile(self.errors_, [_OUTLIERS, 1 - _OUTLIERS], method="nearest")
        )
        return self.scale_.smeared(z, errors)

    def _bounds(self, z: np.ndarray, errors: np.ndarray) -> np.ndarray:
        """Split conformal intervals (Lei et al., JASA 2018) from sorted errors. They hold the mean."""
        outside = max(int((len(errors) + 1) * (1 - self.coverage) / 2 + 1e-9) - 1, 0)
        low, high = (self.scale_.restored(z + errors[at]) for at in (outside, -1 - outside))
        means = self._means(z)
        return np.c_[np.minimum(low, means), np.maximum(high, means)]

    def _verdicts(self, outputs: np.ndarray) -> tuple[np.ndarray, list[Any], list[Any]]:
        z = outputs[:, 0]
        bounds = list(map(tuple, self._bounds(z, self.errors_).tolist()))
        return np.zeros(len(z), int), self._means(z).tolist(), bounds

    def _centered_logits(self, logits: np.ndarray) -> np.ndarray:
        """Explanations are in the unit of the targets."""
        return self._means(logits[:, 0])[:, None]

    def _label_of(self, y: np.ndarray) -> float:
        return float(f"{self.scale_.restored(y)[0]:.5g}")

    def _targets(self, graph: Graph, y: Any, validation: Any) -> Targets:
        return as_number_targets(graph, y, validation)

    def _problem(self, targets: Targets, rng: np.random.Generator) -> Problem:
        self.scale_ = TargetScale.fit(targets.y[~targets.validates, 0])
        return Problem.of(targets._replace(y=self.scale_.standardized(targets.y)), False, rng)

    def _finish(self, targets: Targets, held: Held | None, outputs: Callable[[], np.ndarray]) -> None:
        if self.scale_.unit:
            self.choices_["scale"] = "logarithmic"
        self.coverage_: float | None = None
        if held is None:  # nothing is known of the errors, so they are those of guessing the mean
            self.errors_ = np.sort(self.scale_.standardized(targets.y[:, 0]))
            return
        truth, z = targets.y[held.places, 0], held.logits[:, 0]
        errors = self.scale_.standardized(truth) - z
        self.errors_, bounds = np.sort(errors), np.empty((len(z), 2))
        for half in (0, 1):
            bounds[half::2] = self._bounds(
                z[half::2], np.sort(errors[1 - half :: 2] if len(z) > 1 else errors)
            )
        self.held_out_ = Errors(truth, self._means(z), bounds)
        self.score_, self.coverage_ = self.held_out_.score(), self.held_out_.scores()["interval coverage"]
