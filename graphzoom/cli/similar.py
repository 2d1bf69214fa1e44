"""`graphzoom similar`."""

import json
from typing import TYPE_CHECKING, Any

import click

from graphzoom.cli.graph_file import GraphFile, graph_option
from graphzoom.cli.options import json_option, threads_option
from graphzoom.cli.output import Command, tell
from graphzoom.cli.paths import FILE, TABLE
from graphzoom.runtime import progress

if TYPE_CHECKING:
    from graphzoom.model.matches import Matches

top_option = click.option(
    "-k",
    "--top",
    "k",
    type=click.IntRange(1),
    default=10,
    show_default=True,
    metavar="N",
    help="Matches per node.",
)


@click.command(cls=Command)
@click.argument("vectors", type=FILE)
@click.argument("names", nargs=-1)
@top_option
@click.option(
    "--recall",
    type=float,
    default=1,
    metavar="SHARE",
    help="Save time on many nodes by finding only this share of the true matches.  [default: 1]",
)
@click.option("-o", "--output", type=TABLE, help=".csv, .tsv or .parquet  [default: print]")
@click.option("--exclude-neighbors", is_flag=True, help="Leave out the nodes that are linked already.")
@click.option("--type", "node_type", metavar="TYPE", help="Return only nodes of this type.")
@click.option("--query-type", metavar="TYPE", help="Search only for the nodes of this type.")
@json_option
@threads_option
@graph_option("The graph that supplies neighbours and node types.")
def similar(
    source: GraphFile, vectors: str, names: tuple[str, ...], output: str | None, as_json: bool, **options: Any
) -> None:
    """List the nodes that are most like each of NAMES, or like every node, by the cosine of their VECTORS.

    To suggest new links, use graphzoom recommend.

    \b
      graphzoom similar vectors.npz alice bob -k 5
      graphzoom similar vectors.npz -o alike.csv
    """
    from graphzoom.model.embedding import read_embedding

    if source.path and not any(options[name] for name in ("exclude_neighbors", "node_type", "query_type")):
        raise click.UsageError("--graph has no effect without --exclude-neighbors, --type or --query-type")
    check_one_output(output, as_json)
    with progress.task("reading the vectors"):
        embedding = read_embedding(vectors)
    graph = source.read(options["n_jobs"]) if source.path else None
    show_matches(embedding.most_similar(list(names) or None, graph=graph, **options), output, as_json)


def check_one_output(output: str | None, as_json: bool) -> None:
    if output and as_json:
        raise click.UsageError("give --json or --output, not both")


def show_matches(matches: "Matches", output: str | None, as_json: bool) -> None:
    """Write the table to `output`, or print it."""
    from graphzoom.io.output import text_blocks

    if output:
        matches.save(output)
        tell(f"Wrote the matches of {len(matches):,} nodes to {output}")
    elif as_json:
        click.echo(json.dumps({name: matches[name] for name in matches}))
    else:
        columns = matches.columns()
        for lines in text_blocks(list(columns), list(columns.values()), "\t"):
            click.echo(lines, nl=False)
