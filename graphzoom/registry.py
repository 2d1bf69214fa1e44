"""Finds the parts of the pipeline. Built-in and outside parts alike come from entry points."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points
from inspect import signature
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone

from graphzoom.errors import InputError
from graphzoom.linalg.dense import all_finite

# The one method that a part of each kind must have.
METHODS = {"embedder": "embed", "coarsener": "assign", "refiner": "refine"}


@cache
def registered(kind: str) -> dict[str, set[EntryPoint]]:
    """The entry points of the group `graphzoom.<kind>s`, by name. Nothing is imported."""
    table: dict[str, set[EntryPoint]] = {}
    for entry in sorted(entry_points(group=f"graphzoom.{kind}s"), key=lambda entry: entry.name):
        table.setdefault(entry.name.lower(), set()).add(entry)
    return table


def load(kind: str, name: str) -> Any:
    """Import what is registered under `name`."""
    table = registered(kind)
    entries = table.get(name.lower())
    if not entries:
        raise InputError(f"there is no {kind} named {name!r}; the installed ones are {', '.join(table)}")
    if len(entries) > 1:
        targets = " and ".join(sorted(entry.value for entry in entries))
        raise InputError(f"the {kind} name {name!r} is registered twice, for {targets}")
    (entry,) = entries
    try:
        return entry.load()
    except Exception as error:
        raise InputError(f"the {kind} {name!r} ({entry.value}) cannot be loaded: {error}") from error


def settings_of(kind: str, name: str) -> dict[str, Any]:
    """The settings of a named part, with their defaults."""
    found = load(kind, str(name))
    parameters = signature(found).parameters.values() if isinstance(found, type) else ()
    named = (each for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY))
    return {each.name: "(required)" if each.default is each.empty else each.default for each in named}


def resolve(kind: str, part: Any, options: dict[str, Any] | None = None) -> Any:
    """Return an instance for a registered name, a class or an instance, whose `check()`, if any, passed.

    `options` go to the class. A scikit-learn estimator is cloned, so that running it leaves the caller's
    object as it was.
    """
    found, method, options = load(kind, part) if isinstance(part, str) else part, METHODS[kind], options or {}
    if not callable(getattr(found, method, None)):
        raise InputError(f"the {kind} must be a name, or a class or object with {method}(), not {part!r}")
    if isinstance(found, type):
        try:
            signature(found).bind(**options)
        except TypeError as error:
            raise InputError(f"the {kind} {found.__name__} has the wrong settings: {error}") from None
        found = found(**options)
    elif isinstance(found, BaseEstimator):
        found = clone(found)
    if callable(getattr(found, "check", None)):
        found.check()
    return found


def checked_vectors(kind: str, part: object, result: Any, rows: int, width: int | None) -> np.ndarray:
    """Return what an embedder or refiner gave as float32, or refuse it in the part's name."""
    name = f"the {kind} {type(part).__name__}"
    try:
        vectors = np.ascontiguousarray(result, np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must return a dense matrix of numbers: {error}") from None
    if vectors.shape != (rows, width or vectors.shape[-1]):
        raise InputError(f"{name} returned the shape {vectors.shape}, not ({rows}, {width or 'width'})")
    if not all_finite(vectors):
        raise InputError(f"{name} returned values that are NaN or infinite")
    return vectors
