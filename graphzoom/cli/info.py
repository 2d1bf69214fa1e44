"""`graphzoom info`."""

import json

import click

from graphzoom.cli.graph_file import GraphFile, graph_argument
from graphzoom.cli.options import json_option
from graphzoom.cli.output import Command


def _plain(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_plain(part)}" for name, part in value.items())
    if isinstance(value, float):
        return f"{value:,.1f}" if 1000 <= value < 1e9 else f"{value:.3g}"
    return "none" if value is None else f"{value:,}"


@click.command(cls=Command)
@json_option
@graph_argument
def info(source: GraphFile, as_json: bool) -> None:
    """Describe GRAPH, and say how its file was understood."""
    from graphzoom.data import summarize

    facts = summarize(source.read())
    lines = (f"{name.replace('_', ' '):18} {_plain(value)}" for name, value in facts.items())
    click.echo(json.dumps(facts, indent=2) if as_json else "\n".join(lines))
