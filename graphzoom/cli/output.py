"""What the command line says: remarks and errors go to standard error, and never with a traceback."""

import logging
import sys
import warnings
from functools import partial
from typing import Any

import click

from graphzoom.cli.paths import TABLE, VECTORS, check_outputs
from graphzoom.errors import GraphZoomWarning, InputError
from graphzoom.runtime import check_ulimits, progress

_INTERRUPTED = 130  # what shells report for Ctrl-C


def tell(text: object) -> None:
    """Print a remark, unless --quiet was given."""
    if not click.get_current_context().meta.get("graphzoom.quiet"):
        print(text, file=sys.stderr)


def _show_warning(shown: set[str], message: Warning | str, *details: Any, **more: Any) -> None:
    """Print a warning, unless the same was `shown` before."""
    if str(message) not in shown:
        shown.add(str(message))
        print(f"Warning: {message}", file=sys.stderr)


class SharedOption(click.Option):
    """An option that several commands have, and that their help lists under the heading `section`."""

    def __init__(self, *arguments: Any, section: str, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.section = section


class Command(click.Command):
    """A command with checked outputs, --quiet, progress bars, and its own options first in its help."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.params.append(
            click.Option(["-q", "--quiet"], is_flag=True, help="Print only results and warnings.")
        )
        if any(each.type in (TABLE, VECTORS) for each in self.params):
            text = "In CSV and TSV, do not mark names that a spreadsheet would run as formulas."
            self.params.append(click.Option(["--raw-names"], is_flag=True, help=text))

    def parse_args(self, context: click.Context, args: list[str]) -> list[str]:
        given = self.make_parser(context).parse_args(list(args))[2]
        for option in self.params:
            if given.count(option) > 1 and not option.multiple:
                raise click.UsageError(
                    f"{' or '.join(option.opts + option.secondary_opts)} is given twice; give it once",
                    context,
                )
        return super().parse_args(context, args)

    def format_options(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Options": []}
        for option in self.get_params(context):
            if isinstance(option, click.Option) and (record := option.get_help_record(context)):
                sections.setdefault(getattr(option, "section", "Options"), []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)

    def invoke(self, context: click.Context) -> Any:
        check_outputs(context)
        check_ulimits()
        quiet = context.meta["graphzoom.quiet"] = context.params.pop("quiet")
        logging.getLogger("graphzoom").setLevel(logging.ERROR if quiet else logging.NOTSET)
        from graphzoom.io.output import raw_names

        with (
            progress.shown(not quiet and sys.stderr.isatty()),
            raw_names(context.params.pop("raw_names", False)),
        ):
            return super().invoke(context)


class Program(click.Group):
    """Turns a user's mistake into one message and a non-zero exit."""

    def invoke(self, context: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("always", GraphZoomWarning)
                warnings.showwarning = partial(_show_warning, set())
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
                f"out of memory; a smaller --memory keeps more on disk, and so does graphzoom store. {error}"
            ) from None
        except KeyboardInterrupt:
            print("Interrupted.", file=sys.stderr)
            context.exit(_INTERRUPTED)
