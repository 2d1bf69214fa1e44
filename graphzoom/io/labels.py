"""Reads labels and splits from a text table or a .npz data set."""

import re

import numpy as np

from graphzoom.errors import InputError
from graphzoom.evaluation.labels import Labels, Split, from_pairs
from graphzoom.io import headings
from graphzoom.io.archive import get_matrix, get_names, open_arrays
from graphzoom.io.atomic import FilePath
from graphzoom.io.delimited import read_delimited
from graphzoom.io.formats import format_of
from graphzoom.io.table import Table

_SPELLINGS = ("train training", "validation val valid validate dev", "test testing")
_PARTS = {word: part for part, words in enumerate(_SPELLINGS) for word in words.split()}
_PARTS |= dict.fromkeys(("", "none", "na", "nan", "unused", "unlabelled", "unlabeled"), -1)
# How NumPy users, R and spreadsheets write "no class". "None" is left out, since it is often a real class.
_NO_CLASS = {"", "-1", "NA", "N/A", "#N/A", "NaN", "nan", "NULL"}


def read_labels(
    path: FilePath, *, sep: str | None = None, header: bool | None = None, encoding: str = "utf-8"
) -> Labels:
    """Read a node and a class per row, with an optional split column; or the labels of a .npz data set.

    A node with several classes has several rows. An empty class means that the node is unlabelled.
    """
    if format_of(path, ("npz", "delimited")) == "npz":
        return _read_archive(path)
    table = read_delimited(path, "labels", sep=sep, header=header, encoding=encoding)
    if not len(table):
        raise InputError(f"{path} has no labels")
    class_column, split_column = _choose_columns(table)
    names = table.names(table.node_column).to_pylist()
    classes = table.columns[class_column].to_pylist()
    # A data frame writes whole numbers as 2.0 once one of them is missing.
    if all(re.fullmatch(r"-?\d+\.0", name) for name in set(classes) - _NO_CLASS):
        classes = [name.removesuffix(".0") for name in classes]
    notes = [*table.notes, f"classes from column {table.title(class_column)}"]
    if ignored := [at for at in table.value_columns if at not in (class_column, split_column)]:
        notes.append(f"columns ignored: {table.titles(ignored)}")
    if marks := sorted(_NO_CLASS.intersection(classes) - {""}):
        notes.append(f"read as unlabelled: {', '.join(marks)}")
    classes = ["" if name in _NO_CLASS else name for name in classes]
    parts = None if split_column is None else _parts(table, split_column)
    try:
        return from_pairs(names, classes, parts, ["; ".join(notes)])
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _choose_columns(table: Table) -> tuple[int, int | None]:
    """Return the columns of the class and of the split."""
    free = table.value_columns
    named = headings.find(table.keys, (*headings.CLASS, "y", "category", "group"), [table.node_column])
    split = headings.find(table.keys, headings.SPLIT, [table.node_column])
    if split is None and len(free) > 1:
        splits = (at for at in free if at != named and "train" in _spellings(table, at))
        split = next(splits, None)
    free = [column for column in free if column != split]
    if named is None and len(free) != 1:
        found = f"it could be any of the columns {table.titles(free)}" if free else "no column is left for it"
        raise InputError(
            f"{table.origin}: cannot tell the class, since {found}. Give a node and a class per row, "
            "under a header such as node,class, and check the separator (--sep)"
        )
    return free[0] if named is None else named, split


def _spellings(table: Table, column: int) -> set[str]:
    return {cell.lower().removesuffix("ing") for cell in table.columns[column].unique().to_pylist()}


def _parts(table: Table, column: int) -> list[int] | None:
    """Return each row's place in `Split`, or -1. None if the column assigns no row at all."""
    cells = table.columns[column].to_pylist()
    part_of = {}
    for cell in dict.fromkeys(cells):
        if headings.key(cell) not in _PARTS:
            raise table.error(cells.index(cell), f"the split must be train, validation or test, not {cell!r}")
        part_of[cell] = _PARTS[headings.key(cell)]
    return [part_of[cell] for cell in cells] if max(part_of.values()) >= 0 else None


def _read_archive(path: FilePath) -> Labels:
    with open_arrays(path) as arrays:
        y, names = get_matrix(arrays, "labels"), get_names(arrays, "node_names")
        if y is None:
            raise InputError("it holds no labels")
        parts, splits = ("train", "val", "test"), []
        if "train_masks" in arrays:
            masks = zip(*(arrays[f"{part}_masks"] for part in parts), strict=True)
            splits = [Split(*map(np.flatnonzero, three)) for three in masks]
        elif "idx_train" in arrays:
            splits = [Split(*(arrays.get(f"idx_{part}", np.empty(0, np.int64)) for part in parts))]
        return Labels(
            range(y.shape[0]) if names is None else names, y, get_names(arrays, "class_names"), splits
        )
