"""How much memory this process may take, and refusing work that needs more."""

import math
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from graphzoom.errors import InputError

# Bytes that every machine has free. Jobs this small skip the check, which would load psutil.
CERTAIN = 1 << 25
# Left free under a ulimit, since Arrow, BLAS and the compiler end the process if they are denied memory.
MARGIN = 1 << 27


def allowed_memory() -> int:
    """The bytes that the machine, the container and the ulimits allow."""
    if (left := headroom()) == math.inf:
        return machine_memory()
    return int(max(min(machine_memory(), _used() + left), CERTAIN))


def headroom() -> float:
    """The bytes left under the ulimits, if any. They also count what libraries reserve, but do not use."""
    data, addresses = ulimit("DATA"), ulimit("AS")
    if data == addresses == math.inf:
        return math.inf
    usage = _usage()
    return min(data - usage.data, addresses - usage.vms)


def ulimit(kind: str) -> float:
    """The limit on "DATA" (`ulimit -d`) or "AS", all addresses (`ulimit -v`). Only Linux enforces them."""
    if sys.platform != "linux":
        return math.inf
    import resource

    limit = resource.getrlimit(getattr(resource, f"RLIMIT_{kind}"))[0]
    return math.inf if limit == resource.RLIM_INFINITY else limit


def check_ulimits() -> None:
    """Refuse a limit under which the libraries themselves would fail, some of them without a message."""
    for kind, flag, least in (("DATA", "-d", 0.6e9), ("AS", "-v", 1.5e9)):
        if (limit := ulimit(kind)) < least:
            raise InputError(
                f"ulimit {flag} allows {limit / 1e9:.2f} GB, and GraphZoom needs at least {least / 1e9} GB"
            )


def check_memory(size: float, purpose: str, advice: str = "allow more") -> None:
    """Refuse work that must hold `size` more bytes in memory, if there is no room for them."""
    if size > CERTAIN:
        _check(size, allowed_memory() - _used(), purpose, "memory", advice)


def check_addresses(size: float, purpose: str) -> None:
    """Refuse arrays of `size` more bytes that `ulimit -v` forbids, even in files."""
    if (limit := ulimit("AS")) < math.inf:
        advice = "ulimit -v also counts mapped files, so raise it, or use ulimit -d instead"
        _check(size, limit - _usage().vms, purpose, "address space", advice)


def _check(size: float, free: float, purpose: str, kind: str, advice: str) -> None:
    if (size := size + MARGIN) > free:
        raise InputError(
            f"{purpose} needs at least {size / 1e9:,.2f} GB more {kind}, "
            f"and this process has {max(free, 0) / 1e9:,.2f} GB left; {advice}"
        )


def _used() -> int:
    """The bytes that this process holds, without mapped files, which the system can evict."""
    usage = _usage()
    if hasattr(usage, "shared"):  # Linux
        return usage.rss - usage.shared
    # Windows counts private memory. macOS does not tell the two apart, so nothing is held against a job
    # there.
    return min(usage.rss, getattr(usage, "private", 0))


def _usage() -> Any:
    import psutil

    return psutil.Process().memory_info()


@cache
def machine_memory() -> int:
    """The least of the machine's memory and the limits of this process's control groups."""
    import psutil

    limits = [psutil.virtual_memory().total]
    with suppress(OSError):  # there are control groups on Linux only
        limits += group_limits(Path("/proc/self/cgroup").read_text("utf-8"), Path("/sys/fs/cgroup"))
    return min(limits)


def group_limits(memberships: str, root: Path) -> list[int]:
    """The memory limits of the listed control groups and of all above them, in versions 1 and 2."""
    texts = []
    for _, controllers, path in (line.split(":", 2) for line in memberships.splitlines()):
        if not controllers or "memory" in controllers.split(","):
            top, name = (root / "memory", "memory.limit_in_bytes") if controllers else (root, "memory.max")
            group = Path(path.lstrip("/"))
            files = (top / folder / name for folder in (group, *group.parents))
            texts += [file.read_text("utf-8").strip() for file in files if file.exists()]
    return [int(text) for text in texts if text.isdecimal()]
