"""What the benchmarks share: timing a call, running it in a process of its own, and printing tables.

If GRAPHZOOM_PEER names the Python of an environment with another release of GraphZoom, the suites that time
GraphZoom time that release too. It must be the same version of Python, and have the `dev` extra.

Memory figures need Linux.
"""

import argparse
import inspect
import os
import pickle
import platform
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from statistics import median
from typing import NamedTuple

import cloudpickle


class Run(NamedTuple):
    result: object
    seconds: float
    peak_gb: float  # the whole process's resident size, input and interpreter included


def timed(call):
    """Return the result and the wall seconds."""
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def median_seconds(calls, repeats):
    """The median seconds of each call. They alternate, so that a slow minute hits all alike."""
    rounds = [[timed(call)[1] for call in calls] for _ in range(repeats)]
    return [median(times) for times in zip(*rounds, strict=True)]


def memory_gb(field):
    """A size in /proc/self/status, such as VmRSS."""
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e9


def measured(call):
    """Run the call once, with the peak of memory during it."""
    Path("/proc/self/clear_refs").write_text("5")  # forgets the earlier peak
    return Run(*timed(call), memory_gb("VmHWM"))


@contextmanager
def watched():
    """Yield a dict that gets the block's seconds and its peak GB, anonymous and mapped, sampled at 50 Hz."""
    done, start, fields = threading.Event(), time.perf_counter(), {"peak": "RssAnon", "mapped": "RssFile"}
    found = {name + when: memory_gb(field) for name, field in fields.items() for when in ("", " at start")}

    def watch():
        while not done.wait(0.02):
            found.update({name: max(found[name], memory_gb(field)) for name, field in fields.items()})

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield found
    finally:
        done.set()
        found["seconds"] = time.perf_counter() - start


@cache
def releases():
    """The Python of each release to time, by its title. This checkout comes first."""
    found = {"GraphZoom": sys.executable}
    if python := os.environ.get("GRAPHZOOM_PEER"):
        found["release " + in_process(partial(version, "graphzoom"), python)] = python
    return found


def in_process(call, python=sys.executable, **environment):
    """Return what the call returns in a fresh process."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "message"
        with path.open("wb") as file:
            cloudpickle.dump(call, file)
        subprocess.run([python, __file__, path], check=True, env=os.environ | environment)
        with path.open("rb") as file:
            return pickle.load(file)


def isolated(method, small, large, python=sys.executable):
    """Measure `method(*large)()` in a fresh process, after `method(*small)()` has loaded what it needs.

    A call of under 3 seconds is timed three times, and the median counts.
    """

    def run():
        method(*small)()
        first = measured(call := method(*large))
        later = [timed(call)[1] for _ in range(2 if first.seconds < 3 else 0)]
        return first.result, median([first.seconds, *later]), first.peak_gb

    return Run(*in_process(run, python))


def command(folder, *arguments, **environment):
    """Run a program in the folder, and show what it printed only if it fails."""
    done = subprocess.run(arguments, cwd=folder, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)


def table(title, *headings):
    """Begin a Markdown table."""
    print(f"\n{title} ({os.cpu_count()} cores, {platform.machine()})\n")
    row(*headings)
    row(*["---"] * len(headings))


def row(*cells):
    texts = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def run_suites(description, suites):
    """Run the functions named on the command line, or all. Their parameters are the options."""
    by_name = {suite.__name__: suite for suite in suites}
    parameters = {name: inspect.signature(suite).parameters for name, suite in by_name.items()}
    parser = argparse.ArgumentParser(
        description=description,
        epilog="\n".join(f"{name:12}{suite.__doc__.splitlines()[0]}" for name, suite in by_name.items()),
        formatter_class=argparse.RawTextHelpFormatter,
        argument_default=argparse.SUPPRESS,
    )
    parser.add_argument("suites", nargs="*", default=[], help="all by default")
    for name, default in {
        key: each.default for own in parameters.values() for key, each in own.items()
    }.items():
        if isinstance(default, bool):
            parser.add_argument(f"--{name}", action="store_true")
        elif isinstance(default, tuple | list):
            parser.add_argument(f"--{name}", nargs="+", type=type(default[0]))
        else:
            parser.add_argument(f"--{name}", type=type(default))
    options = vars(parser.parse_args())
    names = options.pop("suites") or by_name
    if unknown := set(names) - set(by_name):
        parser.error(f"no suite named {', '.join(unknown)}")
    if unused := set(options).difference(*map(parameters.get, names)):
        parser.error(f"none of these suites takes --{unused.pop()}")
    for name in names:
        by_name[name](**{key: value for key, value in options.items() if key in parameters[name]})


if __name__ == "__main__":  # the other end of `in_process`
    with Path(sys.argv[1]).open("rb") as message:
        result = pickle.load(message)()
    with Path(sys.argv[1]).open("wb") as message:
        cloudpickle.dump(result, message)
