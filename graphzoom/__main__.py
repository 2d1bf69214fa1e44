"""The `graphzoom` program, and `python -m graphzoom`."""

import atexit
import gc
import io
import math
import os
import signal
import sys

from graphzoom.cli import main
from graphzoom.runtime import ulimit


def run() -> None:
    # What the imports make lives to the end. Searching it for garbage, again and again and then
    # at exit, would take a quarter of a short run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # An exit, unlike the default, removes half-written files on its way out.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    # Redirected output on Windows is not Unicode, and names and help texts may be.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if min(ulimit("DATA"), ulimit("AS")) < math.inf:
        # Such a limit counts reserves as used: a gigabyte for Arrow's allocator, and more for each thread of
        # BLAS, although the work uses our own threads.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    main(prog_name="graphzoom")


if __name__ == "__main__":
    run()
