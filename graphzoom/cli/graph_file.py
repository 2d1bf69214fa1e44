"""GRAPH and the options of `read_graph`, which a command gets as one `GraphFile`."""

import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from graphzoom.cli.options import Function, table_options, together
from graphzoom.cli.output import SharedOption, tell
from graphzoom.cli.paths import FILE_OR_PIPE, GRAPH
from graphzoom.errors import InputError
from graphzoom.runtime import progress

if TYPE_CHECKING:
    from graphzoom import Graph, GraphZoom, Hierarchy
    from graphzoom.data import Labels
    from graphzoom.data.tables.encoding import FeatureEncoding


@dataclass(frozen=True)
class GraphFile:
    """A graph that has been named but not yet read, so that other mistakes are found first."""

    path: str
    features: str | None
    options: dict[str, Any]

    def read(
        self,
        n_jobs: int | None = None,
        feature_encoding: "FeatureEncoding | None" = None,
        labels: "Labels | None" = None,
    ) -> "Graph":
        """Read the graph, and say how it was understood. The last two arguments are those of `read_graph`."""
        from graphzoom.io.graphs import read_graph
        from graphzoom.runtime import threads

        options: dict[str, Any] = self.options | {"feature_encoding": feature_encoding, "labels": labels}
        with threads(n_jobs), progress.task("reading the graph"):
            graph = read_graph(self.path, self.features, **options)
        tell(graph)
        return graph

    def read_hierarchy(self, model: "GraphZoom") -> "Hierarchy | None":
        """Return the hierarchy that GRAPH names, or None if it is a graph."""
        from graphzoom.coarsening import Hierarchy
        from graphzoom.io.storage.states import is_saved
        from graphzoom.runtime import threads

        if not is_saved(self.path):
            return None
        with threads(model.n_jobs):
            hierarchy = Hierarchy.load(self.path)
        context = click.get_current_context()
        settled = {
            "features",
            "column_kinds",
            "no_weight",
            "no_relation",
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
    return with_graph(click.option("--graph", type=GRAPH, help=text))


def _gathered(function: Function) -> Function:
    @functools.wraps(function)
    def command(graph: str, features: str | None, **rest: Any) -> Any:
        names = ("sep", "header", "encoding", "source", "target", "weight", "relation", "bipartite", "format")
        options = {name: rest.pop(name) for name in names}
        for name in ("weight", "relation"):
            if rest.pop(f"no_{name}"):
                if options[name] is not None:
                    raise click.UsageError(f"give --{name} or --no-{name}, not both")
                options[name] = False
        options["columns"] = dict(pair.rpartition("=")[::2] for pair in rest.pop("column_kinds"))
        return function(GraphFile(graph, features, options), **rest)

    return command


_option = functools.partial(click.option, cls=SharedOption, section="Reading the graph")
_reading_options = together(
    _option("--features", type=FILE_OR_PIPE, help="Node features: a table or a matrix."),
    _option(
        "--column",
        "column_kinds",
        multiple=True,
        metavar="NAME=KIND",
        help="Read a column of the features as number, date, category or text, or skip it. Repeatable.",
    ),
    table_options(_option),
    _option("--source", metavar="COLUMN", help="First end of the edges, by name or number from 1."),
    _option("--target", metavar="COLUMN", help="Second end of the edges."),
    _option("--weight", metavar="COLUMN", help="Edge weights."),
    _option("--no-weight", is_flag=True, help="Ignore weights."),
    _option("--relation", metavar="COLUMN", help="The kind of each edge."),
    _option("--no-relation", is_flag=True, help="Ignore the kinds of edges."),
    _option("--bipartite/--no-bipartite", default=None, help="Whether the two ends are different kinds."),
    _option("--format", metavar="NAME", help="edgelist, parquet, gml, mtx and so on.  [default: by suffix]"),
)
graph_argument = with_graph(click.argument("graph", type=GRAPH))
