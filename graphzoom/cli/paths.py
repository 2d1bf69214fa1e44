"""The files that commands read and write. Declaring one with these types is all that a command does."""

import glob
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import click

from graphzoom.errors import InputError

FILE = click.Path(exists=True, dir_okay=False)


class _Data(click.Path):
    """A file, a folder, standard input, or a pattern that matches some files."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return value if _matches(value) else super().convert(value, param, ctx)


def _matches(pattern: str) -> list[str]:
    return glob.glob(pattern, recursive=True)  # noqa: PTH207  (it may be absolute)


GRAPH = _Data(exists=True, allow_dash=True)


class Output(click.types.StringParamType):
    """A file to write. `check` names the function that refuses its path, so that --help imports nothing."""

    name = "file"

    def __init__(self, check: str) -> None:
        self.check = check


VECTORS = Output("graphzoom.io.vectors:check_output")
TABLE = Output("graphzoom.io.output:check_table_output")
SAVED = Output("graphzoom.io.atomic:check_writable")
PICTURE = Output("graphzoom.tasks.plotting.formats:check_picture")
FIGURE = Output("graphzoom.tasks.plotting.formats:check_figure")


def check_outputs(context: click.Context) -> None:
    """Before any work, refuse an output that cannot be written, or would replace an input or another."""
    given = [(each.type, context.params.get(each.name or "")) for each in context.command.params]
    named = [path for kind, path in given if path and kind in (FILE, GRAPH)]
    named = [path for each in named for path in (each if isinstance(each, tuple) else [each])]
    inputs = [*named, *(file for path in named for file in _matches(path))]
    taken = set()
    for kind, path in given:
        if path is None or not isinstance(kind, Output):
            continue
        for source in inputs:
            _protect(source, path)
        resolve_name(kind.check)(path)
        if Path(path).resolve() in taken:
            raise InputError(f"two outputs are named {path}; choose another name for one")
        taken.add(Path(path).resolve())


def _protect(source: str, output: str) -> None:
    # Standard input may be a file, as in `graphzoom embed - -o edges.csv < edges.csv`.
    file = Path("/dev/stdin" if source == "-" else source)
    target = Path(output).resolve()  # as the writers do; it also drops "missing/.."
    if target.exists() and file.exists() and target.samefile(file):
        raise InputError(f"the output {output} is also an input; choose another name")
    if file.is_dir() and target.parent == file.resolve():
        raise InputError(f"the output {output} is inside the input {source}; choose another place")
