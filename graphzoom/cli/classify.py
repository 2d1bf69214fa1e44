"""`graphzoom classify`, `predict` and `explain`."""

import json
from typing import TYPE_CHECKING, Any

import click

from graphzoom.cli.graph_file import GraphFile, graph_argument
from graphzoom.cli.options import (
    PART_HELP,
    json_option,
    label_file_options,
    memory_options,
    read_labels,
    resource_options,
    run_options,
    settings_option,
    threads_option,
    together,
)
from graphzoom.cli.output import Command, tell
from graphzoom.cli.paths import FILE, SAVED, TABLE
from graphzoom.cli.similar import show_matches
from graphzoom.errors import InputError

if TYPE_CHECKING:
    from graphzoom.data import Graph, Labels
    from graphzoom.tasks.classification import Estimates, Predictions

_output_option = click.option("-o", "--output", required=True, type=TABLE, help=".csv, .tsv or .parquet")
_probabilities_option = click.option(
    "--probabilities", is_flag=True, help="Add a column with the probability of each class."
)
_head_argument = click.argument("head_file", metavar="HEAD", type=FILE)
fit_options = together(
    click.option("--vectors", type=FILE, help="Node vectors, to use beside any features."),
    click.option("--head", "name", default="auto", show_default=True, metavar="NAME", help=PART_HELP),
    _output_option,
    click.option("--save-model", type=SAVED, help="Also write the head as .npz, for predict and explain."),
    settings_option,
    run_options,
    resource_options,
)


def _threshold(context: click.Context, option: click.Parameter, value: str | None) -> float | str | None:
    return value if value in (None, "auto", "f1") else click.FloatRange(0, 1)(value, option, context)


@click.command(cls=Command)
@label_file_options
@_probabilities_option
@click.option(
    "--threshold",
    callback=_threshold,
    metavar="P",
    help="Of two classes, give the rarer from this probability on, or by the best f1.  [default: auto]",
)
@click.option(
    "--alerts",
    type=click.IntRange(1),
    metavar="N",
    help="Instead, give it to the N likeliest unlabelled nodes.",
)
@fit_options
@graph_argument
def classify(
    source: GraphFile,
    labels: str,
    label_column: str | None,
    vectors: str | None,
    name: str,
    output: str,
    probabilities: bool,
    threshold: float | str | None,
    alerts: int | None,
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
    from graphzoom.runtime import threads
    from graphzoom.tasks.classification import heads

    head = configured_head(
        "head", name, settings, save_model, random_state, decision_threshold=threshold, alerts=alerts
    )
    known = read_labels(labels, column=label_column, encoding=source.options["encoding"])
    graph = source.read(n_jobs, labels=known)
    known = known.for_nodes(graph.nodes)
    with threads(n_jobs):
        predictions = heads.classify(head, graph, known, gz.read_embedding(vectors) if vectors else None)
        finish(head, graph, known, predictions, output, save_model, probabilities)


@click.command(cls=Command)
@_head_argument
@_output_option
@_probabilities_option
@threads_option
@resource_options
@graph_argument
def predict(source: GraphFile, head_file: str, output: str, probabilities: bool, n_jobs: int | None) -> None:
    """Predict for the nodes of GRAPH with a HEAD that classify or regress saved.

    GRAPH may have grown since. It may be another graph, if the head was fitted on features alone.
    A recommender gives every node its ten best suggestions.
    """
    from graphzoom.runtime import threads
    from graphzoom.tasks.classification import heads

    head = heads.load_head(head_file)
    if probabilities and not hasattr(head, "predict_proba"):
        raise InputError(f"--probabilities needs a classifier, and {head_file} holds {type(head).__name__}")
    graph = source.read(n_jobs, head.feature_encoding_, reading=head.reading_)
    with threads(n_jobs):
        if hasattr(head, "recommend"):
            show_matches(head.recommend(graph=graph), output, False)
        elif hasattr(head, "estimate"):
            _write(head.estimate(graph), output)
        else:
            _write(heads.predict(head, graph, head.form_ != "single"), output, probabilities)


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
    help="Columns, edges or nodes to list.",
)
@json_option
@threads_option
@memory_options
@graph_argument
def explain(
    source: GraphFile, head_file: str, nodes: tuple[str, ...], top: int, as_json: bool, n_jobs: int | None
) -> None:
    """Say what a saved HEAD's prediction for a node of GRAPH rests on: columns, edges, nodes or hops.

    For a recommender, name the known links that led to the node's best suggestions.
    """
    from graphzoom.runtime import threads
    from graphzoom.tasks.classification import load_head

    head = load_head(head_file)
    graph = source.read(n_jobs, head.feature_encoding_, reading=head.reading_)
    with threads(n_jobs):
        found = head.explain_many(graph, nodes, top)
    click.echo(
        json.dumps([each.to_dict() for each in found], indent=2) if as_json else "\n\n".join(map(str, found))
    )


def configured_head(
    kind: str, name: str, settings: tuple[str, ...], save_model: str | None, random_state: int, **options: Any
) -> Any:
    """The head that a command's options ask for. It is checked before any file is read."""
    from graphzoom.cli.settings import configured_part
    from graphzoom.plugins import checked_part, instantiate, registry
    from graphzoom.tasks.classification import resolve_head

    given = (f"{key}={value!r}" for key, value in options.items() if value is not None)
    part = configured_part(kind, name, (*settings, *given))
    head = resolve_head(part) if kind == "head" else checked_part(kind, instantiate(kind, part))
    if kind == "regressor" and not hasattr(head, "fit_estimate"):
        raise InputError(f"--head: {name!r} must derive from classifiers.regressor.Regressor")
    if hasattr(head, "random_state") and not any("random_state" in setting for setting in settings):
        head.random_state = random_state
    if save_model and not getattr(head, "storable", hasattr(head, "save")):
        raise InputError(
            f"--save-model: a file names its head, so {name!r} and any base must derive from Head, "
            f"and be installed in the entry-point group {registry.GROUPS[kind]}"
        )
    return head


def finish(
    head: Any,
    graph: "Graph",
    known: "Labels",
    predicted: "Predictions | Estimates",
    output: str,
    save_model: str | None,
    probabilities: bool = False,
) -> None:
    """Write a fitted head and its predictions, and report its scores."""
    from graphzoom.tasks.classification import score_report

    if save_model:
        head.save(save_model)
        tell(f"Wrote the head to {save_model}")
    _write(predicted, output, probabilities)
    if hasattr(head, "solve") and (choices := head.describe()):
        tell(choices)
    if report := str(score_report(head, graph, known, predicted)):
        click.echo(report)


def _write(predicted: "Predictions | Estimates", output: str, probabilities: bool = False) -> None:
    from graphzoom.tasks.classification import Predictions

    if isinstance(predicted, Predictions):
        predicted.save(output, probabilities)
    else:
        predicted.save(output)
    what = "classes" if isinstance(predicted, Predictions) else "numbers"
    tell(f"Wrote the {what} of {len(predicted):,} nodes to {output}")
