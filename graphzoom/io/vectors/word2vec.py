"""Vectors in word2vec text: the number of rows and their width, then a name and its numbers per line."""

import numpy as np

from graphzoom.errors import InputError
from graphzoom.io.atomic import atomic_path
from graphzoom.io.delimited.reading import read_counted
from graphzoom.io.output import format_rows, in_blocks
from graphzoom.io.vectors.tables import vectors_of
from graphzoom.runtime import FilePath


def read(path: FilePath) -> tuple[np.ndarray, np.ndarray]:
    count, table = read_counted(path)
    if count != len(table):
        raise InputError(f"{path}: line 1 promises {count:,} vectors, but there are {len(table):,}")
    return vectors_of(table)


def write(path: FilePath, nodes: np.ndarray, vectors: np.ndarray) -> None:
    def lines(block: slice) -> bytes:
        # The format has no quotes, so the names bypass the CSV writer.
        rows = format_rows([vectors], block, " ").splitlines(keepends=True)
        return b"".join(f"{name} ".encode() + row for name, row in zip(nodes[block], rows, strict=True))

    with atomic_path(path) as draft, draft.open("wb") as file:
        file.write(b"%d %d\n" % vectors.shape)
        file.writelines(in_blocks(lines, *vectors.shape))
