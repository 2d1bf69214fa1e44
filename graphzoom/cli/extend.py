"""`graphzoom extend`."""

from typing import TYPE_CHECKING, Any

import click

from graphzoom import progress
from graphzoom.cli.graph_file import GraphFile, with_graph
from graphzoom.cli.options import threads_option, vectors_output
from graphzoom.cli.output import Command, tell
from graphzoom.cli.paths import FILE, GRAPH

if TYPE_CHECKING:
    from graphzoom.graph import Graph


@click.command(cls=Command)
@click.argument("model_file", metavar="MODEL", type=FILE)
@vectors_output
@click.option("--new-only", is_flag=True, help="Leave the old nodes out of the output.")
@threads_option
@with_graph(click.argument("graph", type=GRAPH, required=False))
def extend(source: GraphFile, model_file: str, output: str, new_only: bool, n_jobs: int | None) -> None:
    """Place new nodes beside those of a saved MODEL, whose vectors stay as they are.

    GRAPH has the new edges, or is the whole grown graph. Without it, the new nodes are those of --features.

    \b
      graphzoom embed edges.csv --features nodes.csv -o vectors.npz --save-model model.npz
      graphzoom extend model.npz new-edges.csv --features new-nodes.csv -o grown.npz
    """
    from graphzoom.embedding import Embedding
    from graphzoom.extension.files import read_additions
    from graphzoom.extension.growth import extend
    from graphzoom.extension.placement import Placer
    from graphzoom.io.states import load_vectors
    from graphzoom.parallel import threads

    if not source.path and source.features in (None, "-"):
        raise click.UsageError("give GRAPH, or a file as --features")
    with threads(n_jobs):
        with progress.task("reading the model"):
            old, vectors = load_vectors(model_file)

        def read(features: str | None, options: dict[str, Any]) -> "Graph":
            return GraphFile(source.path, features, options).read(None, old.feature_encoding)

        graph = read_additions(old, source.path, source.features, source.options, read)
        grown = extend(Placer(old, vectors), graph, None)
        added = len(grown) - len(old)
        if new_only:
            grown = Embedding.unchecked(grown.nodes[len(old) :], grown.vectors[len(old) :])
        with progress.task("writing the vectors"):
            grown.save(output)
    tell(f"Wrote {len(grown):,} vectors, {added:,} of them new, to {output}")
