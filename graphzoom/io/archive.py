"""NumPy files: a bare matrix, and the .npz archives that hold a data set. Nothing is unpickled."""

import sys
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from graphzoom.errors import InputError
from graphzoom.runtime import FilePath

# What NumPy, SciPy and zipfile raise on a file that is cut short or holds the wrong arrays.
_DAMAGE = (
    AttributeError,
    OverflowError,
    RuntimeError,
    ValueError,
    TypeError,
    IndexError,
    EOFError,
    OSError,
    TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


@contextmanager
def open_arrays(path: FilePath, mapped: bool = False) -> Iterator[Mapping[str, np.ndarray]]:
    """Yield the arrays of a .npz file, or {"": array} of a .npy file. Errors in the block name the file.

    Only a .npy file can be `mapped`.
    """
    with Path(path).open("rb") as file:
        try:
            if not file.peek().startswith((b"PK", b"\x93NUMPY")):
                raise InputError("it is not a NumPy file")
            mapped = mapped and not file.peek().startswith(b"PK")
            content = np.load(path if mapped else file, "r" if mapped else None, allow_pickle=False)
            yield {"": content} if isinstance(content, np.ndarray) else content
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        except KeyError as error:
            raise InputError(f"{path} lacks an array: {error.args[0]}") from None
        except MemoryError as error:  # NumPy allocates what a header claims before it reads
            raise InputError(f"{path} is damaged, or does not fit in memory: {error}") from None
        except _DAMAGE as error:
            raise InputError(f"{path} is damaged or holds something else: {error}") from None


def get_matrix(arrays: Mapping[str, np.ndarray], name: str) -> Any:
    """Return the matrix stored as `name`, `name_matrix` or `name_data` and so on, or None.

    The name "" stands for a file that is one matrix: a .npy file, or one from `scipy.sparse.save_npz`.
    """
    import scipy.sparse as sp  # files of vectors need none

    prefix = name and f"{name}_"
    if f"{prefix}data" not in arrays or f"{prefix}shape" not in arrays:
        return next((arrays[key] for key in (name, f"{prefix}matrix") if key in arrays), None)
    form = arrays["format"].astype(str).item() if not name else "csr"
    data, shape = arrays[f"{prefix}data"], tuple(arrays[f"{prefix}shape"])
    if form == "coo":
        return sp.coo_array((data, (arrays["row"], arrays["col"])), shape=shape)
    if form not in ("csr", "csc"):
        raise InputError(f"save the matrix in CSR form, not as {form}")
    build = sp.csr_array if form == "csr" else sp.csc_array
    matrix = build((data, arrays[f"{prefix}indices"], arrays[f"{prefix}indptr"]), shape=shape)
    # SciPy's check passes any offsets that end in 0, and differences that overflow.
    if (matrix.indptr[1:] < matrix.indptr[:-1]).any():
        raise ValueError("the row offsets of a matrix fall")
    matrix.check_format(full_check=True)
    return matrix


def get_names(arrays: Mapping[str, np.ndarray], name: str) -> np.ndarray | None:
    """Return an array of names, or None if there is none."""
    if name not in arrays:
        return None
    names = arrays[name]
    if names.ndim != 1 or names.dtype.kind not in "iuUS":
        raise InputError(f"{name!r} must be a list of text or integers")
    if names.dtype.kind == "U" and names.view(f"{names.dtype.byteorder}u4").max(initial=0) > sys.maxunicode:
        raise ValueError(f"{name!r} has characters that Unicode lacks")
    return np.char.decode(names) if names.dtype.kind == "S" else names
