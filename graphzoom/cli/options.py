"""Options that several commands share."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from graphzoom.cli.output import SharedOption, tell
from graphzoom.cli.paths import FILE, VECTORS

if TYPE_CHECKING:
    from graphzoom.data import Labels, Numbers

Function = Callable[..., Any]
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


def table_options(option: Function = click.option) -> Function:
    return together(
        option("--sep", metavar="TEXT", help="Separator, or tab or space.  [default: detected]"),
        option("--header/--no-header", default=None, help="Whether the first row names the columns."),
        option("--encoding", help="Encoding of text files.  [default: UTF-8, UTF-16 or Windows-1252]"),
        option("--sheet", metavar="NAME", help="The sheet of a workbook."),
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


def _for_labels(context: click.Context, option: click.Parameter, value: Any) -> None:
    """Keep an option for `read_labels`, so that commands need not pass it on."""
    name = str(option.name).removeprefix("label_")
    context.meta.setdefault("graphzoom.labels", {})[name] = None if value == () else value


def _for_targets(context: click.Context, option: click.Parameter, value: Any) -> None:
    """Likewise for `read_targets`."""
    context.meta.setdefault("graphzoom.targets", {})[str(option.name).removeprefix("target_")] = value


_label_option = functools.partial(click.option, expose_value=False, callback=_for_labels)
_target_option = functools.partial(click.option, expose_value=False, callback=_for_targets)
unlabelled_option = _label_option(
    "--unlabelled",
    multiple=True,
    metavar="VALUE",
    help="A value, such as unknown, that stands for none. Repeatable.",
)
label_column_option = together(
    click.option("--label-column", metavar="COLUMN", help="The class, by name or number from 1."),
    _label_option(
        "--label-node-column",
        metavar="COLUMN",
        help="The column of the labels that names the nodes, or 'row' if none does.",
    ),
    unlabelled_option,
    _label_option(
        "--multi-label/--no-multi-label",
        "multilabel",
        default=None,
        help="Whether a node may have several classes.  [default: if many do]",
    ),
)
label_file_options = together(
    click.option(
        "--labels", required=True, type=FILE, help="A node and a class per row, and optionally a split."
    ),
    label_column_option,
)
target_options = together(
    _target_option("--target-column", metavar="COLUMN", help="The number, by name or number from 1."),
    _target_option(
        "--target-node-column",
        metavar="COLUMN",
        help="The column of the targets that names the nodes, or 'row' if none does.",
    ),
)
split_options = together(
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
label_options = together(label_file_options, split_options)
vectors_output = click.option(
    "-o", "--output", required=True, type=VECTORS, help=".parquet, .npz, .csv, .tsv, .txt, .emb or .npy"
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
        from graphzoom.runtime import resources

        with resources(memory, folder=work_dir, client=scheduler, device=device):
            return function(*arguments, **rest)

    return command


_resource = functools.partial(click.option, cls=SharedOption, section="Resources")
_memory_flags = together(
    _resource("--memory", metavar="SIZE", help="Memory budget, such as 8GB.  [default: all there is]"),
    _resource(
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
    _resource("--scheduler", metavar="ADDRESS", help="A Dask scheduler, whose workers see --work-dir."),
    _resource("--device", metavar="NAME", help="A torch device, such as cuda."),
    _within_resources,
)


def read_labels(path: str, **options: Any) -> "Labels":
    """Read labels, and say how they were understood."""
    import graphzoom as gz

    context = click.get_current_context()
    labels = gz.read_labels(
        path, **{"sheet": context.params.get("sheet")} | options | context.meta["graphzoom.labels"]
    )
    for note in labels.notes:
        tell(f"Labels: {note}")
    return labels


def read_targets(path: str, **options: Any) -> "Numbers":
    """Read numbers to predict, and say how they were understood."""
    import graphzoom as gz

    context = click.get_current_context()
    shared = {
        "sheet": context.params.get("sheet"),
        "unlabelled": context.meta["graphzoom.labels"]["unlabelled"],
    }
    numbers = gz.read_targets(path, **shared | options | context.meta["graphzoom.targets"])
    for note in numbers.notes:
        tell(f"Targets: {note}")
    return numbers
