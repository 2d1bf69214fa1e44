"""Progress of long work. Stages report steps; nothing is drawn unless the caller asks with `shown`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_display: ContextVar["Progress | None"] = ContextVar("display", default=None)


@contextmanager
def shown(enabled: bool = True) -> Iterator[None]:
    """Draw a bar on standard error for each running task, if that is a terminal or a notebook."""
    if not enabled or _display.get():
        yield
        return
    from rich.console import Console
    from rich.progress import Progress, TimeElapsedColumn

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), TimeElapsedColumn())
    visible = console.is_terminal or console.is_jupyter
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not visible
    ) as bars:
        token = _display.set(bars)
        try:
            yield
        finally:
            _display.reset(token)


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
