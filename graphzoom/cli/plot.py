"""`graphzoom plot`."""

from typing import Any

import click

from graphzoom.cli.graph_file import GraphFile, graph_option
from graphzoom.cli.options import label_column_option, read_labels, run_options
from graphzoom.cli.output import Command, tell
from graphzoom.cli.paths import FILE, PICTURE
from graphzoom.runtime import progress


@click.command(cls=Command)
@click.argument("vectors", type=FILE)
@click.option("-o", "--output", required=True, type=PICTURE, help=".png, .svg or .html")
@click.option("--labels", type=FILE, help="Colour by class: a node and a class per row.")
@label_column_option
@click.option("--table", type=FILE, help="A row per node, to show under the pointer and to search in.")
@click.option("--color", metavar="COLUMN", help="Colour by this column of the table: numbers or classes.")
@click.option(
    "--hover", multiple=True, metavar="COLUMN", help="Show only this column of the table. Repeatable."
)
@click.option(
    "--levels",
    type=click.IntRange(1),
    metavar="N",
    help="Coarsening steps for the clusters.  [default: until a few large ones are left]",
)
@click.option("--title", default="", help="Text above the picture.")
@run_options
@graph_option("Colour by the coarse clusters of this graph, and give its types of node different shapes.")
def plot(
    source: GraphFile,
    vectors: str,
    output: str,
    labels: str | None,
    label_column: str | None,
    table: str | None,
    color: str | None,
    hover: tuple[str, ...],
    levels: int | None,
    title: str,
    **run: Any,
) -> None:
    """Draw VECTORS in the plane, with similar nodes close together.

    An .html page zooms, searches, describes the node under the pointer, and needs no network. --sep, --header
    and --encoding apply to the labels or the graph, whichever is given.

    \b
      graphzoom plot vectors.npz --labels labels.csv -o map.html
      graphzoom plot vectors.npz --table nodes.csv --color age -o map.html
      graphzoom plot vectors.npz --graph edges.csv -o clusters.png
    """
    import graphzoom as gz

    if levels and not source.path:
        raise click.UsageError("--levels needs --graph")
    with progress.task("reading the vectors"):
        embedding = gz.read_embedding(vectors)
    known = None
    if labels:
        layout = {name: source.options[name] for name in ("sep", "header", "encoding")}
        known = read_labels(labels, column=label_column, **layout)
    graph = source.read(run["n_jobs"]) if source.path else None
    clusters: Any = graph
    if levels:
        clusters = gz.coarsen(graph, levels=levels, **run)
    elif graph is not None and graph.node_types is not None and (labels or color):
        clusters = None  # the graph gives only the shapes
    details = {
        "table": table,
        "color": color,
        "hover": hover or None,
        "node_column": source.options["node_column"],
    }
    picture = gz.plot(
        embedding, output, labels=known, clusters=clusters, graph=graph, title=title, **details, **run
    )
    tell(f"Drew {len(picture.drawn):,} nodes in {output}")
