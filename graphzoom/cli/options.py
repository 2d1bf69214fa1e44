"""Options that several commands share."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from graphzoom import progress
from graphzoom.cli.output import tell
from graphzoom.errors import InputError

if TYPE_CHECKING:
    from graphzoom.graph import Graph
    from graphzoom.labels import Labels
    from graphzoom.tables.encoding import FeatureEncoding

Function = Callable[..., Any]
FILE = click.Path(exists=True, dir_okay=False)
FILE_OR_PIPE = click.Path(exists=True, dir_okay=False, allow_dash=True)
PART_HELP = "A name from graphzoom list, or module:Class."


def together(*decorators: Function) -> Function:
    """Join decorators, so that the options appear in the order given."""
    return lambda function: functools.reduce(
        lambda inner, outer: outer(inner), reversed(decorators), function
    )


def part_option(kind: str) -> Function:
    return click.option(f"--{kind}", default="auto", show_default=True, metavar="NAME", help=PART_HELP)


def _levels(context: click.Context, option: click.Parameter, value: str) -> int | str:
    if value.lower() != "auto" and not value.isdecimal():
        raise click.BadParameter(f"{value!r} is neither a whole number nor auto")
    return int(value) if value.isdecimal() else "auto"


table_options = together(
    click.option("--sep", metavar="CHARACTER", help="Separator, or tab or space.  [default: detected]"),
    click.option("--header/--no-header", default=None, help="Whether the first row names the columns."),
    click.option("--encoding", default="utf-8", show_default=True, help="Encoding of text files."),
)
threads_option = click.option(
    "--threads", "n_jobs", type=click.IntRange(1, 1024), metavar="N", help="Threads.  [default: all cores]"
)
run_options = together(
    click.option(
        "--seed",
        "random_state",
        type=click.IntRange(0),
        default=0,
        show_default=True,
        metavar="N",
        help="Seed.",
    ),
    threads_option,
)
settings_option = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    help="A setting of a part, such as p=0.5 or refiner.steps=2. Repeatable.",
)
depth_options = together(
    click.option(
        "--levels", default="auto", show_default=True, metavar="N", callback=_levels, help="Coarsening steps."
    ),
    click.option("--ratio", type=float, help="Instead of --levels: shrink by at least this factor."),
)
model_options = together(
    click.option(
        "--dim",
        "n_components",
        type=click.IntRange(1),
        default=128,
        show_default=True,
        metavar="N",
        help="Vector width.",
    ),
    part_option("coarsener"),
    part_option("refiner"),
    click.option("--fusion/--no-fusion", default=None, help="Add feature edges first.  [default: auto]"),
    settings_option,
)
label_file_options = together(
    click.option(
        "--labels", required=True, type=FILE, help="A node and a class per row, and optionally a split."
    ),
    click.option("--label-column", metavar="COLUMN", help="The class, by name or number from 1."),
)
label_options = together(
    label_file_options,
    click.option(
        "--split",
        type=click.Choice(["auto", "given", "per-class", "fraction"]),
        default="auto",
        help="Which nodes train.  [default: the table's split, else a fraction]",
    ),
    click.option("--train-fraction", type=float, help="Train on this share of the labelled nodes."),
    click.option("--per-class", type=int, metavar="N", help="Train on this many nodes of each class."),
    click.option("--repeats", default=5, show_default=True, metavar="N", help="Random splits to draw."),
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def _within_resources(function: Function) -> Function:
    @functools.wraps(function)
    def command(
        *arguments: Any,
        memory: str | None,
        work_dir: str | None,
        scheduler: str | None = None,
        device: str | None = None,
        **rest: Any,
    ) -> Any:
        from graphzoom.config import resources

        with resources(memory, folder=work_dir, client=scheduler, device=device):
            return function(*arguments, **rest)

    return command


_memory_flags = together(
    click.option("--memory", metavar="SIZE", help="Memory budget, such as 8GB.  [default: all there is]"),
    click.option(
        "--work-dir",
        type=click.Path(file_okay=False),
        metavar="FOLDER",
        help="For scratch files, and for resuming a killed run.",
    ),
)
# Both run the command within `graphzoom.resources`. The command itself gets none of these options.
memory_options = together(_memory_flags, _within_resources)
resource_options = together(
    _memory_flags,
    click.option("--scheduler", metavar="ADDRESS", help="A Dask scheduler, whose workers see --work-dir."),
    click.option("--device", metavar="NAME", help="A torch device, such as cuda."),
    _within_resources,
)


def read_labels(path: str, **options: Any) -> "Labels":
    """Read labels, and say how they were understood."""
    from graphzoom import io

    labels = io.read_labels(path, **options)
    for note in labels.notes:
        tell(f"Labels: {note}")
    return labels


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
        from graphzoom.io import read_graph
        from graphzoom.parallel import threads

        options = self.options | {"feature_encoding": feature_encoding, "labels": labels}
        with threads(n_jobs), progress.task("reading the graph"):
            graph = self._through_scratch(options) or read_graph(self.path, self.features, **options)
        tell(graph)
        return graph

    def _through_scratch(self, options: dict[str, Any]) -> "Graph | None":
        """An edge list that would pass the memory budget if read whole is stored until the command ends."""
        from graphzoom.io.formats import find_reader
        from graphzoom.io.source import COMPRESSIONS
        from graphzoom.workspace import current, fits

        file = Path(self.path)
        packed = file.suffix.lower() in (*COMPRESSIONS, ".parquet")
        # Reading takes up to six times the text, and `fits` counts against two fifths of the budget.
        if not file.is_file() or fits(file.stat().st_size * (10 if packed else 2.5)):
            return None
        if not hasattr(find_reader(file, "graph", options["format"]), "tables"):
            return None
        from tempfile import TemporaryDirectory

        from graphzoom.disk import store_graph

        scratch = TemporaryDirectory(prefix="graph-", dir=current().scratch, ignore_cleanup_errors=True)
        folder = Path(click.get_current_context().with_resource(scratch))
        tell(f"{file} is large for the memory, so it is read in pieces. graphzoom store would do that once.")
        return store_graph(self.path, folder / "graph", self.features, **options)

    def protect(self, output: str, *other_inputs: str | None) -> None:
        """Refuse an output that would replace one of the inputs."""
        for source in filter(None, (self.path, self.features, *other_inputs)):
            # Standard input may be a file, as in `graphzoom embed - -o edges.csv < edges.csv`.
            file = Path("/dev/stdin" if source == "-" else source)
            if Path(output).exists() and file.exists() and Path(output).samefile(file):
                raise InputError(f"the output {output} is also an input; choose another name")
            if file.is_dir() and Path(output).resolve().parent == file.resolve():
                raise InputError(
                    f"the output {output} is inside the stored graph {source}; choose another place"
                )


def graph_argument(function: Function) -> Function:
    """Add GRAPH and the options of `read_graph`. The command gets them as one `GraphFile`, `source`."""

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

    return together(
        click.argument("graph", type=click.Path(exists=True, allow_dash=True)),
        click.option("--features", type=FILE_OR_PIPE, help="Node features: a table or a matrix."),
        click.option(
            "--column",
            "column_kinds",
            multiple=True,
            metavar="NAME=KIND",
            help="Read a column of the features as number, date, category or text, or skip it. Repeatable.",
        ),
        table_options,
        click.option("--source", metavar="COLUMN", help="First end of the edges, by name or number from 1."),
        click.option("--target", metavar="COLUMN", help="Second end of the edges."),
        click.option("--weight", metavar="COLUMN", help="Edge weights."),
        click.option("--no-weight", is_flag=True, help="Ignore weights."),
        click.option("--relation", metavar="COLUMN", help="The kind of each edge."),
        click.option("--no-relation", is_flag=True, help="Ignore the kinds of edges."),
        click.option(
            "--bipartite/--no-bipartite", default=None, help="Whether the two ends are different kinds."
        ),
        click.option(
            "--format", metavar="NAME", help="edgelist, parquet, gml, mtx and so on.  [default: by suffix]"
        ),
    )(command)
