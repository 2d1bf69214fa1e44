"""What the command line says: remarks and errors go to standard error, and never with a traceback."""

import logging
import sys
import warnings
from typing import Any

import click

from graphzoom import progress
from graphzoom.errors import GraphZoomWarning, InputError

_INTERRUPTED = 130  # what shells report for Ctrl-C


def tell(text: object) -> None:
    """Print a remark, unless --quiet was given."""
    if not click.get_current_context().meta.get("graphzoom.quiet"):
        print(text, file=sys.stderr)


def _show_warning(message: Warning | str, *details: Any, **more: Any) -> None:
    print(f"Warning: {message}", file=sys.stderr)


class Command(click.Command):
    """A command with --quiet and progress bars."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.params.append(
            click.Option(["-q", "--quiet"], is_flag=True, help="Print only results and warnings.")
        )

    def invoke(self, context: click.Context) -> Any:
        quiet = context.meta["graphzoom.quiet"] = context.params.pop("quiet")
        logging.getLogger("graphzoom").setLevel(logging.ERROR if quiet else logging.NOTSET)
        with progress.shown(not quiet and sys.stderr.isatty()):
            return super().invoke(context)


class Program(click.Group):
    """Turns a user's mistake into one message and a non-zero exit."""

    def invoke(self, context: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("always", GraphZoomWarning)
                warnings.showwarning = _show_warning
                return super().invoke(context)
        except BrokenPipeError:
            raise  # click ends quietly, as `| head` expects
        except InputError as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            named = error.filename and error.strerror
            raise click.ClickException(
                f"{error.filename}: {error.strerror}" if named else str(error)
            ) from None
        except MemoryError as error:
            raise click.ClickException(
                f"out of memory; see graphzoom store, and a smaller --memory or --dim. {error}"
            ) from None
        except KeyboardInterrupt:
            print("Interrupted.", file=sys.stderr)
            context.exit(_INTERRUPTED)
