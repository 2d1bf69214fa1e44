"""The one reader of delimited text, under edge lists, features, labels and vectors.

A clean file goes straight to pyarrow. Anything else is first tidied as a whole, by steps that empty lines
but never remove them, so that a message can always give the line number of the file.
"""

import copy
import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Literal, NamedTuple, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from graphzoom.errors import InputError, warn
from graphzoom.io.atomic import FilePath
from graphzoom.io.delimited import layout
from graphzoom.io.source import check_whole, read_utf8, utf8_pieces
from graphzoom.names import Named
from graphzoom.parallel import thread_count
from graphzoom.tables import headings
from graphzoom.tables.arrow import first_true
from graphzoom.tables.numbers import MISSING
from graphzoom.tables.table import Table

Content: TypeAlias = Literal["edges", "labels", "numbers", "mixed"]

_SAMPLE_LINES = 100
_SAMPLE_BYTES = 1 << 17
_REPEATS, _COMMENTS = "repeated headers skipped", "comment lines skipped"
_MARKED_ROWS = "rows that start with # or %, read as data"
# A name may start with # or %, but not with one of these.
_PLAIN_COMMENT = re.compile(r"\s*[#%]([\s#%!=*-]|$)")
_MARKED = re.compile(r"\s*[#%]")
_OTHER_FORMAT = re.compile(
    rb"\s*(<\?xml|<graphml|<gexf|%%MatrixMarket|\*vertices|\*network|graph\s*\[|Creator\s+\"|"
    rb"(strict\s+)?(di)?graph\s+\S*\s*\{|[\[{]\s*[\[{\"\n])",
    re.IGNORECASE,
)


def read_delimited(
    path: FilePath,
    content: Content,
    *,
    sep: str | None = None,
    header: bool | None = None,
    encoding: str = "utf-8",
    known: Named | None = None,
) -> Table:
    """Read a text table. Cells are text, except that a table of "numbers" may come with float32 columns.

    `known` are the nodes that a table with a row per node should describe.
    """
    text = _Text(path, read_utf8(path, encoding))
    check_whole(path, len(text.data) * (2 if content == "edges" else 0.5))  # Arrow aborts if it runs out
    return _first_table(text, content, sep, header, known)


def read_edge_pieces(
    path: FilePath, size: int, *, sep: str | None, header: bool | None, encoding: str
) -> Iterator[tuple[Table, float]]:
    """Yield an edge list in tables of about `size` bytes, each with the share of the file that is read.

    The first piece settles the layout. The notes of each cover the file up to its end.
    """
    pieces, data, share, taken = utf8_pieces(path, encoding, size), b"", 1.0, 0
    for more, share in pieces:  # noqa: B007
        data, taken = data + more, taken + 1
        if _shows_layout(path, data, sep):
            break
    text, lines = _Text(path, data), data.count(b"\n")
    text.later = lambda: (b"\n" + more for more, _ in islice(utf8_pieces(path, encoding, size), taken, None))
    head = _first_table(text, "edges", sep, header, None)
    yield head, share
    head, width = replace(head, columns=[], line=None), len(head.columns)
    for data, share in pieces:
        text = text.followed_by(data, lines)
        lines += data.count(b"\n")
        text.blank_headers()
        text.blank_comments()
        table = replace(head, columns=text.parse(None), line=text.line_of, notes=text.notes)
        for at in () if table.header else range(width, text.width):
            if not _is_empty(cells := table.columns[at]):
                row = first_true(pc.binary_length(cells).cast(pa.bool_()))
                raise table.error(row, f"column {at + 1} has a value here, but is empty in the first rows")
        del table.columns[width:]
        if len(table):
            yield table, share


def _shows_layout(path: FilePath, data: bytes, sep: str | None) -> bool:
    """Whether this start of a file holds the whole sample, and more rows than a square matrix would."""
    text = _Text(path, data)
    text.warned = True
    text.sample(sep if sep is None else layout.check_separator(sep))
    return text.sampled and data.count(b"\n") > text.width + _SAMPLE_LINES


