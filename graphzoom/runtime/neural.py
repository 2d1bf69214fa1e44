"""What every model on torch shares: the device, the threads, and sparse matrices with a gradient.

Importing this module imports torch, so do that only after `require_extra("torch", ...)`.
"""

import copy
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from threadpoolctl import ThreadpoolController
from torch.nn.functional import embedding_bag
from torch.optim.adam import adam

from graphzoom.errors import InputError
from graphzoom.runtime.locks import ForkSafeLock, at_fork, cached_property
from graphzoom.runtime.parallel import thread_count
from graphzoom.runtime.workspace import current

_GNU_OPENMP = ThreadpoolController().select(prefix="libgomp")
_setting_threads = ForkSafeLock()
_ADAM: dict[str, Any] = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8}
_ADAM |= {"amsgrad": False, "maximize": False, "fused": True}


def pick_device(name: str) -> torch.device:
    """The device that a setting names. "auto" is that of `resources`, or CUDA if there is any, or the CPU."""
    if name == "auto":
        # Unlike `is_available`, the count does not start CUDA, which would break a later fork.
        return current().device or torch.device("cuda" if torch.cuda.device_count() else "cpu")
    try:
        return torch.empty(0, device=str(name)).device
    except (RuntimeError, AssertionError, ImportError) as error:  # what torch raises depends on its build
        reason = str(error).partition("\n")[0]
        raise InputError(f"device={name!r} is not available; try 'auto' or 'cpu' ({reason:.200})") from None


@contextmanager
def torch_threads() -> Iterator[None]:
    """Give torch our thread count for a while, and gradients, whatever the caller has switched off.

    A full GPU becomes an error that says what to do.
    """
    with ThreadPoolExecutor(1) as other_thread, torch.inference_mode(False), torch.enable_grad():
        with _setting_threads():
            before = torch.get_num_threads()
            torch.set_num_threads(thread_count())
            # The count is this thread's own, but new threads would inherit the last one that was set.
            other_thread.submit(torch.set_num_threads, before).result()
            other_thread.submit(_start_idle_team).result()
        try:
            yield
        except torch.OutOfMemoryError as error:
            reason = str(error).partition(". ")[0]
            raise InputError(f"the GPU is out of memory; use device='cpu' (--device cpu). {reason}") from None
        finally:
            torch.set_num_threads(before)


def _start_idle_team() -> None:
    """Keep OpenMP from spinning, for as long as the calling thread lives.

    GNU OpenMP's threads spin for milliseconds between operations. If another program holds a core, each of
    our many small steps then waits out a time slice. The spin is cut to microseconds while there are more
    threads than cores (see GOMP_SPINCOUNT in its manual), and sleeping ones count.
    """
    torch.get_num_threads()  # its first call in a thread would undo the limit
    with _GNU_OPENMP.limit(limits=(os.cpu_count() or 1) + 1):
        torch.ones(1 << 16)


def _end_team() -> None:
    """A child that inherits a team of GNU OpenMP waits for ever for its threads. The next step starts one."""
    for library in _GNU_OPENMP.lib_controllers:
        getattr(library.dynlib, "omp_pause_resource_all", int)(1)  # from OpenMP 5.0 on


at_fork(before=_end_team)


def glorot(rows: int, columns: int, rng: np.random.Generator) -> torch.nn.Parameter:
    """Glorot-uniform weights, drawn from `rng` so that torch's global generator is left alone."""
    values = (2 * rng.random((rows, columns), np.float32) - 1) * np.float32(np.sqrt(6 / (rows + columns)))
    return torch.nn.Parameter(torch.from_numpy(values))


def constant(size: int, value: float = 0.0) -> torch.nn.Parameter:
    """A vector of weights that all start at `value`."""
    return torch.nn.Parameter(torch.full((size,), value, dtype=torch.float32))


class Adam:
    """Torch's fused Adam. Its own class would first import torch's compiler, which takes 0.8 s.

    The L2 `decay` acts on `decayed`, or on all weights.
    """

    def __init__(
        self, network: torch.nn.Module, rate: float, decay: float = 0.0, decayed: torch.Tensor | None = None
    ) -> None:
        self.network, self.rate = network, rate
        self.groups: dict[float, list[tuple[torch.Tensor, ...]]] = {}
        for weights in network.parameters():
            state = (torch.zeros_like(weights), torch.zeros_like(weights), weights.new_zeros(()))
            own = decay if decayed is None or weights is decayed else 0.0
            self.groups.setdefault(own, []).append((weights, *state))

    def step(self, loss: torch.Tensor) -> None:
        """Move the weights down the gradient of `loss`."""
        loss.backward()
        for decay, group in self.groups.items():
            if active := [
                (state[0], state[0].grad, *state[1:]) for state in group if state[0].grad is not None
            ]:
                weights, grads, means, squares, steps = map(list, zip(*active, strict=True))
                with torch.no_grad():
                    adam(weights, grads, means, squares, [], steps, lr=self.rate, weight_decay=decay, **_ADAM)
        self.network.zero_grad()


class Sparse:
    """A fixed CSR matrix on a device. `matrix @ block` passes gradients to the block.

    The product is `embedding_bag`, which torch has tuned on every device. On the CPU it shares torch's
    threads, which would otherwise spin beside ours.
    """

    _original: "Sparse | None" = None

    def __init__(self, matrix: sp.csr_array, device: torch.device) -> None:
        self.matrix, self.device, self.shape = matrix, device, matrix.shape
        arrays = (matrix.indptr, matrix.indices, matrix.data.astype(np.float32, copy=False))
        self.indptr, self.indices, self.data = (torch.from_numpy(array).to(device) for array in arrays)

    @cached_property
    def transposed(self) -> "Sparse":
        if self._original is None:
            return Sparse(self.matrix.T.tocsr(), self.device)
        pattern, order = self._original._transposed_pattern
        return pattern.with_data(self.data.index_select(0, order))

    @cached_property
    def _transposed_pattern(self) -> tuple["Sparse", torch.Tensor]:
        """The pattern of the transpose, and where each of its entries comes from."""
        matrix = self.matrix
        sources = sp.csr_array(
            (np.arange(matrix.nnz, dtype=matrix.indptr.dtype), matrix.indices, matrix.indptr), self.shape
        ).T.tocsr()
        return Sparse(sources, self.device), torch.from_numpy(sources.data).to(self.device)

    def with_data(self, data: torch.Tensor) -> "Sparse":
        """This pattern with other values. All such copies share the work of transposing it."""
        other = copy.copy(self)
        vars(other).pop("transposed", None)
        other.data, other._original = data, self._original or self
        return other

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
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
        return context.matrix.transposed @ gradient, None
