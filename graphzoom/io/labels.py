"""Reads labels or numbers, and splits, from a table or a data set."""

import re
from typing import Any

import numpy as np

from graphzoom.data import USE_REGRESS, Labels, Numbers, as_numbers
from graphzoom.errors import InputError
from graphzoom.io.formats import find_reader, holds_table
from graphzoom.io.memory.networks import is_networkx
from graphzoom.io.options import Options
from graphzoom.io.source import as_source
from graphzoom.runtime import FilePath

_MANY_CLASSES = 100


def read_labels(
    path: Any,
    *,
    column: str | int | None = None,
    sep: str | None = None,
    header: bool | None = None,
    encoding: str | None = None,
    node_column: str | int | None = None,
    unlabelled: Any = None,
    multilabel: bool | None = None,
    sheet: str | None = None,
) -> Labels:
    """Read a node and a class per row, with an optional split column; or a JSON, MATLAB or NumPy data set.

    A node with several classes has several rows. An empty class means that the node is unlabelled.
    The classes may also be a node attribute of a graph file or of a networkx graph.

    Parameters
    ----------
    column : the class among several columns, by its name or its number from 1
    node_column : likewise the column of names, or "row" if row i belongs to the i-th node
    unlabelled : a value, or a list of them, that means "no class". Any other value is then a class.
    multilabel : whether a node may have several classes. By default it may if many do.
    """
    options = Options.checked(**locals())
    marks = _marks(unlabelled)
    reader = None if is_networkx(path) else find_reader(path := as_source(path), "labels")
    if reader is not None and not holds_table(path, reader, options):
        if column is not None:
            raise InputError(f"--label-column (column=) applies to a table, and {path} is none")
        return _check_classes(path, reader.labels(path, options))
    from graphzoom.io.memory.frames import node_table  # they load pyarrow
    from graphzoom.io.nodes.label_tables import table_labels

    table = node_table("the graph", path) if reader is None else reader.table(path, "labels", options, None)
    return _check_classes(table.origin, table_labels(table, column, node_column, marks, multilabel))


def read_targets(
    path: Any,
    *,
    column: str | int | None = None,
    sep: str | None = None,
    header: bool | None = None,
    encoding: str | None = None,
    node_column: str | int | None = None,
    unlabelled: Any = None,
    sheet: str | None = None,
) -> Numbers:
    """Read a node and a number per row, with an optional split column. An empty cell is an unknown number.

    The arguments are those of `read_labels`. A NumPy data set holds the numbers as `targets`.
    """
    options = Options.checked(**locals())
    reader = None if is_networkx(path) else find_reader(path := as_source(path), "labels")
    if reader is not None and not holds_table(path, reader, options):
        labels = reader.labels(path, options)
        return labels if isinstance(labels, Numbers) else as_numbers(labels, labels.nodes)
    from graphzoom.io.memory.frames import node_table
    from graphzoom.io.nodes.number_tables import table_numbers

    table = node_table("the graph", path) if reader is None else reader.table(path, "labels", options, None)
    return table_numbers(table, column, node_column, _marks(unlabelled) or [])


def _marks(unlabelled: Any) -> list[str] | None:
    if unlabelled is None:
        return None
    return list(map(str, unlabelled if isinstance(unlabelled, list | tuple | set) else [unlabelled]))


def _check_classes(path: FilePath, labels: Labels) -> Labels:
    """Refuse a quantity or a title in place of a class."""
    n_classes, n = len(labels.classes), np.count_nonzero(labels.labelled)
    numbers = all(re.fullmatch(r"[-+]?[\d.,]+([eE][-+]?\d+)?", str(name)) for name in labels.classes.tolist())
    if not labels.multilabel and n_classes > max(_MANY_CLASSES, n / (5 if numbers else 2)):
        raise InputError(
            f"{path}: {n:,} nodes have {n_classes:,} different labels, such as {str(labels.classes[0])!r}, "
            "so these are amounts or names and not classes" + f"; {USE_REGRESS}" * numbers
        )
    return labels
