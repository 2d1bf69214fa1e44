"""What each column of a node table holds: numbers, dates, categories, text, or the labels to predict."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphzoom.data.tables.arrow import distinct_cells, to_floats, to_numpy
from graphzoom.data.tables.dates import DATE, DATE_ORDERS
from graphzoom.data.tables.keys import words
from graphzoom.data.tables.numbers import are_amounts, are_missing
from graphzoom.data.tables.table import Table
from graphzoom.errors import check_choice
from graphzoom.io.columns import headings
from graphzoom.io.columns.profiles import Profile

SPLIT_HEADINGS = {*headings.SPLIT, "trainmask", "valmask", "testmask", "istrain", "istest"}
_LABEL_HEADINGS = {*headings.CLASS, *SPLIT_HEADINGS, "groundtruth", "ytrue"}
_FEW_CATEGORIES = 30


def given_kinds(table: Table, columns: Mapping[str | int, str], kinds: Sequence[str]) -> dict[int, str]:
    """Check the user's choice of kinds, and return it by column."""
    for name, kind in columns.items():
        check_choice(f"the kind of column {name!r} (--column)", kind, (*kinds, *DATE_ORDERS, "skip"))
    return {table.find(name, "--column (columns=)"): kind for name, kind in columns.items()}


def kind_of(table: Table, column: int) -> str:
    """Return "number", "date", "category" or "text"."""
    values = table.columns[column]
    if column in table.categorical:
        return "category"
    if pa.types.is_date(values.type) or pa.types.is_timestamp(values.type):
        return "date"
    if not pa.types.is_string(values.type) or to_floats(values, pa.float64()) is not None:
        return "number"
    cells, codes = distinct_cells(table.texts(column))
    counts = np.where(to_numpy(are_missing(cells)), 0, np.bincount(codes))
    if not (filled := counts.sum()):
        return "number"

    def mean(measures: pa.Array) -> float:
        return float((to_numpy(measures) * counts).sum() / filled)

    def share(pattern: str) -> float:
        return mean(pc.match_substring_regex(cells, pattern))

    if share(DATE) >= 0.5:
        return "date"
    if are_amounts(Profile(table, column).sample):
        return "number"
    n_distinct, n_words = np.count_nonzero(counts), 1 + mean(pc.count_substring(cells, " "))
    varied = 2 * n_distinct > filled and (n_words > 1.5 or n_distinct > _FEW_CATEGORIES)
    return "text" if varied or n_words > 3 or share(r"\w\s?[|;]\s?\w") > 0.1 else "category"


def named_as_labels(table: Table, columns: Sequence[int]) -> list[int]:
    """Return the columns that are headed like labels or splits, or stand where LINQS files have the class."""
    if not table.header:
        numeric = [kind_of(table, at) == "number" for at in columns]
        return [columns[-1]] if len(columns) > 1 and all(numeric[:-1]) and not numeric[-1] else []
    names = _LABEL_HEADINGS - {"y"} if "x" in table.keys else _LABEL_HEADINGS

    def is_label(at: int) -> bool:
        parts = words(table.header[at]) if table.header else []
        return table.keys[at] in names or not {"label", "labels", "class"}.isdisjoint(parts[:1] + parts[-1:])

    return list(filter(is_label, columns))
