"""All that the recommender works out about a graph before it is asked: tables, vectors and node columns."""

from functools import partial
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from classifiers.recommender.content import Content
from classifiers.recommender.settings import RecommenderSettings
from classifiers.recommender.sources import TABLES, LinkSources
from classifiers.recommender.tables import Table, alike_by_links, largest_products, scale_rows, shortened
from graphzoom import GraphZoom
from graphzoom.data import Edges, Graph, Nodes
from graphzoom.errors import muted
from graphzoom.linalg import (
    inverse_power,
    leading_subspace,
    orthonormalize,
    product,
    rescaled,
    unit_rows,
    with_data,
)
from graphzoom.runtime import allocate, edge_blocks, even_blocks, progress, run, run_blas
from graphzoom.tasks.recommendation import linked_types, outgoing, popularity


class Index(NamedTuple):
    """A graph, made ready for queries."""

    graph: Graph
    tables: tuple[Table, ...]  # in the order of `TABLES`
    allowed: np.ndarray  # (types, types) whether links lead from the one to the other
    popular: np.ndarray  # (n,) the nodes, by falling number of links to them
    cold: np.ndarray  # (n,) whether a node has features and no links
    columns: np.ndarray  # (n, c) float32 logarithms of facts about each node; first its number of links in
    spaces: list[np.ndarray]  # (n, e) unit vectors

    @classmethod
    def of(
        cls,
        graph: Graph,
        sources: LinkSources,
        content: Content | None,
        settings: RecommenderSettings,
        seed: int,
    ) -> Self:
        n, out, plain = graph.n_nodes, outgoing(graph), _unweighted(graph.adjacency)
        degrees, incoming = graph.neighbor_counts.astype(np.float32), popularity(graph)
        table = partial(shortened, longest=settings.longest_row, priorities=degrees)

        def both_ways(matrix: sp.csr_array) -> sp.csr_array:
            return matrix if graph.arcs is None else matrix.maximum(matrix.T)

        spaces = _vectors(plain, settings.width, seed)
        tables = {"self": Table.pointing(np.arange(n)), "links": table(plain)}
        with progress.task("finding alike nodes"):
            tables["alike"] = alike_by_links(tables["links"], degrees, settings.n_alike)
        # The factors of 10 lift sums that are mostly below 1 to where the logarithm bends.
        inverse = 1 / np.maximum(degrees, 1)
        columns = [incoming, 10 * tables["alike"].totals, 10 * (plain @ inverse), inverse * (plain @ degrees)]
        cold, demand = np.zeros(n, bool), tables["links"]
        if "direction" in sources.names:
            arcs = _unweighted(out)
            tables |= {"out": (demand := table(arcs)), "in": table(arcs.T.tocsr())}
            columns += [degrees, np.diff(out.indptr)]
        if "weights" in sources.names:
            heavy = _quantiles(out)
            tables["heavy"] = table(either := both_ways(heavy))
            columns += [heavy.sum(axis=0) / np.maximum(incoming, 1), inverse * either.sum(axis=1)]
        if "times" in sources.names:
            lateness = _quantiles(graph.time_ranks)
            tables["recent"] = shortened(_by_recency(both_ways(lateness)), settings.longest_row)
            for half_life in settings.half_lives:
                faded = with_data(out, np.exp2((lateness.data - 1) / np.float32(half_life)).clip(1e-9))
                columns += [10 * faded.sum(axis=0), 10 * both_ways(faded).sum(axis=1)]
            demand = shortened(faded, settings.longest_row)
        if content is not None:
            tables["features"], cold = content.alike, content.present & (degrees == 0)
            spaces.append(content.vectors)
            columns.append(cold)
        columns += [graph.node_types == name for name in sources.types]
        groups = _groups(graph, spaces[0], settings, seed)
        tables |= {
            "group": Table.pointing(groups),
            "favourites": _favourites(groups, demand, settings.n_alike),
        }
        return cls(
            graph,
            tuple(tables.get(name, tables["self"]) for name in TABLES),
            linked_types(graph),
            np.argsort(-incoming, kind="stable").astype(np.uint32),
            cold,
            np.log1p(np.stack(columns, axis=1, dtype=np.float32)),
            spaces,
        )


