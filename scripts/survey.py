"""Time every public call and command beside its peer, on awkward graphs. The worst ratios come last.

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

import surveys
from measure import row, table, timed
from surveys.samples import SIZES, Sample

SUITES = sorted({module.name for module in pkgutil.iter_modules(surveys.__path__)} - {"samples"})


def first_and_warm(call):
    first = timed(call)[1]
    repeats = 0 if first > 3 else 1 if first > 0.3 else 3
    return first, min([first, *(timed(call)[1] for _ in range(repeats))])


def measured(suite, size, only):
    """Print a row per case, and return (ratio, name) for those with a peer."""
    warnings.simplefilter("ignore")
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        for case in import_module(f"surveys.{suite}").cases(Sample(size), Path(folder)):
            if only and not any(text in case.name for text in only):
                continue
            ours, theirs = case.prepare()
            (first, warm), cells = first_and_warm(ours), ["", "", ""]
            if theirs:
                peer = first_and_warm(theirs)[1]
                cells = [case.peer, f"{peer:.3g}", f"{peer / warm:.2f}"]
                ratios.append((peer / warm, f"{case.name}, {size}"))
            row(case.name, size, f"{first:.3g}", f"{warm:.3g}", *cells)
    return ratios


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suites", nargs="*", help=f"{', '.join(SUITES)}; all by default")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--only", nargs="+", metavar="TEXT", help="cases with one of these in their name")
    given, ratios = parser.parse_args(), []
    if unknown := set(given.suites) - set(SUITES):
        parser.error(f"no suite named {', '.join(unknown)}")
    for suite in given.suites or SUITES:
        table(f"{suite}, in seconds", "call", "size", "first", "warm", "peer", "peer, warm", "ratio")
        for size in given.sizes:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                ratios += pool.submit(measured, suite, size, given.only).result()
    table(f"Of {len(ratios)} cases with a peer, those under 1.5×", "call", "ratio")
    for ratio, name in sorted(ratios, reverse=True):
        if ratio < 1.5:
            row(name, f"{ratio:.2f}")


if __name__ == "__main__":
    main()
