"""Gives columns their roles: by the strongest evidence that there is, or else by asking."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from graphzoom.data.tables.table import Table
from graphzoom.errors import flag_of

Choice = TypeVar("Choice")
_MOST_OFFERED = 8


class Role(NamedTuple, Generic[Choice]):
    """Something to settle about a table, such as its weights.

    `evidence` yields, for each kind of evidence from the strongest down, the choices that it supports.
    `possible` gives all choices that a user might mean, and `options` gives the options that select one.
    """

    title: str
    evidence: Iterable[Sequence[Choice]]
    possible: Callable[[], Sequence[Choice]]
    options: Callable[[Choice], dict[str, Any]]


def settle(
    table: Table, role: Role[Choice], also: Callable[[], Mapping[str, Sequence[dict[str, Any]]]] = dict
) -> Choice:
    """Return the one choice that the strongest evidence supports.

    If that supports several, or there is none, ask.

    `also` gives further doubts to raise in the same question, so that one answer settles the table.
    """
    supported = next(filter(None, role.evidence), ())
    if len(supported) == 1:
        return supported[0]
    offered = [*supported, *(each for each in role.possible() if each not in supported)][:_MOST_OFFERED]
    raise table.question(
        f"cannot tell {role.title}", {role.title: list(map(role.options, offered)), **also()}
    )


def chosen(table: Table, column: object, name: str) -> int | None:
    """The column that the user chose through the option `name`, if any."""
    return None if column is None or column is False else table.find(column, f"{flag_of(name)} ({name}=)")
