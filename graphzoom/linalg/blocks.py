"""Operations on tall dense blocks. Our pool runs the row blocks, and BLAS is held to one thread."""

import numpy as np

from graphzoom.linalg.matrices import Matrix
from graphzoom.linalg.sparse import empty_block, product
from graphzoom.runtime import (
    below,
    draw,
    even_blocks,
    kernel,
    kernel_seed,
    read_rows,
    stream,
    vector_kernel,
    write_rows,
)


def row_blocks(block: np.ndarray) -> list[slice]:
    """Cut the rows into pieces that stay in cache from one step to the next."""
    return even_blocks(len(block), 1024)


def _cell_blocks(block: np.ndarray) -> list[slice]:
    """Pieces of about a megabyte at any width, for work on single entries."""
    return even_blocks(len(block), (1 << 18) // block.shape[1] + 1)


def padded(block: np.ndarray) -> np.ndarray:
    """A copy with zero columns up to a multiple of 8. The sparse product does odd columns one by one."""
    return np.pad(block, ((0, 0), (0, -block.shape[1] % 8)))


def widened(block: np.ndarray, width: int) -> np.ndarray:
    """The block in float32 and C order, with zero columns up to `width`. It is copied only if it must be."""
    if block.shape[1] == width:
        return np.ascontiguousarray(block, np.float32)
    result = np.zeros((len(block), width), np.float32)
    result[:, : block.shape[1]] = block
    return result


def gram(block: np.ndarray, other: np.ndarray | None = None) -> np.ndarray:
    """Return `block.T @ other`, or `block.T @ block`, in float64: (n, e) and (n, k) give (e, k)."""
    right = block if other is None else other
    # Few pieces, since each leaves a partial sum.
    pieces = even_blocks(len(block), max(min(len(block) // 32, 1 << 16), 8 * block.shape[1], 1024))
    parts = read_rows(lambda rows: block[rows].T @ right[rows], pieces, block)
    return sum(parts, np.zeros((block.shape[1], right.shape[1])))


def times(block: np.ndarray, small: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """Return `block @ small` in float32: (n, e) times (e, k) gives (n, k). `out` may be `block` itself."""
    small = np.ascontiguousarray(small, np.float32)
    result = empty_block(len(block), small.shape[1]) if out is None else out
    write_rows(
        lambda rows, part: np.matmul(block[rows], small, out=part), row_blocks(block), result, blas=True
    )
    return result


def unit_rows(block: np.ndarray) -> np.ndarray:
    """Scale the rows of a float32 block to length 1, in place. Zero rows stay zero."""
    origin = np.zeros(block.shape[1], np.float32)
    write_rows(lambda rows, part: shift_to_unit(part, origin), _cell_blocks(block), block, update=True)
    return block


def add_scaled(block: np.ndarray, other: np.ndarray, scale: float) -> np.ndarray:
    """Add `scale * other` to `block`, in place and without a temporary of their size."""

    def add(rows: slice, part: np.ndarray) -> None:
        part += np.float32(scale) * other[rows]

    write_rows(add, _cell_blocks(block), block, update=True)
    return block


def all_finite(block: np.ndarray) -> bool:
    """Whether no entry is NaN or infinite."""
    return all(
        read_rows(lambda rows: np.isfinite(block[rows]).all(), even_blocks(len(block), 1 << 14), block)
    )


def random_block(rows: int | np.ndarray, width: int, rng: np.random.Generator) -> np.ndarray:
    """A float32 block, uniform on [−1, 1]. `rows` is their number, or an int64 key that fixes each."""
    keys, seed = rows if isinstance(rows, np.ndarray) else np.arange(rows), kernel_seed(rng)
    block, pieces = empty_block(len(keys), width), even_blocks(len(keys), (1 << 17) // width + 1)
    write_rows(lambda at, part: _fill(np.array(keys[at]), part, seed), pieces, block)
    return block


def random_rows(keys: np.ndarray, width: int, seed: int) -> np.ndarray:
    """The same for a few rows, within a task."""
    block = np.empty((len(keys), width), np.float32)
    _fill(np.array(keys), block, seed)
    return block


def shift_to_unit(block: np.ndarray, center: np.ndarray) -> None:
    """Subtract `center` from each row that is not zero, and scale it to length 1."""
    shift_and_scale(block, center, 1.0, 0.0)


@vector_kernel
def shift_and_scale(block: np.ndarray, center: np.ndarray, share: float, floor: float) -> None:
    """Subtract `center` from each row that is not zero, and divide it by √(share · its length² + floor)."""
    for u in range(len(block)):
        before, after = 0.0, 0.0
        for j in range(len(center)):
            before += np.float64(block[u, j]) ** 2
            after += np.float64(block[u, j] - center[j]) ** 2
        after = share * after + floor
        if before > 0 and after > 1e-70:  # below this the inverse length does not fit in 32 bits
            scale = np.float32(1 / np.sqrt(after))
            for j in range(len(center)):
                block[u, j] = (block[u, j] - center[j]) * scale


@kernel
def _fill(keys: np.ndarray, block: np.ndarray, seed: int) -> None:
    for u in range(len(block)):
        state = stream(seed, keys[u])
        for j in range(block.shape[1]):
            state, bits = draw(state)
            block[u, j] = np.float32(below(bits, 1 << 24)) * np.float32(2.0**-23) - np.float32(1)


def multiply(matrix: Matrix, block: np.ndarray) -> np.ndarray:
    """`matrix @ block` in float32, with the same bits at any thread count."""
    if isinstance(matrix, np.ndarray):
        return times(matrix, block)
    width = block.shape[1]
    if width % 8 <= 1:
        return product(matrix, block)
    return np.ascontiguousarray(product(matrix, padded(block))[:, :width])
