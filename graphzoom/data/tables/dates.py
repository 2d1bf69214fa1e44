"""Dates as people and spreadsheets write them."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache
from typing import Any

import numpy as np

from graphzoom.data.tables.numbers import NO_NUMBER

# In English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTHS = (
    "jan january januar jänner janvier janv enero ene gennaio gen janeiro januari",
    "feb february februar février févr febrero febbraio fevereiro fev februari",
    "mar march märz mär mrz mars marzo março maart mrt",
    "apr april avril avr abril abr aprile",
    "may mai mayo maggio mag maio mei",
    "jun june juni juin junio giugno giu junho",
    "jul july juli juillet juil julio luglio lug julho",
    "aug august août agosto ago augustus",
    "sep sept september septembre septiembre settembre set setembro",
    "oct october oktober okt octobre octubre ottobre ott outubro out",
    "nov november novembre noviembre novembro",
    "dec december dezember dez décembre déc diciembre dic dicembre dezembro",
)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAYS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/](\d\d|\d{4})|\d\d?\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d",
    rf"(\d\d?(st|nd|rd|th|\.)?[ -]{_MONTH}|{_MONTH} \d\d?(st|nd|rd|th)?),?[ -]\d{{2,4}}",
    rf"{_MONTH} +\d\d? \d\d:\d\d:\d\d( \S+)? \d{{4}}|\d\d{_MONTH}\d{{4}}|{_MONTH} \d{{4}}",
    r"\d\d?\.?( de)? [a-zà-ü]{3,}\.?( de)? \d{4}|\d{4}年\d\d?月\d\d?日",
)
DATE = rf"(?i)^((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?({'|'.join(_DAYS)})(,?[T ]\d\d?:\d\d.*)?$"
DATE_ORDERS = {"date-dmy": True, "date-mdy": False}  # kinds of column, and whether the day comes first
_NUMERIC = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?\d{2,4}\b")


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


@cache
def _parser() -> Any:
    from dateutil.parser import parser, parserinfo

    months, fillers = [tuple(names.split()) for names in _MONTHS], [*parserinfo.JUMP, "de", *"年月日"]
    return parser(type("Multilingual", (parserinfo,), {"MONTHS": months, "JUMP": fillers})())


def to_seconds(cell: str, day_first: bool | None) -> float:
    """Seconds since 1970, in UTC unless the cell names a zone, or NaN for a missing date.

    Raises `ValueError`.
    """
    if cell in NO_NUMBER:
        return np.nan
    if cell[4:5] == "-" and cell[7:8] == "-" and cell[10:11] in "T " and not cell[-1].isalpha():
        time = datetime.fromisoformat(cell)  # a hundred times as fast
    else:
        numeric = _NUMERIC.match(cell)
        time = _parser().parse(cell, dayfirst=bool(numeric and day_first), default=datetime(1, 1, 1))
        # The parser would fill in a missing year, and swap a day and a month that do not fit.
        if time.year == 1 or (numeric and time.day != int(numeric[1 if day_first else 3])):
            raise ValueError(cell)
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
