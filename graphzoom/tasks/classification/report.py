"""A head's scores, each beside that of a constant guess and that of the features alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Graph, Labels, as_labels, as_number_targets, as_numbers, as_targets
from graphzoom.errors import muted
from graphzoom.plugins import instantiate
from graphzoom.runtime import progress, tabulate
from graphzoom.tasks.classification.outcomes import Errors, Outcomes, share_error, shrunk_share
from graphzoom.tasks.classification.predictions import Estimates, Predictions, tested_rows

_MOST_LISTED = 20  # classes
_UNBALANCED = 3  # times as many nodes in the commonest class as in the median of the others
_FOR_UNBALANCED = ("average precision", "ROC AUC", "balanced accuracy", "macro-F1")


class Comparison(NamedTuple):
    """Outcomes on one set of nodes."""

    head: Any  # `Outcomes` or `Errors`, like the two below
    guess: Any
    features_alone: Any  # None without features


@dataclass(frozen=True)
class ScoreReport:
    """Print it, or call `to_dict`. Either comparison is None if there are no such nodes."""

    held_out: Comparison | None
    test: Comparison | None
    classes: list[str]  # empty for numbers
    shares: np.ndarray  # of the classes in the training labels, or the mean of the training numbers
    coverage: float | None = None  # that the intervals aim at

    def to_dict(self) -> dict[str, Any]:
        """Scores by set of nodes, by model and by name, such as `["test"]["head"]["ROC AUC"]`."""
        return {
            title: {name: each.scores() for name, each in part._asdict().items() if each is not None}
            for title, part in (("held_out", self.held_out), ("test", self.test))
            if part is not None
        }

    def __str__(self) -> str:
        lines: list[str] = []
        if self.held_out is not None:
            lines += self._score_lines("Expected", self.held_out, "from {:,} held-out nodes")
        if self.test is not None:
            lines += self._score_lines("Test", self.test, "on {:,} nodes")
        if (last := self.test or self.held_out) is not None:
            lines += [*self._class_lines(last.head), *self._verdict(last)]
        return "\n".join(lines)

    @property
    def _guess(self) -> str:
        return f"always guessing {self.classes[self.shares.argmax()] if self.classes else 'the mean'}"

    def _score_lines(self, title: str, part: Comparison, count: str) -> Iterator[str]:
        scores, m = part.head.scores(), len(part.head.truth)
        others = {self._guess: part.guess, "features alone": part.features_alone}
        others = {name: each.scores() for name, each in others.items() if each is not None}
        ordered = np.sort(self.shares)
        leading = (
            _FOR_UNBALANCED if self.classes and ordered[-1] >= _UNBALANCED * np.median(ordered[:-1]) else ()
        )
        for at, name in enumerate(dict.fromkeys([*(each for each in leading if each in scores), *scores])):
            line = f"{title} {name}: {_figure(name, scores[name])}"
            if name in ("accuracy", "micro-F1") and title == "Expected":
                center, margin = shrunk_share(scores[name], m), 1.96 * share_error(scores[name], m)
                line += f" (likely {max(center - margin, 0):.1%} to {min(center + margin, 1):.1%})"
            line += f" (the aim is {100 * (self.coverage or 0):g}%)" if name == "interval coverage" else ""
            line += "" if at else f", {count.format(m)}"
            beside = (f"{who}: {_figure(name, each[name])}" for who, each in others.items() if name in each)
            yield "; ".join([line, *beside])

    def _class_lines(self, outcomes: Outcomes) -> Iterator[str]:
        if not self.classes:
            return
        true, given, hits = outcomes.counts()
        listed = np.sort(np.argsort(-true[: len(self.classes)], kind="stable")[:_MOST_LISTED])
        rows = [
            [self.classes[at], f"{true[at]:,}", _ratio(hits[at], given[at]), _ratio(hits[at], true[at])]
            for at in listed
        ]
        yield tabulate([["class", "test nodes" if self.test else "held out", "precision", "recall"], *rows])
        if more := len(self.classes) - len(listed):
            yield f"and {more:,} smaller classes"

    def _verdict(self, part: Comparison) -> Iterator[str]:
        if part.head.beats(part.guess):
            return
        yield f"As far as these nodes can tell, the head is no better than {self._guess}."
        if len(self.classes) == 2 and not part.head.multilabel and part.head.ranks_above_chance(1):
            yield "Its probabilities do rank the nodes, so try --threshold f1 or --alerts N."


def _figure(name: str, score: float) -> str:
    return format(score, {"mean absolute error": ",.4g", "R²": "z.2f"}.get(name, ".1%"))


def _ratio(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else "-"


def score_report(head: Any, graph: Graph, y: Any, predicted: Predictions | Estimates) -> ScoreReport:
    """Score what any head has `predicted` for the graph and the targets that it was fitted on."""
    numbers = isinstance(predicted, Estimates)
    labels = as_numbers(y, graph.nodes) if numbers else as_labels(y, graph.nodes, any_class=True)
    rows = graph.find(labels.nodes.tolist())
    used = np.flatnonzero(labels.labelled & (rows >= 0))
    labels, rows = labels.take(used), rows[used]
    with muted():  # the fit has given any warnings
        targets = (as_number_targets if numbers else as_targets)(graph, labels)
    shares, classes = targets.y[~targets.validates].mean(axis=0), []
    if isinstance(predicted, Predictions):
        classes = list(map(str, predicted.classes.tolist()))
        share_of = dict(zip(map(str, targets.classes.tolist()), shares, strict=True))
        shares = np.array([share_of.get(name, 0) for name in classes])
    held_out, test = _outcomes(head, predicted, labels)
    alone: Any = (None, None)
    if graph.features is not None and (held_out or test):
        edgeless = Graph(sp.csr_array((len(rows), len(rows))), graph.features[rows], labels.nodes)
        with muted(), progress.task("fitting the features alone"):
            alone = _outcomes(*_baseline(head, edgeless, labels, numbers), labels)
    held_out, test = (
        own and Comparison(own, own.guessed(shares), other)
        for own, other in zip((held_out, test), alone, strict=True)
    )
    return ScoreReport(held_out, test, classes, shares, head.coverage if numbers else None)


def _outcomes(head: Any, predicted: Predictions | Estimates, labels: Labels) -> tuple[Any, Any]:
    """On the head's held-out nodes, and on the test nodes."""
    held_out = getattr(head, "held_out_", None)
    return (
        held_out if isinstance(held_out, Outcomes | Errors) else None,
        predicted.outcomes(labels) if len(tested_rows(labels)) else None,
    )


def _baseline(head: Any, graph: Graph, labels: Labels, numbers: bool) -> tuple[Any, Predictions | Estimates]:
    """The default head on a graph without edges, with those settings of `head` that bear on its scores."""
    kept = ("random_state", "coverage") if numbers else ("random_state", "class_weight", "decision_threshold")
    settings = {name: getattr(head, name) for name in kept if hasattr(head, name) and hasattr(head, "solve")}
    settings |= {"network": False, "trees": getattr(head, "tried_trees_", False)}
    baseline = instantiate("regressor" if numbers else "head", "auto", settings)
    if numbers:
        return baseline, baseline.fit_estimate(graph, labels)
    probabilities = baseline.fit_predict_proba(graph, labels)
    return baseline, Predictions.of(baseline, graph, probabilities, baseline.form_ != "single")
