"""Time every public call and command beside its peer, on awkward graphs. A summary comes last.

python scripts/survey.py [SUITE...] [--sizes tiny medium large] [--only TEXT...]

Each suite and size runs in a fresh process. "First" is a call's first time there, with whatever it imports
and loads; "warm" is its best later time. A call of over 3 seconds runs once. Run nothing else meanwhile.
"""

import argparse
import multiprocessing
import pkgutil
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path
from statistics import median

import surveys
from measure import row, table, timed
from surveys.samples import SIZES, Sample

SUITES = sorted({module.name for module in pkgutil.iter_modules(surveys.__path__)} - {"samples"})


def first_and_warm(call):
    first = timed(call)[1]
    repeats = 0 if first > 3 else 1 if first > 0.3 else 3
    return first, min([first, *(timed(call)[1] for _ in range(repeats))])


def measured(suite, size, only):
    """Print a row per case, and return (name, seconds, the peer's seconds) for those with a peer."""
    warnings.simplefilter("ignore")
    duels = []
    with tempfile.TemporaryDirectory() as folder:
        for case in import_module(f"surveys.{suite}").cases(Sample(size), Path(folder)):
            if only and not any(text in case.name for text in only):
                continue
            ours, theirs = case.prepare()
            (first, warm), cells = first_and_warm(ours), ["", "", ""]
            if theirs:
                peer = first_and_warm(theirs)[1]
                cells = [case.peer, f"{peer:.3g}", f"{peer / warm:.2f}"]
                duels.append((case.name, warm, peer))
            row(case.name, size, f"{first:.3g}", f"{warm:.3g}", *cells)
    return duels


def summarize(duels):
    """`duels` has the results of `measured` for each suite and size."""
    headings = ("with a peer", "no slower", "median ratio", "most time lost", "seconds", "peer")
    table("Warm, beside the peers", "suite", "size", *headings)
    for key, found in duels.items():
        if found:
            ratios = [theirs / ours for _, ours, theirs in found]
            name, ours, theirs = max(found, key=lambda duel: duel[1] - duel[2])
            worst = (name, f"{ours:.3g}", f"{theirs:.3g}") if ours > theirs else ("", "", "")
            row(*key, len(found), sum(ratio >= 1 for ratio in ratios), f"{median(ratios):.2f}", *worst)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suites", nargs="*", help=f"{', '.join(SUITES)}; all by default")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--only", nargs="+", metavar="TEXT", help="cases with one of these in their name")
    given, duels = parser.parse_args(), {}
    if unknown := set(given.suites) - set(SUITES):
        parser.error(f"no suite named {', '.join(unknown)}")
    for suite in given.suites or SUITES:
        table(f"{suite}, in seconds", "call", "size", "first", "warm", "peer", "peer, warm", "ratio")
        for size in given.sizes:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                duels[suite, size] = pool.submit(measured, suite, size, given.only).result()
    summarize(duels)


if __name__ == "__main__":
    main()
