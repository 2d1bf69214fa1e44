"""Matrix Market files."""

import io
import re
from typing import Any

import scipy.io

from graphzoom.data import Graph
from graphzoom.errors import InputError
from graphzoom.io.memory.matrices import matrix_graph
from graphzoom.io.options import Options
from graphzoom.io.source import check_declared, parsing, read_utf8
from graphzoom.runtime import FilePath


def graph(path: FilePath, options: Options) -> Graph:
    _, matrix = features(path, options)
    with parsing(path, "a Matrix Market file"):
        return matrix_graph(matrix, options, "Matrix Market")


def features(path: FilePath, options: Options) -> tuple[None, Any]:
    data = read_utf8(path, options.encoding).lstrip()
    data += b"\n" * (not data.endswith(b"\n"))  # SciPy's parser may read past a last line that has no end
    with parsing(path, "a Matrix Market file"):
        size = re.search(rb"(?m)^[ \t]*[^%\s].*", data)
        if size and re.match(rb"(?i)%%\S+\s+matrix\s+coordinate", data) and len(size[0].split()) != 3:
            line = data.count(b"\n", 0, size.start()) + 1
            raise InputError(
                f"line {line} should be the size line, with the numbers of rows, columns and entries, but is "
                f"{size[0].decode()!r:.40}; if the size line is a comment, remove its %"
            )
        n_rows, n_columns, n_entries = scipy.io.mminfo(io.BytesIO(data))[:3]
        check_declared(max(n_rows, n_columns), len(data))
        if n_entries > 2 * len(data):
            raise ValueError(f"it is too short for the {n_entries:,} entries of its header")
        return None, scipy.io.mmread(io.BytesIO(data))
