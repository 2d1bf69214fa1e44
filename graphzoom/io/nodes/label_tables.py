"""Labels and splits from a table with a node and a class per row."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphzoom.data import Labels, Split, from_pairs, lookalikes, spelling_key
from graphzoom.data.tables.arrow import as_text, distinct_cells, from_numpy, to_numpy
from graphzoom.data.tables.keys import key
from graphzoom.data.tables.numbers import NO_NUMBER
from graphzoom.data.tables.table import Table
from graphzoom.errors import InputError, warn
from graphzoom.io.columns.labels import label_columns, unlabelled_marks
from graphzoom.io.columns.nodes import BY_ROW, check_no_total, with_node_column
from graphzoom.io.columns.profiles import Profile
from graphzoom.io.options import Column

_SPELLINGS = ("train training", "validation val valid validate dev", "test testing")
_PARTS = {word: part for part, words in enumerate(_SPELLINGS) for word in words.split()}
_PARTS |= dict.fromkeys(("", "none", "na", "nan", "unused", "unlabelled", "unlabeled"), -1)
_FORMULA_ERROR = re.compile(r"#(DIV/0!|VALUE!|REF!|NUM!|NULL!|NAME\?)")
_MANY = 0.05  # the share of the nodes with several classes from which those are no slip


def table_labels(
    table: Table, column: Column, node_column: Column, unlabelled: list[str] | None, multilabel: bool | None
) -> Labels:
    """Return the labels in order of name. The arguments are those of `read_labels`."""
    if not len(table):
        raise InputError(f"{table.origin} has no labels")
    table = with_node_column(table, node_column, "label_node_column")
    if node_column is None and multilabel is None and not table.header:
        _check_names(table)
    class_column, split_column = label_columns(table, column)
    notes = [*table.notes, f"classes from column {table.title(class_column)}"]
    if ignored := [at for at in table.value_columns if at not in (class_column, split_column)]:
        notes.append(f"columns ignored: {table.titles(ignored)}")
    classes, codes = _classes(table, class_column, unlabelled, notes)
    parts = None if split_column is None else _parts(table, split_column)
    if table.node_column < 0:
        splits = [] if parts is None else [Split(*(np.flatnonzero(parts == part) for part in range(3)))]
        return Labels(
            range(len(table)),
            codes,
            classes,
            splits,
            ["; ".join([*notes, "a row for each node, in order of id"])],
            by_row=True,
        )
    names = table.names(table.node_column).cast(pa.string()).combine_chunks()
    table.check_not_rounded(names)
    check_no_total(table, lambda name: bool((codes[:-1] == codes[-1]).any()) and codes[-1] >= 0)
    order = to_numpy(pc.sort_indices(names))
    nodes, heading = names.take(from_numpy(order)), table.header[table.node_column] if table.header else None
    try:
        if pc.any(pc.equal(nodes[1:], nodes[:-1])).as_py():  # several rows for a node
            cells = np.array([*classes, ""], object)[codes].tolist()
            labels = from_pairs(
                names.to_pylist(), cells, None if parts is None else parts.tolist(), ["; ".join(notes)]
            )
        else:
            splits = (
                [] if parts is None else [Split(*(np.flatnonzero(parts[order] == part) for part in range(3)))]
            )
            labels = Labels(nodes.to_pylist(), codes[order], classes, splits, ["; ".join(notes)])
    except InputError as error:
        raise InputError(f"{table.origin}: {error}") from None
    if labels.multilabel and not multilabel:
        _check_several(table, labels, multilabel is None)
    labels.heading = heading
    return labels


def _check_names(table: Table) -> None:
    """Ask about a first column of numbers whose rows repeat as a whole. It may be a class, and no name."""
    first = Profile(table, 0)
    if table.node_column == 0 and first.kind == "integer" and 2 * len(first.distinct) <= len(table):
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
    # A data frame writes whole numbers as 2.0 once one of them is missing.
    if all(re.fullmatch(r"[-+]?\d+(\.0+)?", name) for name in set(cells) - {*NO_NUMBER, *(unlabelled or ())}):
        cells = [re.sub(r"(?<=\d)\.0+$", "", name) for name in cells]
    none = {"", *(unlabelled_marks(table, cells) if unlabelled is None else unlabelled)}
    if marks := sorted(none.intersection(cells) - {""}):
        notes.append(f"read as unlabelled: {', '.join(marks)}")
    place_of = {name: place for place, name in enumerate(sorted(set(cells) - none))}
    return list(place_of), np.array([place_of.get(cell, -1) for cell in cells])[codes]


def _parts(table: Table, column: int) -> np.ndarray | None:
    """Return each row's place in `Split`, or -1. None if the column assigns no row at all."""
    cells, codes = distinct_cells(table.texts(column))
    parts = []
    for code, cell in enumerate(cells.to_pylist()):
        if key(cell) not in _PARTS:
            row = int((codes == code).argmax())
            raise table.error(row, f"the split must be train, validation or test, not {cell!r}")
        parts.append(_PARTS[key(cell)])
    return np.array(parts)[codes] if max(parts) >= 0 else None
