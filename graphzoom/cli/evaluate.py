"""`graphzoom evaluate`."""

import json
from typing import Any

import click

from graphzoom.cli.options import (
    json_option,
    label_column_option,
    read_labels,
    read_targets,
    run_options,
    split_options,
    table_options,
    target_options,
)
from graphzoom.cli.output import Command
from graphzoom.cli.paths import FILE
from graphzoom.runtime import progress


@click.command(cls=Command)
@click.argument("vectors", type=FILE)
@click.option("--labels", type=FILE, help="A node and a class per row, and optionally a split.")
@label_column_option
@click.option("--targets", type=FILE, help="Instead of --labels: a node and a number per row.")
@target_options
@split_options
@click.option("-C", "C", type=float, help="Inverse strength of the L2 penalty.")
@click.option("--scale/--no-scale", default=True, help="Scale vectors to length 1.  [default: yes]")
@click.option(
    "--rule",
    type=click.Choice(["top-k", "threshold"]),
    default="top-k",
    show_default=True,
    help="How several labels are predicted.",
)
@click.option("--clustering/--no-clustering", default=True, help="Also score k-means.  [default: yes]")
@json_option
@run_options
@table_options()
def evaluate(
    vectors: str,
    labels: str | None,
    targets: str | None,
    label_column: str | None,
    sep: str | None,
    header: bool | None,
    encoding: str | None,
    sheet: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Score VECTORS by how well a logistic regression predicts labels from them, and k-means finds them.

    With --targets, a ridge regression predicts numbers.
    """
    import graphzoom as gz

    reading: dict[str, Any] = {"sep": sep, "header": header, "encoding": encoding}
    if labels and not targets:
        known = read_labels(labels, column=label_column, **reading)
    elif targets and not labels:
        known = read_targets(targets, **reading)
    else:
        raise click.UsageError("give either --labels or --targets")
    with progress.task("evaluating"):
        report = gz.evaluate(gz.read_embedding(vectors), known, **options)
    click.echo(json.dumps(report.to_dict(), indent=2) if as_json else report)
