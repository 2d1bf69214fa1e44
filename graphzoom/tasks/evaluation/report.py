"""The result of an evaluation, for people and for programs."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from graphzoom.tasks.evaluation.scores import RULES

_TITLES = {"accuracy": "accuracy", "micro_f1": "micro-F1", "macro_f1": "macro-F1"}


@dataclass(frozen=True)
class Report:
    """Scores from 0 to 1, and how they were obtained. `report["accuracy"]` is the mean over the runs."""

    scores: dict[str, list[float]]  # a value per run
    split: str
    n_train: int
    n_test: int
    n_classes: int
    n_without_vector: int  # labelled nodes that could not be used
    rule: str | None  # None for one label per node
    C: float
    scale: bool
    notes: list[str]
    clustering: dict[str, float] = field(default_factory=dict)  # "nmi" and "ari" of k-means, if it ran

    @property
    def runs(self) -> int:
        return len(self.scores["macro_f1"])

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

    def __str__(self) -> str:
        lines = [
            f"{_TITLES[metric]}  {self[metric]:.1%}" + (f" ± {self.spread(metric):.1%}" * (self.runs > 1))
            for metric in self.scores
        ]
        runs = f"mean and standard deviation of {self.runs} runs" if self.runs > 1 else "1 run"
        lines += [
            f"split: {self.split}; {self.n_train:,} training and {self.n_test:,} test nodes; {runs}",
            f"logistic regression on {'unit-length' if self.scale else 'unscaled'} vectors, C = {self.C:g}, "
            f"{self.n_classes:,} classes",
        ]
        if self.clustering:
            lines.append(f"k-means against the classes: NMI {self['nmi']:.1%}, ARI {self['ari']:.1%}")
        if self.rule:
            lines.append(f"{self.rule} rule: {RULES[self.rule]}")
        return "\n".join([*lines, *self.notes])
