"""The command line. It parses, calls the library and prints.

Commands import the library inside their bodies, so that `--help` is instant.
"""

import click

from graphzoom.cli.coarsen import coarsen
from graphzoom.cli.compare import compare
from graphzoom.cli.embed import embed
from graphzoom.cli.evaluate import evaluate
from graphzoom.cli.info import info
from graphzoom.cli.output import Program
from graphzoom.cli.plugins import check, list_parts


@click.group(cls=Program, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="graphzoom")
def main() -> None:
    """Turn a graph into node vectors, without labels."""


for command in (embed, evaluate, compare, coarsen, info, list_parts, check):
    main.add_command(command)
