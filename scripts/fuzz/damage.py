"""Ways to damage the bytes of a file."""

import gzip
import io
import re
import zipfile

import numpy as np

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
    """Checksums stop most blind damage at once, so most of it is done inside the wrapping."""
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
