"""Works out from the first lines of a text table what separates its fields and which row is its header."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain

from graphzoom.data.tables.numbers import MISSING, NUMBER
from graphzoom.io.columns.headings import are_numbered_ends, is_usual
from graphzoom.io.source import SEPARATORS

_LONGEST_TITLE = _MANY_ROWS = 10
_IS_NUMBER = re.compile(NUMBER).fullmatch
_AMOUNT = r"[-(]?([$€£¥] ?\d[\d.,' ]*|\d[\d.,'\s]*[%$€£¥])\)?"
_IS_AMOUNT_OR_DATE = re.compile(rf"{_AMOUNT}|\d{{1,4}}([-/.]\d{{1,4}}){{2}}([ T]\d.*)?").fullmatch
_IS_WORDS = re.compile(r"[^\W\d]+( [^\W\d]+)* ?\d?").fullmatch


def split(line: str, sep: str) -> list[str]:
    """Return the fields of one line, without the spaces around them."""
    line = line.replace("\t", " ").strip(" \n") if sep == " " else line.rstrip("\n")
    if len(sep) > 1 or ('"' not in line and sep != " "):
        return [field.strip(" \t") for field in line.split(sep)]
    try:
        fields = next(csv.reader([line], delimiter=sep, skipinitialspace=True))
    except csv.Error:
        fields = line.split(sep)
    return [field.strip(" \t") for field in fields]


def usual_width(rows: Sequence[Sequence[str]]) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0]


def guess_separator(lines: Sequence[str]) -> str:
    """Return the mark that splits most lines. Spaces come last, since names contain them."""
    lines = [line.strip() for line in lines]
    counts = {sep: sum(sep in line and len(split(line, sep)) > 1 for line in lines) for sep in SEPARATORS}
    spaces = counts.pop(" ")
    best = max(counts, key=counts.__getitem__)
    if not counts[best] or counts[best] < min(len(lines) / 2, spaces):
        return "::" if not spaces and all("::" in line for line in lines) else " "
    rows = [split(line, " ") for line in lines] if spaces or best == "\t" else []
    if len(set(map(len, rows))) == 1:
        # In "a b 0,5" the comma is part of a number, and in "1 2<tab>3" the tab is one more space.
        wide, cells = len(rows[0]) > 2, [cell for row in rows for cell in row]
        if best == "," and wide and all(_is_number(cell) for cell in cells if "," in cell):
            return " "
        if best == "\t" and (counts[best] < len(lines) or (wide and all(map(_is_number, cells)))):
            return " "
    return best


def is_certain_header(row: Sequence[str]) -> bool:
    """Whether two usual column names, or the nameless first column of a data frame, settle the matter."""
    return sum(map(is_usual, filter(is_text, row))) > 1 or (not row[0] and len(row) > 1 and all(row[1:]))


def is_index(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether the row is a data frame's 0, 1, …, above rows that do not start with whole numbers."""
    if len(row) < 2 or list(row) != list(map(str, range(len(row)))):
        return False
    return bool(below) and not any(cell.isdecimal() for other in below for cell in other[:2])


