"""What each column of a node table holds: numbers, dates, categories, text, or the answers to predict."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphzoom.data.tables.arrow import as_text, distinct_cells, from_numpy, to_floats, to_numpy
from graphzoom.data.tables.encoding import BAD_NUMBER
from graphzoom.data.tables.numbers import MISSING
from graphzoom.data.tables.table import Table
from graphzoom.errors import check_choice
from graphzoom.io.columns import headings

if TYPE_CHECKING:
    from graphzoom.data import Labels

_LABEL_HEADINGS = {*headings.CLASS, *headings.SPLIT, "groundtruth", "trainmask", "valmask", "testmask"}
_LABEL_HEADINGS |= {"istrain", "istest", "ytrue"}
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAYS = (r"\d{1,4}[-/.]\d\d?[-/.]\d{2,4}", rf"(\d\d?[ -]{_MONTH}|{_MONTH} \d\d?),?[ -]\d{{2,4}}")
_DATE = rf"(?i)^({'|'.join(_DAYS)})([T ]\d\d?:\d\d.*)?$"
# Digits among signs, such as "$1,200" or "3/4/24", are far more often spoilt numbers than categories.
_NUMERIC = r"(?i)^([^\pL\pN]*\pN[^\pL]*(e[-+]?\d+)?|true|false|[-+]?inf(inity)?)$"
_FEW_CATEGORIES = 30
_COMPARED_ROWS = 20_000
_ODDS = 1e6  # against a column that repeats the labels by chance


def given_kinds(table: Table, columns: Mapping[str | int, str], kinds: Sequence[str]) -> dict[int, str]:
    """Check the user's choice of kinds, and return it by column."""
    for name, kind in columns.items():
        check_choice(f"the kind of column {name!r} (--column)", kind, (*kinds, "skip"))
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
    counts = np.bincount(codes) * ~to_numpy(pc.is_in(cells, as_text(np.array(MISSING))))
    if not (filled := counts.sum()):
        return "number"

    def mean(measures: pa.Array) -> float:
        return float((to_numpy(measures) * counts).sum() / filled)

    def share(pattern: str) -> float:
        return mean(pc.match_substring_regex(cells, pattern))

    if share(_DATE) >= 0.5:
        return "date"
    if share(_NUMERIC) >= 0.5:
        return "number"
    n_distinct, words = np.count_nonzero(counts), 1 + mean(pc.count_substring(cells, " "))
    varied = 2 * n_distinct > filled and (words > 1.5 or n_distinct > _FEW_CATEGORIES)
    return "text" if varied or words > 3 or share(r"\w\s?[|;]\s?\w") > 0.1 else "category"


def named_as_labels(table: Table, columns: Sequence[int]) -> list[int]:
    """Return the columns that are headed like labels or splits, or stand where LINQS files have the class."""
    if not table.header:
        numeric = [kind_of(table, at) == "number" for at in columns]
        return [columns[-1]] if len(columns) > 1 and all(numeric[:-1]) and not numeric[-1] else []
    answers = _LABEL_HEADINGS if "x" in table.keys else {*_LABEL_HEADINGS, "y"}

    def is_label(at: int) -> bool:
        words = headings.words(table.header[at]) if table.header else []
        return table.keys[at] in answers or not {"label", "labels", "class"}.isdisjoint(
            words[:1] + words[-1:]
        )

    return list(filter(is_label, columns))


def repeating_labels(table: Table, kinds: Mapping[int, str], labels: "Labels") -> list[int]:
    """Return the columns that spell the classes in any code, or flag one class. Test labels are not read."""
    usable = labels.labelled.copy()
    if labels.splits:
        usable[labels.splits[0].test] = False
    places = labels.find(table.names(table.node_column).to_pylist())
    rows = np.flatnonzero((places >= 0) & usable[places])
    if len(rows) < 2:
        return []
    rows = rows[np.argsort(places[rows])][:: len(rows) // _COMPARED_ROWS + 1]
    y = labels.y[places[rows]]
    names, found = set(map(str, labels.classes.tolist())), []
    for column, kind in kinds.items():
        if kind == "number":
            codes = table.numbers([column], np.float64, lambda row: BAD_NUMBER)[rows, 0]
            filled, spelt = ~np.isnan(codes), False
        else:
            cells, codes = distinct_cells(table.texts(column).take(from_numpy(rows)))
            texts = cells.to_pylist()
            filled = ~np.isin(np.array(texts, object), MISSING)[codes]
            spelt = names.issuperset(set(texts) - set(MISSING))
        if _repeats(codes[filled], y[filled], 0 if spelt else np.log(_ODDS * len(kinds))):
            found.append(column)
    return found


def _repeats(codes: np.ndarray, y: np.ndarray, surprise: float) -> bool:
    """Whether `codes` part the rows as all classes or as one does, and could do so in e^`surprise` ways."""
    from scipy.special import gammaln

    _, codes, counts = np.unique(codes, return_inverse=True, return_counts=True)
    if len(counts) < 2 or gammaln(len(codes) + 1) - gammaln(counts + 1).sum() <= surprise:
        return False
    if y.ndim == 2:
        return len(counts) == 2 and bool((y == codes[:, None]).all(axis=0).any())
    code_of = np.full(y.max() + 1, -1)
    code_of[y] = codes
    classes_per_code = np.bincount(code_of[code_of >= 0])
    fits = classes_per_code.min() == 1 if len(counts) == 2 else classes_per_code.max() == 1
    return bool(fits) and np.array_equal(code_of[y], codes)
