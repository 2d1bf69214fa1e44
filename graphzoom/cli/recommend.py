"""`graphzoom recommend`."""

from typing import Any

import click

from graphzoom.cli.graph_file import GraphFile, graph_argument
from graphzoom.cli.options import json_option, memory_options, run_options
from graphzoom.cli.output import Command, tell
from graphzoom.cli.paths import FILE, SAVED, TABLE
from graphzoom.cli.similar import check_one_output, show_matches, top_option
from graphzoom.errors import InputError


@click.command(cls=Command)
@top_option
@click.option("-o", "--output", type=TABLE, help=".csv, .tsv or .parquet  [default: print]")
@click.option("--node", "nodes", multiple=True, metavar="NAME", help="Suggest only to this node. Repeatable.")
@click.option("--query-type", metavar="TYPE", help="Suggest only to the nodes of this type.")
@click.option("--type", "node_type", metavar="TYPE", help="Suggest only nodes of this type.")
@click.option("--no-reciprocal", is_flag=True, help="Leave out the nodes that have an arc to the node.")
@click.option("--pairs", type=FILE, help="Instead, score the pairs of nodes in this table's two columns.")
@click.option("--model", type=FILE, help="Use a saved recommender, and fit none.")
@click.option("--save-model", type=SAVED, help="Also write the recommender as .npz.")
@json_option
@run_options
@memory_options
@graph_argument
def recommend(
    source: GraphFile,
    k: int,
    output: str | None,
    nodes: tuple[str, ...],
    query_type: str | None,
    node_type: str | None,
    no_reciprocal: bool,
    pairs: str | None,
    model: str | None,
    save_model: str | None,
    as_json: bool,
    random_state: int,
    n_jobs: int | None,
) -> None:
    """Suggest the best new links for the nodes of GRAPH.

    \b
      graphzoom recommend friends.csv --node alice -k 5
      graphzoom recommend bought.csv --bipartite --query-type user_id -o suggestions.csv
    """
    from graphzoom.io.options import Options
    from graphzoom.io.output import write_table
    from graphzoom.io.pairs import read_pairs
    from graphzoom.plugins import instantiate
    from graphzoom.tasks.classification import load_head
    from graphzoom.tasks.recommendation import column_rows, of_type, pair_columns, query_rows

    check_one_output(output, as_json)
    if pairs and (nodes or query_type or node_type or no_reciprocal or not output):
        raise click.UsageError("--pairs needs --output, and goes without the options that choose nodes")
    if model:
        head = load_head(model, n_jobs=n_jobs)
        if not hasattr(head, "recommend"):
            raise InputError(f"{model} holds a classifier, not a recommender; use graphzoom predict")
        graph = source.read(n_jobs, head.feature_encoding_, reading=head.reading_)
    else:
        head = instantiate("recommender", "auto", {"random_state": random_state, "n_jobs": n_jobs})
        graph = source.read(n_jobs)
    # Mistakes in names and types are found before the fit.
    query_rows(graph, nodes, query_type)
    of_type(graph, "node_type (--type)", node_type)
    layout = Options(source.options["encoding"], header=source.options["header"])
    asked = column_rows(graph, read_pairs(pairs, layout)) if pairs else None
    head = head.update(graph) if model else _fitted(head, graph)
    if output and asked is not None:
        write_table(output, pair_columns(graph, asked, head.score_pairs(graph.nodes[asked])))
        tell(f"Wrote the scores of {len(asked):,} pairs to {output}")
    else:
        found = head.recommend(
            nodes or None, k, query_type=query_type, node_type=node_type, reciprocal=not no_reciprocal
        )
        show_matches(found, output, as_json)
    if save_model:
        head.save(save_model)
        tell(f"Wrote the recommender to {save_model}")


def _fitted(head: Any, graph: Any) -> Any:
    head.fit(graph)
    if head.recalls_:
        found = "Recall of hidden links in the top 20: {network:.1%}, and {popularity:.1%} by popularity"
        tell(found.format_map(head.recalls_))
    if graph.features is not None and "features" not in head.choices_["sources"]:
        tell("The features were left out, since nodes with similar features do not have similar links")
    if head.choices_["ranking"] == "popularity":
        tell("Nothing clearly beat popularity, so every node gets the most linked nodes")
    return head
