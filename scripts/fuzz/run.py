"""Feed damaged files to everything that reads one. Anything but a result or an InputError is a fault.

python scripts/fuzz/run.py [SUITE...] [--seconds 60] [--only TEXT...] [--seed 0] [--keep FOLDER]

A suite is a module beside this one whose `targets(folder)` writes intact files or folders there, and returns
{name: (path, the function that reads it, and optionally its own `damaged`)}. Each target runs in a process of
its own, under a memory cap and with an alarm for each case, so a crash, a hang and a huge allocation are
faults too (Linux only).
"""

import argparse
import multiprocessing
import random
import re
import resource
import shutil
import signal
import tempfile
import time
import traceback
import warnings
from importlib import import_module
from itertools import count
from pathlib import Path

from damage import damaged

from graphzoom import InputError

SUITES = ["readers", "saved"]
EXTRA_BYTES = 3 << 30
TIMEOUT = 20  # seconds for one case, which may have to compile a kernel


def copy(source, target):
    shutil.rmtree(target, ignore_errors=True)
    (shutil.copytree if source.is_dir() else shutil.copyfile)(source, target)


def try_cases(intact, read, damage, case, tried, seconds, given):
    """Read damaged copies of `intact` at `case`. Keep the first file of each kind of fault."""
    read(intact)
    used = int(re.search(r"VmSize:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024
    resource.setrlimit(resource.RLIMIT_AS, (used + EXTRA_BYTES,) * 2)
    stop, seen = time.monotonic() + seconds, set()
    for number in count(1):
        tried.value = number
        rng = random.Random(f"{given.seed} {number}")
        copy(intact, case)
        files = sorted(filter(Path.is_file, case.rglob("*"))) if case.is_dir() else [case]
        victim = rng.choice(files)
        victim.write_bytes(damage(victim.read_bytes(), rng))
        signal.alarm(TIMEOUT)  # ends the process, since compiled code would not heed a handler
        try:
            read(case)
        except InputError:
            pass
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            if (kind := f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}") not in seen:
                seen.add(kind)
                keep(case, number, f"{kind}: {error!s:.200}", given)
        if time.monotonic() > stop:
            raise SystemExit(bool(seen))


def keep(case, number, fault, given):
    kept = given.keep / f"{given.seed}-{number}-{case.name}"
    kept.parent.mkdir(parents=True, exist_ok=True)
    copy(case, kept)
    print(f"FAULT {kept}: {fault}", flush=True)


def fuzz(name, seconds, given, intact, read, damage=damaged):
    """Return whether the target was free of faults. A crash ends its cases."""
    context = multiprocessing.get_context("fork")
    with tempfile.TemporaryDirectory() as folder:
        case, tried = Path(folder) / intact.name, context.RawValue("q", 0)
        process = context.Process(target=try_cases, args=(intact, read, damage, case, tried, seconds, given))
        process.start()
        process.join()
        if process.exitcode < 0:
            keep(case, tried.value, f"ended by {signal.Signals(-process.exitcode).name}", given)
    print(f"{name}: {tried.value:,} cases", flush=True)
    return not process.exitcode


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suites", nargs="*", help=f"{', '.join(SUITES)}; all by default")
    parser.add_argument("--seconds", type=float, default=60, help="shared evenly among the targets")
    parser.add_argument("--only", nargs="+", metavar="TEXT", help="targets with one of these in their name")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, default=Path("build/faults"), help="where faulty cases go")
    given, targets = parser.parse_args(), {}
    if unknown := set(given.suites) - set(SUITES):
        parser.error(f"no suite named {', '.join(unknown)}")
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        for suite in given.suites or SUITES:
            targets |= import_module(suite).targets(Path(tempfile.mkdtemp(dir=folder)))
        names = [name for name in targets if any(text in name for text in given.only or [""])]
        for intact, read, *_ in map(targets.get, names):
            read(intact)  # so that each process starts with its imports done
        passed = [fuzz(name, given.seconds / len(names), given, *targets[name]) for name in names]
    raise SystemExit(not all(passed))


if __name__ == "__main__":
    main()
