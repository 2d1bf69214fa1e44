"""What the cells of a column say about its role."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphzoom.data.tables.arrow import as_text, count_known, to_floats, to_numpy
from graphzoom.data.tables.dates import DATE
from graphzoom.data.tables.numbers import NO_NUMBER, are_amounts
from graphzoom.data.tables.table import Table
from graphzoom.io.columns import headings
from graphzoom.runtime import cached_property

_SAMPLE = 1000  # rows that tell the kind of a column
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
        cells = pc.utf8_trim_whitespace(
            self.table.columns[self.at][:: len(self.table) // _SAMPLE + 1].cast(pa.string())
        )
        return cells.filter(pc.invert(pc.is_in(cells, as_text(np.array(NO_NUMBER))))).drop_null()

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

    @property
    def repeats(self) -> bool:
        """Whether some cell occurs twice."""
        return len(self.distinct) < len(self.table)

    @cached_property
    def span(self) -> tuple[float, float]:
        """The least and the greatest number of the sample, or NaN if they are not plainly written."""
        values = to_floats(self.sample, pa.float64())
        return (
            (np.nan, np.nan)
            if values is None or not len(values)
            else tuple(pc.min_max(values).as_py().values())
        )

    @property
    def looks_like_times(self) -> bool:
        """Whether the numbers lie where years or time stamps do."""
        low, high = self.span
        return any(start <= low and high <= stop for start, stop in (_YEARS, *_STAMPS))

    @property
    def is_time(self) -> bool:
        """Whether this holds dates, or numbers that both the heading and the values show to be times."""
        stamped = headings.says(self.heading, headings.TIMES - {"time"}) and not headings.says(
            self.heading, headings.STRENGTHS
        )
        numbers = self.kind in ("integer", "number")
        return self.kind == "date" or (
            numbers and (stamped or (headings.says(self.heading, ["time"]) and self.looks_like_times))
        )

    @property
    def counts_rows(self) -> bool:
        """Whether the cells are the numbers from some start up, each once."""
        values = to_floats(self.table.columns[self.at], pa.float64()) if self.kind == "integer" else None
        return (
            values is not None
            and not self.repeats
            and not values.null_count
            and np.ptp(to_numpy(values)) == len(values) - 1
        )

    def shared(self, names: pa.Array | None) -> int:
        """How many of these distinct names, given as text, are in the column."""
        return count_known(names, self.distinct)

    def overlap(self, other: "Profile") -> float:
        """The Jaccard index of the two columns' cells. Marks of missing values do not count."""
        both = other.distinct.filter(pc.is_in(other.distinct, self.distinct))
        count = len(both) - pc.sum(pc.is_in(both, as_text(np.array(NO_NUMBER))), min_count=0).as_py()
        return float(count / (len(self.distinct) + len(other.distinct) - count))


def profiles(table: Table) -> list[Profile]:
    """A profile of each column."""
    return [Profile(table, at) for at in range(len(table.columns))]
