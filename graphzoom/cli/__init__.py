"""The command line. It parses, calls the library and prints.

Every command in a module of this package is part of the program. Commands import the library inside their
bodies, so that `--help` is instant.
"""

import pkgutil
from importlib import import_module

import click

from graphzoom.cli.output import Program


@click.group(cls=Program, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="graphzoom")
def main() -> None:
    """Turn a graph into node vectors without labels, predict classes and numbers, and suggest links."""


for name in {module.name for module in pkgutil.iter_modules(__path__)} - {"settings"}:  # it loads the library
    for command in vars(import_module(f"{__name__}.{name}")).values():
        if isinstance(command, click.Command):
            main.add_command(command)
