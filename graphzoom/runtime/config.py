"""The `resources` setting: checks what the user gives, and puts it in force."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from graphzoom.errors import InputError, check_number, require_extra
from graphzoom.runtime.workspace import FilePath, current, working_in


@contextmanager
def resources(
    memory: float | str | None = None,
    *,
    folder: FilePath | None = None,
    device: str | None = None,
    client: Any = None,
) -> Iterator[None]:
    """Set, for the calls in this block, what they may use. Only `device` can change a bit of a result.

    Parameters
    ----------
    memory : the budget, in bytes or as "8GB"; by default what the machine, container or ulimit allows
    folder : takes the arrays that pass the budget, in place of the system's temporary folder. A fit also
        keeps its finished stages there until it ends, and resumes from them if it was killed.
    device : a torch device such as "cuda", for the models on torch whose own is "auto"
    client : a Dask `Client`, or its scheduler's address. All workers must see `folder` under the same path.
    """
    space = current()
    if memory is not None:
        space = replace(space, memory=_as_bytes(memory))
    if folder is not None:
        Path(folder).mkdir(exist_ok=True)
        space = replace(space, folder=Path(folder).resolve())
    if device is not None:
        require_extra("torch", "device")
        from graphzoom.runtime.neural import pick_device

        space = replace(space, device=pick_device(device))
    with ExitStack() as stack:
        if client is not None:
            require_extra("distributed", "a cluster", "dask")
            from graphzoom.runtime.dask.client import connected

            space = replace(space, cluster=stack.enter_context(connected(client, space)))
        with working_in(space):
            yield


def _as_bytes(memory: float | str) -> int:
    if isinstance(memory, str):
        found = re.fullmatch(r"\s*(\d+\.?\d*)\s*([kmgt]?)(i?)b?\s*", memory.lower())
        if not found:
            raise InputError(f"memory must be a size such as '8GB' or '500MB', not {memory!r}")
        memory = float(found[1]) * (1024 if found[3] else 1000) ** ["", *"kmgt"].index(found[2])
    return round(check_number("memory, in bytes,", memory, 1e6))
