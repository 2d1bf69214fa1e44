"""The result of an evaluation, for people and for programs."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from graphzoom.tasks.evaluation.scores import RULES

_TITLES = {
    "accuracy": "accuracy",
    "micro_f1": "micro-F1",
    "macro_f1": "macro-F1",
    "r2": "R²",
    "mae": "mean absolute error",
}


@dataclass(frozen=True)
class Report:
    """Scores from 0 to 1, and how they were obtained. `report["accuracy"]` is the mean over the runs."""

    scores: dict[str, list[float]]  # a value per run
    split: str
    n_train: int
    n_test: int
    n_classes: int  # 0 for numbers
    n_without_vector: int  # labelled nodes that could not be used
    rule: str | None  # None for one label per node
    C: float | None  # None if each run chose its own
    scale: bool
    notes: list[str]
    clustering: dict[str, float] = field(default_factory=dict)  # "nmi" and "ari" of k-means, if it ran
    guess: dict[str, float] = field(default_factory=dict)  # of the commonest class, or of the mean

    @property
    def runs(self) -> int:
        return len(next(iter(self.scores.values())))

    def __getitem__(self, metric: str) -> float:
        return self.clustering[metric] if metric in self.clustering else float(np.mean(self.scores[metric]))

    def spread(self, metric: str) -> float:
        """The standard deviation over the runs."""
        return float(np.std(self.scores[metric]))

    def to_dict(self) -> dict[str, Any]:
        """Return plain values for JSON: each metric's mean and `<metric>_std`, then the fields."""
        means = {metric: self[metric] for metric in self.scores}
        spreads = {f"{metric}_std": self.spread(metric) for metric in self.scores}
        rule = {"rule_description": RULES[self.rule]} if self.rule else {}
        return means | spreads | self.clustering | {"runs": self.runs} | asdict(self) | rule

    def _line(self, metric: str) -> str:
        form = {"mae": ",.4g", "r2": "z.2f"}.get(metric, ".1%")
        line = f"{_TITLES[metric]}  {self[metric]:{form}}" + f" ± {self.spread(metric):{form}}" * (
            self.runs > 1
        )
        if metric in self.guess:
            guess = "the commonest class" if self.n_classes else "the mean"
            line += f"  (always guessing {guess}: {self.guess[metric]:{form}})"
        return line

    def __str__(self) -> str:
        lines = list(map(self._line, self.scores))
        runs = f"mean and standard deviation of {self.runs} runs" if self.runs > 1 else "1 run"
        model = f"regression on {'unit-length' if self.scale else 'unscaled'} vectors"
        model += f", C = {self.C:g}" if self.C else ""
        lines += [
            f"split: {self.split}; {self.n_train:,} training and {self.n_test:,} test nodes; {runs}",
            f"logistic {model}, {self.n_classes:,} classes" if self.n_classes else f"ridge {model}",
        ]
        if self.clustering:
            lines.append(f"k-means against the classes: NMI {self['nmi']:.1%}, ARI {self['ari']:.1%}")
        if self.rule:
            lines.append(f"{self.rule} rule: {RULES[self.rule]}")
        return "\n".join([*lines, *self.notes])
