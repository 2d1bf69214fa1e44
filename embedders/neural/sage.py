"""The network and training of unsupervised GraphSAGE."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from torch.nn.functional import normalize, softplus

from embedders.neural.aggregators import LAYERS, Layer
from embedders.neural.inputs import INITIAL_SCALE, Inputs
from embedders.neural.sampling import Sampler
from embedders.word2vec.walks import Walker
from graphzoom.data import Graph
from graphzoom.linalg import normalized, product, unit_rows, working_width
from graphzoom.runtime import kernel_seed, progress
from graphzoom.runtime.neural import Adam, Sparse

_ENCODED_AT_ONCE = 8192


class Schedule(NamedTuple):
    steps: int
    batch_size: int
    negatives: int
    negative_weight: float
    walk_length: int
    rate: float


class Sage(torch.nn.Module):
    """Two layers with a ReLU between them. A node that is drawn several times is computed once."""

    seed: torch.Tensor

    def __init__(
        self,
        columns: int,
        width: int,
        aggregator: str,
        fanouts: tuple[int, int],
        schedule: Schedule,
        rng: np.random.Generator,
    ) -> None:
        super().__init__()
        hidden = working_width(width)
        self.first, self.second = (
            LAYERS[aggregator](columns, hidden, rng),
            LAYERS[aggregator](hidden, width, rng),
        )
        for name, weights in self.first.named_parameters():
            weights.data *= INITIAL_SCALE if name in ("weight", "own", "message") else 1
        self.fanouts, self.schedule = fanouts, schedule
        self.register_buffer("seed", torch.tensor(kernel_seed(rng)))  # of the draws in `encode`

    def shares(self, graph: Graph) -> sp.csr_array:
        """Rows that sum to 1. With loops, these are the rows of (D + I)⁻¹(A + I), or of its coarse form."""
        loops = graph.inner_weights + graph.sizes if self.first.loops else 0.0
        return normalized(graph.weights, graph.degrees, loops, left=1, right=0)

    def batches(
        self, graph: Graph, rng: np.random.Generator
    ) -> Iterator[tuple[np.ndarray, sp.csr_array, sp.csr_array, np.ndarray]]:
        """Yield each step's input nodes, the blocks of both layers, and the output rows of its `pairs`."""
        sampler, draw = Sampler(self.shares(graph)), self.first.always_draw
        for nodes in pairs(graph, self.schedule, rng):
            targets, places = np.unique(nodes, return_inverse=True)
            inner, middle = sampler.block(targets, self.fanouts[0], kernel_seed(rng), draw)
            outer, sources = sampler.block(middle, self.fanouts[1], kernel_seed(rng), draw)
            yield sources, outer, inner, places

    def learn(
        self, graph: Graph, inputs: Inputs, device: torch.device, rng: np.random.Generator
    ) -> list[float]:
        """Train, and return the loss of each step."""
        optimizer = Adam(self, self.schedule.rate)
        losses = []
        with progress.task("training GraphSAGE", self.schedule.steps) as advance:
            for sources, outer, inner, places in self.batches(graph, rng):
                hidden = torch.relu(self.first(Sparse(outer, device), inputs.rows(sources, device)))
                vectors = normalize(self.second(Sparse(inner, device), hidden))
                loss = pair_loss(vectors.index_select(0, torch.from_numpy(places).to(device)), self.schedule)
                optimizer.step(loss)
                losses.append(loss.item())
                advance(1)
        return losses

    @torch.no_grad()
    def encode(self, graph: Graph, inputs: Inputs, device: torch.device) -> np.ndarray:
        """Return unit rows, a layer at a time. The aggregators that take a mean count every neighbour."""
        shares = self.shares(graph)
        neighbors = Sampler(shares) if self.first.always_draw else shares
        hidden = self._apply_layer(self.first, self.fanouts[1], neighbors, inputs, device)
        inputs = Inputs(np.maximum(hidden, 0, out=hidden))
        return unit_rows(self._apply_layer(self.second, self.fanouts[0], neighbors, inputs, device))

    def _apply_layer(
        self,
        layer: Layer,
        fanout: int,
        neighbors: Sampler | sp.csr_array,
        inputs: Inputs,
        device: torch.device,
    ) -> np.ndarray:
        """One layer for all nodes. Each sends its message once, and the device holds some rows at a time."""
        n = inputs.matrix.shape[0]
        parts = np.array_split(np.arange(n), -(-n // _ENCODED_AT_ONCE))
        messages = np.concatenate([layer.send(inputs.rows(part, device)).cpu().numpy() for part in parts])

        def drawn(sampler: Sampler, part: np.ndarray) -> torch.Tensor:
            block, sources = sampler.block(part, fanout, int(self.seed) + fanout, always_draw=True)
            return layer.pool(Sparse(block, device), torch.from_numpy(messages[sources]).to(device))

        if isinstance(neighbors, Sampler):
            pooled = (drawn(neighbors, part) for part in parts)
        else:
            means = np.array_split(product(neighbors, messages), len(parts))
            pooled = (torch.from_numpy(piece).to(device) for piece in means)
        joined = (layer.join(inputs.rows(part, device), next(pooled)) for part in parts)
        return np.concatenate([piece.cpu().numpy() for piece in joined])


def pairs(graph: Graph, schedule: Schedule, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Yield the nodes of each step: the walks' starts, a partner for each, and the negatives."""
    linked, size = np.flatnonzero(graph.neighbor_counts), schedule.batch_size
    walker, noise = Walker(graph), np.cumsum(graph.degrees**0.75, dtype=np.float64)
    for _ in range(schedule.steps if len(linked) else 0):
        walks = walker.walks(rng.choice(linked, size), schedule.walk_length, kernel_seed(rng))
        partners = walks[np.arange(size), rng.integers(1, schedule.walk_length, size)]
        # A walk that is back at its start teaches nothing, so its first step is used.
        partners = np.where(partners == walks[:, 0], walks[:, 1], partners)
        yield np.r_[walks[:, 0], partners, np.searchsorted(noise, rng.random(schedule.negatives) * noise[-1])]


def pair_loss(vectors: torch.Tensor, schedule: Schedule) -> torch.Tensor:
    """Mean of −log σ(z_u·z_v) − w · mean log σ(−z_u·z_x), for the rows of one step of `pairs`."""
    size = schedule.batch_size
    starts, partners, negatives = vectors.split([size, size, len(vectors) - 2 * size])
    return (
        softplus(-(starts * partners).sum(dim=1))
        + schedule.negative_weight * softplus(starts @ negatives.T).mean(dim=1)
    ).mean()
