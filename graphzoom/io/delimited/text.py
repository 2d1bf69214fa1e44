"""Tells the rows of a text table from its header, its comments and what other programs add."""

import copy
import io
import re
from collections.abc import Callable, Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from graphzoom.data.tables.arrow import as_text, count_known
from graphzoom.errors import Question, warn
from graphzoom.io.columns.headings import name_ends
from graphzoom.io.delimited import layout
from graphzoom.io.delimited.rows import Rows, count_lines
from graphzoom.io.source import check_separator
from graphzoom.runtime import FilePath

SAMPLE_LINES = 100
_UNIT_SEPARATOR = "\x01"
_SAMPLE_BYTES = 1 << 17
_FEWEST_COUNTED = 5  # edges; a first line matches the number of fewer by chance
_REPEATS, _COMMENTS, _TOTALS = "repeated headers skipped", "comment lines skipped", "rows of totals skipped"
_MARKED_ROWS = "rows that start with # or %, read as data"
# A name may start with # or %, but not with one of these.
_PLAIN_COMMENT = re.compile(r"\s*[#%]([\s#%!=*-]|$)")
_MARKED = re.compile(r"\s*[#%]")


class Row(NamedTuple):
    """A line of the sample, and where it lies among the bytes."""

    start: int
    stop: int
    cells: list[str]


