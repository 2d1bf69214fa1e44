"""Any estimator as plain data: its registered name, its settings, and what it has learned.

Nothing is imported for a file but what installed packages have registered. Values other than numbers, text,
arrays and containers of those are dicts with one tag, such as "__record__".
"""

from collections.abc import Iterable, Mapping
from functools import partial
from inspect import isroutine
from typing import Any, TypeVar

import numpy as np
import scipy.sparse as sp

from graphzoom.errors import InputError, warn
from graphzoom.io.storage.states import restored_encoding
from graphzoom.linalg import FeatureScaler
from graphzoom.plugins import registry
from graphzoom.plugins.adapters import Adapter
from graphzoom.plugins.parts import class_name, instantiate

Record = TypeVar("Record", bound=type)
_RECORDS: dict[str, Any] = {"FeatureScaler": FeatureScaler}
_NOT_SAVED = ("device", "n_jobs", "verbose")  # they describe the machine, not the model
_SCALARS = (type(None), bool, int, float, str, np.number, np.bool_)
_GIVEN = {"__given__": True}  # stands for a value that a file cannot hold, and that the user gives again
# The data structures of scikit-learn's trees, neighbour searches and networks. They run no code from a file.
_TRUSTED = [
    f"sklearn.{name}"
    for name in (
        "tree._tree.Tree",
        "ensemble._hist_gradient_boosting.predictor.TreePredictor",
        "neighbors._kd_tree.KDTree",
        "neighbors._ball_tree.BallTree",
        "metrics._dist_metrics.EuclideanDistance64",
        "neural_network._stochastic_optimizers.AdamOptimizer",
        "neural_network._stochastic_optimizers.SGDOptimizer",
    )
]


def record(kind: Record) -> Record:
    """Let parts save a `NamedTuple` of this class. Files know it by its name, which must be its own."""
    name = _record_name(kind)
    if (known := _RECORDS.get(name, kind)).__module__ != kind.__module__:
        raise TypeError(f"{known.__module__} already has a record named {name}")
    _RECORDS[name] = kind
    return kind


def _record_name(kind: type) -> str:
    """The default's settings carry a prefix, which leaves the name `Settings` to plug-ins."""
    return f"default.{kind.__name__}" if kind.__module__.startswith("graphzoom.default.") else kind.__name__


def part_state(kind: str, part: Any, learned: Iterable[str] | None = None) -> dict[str, Any]:
    """Describe a name, class, instance or function, with the attributes named in `learned`."""
    if isinstance(part, str):
        name = part if part.lower() in registry.registered(kind) else None
        return {"name": name, "class": part, "settings": {}, "form": "name"}
    part = part.inner if isinstance(part, Adapter) else part
    origin = part.func if isinstance(part, partial) else part
    instance = not isinstance(origin, type) and not isroutine(origin)
    name = registry.name_of(kind, type(origin) if instance else origin)
    defaults = registry.settings_of(kind, name) if name else {}
    settings = (
        {key: getattr(part, key, ...) for key in defaults} if instance else getattr(part, "keywords", {})
    )
    # Unless something was learned with them, defaults are left out, so that a later release may change them.
    settings = {
        key: None if key == "random_state" and not isinstance(value, _SCALARS) else _packed_or_given(value)
        for key, value in settings.items()
        if key not in _NOT_SAVED and (learned is not None or repr(value) != repr(defaults.get(key, ...)))
    }
    state: dict[str, Any] = {"name": name, "class": class_name(part), "settings": settings}
    if learned is None:
        return state
    return state | {"learned": {key: _packed_or_given(getattr(part, key)) for key in learned}}


def head_state(head: Any, kind: str = "head") -> dict[str, Any]:
    """Describe a head with every attribute that ends in "_". Refuse one that could not be brought back."""
    state = part_state(kind, head, [key for key in vars(head) if key.endswith("_")])
    if state["name"] is None:
        raise InputError(f"{state['class']} is not a registered {kind}, so a file could not name it")
    for key, value in state["learned"].items():
        if value is _GIVEN and key[:-1] not in state["settings"]:
            raise InputError(
                f"the head's {key} holds more than text, numbers and arrays, so it cannot be saved"
            )
    return {f"__{kind}__": state}


