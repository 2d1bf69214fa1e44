"""Arrow and Feather files."""

import pyarrow as pa
import pyarrow.ipc

from graphzoom.convert.options import Options
from graphzoom.io.atomic import FilePath
from graphzoom.io.readers._frames import frame_file
from graphzoom.tables.table import Table


def table(path: FilePath, content: str, options: Options, known: pa.Array | None) -> Table:
    return frame_file(
        path,
        "an Arrow file",
        lambda data: pyarrow.ipc.open_file(pa.BufferReader(data)).read_all(),
        content,
        known,
    )
