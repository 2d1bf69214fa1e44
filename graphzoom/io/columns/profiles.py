"""What the cells of a column say about its role."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphzoom.data.tables.arrow import as_cells, count_known, to_floats, to_numpy
from graphzoom.data.tables.dates import DATE
from graphzoom.data.tables.numbers import are_amounts, are_missing
from graphzoom.data.tables.table import Table
from graphzoom.io.columns import headings
from graphzoom.runtime import cached_property

_SAMPLE = 1000  # rows that tell the kind of a column
_OFTEN = 0.4  # the Jaccard index of two columns that draw on the same nodes
# Years, dates such as 20240131, and seconds since 1970 in each usual unit.
_YEARS, _STAMPS = (1900, 2100), [(19000101, 21001231), *((3e8 * 1e3**k, 4.2e9 * 1e3**k) for k in range(4))]


class Profile:
    """One column of a table. Each fact is worked out when it is first asked for."""

    def __init__(self, table: Table, at: int) -> None:
        self.table, self.at, self.heading = table, at, table.header[at] if table.header else ""

    @property
    def option(self) -> str | int:
        """How the user names this column: by its heading if that is its own, and else by its number."""
        header = self.table.header or []
        own = self.heading and header.count(self.heading) == 1 and not self.heading.isdecimal()
        return self.heading if own else self.at + 1

    @cached_property
    def sample(self) -> pa.ChunkedArray:
        """The filled ones of some evenly spread cells, as text."""
        cells = as_cells(self.table.columns[self.at][:: len(self.table) // _SAMPLE + 1])
        return cells.filter(pc.invert(are_missing(cells)))

    def share(self, pattern: str) -> float:
        """The share of the sample that matches."""
        return float(pc.mean(pc.match_substring_regex(self.sample, pattern)).as_py() or 0)

    @cached_property
    def kind(self) -> str:
        """ "empty", "date", "integer", "number" (with fractions or units) or "text"."""
        if not len(self.sample):
            return "empty" if self.distinct.to_pylist() in ([], [""]) else "text"
        if self.share(r"^-?\d+(\.0+)?$") == 1:
            return "integer"
        # The short pattern spares most columns the long one, which is slow to compile.
        if self.share(r"\d\D+\d|\d{4}") >= 0.5 and self.share(rf"{DATE}|^\d\d?:\d\d") >= 0.5:
            return "date"
        return "number" if are_amounts(self.sample) else "text"

    @cached_property
    def distinct(self) -> pa.Array:
        """The different cells, as text."""
        return self.table.texts(self.at).unique()

    @cached_property
    def repeats(self) -> bool:
        """Whether some cell occurs twice. The first rows of a large table mostly show it."""
        start = self.table.columns[self.at][: 20 * _SAMPLE]
        return len(start.unique()) < len(start) or len(self.distinct) < len(self.table)

    @property
    def repeats_often(self) -> bool:
        """Whether there are at least two rows for each different cell."""
        return 2 * len(self.distinct) <= len(self.table)

    @cached_property
    def sampled_numbers(self) -> np.ndarray:
        """The sample as numbers, or none if they are not plainly written."""
        values = to_floats(self.sample, pa.float64()) if len(self.sample) else None
        return np.empty(0) if values is None else to_numpy(values)

    @property
    def span(self) -> tuple[float, float]:
        """The least and the greatest of `sampled_numbers`, or NaN."""
        values = self.sampled_numbers
        return (values.min(), values.max()) if len(values) else (np.nan, np.nan)

    @property
    def is_narrow(self) -> bool:
        """Whether the numbers differ by a fraction, as ids and time stamps do. Amounts vary far more."""
        low, high = self.span
        return bool(low < high < 2 * low)

    @property
    def looks_like_times(self) -> bool:
        """Whether the numbers lie where years or time stamps do."""
        low, high = self.span
        return any(start <= low and high <= stop for start, stop in (_YEARS, *_STAMPS))

    @property
    def is_bare_stamp(self) -> bool:
        """Whether this looks like time stamps, under no heading and after the place of the ends."""
        return not self.heading and self.at > 1 and self.looks_like_times and self.span[0] > 1e7

    @property
    def is_time(self) -> bool:
        """Whether this holds dates, or numbers that the heading shows to be points in time."""
        if self.kind not in ("integer", "number"):
            return self.kind == "date"
        if headings.says(self.heading, ["time"]) and self.looks_like_times:
            return True
        return headings.is_time(self.heading)

    @property
    def is_index(self) -> bool:
        """Whether this is the nameless first column of a data frame, and holds whole numbers."""
        return self.at == 0 and self.table.keys[:1] == [""] and self.kind == "integer"

    @property
    def counts_rows(self) -> bool:
        """Whether the cells are the numbers from some start up, each once."""
        if self.kind != "integer" or self.repeats:
            return False
        values = to_floats(self.table.columns[self.at], pa.float64())
        return values is not None and not values.null_count and np.ptp(to_numpy(values)) == len(values) - 1

    def shared(self, names: pa.Array | None) -> int:
        """How many of these distinct names, given as text, are in the column."""
        return count_known(names, self.distinct)

    def overlap(self, other: "Profile") -> float:
        """The Jaccard index of the two columns' cells. Marks of missing values do not count."""
        both = other.distinct.filter(pc.is_in(other.distinct, self.distinct))
        count = len(both) - pc.sum(are_missing(both), min_count=0).as_py()
        return float(count / (len(self.distinct) + len(other.distinct) - count))

    def meets(self, other: "Profile") -> bool:
        """Whether the two columns draw on the same nodes: they share names, or many whole numbers."""
        if self.kind != other.kind:
            return False
        if self.kind == "text":
            return self.overlap(other) > 0
        # The samples spare most pairs the comparison of all their cells.
        low, high = sorted(each.span[1] - each.span[0] for each in (self, other))
        return low >= _OFTEN * high and self.overlap(other) >= _OFTEN


def profiles(table: Table) -> list[Profile]:
    """A profile of each column."""
    return [Profile(table, at) for at in range(len(table.columns))]
