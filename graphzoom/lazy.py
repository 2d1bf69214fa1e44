"""Package exports that load on first use, so that nobody waits for imports that they do not need."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

import graphzoom.locks  # noqa: F401  (from here on, a fork waits for the imports below)


def exports(package: str, homes: Mapping[str, str]) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """Return `__getattr__` and `__dir__` for `package`. `homes` gives the submodule of each name."""

    def find(name: str) -> Any:
        if name == "__version__":
            return import_module("importlib.metadata").version("graphzoom")
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{homes[name]}"), name)

    return find, lambda: sorted({*vars(import_module(package)), *homes})
