"""Which two columns of an edge table hold the ends of the edges."""

from collections.abc import Iterable, Iterator
from itertools import combinations, permutations
from typing import TypeAlias

from graphzoom.data.tables.keys import key
from graphzoom.io.columns import headings
from graphzoom.io.columns.profiles import Profile
from graphzoom.io.columns.roles import Role

Pair: TypeAlias = tuple[Profile, Profile]
_MOST_HEADED = 100  # columns whose headings are compared pair by pair
_MOST_COMPARED = 12  # and whose cells are
_FEW_ROWS = 3  # in so few, any column may have no repeats
_FEW_VALUES = 10


def ends_role(columns: list[Profile], source: int | None, target: int | None) -> Role[Pair]:
    """`source` and `target` are the places of the ends that the user chose."""

    def allowed(pairs: Iterable[Pair]) -> list[Pair]:
        """The pairs that agree with the user's choice, each turned to suit it."""
        turned = ((b, a) if source == b.at or target == a.at else (a, b) for a, b in pairs)
        return [(a, b) for a, b in turned if source in (None, a.at) and target in (None, b.at)]

    def possible() -> list[Pair]:
        nodes = _nodes(columns, given)
        likely = _headed(columns) + [pair for pair in combinations(nodes, 2) if pair[0].meets(pair[1])]
        likely = allowed(pair for pair in likely if not _is_constant(pair))
        others = allowed(combinations(nodes, 2)) or allowed(combinations(columns[:_MOST_COMPARED], 2))
        others.sort(key=_likeliness, reverse=True)
        return likely if any(map(_are_names, likely)) else likely + others

    given = {source, target} - {None}
    return Role("the two ends of the edges", map(allowed, _evidence(columns, given)), possible, _options)


def _options(pair: Pair) -> dict[str, str | int]:
    return {"source": pair[0].option, "target": pair[1].option}


def _evidence(columns: list[Profile], given: set[int | None]) -> Iterator[Iterable[Pair]]:
    table = columns[0].table
    if len(given) == 2:
        yield combinations([each for each in columns if each.at in given], 2)
    if len(columns) == 2:
        if not any(each.kind == "date" or key(each.heading) == "weight" for each in columns):
            yield [pair for pair in permutations(columns, 2) if _headed_as_ends(*pair)]
            yield combinations(columns, 2)
        return
    headed = _headed(columns)
    yield [pair for pair in headed if all(map(_is_plain_end, pair)) and not _is_span(pair)]
    nodes = _nodes(columns, given)
    # Small whole numbers meet by chance, but names do not.
    names = [pair for pair in combinations(nodes, 2) if _are_names(pair) and not _is_constant(pair)]
    sharing = [(a, b) for a, b in names if a.overlap(b)]
    if headed:
        taken = {each for pair in headed for each in pair}
        yield _with_rivals(headed + [pair for pair in sharing if taken.isdisjoint(pair)], nodes)
    if len(sharing) > 1 and len(table) > 20:
        # A column that names each row once is no end, if two others share their names.
        yield _with_rivals([(a, b) for a, b in sharing if a.repeats and b.repeats], nodes)
    yield _with_rivals(sharing, nodes)
    if len(columns) == 3:
        yield _by_position(*columns)
    if table.header:
        things = [each for each in nodes if each.at in given or not _is_row_id(each, nodes)]
        if len(things) == 2:
            yield combinations(things, 2)
        yield combinations([each for each in things if headings.is_id(each.heading) and each.repeats], 2)
    elif len(nodes) == 2 and all(each in nodes or each.is_time for each in columns):
        yield combinations(nodes, 2)


def may_be_node(column: Profile) -> bool:
    """A date is no node, and neither is a fraction, a quantity, a time stamp or the kind of an edge."""
    if column.kind == "text":
        return key(column.heading) not in headings.RELATION
    return column.kind == "integer" and not headings.is_measure(column.heading) and not column.is_bare_stamp


def _nodes(columns: list[Profile], given: set[int | None]) -> list[Profile]:
    return [each for each in columns[:_MOST_HEADED] if may_be_node(each) or each.at in given][:_MOST_COMPARED]


