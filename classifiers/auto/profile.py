"""A node's profile: named columns for trees, from its features, its edges and the nodes near it."""

from typing import NamedTuple, Self, cast

import numpy as np

from classifiers.auto.edge_columns import edge_columns
from classifiers.auto.paths import Path, Steps
from classifiers.inputs import features_of
from graphzoom.data import Edges, Graph
from graphzoom.errors import warn
from graphzoom.linalg import (
    FeatureScaler,
    Matrix,
    dense,
    empty_block,
    fill_rows,
    gram,
    moments,
    present,
    principal_axes,
)
from graphzoom.plugins import record
from graphzoom.runtime import even_blocks

_MOST_OWN = 128  # feature columns that are kept as they are
_COMPONENTS = 32
_FEW_COLUMNS = 16  # so few keep their names. No more travel if there are more than `_FEW_PATHS`.
_FEW_PATHS = 6
_SAMPLE = 1 << 14
_LINEAR_RANGE = 4  # standard deviations
_COLUMN_SIZE = 0.25  # about that of an entry in the other views, which the network reads beside these


@record
class Standard(NamedTuple):
    """Standardises columns, and compresses their far tails. Trees see only the order, which is kept."""

    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def fit(cls, block: np.ndarray, rows: np.ndarray) -> Self:
        mean, deviations = moments(block[rows[:: len(rows) // _SAMPLE + 1]])
        varies = deviations > 1e-6 * np.abs(mean) + 1e-20
        return cls(mean, np.divide(1, deviations, out=np.zeros_like(mean), where=varies))

    def __call__(self, piece: np.ndarray) -> np.ndarray:
        z = (piece - self.mean) * self.scale
        far = np.abs(z) > _LINEAR_RANGE
        z[far] = np.copysign(_LINEAR_RANGE + np.log1p(np.abs(z[far]) - _LINEAR_RANGE), z[far])
        return (z * _COLUMN_SIZE).astype(np.float32)

    def restored(self, piece: np.ndarray) -> np.ndarray:
        """The inverse of the call."""
        z = piece.astype(float) / _COLUMN_SIZE
        z = np.copysign(
            np.minimum(abs(z), _LINEAR_RANGE) + np.expm1(np.maximum(abs(z) - _LINEAR_RANGE, 0)), z
        )
        return self.mean + np.divide(z, self.scale, out=np.zeros_like(z), where=self.scale > 0)

    def in_place(self, block: np.ndarray) -> np.ndarray:
        return fill_rows(block, lambda rows: self(block[rows]))


@record
class Profile(NamedTuple):
    """How to describe the nodes of any graph in the columns that a head was fitted on.

    The columns are `edge_columns`, some features as they were given, the features' summary, and the summary
    along each path. The summary is the scaled features, or their principal components if they are many.
    """

    directed: bool
    unit: float  # of the weights, so that an amount means the same in tomorrow's graph
    own: np.ndarray  # the columns of the features that are kept as they are
    axes: np.ndarray | None  # (scaled features, components)
    summary_names: list[str]  # if the summary has few columns; else empty
    paths: list[Path]
    edge_names: list[str] | None = None  # these two are known once the training graph is described
    standard: Standard | None = None

    @classmethod
    def planned(cls, steps: Steps, scaler: FeatureScaler, names: list[str], rows: np.ndarray) -> Self:
        """Choose the columns for the labelled `rows`. The features without `names`, the last, are vectors."""
        graph, axes, summary_names = steps.graph, None, []
        features, given = features_of(graph), len(names)
        own = np.arange(given) if given <= _MOST_OWN else scaler.numbers[scaler.numbers < given]
        sample = dense(scaler(features[:: graph.n_nodes // _SAMPLE + 1]))
        if sample.shape[1] > _COMPONENTS or scaler.basis is not None or given < features.shape[1]:
            axes = principal_axes(gram(sample - sample.mean(axis=0)))[1][:, :_COMPONENTS].astype(np.float32)
        elif sample.shape[1] <= _FEW_COLUMNS:
            summary_names = [*(names[at] for at in np.r_[scaler.counts, scaler.numbers]), "total"]
        paths, summary_names = steps.paths(present(features), rows, 2), summary_names[: sample.shape[1]]
        return cls(graph.arcs is not None, graph.unit, own[:_MOST_OWN], axes, summary_names, paths)

    def conformed(self, graph: Graph) -> Graph:
        """The graph with the direction and the unit of weight that the training graph had."""
        if self.directed and graph.arcs is None and graph.n_edges:
            warn("the head was fitted on a directed graph and this one is not; read it with --directed")
        return with_unit(graph.with_direction(self.directed), self.unit)

    def summary(self, features: Matrix, scaler: FeatureScaler) -> np.ndarray:
        """(n, at most 32) for the features (n, f)."""

        def piece(rows: slice) -> np.ndarray:
            scaled = dense(scaler(features[rows]))
            return scaled if self.axes is None else scaled @ self.axes

        return fill_rows(empty_block(features.shape[0], piece(slice(1)).shape[1]), piece)

    def described(
        self, steps: Steps, summary: np.ndarray, rows: np.ndarray | None = None
    ) -> tuple[Self, np.ndarray]:
        """Return the standardised columns of all nodes. Given labelled `rows`, first complete the profile."""
        graph, features = steps.graph, features_of(steps.graph)
        columns = edge_columns(graph, steps.positions, dict(zip(self.summary_names, summary.T, strict=False)))
        names = self.edge_names or []
        if rows is not None:
            names = [name for name, values in columns.items() if np.ptp(values[rows]) > 1e-6]
        width = summary.shape[1] if len(self.paths) <= _FEW_PATHS else min(summary.shape[1], _FEW_COLUMNS)
        widths = [
            len(names),
            len(self.own),
            0 if self.axes is None else summary.shape[1],
            *[width] * len(self.paths),
        ]
        block = empty_block(graph.n_nodes, sum(widths))
        edges, own, components, *along = np.split(block, np.cumsum(widths)[:-1], axis=1)
        if missing := [name for name in names if name not in columns]:
            warn(
                "the head was fitted on weights, relations or node types that this graph lacks, so it "
                f"assumes the usual value for {len(missing):,} of its inputs, such as {missing[0]!r}"
            )
        for at, name in enumerate(names):
            edges[:, at] = columns[name] if name in columns else cast(Standard, self.standard).mean[at]
        del columns
        for part in even_blocks(len(own), _SAMPLE):
            own[part] = dense(features[part][:, self.own])
        components[:] = summary[:, : components.shape[1]]
        for at, result in steps.walk(self.paths, summary[:, :width]):
            along[at][:] = result
        standard = cast(Standard, self.standard) if rows is None else Standard.fit(block, rows)
        return self._replace(edge_names=names, standard=standard), standard.in_place(block)


def with_unit(graph: Graph, unit: float) -> Graph:
    """The graph with its weights relative to `unit`, and not to their mean."""
    if graph.unit == unit:
        return graph
    return graph.replace(edges=Edges(graph.adjacency, graph.relations, graph.arcs, unit=unit))
