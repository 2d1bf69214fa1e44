"""What the commands that write or read saved objects share."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from graphzoom.cli.options import GraphFile
from graphzoom.cli.output import tell
from graphzoom.errors import InputError

if TYPE_CHECKING:
    from graphzoom import GraphZoom, Hierarchy


def check_saved_output(source: GraphFile, path: str | None, other_output: str | None) -> None:
    """Refuse a place for a saved object that cannot be written, or that an input or another output has."""
    from graphzoom.io.atomic import check_writable

    if path is None:
        return
    source.protect(path)
    check_writable(path)
    if other_output and Path(path).resolve() == Path(other_output).resolve():
        raise InputError(f"two outputs are named {path}; choose another name for one")


def read_hierarchy(source: GraphFile, model: "GraphZoom") -> "Hierarchy | None":
    """Return the hierarchy that GRAPH names, or None if it is a graph."""
    from graphzoom.coarsening import Hierarchy
    from graphzoom.io.states import is_saved
    from graphzoom.parallel import threads

    if not is_saved(source.path):
        return None
    with threads(model.n_jobs):
        hierarchy = Hierarchy.load(source.path)
    context = click.get_current_context()
    settled = {"features", "column_kinds", "no_weight", "no_relation", "coarsener", "fusion", *source.options}
    given = [
        option.opts[0]
        for option in context.command.params
        if option.name in settled
        and context.get_parameter_source(option.name) is click.core.ParameterSource.COMMANDLINE
    ]
    if model.coarsener != "auto" or not isinstance(model.fusion, str):
        given.append("a setting of the coarsener or of fusion")
    if given:
        raise InputError(
            f"{source.path} is a finished hierarchy; give {given[0]} to graphzoom coarsen instead"
        )
    tell(hierarchy.finest)
    return hierarchy
