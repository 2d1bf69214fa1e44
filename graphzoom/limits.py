"""How much memory this process may take."""

from contextlib import suppress
from functools import cache
from pathlib import Path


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
