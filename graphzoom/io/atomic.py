"""Files that appear whole or not at all."""

import glob
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from graphzoom.errors import InputError
from graphzoom.runtime import FilePath


def check_writable(path: FilePath) -> None:
    """Refuse a path at which no file can be put."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {path}: it is a folder or a device, not a file")
    if not target.parent.is_dir():
        raise InputError(f"cannot write {path}: the folder {target.parent} does not exist")
    if not os.access(target.parent, os.W_OK | os.X_OK):
        raise InputError(f"cannot write {path}: the folder {target.parent} is not writable")
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"cannot write {path}: the file is read-only")


def unfinished_path(target: Path) -> Path:
    """A new name beside `target` for a draft of it. Drafts that killed runs have left are removed."""
    prefix = f"{target.name[:100]}.unfinished-"
    for old in target.parent.glob(f"{glob.escape(prefix)}*"):
        import psutil

        owner = re.match(r"(\d{1,9})-[0-9a-f]{8}\.tmp", old.name.removeprefix(prefix))
        if owner and not psutil.pid_exists(int(owner[1])):
            shutil.rmtree(old, ignore_errors=True) if old.is_dir() else old.unlink(missing_ok=True)
    return target.with_name(f"{prefix}{os.getpid()}-{uuid.uuid4().hex[:8]}.tmp")


@contextmanager
def atomic_path(path: FilePath) -> Iterator[Path]:
    """Yield a path to write to, with the same suffix. It replaces `path` if the block ends normally."""
    check_writable(path)
    target = Path(path).resolve()
    draft = unfinished_path(target).with_suffix(f".tmp{Path(path).suffix}")
    # `tempfile` would make it private. It is never more readable than the file that it replaces.
    os.close(
        os.open(draft, os.O_CREAT | os.O_EXCL, target.stat().st_mode & 0o666 if target.exists() else 0o666)
    )
    try:
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