def _first_table(
    text: "_Text", content: Content, sep: str | None, header: bool | None, known: Named | None
) -> Table:
    path = text.path
    text.attributes = content == "edges" and bool(re.match(rb"\S+ \S+ \{.*\}\r?\n", text.data))
    text.drop_attributes()
    if _OTHER_FORMAT.match(text.data) and sep is None:
        raise InputError(
            f"{path} is not a delimited table: it starts with {text.data[:20].decode('latin-1')!r}"
        )
    sample = text.sample(sep if sep is None else layout.check_separator(sep))
    if not sample:
        return Table(str(path), None, [])
    titles = 0 if header is False else layout.count_title_rows([row.cells for row in sample], header)
    first, *below = sample[titles:]
    if header is None:
        header = text.is_header(first, [row.cells for row in below], content, known)
    text.start = first.stop if header else first.start
    text.width = len(first.cells) if header else text.width
    text.layout.append(f"{layout.SEPARATORS.get(text.sep, repr(text.sep))}-separated")
    text.layout.append(f"header on line {text.line_at(first.start)}" if header else "no header")
    if titles:
        text.layout.append(f"title lines skipped: {titles}")
    text.header = text.data[first.start : first.stop].rstrip() if header else b""
    text.blank_headers()
    text.blank_comments()
    names = first.cells if header else None
    keep_text = {0, 1, *(at for at, name in enumerate(names or ()) if headings.is_usual(name))}
    # Numbers beside text are ranked, which needs all their digits. Only a wide table cannot spare the room.
    worded = (
        {at for row in below for at, cell in enumerate(row.cells) if layout.is_text(cell)}
        if content == "numbers"
        else set()
    )
    as_floats = content == "numbers" and ((worded <= {0} and text.sep != ";") or text.width > 100)
    columns = text.parse(keep_text | worded if as_floats else None)
    # A spreadsheet writes separators for every column that was ever touched.
    while len(columns) > 2 and not (names and names[len(columns) - 1]) and _is_empty(columns[-1]):
        columns.pop()
    return Table(
        str(path),
        names and names[: len(columns)],
        columns,
        text.line_of,
        text.sep,
        text.notes,
        known=known,
        opening=text.data[:80].decode(errors="ignore"),
    )


def read_counted(path: FilePath) -> tuple[int, Table]:
    """Read word2vec text, which has neither quotes nor comments. Also return the row count that it states."""
    text = _Text(path, read_utf8(path, "utf-8"))
    counts = re.match(rb"(\d+)[ \t]+(\d{1,6})[ \t\r]*\n", text.data)
    if not counts:
        raise InputError(f"{path}, line 1: word2vec text must start with the number of rows and their width")
    text.start, text.width, text.quoted = counts.end(), int(counts[2]) + 1, False
    return int(counts[1]), Table(str(path), None, text.parse({0}), text.line_of, " ")


class _Row(NamedTuple):
    start: int
    stop: int
    cells: list[str]


