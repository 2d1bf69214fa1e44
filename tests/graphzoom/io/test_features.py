from itertools import permutations

import numpy as np
import pytest
import scipy.sparse as sp

from graphzoom.errors import GraphZoomWarning, InputError
from graphzoom.io.graphs import read_graph

pytestmark = pytest.mark.filterwarnings("error::graphzoom.errors.GraphZoomWarning")


@pytest.fixture
def read(file):
    return lambda table: read_graph(file("n10 n2\nn2 n1\n"), file(table, "features.csv"))


@pytest.mark.parametrize("header", ["", "node,x,y\n", ",0,1\n", "Measurements\ngene,a,b\n"])
def test_rows_are_joined_by_name_in_any_order(read, header):
    for rows in permutations(["n1,1,0\n", "n10,0,1\n", "n2,1,1\n"]):
        assert read(header + "".join(rows)).features.tolist() == [[0, 1], [1, 1], [1, 0]]


def test_the_names_need_not_come_first(read):
    assert read(",f,ID\n0,1,n1\n1,2,n2\n2,3,n10\n").features.tolist() == [[3], [2], [1]]


def test_nodes_only_in_the_table_follow_in_order_of_name(read):
    graph = read("z,9\nn1,1\nn2,2\ny,8\nn10,3\n")
    assert graph.nodes.tolist() == ["n10", "n2", "n1", "y", "z"]
    assert graph.features[:, 0].tolist() == [3, 2, 1, 8, 9]
    assert graph.n_edges == 2


@pytest.mark.parametrize(
    ("table", "message", "expected"),
    [
        ("n1,1\nn2,2\n", "without features: 1, such as 'n10'", [[0], [2], [1]]),
        ("id,a,b\nn1,1,\nn2,NA,\nn10,4,\n", "imputed.*: 4", [[4, 0], [2.5, 0], [1, 0]]),
        ("id;a\nn1;1,5\nn2;\nn10;2,5\n", "imputed.*: 1", [[2.5], [2], [1.5]]),
        ("id,a,Label,split\nn1,1,0,train\nn2,2,1,test\nn10,3,1,\n", "'Label', 'split'", [[3], [2], [1]]),
    ],
)
def test_missing_and_left_out_features_give_a_warning_and_a_note(read, table, message, expected):
    with pytest.warns(GraphZoomWarning, match=message) as caught:
        graph = read(table)
    assert graph.features.tolist() == expected
    assert str(caught[0].message).partition(".csv: ")[2] in graph.notes[-1]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("n2,1\nn1,1\n\nn2,1\n", "line 4.*'n2'"),
        ("x,1\ny,2\n", "matches a node"),
        ("id,a\nn1,1\nn2,red\nn10,3\n", "line 3.*'a'.*--column"),
        ("id,a\nn1,1\nn2,inf\n", "line 3.*'a'.*'n2'"),
        ("id,a\n", "no rows"),
    ],
)
def test_bad_feature_files_are_refused_with_the_cause(read, table, message):
    with pytest.raises(InputError, match=message):
        read(table)


@pytest.mark.parametrize(
    ("edges", "n_rows", "expected"),
    [
        ("2 0\n0 1\n", 3, [0, 1, 2]),
        ("3 0\n0 1\n", 4, [0, 1, 2, 3]),
        ("3 1\n1 2\n", 3, [0, 1, 2]),
        ("4 1\n1 2\n", 4, [0, 1, 2, 3]),
        ("5 7\n7 9\n", 3, [0, 1, 2]),
        ("b a\n", 2, [0, 1]),
    ],
)
def test_unnamed_feature_rows_are_matched_to_nodes_by_position(file, tmp_path, edges, n_rows, expected):
    matrix = np.arange(n_rows)[:, None]
    np.save(tmp_path / "x.npy", matrix)
    sp.save_npz(tmp_path / "x.npz", sp.csc_array(matrix))
    assert read_graph(file(edges), tmp_path / "x.npy").features[:, 0].tolist() == expected
    assert read_graph(file(edges), tmp_path / "x.npz").features.toarray()[:, 0].tolist() == expected


def test_unnamed_rows_that_do_not_fit_are_refused(file):
    with pytest.raises(InputError, match=r"2 rows.*3 nodes"):
        read_graph(file("a b\nb c\n"), np.eye(2))
    with pytest.raises(InputError, match=r"4 rows.*3 nodes"):
        read_graph(file("3 1\n1 2\n"), np.eye(4))
