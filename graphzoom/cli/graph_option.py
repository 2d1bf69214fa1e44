"""The graph as an option, for the commands that start from vectors."""

from typing import Any

import click

from graphzoom.cli.options import Function, graph_argument


def graph_option(text: str) -> Function:
    """`graph_argument`, with the file under --graph. Without it, the path of the `GraphFile` is None."""

    def decorate(function: Function) -> Function:
        command: Any = graph_argument(function)
        command.__click_params__ = [
            click.Option(["--graph"], type=option.type, help=text) if option.name == "graph" else option
            for option in command.__click_params__
        ]
        return command

    return decorate
