"""Labels and splits from a table with a node and a class per row."""

import re
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphzoom.data import (
    Labels,
    Split,
    as_objects,
    as_whole_number,
    from_pairs,
    lookalikes,
    spelling_key,
    warn_of_amounts,
)
from graphzoom.data.tables.arrow import as_text, distinct_cells, from_numpy, to_names, to_numpy
from graphzoom.data.tables.keys import key
from graphzoom.data.tables.lists import items_of, listing_cell
from graphzoom.data.tables.numbers import NO_NUMBER
from graphzoom.data.tables.table import Table
from graphzoom.errors import InputError, warn
from graphzoom.io.columns.headings import is_measure, is_usual, names_things
from graphzoom.io.columns.labels import are_flags, label_columns, unlabelled_marks
from graphzoom.io.columns.nodes import BY_ROW, check_no_total, could_name_rows, with_node_column
from graphzoom.io.columns.profiles import Profile, profiles
from graphzoom.io.options import Column

_SPELLINGS = ("train training", "validation val valid validate dev", "test testing")
_PARTS = {word: part for part, words in enumerate(_SPELLINGS) for word in words.split()}
_PARTS |= dict.fromkeys(("", "none", "na", "nan", "unused", "unlabelled", "unlabeled"), -1)
_FORMULA_ERROR = re.compile(r"#(DIV/0!|VALUE!|REF!|NUM!|NULL!|NAME\?)")
_SEARCHED = 20  # columns
_MANY = 0.05  # the share of the nodes with several classes from which those are no slip


def table_labels(
    table: Table, column: Column, node_column: Column, unlabelled: list[str] | None, multilabel: bool | None
) -> Labels:
    """Return the labels in order of name. The arguments are those of `read_labels`."""
    if not len(table):
        raise InputError(f"{table.origin} has no labels")
    if node_column is None and not table.header and len(table.columns) > 2 and are_flags(profiles(table)):
        node_column = BY_ROW
    table = with_node_column(table, node_column, "label_node_column")
    if node_column is None and multilabel is None and not table.header:
        _check_names(table)
    columns, split_column = label_columns(table, column, multilabel)
    if len(columns) == 1 and multilabel is not False and table.node_column >= 0:
        table = _with_lists_spread(table, columns[0], multilabel)
    notes = [*table.notes, f"classes from column {table.titles(columns)}"]
    ignored = [at for at in table.value_columns if at not in columns and at != split_column]
    if ignored:
        notes.append(f"columns ignored: {table.titles(ignored)}")
    classes, y = (
        _classes(table, columns[0], unlabelled, notes) if len(columns) == 1 else _flags(table, columns)
    )
    if len(columns) == 1 and is_measure(Profile(table, columns[0]).heading):
        warn_of_amounts(classes, headed_as_amounts=True)
    parts = None if split_column is None else split_parts(table, split_column)
    if table.node_column < 0:
        note = "; ".join([*notes, "a row for each node, in order of id"])
        return Labels(range(len(table)), y, classes, splits_of(parts), [note], by_row=True)
    table.check_not_rounded(table.names(table.node_column))
    check_no_total(table, is_node=y.ndim == 1 and y[-1] >= 0 and bool((y[:-1] == y[-1]).any()))
    others = ignored if node_column is None else []
    try:
        labels = _named_labels(table, classes, y, parts, "; ".join(notes), others)
    except InputError as error:
        raise InputError(f"{table.origin}: {error}") from None
    if labels.multilabel and not multilabel:
        _check_several(table, labels, multilabel is None)
    return labels


def _with_lists_spread(table: Table, column: int, multilabel: bool | None) -> Table:
    """Return the table with a row for each class of cells such as "red|old". Unless `multilabel`, ask."""
    if not (cell := listing_cell(table.texts(column).unique())):
        return table
    if not multilabel:
        readings = [{"multilabel": True}, {"multilabel": False}]
        raise table.question(f"{cell!r} may be several classes, or one", {"which it is": readings})
    lists = list(map(items_of, table.texts(column).to_pylist()))
    rows = np.repeat(np.arange(len(table)), list(map(len, lists)))
    columns = [each.take(from_numpy(rows)) for each in table.columns]
    columns[column] = pa.chunked_array([as_text(as_objects(list(chain.from_iterable(lists))))])
    line = table.line
    return replace(table, columns=columns, line=line and (lambda row: line(rows[row])))


def _named_labels(
    table: Table, classes: list[str], y: np.ndarray, parts: np.ndarray | None, note: str, others: list[int]
) -> Labels:
    """Return the labels in order of name. Any of the `others` columns may turn out to hold the names."""
    own, names = Profile(table, table.node_column), table.names(table.node_column).cast(pa.string())
    if own.repeats and y.ndim == 1:  # several rows for a node
        cells = np.array([*classes, ""], object)[y].tolist()
        labels = from_pairs(names.to_pylist(), cells, None if parts is None else parts.tolist(), [note])
        labels.name_columns = {own.heading: labels.nodes}
        return labels
    order = to_numpy(pc.sort_indices(names))
    splits = splits_of(None if parts is None else parts[order])
    labels = Labels(names.take(from_numpy(order)).to_pylist(), y[order], classes, splits, [note])
    labels.name_columns = {own.heading: labels.nodes}
    for other in (Profile(table, at) for at in others[:_SEARCHED]):
        if _may_hold_names(other, own):
            labels.name_columns[str(other.option)] = to_names(other.distinct)[order]
    return labels


