"""The groups of survey.py. Each module has `cases(sample, folder)`, which yields `Case`s."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple


class Case(NamedTuple):
    """One of our calls, and the same job done by the best peer or with plain libraries, if that is possible.

    `prepare` returns the two calls. It runs only if the case is chosen, and is not timed.
    """

    name: str
    peer: str
    prepare: Callable[[], tuple[Callable[[], object], Callable[[], object] | None]]


def pair(name, ours, peer="", theirs=None, *inputs):
    """A case whose two calls take the same arguments. Each of `inputs` is a function that makes one."""

    def prepare():
        arguments = [make() for make in inputs]
        return partial(ours, *arguments), partial(theirs, *arguments) if theirs else None

    return Case(name, peer, prepare)
