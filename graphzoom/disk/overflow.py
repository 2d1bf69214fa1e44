"""Reads an edge list that is too large for the memory budget, by way of a temporary stored graph."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from graphzoom.graph import Graph
from graphzoom.io.formats import find_reader
from graphzoom.io.source import COMPRESSIONS
from graphzoom.workspace import current, fits


def overflows(path: str, format: str | None) -> bool:
    """Whether this is an edge list that would pass the budget if it were read whole."""
    file = Path(path)
    packed = file.suffix.lower() in (*COMPRESSIONS, ".parquet")
    # Reading takes up to six times the text, and `fits` counts against two fifths of the budget.
    if not file.is_file() or fits(file.stat().st_size * (10 if packed else 2.5)):
        return False
    return hasattr(find_reader(file, "graph", format), "tables")


@contextmanager
def stored_briefly(path: str, features: Any, **options: Any) -> Iterator[Graph]:
    """Yield the graph of `read_graph` with these arguments. Its files go when the block ends."""
    from graphzoom.disk.store import store_graph

    with TemporaryDirectory(prefix="graph-", dir=current().scratch, ignore_cleanup_errors=True) as folder:
        yield store_graph(path, Path(folder) / "graph", features, **options)
