"""`graphzoom coarsen`."""

from typing import Any

import click

from graphzoom.cli.graph_file import GraphFile, graph_argument
from graphzoom.cli.options import (
    depth_options,
    part_option,
    resource_options,
    run_options,
    settings_option,
)
from graphzoom.cli.output import Command, tell
from graphzoom.cli.paths import SAVED, TABLE


@click.command(cls=Command)
@click.option(
    "-o", "--output", type=TABLE, help="Write each node's cluster per level: .csv, .tsv or .parquet"
)
@click.option("--save-hierarchy", type=SAVED, help="Write the levels as .npz, which embed takes as GRAPH.")
@click.option("--fusion/--no-fusion", default=False, help="Add feature edges first.  [default: no]")
@part_option("coarsener")
@depth_options
@settings_option
@run_options
@resource_options
@graph_argument
def coarsen(
    source: GraphFile,
    output: str | None,
    save_hierarchy: str | None,
    fusion: bool,
    coarsener: str,
    settings: tuple[str, ...],
    levels: int | str,
    ratio: float | None,
    **run: Any,
) -> None:
    """Shrink GRAPH, and print the nodes and edges of each level."""
    import graphzoom as gz
    from graphzoom.cli.settings import configured_part
    from graphzoom.io.output import write_table

    part = configured_part("coarsener", coarsener, settings)
    graph = source.read(run["n_jobs"])
    hierarchy = gz.coarsen(
        gz.fuse(graph, **run) if fusion else graph, part, levels=levels, ratio=ratio, **run
    )
    click.echo(hierarchy)
    if save_hierarchy:
        hierarchy.save(save_hierarchy)
        tell(f"Wrote the hierarchy to {save_hierarchy}")
    if output:
        clusters = {f"level_{level}": hierarchy.clusters(level) for level in range(1, hierarchy.n_levels + 1)}
        write_table(output, {"node": graph.nodes} | clusters)
        tell(f"Wrote the clusters of {graph.n_nodes:,} nodes to {output}")
