"""Features as a network's first layer sees them."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.sparse as sp
import torch

from embedders.neural.projection import project
from graphzoom.errors import InputError
from graphzoom.graph import Matrix, dense, with_data
from graphzoom.locks import cached_property
from graphzoom.neural import Sparse
from graphzoom.scaling import inverse, moments, normed

_DENSE = 0.25  # from this share of non-zeros, a dense matrix is both smaller and faster

# Weights on features start at this share of Glorot's scale. What training leaves of the random start
# passes the features' noise on to the vectors.
QUIET_START = 0.5


@dataclass
class Scaler:
    """A scaling that is learned on the training graph and then frozen.

    Rows are divided by their `norm`, if there is one, and then become (x − mean)·scale. Sparse features stay
    sparse: their mean is subtracted after the first product.
    """

    norm: int | None
    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def fit(cls, features: Matrix, counts: bool, center: bool) -> tuple[Self, "Inputs"]:
        """Return the scaling of these features, and the features so scaled.

        Counts get rows of length 1, and are centred if `center`. Other features are standardised.
        """
        scaler = cls(2 if counts else None, np.zeros(features.shape[1]), np.ones(features.shape[1]))
        rows = scaler._rows(features)
        if center or not counts:
            scaler.mean, deviations = moments(rows)
            scaler.scale = scaler.scale if counts else inverse(deviations)
        return scaler, scaler._scaled(rows)

    def __call__(self, features: Matrix | None) -> "Inputs":
        if features is None or features.shape[1] != len(self.mean):
            found = "none" if features is None else f"{features.shape[1]:,}"
            raise InputError(
                f"the encoder was trained on {len(self.mean):,} features, but this graph has {found}"
            )
        return self._scaled(self._rows(features))

    def _scaled(self, matrix: Matrix) -> "Inputs":
        if isinstance(matrix, np.ndarray):
            return Inputs(((matrix - self.mean) * self.scale).astype(np.float32))
        matrix = with_data(matrix, (matrix.data * self.scale[matrix.indices]).astype(np.float32))
        return Inputs(matrix, (self.mean * self.scale).astype(np.float32) if self.mean.any() else None)

    def _rows(self, features: Matrix) -> Matrix:
        """The rows, normalised if they are counts, in the form that suits their share of zeros."""
        values = features if isinstance(features, np.ndarray) else features.data
        full = np.count_nonzero(values) > _DENSE * math.prod(features.shape)
        rows = normed(sp.csr_array(features), self.norm) if self.norm else features
        return dense(rows) if full else sp.csr_array(rows)


class Inputs:
    """`matrix − shift`, held on the host. `rows` makes a batch for a device."""

    def __init__(self, matrix: Matrix, shift: np.ndarray | None = None) -> None:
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
