"""Which format a file's name stands for."""

from collections.abc import Collection
from pathlib import Path

from graphzoom.errors import InputError
from graphzoom.io.atomic import FilePath

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
# Any other suffix means delimited text. Formats without a reader are here so that they are never misread.
_SUFFIXES = {
    "adjlist": ".adjlist .adj",
    "archive": ".zip .tar .tgz .xz .7z",
    "arrow": ".arrow .feather",
    "dot": ".dot .gv",
    "gdf": ".gdf",
    "gexf": ".gexf",
    "gml": ".gml",
    "graphml": ".graphml .xml",
    "hdf5": ".h5 .hdf5 .h5ad",
    "json": ".json .jsonl .ndjson .cyjs",
    "matlab": ".mat",
    "matrix-market": ".mtx .mm",
    "metis": ".graph .metis",
    "npy": ".npy",
    "npz": ".npz",
    "pajek": ".net .paj .pajek",
    "parquet": ".parquet .pq",
    "pickle": ".pkl .pickle .gpickle .pt",
    "sif": ".sif",
    "spreadsheet": ".xlsx .xls .ods",
}
_FORMATS = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


def format_of(path: FilePath, readable: Collection[str], advice: str = "") -> str:
    """Return the format that the suffix names, if it is one of `readable`."""
    file = Path(path)
    file.stat()  # that a file is missing matters more than its suffix
    if file.suffix.lower() in COMPRESSIONS:
        file = file.with_suffix("")
    name = _FORMATS.get(file.suffix.lower(), "delimited")
    if name not in readable:
        raise InputError(
            f"{path}: the {name} format ({file.suffix}) is not supported here; export the data as CSV{advice}"
        )
    return name
