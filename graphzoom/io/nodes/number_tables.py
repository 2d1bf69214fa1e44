"""Numbers to predict, and splits, from a table with a node and a number per row."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphzoom.data import Numbers
from graphzoom.data.tables.arrow import as_text, from_numpy, to_numpy
from graphzoom.data.tables.keys import key
from graphzoom.data.tables.table import Table
from graphzoom.errors import InputError
from graphzoom.io.columns import headings
from graphzoom.io.columns.labels import free_and_split
from graphzoom.io.columns.nodes import check_no_total, with_node_column
from graphzoom.io.columns.profiles import Profile
from graphzoom.io.columns.roles import Role, chosen, settle
from graphzoom.io.nodes.label_tables import split_parts, splits_of
from graphzoom.io.options import Column

_HEADINGS = ("target", "y", "label", "outcome", "response")
_ADVICE = "correct it; or, if it means that the number is unknown, give it as --unlabelled (unlabelled=)"


def table_numbers(table: Table, column: Column, node_column: Column, unlabelled: list[str]) -> Numbers:
    """Return the numbers in order of name. The arguments are those of `read_targets`."""
    if not len(table):
        raise InputError(f"{table.origin} has no targets")
    table = with_node_column(table, node_column, "target_node_column")
    given = chosen(table, column, "target_column")
    free, split = free_and_split(table, given)
    at = _target_column(table, free) if given is None else given
    notes = [*table.notes, f"numbers from column {table.title(at)}"]
    if ignored := [each for each in table.value_columns if each not in (at, split)]:
        notes.append(f"columns ignored: {table.titles(ignored)}")
    values, parts = _values(table, at, unlabelled), None if split is None else split_parts(table, split)
    if table.node_column < 0:
        note = "; ".join([*notes, "a row for each node, in order of id"])
        return Numbers(range(len(table)), values, splits_of(parts), [note], by_row=True)
    table.check_not_rounded(names := table.names(table.node_column))
    check_no_total(table, is_node=False)
    table.distinct_names(table.node_column)
    order = to_numpy(pc.sort_indices(names := names.cast(pa.string())))
    splits = splits_of(None if parts is None else parts[order])
    numbers = Numbers(names.take(from_numpy(order)).to_pylist(), values[order], splits, ["; ".join(notes)])
    numbers.name_columns = {Profile(table, table.node_column).heading: numbers.nodes}
    return numbers


def _target_column(table: Table, free: list[Profile]) -> int:
    numeric = [each for each in free if each.kind in ("integer", "number")]
    if len(free) == 1 and not numeric and free[0].share(r"\d") > 0.5:
        return free[0].at  # reading it names the cell that is no number
    if not numeric:
        raise InputError(
            f"{table.origin}: no column holds numbers to predict. Give a node and a number per row, and "
            "check the separator (--sep). For classes, use graphzoom classify"
        )

    def evidence() -> Iterator[list[Profile]]:
        yield [each for each in numeric if key(each.heading) in _HEADINGS]
        yield [each for each in numeric if not headings.names_things(each.heading)] or numeric

    role = Role(
        "the number to predict", evidence(), lambda: numeric, lambda one: {"target_column": one.option}
    )
    return settle(table, role).at


def _values(table: Table, at: int, unlabelled: list[str]) -> np.ndarray:
    if unlabelled:
        texts = table.texts(at)
        marked = pc.is_in(texts, as_text(np.array(unlabelled)))
        cells = pc.if_else(marked, as_text(np.array([""]))[0], texts)
        table = replace(table, columns=[*table.columns[:at], cells, *table.columns[at + 1 :]])
    values = table.numbers([at], np.float64, lambda row: _ADVICE)[:, 0]
    if (infinite := np.isinf(values)).any():
        raise table.error(int(infinite.argmax()), f"the number is infinite; {_ADVICE}")
    below = np.unique(values[values < 0])
    if not unlabelled and len(below) == 1 and below[0] in (-1, -9, -99, -999, -9999):
        problem = f"{below[0]:g} is the only negative value, so it may mean that a number is unknown"
        readings = [{"unlabelled": [str(table.cell(int((values < 0).argmax()), at))]}, {"unlabelled": [""]}]
        raise table.question(problem, {"what it means (first: unknown; second: a number)": readings})
    return values
