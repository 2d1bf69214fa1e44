import numpy as np
import pytest
import scipy.sparse as sp

import graphzoom as gz


def weights(graph):
    return {name: sp.triu(matrix).sum() for name, matrix in graph.relations.items()}


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("source,target,weight,Edge Type\na,b,2,likes\nb,c,3,knows\na,b,1,knows\n", {}),
        ("head\trelation\ttail\tweight\na\tlikes\tb\t2\nb\tknows\tc\t3\na\tknows\tb\t1\n", {}),
        ("a likes b 2\nb knows c 3\na knows b 1\n", {"relation": 2}),
        ("a b 2 likes\nb c 3 knows\na b 1 knows\n", {"relation": 4}),
    ],
)
def test_a_relation_column_splits_the_edges_by_relation(file, text, options):
    graph = gz.read_graph(file(text), file("node,f\na,1\nb,1\nc,1\nz,2\n", "nodes.csv"), **options)
    assert weights(graph) == {"knows": 4, "likes": 2}
    assert (sum(graph.relations.values()) != graph.adjacency).nnz == 0


def test_a_type_column_gives_no_relations_if_it_holds_directions_or_is_turned_off(file):
    assert gz.read_graph(file("Source,Target,Type\na,b,Directed\nb,c,Undirected\n")).relations is None
    path = file("Source,Target,Type\na,b,x\nb,c,y\n")
    assert list(gz.read_graph(path).relations) == ["x", "y"]
    assert gz.read_graph(path, relation=False).relations is None


def test_relations_are_checked_and_made_symmetric():
    path, first = np.eye(3, k=1) + np.eye(3, k=-1), np.diag([1.0, 0], 1) + np.eye(3)
    graph = gz.Graph(path, relations={"first": first})
    assert graph.relations["first"].toarray().tolist() == [[0, 1, 0], [1, 0, 0], [0, 0, 0]]
    assert gz.coarsen(graph, levels=1).coarsest.relations is None
    for matrix, message in [(np.eye(2), "shape"), (np.eye(3, k=2), "'0' and '2'"), (-first, "negative")]:
        with pytest.raises(gz.InputError, match=message):
            gz.Graph(path, relations={"r": matrix})


def test_the_public_heterogeneous_graph_has_its_known_relations(public):
    graph = gz.read_graph(public / "data/acm_hetero.npz")
    assert weights(graph) == {"paper_author": 13407, "paper_subject": 4019}
    assert np.count_nonzero(graph.node_types == "paper") == 4019
