"""`graphzoom classify`, `predict` and `explain`."""

import json
from typing import TYPE_CHECKING

import click

from graphzoom.cli.graph_file import GraphFile, graph_argument
from graphzoom.cli.options import (
    PART_HELP,
    json_option,
    label_file_options,
    read_labels,
    resource_options,
    run_options,
    settings_option,
    together,
)
from graphzoom.cli.output import Command, tell
from graphzoom.cli.paths import FILE, SAVED, TABLE
from graphzoom.cli.similar import show_matches
from graphzoom.errors import InputError

if TYPE_CHECKING:
    from graphzoom.tasks.classification import Predictions

_output_options = together(
    click.option("-o", "--output", required=True, type=TABLE, help=".csv, .tsv or .parquet"),
    click.option("--probabilities", is_flag=True, help="Add a column with the probability of each class."),
)
_head_argument = click.argument("head_file", metavar="HEAD", type=FILE)


@click.command(cls=Command)
@label_file_options
@click.option("--vectors", type=FILE, help="Node vectors, to use beside any features.")
@click.option("--head", "name", default="auto", show_default=True, metavar="NAME", help=PART_HELP)
@_output_options
@click.option("--save-model", type=SAVED, help="Also write the head as .npz, for predict and explain.")
@settings_option
@run_options
@resource_options
@graph_argument
def classify(
    source: GraphFile,
    labels: str,
    label_column: str | None,
    vectors: str | None,
    name: str,
    output: str,
    probabilities: bool,
    save_model: str | None,
    settings: tuple[str, ...],
    random_state: int,
    n_jobs: int | None,
) -> None:
    """Give every node of GRAPH a class and a confidence, from the labels of a few.

    \b
      graphzoom classify edges.csv --labels known.csv -o predictions.csv
      graphzoom classify edges.csv --features nodes.csv --labels known.csv --head appnp -o predictions.csv
    """
    import graphzoom as gz
    from graphzoom.cli.settings import configured_part
    from graphzoom.runtime import threads
    from graphzoom.tasks.classification import heads

    head = heads.resolve_head(configured_part("head", name, settings))
    if hasattr(head, "random_state") and not any("random_state" in setting for setting in settings):
        head.random_state = random_state
    if save_model and not getattr(head, "storable", hasattr(head, "save")):
        raise InputError(
            f"--save-model: a file names its head, so {name!r} and any base must derive from Head, "
            "and be installed in the entry-point group graphzoom.classifiers"
        )
    known = read_labels(labels, column=label_column, encoding=source.options["encoding"])
    graph = source.read(n_jobs, labels=known)
    known = known.for_nodes(graph.nodes)
    with threads(n_jobs):
        predictions = heads.classify(head, graph, known, gz.read_embedding(vectors) if vectors else None)
        if save_model:
            head.save(save_model)
            tell(f"Wrote the head to {save_model}")
        _write(predictions, output, probabilities)
    if choices := getattr(head, "choices_", None):
        tell(f"{type(head).__name__} chose {', '.join(f'{key}: {value}' for key, value in choices.items())}")
    for line in predictions.report(head, known):
        click.echo(line)


@click.command(cls=Command)
@_head_argument
@_output_options
@resource_options
@graph_argument
def predict(source: GraphFile, head_file: str, output: str, probabilities: bool) -> None:
    """Classify the nodes of GRAPH with a HEAD that classify saved.

    GRAPH may have grown since. It may be another graph, if the head was fitted on features alone.
    A recommender gives every node its ten best suggestions.
    """
    from graphzoom.tasks.classification import heads

    head = heads.load_head(head_file)
    graph = source.read(None, head.feature_encoding_, reading=head.reading_)
    if hasattr(head, "recommend"):
        show_matches(head.recommend(graph=graph), output, False)
    else:
        _write(heads.predict(head, graph, head.multilabel_), output, probabilities)


@click.command(cls=Command)
@_head_argument
@click.option(
    "--node", "nodes", required=True, multiple=True, metavar="NAME", help="A node to explain. Repeatable."
)
@click.option(
    "--top",
    default=10,
    show_default=True,
    type=click.IntRange(1),
    metavar="N",
    help="Nodes or inputs to list.",
)
@json_option
@graph_argument
def explain(source: GraphFile, head_file: str, nodes: tuple[str, ...], top: int, as_json: bool) -> None:
    """Say what a saved HEAD's class for a node of GRAPH rests on: nodes, hops or inputs.

    For a recommender, name the known links that led to the node's best suggestions.
    """
    from graphzoom.tasks.classification import load_head

    head = load_head(head_file)
    graph = source.read(None, head.feature_encoding_, reading=head.reading_)
    found = head.explain_many(graph, nodes, top)
    click.echo(
        json.dumps([each.to_dict() for each in found], indent=2) if as_json else "\n\n".join(map(str, found))
    )


def _write(predictions: "Predictions", output: str, probabilities: bool) -> None:
    predictions.save(output, probabilities)
    tell(f"Wrote the classes of {len(predictions):,} nodes to {output}")
