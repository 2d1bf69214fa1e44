"""Lets one job compute something once, such as the propagation that a fit and its prediction both need."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

_latest: ContextVar[dict[Callable[..., Any], tuple[tuple, Any]] | None] = ContextVar("latest", default=None)


@contextmanager
def reusing() -> Iterator[None]:
    """Keep the latest result of each `reused` function until the block ends."""
    token = _latest.set({})
    try:
        yield
    finally:
        _latest.reset(token)


def reused(function: Function) -> Function:
    """Within `reusing`, a second call on the very same objects returns the first result."""

    @wraps(function)
    def call(*arguments: Any) -> Any:
        if (latest := _latest.get()) is None:
            return function(*arguments)
        if function not in latest or list(map(id, latest[function][0])) != list(map(id, arguments)):
            latest.pop(function, None)  # so that two large results never live at once
            latest[function] = arguments, function(*arguments)
        return latest[function][1]

    return cast(Function, call)
