"""The roles in a table of labels: the class, and perhaps the split. Also which cells mean "no class"."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc

from graphzoom.data.tables.arrow import to_numpy
from graphzoom.data.tables.keys import key
from graphzoom.data.tables.table import Table
from graphzoom.errors import InputError
from graphzoom.io.columns import headings
from graphzoom.io.columns.kinds import SPLIT_HEADINGS, named_as_labels
from graphzoom.io.columns.profiles import Profile, profiles
from graphzoom.io.columns.roles import Role, chosen, settle
from graphzoom.io.options import Column

_FEW_ROWS = 10  # so few may all have different classes
_MOST_DISTINCT = 0.8  # of the cells of a class column
_PARTS = ("train", "val", "valid", "validation", "dev", "test")
_SURELY_NONE = {"nan", "NaN", "#N/A", "\\N", "<NA>", "unlabelled", "unlabeled", "(blank)"}
_WORDS_FOR_NONE = {"unknown", "missing", "undefined", "unclassified", "not labelled", "not labeled"}
_DOUBTFUL = {"na", "n/a", "n.a.", "null", "?", "-", "--", "unk", "tbd", "-1", *_WORDS_FOR_NONE}


def label_columns(table: Table, given: Column, multilabel: bool | None) -> tuple[list[int], int | None]:
    """Return the column of the class, or a column of flags for each class; and that of the split."""
    column = chosen(table, given, "label_column")
    free, split = free_and_split(table, column)
    if column is not None:
        return [column], split
    if not free:
        raise InputError(
            f"{table.origin}: no column is left for the class. Give a node and a class per row, under a"
            " header such as node,class, and check the separator (--sep)"
        )
    return [each.at for each in settle(table, _class_role(table, free, multilabel))], split


def free_and_split(table: Table, column: int | None) -> tuple[list[Profile], int | None]:
    """Return the columns that have no role yet, beside the chosen `column`, and the column of the split."""
    columns = profiles(table)
    free = [columns[at] for at in table.value_columns if at != column]
    headed = (each for each in free if key(each.heading) in headings.SPLIT)
    split = next(
        (each.at for each in headed if key(each.heading) == "split" or _spells_split(each, _PARTS)), None
    )
    if split is None and len(free) + (column is not None) > 1:
        spelt = (each.at for each in free if key(each.heading) not in headings.CLASS and _spells_split(each))
        split = next(spelt, None)
    return [each for each in free if each.at != split], split


def _spells_split(column: Profile, parts: Collection[str] = ("train",)) -> bool:
    return any(cell.lower().removesuffix("ing") in parts for cell in column.distinct[:10].to_pylist())


def _class_role(table: Table, free: list[Profile], multilabel: bool | None) -> Role[tuple[Profile, ...]]:
    flags = tuple(free) if are_flags(free) else ()

    def evidence() -> Iterator[list[tuple[Profile, ...]]]:
        if flags and (multilabel or _is_one_hot(flags)):
            yield [flags]
        for columns in _class_evidence(table, free):
            yield [(each,) for each in columns]

    def possible() -> list[tuple[Profile, ...]]:
        return [(each,) for each in free if _could_be_class(each)] or [(each,) for each in free]

    def options(columns: tuple[Profile, ...]) -> dict[str, Any]:
        return {"multilabel": True} if len(columns) > 1 else {"label_column": columns[0].option}

    if flags and not multilabel and not _is_one_hot(flags) and not any(map(_is_headed_as_class, flags)):
        return Role("the class, or whether each column is one", [], lambda: [flags, *possible()], options)
    return Role("the class", evidence(), possible, options)


def _class_evidence(table: Table, free: list[Profile]) -> Iterator[list[Profile]]:
    classes = list(filter(_could_be_class, free))
    if len(table) < _FEW_ROWS:
        yield [each for each in free if key(each.heading) == "class"]
        if not classes and table.node_column >= 0:
            classes = free
    yield list(filter(_is_headed_as_class, classes))
    named = named_as_labels(table, [each.at for each in free])
    yield [each for each in classes if each.at in named and key(each.heading) not in SPLIT_HEADINGS]
    yield [each for each in classes if each.kind != "number"] or classes
    if len(free) == 1:
        advice = "if they are classes, say so with --label-column"
        if len(table.columns) == 1:
            advice = "is the separator (--sep) right?"
        raise InputError(
            f"{table.origin}: column {table.title(free[0].at)} has a different value for nearly every node, "
            f"such as {table.cell(0, free[0].at)!r}, so these are names or amounts and not classes; {advice}"
        )


def _is_headed_as_class(column: Profile) -> bool:
    is_coordinate = key(column.heading) == "y" and "x" in column.table.keys
    return key(column.heading) in headings.CLASS and not is_coordinate


def _could_be_class(column: Profile) -> bool:
    """A class repeats. Names and amounts seldom do, though two people may have the same name."""
    if column.kind in ("date", "empty"):
        return False
    filled = int(np.count_nonzero(to_numpy(pc.binary_length(column.table.texts(column.at)))))
    distinct = len(column.distinct) - (filled < len(column.table))
    return distinct < (filled if filled < 2 * _FEW_ROWS else _MOST_DISTINCT * filled)


def are_flags(columns: Sequence[Profile]) -> bool:
    """Whether there are several columns, and all hold zeros and ones."""
    return len(columns) > 1 and all(each.share(r"^[01](\.0+)?$") == 1 for each in columns)


def _is_one_hot(flags: Sequence[Profile]) -> bool:
    """Whether no row has two ones, in so many rows that this is no accident. Then each column is a class."""
    table = flags[0].table
    ones = table.numbers([each.at for each in flags], np.float32, lambda row: "a flag is 0 or 1") == 1
    return len(table) >= _FEW_ROWS and bool((ones.sum(axis=1) == 1).all())


def unlabelled_marks(table: Table, cells: Collection[str]) -> set[str]:
    """Return those of the distinct classes that plainly mean "no class". Ask about any that may."""
    marks = {cell for cell in cells if cell in (*_SURELY_NONE, "None") or cell.lower() in _DOUBTFUL}
    others = set(cells) - marks - {""}
    numbers = all(re.fullmatch(r"[-+]?\d+", cell) for cell in others)
    signed = {cell.lstrip("+") for cell in others} == {"1"} or any(cell[0] == "-" for cell in others)
    if numbers and signed and "-1" in marks:
        marks.remove("-1")  # the classes have signs

    def is_plain(mark: str) -> bool:
        if mark == "-1":
            return others != {"0", "1"}
        if mark in _SURELY_NONE or mark.lower() in _WORDS_FOR_NONE:
            return mark in _SURELY_NONE
        # Among numbers any word stands out, and among words in lower case one in capitals does.
        return numbers or (mark.isupper() and all(map(str.islower, others)))

    if doubtful := sorted(mark for mark in marks if not is_plain(mark)):
        readings = [{"unlabelled": sorted(marks)}, {"unlabelled": sorted(marks - {*doubtful}) or [""]}]
        problem = f"{doubtful[0]!r} may be a class, or mean that a node has none"
        raise table.question(problem, {"what it means (first: no class; second: a class)": readings})
    return marks
