"""The file formats. A format is a module of `graphzoom.io.readers` and a line in `FORMATS`.

The module defines any of these functions. With `table` alone it serves graphs, features and labels.

    graph(path, options) -> Graph
    features(path, options) -> (names or None, matrix)
    labels(path, options) -> Labels
    table(path, content, options, known) -> Table      content and known: see `read_delimited`
    tables(path, options, size) -> (Table, share of the file read) for each piece of edges of about size bytes
    IS_TEXT = True                    if its tables take the options sep and header
    has_row_order(path) -> bool       whether a feature matrix follows its nodes, whatever their names
"""

from importlib import import_module
from pathlib import Path
from types import ModuleType

from graphzoom.errors import InputError, check_choice
from graphzoom.io.source import COMPRESSIONS, STANDARD_INPUT
from graphzoom.runtime import FilePath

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
_ALIASES = dict.fromkeys(("delimited", "csv", "tsv"), "edgelist") | {"mat": "matlab"}
# Unless a format claims them, these suffixes are refused, so that they are never misread as text.
_FOREIGN = (
    ".zip .tar .tgz .xz .7z .dot .gv .gdf .sif .paj .jsonl .ndjson .cyjs "
    ".h5 .hdf5 .h5ad .pkl .pickle .gpickle .pt .xlsx .xls .ods"
)


def find_reader(path: FilePath, purpose: str, format: str | None = None) -> ModuleType:
    """Return the module that reads a "graph", "features" or "labels" in `format`, or as the suffix says."""
    if format is not None:
        check_choice("format (--format)", format, (*FORMATS, *_ALIASES))
    file = Path(path)
    if path is not STANDARD_INPUT:
        file.stat()  # that a file is missing matters more than its suffix
    suffix = (file.with_suffix("") if file.suffix.lower() in COMPRESSIONS else file).suffix.lower()
    claimed = format or next((name for name, own in FORMATS.items() if suffix in own.split()), None)
    reader = import_module(
        f"graphzoom.io.readers.{_ALIASES.get(claimed, claimed) if claimed else 'edgelist'}"
    )
    foreign = not claimed and suffix in _FOREIGN.split()
    if foreign or not (hasattr(reader, purpose) or hasattr(reader, "table")):
        advice = ". If it is a plain edge list, use --format edgelist" * (purpose == "graph")
        raise InputError(
            f"{path}: the format {format or suffix} is not supported for the {purpose}; "
            f"export the data as CSV{advice}"
        )
    return reader
