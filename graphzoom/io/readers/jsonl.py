"""JSON Lines: an object per row. A JSON list of such objects is read too."""

import json

import pyarrow as pa
import pyarrow.json

from graphzoom.data.tables.table import Table
from graphzoom.io.options import Options
from graphzoom.io.readers._frames import frame_file
from graphzoom.io.source import read_utf8
from graphzoom.runtime import FilePath


def table(path: FilePath, content: str, options: Options, known: pa.Array | None) -> Table:
    def parse(data: bytes) -> pa.Table:
        if data.lstrip().startswith(b"["):
            data = "\n".join(map(json.dumps, json.loads(data))).encode()
        return pyarrow.json.read_json(pa.BufferReader(data))

    return frame_file(path, "JSON Lines", parse, content, known, read_utf8(path, options.encoding))
