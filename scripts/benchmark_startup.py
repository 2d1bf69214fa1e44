"""Whole processes on small input, beside the imports that any such tool pays for. Median of five, in turns.

GRAPHZOOM_DATA=... .venv/bin/python scripts/benchmark_startup.py
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from measure import public_folder, row, table, timed


def main():
    program, cora = Path(sys.executable).with_name("graphzoom"), public_folder() / "data" / "cora.npz"
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"NUMBA_CACHE_DIR": folder}

        def seconds(*command):
            return timed(partial(subprocess.run, command, env=environment, check=True, capture_output=True))[
                1
            ]

        embed = (program, "embed", cora, "-o", Path(folder) / "vectors.npz")
        table("Start-up", "command", "seconds", "beside", "seconds", "ratio")
        row("`embed` of Cora, compiling its kernels", f"{seconds(*embed):.2f}", "", "", "")
        for title, command, imports in (
            ("`embed` of Cora, later", embed, "import numba, scipy.sparse, sklearn.base"),
            ("`--help`", (program, "--help"), "import numpy"),
        ):
            times = [(seconds(*command), seconds(sys.executable, "-c", imports)) for _ in range(5)]
            ours, theirs = np.median(times, axis=0)
            row(title, f"{ours:.2f}", f"`{imports}`", f"{theirs:.2f}", f"{ours / theirs:.2f}")


if __name__ == "__main__":
    main()
