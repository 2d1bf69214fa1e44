"""Write docs/reference.md from the commands' help and the library's docstrings. A test keeps it current."""

import inspect
import re
from pathlib import Path

import click

import classifiers
import embedders
import graphzoom as gz
from graphzoom.cli import main
from graphzoom.fusion import Fusion
from graphzoom.plugins import registry

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
# What one part of the library calls on another, and users need not.
INTERNAL = {"unchecked", "replace", "shared", "solve", "checked_proba", "check_loaded", "storable"}
INTERNAL |= {"objective", "table_of", "feature_names"}
OPENING = """# Reference

`graphzoom COMMAND --help` and Python's `help()` say more. `scripts/reference.py` writes this page from
the same text.

The command line and Python use the same words, except for these. Python's follow scikit-learn and Dask.

| Command line | `--dim` | `--seed` | `--threads` | `--work-dir` | `--scheduler` |
|---|---|---|---|---|---|
| Python | `n_components` | `random_state` | `n_jobs` | `folder` | `client` |

A mistake in data or settings raises `gz.InputError`. A command then prints one message, writes nothing and
exits non-zero. Results go to standard output or the named file, and remarks to standard error.
"""


def cell(text):
    return " ".join(text.split()).replace("|", r"\|")


def summary(thing):
    """The first sentence of the docstring."""
    paragraph = (inspect.getdoc(thing) or "").partition("\n\n")[0]
    return cell(re.split(r"(?<=[^.A-Z ]{2}\.)\s+(?=[A-Z`])", paragraph)[0])


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def signature(name, function):
    bare = [
        each.replace(annotation=each.empty)
        for each in inspect.signature(function).parameters.values()
        if each.name != "self"
    ]
    return f"`{name}{cell(str(inspect.Signature(bare)))}`"


def commands():
    """An option that three commands share is described once."""
    records = {}
    for name, command in sorted(main.commands.items()):
        context = click.Context(
            command, info_name=name, show_default=command.context_settings.get("show_default")
        )
        options = [each for each in command.params if isinstance(each, click.Option)]
        usage = " ".join([name, *command.collect_usage_pieces(context)[1:]])
        records[usage] = (
            command,
            [(getattr(each, "section", ""), *each.get_help_record(context)) for each in options],
        )
    everything = [record for _, found in records.values() for record in found]
    shared = [each for each in dict.fromkeys(everything) if each[0] or everything.count(each) >= 3]

    def described(options):
        return table(("Option", "Meaning"), [(f"`{cell(flag)}`", cell(text)) for _, flag, text in options])

    yield "## Commands\n"
    for usage, (command, found) in records.items():
        common = [
            f"[{section.lower()}](#{section.lower().replace(' ', '-')})"
            if section
            else f"`{flag.split()[0].strip(',')}`"
            for section, flag, text in found
            if (section, flag, text) in shared
        ]
        yield f"### `{usage}`\n"
        yield summary_of(command) + f" Also takes {', '.join(dict.fromkeys(common))}." * bool(common) + "\n"
        if own := [each for each in found if each not in shared]:
            yield described(own)
    for section in dict.fromkeys(each[0] for each in shared):
        yield f"### {section or 'Shared options'}\n"
        yield described([each for each in shared if each[0] == section])


def summary_of(command):
    return cell(command.help.partition("\n\n")[0])


def members(owner):
    """The public methods and properties that our own classes define."""
    ours = [base for base in reversed(owner.__mro__) if base.__module__.startswith(gz.errors.PACKAGES)]
    for name in dict.fromkeys(name for base in ours for name in vars(base)):
        member = getattr(owner, name)
        if name.startswith(("_", "set_")) or name in INTERNAL or not inspect.getdoc(member):
            continue
        if inspect.isroutine(member) and callable(member):
            yield signature(f".{name}", member), summary(member)
        elif hasattr(member, "__get__"):
            yield f"`.{name}`", summary(member)


def library():
    public = {f"gz.{name}": getattr(gz, name) for name in gz.__all__}
    public |= {"embedders.random_walks": embedders.random_walks, "classifiers.Head": classifiers.Head}
    public["classifiers.AutoRegressor"] = classifiers.AutoRegressor
    public["classifiers.Recommender"] = classifiers.Recommender
    yield "## Functions\n"
    functions = [(name, thing) for name, thing in public.items() if inspect.isfunction(thing)]
    yield table(("Call", "Purpose"), [(signature(name, thing), summary(thing)) for name, thing in functions])
    yield "## Classes\n"
    for name, thing in public.items():
        if inspect.isclass(thing) and not issubclass(thing, Exception):
            yield f"### `{name}`\n"
            yield table(
                ("Name", "Purpose"), [(signature(thing.__name__, thing), summary(thing)), *members(thing)]
            )


def path_of(part):
    package = part.__module__.partition(".")[0]
    return f"{part.__module__ if package == 'graphzoom' else package}.{part.__name__}"


def parts():
    yield "## Parts\n"
    yield "A part is given by name or as an instance, and `--set KEY=VALUE` reaches its settings.\n"
    rows = [
        (kind, f"`{name}`", signature(path_of(part), part), summary(part))
        for kind in registry.GROUPS
        for name, entries in registry.registered(kind).items()
        if any(entry.dist.name == "graphzoom" for entry in entries) and (part := registry.load(kind, name))
    ]
    fusion = ("fusion", "", signature("graphzoom.fusion.Fusion", Fusion), summary(Fusion))
    yield table(("Kind", "Name", "Class and settings", "Method"), [*rows, fusion])


def page():
    return "\n".join([OPENING, *commands(), *library(), *parts()])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
