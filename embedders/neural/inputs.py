"""Features as a network's first layer sees them."""

import math

import numpy as np
import torch

from embedders.neural.projection import project
from graphzoom.linalg import Matrix, dense
from graphzoom.runtime import cached_property
from graphzoom.runtime.neural import Sparse

_DENSE = 0.25  # from this share of non-zeros, a dense matrix is both smaller and faster

# Weights on features start at this share of Glorot's scale. What training leaves of the random start
# passes the features' noise on to the vectors.
INITIAL_SCALE = 0.5


class Inputs:
    """Scaled features less a `shift`, held on the host. `rows` makes a batch for a device.

    Sparse features stay sparse: their shift is subtracted after the first product.
    """

    def __init__(self, matrix: Matrix, shift: np.ndarray | None = None) -> None:
        values = matrix if isinstance(matrix, np.ndarray) else matrix.data
        if np.count_nonzero(values) > _DENSE * math.prod(matrix.shape):
            matrix, shift = dense(matrix) if shift is None else dense(matrix) - shift, None
        self.matrix, self.shift = matrix, shift

    def rows(self, rows: np.ndarray | None, device: torch.device) -> "Batch":
        """These rows, or all."""
        return Batch(self, np.arange(self.matrix.shape[0]) if rows is None else rows, device)


class Batch:
    """Feature rows that can be multiplied by weights on a device."""

    def __init__(self, inputs: Inputs, rows: np.ndarray, device: torch.device) -> None:
        self.inputs, self.rows, self.device = inputs, rows.astype(np.int32, copy=False), device
        self.shift = None if inputs.shift is None else torch.from_numpy(inputs.shift).to(device)

    def __getitem__(self, part: slice) -> "Batch":
        return Batch(self.inputs, self.rows[part], self.device)

    @cached_property
    def _moved(self) -> torch.Tensor | Sparse:
        matrix = self.inputs.matrix[self.rows]
        full = isinstance(matrix, np.ndarray)
        return torch.from_numpy(matrix).to(self.device) if full else Sparse(matrix, self.device)

    def __matmul__(self, weights: torch.Tensor) -> torch.Tensor:
        offset = weights.new_zeros(weights.shape[1]) if self.shift is None else -self.shift @ weights
        if self.device.type == "cpu" and not isinstance(self.inputs.matrix, np.ndarray):
            return project(self.inputs.matrix, self.rows, weights, offset)
        return self._moved @ weights if self.shift is None else self._moved @ weights + offset
