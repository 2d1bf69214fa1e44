"""`graphzoom embed`."""

from typing import Any

import click

from graphzoom.cli.fit_summary import fit_summary, warn_of_zero_vectors
from graphzoom.cli.graph_file import GraphFile, graph_argument
from graphzoom.cli.options import (
    depth_options,
    model_options,
    part_option,
    resource_options,
    run_options,
    vectors_output,
)
from graphzoom.cli.output import Command, tell
from graphzoom.cli.paths import FILE, SAVED
from graphzoom.runtime import progress


@click.command(cls=Command)
@vectors_output
@click.option("--save-model", type=SAVED, help="Also write the model as .npz, for update and extend.")
@click.option("--align-to", type=FILE, help="An earlier model or vector file, whose space the vectors keep.")
@part_option("embedder")
@depth_options
@model_options
@run_options
@resource_options
@graph_argument
def embed(
    source: GraphFile,
    output: str,
    save_model: str | None,
    align_to: str | None,
    embedder: str,
    **options: Any,
) -> None:
    """Write a vector for each node of GRAPH, which may also be a hierarchy saved by coarsen.

    \b
      graphzoom embed edges.csv --features features.csv -o vectors.parquet
      graphzoom embed edges.csv --embedder node2vec --set q=2 -o vectors.npz
    """
    from graphzoom.cli.settings import configured_model
    from graphzoom.io.vectors import check_output
    from graphzoom.model.updating.alignment import read_reference
    from graphzoom.runtime import threads

    model, _ = configured_model([embedder], **options)
    reference = None if align_to is None else read_reference(align_to, model.n_components)
    hierarchy = source.read_hierarchy(model)
    graph = hierarchy.finest if hierarchy else source.read(model.n_jobs)
    check_output(output, graph.nodes)
    model.fit(hierarchy or graph)
    tell(fit_summary(model))
    warn_of_zero_vectors(model)
    if reference is not None:
        tell(f"Aligned to {align_to}. {model.align(reference).drift_}")
    with threads(model.n_jobs), progress.task("writing the vectors"):
        model.embedding_.save(output)
    tell(f"Wrote {graph.n_nodes:,} vectors of width {model.n_components} to {output}")
    if save_model:
        model.save(save_model)
        tell(f"Wrote the model to {save_model}")
    tell("Next, search the vectors with graphzoom similar, or draw them with graphzoom plot.")
