"""Gives columns their roles: by the strongest evidence that there is, or else by asking."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

from graphzoom.data.tables.table import Table
from graphzoom.errors import flag_of

Choice = TypeVar("Choice")
Doubts: TypeAlias = dict[str, list[dict[str, Any]]]  # for each thing in doubt, the options of each reading
_MOST_OFFERED = 6


class Role(NamedTuple, Generic[Choice]):
    """Something to settle about a table, such as its weights.

    `evidence` yields, for each kind of evidence from the strongest down, the choices that it supports.
    `possible` gives the choices that a user might mean, the likeliest first. The choice None means that no
    column has the role. `options` gives the options that select a choice.
    """

    title: str
    evidence: Iterable[Sequence[Choice]]
    possible: Callable[[], Sequence[Choice]]
    options: Callable[[Choice], dict[str, Any]]

    def doubt(self, supported: Sequence[Choice] = ()) -> Doubts:
        """The readings to offer: a few columns, and always the choice of none if that is possible."""
        choices = list(dict.fromkeys([*supported, *self.possible()]))
        columns = [each for each in choices if each is not None]
        offered = columns[:_MOST_OFFERED] + [each for each in choices if each is None]
        title = self.title if len(columns) <= _MOST_OFFERED else f"{self.title} (the likeliest are listed)"
        return {title: list(map(self.options, offered))}


def settle(table: Table, role: Role[Choice], also: Callable[[], Doubts] = dict) -> Choice:
    """Return the one choice that the strongest evidence supports. If it supports several, or none, ask.

    `also` gives further doubts to raise in the same question, so that one answer settles the table.
    """
    supported = next(filter(None, role.evidence), ())
    if len(supported) == 1:
        return supported[0]
    raise table.question(f"cannot tell {role.title}", role.doubt(supported) | also())


def chosen(table: Table, column: object, name: str) -> int | None:
    """The column that the user chose through the option `name`, if any."""
    return None if column is None or column is False else table.find(column, f"{flag_of(name)} ({name}=)")