def _may_hold_names(column: Profile, own: Profile) -> bool:
    """Whole numbers match the nodes by chance. They need a heading like "id", unless `own` counts rows."""
    counts = own.counts_rows and not is_usual(own.heading) and not is_measure(column.heading)
    return could_name_rows(column) and (column.kind == "text" or names_things(column.heading) or counts)


def splits_of(parts: np.ndarray | None) -> list[Split]:
    return [] if parts is None else [Split(*(np.flatnonzero(parts == part) for part in range(3)))]


def _flags(table: Table, columns: list[int]) -> tuple[list[str], np.ndarray]:
    """The classes of columns of zeros and ones, and each row's class, or its flags if some have several."""
    flags = table.numbers(columns, np.float32, lambda row: "a flag is 0 or 1") == 1
    classes = [table.header[at] if table.header else str(place) for place, at in enumerate(columns)]
    if flags.sum(axis=1).max() > 1:
        return classes, flags
    return classes, np.where(flags.any(axis=1), flags.argmax(axis=1), -1)


def _check_names(table: Table) -> None:
    """Ask about a first column of numbers whose rows repeat as a whole. It may be a class, and no name."""
    first = Profile(table, 0)
    if table.node_column == 0 and first.kind == "integer" and first.repeats_often:
        rows = pc.binary_join_element_wise(
            *map(table.texts, range(len(table.columns))), as_text(np.array([" "]))[0]
        )
        if len(rows.unique()) < len(table):
            by_row = [
                {"label_node_column": BY_ROW, "label_column": at + 1}
                for at in range(min(len(table.columns), 6))
            ]
            raise table.question(
                "its first column may name the nodes, or be a class",
                {"the reading": [*by_row, {"label_node_column": 1}]},
            )


def _check_several(table: Table, labels: Labels, may_ask: bool) -> None:
    """A few nodes with a second class are more likely a slip than a job with several labels per node."""
    several = np.flatnonzero(labels.y.sum(axis=1) > 1)
    if may_ask and len(several) > 1 and len(several) >= _MANY * labels.labelled.sum():
        return
    name, classes = str(labels.nodes[several[0]]), labels.classes[labels.y[several[0]]]
    row = int(
        np.flatnonzero(to_numpy(pc.is_in(table.texts(table.node_column), as_text(np.array([name])))))[1]
    )
    raise table.error(
        row,
        f"the node {name!r} has both the classes {classes[0]!r} and {classes[1]!r}. Remove the wrong row; "
        "or, if a node may have several classes, use --multi-label (multilabel=True)",
    )


def _classes(
    table: Table, column: int, unlabelled: list[str] | None, notes: list[str]
) -> tuple[list[str], np.ndarray]:
    """Return the classes, sorted, and each row's place among them or -1. Add to `notes`."""
    distinct, codes = distinct_cells(table.texts(column))
    cells = distinct.to_pylist()
    if broken := next(filter(_FORMULA_ERROR.fullmatch, cells), None):
        row = int((codes == cells.index(broken)).argmax())
        raise table.error(row, f"the class {broken!r} is a spreadsheet's error")
    commonest = {spelling_key(cells[at]): cells[at] for at in np.lexsort((cells, np.bincount(codes)))}
    if others := set(cells) - {*commonest.values(), *NO_NUMBER, *(unlabelled or ())}:
        notes.append(
            f"spellings taken for one class, such as {min(others)!r} and"
            f" {commonest[spelling_key(min(others))]!r}"
        )
        cells = [commonest[spelling_key(cell)] if cell in others else cell for cell in cells]
    if twins := lookalikes(list(dict.fromkeys(cells))):
        warn(f"{table.origin}: the classes {twins[0]!a} and {twins[1]!a} look alike, and are kept apart")
    whole = list(map(as_whole_number, cells))
    if all(re.fullmatch(r"[-+]?\d+", name) for name in set(whole) - {*NO_NUMBER, *(unlabelled or ())}):
        cells = whole
    none = {"", *(unlabelled_marks(table, cells) if unlabelled is None else unlabelled)}
    if marks := sorted(none.intersection(cells) - {""}):
        notes.append(f"read as unlabelled: {', '.join(marks)}")
    place_of = {name: place for place, name in enumerate(sorted(set(cells) - none))}
    return list(place_of), np.array([place_of.get(cell, -1) for cell in cells])[codes]


def split_parts(table: Table, column: int) -> np.ndarray | None:
    """Return each row's place in `Split`, or -1. None if the column assigns no row at all."""
    cells, codes = distinct_cells(table.texts(column))
    parts = []
    for code, cell in enumerate(cells.to_pylist()):
        if key(cell) not in _PARTS:
            row = int((codes == code).argmax())
            raise table.error(row, f"the split must be train, validation or test, not {cell!r}")
        parts.append(_PARTS[key(cell)])
    return np.array(parts)[codes] if max(parts) >= 0 else None
