"""The container of saved models, hierarchies and heads: a .npz of arrays and one JSON text.

A state is a tree of dicts with text keys, lists, tuples, JSON scalars, arrays and CSR arrays. Reading one
never unpickles, and never imports a name from the file.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphzoom.errors import InputError
from graphzoom.io.archive import get_matrix, open_arrays
from graphzoom.io.atomic import atomic_path
from graphzoom.io.storage.migrations import current_version, migrated
from graphzoom.runtime import FilePath

_INDEX = "graphzoom"


def write_state(path: FilePath, kind: str, state: Any) -> None:
    """Write `state` as a whole file or none. `kind`, such as "model", says how to read it."""
    arrays: dict[str, Any] = {}
    index = json.dumps({"kind": kind, "version": current_version(kind), "state": _packed(state, arrays)})
    arrays[_INDEX] = np.frombuffer(index.encode(), np.uint8)
    with atomic_path(path) as draft, draft.open("wb") as file:
        np.savez(file, **arrays)


@contextmanager
def read_state(path: FilePath, kind: str) -> Iterator[Any]:
    """Yield the state of a file of this `kind`, in today's form. Errors in the block name the file."""
    with open_arrays(path) as arrays:
        if _INDEX not in arrays:
            raise InputError(f"it is not a saved GraphZoom {kind}")
        index = json.loads(arrays[_INDEX].tobytes())
        if index["kind"] != kind:
            raise InputError(f"it holds a {index['kind']}, not a {kind}")
        if index["version"] > (version := current_version(kind)):
            raise InputError(
                f"it has format version {index['version']}, and this GraphZoom reads up to {version}; "
                "upgrade GraphZoom"
            )
        yield migrated(kind, index["version"], _unpacked(index["state"], arrays))


def _packed(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """JSON in which every object is one tag and its content. Numeric arrays move to `arrays`."""
    key = f"a{len(arrays)}"
    if isinstance(value, np.ndarray) and value.dtype.kind in "OU":
        # NumPy's own text arrays pad every entry to the longest.
        return {"objects" if value.dtype == object else "texts": value.tolist()}
    if isinstance(value, np.ndarray):
        arrays[key] = value
        return {"array": key}
    if isinstance(value, sp.csr_array):
        arrays |= {f"{key}_{part}": getattr(value, part) for part in ("data", "indices", "indptr", "shape")}
        return {"csr": key}
    if isinstance(value, dict):
        return {"dict": {name: _packed(item, arrays) for name, item in value.items()}}
    if isinstance(value, list | tuple):
        items = [_packed(item, arrays) for item in value]
        return items if isinstance(value, list) else {"tuple": items}
    return value.item() if isinstance(value, np.generic) else value


def _unpacked(value: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    match value:
        case [*items]:
            return [_unpacked(item, arrays) for item in items]
        case {"tuple": list(items)}:
            return tuple(_unpacked(items, arrays))
        case {"dict": dict(items)}:
            return {name: _unpacked(item, arrays) for name, item in items.items()}
        case {"objects": list(items)}:
            return np.array(items, object)
        case {"texts": list(items)}:
            return np.array(items, str)
        case {"array": str(key)}:
            return arrays[key]
        case {"csr": str(key)}:
            return get_matrix(arrays, key)
        case dict():
            raise ValueError("its index has an unknown entry")
    return value
