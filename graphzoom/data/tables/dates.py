"""Dates as people and spreadsheets write them."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

import numpy as np

from graphzoom.data.tables.numbers import NO_NUMBER

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAYS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/](\d\d|\d{4})|\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d\.\d\d",
    rf"(\d\d?(st|nd|rd|th|\.)?[ -]{_MONTH}|{_MONTH} \d\d?(st|nd|rd|th)?),?[ -]\d{{2,4}}",
    r"\d\d?\.? \pL{3,} \d{4}",
)
DATE = rf"(?i)^((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?({'|'.join(_DAYS)})(,?[T ]\d\d?:\d\d.*)?$"
DATE_ORDERS = {"date-dmy": True, "date-mdy": False}  # kinds of column, and whether the day comes first
_NUMERIC = re.compile(r"(\d\d?)([-/.])(\d\d?)\2\d{2,4}\b")


def day_comes_first(cells: Iterable[str]) -> bool | str | None:
    """Whether the day precedes the month in dates such as 31/01/2024. None if there are no such dates.

    If no date settles it, return one that is in doubt. Dates with points always have the day first.
    """
    doubtful = None
    for found in filter(None, map(_NUMERIC.match, cells)):
        first, second = int(found[1]), int(found[3])
        if max(first, second) > 12 or found[2] == ".":
            return second <= 12
        doubtful = doubtful or (found.string if first != second else None)
    return doubtful


def to_seconds(cell: str, day_first: bool | None) -> float:
    """Seconds since 1970, in UTC unless the cell names a zone, or NaN for a missing date.

    Raises `ValueError`.
    """
    if cell in NO_NUMBER:
        return np.nan
    if cell[4:5] == "-" and cell[7:8] == "-" and cell[10:11] in "T " and not cell[-1].isalpha():
        time = datetime.fromisoformat(cell)  # a hundred times as fast
    else:
        from dateutil.parser import parse

        numeric = _NUMERIC.match(cell)
        time = parse(cell, dayfirst=bool(numeric and day_first), default=datetime(1, 1, 1))
        # The parser would fill in a missing year, and swap a day and a month that do not fit.
        if time.year == 1 or (numeric and time.day != int(numeric[1 if day_first else 3])):
            raise ValueError(cell)
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
