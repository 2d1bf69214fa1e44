"""`graphzoom list` and `graphzoom check`."""

from typing import Any

import click

from graphzoom.cli.options import PART_HELP, settings_option
from graphzoom.cli.output import Command
from graphzoom.errors import InputError


@click.command("list")
def list_parts() -> None:
    """List the installed parts, such as embedders and heads, with their settings."""
    from graphzoom.plugins import registry

    for kind in registry.GROUPS:
        click.secho(f"{kind}s", bold=True)
        for name in registry.registered(kind):
            try:
                summary = (registry.load(kind, name).__doc__ or "").strip().partition("\n")[0]
                defaults = registry.settings_of(kind, name).items()
                settings = " ".join(
                    key if value is ... else f"{key}={value}".replace(" ", "") for key, value in defaults
                )
            except InputError as error:
                summary, settings = f"unavailable: {error}", ""
            click.echo(f"  {name:10} {summary}")
            if settings:
                click.echo(click.wrap_text(settings, 100, " " * 13, " " * 13))


@click.command(cls=Command, epilog=f"EMBEDDER: {PART_HELP}")
@click.argument("embedder")
@settings_option
@click.option("--needs-features", is_flag=True, help="Leave out the graph that has none.")
@click.option("--repeatable/--no-repeatable", default=True, help="Whether a seed must fix every bit.")
def check(embedder: str, settings: tuple[str, ...], **options: Any) -> None:
    """Check that EMBEDDER keeps the plug-in contract."""
    from graphzoom.cli.settings import configured_part
    from graphzoom.testing import check_embedder

    for name in check_embedder(configured_part("embedder", embedder, settings), **options):
        click.echo(f"passed: {name}")
