"""Which column of an edge table holds the weights."""

from collections.abc import Iterator, Sequence
from itertools import permutations

from graphzoom.data.tables.keys import key
from graphzoom.data.tables.numbers import DURATION
from graphzoom.data.tables.table import Table
from graphzoom.io.columns import headings
from graphzoom.io.columns.profiles import Profile, profiles
from graphzoom.io.columns.roles import Role, settle

_MOST_HEADED = 100  # columns whose headings are compared pair by pair
_MANY_ROWS = 20  # from which a pattern in the values is no accident


def weight_among(table: Table) -> int | None:
    """The weight's column in a table of the edges' attributes, which has no ends."""
    found = settle(table, weight_role(profiles(table)))
    return None if found is None else found.at


def weight_role(columns: list[Profile], third: Profile | None = None) -> Role[Profile | None]:
    """`third` is the last of three columns, if the other two are the ends."""
    numbers = list(filter(_could_weigh, without_twins(columns)))
    if len(numbers) > 1:
        numbers = [each for each in numbers if not _is_side_issue(each)] or numbers[:1]

    def possible() -> list[Profile | None]:
        usable = [each for each in numbers if not each.span[0] < 0]
        return [*sorted(usable, key=lambda each: not headings.is_strength(each.heading)), None]

    title = "the weights"
    if signed := [each for each in numbers[:_MOST_HEADED] if each.span[0] < 0]:
        title += f" (not column {signed[0].table.title(signed[0].at)}, which has negative numbers)"
    return Role(title, _evidence(numbers, third), possible, _options)


def _options(column: Profile | None) -> dict[str, str | int]:
    return {"weight": column.option if column else False}


def _evidence(numbers: list[Profile], third: Profile | None) -> Iterator[Sequence[Profile | None]]:
    if not numbers:
        yield [None]
    yield [each for each in numbers if key(each.heading) in headings.SURE_WEIGHT]
    strengths = [each for each in numbers if headings.is_strength(each.heading)]
    if len(numbers) == 1 or (len(strengths) == 1 and key(strengths[0].heading) in headings.MAIN_QUANTITY):
        yield strengths
    if third in numbers and third is not None and _is_plain_weight(third):
        yield [third]


def without_twins(columns: list[Profile]) -> list[Profile]:
    """Leave out pairs such as "age A" and "age B", which describe the two ends and not the edge."""
    pairs = permutations(columns[:_MOST_HEADED], 2)
    twins = {each for a, b in pairs if headings.are_ends(a.heading, b.heading) for each in (a, b)}
    return [each for each in columns if each not in twins or headings.is_strength(each.heading)]


def _could_weigh(column: Profile) -> bool:
    """Whether a column holds numbers, and they are not plainly ids, times or a partition's key."""
    heading = column.heading
    if column.kind == "text":  # reading it will name the cell that is no number
        return key(heading) in ("weight", "weights", "edgeweight") or (
            headings.is_strength(heading) and column.share(r"^\W?\d") >= 0.5
        )
    if headings.says(heading, ("weight", "weights")):
        return column.kind != "date"
    if column.kind == "date":
        return headings.is_strength(heading) and column.share(DURATION) == 1
    if column.kind == "empty" or column.is_time or column.at in column.table.categorical:
        return False
    if not column.table.header:
        return not (column.is_bare_stamp and len(column.table) > _MANY_ROWS and column.is_narrow)
    if headings.is_strength(heading):
        return True
    if headings.has_id(heading) or (
        headings.is_row_id(heading) and column.kind == "integer" and not column.repeats
    ):
        return False
    return len(column.table) <= _MANY_ROWS or not column.counts_rows


def _is_side_issue(column: Profile) -> bool:
    """Whether a column is no rival of other numbers: it holds time stamps, truth values or a flag."""
    if column.is_bare_stamp or headings.is_flag(column.heading):
        return True
    return column.kind == "number" and column.share(r"(?i)^(true|false)$") == 1


def _is_plain_weight(column: Profile) -> bool:
    """Whether nothing speaks against taking a column for the weights by its position alone."""
    n, heading, (low, high) = len(column.table), column.heading, column.span
    if headings.is_measure(heading) or (column.looks_like_times and low < high):
        return False
    if heading and low <= 0:  # under an unknown heading, zeros are more likely a flag than absent edges
        return False
    if column.kind != "integer" or n <= (3 if heading else _MANY_ROWS):
        return True
    values = column.sampled_numbers.tolist()
    codes = values.count(0) > 1  # the numbers of kinds of edge start there
    clock = values == sorted(values) and 2 * len(set(values)) > len(values)
    ids = column.is_narrow and not column.repeats
    counter = high - low >= n / 2 and (bool(heading) or n > 50) and column.counts_rows
    return not (codes or ((clock or ids) and n > _MANY_ROWS) or counter)
