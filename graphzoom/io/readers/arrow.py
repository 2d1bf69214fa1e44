"""Arrow and Feather files."""

import pyarrow as pa
import pyarrow.ipc

from graphzoom.io.atomic import FilePath
from graphzoom.io.formats import Options
from graphzoom.io.frames import frame_file
from graphzoom.io.table import Table
from graphzoom.names import Named


def table(path: FilePath, content: str, options: Options, known: Named | None) -> Table:
    return frame_file(
        path,
        "an Arrow file",
        lambda data: pyarrow.ipc.open_file(pa.BufferReader(data)).read_all(),
        content,
        known,
    )
