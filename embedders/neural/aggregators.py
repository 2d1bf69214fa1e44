"""The layers of GraphSAGE. Each multiplies features by one matrix first, so sparse ones stay sparse.

A layer takes a (targets, sources) block of neighbour shares, and a row per source, the targets first.
"""

import numpy as np
import torch

from embedders.neural.inputs import Batch
from graphzoom.runtime.neural import Sparse, constant, glorot

Rows = Batch | torch.Tensor


class Layer(torch.nn.Module):
    """Each source sends a message, each target pools those of its neighbours, and joins that with its row."""

    loops = False  # whether a node is among its own neighbours
    linear = False  # whether `send` is
    always_draw = False  # whether `pool` is no weighted mean, so that weights can only act through the draws

    def send(self, rows: Rows) -> torch.Tensor:
        raise NotImplementedError

    def pool(self, block: Sparse, messages: torch.Tensor) -> torch.Tensor:
        return block @ messages

    def join(self, rows: Rows, pooled: torch.Tensor) -> torch.Tensor:
        return pooled

    def forward(self, block: Sparse, rows: Rows) -> torch.Tensor:
        # Dense rows are averaged first where that is the same, since there are fewer targets than sources.
        if self.linear and isinstance(rows, torch.Tensor):
            pooled = self.send(block @ rows)
        else:
            pooled = self.pool(block, self.send(rows))
        return self.join(rows[: block.shape[0]], pooled)


class Gcn(Layer):
    """W · mean(h_v and its neighbours)."""

    loops = linear = True

    def __init__(self, columns: int, width: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.weight = glorot(columns, width, rng)

    def send(self, rows: Rows) -> torch.Tensor:
        return rows @ self.weight


class Mean(Layer):
    """W₁h_v ‖ W₂ · mean(h_u)."""

    linear = True

    def __init__(self, columns: int, width: int, rng: np.random.Generator, inner: int | None = None) -> None:
        super().__init__()
        self.own = glorot(columns, width // 2, rng)
        self.message = glorot(columns, inner or width - width // 2, rng)

    def send(self, rows: Rows) -> torch.Tensor:
        return rows @ self.message

    def join(self, rows: Rows, pooled: torch.Tensor) -> torch.Tensor:
        return torch.cat([rows @ self.own, pooled], dim=1)


class MeanPool(Mean):
    """W₁h_v ‖ W₂ · mean(ReLU(W_p h_u + b)), pooled at twice the width."""

    linear = False

    def __init__(self, columns: int, width: int, rng: np.random.Generator) -> None:
        super().__init__(columns, width, rng, 2 * width)
        self.bias, self.out = constant(2 * width), glorot(2 * width, width - width // 2, rng)

    def send(self, rows: Rows) -> torch.Tensor:
        # The mean is linear, so it can act on the narrower side of W₂.
        return torch.relu_(rows @ self.message + self.bias) @ self.out


class MaxPool(MeanPool):
    """W₁h_v ‖ W₂ · max(ReLU(W_p h_u + b))."""

    always_draw = True

    def send(self, rows: Rows) -> torch.Tensor:
        return torch.relu_(rows @ self.message + self.bias)

    def pool(self, block: Sparse, messages: torch.Tensor) -> torch.Tensor:
        distinct = block.matrix.copy()
        distinct.sum_duplicates()
        return Sparse(distinct, block.device).maxima(messages) @ self.out


class Lstm(Mean):
    """W₁h_v ‖ W₂ · the last output of an LSTM over the draws, which come in random order."""

    linear, always_draw = False, True

    def __init__(self, columns: int, width: int, rng: np.random.Generator) -> None:
        size = width - width // 2
        super().__init__(columns, width, rng, 4 * size)
        self.recurrent, self.out = glorot(size, 4 * size, rng), glorot(size, size, rng)
        # Input, forget, output and cell gates. The forget gate starts open.
        self.bias = torch.nn.Parameter(
            torch.tensor([0.0, 1, 0, 0], dtype=torch.float32).repeat_interleave(size)
        )

    def send(self, rows: Rows) -> torch.Tensor:
        return rows @ self.message + self.bias

    def pool(self, block: Sparse, messages: torch.Tensor) -> torch.Tensor:
        linked, size = torch.nonzero(block.indptr.diff()).ravel(), len(self.out)
        result = self.out.new_zeros(block.shape[0], size)
        if not len(linked):
            return result
        order = block.indices.view(len(linked), -1).T.reshape(-1)
        state = cell = self.out.new_zeros(len(linked), size)
        for step in messages.index_select(0, order).split(len(linked)):
            gates, candidate = torch.addmm(step, state, self.recurrent).split(3 * size, dim=1)
            enter, forget, leave = torch.sigmoid(gates).split(size, dim=1)
            cell = torch.addcmul(forget * cell, enter, torch.tanh(candidate))
            state = leave * torch.tanh(cell)
        return result.index_copy(0, linked, state @ self.out)


LAYERS: dict[str, type[Gcn | Mean]] = {
    "gcn": Gcn,
    "mean": Mean,
    "meanpool": MeanPool,
    "maxpool": MaxPool,
    "lstm": Lstm,
}
