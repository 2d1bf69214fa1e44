"""Saved heads: their settings and fitted attributes, as arrays and JSON.

The names of those attributes and of the records' fields are the format. Changing one takes a new
`HEAD_VERSION` and a migration.
"""

from typing import Any, TypeVar

import numpy as np
import scipy.sparse as sp

from graphzoom import registry
from graphzoom.classification.heads import stored_class
from graphzoom.errors import InputError
from graphzoom.tables.encoding import FeatureEncoding

Record = TypeVar("Record", bound=type)

_RECORDS: dict[str, Any] = {}
_OF_THE_MACHINE = ("device", "n_jobs", "verbose")
_SCALARS = (type(None), bool, int, float, str, np.number, np.bool_)


def record(kind: Record) -> Record:
    """Let heads save a `NamedTuple` of this class. Files know it by its name, which must be its own."""
    known = _RECORDS.get(kind.__name__, kind)
    if known.__module__ != kind.__module__:
        raise TypeError(f"{known.__module__} already has a record named {kind.__name__}")
    _RECORDS[kind.__name__] = kind
    return kind


def packed(value: Any, setting: bool = False) -> Any:
    """A tree for `write_state`, in which a tuple is a kind and its content."""
    kind = type(value).__name__
    if hasattr(value, "get_params") and hasattr(value, "from_state"):
        if (name := registry.name_of("head", type(value))) is None:
            raise InputError(f"{kind} is not a registered head, so a file could not name it")
        settings = {k: v for k, v in value.get_params(deep=False).items() if k not in _OF_THE_MACHINE}
        if not isinstance(value.random_state, _SCALARS):
            settings["random_state"] = None
        fitted = {key: item for key, item in vars(value).items() if key.endswith("_")}
        return "head", name, packed(settings, True), packed(fitted)
    if isinstance(value, FeatureEncoding):
        return "encoding", value.to_state()
    if type(value) in _RECORDS.values():
        return "record", kind, packed(value._asdict())
    if isinstance(value, dict):
        return {name: packed(item, setting) for name, item in value.items()}
    if isinstance(value, list | tuple) and not hasattr(value, "_fields"):
        return [packed(item, setting) for item in value]
    if sp.issparse(value):
        return sp.csr_array(value)
    if (
        isinstance(value, np.ndarray)
        and value.dtype == object
        and not all(isinstance(v, _SCALARS) for v in value)
    ):
        raise InputError("a head can be saved only if its classes are text or numbers")
    if isinstance(value, (*_SCALARS, np.ndarray)):
        return value
    if setting:
        return ("given",)
    raise InputError(f"a head with a fitted {kind} in it cannot be saved without pickle")


def unpacked(state: Any, given: dict[str, Any]) -> Any:
    """The inverse of `packed`. The `given` settings replace the stored ones of every head that has them."""
    match state:
        case list(items):
            return [unpacked(item, given) for item in items]
        case dict(items):
            return {name: unpacked(item, given) for name, item in items.items()}
        case ("head", str(kind), dict(settings), dict(fitted)):
            head = stored_class(kind)()
            own = {name: value for name, value in given.items() if name in head.get_params(deep=False)}
            for name, value in settings.items():
                if isinstance(value, tuple) and value[0] == "given" and name not in own:
                    raise InputError(f"the head has your own {name}; give it again, as load(path, {name}=…)")
            head.set_params(**unpacked({k: v for k, v in settings.items() if k not in own}, given), **own)
            vars(head).update({k: unpacked(v, given) for k, v in fitted.items() if k.endswith("_")})
            return head
        case ("encoding", encoding):
            return FeatureEncoding.from_state(encoding)
        case ("record", str(kind), dict(fields)) if kind in _RECORDS:
            return _RECORDS[kind](**unpacked(fields, given))
        case tuple():
            raise ValueError("it has a part of an unknown kind")
    return state
