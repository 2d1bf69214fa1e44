"""Time every public call and command beside its peer, on awkward graphs. A summary comes last.

Each group and size runs in a fresh process. "First" is a call's first time there, with whatever it imports
and loads, and "MB" is the memory that it then adds at its peak. "Warm" is its best later time. A call of over
3 seconds runs once. The sizes are tiny, medium, large and huge. `--only` picks the cases that have one of
its words in their name.
"""

import tempfile
import warnings
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from statistics import median

from measure import (
    command,
    in_process,
    measured,
    median_seconds,
    memory_gb,
    releases,
    row,
    run_suites,
    table,
    timed,
)
from protocol import data_file
from surveys.samples import Sample


def startup(repeats=5):
    """Whole processes on Cora, beside the imports that any such tool pays for."""
    table(
        f"Start-up: seconds, median of {repeats}",
        "release",
        "command",
        "seconds",
        "beside",
        "seconds",
        "ratio",
    )
    for release, python in releases().items():
        with tempfile.TemporaryDirectory() as folder:
            run, program = (
                partial(command, folder, NUMBA_CACHE_DIR=folder),
                Path(python).with_name("graphzoom"),
            )
            embed = partial(run, program, "embed", data_file("cora"), "-o", "vectors.npz")
            row(release, "`embed` of Cora, compiling its kernels", f"{timed(embed)[1]:.2f}", "", "", "")
            for title, call, imports in (
                ("`embed` of Cora, later", embed, "import numba, scipy.sparse, sklearn.base"),
                ("`--help`", partial(run, program, "--help"), "import numpy"),
            ):
                ours, theirs = median_seconds([call, partial(run, python, "-c", imports)], repeats)
                row(release, title, f"{ours:.2f}", f"`{imports}`", f"{theirs:.2f}", f"{ours / theirs:.2f}")


def first_and_warm(call):
    """Return the seconds of the first call, the MB that it adds, and the seconds of the best call."""
    before, (_, first, peak) = memory_gb("VmRSS"), measured(call)
    repeats = 0 if first > 3 else 1 if first > 0.3 else 3
    return first, 1000 * (peak - before), min([first, *(timed(call)[1] for _ in range(repeats))])


def time_cases(group, size, only, other_release):
    """Return {name: (first, MB, warm, the peer, its warm seconds or None)}."""
    warnings.simplefilter("ignore")
    # Another release lacks some of the calls, and leaves their cells empty.
    missing, found = (ImportError, AttributeError) if other_release else (), {}
    with tempfile.TemporaryDirectory() as folder:
        for case in import_module(f"surveys.{group}").cases(Sample(size), Path(folder)):
            if any(text in case.name for text in only):
                with suppress(*missing):
                    ours, theirs = case.prepare()
                    times = first_and_warm(ours)
                    peer = first_and_warm(theirs)[2] if theirs and not other_release else None
                    found[case.name] = *times, case.peer, peer
    return found


def calls(
    groups=("commands", "files", "heads", "results", "stages"), sizes=("tiny", "medium", "large"), only=("",)
):
    """Every command and public call, in `--groups` that are the modules of surveys/."""
    others, summary = [*releases().items()][1:], []
    for group in groups:
        headings = "call", "size", "first", "MB", "warm", "peer", "peer, warm", "ratio"
        table(f"{group}, in seconds", *headings, *(f"{title}, warm" for title, _ in others))
        for size in sizes:
            found, paired = in_process(partial(time_cases, group, size, only, False)), {}
            earlier = [
                in_process(partial(time_cases, group, size, only, True), python) for _, python in others
            ]
            for name, (first, megabytes, warm, peer, theirs) in found.items():
                cells = [peer, f"{theirs:.3g}", f"{theirs / warm:.2f}"] if theirs else ["", "", ""]
                cells += [f"{each[name][2]:.3g}" if name in each else "" for each in earlier]
                row(name, size, f"{first:.3g}", round(megabytes), f"{warm:.3g}", *cells)
                paired |= {name: (warm, theirs)} if theirs else {}
            summary += [(group, size, *summarize(paired))] if paired else []
    headings = "with a peer", "no slower", "median ratio", "most time lost", "seconds", "peer"
    table("Warm, beside the peers", "group", "size", *headings)
    for cells in summary:
        row(*cells)


def summarize(paired):
    """The cells of the summary, from {name: (our seconds, the peer's)}."""
    ratios = [theirs / ours for ours, theirs in paired.values()]
    name, (ours, theirs) = max(paired.items(), key=lambda item: item[1][0] - item[1][1])
    worst = (name, f"{ours:.3g}", f"{theirs:.3g}") if ours > theirs else ("", "", "")
    return len(paired), sum(ratio >= 1 for ratio in ratios), f"{median(ratios):.2f}", *worst


if __name__ == "__main__":
    run_suites(__doc__, [startup, calls])
