"""Reads labels and splits from a table or a data set."""

import re

import numpy as np

from graphzoom.data import Labels
from graphzoom.errors import InputError
from graphzoom.io.formats import find_reader
from graphzoom.io.options import Options
from graphzoom.io.source import as_source
from graphzoom.runtime import FilePath

_MANY_CLASSES = 100


def read_labels(
    path: FilePath,
    *,
    column: str | int | None = None,
    sep: str | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
) -> Labels:
    """Read a node and a class per row, with an optional split column; or a JSON, MATLAB or NumPy data set.

    A node with several classes has several rows. An empty class means that the node is unlabelled.
    `column` chooses the class among several columns, by its name or its number from 1.
    """
    path, options = as_source(path), Options(encoding, sep, header)
    reader = find_reader(path, "labels")
    if hasattr(reader, "table"):
        from graphzoom.io.nodes.label_tables import table_labels  # it loads pyarrow

        return _check_classes(path, table_labels(reader.table(path, "labels", options, None), column))
    if column is not None:
        raise InputError(f"--label-column (column=) applies to a table, and {path} is none")
    return _check_classes(path, reader.labels(path, options))


def _check_classes(path: FilePath, labels: Labels) -> Labels:
    """Refuse a quantity or a title in place of a class."""
    n_classes, n = len(labels.classes), np.count_nonzero(labels.labelled)
    numbers = all(re.fullmatch(r"[-+]?[\d.,]+([eE][-+]?\d+)?", str(name)) for name in labels.classes.tolist())
    if not labels.multilabel and n_classes > (
        max(_MANY_CLASSES, n / 5) if numbers else max(10 * _MANY_CLASSES, n / 2)
    ):
        raise InputError(
            f"{path}: {n:,} nodes have {n_classes:,} different labels, such as {str(labels.classes[0])!r}, "
            "so these are amounts or names and not classes; cut an amount into a few ranges first"
        )
    return labels
