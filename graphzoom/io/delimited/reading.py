"""Reads a text table, whole or in pieces."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, zip_longest
from typing import Literal, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from graphzoom.data.tables.arrow import first_true
from graphzoom.data.tables.numbers import LOCAL_SEPARATORS
from graphzoom.data.tables.table import Table
from graphzoom.errors import InputError
from graphzoom.io.columns import headings
from graphzoom.io.delimited import layout
from graphzoom.io.delimited.rows import Rows, count_lines, is_empty
from graphzoom.io.delimited.text import SAMPLE_LINES, Row, Text
from graphzoom.io.options import Options
from graphzoom.io.output import FORMULA
from graphzoom.io.source import SEPARATORS, check_whole, read_utf8, utf8_pieces
from graphzoom.runtime import FilePath

Content: TypeAlias = Literal["edges", "labels", "numbers", "mixed"]

_OTHER_FORMAT = re.compile(
    rb"\s*(<\?xml|<graphml|<gexf|%%MatrixMarket|\*vertices|\*network|graph\s*\[|Creator\s+\"|"
    rb"<!DOCTYPE html|<html|version https://git-lfs|(strict\s+)?(di)?graph\s+\S*\s*\{|[\[{]\s*[\[{\"\n]|"
    rb"[(\[][^\s,()\[\]]+, [^\s()\[\]]+[)\]],?\n)",
    re.IGNORECASE,
)
_RULER = re.compile(rb"([^\n]*\n)(?=[^\n]*---)[-+|:,; \t]+(?=\n)")  # a line of dashes below the header


def read_delimited(
    path: FilePath, content: Content, options: Options, known: pa.Array | None = None
) -> Table:
    """Read a text table. Cells are text, except that a table of "numbers" may come with float32 columns.

    `known` are the names, as text, of the nodes that a table with a row per node should describe.
    """
    return parse_delimited(path, read_utf8(path, options.encoding), content, options, known)


def parse_delimited(
    path: FilePath, data: bytes, content: Content, options: Options, known: pa.Array | None
) -> Table:
    """`read_delimited` for the content of a file, in UTF-8."""
    check_whole(path, len(data) * (2 if content == "edges" else 0.5))  # Arrow aborts if it runs out
    return _first_table(Text(path, data), content, options, known)


def read_edge_pieces(path: FilePath, size: int, options: Options) -> Iterator[tuple[Table, float]]:
    """Yield an edge list in tables of about `size` bytes, each with the share of the file that is read.

    The first piece settles the layout. The notes of each cover the file up to its end.
    """
    sep, encoding = options.sep, options.encoding
    pieces, data, share, taken = utf8_pieces(path, encoding, size), b"", 1.0, 0
    for more, share in pieces:  # noqa: B007
        data, taken = data + more, taken + 1
        if _shows_layout(path, data, sep):
            break
    text, lines = Text(path, data), count_lines(data)
    text.later = lambda: (b"\n" + more for more, _ in islice(utf8_pieces(path, encoding, size), taken, None))
    head = _first_table(text, "edges", options, None)
    yield head, share
    head, width = replace(head, columns=[], line=None), len(head.columns)
    for data, share in pieces:
        text = text.followed_by(data, lines)
        lines += count_lines(data)
        _blank_other_lines(text, "edges")
        table = replace(head, columns=_cells(text, None), line=text.line_of, notes=text.notes)
        for at in () if table.header else range(width, text.width):
            if not is_empty(cells := table.columns[at]):
                row = first_true(pc.binary_length(cells).cast(pa.bool_()))
                raise table.error(row, f"column {at + 1} has a value here, but is empty in the first rows")
        del table.columns[width:]
        if len(table):
            yield table, share


def _shows_layout(path: FilePath, data: bytes, sep: str | None) -> bool:
    """Whether this start of a file holds the whole sample, and more rows than a square matrix would."""
    text = Text(path, data)
    text.warned = True
    text.sample(sep)
    return text.sampled and count_lines(data) > text.width + SAMPLE_LINES


def _first_table(text: Text, content: Content, options: Options, known: pa.Array | None) -> Table:
    """Settle the layout from the start of a file, and return its rows."""
    sep = _strip_extras(text, content, options.sep)
    if not (sample := text.sample(sep)):
        return Table(str(text.path), None, [])
    names, below = _find_header(text, sample, content, options.header, known)
    _blank_other_lines(text, content)
    columns = _cells(text, _text_columns(text, names, below, options) if content == "numbers" else None)
    # A spreadsheet writes separators for every column that was ever touched.
    while len(columns) > 2 and not (names and names[len(columns) - 1]) and is_empty(columns[-1]):
        columns.pop()
    return Table(
        str(text.path),
        names and names[: len(columns)],
        columns,
        text.line_of,
        text.sep,
        text.notes,
        known=known,
        decimal=options.decimal,
        opening=text.data[:80].decode(errors="ignore"),
    )


def _strip_extras(text: Text, content: Content, sep: str | None) -> str | None:
    """Remove what other programs add, and refuse other formats. Return the separator, if it is known."""
    if stated := re.match(rb'"?sep=(.)"?[;,\t]*(?=\n)', text.data):
        sep, text.data = sep or stated[1].decode("latin-1"), text.data[stated.end() :]
    if ruler := _RULER.match(text.data):
        text.data = ruler[1] + text.data[ruler.end() :]
    text.attributes = content == "edges" and bool(re.match(rb"\S+ \S+ \{.*\}\n", text.data))
    text.drop_attributes()
    if _OTHER_FORMAT.match(text.data) and sep is None:
        start = text.data[:30].decode("latin-1")
        raise InputError(f"{text.path} is not a delimited table: it starts with {start!r}")
    return sep


def _find_header(
    text: Text, sample: list[Row], content: Content, header: bool | None, known: pa.Array | None
) -> tuple[list[str] | None, list[list[str]]]:
    """Move the text's start past titles and header. Return the header, and the sampled rows below it."""
    rows = [row.cells for row in sample]
    titles = 0 if header is False else layout.count_title_rows(rows, header)
    if content == "edges" and len(rows) > 2 and len(rows[0]) < text.width:
        is_count = len(rows[0]) == 1 and rows[0][0].isdecimal()
        if is_count or text.counts_edges(sample[0], rows[1:]):
            titles = max(titles, 1)
    first, below = sample[titles], rows[titles + 1 :]
    names, stated = first.cells, header
    quoted = text.data.startswith(b'"', first.stop)
    if header is not False and layout.lacks_corner(names, below, quoted):
        names, header = ["", *names], True
    elif header is None:
        header = text.is_header(first, below, content, known)
    text.layout.append(f"{SEPARATORS.get(text.sep, repr(text.long_sep or text.sep))}-separated")
    commented = None if header or stated is not None else text.commented_header(first)
    found = "header in a comment" if commented else "no header"
    text.layout.append(f"header on line {text.line_at(first.start)}" if header else found)
    if titles:
        text.layout.append(f"title lines skipped: {titles}")
    text.start = first.start
    if not header:
        return ["source", "target", "weight"] if text.attributes else commented, below
    text.start, text.width, text.header = first.stop, len(names), text.data[first.start : first.stop].rstrip()
    return names, below


