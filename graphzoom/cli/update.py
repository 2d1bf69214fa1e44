"""`graphzoom update`."""

import click

from graphzoom.cli.graph_file import GraphFile, graph_argument
from graphzoom.cli.options import memory_options, threads_option, vectors_output
from graphzoom.cli.output import Command, tell
from graphzoom.cli.paths import FILE, SAVED
from graphzoom.runtime import progress


@click.command(cls=Command)
@click.argument("model_file", metavar="MODEL", type=FILE)
@vectors_output
@click.option("--save-model", type=SAVED, help="Also write the new model as .npz, for the next update.")
@click.option(
    "--refresh/--no-refresh",
    default=None,
    help="Mix in a run of the default method.  [default: each time that a quarter of the graph has changed]",
)
@threads_option
@memory_options
@graph_argument
def update(
    source: GraphFile,
    model_file: str,
    output: str,
    save_model: str | None,
    refresh: bool | None,
    n_jobs: int | None,
) -> None:
    """Bring a saved MODEL to the changed GRAPH, and write vectors in the same space.

    GRAPH is the whole graph: nodes that it lacks are removed. Without --features, the old ones stay.

    \b
      graphzoom embed monday.csv -o monday.parquet --save-model monday.npz
      graphzoom update monday.npz tuesday.csv -o tuesday.parquet --save-model tuesday.npz
    """
    from graphzoom import GraphZoom
    from graphzoom.io.vectors import check_output
    from graphzoom.runtime import threads

    with threads(n_jobs):
        with progress.task("reading the model"):
            old = GraphZoom.load(model_file).set_params(n_jobs=n_jobs)
        # Whether a file shows its direction may change from one day to the next, and the model must not.
        reading = (old.graph_.reading or {}) | {"directed": old.graph_.arcs is not None}
        graph = source.read(n_jobs, old.graph_.feature_encoding, reading=reading)
        check_output(output, graph.nodes)
        with progress.task("updating"):
            model = old.update(graph, refresh="auto" if refresh is None else refresh)
        tell(model.drift_)
        with progress.task("writing the vectors"):
            model.embedding_.save(output)
        tell(f"Wrote {len(model.embedding_):,} vectors to {output}")
        if save_model:
            model.save(save_model)
            tell(f"Wrote the model to {save_model}")
