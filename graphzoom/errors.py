"""How GraphZoom tells users about their input."""

import math
import shlex
import sys
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.util import find_spec
from numbers import Integral, Real
from types import FrameType
from typing import Any

PACKAGES = ("graphzoom", "embedders", "classifiers")
MOST_HOPS = 1000  # of any setting that counts steps on the graph; more would only look like a hang
_muted: ContextVar[bool] = ContextVar("muted", default=False)


class InputError(ValueError):
    """A mistake in a user's data or settings. The message names the file and line, node or setting."""


class GraphZoomWarning(UserWarning):
    """The result is sound, but is not quite what was given or asked for."""


def warn(message: str) -> None:
    """Issue a `GraphZoomWarning` that points at the user's own line, however deep the call."""
    if _muted.get():
        return
    frame: FrameType | None = sys._getframe()
    depth = 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in PACKAGES:
        frame, depth = frame.f_back, depth + 1
    warnings.warn(message, GraphZoomWarning, stacklevel=depth)


@contextmanager
def muted() -> Iterator[None]:
    """Drop all our warnings. Unlike a filter of `warnings`, this spares other threads."""
    token = _muted.set(True)
    try:
        yield
    finally:
        _muted.reset(token)


def require_extra(module: str, user: str, extra: str | None = None) -> None:
    """Refuse `user` with the install command if `module` is missing. Its `extra` has its name by default."""
    if find_spec(module) is None:
        raise InputError(
            f"{user} needs {module}: run pip install {module}, "
            f"or pip install '.[{extra or module}]' in the GraphZoom checkout"
        )


def check_integer(name: str, value: object, low: int, high: float = math.inf) -> int:
    """Return the setting if it is a whole number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        span = f"of at least {low}" if high == math.inf else f"from {low} to {high:,}"
        raise InputError(f"{name} must be a whole number {span}, not {value!r}")
    return int(value)


def check_number(
    name: str, value: object, low: float, high: float = math.inf, *, strict: bool = False
) -> float:
    """Return the setting if it is a finite number from `low`, or above it if `strict`, to `high`."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not math.isfinite(number) or not low <= number <= high or (strict and number == low):
        span = f"{'above' if strict else 'of at least'} {low:g}" + f" and at most {high:g}" * (
            high < math.inf
        )
        raise InputError(f"{name} must be a number {span}, not {value!r}")
    return number


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Refuse a setting that is none of `choices`."""
    if value not in list(choices):
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


class Question(InputError):
    """Input that can be read in several ways.

    `doubts` has, for each thing in doubt, the options of each reading.
    """

    def __init__(
        self,
        problem: str,
        doubts: Mapping[str, Sequence[Mapping[str, Any]]] | None = None,
        rows: Sequence[str] = (),
    ) -> None:
        self.doubts, lines = doubts or {}, [problem]
        if rows:
            lines = [f"{problem}. It starts:", *(f"    {row:.150}" for row in rows)]
        for title, readings in self.doubts.items():
            lines += [
                f"Choose {title}:",
                *(f"  {_as_flags(each)}   ({_as_keywords(each)})" for each in readings),
            ]
        super().__init__("\n".join(lines))


def flag_of(keyword: str) -> str:
    """The command line's option for a keyword of the readers."""
    return {"columns": "--column", "multilabel": "--multi-label"}.get(
        keyword, "--" + keyword.replace("_", "-")
    )


def _as_flags(options: Mapping[str, Any]) -> str:
    words = []
    for keyword, value in options.items():
        flag = flag_of(keyword)
        if isinstance(value, bool):
            words.append(flag if value else flag.replace("--", "--no-"))
            continue
        values = (
            [f"{k}={v}" for k, v in value.items()]
            if isinstance(value, dict)
            else value
            if isinstance(value, list)
            else [value]
        )
        words += [f"{flag} {shlex.quote(str(each))}" for each in values]
    return " ".join(words)


def _as_keywords(options: Mapping[str, Any]) -> str:
    # In Python, the label table has a reader of its own, whose keywords need no prefix.
    return ", ".join(f"{keyword.removeprefix('label_')}={value!r}" for keyword, value in options.items())
