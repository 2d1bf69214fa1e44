"""Polynomials of a normalised adjacency N, applied to a dense block. No power of N is ever formed."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Graph
from graphzoom.errors import InputError, check_choice
from graphzoom.linalg import Filter, Quantized, add_scaled, empty_block, normalized, padded, product
from graphzoom.runtime import allocate

# The r of N = D^(r − 1) · A · D^(−r).
NORMALIZATIONS = {"sym": 0.5, "row": 0.0, "col": 1.0}


def transition(graph: Graph, normalization: str = "sym", loops: float = 0.0) -> sp.csr_array:
    """Return D^(−½)AD^(−½) ("sym"), D⁻¹A ("row") or AD⁻¹ ("col"), after adding self-loops to A."""
    check_choice("normalization", normalization, NORMALIZATIONS)
    right = NORMALIZATIONS[normalization]
    return normalized(graph.weights, graph.degrees, loops, 1 - right, right)


def hops(operator: sp.csr_array, block: np.ndarray, steps: int) -> Iterator[np.ndarray]:
    """Yield X, NX, …, N^steps · X. All but X share two buffers, so copy what is to be kept."""
    yield block
    buffer = None
    for step in range(steps):
        block, buffer = product(operator, block, buffer), block if step else None
        yield block


def hop_stack(
    operators: Sequence[sp.csr_array], block: np.ndarray, steps: int, rows: np.ndarray | None = None
) -> np.ndarray:
    """Return the `hops` of each operator, for `rows` or all: (operators, steps + 1, rows, width).

    Past the memory budget, the stack is on disk.
    """
    width = block.shape[1]
    stack = allocate((len(operators), steps + 1, len(block if rows is None else rows), width))
    block, at = _widened(block), slice(None) if rows is None else rows
    last_on_rows = rows is not None and steps > 0 and 2 * len(rows) < len(block)
    for part, operator in zip(stack, operators, strict=True):
        for step, hop in enumerate(hops(operator, block, steps - last_on_rows)):
            part[step] = hop[at, :width]
        if last_on_rows:  # no later step needs the other rows of the last
            part[-1] = product(operator[rows], hop)[:, :width]
    return stack


def _widened(block: np.ndarray) -> np.ndarray:
    """The block at a width that the sparse product is fast for."""
    return padded(block) if block.shape[1] % 8 > 1 else block


def polynomial(operator: sp.csr_array, block: np.ndarray, coefficients: Sequence[float]) -> np.ndarray:
    """Return Σ coefficients[k] · N^k · X as a new block, by Horner's rule."""
    width = block.shape[1]
    block = _widened(block)
    result, buffer = np.multiply(block, np.float32(coefficients[-1]), out=empty_block(*block.shape)), None
    for coefficient in coefficients[-2::-1]:
        result, buffer = product(operator, result, buffer), result
        if coefficient:
            add_scaled(result, block, coefficient)
    return np.ascontiguousarray(result[:, :width])


def unit_columns(n: int, rows: Sequence[int] | np.ndarray) -> np.ndarray:
    """The columns `rows` of the identity (n, n). Propagating them gives those columns of the filter."""
    block = np.zeros((n, len(rows)), np.float32)
    block[rows, np.arange(len(rows))] = 1
    return block


def pagerank_coefficients(alpha: float, steps: int) -> list[float]:
    """The polynomial of `steps` power iterations Z ← (1 − α)NZ + αX from Z = X. α is the restart."""
    return [alpha * (1 - alpha) ** step for step in range(steps)] + [(1 - alpha) ** steps]


def exact_pagerank(operator: sp.csr_array, block: np.ndarray, alpha: float) -> np.ndarray:
    """Return α(I − (1 − α)N)⁻¹ · X to the precision of float32, for N of spectral radius at most 1."""
    steps = 0 if alpha == 1 else int(np.log(1e-8) / np.log1p(-alpha)) + 1
    with np.errstate(over="ignore", invalid="ignore"):
        result = polynomial(operator, block, pagerank_coefficients(alpha, steps))
    if not np.isfinite(result).all():
        raise InputError("PageRank diverges on this propagation matrix; normalise it first")
    return result


def sum_of_hops(
    operator: Filter,
    own: Quantized,
    steps: int,
    alpha: float,
    then: Callable[[np.ndarray, slice], np.ndarray] = lambda piece, rows: piece,
) -> Quantized:
    """Return αX + (1 − α)/K · Σ_(k=1…K) N^k·X in 8 bits: S²GC's filter (Zhu and Koniusz, ICLR 2021).

    `then` is applied to each piece of the result before it is stored.
    """
    each, wide = np.float32((1 - alpha) / max(steps, 1)), own.padded()

    def add_own(piece: np.ndarray, rows: slice) -> np.ndarray:
        return np.add(piece, wide[rows], out=piece)

    def finish(piece: np.ndarray, rows: slice) -> np.ndarray:
        return then(each * piece + np.float32(alpha) * own[rows], rows)

    total, buffers = own, [Quantized(*own.shape) for _ in range(min(steps, 2))]
    for step in range(1, steps + 1):  # Horner's rule
        out, last = buffers[step % len(buffers)], step == steps
        total = operator.into(out, total if last else total.padded(), finish if last else add_own)
    return total
