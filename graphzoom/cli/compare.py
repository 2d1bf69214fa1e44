"""`graphzoom compare`."""

import json
from typing import Any

import click

from graphzoom.cli.graph_file import GraphFile, graph_argument
from graphzoom.cli.options import (
    json_option,
    label_options,
    model_options,
    read_labels,
    resource_options,
    run_options,
)
from graphzoom.cli.output import Command, tell
from graphzoom.cli.paths import FIGURE


def _words(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> list[str]:
    return list(dict.fromkeys(word.strip() for value in values for word in value.split(",")))


@click.command(cls=Command)
@click.option(
    "--embedder",
    "--embedders",
    "embedders",
    multiple=True,
    default=["auto,prone,deepwalk"],
    callback=_words,
    show_default=True,
    metavar="NAMES",
    help="Separated by commas, or repeated.",
)
@click.option(
    "--levels",
    multiple=True,
    default=["0,1,2,3"],
    callback=_words,
    show_default=True,
    metavar="COUNTS",
    help="Numbers of levels, separated by commas, or repeated.",
)
@click.option(
    "--seeds", type=click.IntRange(1), default=3, show_default=True, metavar="N", help="Runs of each."
)
@click.option("--plot", type=FIGURE, help="Draw score against time: .png or .svg")
@label_options
@json_option
@model_options
@run_options
@resource_options
@graph_argument
def compare(
    source: GraphFile,
    embedders: list[str],
    levels: list[str],
    seeds: int,
    labels: str,
    label_column: str | None,
    plot: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Rank several embedders on GRAPH, at several level counts, beside random vectors.

    Level 0 is the embedder alone. A setting such as deepwalk.epochs=5 reaches just that embedder.
    """
    import graphzoom as gz
    from graphzoom.cli.settings import configured_model

    splits = {name: options.pop(name) for name in ("split", "train_fraction", "per_class", "repeats")}
    model, parts = configured_model(embedders, **options)
    known = read_labels(labels, column=label_column, encoding=source.options["encoding"])
    counts: list[Any] = [int(level) if level.isdecimal() else level for level in levels]
    titled = dict(zip(embedders, parts, strict=True))
    graph = source.read(model.n_jobs, labels=known)
    result = gz.compare(
        graph, known, titled, counts, model, seeds=seeds, random_state=model.random_state, **splits
    )
    click.echo(json.dumps(result.to_dict(), indent=2) if as_json else result)
    if all(trial.error for trial in result.trials if not trial.control):
        raise click.ClickException("every embedder failed")
    if plot:
        result.plot(plot)
        tell(f"Drew the comparison in {plot}")
