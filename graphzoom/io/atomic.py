"""Files that appear whole or not at all."""

import os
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


@contextmanager
def atomic_path(path: FilePath) -> Iterator[Path]:
    """Yield a path to write to, with the same suffix. It replaces `path` if the block ends normally."""
    check_writable(path)
    target = Path(path).resolve()
    # The writer creates the file, so it gets the usual permissions; `tempfile` would make it private.
    draft = target.with_name(f".graphzoom-{uuid.uuid4().hex}{Path(path).suffix}")
    try:
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
