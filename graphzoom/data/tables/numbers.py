"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "None")
NUMBER = r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?"
_LEAD = r"^[-+]?[1-9]\d{0,2}"
_WORDS = {"|".join(map(re.escape, MISSING)): "nan", "(?i)true": "1", "(?i)false": "0"}


def plain_numbers(
    text: pa.ChunkedArray, sep: str | None, refuse: Callable[[pa.ChunkedArray, str], None]
) -> pa.ChunkedArray:
    """Respell cells so that they can be cast. `refuse(mask, problem)` must raise if the mask has a true."""

    def cells(pattern: str) -> pa.ChunkedArray:
        return pc.match_substring_regex(text, pattern)

    def some(pattern: str) -> bool:
        return bool(pc.any(cells(pattern)).as_py())

    text = pc.replace_substring(pc.utf8_normalize(text, "NFKC"), "−", "-")
    for pattern, value in _WORDS.items():
        text = pc.replace_substring_regex(text, f"^({pattern})$", value)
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
        refuse(cells(","), "has a comma that may mark decimals or thousands (write 1234.5)")
    return pc.replace_substring(text, ",", ".")


def may_group_thousands(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Which cells are like "12.000", if all that have a point are, and others are bare whole numbers."""
    grouped = pc.match_substring_regex(text, rf"{_LEAD}\.\d{{3}}$")
    bare = pc.match_substring_regex(text, r"^[-+]?\d{0,3}$")
    doubt = pc.all(pc.or_(grouped, bare)).as_py() and pc.any(bare).as_py()
    return grouped if doubt else grouped[:0]
