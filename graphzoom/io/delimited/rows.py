"""Cuts the bytes of a text table into columns, once its layout is known.

A clean file goes straight to pyarrow. Anything else is first tidied as a whole, by steps that empty lines
but never remove them, so that a message can always give the line number of the file.
"""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from graphzoom.data.tables.numbers import MISSING
from graphzoom.errors import InputError
from graphzoom.io.source import LONGEST_LINE
from graphzoom.runtime import FilePath, even_blocks, thread_count

_MOST_COLUMNS = 100_000
_HARD_SPACE = "\xa0".encode()  # it comes with names that are copied from the web


class Rows:
    """A file's bytes in UTF-8. The rows lie from `start` on, and have `width` fields."""

    def __init__(self, path: FilePath, data: bytes) -> None:
        self.path, self.data = path, data
        self.sep, self.start, self.width = " ", 0, 0
        self.quoted = b'"' in data
        self.first_line = 1  # more if this is a piece of a file

    def blank(self, pattern: bytes) -> int:
        """Empty the lines from `start` on that match as a whole, and count them."""
        expression = re.compile(rb"\n%b(?=[ \t]*(\n|\Z))" % pattern)
        head = max(self.start - 1, 0)
        if not expression.search(self.data, head):
            return 0
        body, count = expression.subn(b"\n", self.data[head:])
        self.data = self.data[:head] + body
        return count

    def holds(self, *parts: bytes) -> bool:
        """Whether any of these occurs among the rows."""
        return any(self.data.find(part, self.start) >= 0 for part in parts)

    def check_line(self, line: bytes, start: int) -> None:
        """Refuse the line at `start` if it is too long."""
        if len(line) > LONGEST_LINE:
            raise InputError(f"{self.path}, line {self.line_at(start)} is over {LONGEST_LINE >> 20} MB long")

    def check_width(self, width: int) -> None:
        """Refuse more columns than the limit."""
        if width > _MOST_COLUMNS:
            raise InputError(
                f"{self.path} has {width:,} columns, and the limit is {_MOST_COLUMNS:,}; save so wide a "
                "matrix with scipy.sparse.save_npz or numpy.save"
            )

    def parse(self, text_columns: set[int] | None) -> list[pa.ChunkedArray]:
        """Return the columns. If `text_columns` is given, the others are float32 where all of them can be."""
        if self.holds(*(pad for pad in (b" ", b"\t", _HARD_SPACE[1:]) if pad != self.sep.encode())):
            self._trim()
        # Every block costs an array per column, so wide tables need large blocks.
        columns = self._read(text_columns, min(max(1 << 20, self.width << 15), LONGEST_LINE))
        # Stray spaces and empty rows show as a wrong number of fields or as empty cells.
        if not columns or any(map(_has_gaps, columns if self.sep == " " else columns[:1])):
            self._trim()
            self.blank(rb'(?:[ \t%b]|"")+' % re.escape(self.sep.encode()))
            columns = self._read(text_columns, LONGEST_LINE)
            if text_columns and not columns:
                columns = self._read(None, LONGEST_LINE)
        if not columns or (self.quoted and any(map(_spans_lines, columns))):
            self._check_rows()
        if not columns:
            raise InputError(f"{self.path} cannot be read as a table of {self.width} columns")
        return columns

    def _read(self, text_columns: set[int] | None, block: int) -> list[pa.ChunkedArray] | None:
        types = {
            str(at): pa.string() if text_columns is None or at in text_columns else pa.float32()
            for at in range(self.width)
        }
        if not re.compile(rb"\S").search(self.data, self.start):
            return [pa.chunked_array([], kind) for kind in types.values()]
        try:
            return pyarrow.csv.read_csv(
                pa.BufferReader(pa.py_buffer(self.data)[self.start :]),
                pyarrow.csv.ReadOptions(
                    use_threads=len(self.data) > block and thread_count() > 1,
                    block_size=block,
                    column_names=list(types),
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
        for pad in (b" ", b"\t", _HARD_SPACE):
            if self.holds(pad[-1:]) and (pad != sep or sep == b" "):
                steps += [(pad + end, end) for end in (sep, b"\n")]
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
            raise InputError(
                f"{self.path}, line {line}: a double quote is not closed properly, or a field has over "
                f"{csv.field_size_limit():,} characters"
            ) from None

    def _check_rows(self) -> None:
        for raw in (stream := io.BytesIO(self.data)):
            self.check_line(raw, stream.tell() - len(raw))
        for line, cells in self._rows():
            if len(cells) != self.width:
                raise InputError(
                    f"{self.path}, line {line}: expected {self.width} fields, like the other rows, but found "
                    f"{len(cells)} in {self.sep.join(cells)[:60]!r}. The separator is {self.sep!r} "
                    "(--sep); quote names that contain it, and start titles and comments with '# '"
                )

    def line_at(self, offset: int) -> int:
        return count_lines(self.data[:offset]) + self.first_line

    def line_of(self, row: int) -> int:
        return next(islice(self._rows(), row, None))[0]


def count_lines(data: bytes | pa.Buffer) -> int:
    """Return the number of line ends. `bytes.count` takes five times as long."""
    text = np.frombuffer(data, np.uint8)
    return sum(int(np.count_nonzero(text[block] == ord("\n"))) for block in even_blocks(len(text), 1 << 18))


def _has_gaps(column: pa.ChunkedArray) -> bool:
    if column.type != pa.string():
        return column.null_count > 0
    return pc.min(pc.binary_length(column)).as_py() == 0


def is_empty(column: pa.ChunkedArray) -> bool:
    """Whether no cell holds anything."""
    if column.type != pa.string():
        return column.null_count == len(column)
    return not pc.max(pc.binary_length(column)).as_py()


def _spans_lines(column: pa.ChunkedArray) -> bool:
    return column.type == pa.string() and any(
        count_lines(chunk.buffers()[2]) for chunk in column.chunks if len(chunk)
    )
