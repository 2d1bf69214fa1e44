"""`graphzoom extend`."""

from dataclasses import replace
from typing import TYPE_CHECKING

import click

from graphzoom import progress
from graphzoom.cli.graph_file import GraphFile, with_graph
from graphzoom.cli.options import threads_option, vectors_output
from graphzoom.cli.output import Command, tell
from graphzoom.cli.paths import FILE, GRAPH
from graphzoom.errors import InputError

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
    from graphzoom.extension.growth import extend, old_features_optional
    from graphzoom.extension.placement import Placer
    from graphzoom.io.states import load_vectors
    from graphzoom.parallel import threads

    if not source.path and source.features in (None, "-"):
        raise click.UsageError("give GRAPH, or a file as --features")
    with threads(n_jobs):
        with progress.task("reading the model"):
            old, vectors = load_vectors(model_file)
        with old_features_optional():
            graph = _read(source, old)
        grown = extend(Placer(old, vectors), graph, None)
        added = len(grown) - len(old)
        if new_only:
            grown = Embedding.unchecked(grown.nodes[len(old) :], grown.vectors[len(old) :])
        with progress.task("writing the vectors"):
            grown.save(output)
    tell(f"Wrote {len(grown):,} vectors, {added:,} of them new, to {output}")


def _read(source: GraphFile, old: "Graph") -> "Graph":
    """Read the new nodes under the model's names and in its feature encoding."""
    from graphzoom.convert.options import Options, Rules
    from graphzoom.extension.growth import edgeless
    from graphzoom.extension.spelling import is_prefixed, respelled
    from graphzoom.io.features import read_features
    from graphzoom.io.formats import find_reader
    from graphzoom.io.source import as_source

    encoding = source.options["encoding"]
    if source.path and old.node_types is None:
        return source.read(None, old.feature_encoding)
    if source.path:
        if is_prefixed(old) and hasattr(
            find_reader(as_source(source.path), "graph", source.options["format"]), "table"
        ):
            source.options["bipartite"] = True
        graph = respelled(old, replace(source, features=None).read(None, old.feature_encoding))
    else:
        reader = find_reader(str(source.features), "features")
        if hasattr(reader, "table"):
            table = reader.table(source.features, "mixed", Options(encoding), None)
            names = table.distinct_names(table.node_column)
        elif (names := reader.features(source.features, Options(encoding))[0]) is None:
            raise InputError(f"{source.features} has no node names; give GRAPH too, or a node table")
        graph = edgeless(names)
    if source.features is None:
        return graph
    return read_features(graph, as_source(source.features), encoding, True, Rules(None, old.feature_encoding))