class _Text:
    """A file's bytes in UTF-8. The rows lie from `start` on, and have `width` fields."""

    def __init__(self, path: FilePath, data: bytes) -> None:
        self.path, self.data = path, data
        self.sep, self.start, self.width, self.header = " ", 0, 0, b""
        self.quoted = b'"' in self.data
        self.marked_names = self.warned = self.attributes = self.sampled = False
        self.layout: list[str] = []
        self.counts = dict.fromkeys((_REPEATS, _COMMENTS, _MARKED_ROWS), 0)
        # If this is a piece of a file: the number of the line that it starts with, and the text after it.
        self.first_line = 1
        self.later: Callable[[], Iterable[bytes]] = tuple

    @property
    def notes(self) -> list[str]:
        return [*self.layout, *(f"{what}: {count:,}" for what, count in self.counts.items() if count)]

    def followed_by(self, data: bytes, lines_before: int) -> "_Text":
        """Return a later piece of the file, which has the same layout."""
        text = copy.copy(self)
        text.data, text.start, text.first_line, text.quoted = b"\n" + data, 1, lines_before, b'"' in data
        text.drop_attributes()
        return text

    def drop_attributes(self) -> None:
        """networkx ends each line with the edge's attributes, as in "a b {'weight': 2}"."""
        if self.attributes:
            self.data = re.sub(rb" \{.*'weight': (?:np\.\w+\()?([^,})]+).*\}", rb" \1", self.data)
            self.data = re.sub(rb" \{.*\}", b" 1", self.data)

    def sample(self, sep: str | None) -> list[_Row]:
        """Settle the separator, and return the first rows that are neither empty nor comments."""
        lines: list[tuple[int, int, str]] = []
        stream, start = io.BytesIO(self.data), 0
        for raw in stream:
            line = raw.decode()
            if line.strip(' \t\r\n,;"') and not _PLAIN_COMMENT.match(line):
                lines.append((start, stream.tell(), line))
                if len(lines) == _SAMPLE_LINES or (len(lines) > 12 and start - lines[0][0] > _SAMPLE_BYTES):
                    self.sampled = True
                    break
            start = stream.tell()
        if not lines:
            return []
        plain = [line for *_, line in lines if not _MARKED.match(line)] or [line for *_, line in lines]
        self.sep = sep or layout.guess_separator(plain)
        self.width = layout.usual_width([layout.split(line, self.sep) for line in plain])
        rows = [_Row(start, stop, layout.split(line, self.sep)) for start, stop, line in lines]
        # Comments are a habit of space-separated files only, and no comment stands in a later column.
        self.marked_names = self.sep != " " or any(
            re.match(r"[#%]\w", cell) for row in rows for cell in row.cells[1:2]
        )
        return [row for row, line in zip(rows, lines, strict=True) if not self._is_comment(*line[::2])]

    def _is_comment(self, start: int, line: str) -> bool:
        if not _MARKED.match(line):
            return False
        if _PLAIN_COMMENT.match(line) or len(layout.split(line, self.sep)) != self.width:
            return True
        if not (self.marked_names or self.warned):
            warn(
                f"{self.path}: lines such as {line.strip()[:40]!r} (line {self.line_at(start)}) are skipped "
                "as comments; put a name that starts with # or % in double quotes"
            )
            self.warned = True
        return not self.marked_names

    def is_header(self, row: _Row, below: list[list[str]], content: str, known: Named | None) -> bool:
        if layout.is_certain_header(row.cells):
            return True
        likely = layout.is_likely_header(row.cells, below)
        texts = list(map(layout.is_text, row.cells))
        if known is not None and row.cells[0] in known:
            return False
        if known is not None and content != "labels" and not likely and all(texts) and len(texts) > 1:
            likely = not any(self._occurs(cell, row.stop) for cell in row.cells)
            if likely:
                warn(
                    f"{self.path}, line {self.line_at(row.start)}: {self.sep.join(row.cells)!r:.80} is read "
                    "as a header, since it names no node. If it is a row, add a header such as node,a,b"
                )
        if content in ("numbers", "mixed"):
            return likely
        ambiguous = content == "edges" and self.sep in ",;\t" and bool(below) and all(texts)
        if not (likely or ambiguous):
            return False
        if any(self._occurs(cell, row.stop) for cell in row.cells[:2] if layout.is_text(cell)):
            return False
        if not likely:
            doubt = (
                f"{self.path}, line {self.line_at(row.start)}: {self.sep.join(row.cells)!r} may be a header "
                "or an edge; say which with --header or --no-header (header=True or False)"
            )
            if self.sep != "\t":
                raise InputError(doubt)
            warn(f"{doubt}. It is read as an edge, since tab-separated lists seldom have a header")
        return likely

    def _occurs(self, cell: str, start: int) -> bool:
        """Whether a field from `start` on equals `cell`."""
        name, sep = re.escape(cell.replace('"', '""').encode()), re.escape(self.sep.encode())
        # With the name in front, the search runs at the speed of a plain one.
        pattern = rb'%b(?<=[\n\t "%b]%b)[ \t"]*(%b|\r|\n|\Z)' % (name, sep, name, sep)
        search = re.compile(pattern).search
        return search(self.data, start) is not None or any(map(search, self.later()))

    def blank(self, pattern: bytes) -> int:
        """Empty the lines from `start` on that match as a whole, and count them."""
        expression = re.compile(rb"\n%b(?=[ \t\r]*(\n|\Z))" % pattern)
        head = max(self.start - 1, 0)
        if not expression.search(self.data, head):
            return 0
        body, count = expression.subn(b"\n", self.data[head:])
        self.data = self.data[:head] + body
        return count

    def blank_headers(self) -> None:
        """Joined files repeat their header. A letter that no row holds rules that out at little cost."""
        if self.header and all(self.holds(bytes([letter])) for letter in self.header[:8]):
            self.counts[_REPEATS] += self.blank(re.escape(self.header))

    def blank_comments(self) -> None:
        """Empty the comment lines among the rows."""
        if not self.holds(b"#", b"%"):
            return

        def tidy(match: re.Match[bytes]) -> bytes:
            comment = self._is_comment(self.start + match.start(), match[0].decode())
            self.counts[_COMMENTS if comment else _MARKED_ROWS] += 1
            return b"" if comment else match[0]

        self.data = self.data[: self.start] + re.sub(rb"(?m)^[ \t]*[#%].*", tidy, self.data[self.start :])

    def holds(self, *parts: bytes) -> bool:
        return any(self.data.find(part, self.start) >= 0 for part in parts)

    def parse(self, text_columns: set[int] | None) -> list[pa.ChunkedArray]:
        """Return the columns. If `text_columns` is given, the others are float32 where all of them can be."""
        if self.holds(*(pad for pad in (b" ", b"\t") if pad != self.sep.encode())):
            self._trim()
        columns = self._read(text_columns)
        # Stray spaces and empty rows show as a wrong number of fields or as empty cells.
        if not columns or any(map(_has_gaps, columns if self.sep == " " else columns[:1])):
            self._trim()
            self.blank(rb'(?:[ \t%b]|"")+' % re.escape(self.sep.encode()))
            columns = self._read(text_columns) or (self._read(None) if text_columns else None)
        if not columns or (self.quoted and any(map(_spans_lines, columns))):
            self._check_rows()
        if not columns:
            raise InputError(f"{self.path} cannot be read as a table of {self.width} columns")
        return columns

    def _read(self, text_columns: set[int] | None) -> list[pa.ChunkedArray] | None:
        types = {
            str(at): pa.string() if text_columns is None or at in text_columns else pa.float32()
            for at in range(self.width)
        }
        if not re.compile(rb"\S").search(self.data, self.start):
            return [pa.chunked_array([], kind) for kind in types.values()]
        # Every block costs an array per column, so wide tables need large blocks.
        block = min(max(1 << 22, self.width << 15), 1 << 26)
        try:
            return pyarrow.csv.read_csv(
                pa.BufferReader(pa.py_buffer(self.data)[self.start :]),
                pyarrow.csv.ReadOptions(
                    use_threads=thread_count() > 1, block_size=block, column_names=list(types)
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self.sep, quote_char=self.quoted and '"', newlines_in_values=self.quoted
                ),
                pyarrow.csv.ConvertOptions(check_utf8=False, column_types=types, null_values=MISSING),
            ).columns
        except pa.ArrowInvalid:
            return None

    def _trim(self) -> None:
        """Remove the spaces around fields, outside quotes."""
        sep = self.sep.encode()
        steps = [(b"\t", b" ")] if sep == b" " else []
        for pad in (b" ", b"\t"):
            if self.holds(pad) and (pad != sep or sep == b" "):
                steps += [(pad + end, end) for end in (sep, b"\r", b"\n")]
                steps += [(end + pad, end) for end in (sep, b"\n")]
        padded = self.data[self.start : self.start + 1].isspace() or self.data.endswith((b" ", b"\t"))
        if not (padded or self.holds(*(old for old, _ in steps))):
            return
        parts = [b"\n" + self.data[self.start :] + b"\n"]
        if self.quoted:
            parts = re.split(rb'("(?<=[\s%b]")[^"]*(?:""[^"]*)*")' % re.escape(sep), parts[0])
        outside = b"\0".join(parts[::2])
        while found := [step for step in steps if step[0] in outside]:
            for old, new in found:
                outside = outside.replace(old, new)
        parts[::2] = outside.split(b"\0")
        self.data = self.data[: self.start] + b"".join(parts)[1:]

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        """Yield the line number and fields of each row. This is slow, and serves to find a culprit."""
        stream = io.BytesIO(self.data)
        stream.seek(self.start)
        quote = '"' if self.quoted else None
        reader = csv.reader(
            io.TextIOWrapper(stream, "utf-8"), delimiter=self.sep, quotechar=quote, strict=True
        )
        line = first = self.line_at(self.start)
        try:
            for cells in reader:
                if cells:
                    yield line, cells
                line = first + reader.line_num
        except csv.Error:
            raise InputError(f"{self.path}, line {line}: a double quote is not closed properly") from None

    def _check_rows(self) -> None:
        for line, cells in self._rows():
            if len(cells) != self.width:
                raise InputError(
                    f"{self.path}, line {line}: expected {self.width} fields, like the other rows, but found "
                    f"{len(cells)} in {self.sep.join(cells)[:60]!r}. The separator is {self.sep!r} "
                    "(--sep); quote names that contain it, and start titles and comments with '# '"
                )

    def line_at(self, offset: int) -> int:
        return self.data.count(b"\n", 0, offset) + self.first_line

    def line_of(self, row: int) -> int:
        return next(islice(self._rows(), row, None))[0]


def _has_gaps(column: pa.ChunkedArray) -> bool:
    if column.type != pa.string():
        return column.null_count > 0
    return pc.min(pc.binary_length(column)).as_py() == 0


def _is_empty(column: pa.ChunkedArray) -> bool:
    if column.type != pa.string():
        return column.null_count == len(column)
    return not pc.max(pc.binary_length(column)).as_py()


def _spans_lines(column: pa.ChunkedArray) -> bool:
    return column.type == pa.string() and bool(pc.any(pc.match_substring(column, "\n")).as_py())
