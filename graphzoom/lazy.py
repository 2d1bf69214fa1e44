"""Packages whose names load on first use, so that a job imports only the libraries that it needs."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import lazy_loader


def attach(package: str, file: str) -> tuple[Callable[[str], Any], Callable[[], list[str]], list[str]]:
    """Return `__getattr__`, `__dir__` and `__all__` for the names in the package's `__init__.pyi`."""
    load, names, public = lazy_loader.attach_stub(package, file)

    def get(name: str) -> Any:
        if name in public:
            import_module("graphzoom.runtime.locks")  # from here on, a fork waits for our imports
        return load(name)

    return get, names, public
