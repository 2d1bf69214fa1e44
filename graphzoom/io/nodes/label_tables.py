"""Labels and splits from a table with a node and a class per row."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphzoom.data import Labels, Split, from_pairs, lookalikes
from graphzoom.data.tables.arrow import distinct_cells, from_numpy, to_numpy
from graphzoom.data.tables.numbers import MISSING
from graphzoom.data.tables.table import Table
from graphzoom.errors import InputError, warn
from graphzoom.io.columns import headings
from graphzoom.io.columns.kinds import named_as_labels
from graphzoom.io.columns.node_column import check_no_total, with_node_column

_SPELLINGS = ("train training", "validation val valid validate dev", "test testing")
_PARTS = {word: part for part, words in enumerate(_SPELLINGS) for word in words.split()}
_PARTS |= dict.fromkeys(("", "none", "na", "nan", "unused", "unlabelled", "unlabeled"), -1)
# How NumPy users, R and spreadsheets write "no class". "None" is left out, since it is often a real class.
_NO_CLASS = {"-1", *MISSING} - {"None"}
_FORMULA_ERROR = re.compile(r"#(DIV/0!|VALUE!|REF!|NUM!|NULL!|NAME\?)")


def table_labels(table: Table, column: str | int | None) -> Labels:
    """Return the labels in order of name. `column` is that of `read_labels`."""
    if not len(table):
        raise InputError(f"{table.origin} has no labels")
    table = with_node_column(table)
    class_column, split_column = _choose_columns(table, column)
    names = table.names(table.node_column).cast(pa.string()).combine_chunks()
    notes = [*table.notes, f"classes from column {table.title(class_column)}"]
    if ignored := [at for at in table.value_columns if at not in (class_column, split_column)]:
        notes.append(f"columns ignored: {table.titles(ignored)}")
    classes, codes = _classes(table, class_column, notes)
    parts = None if split_column is None else _parts(table, split_column)
    order = to_numpy(pc.sort_indices(names))
    nodes = names.take(from_numpy(order))
    try:
        if pc.any(pc.equal(nodes[1:], nodes[:-1])).as_py():  # several rows for a node
            cells = np.array([*classes, ""], object)[codes].tolist()
            return from_pairs(
                names.to_pylist(), cells, None if parts is None else parts.tolist(), ["; ".join(notes)]
            )
        splits = (
            [] if parts is None else [Split(*(np.flatnonzero(parts[order] == part) for part in range(3)))]
        )
        return Labels(nodes.to_pylist(), codes[order], classes, splits, ["; ".join(notes)])
    except InputError as error:
        raise InputError(f"{table.origin}: {error}") from None


def _classes(table: Table, column: int, notes: list[str]) -> tuple[list[str], np.ndarray]:
    """Return the classes, sorted, and each row's place among them or -1. Add to `notes`."""
    distinct, codes = distinct_cells(table.texts(column))
    cells = distinct.to_pylist()
    check_no_total(table, lambda name: bool((codes[:-1] == codes[-1]).any()))
    if broken := next(filter(_FORMULA_ERROR.fullmatch, cells), None):
        row = int((codes == cells.index(broken)).argmax())
        raise table.error(row, f"the class {broken!r} is a spreadsheet's error")
    if twins := lookalikes(cells):
        warn(f"{table.origin}: the classes {twins[0]!a} and {twins[1]!a} look alike, and are kept apart")
    # A data frame writes whole numbers as 2.0 once one of them is missing.
    if all(re.fullmatch(r"-?\d+\.0", name) for name in set(cells) - _NO_CLASS):
        cells = [name.removesuffix(".0") for name in cells]
    none = _NO_CLASS - {"-1"} if _are_signs(set(cells) - (_NO_CLASS - {"-1"})) else _NO_CLASS
    if marks := sorted(none.intersection(cells) - {""}):
        notes.append(f"read as unlabelled: {', '.join(marks)}")
    place_of = {name: place for place, name in enumerate(sorted(set(cells) - none))}
    return list(place_of), np.array([place_of.get(cell, -1) for cell in cells])[codes]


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
    if named is None and len(free) > 2 and len(answers := named_as_labels(table, free)) == 1:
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


def _parts(table: Table, column: int) -> np.ndarray | None:
    """Return each row's place in `Split`, or -1. None if the column assigns no row at all."""
    cells, codes = distinct_cells(table.texts(column))
    parts = []
    for code, cell in enumerate(cells.to_pylist()):
        if headings.key(cell) not in _PARTS:
            row = int((codes == code).argmax())
            raise table.error(row, f"the split must be train, validation or test, not {cell!r}")
        parts.append(_PARTS[headings.key(cell)])
    return np.array(parts)[codes] if max(parts) >= 0 else None


def _are_signs(classes: set[str]) -> bool:
    """Whether the only classes are -1 and 1. Then -1 is a class, since one class alone would be no use."""
    return {name.removesuffix(".0").removeprefix("+") for name in classes} - {""} == {"-1", "1"}
