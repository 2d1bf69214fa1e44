"""Arrow and Feather files."""

import pyarrow as pa
import pyarrow.ipc

from graphzoom.data.tables.table import Table
from graphzoom.io.options import Options
from graphzoom.io.readers._frames import frame_file
from graphzoom.runtime import FilePath


def table(path: FilePath, content: str, options: Options, known: pa.Array | None) -> Table:
    return frame_file(
        path,
        "an Arrow file",
        lambda data: pyarrow.ipc.open_file(pa.BufferReader(data)).read_all(),
        content,
        known,
    )
