"""`graphzoom extend`."""

import click

from graphzoom import progress
from graphzoom.cli.options import FILE, GraphFile, graph_argument
from graphzoom.cli.output import Command, tell


@click.command(cls=Command)
@click.argument("model_file", metavar="MODEL", type=FILE)
@click.option(
    "-o", "--output", required=True, metavar="FILE", help=".parquet, .npz, .csv, .tsv, .txt, .emb or .npy"
)
@click.option("--new-only", is_flag=True, help="Leave the old nodes out of the output.")
@click.option(
    "--threads", "n_jobs", type=click.IntRange(1, 1024), metavar="N", help="Threads.  [default: all cores]"
)
@graph_argument
def extend(source: GraphFile, model_file: str, output: str, new_only: bool, n_jobs: int | None) -> None:
    """Place new nodes beside those of a saved MODEL, whose vectors stay as they are.

    GRAPH has the new edges, or is the whole grown graph.

    \b
      graphzoom embed edges.csv --features nodes.csv -o vectors.npz --save-model model.npz
      graphzoom extend model.npz new-edges.csv --features new-nodes.csv -o grown.npz
    """
    from graphzoom.embedding import Embedding
    from graphzoom.extension import is_prefixed, old_features_optional
    from graphzoom.io.vectors import check_output
    from graphzoom.parallel import threads
    from graphzoom.pipeline import GraphZoom

    source.protect(output, model_file)
    check_output(output)
    with threads(n_jobs):
        with progress.task("reading the model"):
            model = GraphZoom.load(model_file).set_params(n_jobs=n_jobs)
        old = model.graph_
        if is_prefixed(old) and source.options["bipartite"] is None and not source.path.endswith(".npz"):
            source.options["bipartite"] = True
        with old_features_optional():
            graph = source.read(n_jobs, old.feature_encoding)
        grown = model.extend(graph)
        added = len(grown) - len(old)
        if new_only:
            grown = Embedding(grown.nodes[len(old) :], grown.vectors[len(old) :])
        with progress.task("writing the vectors"):
            grown.save(output)
    tell(f"Wrote {len(grown):,} vectors, {added:,} of them new, to {output}")
