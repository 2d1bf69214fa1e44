"""`graphzoom store`."""

import click

from graphzoom.cli.graph_file import GraphFile, graph_argument
from graphzoom.cli.options import memory_options
from graphzoom.cli.output import Command, tell


@click.command(cls=Command)
@click.option("-o", "--output", required=True, metavar="FOLDER", help="A new folder, or a stored graph.")
@memory_options
@graph_argument
def store(source: GraphFile, output: str) -> None:
    """Write GRAPH as a folder that every command opens at once. Edge lists may be larger than memory.

    \b
      graphzoom store edges.csv.gz --features nodes.csv -o graph
      graphzoom embed graph -o vectors.parquet
    """
    from graphzoom.disk import store_graph

    tell(store_graph(source.paths, output, source.features or None, **source.options))
    tell(f"Wrote the graph to {output}")
