"""The one reader of delimited text, under edge lists, features, labels and vectors.

A clean file goes straight to pyarrow. Anything else is first tidied as a whole, by steps that empty lines
but never remove them, so that a message can always give the line number of the file.
"""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from graphzoom.errors import InputError, warn
from graphzoom.io import headings, layout
from graphzoom.io.atomic import FilePath
from graphzoom.io.numbers import MISSING
from graphzoom.io.source import read_utf8
from graphzoom.io.table import Table
from graphzoom.names import Named
from graphzoom.parallel import thread_count

Content: TypeAlias = Literal["edges", "labels", "numbers", "mixed"]

_SAMPLE_LINES = 100
_SAMPLE_BYTES = 1 << 17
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
    text = _Text(path, encoding)
    if content == "edges" and re.match(rb"\S+ \S+ \{.*\}\r?\n", text.data):
        # networkx ends each line with the edge's attributes, as in "a b {'weight': 2}".
        text.data = re.sub(rb" \{.*'weight': (?:np\.\w+\()?([^,})]+).*\}", rb" \1", text.data)
        text.data = re.sub(rb" \{.*\}", b" 1", text.data)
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
    notes = [f"{layout.SEPARATORS.get(text.sep, repr(text.sep))}-separated"]
    notes.append(f"header on line {text.line_at(first.start)}" if header else "no header")
    if titles:
        notes.append(f"title lines skipped: {titles}")
    # Joined files repeat their header. A letter that no row holds rules that out at little cost.
    line = text.data[first.start : first.stop].rstrip()
    possible = header and all(text.holds(bytes([letter])) for letter in line[:8])
    if possible and (repeats := text.blank(re.escape(line))):
        notes.append(f"repeated headers skipped: {repeats:,}")
    notes += text.blank_comments()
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
        notes,
        known=known,
        opening=text.data[:80].decode(errors="ignore"),
    )


def read_counted(path: FilePath) -> tuple[int, Table]:
    """Read word2vec text, which has neither quotes nor comments. Also return the row count that it states."""
    text = _Text(path, "utf-8")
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

    def __init__(self, path: FilePath, encoding: str) -> None:
        self.path, self.data = path, read_utf8(path, encoding)
        self.sep, self.start, self.width = " ", 0, 0
        self.quoted = b'"' in self.data
        self.marked_names = self.warned = False

    def sample(self, sep: str | None) -> list[_Row]:
        """Settle the separator, and return the first rows that are neither empty nor comments."""
        lines: list[tuple[int, int, str]] = []
        stream, start = io.BytesIO(self.data), 0
        for raw in stream:
            line = raw.decode()
            if line.strip(' \t\r\n,;"') and not _PLAIN_COMMENT.match(line):
                lines.append((start, stream.tell(), line))
                if len(lines) == _SAMPLE_LINES or (len(lines) > 12 and start - lines[0][0] > _SAMPLE_BYTES):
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
        return re.compile(pattern).search(self.data, start) is not None

    def blank(self, pattern: bytes) -> int:
        """Empty the lines from `start` on that match as a whole, and count them."""
        expression = re.compile(rb"\n%b(?=[ \t\r]*(\n|\Z))" % pattern)
        head = max(self.start - 1, 0)
        if not expression.search(self.data, head):
            return 0
        body, count = expression.subn(b"\n", self.data[head:])
        self.data = self.data[:head] + body
        return count

    def blank_comments(self) -> list[str]:
        """Empty the comment lines among the rows. Return notes on them."""
        if not self.holds(b"#", b"%"):
            return []
        counts = {"comment lines skipped": 0, "rows that start with # or %, read as data": 0}

        def replace(match: re.Match[bytes]) -> bytes:
            comment = self._is_comment(self.start + match.start(), match[0].decode())
            counts[list(counts)[not comment]] += 1
            return b"" if comment else match[0]

        self.data = self.data[: self.start] + re.sub(rb"(?m)^[ \t]*[#%].*", replace, self.data[self.start :])
        return [f"{what}: {count:,}" for what, count in counts.items() if count]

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
        return self.data.count(b"\n", 0, offset) + 1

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
