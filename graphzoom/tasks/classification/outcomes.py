"""True values beside predicted ones, and the scores that follow from them."""

from typing import NamedTuple

import numpy as np

_MOST_RANKED = 100  # classes whose ROC AUC and average precision are worth their time
_SURE = 2.5  # standard errors. More than the usual 2, since held-out nodes also chose the model.


class Threshold(NamedTuple):
    """Of two classes, that of `column` is predicted from this probability on."""

    column: int
    probability: float


def decide(probabilities: np.ndarray, multilabel: bool, threshold: Threshold | None = None) -> np.ndarray:
    """Indicators of each row's most probable class, and if `multilabel` of all others above one half."""
    chosen = probabilities > 0.5 if multilabel else np.zeros(probabilities.shape, bool)
    best = probabilities.argmax(axis=1)
    if threshold is not None:
        column, probability = threshold
        best = np.where(probabilities[:, column] >= np.float32(probability), column, 1 - column)
    chosen[np.arange(len(probabilities)), best] = True
    return chosen


class Outcomes(NamedTuple):
    """The true classes (m, c) of some nodes, as indicators, and their predicted probabilities."""

    truth: np.ndarray
    probabilities: np.ndarray
    multilabel: bool
    threshold: Threshold | None = None

    def counts(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each class: the nodes that have it, those that were given it, and those that are both."""
        chosen = decide(self.probabilities, self.multilabel, self.threshold)
        return self.truth.sum(axis=0), chosen.sum(axis=0), (chosen & self.truth).sum(axis=0)

    def score(self) -> float:
        """Micro-F1, which for one class per node is the accuracy."""
        true, given, hits = self.counts()
        return float(2 * hits.sum() / (true.sum() + given.sum()))

    def scores(self) -> dict[str, float]:
        """Scores by name. Ranking scores are those of the rarer of two classes, and else means over all."""
        from graphzoom.tasks.evaluation.scores import ranking_scores

        true, given, hits = self.counts()
        seen = true > 0
        if self.multilabel:
            scores = {"micro-F1": self.score(), "macro-F1": np.mean(2 * hits[seen] / (true + given)[seen])}
        else:
            scores = {"accuracy": self.score(), "balanced accuracy": np.mean(hits[seen] / true[seen])}
        columns = np.flatnonzero(seen & (true < len(self.truth)))
        if len(columns) == 2 and not self.multilabel:
            columns = columns[[int(true[columns[1]] <= true[columns[0]])]]
        if 0 < len(columns) <= _MOST_RANKED:
            ranked = [ranking_scores(self.truth[:, at], self.probabilities[:, at]) for at in columns]
            scores["average precision"] = np.mean([each["average_precision"] for each in ranked])
            scores["ROC AUC"] = np.mean([each["auc"] for each in ranked])
        return {name: float(score) for name, score in scores.items()}

    def guessed(self, shares: np.ndarray) -> "Outcomes":
        """The outcomes of giving every node the same probabilities."""
        shares = np.pad(shares, (0, self.truth.shape[1] - len(shares)))
        return self._replace(probabilities=np.broadcast_to(shares, self.truth.shape), threshold=None)

    def beats(self, guess: "Outcomes") -> bool:
        """Whether the score, or the mean recall of the classes, is above the guess's by more than chance."""
        true, _, hits = self.counts()
        true, hits, guessed = true[true > 0], hits[true > 0], guess.counts()[2][true > 0]
        recall_error = np.sqrt(np.sum(share_error(hits / true, true) ** 2)) / len(true)
        return bool(
            self.score() - guess.score() > _SURE * share_error(self.score(), len(self.truth))
            or (not self.multilabel and np.mean((hits - guessed) / true) > _SURE * recall_error)
        )

    def ranks_above_chance(self, column: int) -> bool:
        """Whether the nodes of a class get higher probabilities for it, by the Mann-Whitney test."""
        from graphzoom.tasks.evaluation.scores import ranking_scores

        truth = self.truth[:, column]
        m, count = len(truth), int(truth.sum())
        if not 0 < count < m:
            return False
        error = np.sqrt((m + 1) / (12 * count * (m - count)))
        return bool(ranking_scores(truth, self.probabilities[:, column])["auc"] > 0.5 + _SURE * error)


class Errors(NamedTuple):
    """The true numbers (m,) of some nodes, their predictions, and the (m, 2) intervals around those."""

    truth: np.ndarray
    predictions: np.ndarray
    bounds: np.ndarray | None = None

    def score(self) -> float:
        """R²: the share of the variance that the predictions explain."""
        spread = self.truth.var()
        return float(1 - np.mean((self.truth - self.predictions) ** 2) / spread) if spread else 0.0

    def scores(self) -> dict[str, float]:
        scores = {"R²": self.score(), "mean absolute error": np.abs(self.truth - self.predictions).mean()}
        if self.bounds is not None:
            inside = (self.bounds[:, 0] <= self.truth) & (self.truth <= self.bounds[:, 1])
            scores["interval coverage"] = inside.mean()
        return {name: float(score) for name, score in scores.items()}

    def guessed(self, mean: np.ndarray) -> "Errors":
        """The errors of giving every node the same number."""
        return Errors(self.truth, np.broadcast_to(mean, self.truth.shape))

    def beats(self, guess: "Errors") -> bool:
        """Whether the errors are below the guess's, and the predictions rank the nodes better than chance."""
        from scipy.stats import rankdata

        ours, theirs = self.scores(), guess.scores()
        closer = ours["R²"] > theirs["R²"] or ours["mean absolute error"] < theirs["mean absolute error"]
        first, second = (rankdata(each) - (len(each) + 1) / 2 for each in (self.truth, self.predictions))
        error = np.sqrt(np.sum(first**2) * np.sum(second**2) / len(first))
        return bool(closer and np.sum(first * second) > _SURE * error)


def shrunk_share(share: np.ndarray | float, count: np.ndarray | int) -> np.ndarray:
    """The centre of Agresti and Coull's interval, which holds on few nodes too."""
    return np.asarray((share * count + 2) / (count + 4))


def share_error(share: np.ndarray | float, count: np.ndarray | int) -> np.ndarray:
    """The standard error in that interval."""
    shrunk = shrunk_share(share, count)
    return np.sqrt(shrunk * (1 - shrunk) / (count + 4))
