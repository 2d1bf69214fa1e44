"""The suites of survey.py. Each module has `cases(sample, folder)`, which yields `Case`s."""

from collections.abc import Callable
from typing import NamedTuple


class Case(NamedTuple):
    """One of our calls, and the same job done by the best peer or with plain libraries, if that is possible.

    `prepare` returns the two calls. It runs only if the case is chosen, and is not timed.
    """

    name: str
    peer: str
    prepare: Callable[[], tuple[Callable[[], object], Callable[[], object] | None]]


def case(name, ours, peer="", theirs=None):
    """A case that needs no preparation."""
    return Case(name, peer, lambda: (ours, theirs))
