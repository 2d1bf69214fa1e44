"""The parts of a model as plain data: a registered name, the changed settings, and what was learned.

Nothing else is imported for a file than what installed packages have registered. A part that cannot be
rebuilt never keeps a file from opening, since the vectors and new nodes do not need it.
"""

import copy
from functools import partial
from inspect import isroutine
from typing import Any, NoReturn

import numpy as np
import scipy.sparse as sp

from graphzoom import registry
from graphzoom.adapters import Adapter
from graphzoom.errors import InputError, warn
from graphzoom.parts import class_name, instantiate, resolve


class MissingPart:
    """Stands for a part that a file names but cannot bring back. Running it says what to do."""

    def __init__(self, kind: str, state: dict[str, Any], reason: str) -> None:
        self.kind, self.state, self.reason = kind, state, reason

    def check(self, *arguments: Any) -> NoReturn:
        raise InputError(
            f"the saved model's {self.kind} {self.state['class']} {self.reason}; "
            f"pass it again, as in GraphZoom.load(path, {self.kind}=...). extend does without it"
        )

    embed = encode = assign = refine = check

    def __repr__(self) -> str:
        return f"MissingPart({self.state['class']})"


def part_state(kind: str, part: Any, learned: bool = False) -> Any:
    """Describe a name, class, instance or function. With `learned`, keep its other attributes too."""
    if isinstance(part, MissingPart):
        return part.state
    if isinstance(part, str):
        if part.lower() in registry.registered(kind):
            return {"name": part, "class": part, "settings": {}, "form": "name"}
        return {"name": None, "class": part, "settings": {}}
    part = part.inner if isinstance(part, Adapter) else part
    origin = part.func if isinstance(part, partial) else part
    instance = not isinstance(origin, type) and not isroutine(origin)
    name = registry.name_of(kind, type(origin) if instance else origin)
    defaults = registry.settings_of(kind, name) if name else {}
    settings = dict(part.keywords) if isinstance(part, partial) else {}
    if instance:
        settings = {key: getattr(part, key, ...) for key in defaults}
    if not _is_plain(settings):
        name, settings = None, {}
    if not learned:
        # Defaults are left out, so that a later release is free to change or drop them.
        settings = {
            key: value for key, value in settings.items() if repr(value) != repr(defaults.get(key, ...))
        }
    state: dict[str, Any] = {"name": name, "class": class_name(part), "settings": settings}
    if learned and instance:
        own = part.get_params(deep=False) if hasattr(part, "get_params") else defaults
        attributes = {key: value for key, value in getattr(part, "__dict__", {}).items() if key not in own}
        state["learned"] = attributes if _is_plain(attributes) else None
    return state


def restored_part(kind: str, state: Any, given: Any = None, quiet: bool = False) -> Any:
    """Return the part as a parameter of `GraphZoom`: `given`, a name, an instance or a `MissingPart`."""
    if given is not None:
        return given
    name, title, settings = state["name"], str(state["class"]), dict(state["settings"])
    state = state | {"class": title}
    if name is None:
        return MissingPart(kind, state, "is your own, and a file holds no code")
    if str(name).lower() not in registry.registered(kind):
        return MissingPart(kind, state, f"is not installed under the name {name!r}")
    if state.get("form") == "name":
        return name
    try:
        known = registry.settings_of(kind, name)
        gone = [key for key in settings if key not in known and "*" not in known]
        part = instantiate(kind, name, {key: value for key, value in settings.items() if key not in gone})
    except InputError as error:
        return MissingPart(kind, state, f"cannot be built ({error})")
    if gone and not quiet:
        warn(
            f"the {kind} {name!r} no longer has the saved settings {', '.join(gone)}. The vectors and "
            "extend are as they were; a new fit does without those settings"
        )
    return part


def fitted_part(kind: str, state: Any, given: Any = None) -> Any:
    """Return the part as it was after `fit`, as far as `transform` needs that."""
    learned = state.get("learned", {})
    if learned is None:
        if given is None or isinstance(given, str | type):
            return MissingPart(kind, state, "learned more than arrays and numbers, which was not saved")
        return copy.deepcopy(given)
    part = restored_part(kind, state, given, quiet=True)
    if isinstance(part, MissingPart):
        return part
    part = instantiate(kind, part)
    if not hasattr(part, registry.METHODS[kind]):
        return resolve(kind, part)  # it needs an adapter
    for key, value in dict(learned).items():
        if not callable(getattr(part, key, None)) and not key.startswith("__"):
            vars(part)[key] = value
    return part


def _is_plain(value: Any) -> bool:
    """Whether a file can hold the value."""
    if isinstance(value, dict):
        return all(isinstance(key, str) and _is_plain(item) for key, item in value.items())
    if isinstance(value, list | tuple):
        return all(map(_is_plain, value))
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in "biufU"
    return value is None or isinstance(value, str | int | float | sp.csr_array)
