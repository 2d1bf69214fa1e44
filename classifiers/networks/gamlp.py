"""The network of GAMLP. It sees one node at a time, and never the graph."""

from itertools import pairwise
from typing import Any, NamedTuple

import torch
from torch.nn.functional import leaky_relu, prelu

from classifiers.networks.layers import DeviceContext
from graphzoom.runtime.neural import constant, glorot

_LABEL_DROPOUT = 0.1  # the share of rows that train without their label input, which a graph may lack


class Residual(torch.nn.Module):
    """A perceptron whose inner layers are h ← h + BatchNorm((h + h₀)/2 · W), with h₀ its first output."""

    def __init__(self, widths: list[int], dropout: float, context: DeviceContext) -> None:
        super().__init__()
        self.weights = torch.nn.ParameterList(glorot(*shape, context.rng) for shape in pairwise(widths))
        self.biases = torch.nn.ParameterList(map(constant, widths[1:]))
        self.norms = torch.nn.ModuleList(map(torch.nn.BatchNorm1d, widths[2:-1]))
        self.slope, self.dropout, self.context = constant(1, 0.25), dropout, context

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        layers = list(zip(self.biases, self.weights, strict=True))
        first = rows = torch.addmm(layers[0][0], rows, layers[0][1])
        for depth, (bias, weight) in enumerate(layers[1:]):
            rows = self.context.drop(prelu(rows, self.slope), self.dropout * self.training)
            if depth == len(self.norms):
                return torch.addmm(bias, rows, weight)
            rows = rows + self.norms[depth](torch.addmm(bias, (rows + first) / 2, weight))
        return rows


class Attention(torch.nn.Module):
    """Weighs the hops of each node by the softmax of δ(a · (hop ‖ reference) + b), δ being LeakyReLU(0.2)."""

    def __init__(
        self, kind: str, hops: int, width: int, hidden: int, dropout: float, context: DeviceContext
    ) -> None:
        super().__init__()
        self.kind = kind
        self.summary = Residual([hops * width, hidden, hidden], dropout, context) if kind == "jk" else None
        self.own, self.offset = constant(width), constant(1)
        self.reference = constant(hidden if kind == "jk" else width)

    def forward(self, stack: torch.Tensor, limit: Any = None) -> torch.Tensor:
        """From (hops, b, width), and N^∞·X (b, width) for smoothing attention, to weights (hops, b)."""
        scores = stack @ self.own + self.offset
        if self.kind != "recursive":
            reference = limit if self.summary is None else self.summary(stack.transpose(0, 1).flatten(1))
            return torch.softmax(leaky_relu(scores + reference @ self.reference, 0.2), dim=0)
        # The reference is a mean of earlier hops, so its product with `a` is the same mean of theirs. That
        # mean is kept running, with `total` the logarithm of the sum of exp(score) so far.
        projections = (stack @ self.reference).unbind()
        mean, total, result = projections[0], None, []
        for score, projection in zip(scores.unbind(), projections, strict=True):
            result.append(leaky_relu(score + mean, 0.2))
            total = result[-1] if total is None else torch.logaddexp(total, result[-1])
            mean = torch.lerp(mean, projection, torch.exp(result[-1] - total))
        return torch.softmax(torch.stack(result), dim=0)


class Shape(NamedTuple):
    subsets: int
    hops: int  # with hop 0
    width: int
    label_hops: int
    classes: int


class Gamlp(torch.nn.Module):
    """logits = MLP(Σ w_k·X_k) + MLP(Σ w′_k·Y_k)."""

    def __init__(
        self,
        shape: Shape,
        attention: str,
        widths: list[int],
        dropout: float,
        input_dropout: float,
        context: DeviceContext,
    ) -> None:
        super().__init__()
        subsets, hops, width, label_hops, classes = shape
        self.context, self.input_dropout = context, input_dropout
        mix = torch.full((subsets, hops, 1, width), 1 / subsets, dtype=torch.float32)
        self.mix = torch.nn.Parameter(mix) if subsets > 1 else None
        summary = widths[0] if widths else width
        self.attention = Attention(attention, hops, width, summary, dropout, context)
        self.main = Residual([width, *widths, classes], dropout, context)
        if label_hops:
            # Labels have no limit that is free of a node's own, so they take no smoothing attention.
            kind = "jk" if attention == "jk" else "recursive"
            self.label_attention = Attention(kind, label_hops, classes + 1, summary, dropout, context)
            self.label_main = Residual([classes + 1, *widths, classes], dropout, context)
        self.to(context.device)

    def mixed(self, stack: torch.Tensor) -> torch.Tensor:
        """Σ θ_ks ⊙ (N_s^k·X) over the subsets s: from (subsets, hops, b, width) to (hops, b, width)."""
        return stack[0] if self.mix is None else (stack * self.mix).sum(dim=0)

    def forward(
        self, stack: torch.Tensor, labels: torch.Tensor | None, limit: torch.Tensor | None
    ) -> torch.Tensor:
        stack = self.mixed(stack)
        rows = _combined(self.attention(stack, limit), stack)
        logits = self.main(self.context.drop(rows, self.input_dropout * self.training))
        if labels is None:
            return logits
        if self.training:
            labels = labels * self.context.mask(labels.shape[1:2], _LABEL_DROPOUT).sign_()[:, None]
        return logits + self.label_main(_combined(self.label_attention(labels), labels))


def _combined(weights: torch.Tensor, stack: torch.Tensor) -> torch.Tensor:
    return (weights[:, :, None] * stack).sum(dim=0)
