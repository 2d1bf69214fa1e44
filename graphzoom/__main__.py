"""The `graphzoom` program, and `python -m graphzoom`."""

import atexit
import gc

from graphzoom.cli import main


def run() -> None:
    # What the imports make lives to the end. Searching it for garbage, again and again and then
    # at exit, would take a quarter of a short run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    main(prog_name="graphzoom")


if __name__ == "__main__":
    run()
