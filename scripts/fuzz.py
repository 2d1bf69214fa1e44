"""Feed damaged files to everything that reads one. Anything but a result or an InputError is a fault.

python scripts/fuzz.py [SUITE...] [--seconds 60] [--only TEXT...] [--seed 0] [--keep FOLDER]

A suite is a file fuzz_SUITE.py whose `targets(folder)` writes sound files or folders there, and returns
{name: (path, the function that reads it, and optionally its own `damaged`)}. Each target runs in a process of
its own, under a memory cap and with an alarm for each case, so a crash, a hang and a huge allocation are
faults too (Linux only).
"""

import argparse
import gzip
import io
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
import zipfile
from importlib import import_module
from itertools import count
from pathlib import Path

import numpy as np

from graphzoom import InputError

SUITES = sorted(path.stem.removeprefix("fuzz_") for path in Path(__file__).parent.glob("fuzz_*.py"))
SPARE_BYTES = 3 << 30
PATIENCE = 20  # seconds for one case, which may have to compile a kernel
NUMBERS = [0, 1, -1, 2, 7, 255, 65536, 2**31 - 1, 2**31, 10**10, 2**63 - 1, -(2**63), 10**30]
PIECES = [bytes([mark]) for mark in b"\n\r\t ,;|\"'#%*-.01[]{}()<>/=:&\\\0\xff"]
PIECES += [b"", b"NA", b"nan", b"1e999", b"null", b"true", b"[]", b"{}", b"node", b"total", "é−".encode()]


def damaged_bytes(data, rng):
    """A cut, a flipped bit, a lying number in binary or in text, a repeated stretch, or stray syntax."""
    at, length = rng.randrange(len(data) + 1), rng.choice([0, 0, 1, 1, 2, 8, 40])
    match rng.randrange(12):
        case 0:
            return data[:at]
        case 1 | 2:
            new, length = bytes(byte ^ 1 << rng.randrange(8) for byte in data[at : at + 1]), 1
        case 3 | 4:
            length = rng.choice([1, 2, 4, 4, 8])
            at, new = at - at % length, (rng.choice(NUMBERS) % 256**length).to_bytes(length, "little")
        case 5 | 6 | 7 if tokens := list(re.finditer(rng.choice([rb"\d+", rb'"[^"]*"|\w+']), data)):
            token = rng.choice(tokens)
            new = rng.choice([b"%d" % rng.choice(NUMBERS), rng.choice(tokens)[0], rng.choice(PIECES)])
            at, length = token.start(), len(token[0])
        case 8:
            new = data[rng.randrange(at + 1) : at] * rng.choice([1, 1, 50])
        case _:
            new = rng.choice(PIECES)
    return data[:at] + new + data[at + length :]


def damaged_array(data, rng):
    """A well-formed .npy file with another value, length, shape or type, or a header that lies."""
    array, file = np.load(io.BytesIO(data)), io.BytesIO()
    match rng.randrange(6):
        case 0 | 1 if array.size and array.dtype.kind in "iuf":
            values = [*NUMBERS[:-1], *[np.nan, np.inf, 1e-40] * (array.dtype.kind == "f")]
            array.flat[rng.randrange(array.size)] = np.array(rng.choice(values)).astype(array.dtype)
        case 2:
            array = rng.choice([array.ravel()[1:], array.ravel()[:0], array[None], array.T, array.ravel()])
        case 3 if array.dtype.kind in "biuf":
            array = array.astype(
                rng.choice(["?", "i1", "u1", "i4", ">i4", "u8", "f2", "f8", "c8", "U3", "S3", "m8[s]"])
            )
        case 4:
            shape = tuple(rng.choice([size, *NUMBERS]) for size in array.shape)
            header = {"descr": array.dtype.str, "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)
            return file.getvalue() + array.tobytes()
        case _:
            return damaged_bytes(data, rng)
    np.save(file, array)
    return file.getvalue()


def damaged(data, rng):
    """Checksums stop most blind damage at the door, so most of it is done inside the wrapping."""
    inside = rng.random() < 0.8
    if inside and data.startswith(b"\x1f\x8b"):
        return gzip.compress(damaged(gzip.decompress(data), rng), mtime=0)
    if inside and data.startswith(b"\x93NUMPY"):
        return damaged_array(data, rng)
    if inside and data.startswith(b"PK"):
        file = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file, "w") as new:
            victim = rng.choice(old.namelist())
            for name in old.namelist():
                if name != victim or rng.random() < 0.9:
                    new.writestr(name, damaged(old.read(name), rng) if name == victim else old.read(name))
        return file.getvalue()
    for _ in range(rng.choice([1, 1, 2, 4])):
        data = damaged_bytes(data, rng)
    return data


def copy(source, target):
    shutil.rmtree(target, ignore_errors=True)
    (shutil.copytree if source.is_dir() else shutil.copyfile)(source, target)


def try_cases(sound, read, damage, case, tried, seconds, given):
    """Read damaged copies of `sound` at `case`. Keep the first file of each kind of fault."""
    read(sound)
    used = int(re.search(r"VmSize:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024
    resource.setrlimit(resource.RLIMIT_AS, (used + SPARE_BYTES,) * 2)
    stop, seen = time.monotonic() + seconds, set()
    for number in count(1):
        tried.value = number
        rng = random.Random(f"{given.seed} {number}")
        copy(sound, case)
        files = sorted(filter(Path.is_file, case.rglob("*"))) if case.is_dir() else [case]
        victim = rng.choice(files)
        victim.write_bytes(damage(victim.read_bytes(), rng))
        signal.alarm(PATIENCE)  # ends the process, since compiled code would not heed a handler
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


def fuzz(name, seconds, given, sound, read, damage=damaged):
    """Return whether the target was free of faults. A crash ends its turn."""
    context = multiprocessing.get_context("fork")
    with tempfile.TemporaryDirectory() as folder:
        case, tried = Path(folder) / sound.name, context.RawValue("q", 0)
        process = context.Process(target=try_cases, args=(sound, read, damage, case, tried, seconds, given))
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
            targets |= import_module(f"fuzz_{suite}").targets(Path(tempfile.mkdtemp(dir=folder)))
        names = [name for name in targets if any(text in name for text in given.only or [""])]
        for sound, read, *_ in map(targets.get, names):
            read(sound)  # so that each process starts with its imports done
        sound = [fuzz(name, given.seconds / len(names), given, *targets[name]) for name in names]
    raise SystemExit(not all(sound))


if __name__ == "__main__":
    main()
