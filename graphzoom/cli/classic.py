"""`graphzoom classic`."""

from typing import Any

import click

from graphzoom.cli.options import run_options
from graphzoom.cli.output import Command, tell


@click.command(cls=Command, context_settings={"show_default": True})
@click.option(
    "-d",
    "--dataset",
    default="cora",
    metavar="NAME",
    help="Read dataset/NAME/NAME-G.json and its companions.",
)
@click.option("-o", "--coarse", type=click.Choice(["simple", "lamg"]), default="simple", help="Coarsener.")
@click.option("-c", "--mcr_dir", expose_value=False, metavar="FOLDER", help="Ignored: no MATLAB is needed.")
@click.option("-s", "--search_ratio", default=12, help="With lamg: the size of the clusters of fusion.")
@click.option("-r", "--reduce_ratio", default=2, help="With lamg: shrink by at least this factor.")
@click.option("-v", "--level", default=1, help="With simple: coarsening steps.")
@click.option("-n", "--num_neighs", default=2, help="Feature neighbours in fusion.")
@click.option("-l", "--lda", default=0.1, help="The weight of self-loops in refinement.")
@click.option("-e", "--embed_path", default="embed_results/embeddings.npy", metavar="FILE", help="Output.")
@click.option(
    "-m",
    "--embed_method",
    type=click.Choice(["deepwalk", "node2vec", "graphsage"]),
    default="deepwalk",
    help="Embedder.",
)
@click.option("-f", "--fusion", "no_fusion", is_flag=True, help="Turn fusion off.")
@click.option("-p", "--power", is_flag=True, help="Filter at every level.")
@click.option(
    "-g", "--sage_model", default="mean", metavar="NAME", help="mean, gcn, lstm, maxpool or meanpool."
)
@click.option("-w", "--sage_weighted", "unweighted", is_flag=True, help="Turn GraphSAGE's edge weights off.")
@run_options
def classic(no_fusion: bool, unweighted: bool, **settings: Any) -> None:
    """Run with the flags and folders of the original GraphZoom release."""
    from graphzoom.classic import run_classic

    result = run_classic(fusion=not no_fusion, sage_weighted=not unweighted, **settings)
    tell("Wrote {:,} vectors of width {}".format(*result.vectors.shape))
    if result.accuracy is not None:
        click.echo(f"Test Accuracy: {result.accuracy}")
    click.echo("%%%%%% CPU time %%%%%%")
    for stage, seconds in result.seconds.items():
        click.echo(f"Graph {stage.title():10} Time: {seconds:.3f}")
    parts = " + ".join(f"{stage.title()}_time" for stage in result.seconds)
    click.echo(f"Total Time = {parts} = {sum(result.seconds.values()):.3f}")
