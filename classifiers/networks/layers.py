"""Dropout for dense and sparse inputs, and the networks that classify one node's features."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import torch
from torch.nn.functional import pad

from graphzoom.errors import InputError
from graphzoom.linalg import Matrix
from graphzoom.plugins import part_errors
from graphzoom.runtime import global_generators
from graphzoom.runtime.neural import Sparse, glorot

Rows: TypeAlias = torch.Tensor | Sparse


class DeviceContext:
    """A device, and random numbers that leave torch's global generator alone."""

    def __init__(self, rng: np.random.Generator, device: torch.device) -> None:
        self.rng, self.device = rng, device
        self._generator = torch.Generator(device).manual_seed(int(rng.integers(2**62)))

    def put(self, matrix: Matrix) -> Any:
        """The matrix on the device."""
        if isinstance(matrix, np.ndarray):
            return torch.from_numpy(matrix).to(self.device)
        return Sparse(matrix, self.device)

    def mask(self, shape: torch.Size, rate: float) -> torch.Tensor:
        """Zeros with probability `rate`, and else 1 / (1 − rate)."""
        count, scale = shape.numel(), 1 / (1 - rate)
        if self.device.type != "cpu":
            return (torch.rand(shape, generator=self._generator, device=self.device) >= rate) * scale
        # Sixteen bits an entry are ten times faster than torch's serial generator.
        bits = self.rng.bit_generator.random_raw(-(-count // 4)).view(np.uint16)[:count]
        return torch.from_numpy((bits >= round(rate * 65536)).view(np.uint8)).view(shape).float().mul_(scale)

    def drop(self, rows: Any, rate: float) -> Any:
        """Dropout on a tensor, or on the stored entries of a sparse matrix. `rows` is not changed."""
        if not rate:
            return rows
        if isinstance(rows, Sparse):
            return rows.with_data(self.mask(rows.data.shape, rate).mul_(rows.data))
        return rows * self.mask(rows.shape, rate)


class Perceptron(torch.nn.Module):
    """Weight matrices without biases, with ReLU between them and dropout before each."""

    def __init__(self, widths: list[int], dropout: float, context: DeviceContext) -> None:
        super().__init__()
        self.weights = torch.nn.ParameterList(glorot(*shape, context.rng) for shape in pairwise(widths))
        self.dropout, self.context = dropout, context
        self.to(context.device)

    def layer(self, depth: int, rows: Any, weight: torch.Tensor) -> torch.Tensor:
        rows = self.context.drop(torch.relu(rows) if depth else rows, self.dropout * self.training)
        width = weight.shape[1]
        # Torch's BLAS takes three times as long for fewer than 16 columns as for 16.
        return rows @ weight if width >= 16 else (rows @ pad(weight, (0, 16 - width)))[:, :width]

    def forward(self, rows: Rows) -> Rows:
        for depth, weight in enumerate(self.weights):
            rows = self.layer(depth, rows, weight)
        return rows


class Foreign(torch.nn.Module):
    """A copy of a user's module, or the result of `build(features, classes)`. It is given dense rows."""

    def __init__(self, given: Any, features: int, classes: int, context: DeviceContext) -> None:
        super().__init__()
        self.classes, self.context = classes, context
        with self._seeded(), part_errors("network", given):
            built = copy.deepcopy(given) if isinstance(given, torch.nn.Module) else given(features, classes)
            self.module = built.to(context.device)
            self.eval()(torch.zeros(2, features, device=context.device))  # this also shapes lazy modules

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        with self._seeded(), part_errors("network", self.module):
            logits = self.module(rows)
            if logits.shape != (len(rows), self.classes):
                raise InputError(
                    f"the network returned the shape {tuple(logits.shape)} for {len(rows):,} nodes; "
                    f"it must return {self.classes:,} logits for each, one per class"
                )
        return logits

    @contextmanager
    def _seeded(self) -> Iterator[None]:
        """Torch's own layers draw from its global generator, so seed it and then put it back."""
        device, seed = self.context.device, int(self.context.rng.integers(2**62))
        with global_generators(), torch.random.fork_rng([device] if device.type == "cuda" else []):
            torch.default_generator.manual_seed(seed)
            if device.type == "cuda":
                torch.cuda.default_generators[device.index or 0].manual_seed(seed)
            yield
