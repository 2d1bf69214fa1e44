"""Finds the parts of the pipeline by name. Built-in and outside parts alike come from entry points."""

import re
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from inspect import Parameter, isroutine, signature
from typing import Any

from graphzoom.errors import InputError
from graphzoom.runtime import awaited_packages

# The one method that a part of each kind must have, and how many arguments the pipeline gives it.
METHODS = {"embedder": "embed", "coarsener": "assign", "refiner": "refine"}
ARGUMENTS = {"embedder": 3, "coarsener": 2, "refiner": 4}
GROUPS = {kind: f"graphzoom.{kind}s" for kind in METHODS} | {
    "head": "graphzoom.classifiers",
    "regressor": "graphzoom.regressors",
    "recommender": "graphzoom.recommenders",
}


@cache
def registered(kind: str) -> dict[str, set[EntryPoint]]:
    """The entry points of a kind of part, by name. Nothing is imported."""
    table: dict[str, set[EntryPoint]] = {}
    for entry in sorted(entry_points(group=GROUPS[kind]), key=lambda entry: entry.name):
        table.setdefault(entry.name.lower(), set()).add(entry)
    return table


def load(kind: str, name: str) -> Any:
    """Import what is registered under `name`, or what "module:Class" names."""
    table = registered(kind)
    entries = table.get(name.lower())
    if not entries and not re.fullmatch(r"[\w.]+:[\w.]+", name):
        raise InputError(
            f"there is no {kind} named {name!r}; give one of {', '.join(table)}, "
            "or module:Class, with no folder and no .py"
        )
    if entries and len(entries) > 1:
        targets = " and ".join(sorted(entry.value for entry in entries))
        raise InputError(f"the {kind} name {name!r} is registered twice, for {targets}; give one of those")
    try:
        entry = next(iter(entries)) if entries else EntryPoint(name, name, "")
        awaited_packages.add(entry.module.partition(".")[0])
        return entry.load()
    except (Exception, SystemExit) as error:
        raise InputError(f"the {kind} {name!r} cannot be loaded: {type(error).__name__}: {error}") from error


def name_of(kind: str, target: Any) -> str | None:
    """The registered name of a class or function, if it has one. Nothing is imported."""
    package, attribute = (
        str(getattr(target, "__module__", "")).partition(".")[0],
        getattr(target, "__name__", ""),
    )
    for name, entries in registered(kind).items():
        for module, _, rest in (entry.value.partition(":") for entry in entries):
            if (module.partition(".")[0], rest) == (package, attribute):
                return name
    return None


def settings_of(kind: str, name: str) -> dict[str, Any]:
    """The settings of a named part, with their defaults. The key "*" means that it takes any."""
    found = load(kind, str(name))
    if not isinstance(found, type) and not isroutine(found):
        return {}
    parameters = list(signature(found).parameters.values())
    return {
        "*" if each.kind is Parameter.VAR_KEYWORD else each.name: ...
        if each.default is each.empty
        else each.default
        for each in parameters[0 if isinstance(found, type) else ARGUMENTS[kind] :]
        if each.kind is not Parameter.VAR_POSITIONAL
    }
