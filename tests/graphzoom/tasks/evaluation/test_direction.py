import numpy as np
import pandas as pd
import pytest

import graphzoom as gz
from graphzoom.tasks.evaluation.direction import direction_scores
from graphzoom.tasks.evaluation.held_out import split_edges

N = 600
GROUPS = np.arange(N) % 3


def arcs_of(graph):
    return set(zip(*graph.arcs.nonzero(), strict=True))


def flows(kind):
    """Arcs between three groups: down a ranking, round a cycle, or either way at random."""
    pairs = np.random.default_rng(0).integers(N, size=(9000, 2))
    sources, targets = GROUPS[pairs.T]
    wanted = {
        "ranking": sources < targets,
        "cycle": (sources + 1) % 3 == targets,
        "random": sources != targets,
    }
    return gz.as_graph(pairs[wanted[kind]], directed=True)


@pytest.mark.parametrize(
    ("kind", "by_groups", "by_degree"), [("ranking", 1, 1), ("cycle", 1, 0.5), ("random", 0.5, 0.5)]
)
def test_direction_is_told_by_vectors_that_hold_it_and_never_by_noise(kind, by_groups, by_degree):
    rng = np.random.default_rng(0)
    split = split_edges(flows(kind), 0.2, rng)
    noise = rng.normal(size=(len(split.train), 3)).astype(np.float32)
    groups = np.eye(3, dtype=np.float32)[GROUPS[split.train.nodes]] + noise / 20
    informed, control = (
        direction_scores(split.train.arcs, each, split.edges, rng) for each in (groups, noise)
    )
    assert [informed["vectors"], informed["degree"]] == pytest.approx([by_groups, by_degree], abs=0.05)
    assert control["vectors"] == pytest.approx(0.5, abs=0.06)


def test_the_report_scores_direction_only_on_a_directed_graph():
    graph = flows("ranking")
    model = gz.GraphZoom(3, embedder=lambda own, width, rng: np.eye(3)[GROUPS[graph.nodes]], levels=0)
    report = gz.evaluate_links(graph, model, k=0)
    assert report["direction"] > 0.9 and report.to_dict()["baselines"]["common_neighbors"]["direction"] == 0.5
    assert f"{report['direction']:.1%}" in str(report)
    assert "direction" not in str(gz.evaluate_links(graph.with_direction(False), model, k=0))


def test_held_out_arcs_keep_their_direction_and_take_their_reverses_along():
    graph = gz.as_graph(np.random.default_rng(0).integers(30, size=(400, 2)), directed=True)
    split = split_edges(graph, 0.3, np.random.default_rng(0))
    kept, held = arcs_of(split.train), set(map(tuple, split.edges))
    assert kept | held == arcs_of(graph) and len(kept) + len(split.edges) == graph.arcs.nnz
    assert any((v, u) in held for u, v in held) and not split.train.adjacency[tuple(split.edges.T)].any()
    table = pd.DataFrame(split.columns()).query("part != 'non-edge'")
    assert sorted(zip(graph.find(table.source), graph.find(table.target), strict=True)) == sorted(kept | held)
