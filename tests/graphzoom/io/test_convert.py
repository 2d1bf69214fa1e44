import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse as sp

from graphzoom.errors import InputError
from graphzoom.io.convert import as_graph

pytestmark = pytest.mark.filterwarnings("error::graphzoom.errors.GraphZoomWarning")

PATH = [[0, 2, 0], [2, 0, 0.5], [0, 0.5, 0]]
TRIPLES = [(40, 3, 2), (3, 5_000_000_000, 0.5)]
COLUMNS = {"weight": [2, 0.5], "to": [3, 5_000_000_000], "from": [40, 3]}


@pytest.mark.parametrize(
    "data",
    [
        TRIPLES,
        np.array(TRIPLES),
        COLUMNS,
        pa.table(COLUMNS),
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).astype({"from": "category", "to": "Int64"}),
        pd.DataFrame(TRIPLES),
        nx.Graph([(u, v, {"weight": weight}) for u, v, weight in TRIPLES]),
        pd.DataFrame(PATH, ["40", "3", "5000000000"], ["40", "3", "5000000000"]),
    ],
)
def test_every_form_of_an_edge_list_gives_the_same_graph(data):
    graph = as_graph(data)
    rows = graph.find([40, 3, 5_000_000_000])
    assert graph.n_nodes == 3 and graph.adjacency[rows][:, rows].toarray().tolist() == PATH


def test_names_stay_integers_unless_one_of_them_is_text():
    assert as_graph(nx.path_graph(3).edges).nodes.tolist() == [0, 1, 2]
    assert as_graph([(40, -3)]).nodes.tolist() == [-3, 40]
    assert as_graph([(40, "040"), ("40", 1)]).nodes.tolist() == ["40", "040", "1"]
    assert as_graph(pd.DataFrame({"a": ["x", "y"], "b": ["y", "z"]})).nodes.tolist() == ["x", "y", "z"]
    assert as_graph(nx.grid_2d_graph(1, 2)).nodes.tolist() == ["(0, 0)", "(0, 1)"]


def test_dense_and_sparse_matrices_give_the_same_graph(barbell):
    assert as_graph(barbell) is barbell
    for data in (PATH, np.array(PATH), sp.coo_matrix(PATH), sp.dok_array(np.array(PATH))):
        assert as_graph(data).adjacency.toarray().tolist() == PATH


def test_an_array_that_could_be_a_matrix_or_an_edge_list_is_refused():
    pairs = np.array([[0, 1], [1, 2]])
    with pytest.raises(InputError, match="matrix or a list of edges"):
        as_graph(pairs)
    assert as_graph(pairs, source=1, target=2).n_nodes == as_graph(pairs.tolist()).n_nodes == 3


def test_a_networkx_graph_keeps_its_node_order_and_sums_parallel_edges():
    network = nx.MultiGraph()
    network.add_node("alone")
    network.add_edges_from([("b", "a", {"weight": 2, "km": 7}), ("a", "b"), ("a", "a", {"weight": 4})])
    graph = as_graph(network)
    assert graph.nodes.tolist() == ["alone", "b", "a"]
    assert graph.adjacency.toarray().tolist() == [[0, 0, 0], [0, 0, 3], [0, 3, 0]]
    assert [as_graph(network, weight=name).adjacency[1, 2] for name in ("km", False)] == [8, 2]
    assert np.array_equal(as_graph(nx.DiGraph([("a", "b"), ("b", "c")])).arcs.toarray(), np.eye(3, k=1))


@pytest.mark.parametrize("weight", [-2, np.nan, np.inf, "heavy", None])
def test_invalid_weights_name_the_pair(weight):
    triples = [("a", "b", 1), ("b", "c", weight)]
    for data in (triples, nx.Graph([(u, v, {"weight": value}) for u, v, value in triples])):
        with pytest.raises(InputError, match="from 'b' to 'c'"):
            as_graph(data)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("edges.csv", "read_graph"),
        ([], "no nodes"),
        (nx.Graph(), "no nodes"),
        (None, "NoneType"),
        (["ab", "bc"], "row 0"),
        ([(1, 2), (2, 3, 4)], "row 1"),
        ([("a", "b"), ("b", None)], "row 1.*missing"),
        ([(1, 2.5)], "whole number"),
        (np.ones((2, 5)), r"\(2, 5\)"),
        ({"a": ["b", "c"], "b": ["a", "c"], "c": ["a", "b"]}, "neighbours"),
        ({"user_id": [1, 2], "item_id": [2, 2]}, "bipartite"),
    ],
)
def test_objects_that_are_no_graph_are_refused_with_the_cause(data, message):
    with pytest.raises(InputError, match=message):
        as_graph(data)


@pytest.mark.parametrize(
    "features",
    [
        {"0": [0], 1: [10], 2: [20]},
        pd.DataFrame({"f": [10, 0, 20]}, [1, 0, 2]),
        pd.DataFrame({"f": [10, 0, 20], "id": [1, 0, 2]}),
        pd.Series([0, 10, 20]),
        np.array([[0], [10], [20]]),
    ],
)
def test_features_reach_their_nodes(features):
    assert as_graph([(2, 0), (0, 1)], features).features.tolist() == [[0], [10], [20]]


def test_matrices_need_no_table_library():
    code = """
import sys, scipy.sparse as sp
from graphzoom import as_graph
as_graph(as_graph(sp.eye_array(2), [[1], [2]]))
sys.exit(bool({"pyarrow", "pandas", "networkx"} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_networkx_attributes_give_relations_and_node_types():
    network = nx.MultiGraph([("u", "i", {"relation": "buys"}), ("i", "u", {"relation": "sees", "weight": 2})])
    nx.set_node_attributes(network, {"u": "user", "i": "item"}, "node_type")
    graph = as_graph(network)
    assert {name: matrix[0, 1] for name, matrix in graph.relations.items()} == {"buys": 1, "sees": 2}
    assert (graph.adjacency[0, 1], graph.node_types.tolist()) == (3, ["user", "item"])


@pytest.mark.filterwarnings("ignore")
def test_pytorch_geometric_data_gives_edges_features_and_relations():
    geometric, torch = pytest.importorskip("torch_geometric.data"), pytest.importorskip("torch")
    ends, x = torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]]), torch.eye(4, requires_grad=True)
    graph = as_graph(
        geometric.Data(x, ends, edge_weight=torch.tensor([2, 2, 0.5, 0.5]), edge_type=ends.sum(0))
    )
    assert graph.adjacency.toarray()[:3, :3].tolist() == PATH
    assert (graph.features.tolist(), list(graph.relations)) == (x.tolist(), ["1", "3"])
    with pytest.raises(InputError, match="node 2, but there are 2"):
        as_graph(geometric.Data(x[:2], ends))

    typed = geometric.HeteroData()
    typed["user"].num_nodes, typed["item"].x = 2, torch.tensor([[5.0]])
    typed["user", "buys", "item"].edge_index = torch.tensor([[1], [0]])
    graph = as_graph(typed)
    assert graph.nodes.tolist() == ["user:0", "user:1", "item:0"]
    assert graph.features.toarray().tolist() == [[0], [0], [5]]
    assert graph.relations["user_buys_item"][2, 1] == graph.n_edges == 1
