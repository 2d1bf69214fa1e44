"""`graphzoom regress`."""

import click

from graphzoom.cli.classify import configured_head, finish, fit_options
from graphzoom.cli.graph_file import GraphFile, graph_argument
from graphzoom.cli.options import read_targets, target_options, unlabelled_option
from graphzoom.cli.output import Command
from graphzoom.cli.paths import FILE


@click.command(cls=Command)
@click.option(
    "--targets", required=True, type=FILE, help="A node and a number per row, and optionally a split."
)
@target_options
@unlabelled_option
@click.option(
    "--coverage",
    type=click.FloatRange(0.01, 0.999),
    metavar="SHARE",
    help="The share of true values that the intervals should hold.  [default: 0.9]",
)
@fit_options
@graph_argument
def regress(
    source: GraphFile,
    targets: str,
    coverage: float | None,
    vectors: str | None,
    name: str,
    output: str,
    save_model: str | None,
    settings: tuple[str, ...],
    random_state: int,
    n_jobs: int | None,
) -> None:
    """Give every node of GRAPH a number and an interval around it, from the numbers of some.

    \b
      graphzoom regress edges.csv --features nodes.csv --targets spending.csv -o predictions.csv
    """
    import graphzoom as gz
    from graphzoom.runtime import threads

    head = configured_head("regressor", name, settings, save_model, random_state, coverage=coverage)
    known = read_targets(targets, encoding=source.options["encoding"])
    graph = source.read(n_jobs, labels=known)
    known = known.for_nodes(graph.nodes)
    with threads(n_jobs):
        embedding = gz.read_embedding(vectors) if vectors else None
        estimates = head.fit_estimate(graph, known, vectors=embedding, check_columns=False)
        finish(head, graph, known, estimates, output, save_model)
