"""Writes and reads node vectors. Every format gives back the same 32-bit values."""

import re
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa

from graphzoom.embedding import Embedding
from graphzoom.errors import InputError, warn
from graphzoom.io.archive import get_names, open_arrays
from graphzoom.io.atomic import FilePath, atomic_path, check_writable
from graphzoom.io.delimited import read_counted, read_delimited
from graphzoom.io.output import TABLE_SUFFIXES, check_suffix, format_rows, in_blocks, write_table
from graphzoom.parallel import even_blocks
from graphzoom.tables.table import Table, integer_ids
from graphzoom.workspace import check_disk, fits

_WORD2VEC = (".txt", ".emb")
_BLOCK_BYTES = 1 << 20
SUFFIXES = (".npz", *TABLE_SUFFIXES, *_WORD2VEC, ".npy")
# Names that a format cannot hold. Lone surrogates have no UTF-8 form.
_UNFIT = {
    ".npz": r"\0\Z",
    ".parquet": r"\A\Z|[\ud800-\udfff]",
    **dict.fromkeys((".csv", ".tsv"), r"\A\Z|[\0\r\n\ufeff\ud800-\udfff]"),
    **dict.fromkeys(_WORD2VEC, r"\A\Z|[\0\s\ufeff\ud800-\udfff]"),
}


def check_output(path: FilePath, nodes: Iterable[object] | None = None) -> None:
    """Refuse an unknown suffix, a folder that cannot be written to, or a name that the format cannot hold."""
    suffix = check_suffix(path, SUFFIXES)
    check_writable(path)
    numbered = isinstance(nodes, np.ndarray) and nodes.dtype.kind in "iu"
    if nodes is not None and not numbered and suffix in _UNFIT:
        name = next(filter(re.compile(_UNFIT[suffix]).search, map(str, nodes)), None)
        if name is not None:
            other = ".parquet" if suffix == ".npz" else ".npz"
            raise InputError(f"{path}: a {suffix} file cannot hold the node name {name!r}; write {other}")


def write_vectors(path: FilePath, nodes: np.ndarray, vectors: np.ndarray) -> None:
    """Write a row per node in the format that the suffix names, as a whole file or none."""
    nodes, vectors = np.asarray(nodes), np.asarray(vectors, np.float32)
    check_output(path, nodes)
    _check_finite(path, nodes, vectors)
    suffix, columns = Path(path).suffix.lower(), list(vectors.T)
    if suffix in (".npz", ".npy", ".parquet"):  # the size of text depends on the values
        check_disk(Path(path).resolve().parent, vectors.nbytes, f"writing {path}")
    if suffix in TABLE_SUFFIXES:
        write_table(path, {"node": nodes} | {f"dim_{at}": column for at, column in enumerate(columns)})
        return

    def word2vec_lines(block: slice) -> bytes:
        rows = format_rows(columns, block, " ").splitlines(keepends=True)
        return b"".join(f"{name} ".encode() + row for name, row in zip(nodes[block], rows, strict=True))

    with atomic_path(path) as draft, draft.open("wb") as file:
        if suffix == ".npz":
            _write_archive(file, nodes, vectors)
        elif suffix == ".npy":
            _write_array(file, vectors, vectors.dtype, _id_order(path, nodes))
        else:
            file.write(b"%d %d\n" % vectors.shape)
            file.writelines(in_blocks(word2vec_lines, *vectors.shape))


def _write_archive(file: IO[bytes], nodes: np.ndarray, vectors: np.ndarray) -> None:
    """`np.savez`, but names are padded to the longest only a block at a time."""
    numbered = nodes.dtype.kind in "iu"
    kind = nodes.dtype if numbered else np.dtype(("U", max(map(len, map(str, nodes)), default=0) or 1))
    with zipfile.ZipFile(file, "w") as archive:
        for name, array, dtype in (("nodes", nodes, kind), ("vectors", vectors, vectors.dtype)):
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                _write_array(member, array, dtype)


def _write_array(
    file: IO[bytes], array: np.ndarray, dtype: np.dtype, order: np.ndarray | None = None
) -> None:
    """`np.save` of `array[order].astype(dtype)`, a block at a time."""
    header = {"descr": dtype.str, "fortran_order": False, "shape": array.shape}
    np.lib.format.write_array_header_1_0(file, header)
    for block in _row_blocks(array, dtype.itemsize):
        file.write(np.asarray(array[block if order is None else order[block]], dtype).tobytes())


def _row_blocks(array: np.ndarray, itemsize: int = 4) -> list[slice]:
    return even_blocks(len(array), _BLOCK_BYTES // max(array[:1].size * itemsize, 1))


def _id_order(path: FilePath, nodes: np.ndarray) -> np.ndarray | None:
    """A bare matrix is read back with the names 0 … n − 1, so nodes with those names get those rows."""
    ids = integer_ids(nodes)
    if ids is None or not np.array_equal(np.sort(ids), np.arange(len(ids))):
        warn(f"{path} holds no node names: its rows follow the graph's node order. Write .npz to keep them")
        return None
    return None if (np.diff(ids) > 0).all() else np.argsort(ids)


def read_embedding(path: FilePath) -> Embedding:
    """Read vectors from .npz, .csv, .tsv, .parquet, word2vec .txt or .emb, or .npy (names 0 … n − 1).

    A .npy file that does not fit the memory budget is mapped, read-only.
    """
    suffix = check_suffix(path, SUFFIXES)
    if suffix in (".npz", ".npy"):
        with (
            open_arrays(path, mapped=not fits(Path(path).stat().st_size)) as arrays,
            np.errstate(over="ignore"),
        ):
            vectors = arrays[""] if "" in arrays else arrays["vectors"]
            if vectors.ndim != 2 or vectors.dtype.kind not in "biuf" or not vectors.size:
                raise InputError(f"the vectors have shape {vectors.shape} and type {vectors.dtype}")
            nodes = get_names(arrays, "nodes")
            embedding = Embedding(np.arange(len(vectors)) if nodes is None else nodes, vectors)
    else:
        table = _read_table(path, suffix)
        if not len(table) or not table.value_columns:
            raise InputError(f"{path} holds no vectors: each row needs a name and at least one number")
        vectors = table.numbers(table.value_columns, np.float32, lambda row: "vectors hold only numbers")
        embedding = Embedding(table.distinct_names(table.node_column), vectors)
    _check_finite(path, embedding.nodes, embedding.vectors)
    return embedding


def _read_table(path: FilePath, suffix: str) -> Table:
    if suffix in _WORD2VEC:
        count, table = read_counted(path)
        if count != len(table):
            raise InputError(f"{path}: line 1 promises {count:,} vectors, but there are {len(table):,}")
        return table
    if suffix != ".parquet":
        return read_delimited(path, "numbers")
    from pyarrow.parquet import ParquetFile

    with Path(path).open("rb") as file:
        try:
            content = ParquetFile(file).read()
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{path} is damaged or not a Parquet file: {error}") from None
    # pandas stores an unnamed index last, under this name.
    header = ["node" if name == "__index_level_0__" else name for name in content.column_names]
    return Table(str(path), header, content.columns)


def _check_finite(path: FilePath, nodes: np.ndarray, vectors: np.ndarray) -> None:
    for block in _row_blocks(vectors):
        if (finite := np.isfinite(vectors[block])).all():
            continue
        name = str(nodes[block][finite.all(axis=1).argmin()])
        raise InputError(f"{path}: the vector of {name!r} has a value that is missing or not finite")
