"""Arrow and Feather files."""

import pyarrow as pa
import pyarrow.ipc

from graphzoom.io.atomic import FilePath
from graphzoom.io.formats import Options
from graphzoom.names import Named
from graphzoom.tables.frames import frame_file
from graphzoom.tables.table import Table


def table(path: FilePath, content: str, options: Options, known: Named | None) -> Table:
    return frame_file(
        path,
        "an Arrow file",
        lambda data: pyarrow.ipc.open_file(pa.BufferReader(data)).read_all(),
        content,
        known,
    )