def _blank_other_lines(text: Text, content: Content) -> None:
    text.blank_headers()
    text.blank_comments()
    if content == "edges":
        text.drop_total()


def _text_columns(
    text: Text, names: list[str] | None, below: list[list[str]], options: Options
) -> set[int] | None:
    """The columns of a table of numbers that must stay text, or None if all must."""
    columns = enumerate(zip_longest(*below, fillvalue=""))
    worded = {at for at, cells in columns if any(map(layout.is_text, set(cells)))}
    # Numbers beside text are ranked, which needs all their digits. Only a wide table cannot spare the room.
    if options.decimal or (text.width <= 100 and (text.sep in LOCAL_SEPARATORS or not worded <= {0})):
        return None
    return {0, 1, *worded, *(at for at, name in enumerate(names or ()) if headings.is_usual(name))}


def _cells(text: Text, text_columns: set[int] | None) -> list[pa.ChunkedArray]:
    """The columns, without the apostrophes that keep a spreadsheet from taking a name for a formula."""
    columns = text.parse(text_columns)
    if text.sep not in ",\t" or not text.holds(b"'"):
        return columns
    return [
        pc.replace_substring_regex(each, rf"^'({FORMULA})", r"\1") if each.type == pa.string() else each
        for each in columns
    ]


def read_counted(path: FilePath) -> tuple[int, Table]:
    """Read word2vec text, which has neither quotes nor comments. Also return the row count that it states."""
    text = Rows(path, read_utf8(path, "utf-8"))
    counts = re.match(rb"(\d+)[ \t]+(\d{1,6})[ \t]*\n", text.data)
    if not counts:
        raise InputError(f"{path}, line 1: word2vec text must start with the number of rows and their width")
    text.start, text.width, text.quoted = counts.end(), int(counts[2]) + 1, False
    text.check_width(text.width)
    return int(counts[1]), Table(str(path), None, text.parse({0}), text.line_of, " ")
