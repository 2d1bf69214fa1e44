"""The file formats. A format is a module of `graphzoom.io.readers` and a line in `FORMATS`.

The module defines any of these functions. With `table` alone it serves graphs, features and labels.

    table(path, content, options, known) -> Table      content and known: see `read_delimited`
    graph(path, options) -> Graph
    tables(path, options, size) -> (Table, share of the file read) for each piece of edges of about size bytes
    features(path, options) -> (names or None, matrix)
    labels(path, options) -> Labels
"""

from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from graphzoom.errors import InputError, check_choice
from graphzoom.io.atomic import FilePath
from graphzoom.io.source import COMPRESSIONS, STANDARD_INPUT

# Any other suffix means delimited text.
FORMATS = {
    "edgelist": "",
    "adjlist": ".adjlist .adj",
    "arrow": ".arrow .feather",
    "gexf": ".gexf",
    "gml": ".gml",
    "graphml": ".graphml .xml",
    "json": ".json",
    "matlab": ".mat",
    "metis": ".graph .metis",
    "mtx": ".mtx .mm",
    "npz": ".npz .npy",
    "pajek": ".net .pajek",
    "parquet": ".parquet .pq",
    "word2vec": ".emb",
}
_BY_SUFFIX = {suffix: name for name, suffixes in FORMATS.items() for suffix in suffixes.split()}
_ALIASES = dict.fromkeys(("delimited", "csv", "tsv"), "edgelist") | {"mat": "matlab"}
# Formats without a reader are listed so that they are never misread.
_UNREAD = (
    *(
        ".zip",
        ".tar",
        ".tgz",
        ".xz",
        ".7z",
        ".dot",
        ".gv",
        ".gdf",
        ".sif",
        ".paj",
        ".jsonl",
        ".ndjson",
        ".cyjs",
    ),
    *(".h5", ".hdf5", ".h5ad", ".pkl", ".pickle", ".gpickle", ".pt", ".xlsx", ".xls", ".ods"),
)


class Options(NamedTuple):
    """The arguments of `read_graph` that a reader needs."""

    encoding: str = "utf-8"
    sep: str | None = None
    header: bool | None = None
    source: str | int | None = None
    target: str | int | None = None
    weight: str | int | None = None
    relation: str | int | None = None
    bipartite: bool | None = None

    def allow(self, *names: str) -> None:
        """Refuse any other option that was given. To ignore weights or relations is always allowed."""
        for name, value in self._asdict().items():
            ignoring = value is False and name in ("weight", "relation", "bipartite")
            if value is not None and not ignoring and name not in ("encoding", *names):
                raise InputError(f"{name} (--{name}) applies to edge lists, and not to this format")


def find_reader(path: FilePath, purpose: str, format: str | None = None) -> ModuleType:
    """Return the module that reads a "graph", "features" or "labels" in `format`, or as the suffix says."""
    check_choice("format (--format)", format, (None, *FORMATS, *_ALIASES))
    file = Path(path)
    if path is not STANDARD_INPUT:
        file.stat()  # that a file is missing matters more than its suffix
    suffix = (file.with_suffix("") if file.suffix.lower() in COMPRESSIONS else file).suffix.lower()
    name = _ALIASES.get(format, format) if format else _BY_SUFFIX.get(suffix, "edgelist")
    reader = import_module(f"graphzoom.io.readers.{name}")
    if (suffix in _UNREAD and not format) or not (hasattr(reader, purpose) or hasattr(reader, "table")):
        advice = ". If it is a plain edge list, use --format edgelist" * (purpose == "graph")
        raise InputError(
            f"{path}: the format {format or suffix} is not supported for the {purpose}; "
            f"export the data as CSV{advice}"
        )
    return reader
