"""`graphzoom info` and `graphzoom list`."""

import json

import click

from graphzoom.cli.options import GraphFile, graph_argument, json_option
from graphzoom.cli.output import Command
from graphzoom.errors import InputError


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
    from graphzoom.summary import summarize

    facts = summarize(source.read())
    lines = (f"{name.replace('_', ' '):18} {_plain(value)}" for name, value in facts.items())
    click.echo(json.dumps(facts, indent=2) if as_json else "\n".join(lines))


@click.command("list")
def list_parts() -> None:
    """List the installed embedders, coarseners and refiners, with their settings."""
    from graphzoom import registry

    for kind in registry.METHODS:
        click.secho(f"{kind}s", bold=True)
        for name in registry.registered(kind):
            try:
                summary = (registry.load(kind, name).__doc__ or "").strip().partition("\n")[0]
                settings = " ".join(
                    f"{key}={value}" for key, value in registry.settings_of(kind, name).items()
                )
            except InputError as error:
                summary, settings = f"unavailable: {error}", ""
            click.echo(f"  {name:10} {summary}")
            if settings:
                click.echo(click.wrap_text(settings, 100, " " * 13, " " * 13))
