"""Puts off an import that a library makes and a command seldom needs."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any


class _StandIn(ModuleType):
    """Gives way to the real module when any of its names is asked for.

    `importlib.util.LazyLoader` would not do: an `import` statement is enough to make its modules load.
    """

    def __getattr__(self, name: str) -> Any:
        if name == "__file__":  # `inspect` asks that of every loaded module
            raise AttributeError(name)
        if sys.modules.get(self.__name__) is self:
            sys.modules.pop(self.__name__, None)
        return getattr(import_module(self.__name__), name)


def postpone(name: str) -> None:
    """Let `import name` cost nothing until the module is used. Only for a process that is ours."""
    sys.modules.setdefault(name, _StandIn(name))