def _headed(columns: list[Profile]) -> list[Pair]:
    """The pairs that are headed as a source and a target, and can be."""
    pairs = [pair for pair in permutations(columns[:_MOST_HEADED], 2) if _headed_as_ends(*pair)]
    pairs = [pair for pair in pairs if all(may_be_node(each) or _is_plain_end(each) for each in pair)]
    if len(pairs) > 1:
        pairs = [pair for pair in pairs if not _is_constant(pair)] or pairs
    return [(a, b) for a, b in pairs if headings.are_parallel(a.heading, b.heading)] or pairs


def _headed_as_ends(first: Profile, second: Profile) -> bool:
    twice = first.heading == second.heading != "" and first.at < second.at
    return twice or headings.are_ends(first.heading, second.heading)


def _with_rivals(pairs: list[Pair], nodes: list[Profile]) -> list[Pair]:
    """Add the pairs of whole numbers that tell more nodes apart.

    Beside two columns of people's ids, two columns of their towns describe the ends, and are not the ends.
    """
    taken = {each for pair in pairs for each in pair}
    numbers = [each for each in nodes if each not in taken and each.kind == "integer"]
    if not pairs or len(numbers) < 2:
        return pairs
    most = max(len(each.distinct) for each in taken)
    finer = [each for each in numbers if each.repeats and len(each.distinct) > 1.5 * most]
    return [(a, b) for a, b in combinations(finer, 2) if a.meets(b)] + pairs


def _is_plain_end(column: Profile) -> bool:
    """Whether the heading is just "source" or "node1", and not "source_port"."""
    return len(column.heading) > 1 and not headings.stem(column.heading) and not column.is_time


def _is_span(pair: Pair) -> bool:
    """Numbers under "start" and "end" are as often times or positions."""
    return [key(each.heading) for each in pair] == ["start", "end"] and not _are_names(pair)


def _are_names(pair: Pair) -> bool:
    return all(each.kind == "text" for each in pair)


def _is_constant(pair: Pair) -> bool:
    return len(pair[0].table) > 1 and all(len(each.distinct) == 1 for each in pair)


def _likeliness(pair: Pair) -> tuple[int, ...]:
    """The ends of edges have several values, which repeat, and are names or are headed as ids."""
    varied = sum(len(each.distinct) > 1 for each in pair)
    ids = sum(headings.names_things(each.heading) and not _is_row_id(each, []) for each in pair)
    return varied, ids, sum(each.repeats for each in pair)


def _is_row_id(column: Profile, nodes: list[Profile]) -> bool:
    """Whether the column names the rows. One that others point to, as "parent_id" does to "id", does not."""
    if not headings.is_row_id(column.heading) or column.repeats:
        return False
    own = headings.stem(column.heading)
    alike = [each for each in nodes if len(each.heading) > 1 and headings.stem(each.heading) <= own]
    return not any(column.overlap(each) for each in alike if each is not column)


def _by_position(first: Profile, second: Profile, last: Profile) -> list[Pair]:
    """The ends among three columns, if the last is a plain weight or the second is a kind of edge."""
    if last.kind not in ("integer", "number"):
        return []
    numbers = [each for each in (first, second) if each.kind != "text"]
    if any(each.is_time or headings.is_measure(each.heading) for each in numbers):
        return []
    many = len(first.table) > _FEW_ROWS
    if many and "number" in (first.kind, second.kind) and not first.overlap(second):
        return []
    if last.kind == "integer" and not headings.is_measure(last.heading):
        if headings.names_things(last.heading):
            return []
        if first.table.header and _is_row_id(first, [first, second, last]):
            return []
        if many and second.kind == "text" and first.meets(last):
            is_triple = len(last.distinct) > max(_FEW_VALUES, 4 * len(second.distinct))
            return [(first, last)] if is_triple else []
        if many and _last_may_be_node(first, second, last):
            return []
    return [(first, second)]


def _last_may_be_node(first: Profile, second: Profile, last: Profile) -> bool:
    """Whether the whole numbers of the last column fit another column better than the first two fit."""
    if any(each.meets(last) and each.overlap(last) > 1.5 * first.overlap(second) for each in (first, second)):
        return True
    # A rating has few values, and counts start low. Under an unknown heading, ids are as likely as counts.
    like_ids = (last.is_narrow or bool(last.heading)) and len(last.distinct) > _FEW_VALUES
    if like_ids and not (_are_names((first, second)) or first.meets(second)):
        return True
    # After a column that names each row once, a weaker sign is enough.
    if second.kind != "integer" or first.repeats:
        return False
    return 2 * second.overlap(last) > first.overlap(second)
