"""All that the default head knows of each node of one graph, as named views that go side by side."""

from collections.abc import Callable
from typing import Self

import numpy as np

from classifiers.auto.nearby import Nearby
from classifiers.auto.paths import Steps
from classifiers.auto.profile import Profile
from classifiers.auto.views import feature_views
from classifiers.inputs import features_of
from graphzoom.data import Graph
from graphzoom.linalg import Block, FeatureScaler

LABELS, PROFILE = "labels nearby", "profile"
_ORDER = {LABELS: 1, PROFILE: 2}  # after the views of the features


class Table:
    """The views of the features, and whichever of the profile and the labels nearby have been added."""

    def __init__(self, steps: Steps, graph: Graph, scaler: FeatureScaler) -> None:
        self.steps, self.scaler = steps, scaler
        self.views: dict[str, Block] = feature_views(graph, scaler)
        self._gates = np.empty((graph.n_nodes, 0), np.float32)

    @classmethod
    def of(
        cls, graph: Graph, scaler: FeatureScaler, profile: Profile | None, positions: np.ndarray | None = None
    ) -> Self:
        """The table for a fitted head, without the labels."""
        table = cls(Steps(graph if profile is None else profile.conformed(graph), positions), graph, scaler)
        if profile is not None:
            table.add_profile(profile)
        return table

    def add_profile(self, profile: Profile, rows: np.ndarray | None = None) -> Profile:
        """Add the profile's columns. Given labelled `rows`, return the profile as fitted on them."""
        summary = profile.summary(features_of(self.steps.graph), self.scaler)
        profile, self.views[PROFILE] = profile.described(self.steps, summary, rows)
        if profile.summary_names:
            self._gates = summary
        return profile

    def labels(
        self,
        nearby: Nearby,
        sources: np.ndarray,
        y: np.ndarray,
        density: float,
        rows: np.ndarray | None = None,
    ) -> np.ndarray:
        """`Nearby.columns` for the labels `y` on the rows `sources`, for `rows` or all."""
        profile = self.views.get(PROFILE)
        profile = profile if isinstance(profile, np.ndarray) else None
        return nearby.columns(self.steps, sources, y, density, rows, profile, self._gates)

    @property
    def reader(self) -> Callable[[slice | np.ndarray], np.ndarray]:
        """A function from rows to their views, side by side. A cluster can be sent it without the graph."""
        views = [self.views[name] for name in self._names]
        return lambda rows: np.hstack([view[rows] for view in views])

    def __len__(self) -> int:
        return self.steps.graph.n_nodes

    @property
    def columns(self) -> dict[str, np.ndarray]:
        """Where each view is in a row."""
        stops = np.cumsum([self.views[name].shape[1] for name in self._names])
        return dict(zip(self._names, np.split(np.arange(stops[-1]), stops[:-1]), strict=True))

    @property
    def width(self) -> int:
        return sum(view.shape[1] for view in self.views.values())

    @property
    def _names(self) -> list[str]:
        return sorted(self.views, key=lambda name: _ORDER.get(name, 0))
