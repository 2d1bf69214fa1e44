"""The network and training of Deep Graph Infomax."""

import math
from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp
import torch
from torch.nn.functional import prelu, softplus

from embedders.neural.inputs import INITIAL_SCALE, Batch, Inputs
from embedders.neural.sampling import Sampler
from graphzoom.data import Graph
from graphzoom.linalg import normalized, product
from graphzoom.runtime import kernel_seed, progress
from graphzoom.runtime.neural import Adam, Sparse, constant, glorot

_WHOLE, _BATCH, _FANOUT = 32_768, 4096, 16
_EPOCHS = 300
# Above this many nodes, a coarse level has enough averaged rows to train on with fewer and longer steps.
_LARGE, _HASTE, _COARSE_BATCH = 10_000, 3, 1024


class Infomax(torch.nn.Module):
    """A graph convolution, and a bilinear discriminator that only training uses."""

    def __init__(
        self,
        columns: int,
        width: int,
        epochs: int | str,
        patience: int | None,
        rate: float,
        batch_size: int | str,
        rng: np.random.Generator,
    ) -> None:
        super().__init__()
        self.epochs, self.patience, self.rate, self.batch_size = epochs, patience, rate, batch_size
        self.weight, self.bias, self.slope = (
            glorot(columns, width, rng),
            constant(width),
            constant(width, 0.25),
        )
        self.bilinear, self.offset = glorot(width, width, rng), constant(1)

    def loss(self, operator: Sparse, features: Batch, order: np.ndarray) -> torch.Tensor:
        """Mean cross-entropy over the real rows and those of the features shuffled by `order`.

        PReLU(z) = (1 − a)·ReLU(z) + a·z. The second term is linear, so it is summed before Â is applied, and
        H is never formed. Torch's gradient of PReLU alone takes nearly as long as all the rest.
        """
        matrix, slope = operator.matrix, self.slope
        shuffled = sp.csr_array((matrix.data, order[matrix.indices], matrix.indptr), shape=matrix.shape)
        operators = operator, Sparse(shuffled, operator.device)
        projected = features @ self.weight  # shuffling commutes with W, so one product serves both
        positives = [(each @ projected).add_(self.bias).relu_() for each in operators]
        shares = torch.from_numpy(matrix.mean(axis=0).astype(np.float32)).to(operator.device)
        mean = (1 - slope) * positives[0].mean(dim=0) + slope * (shares @ projected + self.bias)
        direction = self.bilinear @ torch.sigmoid(mean)
        linear = (projected @ (slope * direction))[:, None]
        offset = self.offset + self.bias @ (slope * direction)
        real, fake = (
            positive @ ((1 - slope) * direction) + (each @ linear)[:, 0] + offset
            for each, positive in zip(operators, positives, strict=True)
        )
        return (softplus(-real) + softplus(fake)).mean() / 2

    def learn(
        self, graph: Graph, inputs: Inputs, device: torch.device, rng: np.random.Generator
    ) -> list[float]:
        """Train, and return the loss of each step."""
        if not graph.level:  # averaged features have little noise, and lose by a quiet start
            self.weight.data *= INITIAL_SCALE
        epochs, rate, size = self._schedule(graph)
        optimizer = Adam(self, rate)
        batches, losses = self._batches(graph, size, inputs, device, rng), []
        best, best_step, lowest = [weights.detach().clone() for weights in self.parameters()], 0, math.inf
        with progress.task("training DGI", epochs) as advance:
            for step, (operator, features) in zip(range(epochs), batches, strict=False):
                loss = self.loss(operator, features, rng.permutation(operator.shape[1]).astype(np.int32))
                losses.append(loss.item())
                if self.patience and losses[-1] < lowest:
                    best_step, lowest = step, losses[-1]
                    _copy(self.parameters(), best)
                if self.patience and step - best_step >= self.patience:
                    break
                optimizer.step(loss)
                advance(1)
        if self.patience:
            _copy(iter(best), list(self.parameters()))
        return losses

    def _schedule(self, graph: Graph) -> tuple[int, float, int]:
        """The most steps, the learning rate and the batch size, with "auto" settled."""
        epochs, rate, size = _EPOCHS, self.rate, graph.n_nodes if graph.n_nodes <= _WHOLE else _BATCH
        if not isinstance(self.epochs, str):
            epochs = self.epochs
        elif graph.level and graph.finest.n_nodes > _LARGE:
            epochs, rate, size = epochs // _HASTE, rate * _HASTE, _COARSE_BATCH
        return epochs, rate, size if isinstance(self.batch_size, str) else self.batch_size

    def _batches(
        self, graph: Graph, size: int, inputs: Inputs, device: torch.device, rng: np.random.Generator
    ) -> Iterator[tuple[Sparse, Batch]]:
        n = graph.n_nodes
        if size >= n:
            whole = Sparse(_operator(graph), device), inputs.rows(None, device)
            while True:
                yield whole
        sampler = Sampler(_operator(graph))
        while True:
            block, sources = sampler.block(rng.choice(n, size, replace=False), _FANOUT, kernel_seed(rng))
            yield Sparse(block, device), inputs.rows(sources, device)

    @torch.no_grad()
    def encode(self, graph: Graph, inputs: Inputs, device: torch.device) -> np.ndarray:
        """Return H = PReLU(Â·XW + b) with every neighbour counted. The device holds some rows at a time."""
        parts = np.array_split(np.arange(graph.n_nodes), -(-graph.n_nodes // _WHOLE))
        projected = np.concatenate(
            [(inputs.rows(part, device) @ self.weight).cpu().numpy() for part in parts]
        )
        sums = torch.from_numpy(product(_operator(graph), projected))
        return prelu(sums.add_(self.bias.cpu()), self.slope.cpu()).numpy()


def _operator(graph: Graph) -> sp.csr_array:
    """Â. On a coarse level the loops are those of Pᵀ(A + I)P."""
    return normalized(graph.weights, graph.degrees, graph.inner_weights + graph.sizes)


@torch.no_grad()
def _copy(sources: Iterator[torch.Tensor], targets: list) -> None:
    for source, target in zip(sources, targets, strict=True):
        target.copy_(source)
