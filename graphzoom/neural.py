"""What every model on torch shares: the device, the threads, and sparse matrices with a gradient.

Importing this module imports torch, so do that only after `require_extra("torch", ...)`.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphzoom.errors import InputError
from graphzoom.parallel import thread_count

# OpenMP's threads spin for milliseconds between operations. If another program holds a core, each of our
# many small steps then waits out a time slice, and training is 50 times slower. This is read once, on import.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")

import torch
from torch.nn.functional import embedding_bag


def pick_device(name: str) -> torch.device:
    """The device that a setting names. "auto" is CUDA where there is one, and else the CPU."""
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(0, device=str(name)).device
    except (RuntimeError, AssertionError, ImportError) as error:  # what torch raises depends on its build
        reason = str(error).partition("\n")[0]
        raise InputError(f"device={name!r} is not available; try 'auto' or 'cpu' ({reason:.200})") from None


@contextmanager
def torch_threads() -> Iterator[None]:
    """Give torch our thread count for a while."""
    before = torch.get_num_threads()
    torch.set_num_threads(thread_count())
    try:
        yield
    finally:
        torch.set_num_threads(before)


def glorot(rows: int, columns: int, rng: np.random.Generator) -> torch.nn.Parameter:
    """Glorot-uniform weights, drawn from `rng` so that torch's global generator is left alone."""
    values = (2 * rng.random((rows, columns), np.float32) - 1) * np.float32(np.sqrt(6 / (rows + columns)))
    return torch.nn.Parameter(torch.from_numpy(values))


def constant(size: int, value: float = 0.0) -> torch.nn.Parameter:
    """A vector of weights that all start at `value`."""
    return torch.nn.Parameter(torch.full((size,), value, dtype=torch.float32))


class Sparse:
    """A fixed CSR matrix on a device. `matrix @ block` passes gradients to the block.

    The product is `embedding_bag`, which torch has tuned on every device. On the CPU it shares torch's
    threads, which would otherwise spin beside ours.
    """

    def __init__(self, matrix: sp.csr_array, device: torch.device) -> None:
        self.matrix, self.device, self.shape = matrix, device, matrix.shape
        arrays = (matrix.indptr, matrix.indices, matrix.data.astype(np.float32, copy=False))
        self.indptr, self.indices, self.data = (torch.from_numpy(array).to(device) for array in arrays)

    @cached_property
    def transposed(self) -> "Sparse":
        return Sparse(self.matrix.T.tocsr(), self.device)

    def __matmul__(self, block: torch.Tensor) -> torch.Tensor:
        return _Product.apply(block, self)

    def maxima(self, block: torch.Tensor) -> torch.Tensor:
        """For each row, the element-wise maximum over the rows of `block` that it lists, or 0 for none."""
        return embedding_bag(self.indices, block, self.indptr, mode="max", include_last_offset=True)


class _Product(torch.autograd.Function):
    """The gradient is a product with the transpose: faster than torch's scatter, and free of atomics."""

    @staticmethod
    def forward(context: Any, block: torch.Tensor, matrix: Sparse) -> torch.Tensor:
        context.matrix = matrix
        arguments = (matrix.indices, block.detach().contiguous(), matrix.indptr)
        return embedding_bag(*arguments, mode="sum", per_sample_weights=matrix.data, include_last_offset=True)

    @staticmethod
    def backward(context: Any, slope: torch.Tensor) -> tuple[torch.Tensor, None]:
        return context.matrix.transposed @ slope, None
