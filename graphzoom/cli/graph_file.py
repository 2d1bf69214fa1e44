"""GRAPH and the options of `read_graph`, which a command gets as one `GraphFile`."""

import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from graphzoom.cli.options import Function, table_options, together
from graphzoom.cli.output import SharedOption, tell
from graphzoom.cli.paths import GRAPH
from graphzoom.errors import InputError
from graphzoom.runtime import progress

if TYPE_CHECKING:
    from graphzoom import Graph, GraphZoom, Hierarchy
    from graphzoom.data import Labels
    from graphzoom.data.tables.encoding import FeatureEncoding


@dataclass(frozen=True)
class GraphFile:
    """A graph that has been named but not yet read, so that other mistakes are found first."""

    paths: tuple[str, ...]
    features: tuple[str, ...]
    options: dict[str, Any]

    @property
    def path(self) -> str | None:
        """The first file, if any was given."""
        return self.paths[0] if self.paths else None

    def read(
        self,
        n_jobs: int | None = None,
        feature_encoding: "FeatureEncoding | None" = None,
        labels: "Labels | None" = None,
        reading: dict[str, Any] | None = None,
    ) -> "Graph":
        """Read the graph, and say how it was understood.

        The last three arguments are those of `read_graph`.
        """
        from graphzoom.io.graphs import read_graph
        from graphzoom.runtime import threads

        options: dict[str, Any] = self.options | {
            "feature_encoding": feature_encoding,
            "labels": labels,
            "reading": reading,
        }
        with threads(n_jobs), progress.task("reading the graph"):
            graph = read_graph(self.paths, self.features or None, **options)
        tell(graph)
        return graph

    def read_hierarchy(self, model: "GraphZoom") -> "Hierarchy | None":
        """Return the hierarchy that GRAPH names, or None if it is a graph."""
        from graphzoom.coarsening import Hierarchy
        from graphzoom.io.storage.states import is_saved
        from graphzoom.runtime import threads

        if len(self.paths) > 1 or not is_saved(self.paths[0]):
            return None
        with threads(model.n_jobs):
            hierarchy = Hierarchy.load(self.paths[0])
        context = click.get_current_context()
        settled = {
            "features",
            "column_kinds",
            "no_weight",
            "no_relation",
            "no_missing",
            "coarsener",
            "fusion",
            *self.options,
        }
        given = [
            option.opts[0]
            for option in context.command.params
            if option.name in settled
            and context.get_parameter_source(option.name) is click.core.ParameterSource.COMMANDLINE
        ]
        if model.coarsener != "auto" or not isinstance(model.fusion, str):
            given.append("a setting of the coarsener or of fusion")
        if given:
            raise InputError(
                f"{self.path} is a finished hierarchy; give {given[0]} to graphzoom coarsen instead"
            )
        tell(hierarchy.finest)
        return hierarchy


def with_graph(declaration: Function) -> Function:
    """Add a parameter named `graph` and the options of `read_graph`. The command gets them as `source`."""
    return together(declaration, _reading_options, _gathered)


def graph_option(text: str) -> Function:
    """The graph as --graph, for commands that start from vectors. Without it, `source.path` is None."""
    return with_graph(click.option("--graph", type=GRAPH, multiple=True, help=text))


def _gathered(function: Function) -> Function:
    @functools.wraps(function)
    def command(graph: tuple[str, ...], features: tuple[str, ...], **rest: Any) -> Any:
        from graphzoom.io.options import Options

        options = {name: rest.pop(name) for name in Options._fields}
        options["missing"] = list(options["missing"]) or None
        for name in ("weight", "relation", "missing"):
            if rest.pop(f"no_{name}"):
                if options[name] is not None:
                    raise click.UsageError(f"give --{name} or --no-{name}, not both")
                options[name] = False
        pairs = [pair.rpartition("=")[::2] for pair in rest.pop("column_kinds")]
        options["columns"] = dict(pairs)
        if len(options["columns"]) < len(pairs):
            raise click.UsageError("--column is given twice for the same column")
        return function(GraphFile(graph, features, options), **rest)

    return command


_option = functools.partial(click.option, cls=SharedOption, section="Reading the graph")
_reading_options = together(
    _option(
        "--features",
        type=GRAPH,
        multiple=True,
        metavar="FILE",
        help="Node features: a matrix, or a table. Repeat it for more tables.",
    ),
    _option(
        "--node-column",
        metavar="COLUMN",
        help="The column of the features that names the nodes, or 'row' if none does.",
    ),
    _option(
        "--column",
        "column_kinds",
        multiple=True,
        metavar="NAME=KIND",
        help=(
            "Read a column of the features as number, date (date-dmy, date-mdy), category or text, or skip"
            " it. Repeatable."
        ),
    ),
    table_options(_option),
    _option("--source", metavar="COLUMN", help="First end of the edges, by name or number from 1."),
    _option("--target", metavar="COLUMN", help="Second end of the edges."),
    _option("--weight", metavar="COLUMN", help="Edge weights."),
    _option("--no-weight", is_flag=True, help="Ignore weights."),
    _option("--relation", metavar="COLUMN", help="The kind of each edge."),
    _option("--no-relation", is_flag=True, help="Ignore the kinds of edges."),
    _option("--time", metavar="COLUMN", help="When each edge appeared, for recommend and evaluate-links."),
    _option("--bipartite/--no-bipartite", default=None, help="Whether the two ends are different kinds."),
    _option(
        "--directed/--no-directed",
        default=None,
        help="Whether to keep the direction of the edges.  [default: if the file shows it]",
    ),
    _option(
        "--missing", multiple=True, metavar="VALUE", help="An end, such as NULL, that is no node. Repeatable."
    ),
    _option("--no-missing", is_flag=True, help="Take every end for a node."),
    _option(
        "--decimal", type=click.Choice([".", ","]), help="The decimal mark.  [default: as the numbers show]"
    ),
    _option("--format", metavar="NAME", help="edgelist, parquet, gml, mtx and so on.  [default: by suffix]"),
)
graph_argument = with_graph(click.argument("graph", type=GRAPH, nargs=-1, required=True))
