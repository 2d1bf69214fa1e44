"""Which column names the nodes, in a table with a row per node."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphzoom.data.tables.arrow import to_floats, to_numpy
from graphzoom.data.tables.table import Table
from graphzoom.errors import InputError
from graphzoom.io.columns import headings

_SAMPLE_ROWS = 10_000
_SEARCHED_COLUMNS = 50


def with_node_column(table: Table) -> Table:
    """Return the table with its `node_column` settled."""
    return replace(table, node_column=_node_column(table))


def check_no_total(table: Table, is_node: Callable[[str], bool]) -> None:
    """Refuse a last row of totals, unless `is_node` clears its name."""
    name = str(table.cell(len(table) - 1, table.node_column))
    if headings.key(name) in headings.TOTAL and not is_node(name):
        raise table.error(
            len(table) - 1, f"{name!r} looks like a row of totals; remove it, or move it up if it is a node"
        )


def _node_column(table: Table) -> int:
    """Go by the headings, among the columns whose cells match the known names about as well as any."""
    if not table.header:
        return 0
    usual = [at for name in headings.NODE for at, key in enumerate(table.keys) if key == name]
    usual.sort(key=bool)  # a first column outranks the rest
    numbered = not table.keys[0] and _whole_numbers(table, 0) is not None
    # A data frame's row numbers, perhaps sorted or filtered since, give way to a column such as user_id.
    ids = [at for at, name in enumerate(table.header) if headings.is_id(name) and _distinct(table, at)]
    order = list(dict.fromkeys([*usual, *ids, 0] if numbered else [*usual, 0, *ids]))
    rival = numbered and len(table.columns) > 2 and _distinct(table, 1)
    if table.known is None:
        if order[0] == 0 and rival and _counts_rows(table, 0) and pa.types.is_string(table.columns[1].type):
            return (
                _first_or_second(table) if _whole_numbers(table, 1) is not None else int(_is_text(table, 1))
            )
        return order[0]

    order += [1] * (rival and 1 not in order)
    if usual and table.keys[usual[0]] != "name" and _matches(table, usual[0]):
        return usual[0]
    matches = {at: _matches(table, at) for at in order}
    if not any(matches.values()):
        others = (at for at in range(min(len(table.columns), _SEARCHED_COLUMNS)) if _is_text(table, at))
        return next((at for at in others if _matches(table, at) and _distinct(table, at)), order[0])
    best, *others_left = (at for at in order if 2 * matches[at] > max(matches.values()))
    if best == 0 and rival and 1 in others_left and len(table) > 3:
        return _first_or_second(table) if _counts_rows(table, 0) or matches[1] >= matches[0] else 0
    if numbered and best not in usual and matches[best] < matches[0] and not _counts_rows(table, 0):
        raise _doubt(table, best)
    return best


def _first_or_second(table: Table) -> int:
    if not np.array_equal(_whole_numbers(table, 0), _whole_numbers(table, 1)):  # type: ignore[arg-type]
        raise _doubt(table, 1)
    return 1


def _doubt(table: Table, column: int) -> InputError:
    return InputError(
        f"{table.origin}: either the nameless first column or {table.title(column)} may hold the node "
        "names; give the one that does the heading 'node'"
    )


def count_known(known: pa.Array | None, names: pa.Array | pa.ChunkedArray) -> int:
    """How many of the `known` nodes are among these names. Both are text."""
    return 0 if known is None else pc.sum(pc.is_in(known, names.unique()), min_count=0).as_py()


def _matches(table: Table, column: int) -> int:
    """How many nodes an even sample of the column names."""
    return count_known(table.known, table.texts(column)[:: len(table) // _SAMPLE_ROWS + 1])


def _distinct(table: Table, column: int) -> bool:
    return len(table.columns[column].unique()) == len(table)


def _floats(table: Table, column: int) -> np.ndarray | None:
    values = to_floats(table.columns[column], pa.float64())
    return None if values is None or values.null_count else to_numpy(values)


def _is_text(table: Table, column: int) -> bool:
    return pa.types.is_string(table.columns[column].type) and _floats(table, column) is None


def _whole_numbers(table: Table, column: int) -> np.ndarray | None:
    values = _floats(table, column)
    return values if values is not None and (values == np.abs(values.round())).all() else None


def _counts_rows(table: Table, column: int) -> bool:
    """Whether a column holds the numbers from 0 or 1 up, each once."""
    values = _whole_numbers(table, column)
    rows = np.arange(len(table))
    return values is not None and any(np.array_equal(np.sort(values), rows + first) for first in (0, 1))
