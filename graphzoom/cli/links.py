"""`graphzoom evaluate-links`."""

import json
from typing import Any

import click

from graphzoom.cli.graph_file import GraphFile, graph_argument
from graphzoom.cli.options import (
    depth_options,
    json_option,
    model_options,
    part_option,
    resource_options,
    run_options,
)
from graphzoom.cli.output import Command, tell
from graphzoom.cli.paths import SAVED, TABLE, VECTORS


def _share_or_count(text: str) -> float:
    return int(text) if text.isdecimal() else float(text)


@click.command("evaluate-links", cls=Command)
@click.option(
    "--hold-out",
    type=_share_or_count,
    default="0.1",
    show_default=True,
    metavar="NUMBER",
    help="The share of the edges to test on, or their number. With --time, the latest.",
)
@click.option(
    "-k",
    "--top",
    "k",
    type=click.IntRange(0),
    default=20,
    show_default=True,
    metavar="N",
    help="Score this many suggestions per node; 0 skips that.",
)
@click.option("--query-type", metavar="TYPE", help="Score only the suggestions to nodes of this type.")
@click.option("-o", "--output", type=VECTORS, help="Write the vectors that were scored.")
@click.option("--save-split", type=TABLE, help="Write the pairs of each part: .csv, .tsv or .parquet")
@click.option("--save-model", type=SAVED, help="Write the model of the training graph as .npz.")
@json_option
@part_option("embedder")
@depth_options
@model_options
@run_options
@resource_options
@graph_argument
def evaluate_links(
    source: GraphFile,
    hold_out: float,
    k: int,
    query_type: str | None,
    output: str | None,
    save_split: str | None,
    save_model: str | None,
    as_json: bool,
    embedder: str,
    **options: Any,
) -> None:
    """Embed GRAPH without some of its edges, and score how well the vectors and recommend find them."""
    import graphzoom as gz
    from graphzoom.cli.settings import configured_model
    from graphzoom.io.output import write_table
    from graphzoom.io.vectors import check_output
    from graphzoom.tasks.evaluation.held_out import check_hold_out

    check_hold_out(hold_out)
    model, _ = configured_model([embedder], **options)
    graph = source.read(model.n_jobs)
    if output:
        check_output(output, graph.nodes)
    report = gz.evaluate_links(
        graph, model, hold_out=hold_out, k=k, query_type=query_type, random_state=options["random_state"]
    )
    click.echo(json.dumps(report.to_dict(), indent=2) if as_json else report)
    if output:
        report.embedding.save(output)
        tell(f"Wrote the vectors of the training graph to {output}")
    if save_model:
        report.model.save(save_model)
        tell(f"Wrote the model to {save_model}")
    if save_split:
        write_table(save_split, report.split.columns())
        tell(f"Wrote the split to {save_split}")
