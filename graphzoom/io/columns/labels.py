"""The roles in a table of labels: the class, and perhaps the split. Also which cells mean "no class"."""

import re
from collections.abc import Collection, Iterator

import numpy as np
import pyarrow.compute as pc

from graphzoom.data.tables.arrow import to_numpy
from graphzoom.data.tables.keys import key
from graphzoom.data.tables.table import Table
from graphzoom.errors import InputError
from graphzoom.io.columns import headings
from graphzoom.io.columns.kinds import named_as_labels
from graphzoom.io.columns.profiles import Profile, profiles
from graphzoom.io.columns.roles import Role, chosen, settle
from graphzoom.io.options import Column

_FEW_ROWS = 10  # so few may all have different classes
_SURELY_NONE = {"nan", "NaN", "#N/A", "\\N", "<NA>", "unlabelled", "unlabeled"}
_DOUBTFUL = {"na", "n/a", "null", "?", "-", "unknown", "missing", "-1"}


def label_columns(table: Table, given: Column) -> tuple[int, int | None]:
    """Return the columns of the class and of the split."""
    column, columns = chosen(table, given, "label_column"), profiles(table)
    free = [columns[at] for at in table.value_columns if at != column]
    split = headings.find(table.keys, headings.SPLIT, [table.node_column, column])
    if split is None and len(free) + (column is not None) > 1:
        spelt = (each.at for each in free if key(each.heading) not in headings.CLASS and _spells_split(each))
        split = next(spelt, None)
    free = [each for each in free if each.at != split]
    if column is None and not free:
        raise InputError(
            f"{table.origin}: no column is left for the class. Give a node and a class per row, under a"
            " header such as node,class, and check the separator (--sep)"
        )
    return settle(table, _class_role(table, free)).at if column is None else column, split


def _spells_split(column: Profile) -> bool:
    return column.kind == "text" and "train" in {
        cell.lower().removesuffix("ing") for cell in column.distinct[:10].to_pylist()
    }


def _class_role(table: Table, free: list[Profile]) -> Role[Profile]:
    def repeats(column: Profile) -> bool:
        filled = int(np.count_nonzero(to_numpy(pc.binary_length(table.texts(column.at)))))
        return len(column.distinct) - (filled < len(table)) < filled

    def evidence() -> Iterator[list[Profile]]:
        # A class repeats. A column with a different value for every node holds names or amounts.
        classes = [each for each in free if each.kind not in ("date", "empty") and repeats(each)]
        if not classes and len(table) < _FEW_ROWS and table.node_column >= 0:
            classes = free
        yield [each for each in free if key(each.heading) == "class" and len(table) < _FEW_ROWS]
        yield [each for each in classes if key(each.heading) in headings.CLASS]
        yield [each for each in classes if each.at in named_as_labels(table, [each.at for each in free])]
        yield [each for each in classes if each.kind != "number"] or classes
        if len(free) == 1:
            raise InputError(
                f"{table.origin}: column {table.title(free[0].at)} has a different value for every node, such"
                f" as {table.cell(0, free[0].at)!r}, so these are names or amounts and not classes"
                + "; is the separator (--sep) right?"
                * (len(table.columns) == 1)
            )

    return Role("the class", evidence(), lambda: free, lambda each: {"label_column": each.option})


def unlabelled_marks(table: Table, cells: Collection[str]) -> set[str]:
    """Return those of the distinct classes that plainly mean "no class". Ask about any that may."""
    marks = {cell for cell in cells if cell in _SURELY_NONE or cell.lower() in _DOUBTFUL}
    others = set(cells) - marks - {""}
    numbers = all(re.fullmatch(r"[-+]?\d+", cell) for cell in others - {"None"})
    if (
        numbers
        and "-1" in marks
        and ({cell.lstrip("+") for cell in others} == {"1"} or any(cell[0] == "-" for cell in others))
    ):
        marks.remove("-1")  # the classes have signs

    def is_plain(mark: str) -> bool:
        if mark == "-1":
            return others != {"0", "1"}
        if mark in _SURELY_NONE or mark.lower() in ("unknown", "missing"):
            return mark in _SURELY_NONE
        # Among numbers any word stands out, and among words in lower case one in capitals does.
        return numbers or (mark.isupper() and all(map(str.islower, others)))

    if doubtful := sorted(mark for mark in marks if not is_plain(mark)):
        readings = [{"unlabelled": sorted(marks)}, {"unlabelled": sorted(marks - {*doubtful}) or [""]}]
        problem = f"{doubtful[0]!r} may be a class, or mean that a node has none"
        raise table.question(problem, {"what it means (first: no class; second: a class)": readings})
    return marks | ({"None"} & {*cells} if numbers else set())
