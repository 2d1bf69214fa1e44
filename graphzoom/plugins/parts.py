"""Turns what a user gave for a stage into an object to call, and checks what that object returns."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from inspect import signature
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone

from graphzoom.errors import InputError
from graphzoom.linalg import all_finite
from graphzoom.plugins import registry
from graphzoom.plugins.adapters import Adapter, FunctionPart, NetworkxEmbedder, TransformerEmbedder


def instantiate(kind: str, part: Any, options: dict[str, Any] | None = None) -> Any:
    """Return the instance or function for a name, class, instance or function, with `options` applied.

    A scikit-learn estimator is cloned, so that running it leaves the caller's object as it was.
    """
    found, options = registry.load(kind, part) if isinstance(part, str) else part, options or {}
    with part_errors(kind, found):
        if isinstance(found, type):
            return found(**options)
        if isinstance(found, BaseEstimator):
            return clone(found).set_params(**options)
        if hasattr(found, "encode"):
            return copy.deepcopy(found)  # it keeps what it learns, and each fitted model needs its own
        return partial(found, **options) if options else found


def resolve(kind: str, part: Any) -> Any:
    """Return an object with the method of its kind, whose own `check()`, if any, has passed."""
    found, method = instantiate(kind, part), registry.METHODS[kind]
    if callable(getattr(found, method, None)):
        return checked_part(kind, found)
    if kind == "embedder" and hasattr(found, "get_embedding"):
        return NetworkxEmbedder(found)
    if kind == "embedder" and hasattr(found, "fit_transform"):
        return TransformerEmbedder(found)
    if not callable(found):
        raise InputError(f"the {kind} must be a name, a function or something with {method}(), not {part!r}")
    with part_errors(kind, found):
        signature(found).bind(*range(registry.ARGUMENTS[kind]))
    return FunctionPart(found)


def checked_part(kind: str, part: Any) -> Any:
    """Return the part, once its own `check()`, if any, has passed."""
    with part_errors(kind, part):
        getattr(part, "check", lambda: None)()
    return part


def class_name(part: Any) -> str:
    """The name of the user's own class or function, behind any adapter."""
    return _origin(part).__name__


def title_of(kind: str, part: Any) -> str:
    """How messages name a part."""
    name = kind in registry.GROUPS and registry.name_of(kind, _origin(part))
    return f"the {kind} {name!r} ({class_name(part)})" if name else f"the {kind} {class_name(part)}"


def _origin(part: Any) -> Any:
    part = part.inner if isinstance(part, Adapter) else part
    part = part.func if isinstance(part, partial) else part
    return part if hasattr(part, "__name__") else type(part)


@contextmanager
def part_errors(kind: str, part: Any) -> Iterator[None]:
    """Put the part's name on whatever it raises. The original stays attached as the cause."""
    try:
        yield
    except (InputError, MemoryError, Warning):
        raise
    except Exception as error:
        raise InputError(f"{title_of(kind, part)} failed: {type(error).__name__}: {error}") from error


def checked_vectors(
    kind: str, part: Any, method: str, arguments: tuple, shape: tuple[int, int]
) -> np.ndarray:
    """Call a method of a part. Return its result as float32, or refuse that in the part's name."""
    with part_errors(kind, part):
        result = getattr(part, method)(*arguments)
        with np.errstate(over="ignore"):
            vectors = np.require(result, np.float32, ["C", "W", "E"])
    if vectors.shape != shape:
        found = "None" if result is None else f"the shape {vectors.shape}"
        raise InputError(f"{title_of(kind, part)} returned {found}; it must return the shape {shape}")
    if not all_finite(vectors):
        raise InputError(f"{title_of(kind, part)} returned values that are NaN or infinite")
    return vectors
