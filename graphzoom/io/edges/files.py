"""Edge files as tables that come in pieces. Files with the same columns are parts of one table."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import ModuleType

from graphzoom.data.tables.table import Table
from graphzoom.io.columns.edges import without_index
from graphzoom.io.edges.spellings import Pieces
from graphzoom.io.options import Options
from graphzoom.runtime import FilePath, current


def edge_sources(files: list[FilePath], readers: list[ModuleType], options: Options) -> dict[str, Pieces]:
    """Return each table's pieces, under the name of its first file. Their size suits the memory budget."""
    size = min(max(current().budget // 128, 1 << 12), 1 << 23)  # larger ones would not reuse their memory

    def pieces(at: int, size: int) -> Iterator[tuple[Table, float]]:
        file, reader = files[at], readers[at]
        tables = (
            reader.tables(file, options, size)
            if hasattr(reader, "tables")
            else [(reader.table(file, "edges", options, None), 1)]
        )
        return ((without_index(table), share) for table, share in tables)

    def joined(group: list[int]) -> Iterator[tuple[Table, float]]:
        for number, at in enumerate(group):
            yield from ((table, (number + share) / len(group)) for table, share in pieces(at, size))

    if len(files) == 1:
        return {"": partial(joined, [0])}
    groups: dict[tuple, list[int]] = {}
    for at in range(len(files)):
        if len(head := next(pieces(at, 1 << 16))[0]):  # Spark also writes empty parts
            groups.setdefault((*head.keys, len(head.columns)), []).append(at)
    titles = [Path(files[group[0]]).name.partition(".")[0] for group in groups.values()]
    if len(set(titles)) < len(titles):
        titles = [str(files[group[0]]) for group in groups.values()]
    return dict(zip(titles, (partial(joined, group) for group in groups.values()), strict=True)) or {
        "": partial(joined, [0])
    }