def _unweighted(matrix: sp.csr_array) -> sp.csr_array:
    ones = allocate(matrix.nnz, streamed=True)
    ones[:] = 1
    return with_data(matrix, ones)


def _vectors(plain: sp.csr_array, width: int, seed: int) -> list[np.ndarray]:
    """GraphZoom's vectors, and the leading singular vectors of D^−¼ A D^−¼, as unit rows.

    The first say which nodes are close. The second, like a matrix factorisation, say which link alike.
    """
    graph = Graph(Edges(plain), nodes=Nodes(np.arange(plain.shape[0])))
    with muted():
        default = unit_rows(GraphZoom(width, random_state=seed).fit(graph).embedding_.vectors)
    scales = inverse_power(graph.degrees, 0.25)
    step = partial(product, rescaled(plain, np.zeros_like(scales), scales, scales))
    with progress.task("factorising the links"):
        span = leading_subspace(step, step, graph.n_nodes, width, 2, np.random.default_rng(seed))
    return [default, unit_rows(orthonormalize(span))]


def _quantiles(matrix: sp.csr_array) -> sp.csr_array:
    """Replace each value by the share of all that are smaller, with equal ones counting half."""
    sample, shares = np.sort(matrix.data[:: matrix.nnz // (1 << 16) + 1]), allocate(matrix.nnz, streamed=True)

    def fill(at: slice) -> None:
        below, up_to = (np.searchsorted(sample, matrix.data[at], side) for side in ("left", "right"))
        shares[at] = (below + up_to + 1) / (2 * len(sample) + 2)

    run(fill, even_blocks(matrix.nnz, 1 << 16))
    return with_data(matrix, shares)


def _by_recency(lateness: sp.csr_array) -> sp.csr_array:
    """Give a link the value 1 / (1 + j), where j links of its row are later."""
    values, indptr = allocate(lateness.nnz, streamed=True), lateness.indptr

    def fill(rows: slice) -> None:
        bounds = indptr[rows.start : rows.stop + 1]
        entries, own = slice(bounds[0], bounds[-1]), np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
        keys = own + lateness.data[entries].astype(np.float64)
        values[entries] = 1 / (
            1 + bounds[1:][own] - bounds[0] - np.searchsorted(np.sort(keys), keys, "right")
        )

    run(fill, edge_blocks(indptr))
    return with_data(lateness, values)


def _groups(graph: Graph, vectors: np.ndarray, settings: RecommenderSettings, seed: int) -> np.ndarray:
    """Number the nodes by their type, and by the nearest of some random nodes' vectors."""
    linked, kinds = np.flatnonzero(graph.neighbor_counts), graph.parts.nodes.type_numbers
    count = min(len(linked) // settings.group_size, settings.most_groups)
    centres = vectors[np.random.default_rng(seed).choice(linked, count, replace=False)]
    centres = np.r_[np.zeros_like(vectors[:1]), centres]  # for the nodes without links
    blocks = even_blocks(len(vectors), 512)
    nearest = np.concatenate(run_blas(lambda rows: (vectors[rows] @ centres.T).argmax(axis=1), blocks))
    return np.unique(nearest * (kinds.max() + 1) + kinds, return_inverse=True)[1]


def _favourites(groups: np.ndarray, demand: Table, count: int) -> Table:
    """For each group, the nodes that the largest share of its members links to."""
    ones = np.ones(len(groups), np.float32)
    members = shortened(sp.csr_array((ones, (groups, np.arange(len(groups))))), len(groups))
    return scale_rows(largest_products(members, demand, ones, count, diagonal=True), 1 / members.totals)
