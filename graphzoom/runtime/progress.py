"""Progress of long work. Stages report steps; nothing is drawn unless the caller asks with `shown`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from graphzoom.runtime.locks import ForkSafeLock, at_fork

if TYPE_CHECKING:
    from rich.progress import Progress

_display: ContextVar["Progress | None"] = ContextVar("display", default=None)
# A display takes over standard error, so threads share one. It is listed once for each of them.
_users: list["Progress"] = []
_users_lock = ForkSafeLock()


@contextmanager
def shown(enabled: bool = True) -> Iterator[None]:
    """Draw a bar on standard error for each running task, if that is a terminal or a notebook."""
    if not enabled or _display.get():
        yield
        return
    with _users_lock():
        _users.append(bars := _users[0] if _users else _start_display())
    token = _display.set(bars)
    try:
        yield
    finally:
        _display.reset(token)
        with _users_lock():
            if _users == [bars]:
                bars.stop()
            del _users[-1:]


def _start_display() -> "Progress":
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), TimeElapsedColumn())
    visible = console.is_terminal or console.is_jupyter
    bars = Progress(*columns, console=console, transient=True, redirect_stdout=False, disable=not visible)
    bars.start()
    return bars


def _leave_to_parent() -> None:
    """In a forked child, the thread that draws is gone, and may have held the display's locks."""
    if _users:
        _users.clear()
        _display.set(None)
        sys.stderr = getattr(sys.stderr, "rich_proxied_file", sys.stderr)


at_fork(after_in_child=_leave_to_parent)


@contextmanager
def task(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Report a piece of work of `total` steps, or of unknown length. Yields a function that takes steps."""
    bars = _display.get()
    if bars is None:
        yield lambda steps: None
        return
    bar = bars.add_task(description, total=total)
    try:
        yield lambda steps: bars.advance(bar, steps)
    finally:
        bars.remove_task(bar)