def is_edge_to_number(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether the row is like "root 1": a word that is no usual heading, and a node of the rows below."""
    ends = {cell for other in below for cell in other[:2]}
    return len(row) < 4 and not any(map(is_usual, row)) and all(row) and not ends.isdisjoint(row[:2])


def is_likely_header(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether the row has a usual column name, text above a column of numbers, or 0, 1, … above no ids."""
    if is_index(row, below):
        return True
    if are_numbered_ends(row) and not any(_shape(row[0]) == _shape(other[0]) for other in below):
        return True
    for column, cell in enumerate(row):
        if is_text(cell):
            cells = [other[column] for other in below if len(other) > column and other[column]]
            if is_usual(cell) or (any(map(_is_number, cells)) and not any(map(is_text, cells))):
                return True
            if cells and all(map(_IS_AMOUNT_OR_DATE, cells)) and _IS_WORDS(cell):
                return True
    return False


def heads_classes(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether the row is plain words, above a column in which every other value is repeated."""
    if len(below) < _MANY_ROWS or not all(map(_IS_WORDS, row)):
        return False
    counts = (Counter(cells) for cells in zip(row, *below, strict=False))
    return any(
        [cell for cell, n in each.items() if n == 1] == [top] for top, each in zip(row, counts, strict=False)
    )


def labels_a_matrix(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether the row has names that start the rows below it, which hold nothing else but numbers."""
    names = [other[0] for other in below]
    if (
        min(len(names), len(row)) < 3
        or not all(map(is_text, (*names, *row[1:])))
        or set(names).isdisjoint(row[1:])
    ):
        return False
    return not any(is_text(cell) and cell != "-" for other in below[:10] for cell in other[1:])


def lacks_corner(row: Sequence[str], below: Sequence[Sequence[str]], quoted: bool) -> bool:
    """Whether the row heads all columns but a first one of row names, as R's write.table has it."""
    if len(row) < 2 or not all(map(is_text, row)) or {len(other) for other in below} != {len(row) + 1}:
        return False
    names = [other[0] for other in below]
    if len(set(names)) < len(names) or any(cell in other[1:] for other in below for cell in row):
        return False
    # A title of so many words above rows without a header is no such row.
    return quoted or set(names) <= set(row) or len(names) >= _MANY_ROWS


def may_be_header(row: Sequence[str], below: Sequence[Sequence[str]], sep: str) -> bool:
    """Whether a first row of unknown words, whose names never come up again, is odd for an edge."""
    if sep not in "\t ":
        return True
    names = Counter(cell for other in below for cell in other[:2])
    linked = all(max(names[cell] for cell in other[:2]) > 1 for other in below[:-1]) and len(below) > 1
    worded = sep == "\t" or all(len(cell) > 3 and cell.isalpha() for cell in row)
    return worded and (linked or _is_unlike(row, below))


def stands_out(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether the row is plain words, above many rows whose names are all spelled in another way."""
    return len(below) >= 2 * _MANY_ROWS and all(map(_IS_WORDS, row)) and _is_unlike(row, below)


def _is_unlike(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    return {*map(_shape, row[:2])}.isdisjoint(_shape(cell) for other in below for cell in other[:2])


def _shape(cell: str) -> str:
    """Such as "Aa" for "Alice", and "a1" for "node12"."""
    for characters, mark in ((r"\d+", "1"), (r"[A-Z]+", "A"), (r"[^\W\d_A-Z]+", "a")):
        cell = re.sub(characters, mark, cell)
    return cell


def count_title_rows(rows: Sequence[Sequence[str]], header: bool | None) -> int:
    """Count the rows above the header. Without a header nothing tells a title from a broken row."""
    # A row of usual names outranks any row above it.
    named = [
        all(map(is_text, filter(None, row))) and sum(map(is_usual, row)) > 1 for row in rows[:_LONGEST_TITLE]
    ]
    for at in sorted(range(len(named)), key=lambda at: not named[at]):
        row, above, below = rows[at], rows[:at], rows[at + 1 :]
        if not at and named[at]:
            break
        if not below or len(row) != usual_width(below) or _filled(row) < 2:
            continue
        if not (header or is_certain_header(row) or is_likely_header(row, below)):
            continue
        names = set(filter(is_text, chain.from_iterable(below))) if above else set()
        if all(
            (len(title) != len(row) or _filled(title) < 2 or named[at])
            and any(map(is_text, title))
            and not names.intersection(title[:2])
            for title in above
        ):
            return at
    return 0


def is_text(cell: str) -> bool:
    return not _IS_NUMBER(cell) and cell not in MISSING


def _is_number(cell: str) -> bool:
    return _IS_NUMBER(cell) is not None


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))
