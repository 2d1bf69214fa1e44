"""A named graph and a seed fix each name's vector, and a small change moves it little."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import graphzoom as gz
from graphzoom.data import NameOrder, node_keys
from graphzoom.default import Settings
from graphzoom.plugins import METHODS
from graphzoom.plugins.registry import registered
from graphzoom.refinement.auto import AutoRefiner


def _data(n, seed=0):
    """Weighted arcs within ten classes, features that tell of them, names and types."""
    rng = np.random.default_rng(seed)
    sources, targets = (n * rng.random((2, 6 * n)) ** 2).astype(int)
    targets = np.where(rng.random(6 * n) < 0.2, targets, targets - targets % 10 + sources % 10)
    arcs = sp.csr_array((rng.lognormal(size=6 * n), (sources, targets)), (n, n))
    words = sp.csr_array(
        rng.random((n, 50)) < 0.05 + 0.3 * (np.arange(50) % 10 == np.arange(n)[:, None] % 10)
    )
    return arcs, words, np.array([f"n{u}" for u in range(n)]), np.array(["a", "b"])[rng.integers(2, size=n)]


def _in_order(rows, arcs, *columns):
    return gz.Graph(arcs[rows][:, rows], *(None if each is None else each[rows] for each in columns))


@settings(max_examples=6)
@given(st.integers(0, 2**32), st.sampled_from([30, 700, 5000]), st.booleans(), st.booleans())
def test_the_order_of_the_nodes_changes_no_bit(seed, n, directed, featured):
    arcs, words, names, types = _data(n, seed)
    data = arcs if directed else arcs + arcs.T, words if featured else None, names, types
    rows = np.random.default_rng(seed).permutation(n)
    usual, other = (gz.GraphZoom(32).fit_transform(_in_order(each, *data)) for each in (np.arange(n), rows))
    assert np.array_equal(usual[rows], other)


@pytest.mark.filterwarnings("ignore::graphzoom.GraphZoomWarning")
@pytest.mark.parametrize(
    "title", ["fusion", *(f"{kind} {name}" for kind in METHODS for name in registered(kind))]
)
def test_the_order_of_the_nodes_changes_no_bit_with_any_built_in_stage(stages, title):
    stage = stages[title]
    data, rows = _data(200), np.random.default_rng(0).permutation(200)
    usual, other = (stage(_in_order(each, *data), None) for each in (np.arange(200), rows))
    assert np.array_equal(usual[rows], other)


@pytest.mark.parametrize("directed", [False, True])
def test_the_order_of_the_lines_of_edge_and_node_tables_changes_no_bit(tmp_path, directed):
    rng, words = np.random.default_rng(0), ["oak", "ash", "elm", "fir", "yew", "box", "bay", "lime"]
    ends = rng.integers(700, size=(4000, 2))
    tables = {
        "edges": ["source,target,weight,relation"]
        + [f"n{u},n{v},{rng.lognormal():.2f},{words[(u + v) % 2]}" for u, v in [*ends, *ends[:500]]],
        "nodes": ["id,age,town,notes"]
        + [
            f"n{u},{rng.normal(40, 9):.1f},{rng.choice(words)},{' '.join(rng.choice(words, 9))}"
            for u in range(700)
        ],
    }
    results = []
    for _ in range(2):
        for name, (heading, *lines) in tables.items():
            (tmp_path / f"{name}.csv").write_text("\n".join([heading, *rng.permutation(lines)]))
        graph = gz.read_graph(tmp_path / "edges.csv", features=tmp_path / "nodes.csv", directed=directed)
        results.append(gz.GraphZoom(32).fit_transform(graph)[np.argsort(graph.nodes)])
    assert np.array_equal(*results)


def test_a_number_has_the_same_key_as_its_digits():
    numbers = np.array([40, -7, 0, 2**62, 3])
    as_numbers, as_text = (gz.Graph(np.eye(5, k=1), nodes=each) for each in (numbers, numbers.astype(str)))
    assert np.array_equal(node_keys(as_numbers), node_keys(as_text))
    assert len(set(node_keys(gz.Graph(np.eye(5, k=1), nodes=["7", "07", "-0", "0", "7a"])))) == 5


def test_the_name_order_can_be_undone():
    graph = gz.Graph(*_data(100))
    order = NameOrder(graph)
    assert np.array_equal(order.restored(order.graph.nodes), graph.nodes)
    assert not (order.restored_square(order.graph.arcs) != graph.arcs).nnz


def test_fewer_edges_move_the_vectors_a_little_and_do_not_rotate_them():
    arcs, words, names, _ = _data(3000)
    fewer = arcs.copy()
    fewer.data[::100] = 0

    def cosine(**constants):
        model = gz.GraphZoom(refiner=AutoRefiner(settings=Settings(**constants)))
        first, second = (model.fit_transform(gz.Graph(each, words, names)) for each in (arcs, fewer))
        return np.median((first * second).sum(axis=1))

    assert cosine() > max(0.85, cosine(anchor=False) + 0.1)
