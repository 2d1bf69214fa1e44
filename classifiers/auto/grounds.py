"""Explains a prediction of the default head by taking things away: an input, a column, or an edge."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from classifiers.auto.paths import title_of
from classifiers.auto.profile import with_unit
from classifiers.auto.table import LABELS, PROFILE
from classifiers.explanation import Grounds, Reason
from classifiers.inputs import features_of
from classifiers.objectives import NUMBER
from graphzoom.data import Graph
from graphzoom.errors import muted
from graphzoom.linalg import Matrix, dense, moments
from graphzoom.propagation import unit_columns

_MOST_NEIGHBORS, _MOST_FURTHER = 400, 120  # nodes of a local graph: one step away, and beyond
_MOST_EDGES, _MOST_COLUMNS = 40, 32  # that are tried
_SAMPLE = 1 << 14


class _Change(NamedTuple):
    """What is taken from a copy of the local graph, whose row 0 is the explained node."""

    neighbor: int = 0  # the edge to this row; 0 for none
    columns: np.ndarray = np.empty(0, int)  # features that get their typical value
    rows: slice = slice(0)  # on these nodes


class Occlusion:
    """Supports for the nodes of one graph: what the head's output loses without something.

    Features and edges act through all the views, so those are computed again, on changed copies of the part
    of the graph around the node. Their difference from an unchanged copy is added to the node's true row.
    """

    def __init__(self, head: Any, graph: Graph, sources: np.ndarray, y: np.ndarray) -> None:
        self.head, self.graph, self.y = head, graph, y
        self.table = head.table_of(graph, sources, y)
        self.label_of = np.full(graph.n_nodes, -1)
        self.label_of[sources] = np.arange(len(sources))
        self.typical, self.deviations = moments(features_of(graph)[:: graph.n_nodes // _SAMPLE + 1])
        self.absent = self.typical.astype(np.float32)
        self.absent[head.scaler_.counts] = 0
        # A number in a table with words also has features for its ranges, such as "age~25%".
        names, self.groups = head.feature_names(), dict[str, list[int]]()
        for at, name in enumerate(names):
            base, mark, rest = name.rpartition("~")
            self.groups.setdefault(
                base if mark and rest.endswith("%") and base in self.groups else name, []
            ).append(at)
        self.vectors = np.arange(len(names), len(self.typical))

    def grounds(self, row: int, output: int, top: int) -> Grounds:
        """The `top` inputs, columns and edges for one output of a node."""
        x, local = self.table.reader(np.array([row])), self._local_rows(row)

        def supports(changed: np.ndarray) -> list[float]:
            outputs = self.head._centered_logits(self.head.model_(np.vstack([x, changed])))[:, output]
            return (outputs[0] - outputs[1:]).tolist()

        def without(parts: Iterable[np.ndarray]) -> list[float]:
            every = np.arange(x.shape[1])
            return supports(np.vstack([x[:0], *(x * ~np.isin(every, part) for part in parts)]))

        features, edges = list(self._feature_trials(local)), list(self._edge_trials(local))
        of_changes = supports(x + self._differences(local, [change for _, change in features + edges]))
        named, views = list(self._named_columns(x[0], output)), self.table.columns
        of_views = without(views.values())
        total = sum(map(abs, of_views)) or 1
        inputs = [
            {"input": name, "weight": abs(each) / total, "support": each}
            for name, each in zip(views, of_views, strict=True)
        ]
        return Grounds(
            sorted(inputs, key=lambda reason: -reason["support"])[:top],
            _strongest(
                named + features, without(part for _, part in named) + of_changes[: len(features)], top
            ),
            _strongest(edges, of_changes[len(features) :], top),
        )

    def _named_columns(self, x: np.ndarray, output: int) -> Iterator[tuple[Reason, np.ndarray]]:
        """The columns of the table that mean something by themselves: those on edges, and on labels."""
        columns, profile, nearby = self.table.columns, self.head.profile_, self.head.nearby_
        if profile is not None:
            values = profile.standard.restored(x[columns[PROFILE]])
            for at, name in enumerate(profile.edge_names):
                yield _column(name, values[at], profile.standard.mean[at]), columns[PROFILE][[at]]
        if LABELS in columns:
            width = (self.y if nearby.codes is None else nearby.codes).shape[1] + nearby.residuals + 1
            parts = np.split(columns[LABELS], width * np.arange(1, len(nearby.paths) + 1))
            values = x.astype(float)
            if nearby.standard is not None:
                values[columns[LABELS]] = nearby.standard.restored(x[columns[LABELS]])
            for path, part in zip(nearby.paths, parts, strict=False):
                yield self._label_column(title_of(path), nearby.mean_label(values[part]), output), part
            yield _column("labels two steps away, by the features between"), parts[-1]

    def _label_column(self, whose: str, mean: np.ndarray | None, output: int) -> Reason:
        """The share of the explained class among some nodes' labels, or the mean of their numbers."""
        if mean is None or not len(self.y):
            return _column(f"labels of {whose}")
        if self.head.objective is NUMBER:
            return _column(f"known values of {whose}", *map(self.head._label_of, (mean, self.y.mean(axis=0))))
        name = self.head._label_of(np.arange(len(mean)) == output)
        return _column(f"share of {name} among {whose}", mean[output], self.y[:, output].mean())

    def _feature_trials(self, local: np.ndarray) -> Iterator[tuple[Reason, _Change]]:
        """The most unusual features of the node, and of its neighbours."""
        features, count = features_of(self.graph), min(self.graph.neighbor_counts[local[0]], _MOST_NEIGHBORS)
        usual = self._cells(self.typical)
        for nearby, rows in ((False, local[:1]), (True, local[1 : 1 + count]))[: 1 + bool(count)]:
            mean = np.asarray(features[rows].mean(axis=0, dtype=float))
            sizes, cells = np.abs(mean - self.absent) / (self.deviations + 1e-30), self._cells(mean)
            if len(self.groups) > _MOST_COLUMNS:  # a rare word is unusual, but tells little
                sizes[self.head.scaler_.counts] *= np.sqrt(self.deviations[self.head.scaler_.counts])
            for name in sorted(self.groups, key=lambda name: -sizes[self.groups[name][0]])[:_MOST_COLUMNS]:
                at = self.groups[name]
                reason = _column(
                    f"{name} of the nodes nearby" if nearby else name,
                    cells.get(name, mean[at[0]]),
                    usual.get(name, self.typical[at[0]]),
                )
                yield reason, _Change(0, np.array(at), (slice(1, None) if nearby else slice(1)))
        if len(self.vectors):
            yield _column("place in the graph (node vectors)"), _Change(0, self.vectors, slice(None))

    def _cells(self, features: np.ndarray) -> dict[str, Any]:
        """The numbers and dates of the node table that a row of features holds the ranks of."""
        encoding = self.head.feature_encoding_
        if encoding is None or encoding.numeric:
            return {}
        # Decoding takes the exact mean for an empty cell.
        cells = encoding.decode(np.nextafter(features[None, : encoding.width].astype(np.float32), 0))
        return {
            name: str(values[0]) if kind == "date" else values[0]
            for name, kind, values in zip(encoding.columns, encoding.kinds, cells, strict=True)
            if kind in ("number", "date")
        }

    def _edge_trials(self, local: np.ndarray) -> Iterator[tuple[Reason, _Change]]:
        graph, row = self.graph, local[0]
        for place, other in enumerate(local[1 : 1 + min(graph.neighbor_counts[row], _MOST_EDGES)], 1):
            reason: Reason = {"neighbour": graph.nodes[[other]].tolist()[0]}
            if graph.arcs is None:
                reason["weight"] = float(graph.adjacency[row, other])
            else:
                reason |= {"out": float(graph.arcs[row, other]), "in": float(graph.arcs[other, row])}
            if graph.relations:
                reason["relation"] = ", ".join(
                    name for name, each in graph.relations.items() if each[row, other]
                )
            if self.head.labels_ is not None:
                at = self.label_of[other]
                reason["label"] = self.head._label_of(self.y[at]) if at >= 0 else None
            yield reason, _Change(place)

    def _local_rows(self, row: int) -> np.ndarray:
        """The node, its neighbours from the heaviest edge down, and then the nodes that most walks reach."""
        weights = self.graph.weights
        own = slice(*weights.indptr[row : row + 2])
        neighbors = weights.indices[own]
        neighbors = neighbors[np.lexsort((self.label_of[neighbors] < 0, -weights.data[own]))]
        rows = np.r_[row, neighbors[:_MOST_NEIGHBORS]]
        for _ in range(3):
            entries = (weights.indices[slice(*weights.indptr[u : u + 2])][:_MOST_NEIGHBORS] for u in rows)
            further, counts = np.unique(np.concatenate(list(entries)), return_counts=True)
            further = further[np.lexsort((self.label_of[further] < 0, -counts))]
            rows = np.r_[rows, further[~np.isin(further, rows)][: _MOST_FURTHER // 3]]
        return rows

    def _differences(self, local: np.ndarray, changes: list[_Change]) -> np.ndarray:
        """What each change does to the row of the table. All copies are computed as one graph."""
        changes, size = [_Change(), *changes], len(local)
        part, copies = self.graph.with_features(None).subgraph(local), np.tile(local, len(changes))

        def joined(matrix: sp.csr_array) -> sp.csr_array:
            entries, starts = matrix.tocoo(), size * np.arange(len(changes))[:, None]
            cut = np.array([change.neighbor for change in changes])[:, None]
            kept = (np.minimum(*entries.coords) != 0) | (np.maximum(*entries.coords) != cut)
            ends = tuple((starts + each)[kept] for each in entries.coords)
            return sp.csr_array((np.broadcast_to(entries.data, kept.shape)[kept], ends), (len(copies),) * 2)

        graph = Graph(
            joined(part.adjacency if part.arcs is None else part.arcs),
            self._changed_features(local, changes),
            node_types=None if part.node_types is None else np.tile(part.node_types, len(changes)),
            relations={name: joined(matrix) for name, matrix in (part.relations or {}).items()},
        )
        graph = with_unit(graph.with_direction(self.table.steps.graph.arcs is not None), self.graph.unit)
        places, rows = self.label_of[copies], size * np.arange(len(changes))
        places[rows] = -1
        sources = np.flatnonzero(places >= 0)
        positions = None if self.head.profile_ is None else self.table.steps.positions[copies]
        with muted():  # a part of the graph may lack a relation
            x = self.head.table_of(graph, sources, self.y[places[sources]], positions).reader(rows)
        return x[1:] - x[0]

    def _changed_features(self, local: np.ndarray, changes: list[_Change]) -> Matrix:
        features, copies = features_of(self.graph)[local], []
        for change in changes:
            changed = np.zeros(len(local), np.float32)
            changed[change.rows] = 1
            shifts = (self.absent[change.columns] - dense(features[:, change.columns])) * changed[:, None]
            picks = sp.csr_array(unit_columns(features.shape[1], change.columns).T)
            copies.append(features + (sp.csr_array(shifts) if sp.issparse(features) else shifts) @ picks)
        return sp.vstack(copies, "csr") if sp.issparse(features) else np.vstack(copies)


def _column(name: str, value: Any = None, typical: Any = None) -> Reason:
    cells = (float(each) if isinstance(each, np.number) else each for each in (value, typical))
    return dict(zip(("column", "value", "typical"), (name, *cells), strict=True))


def _strongest(trials: list[tuple[Reason, Any]], supports: list[float], top: int) -> list[Reason]:
    reasons = [reason | {"support": each} for (reason, _), each in zip(trials, supports, strict=True) if each]
    return sorted(reasons, key=lambda reason: -abs(reason["support"]))[:top]