class Text(Rows):
    """A text table as it was written, with notes on what has been skipped."""

    def __init__(self, path: FilePath, data: bytes) -> None:
        super().__init__(path, data)
        self.header, self.long_sep = b"", ""
        self.marked_names = self.warned = self.attributes = self.sampled = False
        self.layout: list[str] = []
        self.counts = dict.fromkeys((_REPEATS, _COMMENTS, _TOTALS, _MARKED_ROWS), 0)
        self.later: Callable[[], Iterable[bytes]] = tuple  # the pieces of the file after this one

    @property
    def notes(self) -> list[str]:
        return [*self.layout, *(f"{what}: {count:,}" for what, count in self.counts.items() if count)]

    def followed_by(self, data: bytes, lines_before: int) -> "Text":
        """Return a later piece of the file, which has the same layout."""
        text = copy.copy(self)
        text.data, text.start, text.first_line, text.quoted = b"\n" + data, 1, lines_before, b'"' in data
        if self.long_sep:
            text.data = text.data.replace(self.long_sep.encode(), _UNIT_SEPARATOR.encode())
        text.drop_attributes()
        return text

    def drop_attributes(self) -> None:
        """networkx ends each line with the edge's attributes, as in "a b {'weight': 2}"."""
        if self.attributes:
            self.data = re.sub(rb" \{.*'weight': (?:np\.\w+\()?([^,})]+).*\}", rb" \1", self.data)
            self.data = re.sub(rb" \{.*\}", b" 1", self.data)

    def sample(self, sep: str | None) -> list[Row]:
        """Settle the separator, and return the first rows that are neither empty nor comments."""
        sep = sep if sep is None else check_separator(sep)
        lines: list[tuple[int, int, str]] = []
        stream, start = io.BytesIO(self.data), 0
        for raw in stream:
            self.check_line(raw, start)
            line = raw.decode()
            if line.strip(' \t\n,;"') and not _PLAIN_COMMENT.match(line):
                lines.append((start, stream.tell(), line))
                if len(lines) == SAMPLE_LINES or (len(lines) > 12 and start - lines[0][0] > _SAMPLE_BYTES):
                    self.sampled = True
                    break
            start = stream.tell()
        if not lines:
            return []
        plain = [line for *_, line in lines if not _MARKED.match(line)] or [line for *_, line in lines]
        self.sep = sep or layout.guess_separator(plain)
        if len(self.sep) > 1:  # the parser takes one character
            self.long_sep = self.sep
            self.data = self.data.replace(self.sep.encode(), _UNIT_SEPARATOR.encode())
            return self.sample(_UNIT_SEPARATOR)
        rows = [Row(start, stop, layout.split(line, self.sep)) for start, stop, line in lines]
        self.width = layout.usual_width(
            [row.cells for row, line in zip(rows, lines, strict=True) if line[2] in plain]
        )
        self.check_width(max(len(row.cells) for row in rows[:2]))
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

    def is_header(self, row: Row, below: list[list[str]], content: str, known: pa.Array | None) -> bool:
        """Whether the row names the columns. A row that could be either is asked about."""
        if layout.is_certain_header(row.cells):
            return True
        if content == "edges":
            return self._heads_edges(row, below)
        if count_known(known, as_text(np.array(row.cells[:1]))) and not layout.is_index(row.cells, below):
            return False
        likely = layout.is_likely_header(row.cells, below)
        if content == "labels":
            likely = likely or name_ends(row.cells) or layout.heads_classes(row.cells, below)
            return likely and not self._names_recur(row)
        if likely or known is None or len(row.cells) < 2 or not all(map(layout.is_text, row.cells)):
            return likely
        if count_known(known, as_text(np.array(row.cells))):
            return False
        return not any(self._occurs(cell, row.stop) for cell in row.cells)

    def _heads_edges(self, row: Row, below: list[list[str]]) -> bool:
        if layout.labels_a_matrix(row.cells, below):
            return True
        if self.counts_edges(row, below):
            raise self._question(row, below, "the numbers of nodes and edges")
        if (
            layout.is_likely_header(row.cells, below)
            or name_ends(row.cells)
            or layout.stands_out(row.cells, below)
        ):
            if self._names_recur(row):
                return False
            if layout.is_edge_to_number(row.cells, below):
                raise self._question(row, below, "a header")
            return True
        worded = bool(below) and all(map(layout.is_text, row.cells))
        if worded and layout.may_be_header(row.cells, below, self.sep) and not self._names_recur(row):
            raise self._question(row, below, "a header")
        return False

    def _question(self, row: Row, below: list[list[str]], what: str) -> Question:
        line = f"{self.path}, line {self.line_at(row.start)}: {self.sep.join(row.cells)!r}"
        rows = [" | ".join(cells) for cells in (row.cells, *below[:3])]
        readings = [{"header": True}, {"header": False}]
        return Question(f"{line} may be {what} or an edge", {"which it is": readings}, rows)

    def counts_edges(self, row: Row, below: list[list[str]]) -> bool:
        """Whether the row gives the number of nodes, and last the number of rows that follow it."""
        ends = [cell for other in below for cell in other[:2]]
        if len(row.cells) not in (2, 3) or len(below) < _FEWEST_COUNTED:
            return False
        if not all(cell.isdecimal() and len(cell) < 19 for cell in (*row.cells, *ends)):
            return False
        n_nodes, n_edges = int(row.cells[0]), int(row.cells[-1])
        if n_nodes < max(map(int, ends)) or n_edges < len(below):
            return False
        pieces = chain([self.data[row.stop :]], self.later())
        return sum(count_lines(piece.strip()) + 1 for piece in pieces if piece.strip()) == n_edges

    def _names_recur(self, row: Row) -> bool:
        return any(self._occurs(cell, row.stop) for cell in row.cells[:2] if layout.is_text(cell))

    def _occurs(self, cell: str, start: int) -> bool:
        """Whether a field from `start` on equals `cell`."""
        name, sep = re.escape(cell.replace('"', '""').encode()), re.escape(self.sep.encode())
        # With the name in front, the search runs at the speed of a plain one.
        pattern = rb'%b(?<=[\n\t "%b]%b)[ \t"]*(%b|\n|\Z)' % (name, sep, name, sep)
        search = re.compile(pattern).search
        return search(self.data, start) is not None or any(map(search, self.later()))

    def blank_headers(self) -> None:
        """Joined files repeat their header. A letter that no row holds rules that out at little cost."""
        if self.header and all(self.holds(bytes([letter])) for letter in self.header[:8]):
            self.counts[_REPEATS] += self.blank(re.escape(self.header))

    def drop_total(self) -> None:
        """Remove a last row such as "Total,,950", which has no other name for an end."""
        start = self.data.rfind(b"\n", 0, -1) + 1
        ends = {cell.lower().rstrip(":-") for cell in layout.split(self.data[start:].decode(), self.sep)[:2]}
        if start > self.start and self.width > 2 and ends - {""} in ({"total"}, {"grand total"}):
            self.data = self.data[:start]
            self.counts[_TOTALS] += 1

    def commented_header(self, row: Row) -> list[str] | None:
        """The usual column names in a comment right above the row, as numpy.savetxt and SNAP write them."""
        line = self.data[self.data.rfind(b"\n", 0, max(row.start - 1, 0)) + 1 : row.start].decode()
        cells = layout.split(line.lstrip("#% "), self.sep)
        fits = _MARKED.match(line) and len(cells) == self.width and all(cells)
        return cells if fits and layout.is_certain_header(cells) else None

    def blank_comments(self) -> None:
        """Empty the comment lines among the rows."""
        if not self.holds(b"#", b"%"):
            return

        def tidy(match: re.Match[bytes]) -> bytes:
            comment = self._is_comment(self.start + match.start(), match[0].decode())
            self.counts[_COMMENTS if comment else _MARKED_ROWS] += 1
            return b"" if comment else match[0]

        self.data = self.data[: self.start] + re.sub(rb"(?m)^[ \t]*[#%].*", tidy, self.data[self.start :])