def restored_part(kind: str, state: Any, settings: Mapping[str, Any] | None = None, base: Any = None) -> Any:
    """Build the part of a state, or start from `base`, and give it what it had learned.

    `settings` replace the stored ones, in nested parts too. They also supply what a file could not hold.
    """
    given = dict(settings or {})
    part = _built(kind, state, given) if base is None else instantiate(kind, base)
    for key, value in dict(state.get("learned", {})).items():
        if not callable(getattr(type(part), key, None)) and not key.startswith("__"):
            vars(part)[key] = _unpacked_or_given(value, key.removesuffix("_"), given)
    return part


def is_complete(values: Any) -> bool:
    """Whether a state's settings, or what it learned, were all stored."""
    return values is not None and not any(map(_is_given, values.values()))


def _built(kind: str, state: Any, given: dict[str, Any]) -> Any:
    name = state["name"]
    if str(name).lower() not in registry.registered(kind):  # never a module's name
        raise InputError(f"it holds a {kind} named {name!r}, and none such is installed")
    if state.get("form") == "name":
        return name
    known, stored = registry.settings_of(kind, name), dict(state["settings"])
    gone = [key for key in stored if key not in known and "*" not in known]
    if gone and "learned" not in state:
        warn(
            f"the {kind} {name!r} no longer has the saved settings {', '.join(gone)}. The vectors and "
            "extend are as they were; a new fit does without those settings"
        )
    own = {key: value for key, value in given.items() if key in known}
    kept = {
        key: _unpacked_or_given(value, key, given)
        for key, value in stored.items()
        if key not in (*gone, *own)
    }
    return instantiate(kind, name, kept | own)


def _is_given(value: Any) -> bool:
    return isinstance(value, dict) and "__given__" in value


def _packed_or_given(value: Any) -> Any:
    try:
        return _packed(value)
    except TypeError:
        return _GIVEN


def _unpacked_or_given(value: Any, name: str, given: dict[str, Any]) -> Any:
    if _is_given(value) and name not in given:
        raise InputError(f"it has your own {name}; give it again, as load(path, {name}=…)")
    return given[name] if _is_given(value) else _unpacked(value, given)


def _packed(value: Any) -> Any:
    """A tree for `write_state`. Raises `TypeError` for a value that has none."""
    if type(value) in _RECORDS.values():
        return {"__record__": _record_name(type(value)), "fields": _packed(value._asdict())}
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {key: _packed(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_packed, value))
    if sp.issparse(value):
        return sp.csr_array(value)
    if isinstance(value, _SCALARS) or (
        isinstance(value, np.ndarray)
        and (value.dtype.kind in "biufU" or all(isinstance(each, _SCALARS) for each in value.flat))
    ):
        return value
    if hasattr(value, "to_state"):
        return {"__encoding__": value.to_state()}
    if hasattr(value, "check_loaded") and registry.name_of("head", type(value)):
        return head_state(value)
    if type(value).__module__.startswith("sklearn."):
        import skops.io

        if set(skops.io.get_untrusted_types(data=(data := skops.io.dumps(value)))) <= set(_TRUSTED):
            return {"__sklearn__": np.frombuffer(data, np.uint8)}
    raise TypeError(type(value).__name__)


def _unpacked(state: Any, given: dict[str, Any]) -> Any:
    match state:
        case {"__record__": str(name), "fields": dict(fields)}:
            return _RECORDS[name](**_unpacked(fields, given))
        case {"__encoding__": encoding}:
            return restored_encoding(encoding)
        case {"__head__": head}:
            return restored_part("head", head, given)
        case {"__sklearn__": data}:
            import skops.io

            return skops.io.loads(data.tobytes(), _TRUSTED)
        case dict(items):
            return {key: _unpacked(item, given) for key, item in items.items()}
        case list(items) | tuple(items):
            return type(state)(_unpacked(item, given) for item in items)
    return state
