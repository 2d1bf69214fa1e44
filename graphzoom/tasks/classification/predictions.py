"""From a head's probabilities to a table of classes, and to a score on test labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphzoom.data import Labels, Named, plain_ids
from graphzoom.runtime import FilePath


def decide(probabilities: np.ndarray, multilabel: bool) -> np.ndarray:
    """Indicators of each row's most probable class, and if `multilabel` of all others above one half."""
    chosen = probabilities > 0.5 if multilabel else np.zeros(probabilities.shape, bool)
    chosen[np.arange(len(probabilities)), probabilities.argmax(axis=1)] = True
    return chosen


@dataclass(eq=False)
class Predictions(Named):
    """Probabilities (n, c) for named nodes and classes."""

    nodes: np.ndarray
    classes: np.ndarray
    probabilities: np.ndarray
    multilabel: bool
    node_types: np.ndarray | None = None

    def save(self, path: FilePath, probabilities: bool = False) -> None:
        """Write node, class and confidence: a row per node, or with several labels one for each of them.

        `probabilities` adds a column "p(CLASS)" for each class. Nodes with types also get "id" and "type".
        """
        from graphzoom.io.output import write_table

        rows, columns = np.nonzero(decide(self.probabilities, self.multilabel))
        classes = (
            self.classes if self.classes.dtype.kind == "i" else np.array(list(map(str, self.classes)), object)
        )
        table = {
            "node": self.nodes[rows],
            "class": classes[columns],
            "confidence": self.probabilities[rows, columns],
        }
        if self.node_types is not None:
            table |= {"id": plain_ids(self.nodes, self.node_types)[rows], "type": self.node_types[rows]}
        if probabilities:
            table |= {f"p({name})": self.probabilities[rows, at] for at, name in enumerate(classes)}
        write_table(path, table)

    def report(self, head: Any, labels: Labels) -> Iterator[str]:
        """Lines on the score that the `head` expects, and on that of the test labels, where either exists."""
        measure = "micro-F1" if self.multilabel else "accuracy"
        if (score := getattr(head, "score_", None)) is not None:
            count = head.n_held_out_
            if getattr(head, "class_weight", None):  # the interval is for nodes that count alike
                figure = f"balanced {measure}: {score:.1%}"
            else:
                figure = "{}: {:.1%} (likely {:.1%} to {:.1%})".format(
                    measure, score, *_interval(score, count)
                )
            yield f"Expected {figure}, from {count:,} held-out nodes"
        if tested := self.test_score(labels):
            yield f"Test {measure}: {tested[0]:.1%}, on {tested[1]:,} nodes"

    def test_score(self, labels: Labels) -> tuple[float, int] | None:
        """Accuracy, or micro-F1, on the test part of the first split, and its size; None without one."""
        test: Any = labels.splits[0].test if labels.splits else np.empty(0, np.int64)
        test = test[labels.labelled[test]]
        rows = self.find(labels.nodes[test].tolist())
        test, rows = test[rows >= 0], rows[rows >= 0]
        if not len(test):
            return None
        truth = (
            labels.y[test] if labels.multilabel else labels.y[test, None] == np.arange(len(labels.classes))
        )
        chosen = decide(self.probabilities[rows], self.multilabel)
        column_of = {str(name): column for column, name in enumerate(labels.classes.tolist())}
        pairs = [(at, column_of[str(name)]) for at, name in enumerate(self.classes) if str(name) in column_of]
        hits = sum(np.count_nonzero(chosen[:, ours] & truth[:, theirs]) for ours, theirs in pairs)
        return float(2 * hits / (chosen.sum() + truth.sum())), len(test)


def _interval(share: float, count: int) -> tuple[float, float]:
    """The 95% interval of Agresti and Coull, which holds on few nodes too."""
    shrunk = (share * count + 2) / (count + 4)
    margin = 1.96 * (shrunk * (1 - shrunk) / (count + 4)) ** 0.5
    return max(shrunk - margin, 0), min(shrunk + margin, 1)
