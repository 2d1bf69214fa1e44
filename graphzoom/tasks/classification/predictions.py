"""A head's output for named nodes: as a table, and beside the true values."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from graphzoom.data import Graph, Labels, Named, as_labels, as_numbers, plain_ids
from graphzoom.errors import InputError
from graphzoom.runtime import FilePath
from graphzoom.tasks.classification.outcomes import Errors, Outcomes, Threshold, decide


@dataclass(eq=False)
class Predictions(Named):
    """Probabilities (n, c) for named nodes and classes."""

    nodes: np.ndarray
    classes: np.ndarray
    probabilities: np.ndarray
    multilabel: bool
    node_types: np.ndarray | None = None
    threshold: Threshold | None = None

    @classmethod
    def of(cls, head: Any, graph: Graph, probabilities: np.ndarray, multilabel: bool) -> Self:
        classes, threshold = np.asarray(head.classes_), getattr(head, "threshold_", None)
        threshold = threshold if isinstance(threshold, Threshold) else None  # the head may be anybody's
        return cls(graph.nodes, classes, probabilities, multilabel, graph.node_types, threshold)

    def save(self, path: FilePath, probabilities: bool = False) -> None:
        """Write node, class and confidence: a row per node, or with several labels one for each of them.

        `probabilities` adds a column "p(CLASS)" for each class. Nodes with types also get "id" and "type".
        """
        from graphzoom.io.output import write_table

        rows, columns = np.nonzero(decide(self.probabilities, self.multilabel, self.threshold))
        classes = (
            self.classes if self.classes.dtype.kind == "i" else np.array(list(map(str, self.classes)), object)
        )
        table = {
            "node": self.nodes[rows],
            "class": classes[columns],
            "confidence": self.probabilities[rows, columns],
        }
        table |= _type_columns(self.nodes, self.node_types, rows)
        if probabilities:
            table |= {f"p({name})": self.probabilities[rows, at] for at, name in enumerate(classes)}
        write_table(path, table)

    def outcomes(self, y: Any) -> Outcomes:
        """These predictions beside the labels. Classes that the head has never seen come last."""
        labels = as_labels(y, self.nodes, any_class=True)
        test, rows = _scored_rows(self, labels)
        column_of = {str(name): column for column, name in enumerate(self.classes.tolist())}
        columns = [column_of.setdefault(str(name), len(column_of)) for name in labels.classes.tolist()]
        truth, y = np.zeros((len(rows), len(column_of)), bool), labels.y[test]
        truth[:, columns] = y if labels.multilabel else y[:, None] == np.arange(len(columns))
        probabilities = np.pad(self.probabilities[rows], ((0, 0), (0, len(column_of) - len(self.classes))))
        return Outcomes(truth, probabilities, self.multilabel, self.threshold)


@dataclass(eq=False)
class Estimates(Named):
    """A predicted number (n,) for named nodes, and (n, 2) lower and upper bounds."""

    nodes: np.ndarray
    predictions: np.ndarray
    bounds: np.ndarray
    node_types: np.ndarray | None = None

    def save(self, path: FilePath) -> None:
        """Write node, prediction, lower and upper. Nodes with types also get "id" and "type"."""
        from graphzoom.io.output import write_table

        lower, upper = self.bounds.T
        table = {"node": self.nodes, "prediction": self.predictions, "lower": lower, "upper": upper}
        write_table(path, table | _type_columns(self.nodes, self.node_types, slice(None)))

    def outcomes(self, y: Any) -> Errors:
        """These predictions beside the true numbers."""
        numbers = as_numbers(y, self.nodes)
        test, rows = _scored_rows(self, numbers)
        return Errors(numbers.values[test], self.predictions[rows], self.bounds[rows])


def tested_rows(labels: Labels) -> np.ndarray:
    """The labelled rows in the test part of the first split, if there is one."""
    test = labels.splits[0].test if labels.splits else np.empty(0, np.int64)
    return test[labels.labelled[test]]


def _scored_rows(predicted: Named, labels: Labels) -> tuple[np.ndarray, np.ndarray]:
    """The test nodes, or else all labelled ones: their rows in the labels, and among the predictions."""
    test = tested_rows(labels)
    test = test if len(test) else np.flatnonzero(labels.labelled)
    rows = predicted.find(labels.nodes[test].tolist())
    if not (rows >= 0).any():
        raise InputError("none of the nodes to score is both labelled and in the graph")
    return test[rows >= 0], rows[rows >= 0]


def _type_columns(nodes: np.ndarray, types: np.ndarray | None, rows: np.ndarray | slice) -> dict[str, Any]:
    return {} if types is None else {"id": plain_ids(nodes, types)[rows], "type": types[rows]}
