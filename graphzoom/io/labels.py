"""Reads labels and splits from a table or a data set."""

import re

import numpy as np

from graphzoom.convert.options import Options
from graphzoom.errors import InputError, warn
from graphzoom.io.atomic import FilePath
from graphzoom.io.formats import find_reader
from graphzoom.io.source import as_source
from graphzoom.labels import Labels, from_pairs
from graphzoom.names import lookalikes
from graphzoom.tables import headings
from graphzoom.tables.columns import named_as_answers
from graphzoom.tables.numbers import MISSING, NUMBER
from graphzoom.tables.table import Table

_SPELLINGS = ("train training", "validation val valid validate dev", "test testing")
_PARTS = {word: part for part, words in enumerate(_SPELLINGS) for word in words.split()}
_PARTS |= dict.fromkeys(("", "none", "na", "nan", "unused", "unlabelled", "unlabeled"), -1)
# How NumPy users, R and spreadsheets write "no class". "None" is left out, since it is often a real class.
_NO_CLASS = {"-1", *MISSING} - {"None"}
_FORMULA_ERROR = re.compile(r"#(DIV/0!|VALUE!|REF!|NUM!|NULL!|NAME\?)")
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
        return _check_classes(path, _from_table(reader.table(path, "labels", options, None), column))
    if column is not None:
        raise InputError(f"--label-column (column=) applies to a table, and {path} is none")
    return _check_classes(path, reader.labels(path, options))


def _from_table(table: Table, column: str | int | None) -> Labels:
    if not len(table):
        raise InputError(f"{table.origin} has no labels")
    class_column, split_column = _choose_columns(table, column)
    names = table.names(table.node_column).to_pylist()
    classes = table.texts(class_column).to_pylist()
    table.check_no_total(lambda name: classes.count(classes[-1]) > 1)
    distinct = list(dict.fromkeys(classes))
    if broken := next(filter(_FORMULA_ERROR.fullmatch, distinct), None):
        raise table.error(classes.index(broken), f"the class {broken!r} is a spreadsheet's error")
    if twins := lookalikes(distinct):
        warn(f"{table.origin}: the classes {twins[0]!a} and {twins[1]!a} look alike, and are kept apart")
    # A data frame writes whole numbers as 2.0 once one of them is missing.
    if all(re.fullmatch(r"-?\d+\.0", name) for name in set(distinct) - _NO_CLASS):
        classes = [name.removesuffix(".0") for name in classes]
    notes = [*table.notes, f"classes from column {table.title(class_column)}"]
    if ignored := [at for at in table.value_columns if at not in (class_column, split_column)]:
        notes.append(f"columns ignored: {table.titles(ignored)}")
    none = _NO_CLASS - {"-1"} if _are_signs(set(classes) - (_NO_CLASS - {"-1"})) else _NO_CLASS
    if marks := sorted(none.intersection(classes) - {""}):
        notes.append(f"read as unlabelled: {', '.join(marks)}")
    classes = ["" if name in none else name for name in classes]
    parts = None if split_column is None else _parts(table, split_column)
    try:
        return from_pairs(names, classes, parts, ["; ".join(notes)])
    except InputError as error:
        raise InputError(f"{table.origin}: {error}") from None


def _choose_columns(table: Table, column: str | int | None) -> tuple[int, int | None]:
    """Return the columns of the class and of the split."""
    free = table.value_columns
    named = headings.find(table.keys, (*headings.CLASS, "y", *headings.LIKE_CLASS), [table.node_column])
    named = named if column is None else table.find(column, "--label-column (column=)")
    split = headings.find(table.keys, headings.SPLIT, [table.node_column])
    if split is None and len(free) > 1:
        splits = (at for at in free if at != named and "train" in _spellings(table, at))
        split = next(splits, None)
    free = [at for at in free if at != split]
    if named is None and len(free) > 2 and len(answers := named_as_answers(table, free)) == 1:
        free = answers
    if named is None and len(free) != 1:
        found = f"it could be any of the columns {table.titles(free)}" if free else "no column is left for it"
        raise InputError(
            f"{table.origin}: cannot tell the class, since {found}. Give a node and a class per row, "
            "under a header such as node,class, or choose it with --label-column (column=), and check the "
            "separator (--sep)"
        )
    return free[0] if named is None else named, split


def _spellings(table: Table, column: int) -> set[str]:
    return {cell.lower().removesuffix("ing") for cell in table.texts(column).unique().to_pylist()}


def _parts(table: Table, column: int) -> list[int] | None:
    """Return each row's place in `Split`, or -1. None if the column assigns no row at all."""
    cells = table.texts(column).to_pylist()
    part_of = {}
    for cell in dict.fromkeys(cells):
        if headings.key(cell) not in _PARTS:
            raise table.error(cells.index(cell), f"the split must be train, validation or test, not {cell!r}")
        part_of[cell] = _PARTS[headings.key(cell)]
    return [part_of[cell] for cell in cells] if max(part_of.values()) >= 0 else None


def _check_classes(path: FilePath, labels: Labels) -> Labels:
    """Refuse a quantity or a title in place of a class."""
    n_classes, n = len(labels.classes), np.count_nonzero(labels.labelled)
    numbers = all(re.fullmatch(NUMBER, str(name)) for name in labels.classes.tolist())
    if not labels.multilabel and n_classes > (
        max(_MANY_CLASSES, n / 5) if numbers else max(10 * _MANY_CLASSES, n / 2)
    ):
        raise InputError(
            f"{path}: {n:,} nodes have {n_classes:,} different labels, such as {str(labels.classes[0])!r}, "
            "so these are amounts or names and not classes; cut an amount into a few ranges first"
        )
    return labels


def _are_signs(classes: set[str]) -> bool:
    """Whether the only classes are -1 and 1. Then -1 is a class, since one class alone would be no use."""
    return {name.removesuffix(".0").removeprefix("+") for name in classes} - {""} == {"-1", "1"}
