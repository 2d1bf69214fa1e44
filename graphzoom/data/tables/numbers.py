"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphzoom.data.tables.arrow import as_text, from_numpy, to_numpy

MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None")
NO_NUMBER = (
    *MISSING,
    "?",
    "-",
    "--",
    "–",
    ".",
    "\\N",
    "<NA>",
    "NaT",
    "unknown",
    "n.a.",
    "na",
)  # among numbers
_NO_NUMBER = as_text(np.array(NO_NUMBER))
NUMBER = r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?"
DURATION = r"^\d+:\d\d:\d\d$"
LOCAL_SEPARATORS = (";", "\t", "|")  # of files that may come from a place where a point marks thousands
_LEAD = r"^[-+]?[1-9]\d{0,2}"
_WORDS = {"|".join(map(re.escape, NO_NUMBER)): "nan", "(?i)true": "1", "(?i)false": "0"}
_WORDS[r"\p{Sc} *-|- *\p{Sc}"] = "0"  # as accountants write it
_COMMA_GROUPS = ("$", "£", "¥", "₹", "USD", "GBP", "INR")  # with these, "1,200" is never a fraction


_CURRENCY = r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|CNY|SEK|NOK|DKK|PLN|BRL"
# A sign or an accountant's bracket, a currency, the digits, and a unit.
_AMOUNT = (
    rf"^(?P<sign>[-+(]?) ?(?P<before>{_CURRENCY})? ?(?P<inner>[-+(]?)"
    r"(?P<digits>\d[\d.,'’]*(?: \d{3}[\d.,]*)*(?:[eE][-+]?\d+)?|[.,]\d+)"
    r" ?(?P<after>[\p{Sc}%‰°]\pL?|\pL[\pL/.23]{0,9})?\)?$"
)
Refuse: TypeAlias = Callable[[pa.ChunkedArray, str], None]  # raises for the first true cell of a mask


