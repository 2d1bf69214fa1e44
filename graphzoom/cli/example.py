"""`graphzoom example`."""

import click

from graphzoom.cli.output import Command, tell


@click.command(cls=Command)
@click.argument("folder", type=click.Path(file_okay=False))
def example(folder: str) -> None:
    """Write made-up papers and citations to FOLDER. The manual's examples run on these files."""
    from graphzoom.tasks.example import write_example

    tell(f"Wrote {', '.join(write_example(folder))} to {folder}")
