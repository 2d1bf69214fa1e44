"""`graphzoom extend`."""

import click

from graphzoom.cli.graph_file import GraphFile, with_graph
from graphzoom.cli.options import threads_option, vectors_output
from graphzoom.cli.output import Command, tell
from graphzoom.cli.paths import FILE, GRAPH
from graphzoom.runtime import progress


@click.command(cls=Command)
@click.argument("model_file", metavar="MODEL", type=FILE)
@vectors_output
@click.option("--new-only", is_flag=True, help="Leave the old nodes out of the output.")
@threads_option
@with_graph(click.argument("graph", type=GRAPH, nargs=-1))
def extend(source: GraphFile, model_file: str, output: str, new_only: bool, n_jobs: int | None) -> None:
    """Place new nodes beside those of a saved MODEL, whose vectors stay as they are.

    GRAPH has the new edges, or is the whole grown graph. Without it, the new nodes are those of --features.

    \b
      graphzoom embed edges.csv --features nodes.csv -o vectors.npz --save-model model.npz
      graphzoom extend model.npz new-edges.csv --features new-nodes.csv -o grown.npz
    """
    from graphzoom.io.options import Options
    from graphzoom.io.storage.states import load_vectors
    from graphzoom.model.embedding import Embedding
    from graphzoom.model.extension.files import read_additions
    from graphzoom.model.extension.growth import extend
    from graphzoom.model.extension.placement import Placer
    from graphzoom.runtime import threads

    if not source.path and source.features in ((), ("-",)):
        raise click.UsageError("give GRAPH, or a file as --features")
    with threads(n_jobs):
        with progress.task("reading the model"):
            old, vectors = load_vectors(model_file)

        tell(graph := read_additions(old, source.paths, source.features, Options.checked(**source.options)))
        grown = extend(Placer(old, vectors), graph, None)
        added = len(grown) - len(old)
        if new_only:
            grown = Embedding.unchecked(grown.nodes[len(old) :], grown.vectors[len(old) :])
        with progress.task("writing the vectors"):
            grown.save(output)
    tell(f"Wrote {len(grown):,} vectors, {added:,} of them new, to {output}")
