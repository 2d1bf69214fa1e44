"""The file formats. A format is a module of `graphzoom.io.readers` and a line in `FORMATS`.

The module defines any of these functions. With `table` alone it serves graphs, features and labels.

    graph(path, options) -> Graph
    features(path, options) -> (names or None, matrix)
    labels(path, options) -> Labels
    table(path, content, options, known) -> Table      content and known: see `read_delimited`
    tables(path, options, size) -> (Table, share of the file read) for each piece of edges of about size bytes
    IS_TEXT = True                    if its tables take the options sep and header
"""

import re
from importlib import import_module
from pathlib import Path
from types import ModuleType

from graphzoom.errors import InputError, check_choice
from graphzoom.io.options import Options
from graphzoom.io.source import COMPRESSIONS, STANDARD_INPUT, is_parquet_folder, read_utf8, utf8_pieces
from graphzoom.runtime import FilePath

# Any other suffix means delimited text.
FORMATS = {
    "edgelist": "",
    "adjlist": ".adjlist .adj",
    "arrow": ".arrow .feather",
    "gexf": ".gexf",
    "gml": ".gml",
    "graphml": ".graphml .xml",
    "json": ".json .cyjs",
    "jsonl": ".jsonl .ndjson",
    "matlab": ".mat",
    "metis": ".graph .metis",
    "mtx": ".mtx .mm",
    "npz": ".npz .npy",
    "pajek": ".net .pajek",
    "parquet": ".parquet .pq",
    "sif": ".sif",
    "word2vec": ".emb",
    "workbook": ".xlsx .xlsm .xlsb .xls .ods",
}
_ALIASES = dict.fromkeys(("delimited", "csv", "tsv", "matrix"), "edgelist") | {
    "mat": "matlab",
    "xlsx": "workbook",
}
_ALIASES |= dict.fromkeys(("json-ids", "json-positions"), "json")
# Unless a format claims them, these suffixes are refused, so that they are never misread as text.
_FOREIGN = (
    ".zip .tar .tgz .xz .7z .dot .gv .gdf .paj .lgl .tgf .dl .xgmml .rds .rdata .avro .orc "
    ".h5 .hdf5 .h5ad .pkl .pickle .gpickle .pt .db .sqlite .sqlite3"
)


def suffix_of(path: FilePath) -> str:
    """The suffix in lower case, without that of any compression."""
    file = Path(path)
    return (file.with_suffix("") if file.suffix.lower() in COMPRESSIONS else file).suffix.lower()


def _starts_as_list(path: FilePath) -> bool:
    """Whether a .json file holds a list of rows, or one row on each line, as Spark and pandas write them."""
    start = Path(path).is_file() and next(utf8_pieces(path, None, 1 << 12), (b"",))[0][: 1 << 16]
    return bool(start and re.match(rb"\s*(\[\s*\{|\{[^\n]*\}[ \t]*\n\{)", start))


def find_reader(path: FilePath, purpose: str, format: str | None = None) -> ModuleType:
    """Return the module that reads a "graph", "features" or "labels" in `format`, or as the suffix says."""
    if format is not None:
        check_choice("format (--format)", format, (*FORMATS, *_ALIASES))
    file = Path(path)
    if path is not STANDARD_INPUT:
        file.stat()  # that a file is missing matters more than its suffix
    suffix = suffix_of(path)
    claimed = format or next((name for name, own in FORMATS.items() if suffix in own.split()), None)
    if is_parquet_folder(path):
        claimed = "parquet_folder"
    elif claimed == "json" and _starts_as_list(path):
        claimed = "jsonl"
    reader = import_module(
        f"graphzoom.io.readers.{_ALIASES.get(claimed, claimed) if claimed else 'edgelist'}"
    )
    foreign = not claimed and suffix in _FOREIGN.split()
    if foreign or not (hasattr(reader, purpose) or hasattr(reader, "table")):
        advice = ". If it is a plain edge list, use --format edgelist" if purpose == "graph" else ""
        raise InputError(
            f"{path}: the format {format or suffix} is not supported for the {purpose}; "
            f"export the data as CSV{advice}"
        )
    return reader


def holds_table(path: FilePath, reader: ModuleType, options: Options) -> bool:
    """Whether to read features or labels through `table`. JSON holds one only if it is a node-link graph."""
    if not hasattr(reader, "table") or not hasattr(reader, "features"):
        return hasattr(reader, "table")
    return re.search(rb'"nodes"\s*:\s*\[\s*\{', read_utf8(path, options.encoding)) is not None