def are_missing(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Which cells are empty, or hold a usual mark for a missing value."""
    return pc.is_in(cells, _NO_NUMBER)


def are_amounts(cells: pa.ChunkedArray) -> bool:
    """Whether most of these filled cells are numbers, perhaps with a currency, a unit or a percent sign."""
    cells = _normalized(cells)
    # Arrow compiles the full pattern for each call, which takes longer than reading a small file.
    if pc.mean(pc.match_substring_regex(cells, r"^[-+]?\d*\.?\d+$")).as_py() == 1:
        return True
    if not pc.any(pc.match_substring_regex(cells, r"^[^a-z]{0,8}\d|(?i)^(true|false|[-+]?inf)")).as_py():
        return False
    # No number has its marks in such places, but network addresses, lists and telephone numbers do.
    unlike = r"\d[.,]\d\d?[.,]\d|\.\d{3}\.\d\d?\b|\d \d{4}|\d{4} \d|^(\+|0\d)\d* \d"
    parts = pc.extract_regex(_without(cells, unlike), _AMOUNT).drop_null()
    others = pc.match_substring_regex(cells, r"(?i)^(true|false|[-+]?inf(inity)?)$")
    if 2 * (len(parts) + pc.sum(others, min_count=0).as_py()) < len(cells) or not len(cells):
        return False
    # In "3a", "5b", "1st" and "80F3", the letters are part of a name.
    letters = cells.filter(pc.match_substring_regex(cells, r"^\d+\pL\w*$"))
    endings = (
        pc.replace_substring_regex(_without(letters, r"^\d+[eE]\d\d?$"), r"^\d+", "").unique().to_pylist()
    )
    if len(endings) > 3 or 2 * len(letters) >= len(cells):
        return len(endings) < 2 and all(len(ending) > 1 for ending in endings)
    return True


def _without(cells: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    return cells.filter(pc.invert(pc.match_substring_regex(cells, pattern)))


def _normalized(text: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.replace_substring(pc.utf8_normalize(text, "NFKC"), "−", "-")


def _without_units(text: pa.ChunkedArray, refuse: Refuse) -> tuple[pa.ChunkedArray, str]:
    """Return the cells without their currency or unit, and that. It must be the same in all that have one."""
    parts = pc.extract_regex(text, _AMOUNT)
    units = pc.replace_substring_regex(text, _AMOUNT, r"\2\5")
    units = pc.if_else(parts.is_valid(), units, pc.utf8_slice_codeunits(text, 0, 0))
    unit = next(filter(None, units.unique().to_pylist()), "")
    if unit:
        allowed = [unit] if unit == "%" else [unit, ""]
        unlike = pc.and_(parts.is_valid(), pc.invert(pc.is_in(units, as_text(np.array(allowed)))))
        refuse(unlike, f"has another unit than the {unit!r} of other rows")
        with_unit = pc.sum(pc.binary_length(units).cast(pa.bool_())).as_py()
        if unit.isalpha() and 2 * with_unit <= len(parts) - parts.null_count:  # "2k" among plain numbers
            refuse(pc.binary_length(units).cast(pa.bool_()), "is not a number")
    return pc.replace_substring(pc.replace_substring_regex(text, _AMOUNT, r"\1\3\4"), "(", "-"), unit


def read_numbers(
    text: pa.ChunkedArray, sep: str | None, decimal: str | None, refuse: Refuse, doubt: Refuse
) -> pa.ChunkedArray:
    """Return cells as float64, with NaN for missing ones. A percentage is a hundredth, and 0:01:30 is 90.

    `decimal` is the decimal mark, if the user has named it. `doubt` asks for it.
    """
    text = _normalized(text)
    if pc.all(pc.match_substring_regex(text, DURATION)).as_py():
        parts = pc.list_flatten(pc.split_pattern(text, ":")).cast(pa.float64())
        return pa.chunked_array([from_numpy((to_numpy(parts).reshape(-1, 3) * [3600, 60, 1]).sum(axis=1))])
    for pattern, value in _WORDS.items():
        text = pc.replace_substring_regex(text, f"^({pattern})$", value)
    text, unit = _without_units(text, refuse)
    decimal = decimal or ("." if unit in _COMMA_GROUPS and sep != ";" else None)
    # The one option reaches all files of a job, so it gives way to cells that cannot be read by it.
    if decimal and not _contradicts(text, decimal):
        text = pc.replace_substring(
            pc.replace_substring_regex(text, f"[ '’{'.,'.replace(decimal, '')}]", ""), ",", "."
        )
    elif sep in LOCAL_SEPARATORS:
        doubt(may_group_thousands(text), "has a point that may mark decimals or thousands")
    numbers = _plain(text, sep, refuse, doubt).cast(pa.float64())
    return pc.divide(numbers, from_numpy(np.array([100.0]))[0]) if unit == "%" else numbers


def _contradicts(text: pa.ChunkedArray, decimal: str) -> bool:
    """Whether some cell has the other mark where it cannot group thousands."""
    other = ".,".replace(decimal, "")
    pattern = rf"[{other}](\d{{0,2}}([^\d{other}]|$)|\d{{4}})|[{decimal}].*[.,]|^-?0[{other}]"
    return bool(pc.any(pc.match_substring_regex(text, pattern)).as_py())


def _plain(text: pa.ChunkedArray, sep: str | None, refuse: Refuse, doubt: Refuse) -> pa.ChunkedArray:
    """Respell the marks for thousands and decimals, so that the cells can be cast."""

    def cells(pattern: str) -> pa.ChunkedArray:
        return pc.match_substring_regex(text, pattern)

    def some(pattern: str) -> bool:
        return bool(pc.any(cells(pattern)).as_py())

    # A mark groups thousands if some cell can be read in no other way, and then it does so in all of them.
    for mark, decimal in (("[ '’]", "[.,]"), (",", r"\."), (r"\.", ",")):
        grouped = rf"{_LEAD}({mark}\d{{3}})+({decimal}\d*)?$"
        if some(rf"{_LEAD}{mark}\d{{3}}({mark}\d{{3}}|{decimal})") or (len(decimal) > 2 and some(grouped)):
            refuse(pc.and_not(cells(mark), cells(grouped)), "marks thousands unlike the other rows")
            text = pc.replace_substring_regex(text, mark, "")
            sep = ";" if decimal == "," else sep
            break
    refuse(pc.invert(cells(f"(?i)^({NUMBER}|nan|[-+]?inf(inity)?)$")), "is not a number")
    # Semicolons separate fields exactly where commas mark decimals.
    decimal_commas = sep == ";" or pc.any(pc.and_not(cells(","), cells(rf"{_LEAD},\d{{3}}$"))).as_py()
    if not decimal_commas or some(r"\."):
        doubt(cells(","), "has a comma that may mark decimals or thousands")
    return pc.replace_substring(text, ",", ".")


def may_group_thousands(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Which cells are like "12.000", if all that have a point are, and others are bare whole numbers."""
    if not pc.all(pc.match_substring_regex(text[:100], rf"{_LEAD}\.\d{{3}}$|^[-+]?\d{{0,3}}$|^nan$")).as_py():
        return pc.is_null(text[:0])
    grouped = pc.match_substring_regex(text, rf"{_LEAD}\.\d{{3}}$")
    bare = pc.match_substring_regex(text, r"^[-+]?\d{1,3}$")
    empty = pc.match_substring_regex(text, "^(nan)?$")
    doubt = pc.all(pc.or_(pc.or_(grouped, bare), empty)).as_py() and pc.any(bare).as_py()
    return grouped if doubt else grouped[:0]
