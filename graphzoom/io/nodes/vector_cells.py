"""Cells that each hold a vector, such as "[0.1, 0.5, 0.2]": a column of lists as CSV files have it."""

from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from graphzoom.data.tables.table import Table
from graphzoom.io.options import Rules

_NUMBER = r"[-+]?\d+(\.\d*)?([eE][-+]?\d+)?"
# Without brackets it takes three numbers, so that "0,5" is none.
_VECTOR = rf"^(\[\s*{_NUMBER}(,?\s*{_NUMBER})+\s*\]|{_NUMBER}(,{_NUMBER}){{2,}})$"
_THOUSANDS = r"^[-+]?\d{1,3}(,\d\d)*(,\d{3})+(\.\d*)?$"


def with_vectors_spread(table: Table, rules: Rules) -> Table:
    """Return the table with a column for each entry of its equally long vectors."""
    if not table.header:
        return table
    as_given = {str(name).casefold() for name in rules.columns or ()}
    if rules.feature_encoding is not None:
        as_given |= set(map(str.casefold, rules.feature_encoding.columns))
    for at in reversed(table.value_columns):
        header = table.header or []
        if header[at].casefold() in as_given or (entries := _entries(table, at)) is None:
            continue
        names = [f"{header[at]}[{place}]" for place in range(len(entries))]
        table = replace(
            table,
            header=[*header[:at], names[0], *header[at + 1 :], *names[1:]],
            columns=[*table.columns[:at], entries[0], *table.columns[at + 1 :], *entries[1:]],
        )
    return table


def _entries(table: Table, column: int) -> list[pa.ChunkedArray] | None:
    first = table.cell(0, column)
    if not isinstance(first, str) or not (first.startswith("[") or first.count(",") > 1):
        return None
    cells = table.texts(column)
    if not pc.all(pc.match_substring_regex(cells, _VECTOR)).as_py():
        return None
    if pc.all(pc.match_substring_regex(cells, _THOUSANDS)).as_py():
        return None
    lists = pc.utf8_split_whitespace(pc.replace_substring(pc.utf8_trim(cells, "[] \n"), ",", " "))
    sizes = pc.list_value_length(lists).unique().to_pylist()
    return [pc.list_element(lists, place) for place in range(sizes[0])] if len(sizes) == 1 else None
