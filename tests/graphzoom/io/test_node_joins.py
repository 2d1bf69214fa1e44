"""Node tables and label tables as people save them: each row reaches its own node, or the reader stops."""

import numpy as np
import pandas as pd
import pytest

import graphzoom as gz
from graphzoom.errors import Question

pytestmark = pytest.mark.filterwarnings("ignore::graphzoom.GraphZoomWarning")
N = 60
IDS = np.random.default_rng(0).permutation(N) + 1
CLASSES = np.array(["ash", "elm", "oak"])[IDS % 3]


def ring(spelling="{}"):
    return gz.as_graph([(spelling.format(at), spelling.format(at % N + 1)) for at in range(1, N + 1)])


@pytest.fixture
def saved(tmp_path):
    def save(columns, **options):
        pd.DataFrame(columns).to_csv(tmp_path / "nodes.csv", **{"index": False} | options)
        return tmp_path / "nodes.csv"

    return save


@pytest.fixture
def edges(file):
    return file("".join(f"{at},{at % N + 1}\n" for at in range(1, N + 1)))


def classes_of(labels, graph):
    labels = labels.for_nodes(graph.nodes)
    return labels.classes[labels.y[labels.find(graph.nodes)]].tolist()


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"class": CLASSES, "who": IDS}, {}),
        ({"class": CLASSES, "who": IDS}, {"header": False}),
        ({"day": "2024-01-31", "who": IDS, "class": CLASSES}, {}),
        ({"node": IDS.astype(float), "class": CLASSES}, {}),
        ({"name": [f"Person {at}" for at in IDS], "employee_no": IDS, "class": CLASSES}, {}),
        ({"node": IDS, "name": [f"Person {at % 58}" for at in IDS], "tree": CLASSES}, {}),
        ({"node": IDS} | {name: (name == CLASSES).astype(int) for name in ("ash", "elm", "oak")}, {}),
        ({"node": [f"{at:02}" for at in IDS], "class": CLASSES}, {}),
        ({"node": IDS, "tree": CLASSES, "is_train": IDS % 2 / 2}, {}),
        ({"age": IDS % 9, "label": CLASSES[np.argsort(IDS)]}, {}),
    ],
    ids=lambda value: ",".join(value),
)
def test_each_label_reaches_its_node(saved, columns, options):
    labels = gz.read_labels(saved(columns, **options))
    assert classes_of(labels, ring()) == CLASSES[np.argsort(IDS)].tolist()


def test_an_unknown_header_above_repeated_classes_is_no_label(saved):
    labels = gz.read_labels(saved({"who": [f"n{at}" for at in IDS], "tree": CLASSES}))
    assert labels.classes.tolist() == ["ash", "elm", "oak"]


def test_a_serial_number_is_not_taken_for_the_names(saved, edges):
    path = saved({"No": np.arange(N) + 1, "person": IDS, "tree": CLASSES})
    with pytest.raises(Question, match="--node-column person"):
        gz.read_graph(edges, path)
    with pytest.raises(Question, match="--label-node-column person"):
        gz.read_labels(path).for_nodes(ring().nodes)


def test_two_columns_of_a_node_table_that_match_the_nodes_are_asked_about():
    names = np.array([f"n{at}" for at in IDS])
    with pytest.raises(Question, match="--node-column who"):
        gz.as_graph(ring("n{}"), pd.DataFrame({"spouse": names[::-1], "who": names, "height": IDS + 0.5}))


def test_names_in_the_last_column_are_found_without_a_header(saved, file):
    edges = file("".join(f"n{at},n{at % N + 1}\n" for at in range(1, N + 1)))
    graph = gz.read_graph(edges, saved({0: IDS + 0.5, 1: [f"n{at}" for at in IDS]}, header=False))
    assert graph.features[:, 0].tolist() == (np.arange(N) + 1.5).tolist()


@pytest.mark.parametrize("form", ["{}|old", "['{}', 'old']"])
def test_a_cell_that_lists_classes_is_asked_about(saved, form):
    path = saved({"node": IDS, "class": np.where(IDS % 2, CLASSES, list(map(form.format, CLASSES)))})
    with pytest.raises(Question, match="several classes, or one"):
        gz.read_labels(path)
    labels = gz.read_labels(path, multilabel=True)
    assert labels.classes[labels.y[labels.find([4])[0]]].tolist() == ["elm", "old"]
    assert len(gz.read_labels(path, multilabel=False).classes) == 6


@pytest.mark.parametrize("mark", ["None", "n.a.", "unclassified"])
def test_a_word_that_may_mean_no_class_is_asked_about(saved, mark):
    with pytest.raises(Question, match=f"--unlabelled {mark}"):
        gz.read_labels(saved({"node": IDS, "class": np.where(IDS < 9, mark, CLASSES)}))


def test_telephone_numbers_are_no_amounts(saved, edges):
    table = {"node": IDS, "phone": [f"+1 555 {at:04}" for at in IDS], "height": IDS + 0.5}
    assert gz.read_graph(edges, saved(table)).feature_encoding.kinds == ["text", "number"]


def test_two_columns_of_labels_that_match_the_nodes_are_asked_about(saved):
    names = np.array([f"n{at}" for at in IDS])
    path = saved({"employee": names, "buddy": names[::-1], "class": CLASSES})
    with pytest.raises(Question, match="--label-node-column employee"):
        gz.read_labels(path).for_nodes(ring("n{}").nodes)
    labels = gz.read_labels(path, node_column="employee")
    assert classes_of(labels, ring("n{}")) == CLASSES[np.argsort(IDS)].tolist()


def test_columns_of_flags_are_several_classes_if_the_user_says_so(saved):
    path = saved({"node": IDS, "tall": IDS % 2, "old": IDS % 3 // 2})
    with pytest.raises(Question, match=r"(?s)--multi-label.*--label-column tall"):
        gz.read_labels(path)
    labels = gz.read_labels(path, multilabel=True)
    assert labels.classes.tolist() == ["tall", "old"]
    assert labels.y[labels.find([1, 2, 5, 6])].tolist() == [[1, 0], [0, 1], [1, 1], [0, 0]]


def test_the_blank_of_a_pivot_table_is_no_class(saved):
    labels = gz.read_labels(saved({"node": IDS, "class": np.where(IDS < 9, "(blank)", CLASSES)}))
    assert labels.classes.tolist() == ["ash", "elm", "oak"]


def test_ids_from_another_start_are_refused(saved, edges):
    with pytest.raises(gz.InputError, match="count from 0"):
        gz.read_graph(edges, saved({"node": IDS - 1, "height": IDS + 0.5}))
    with pytest.raises(gz.InputError, match="count from 0"):
        gz.read_labels(saved({"node": IDS - 1, "class": CLASSES})).for_nodes(ring().nodes)


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"height": np.arange(N) + 1.5}, {"index": True}),
        ({"age": np.arange(N) // 2 + 18, "height": np.arange(N) + 1.5}, {}),
        ({"kids": np.arange(N) % 4 + 1, "height": np.arange(N) + 1.5}, {}),
        ({"Unnamed: 0": np.arange(N), "node": IDS, "height": IDS + 0.5}, {"index": True}),
        ({"node": IDS.astype(float), "height": IDS + 0.5}, {}),
        ({"node": [f"{at:02}" for at in IDS], "height": IDS + 0.5}, {}),
        ({"dept_id": IDS % 7 + 1, "who": IDS, "height": IDS + 0.5}, {}),
        ({"age": np.arange(N) * 2 // 3 + 18, "height": np.arange(N) + 1.5}, {"header": False}),
    ],
    ids=lambda value: ",".join(value),
)
def test_each_row_of_features_reaches_its_node(saved, edges, columns, options):
    graph = gz.read_graph(edges, saved(columns, **options))
    assert graph.features[:, -1].tolist() == (np.arange(N) + 1.5).tolist()
    assert not any("Unnamed" in name for name in graph.feature_encoding.feature_names)


@pytest.mark.parametrize("form", ["[{}, 0.5, -1e-2]", "[{} 0.5 -1e-2]", "{},0.5,-0.01"])
def test_a_cell_that_holds_a_vector_gives_its_numbers(saved, edges, form):
    graph = gz.read_graph(edges, saved({"node": IDS, "vector": list(map(form.format, IDS))}))
    assert np.allclose(graph.features, [[at, 0.5, -0.01] for at in range(1, N + 1)])


@pytest.mark.parametrize(
    "cells",
    [
        ("2. März 2024", "1. Mai 2024"),
        ("2 mars 2024", "1 mai 2024"),
        ("2 de marzo de 2024", "1 de mayo de 2024"),
        ("2024年3月2日", "2024年5月1日"),
        ("02MAR2024", "01MAY2024"),
        ("Sat Mar 02 00:00:00 +0000 2024", "Wed May 01 00:00:00 +0000 2024"),
    ],
)
def test_spelled_out_dates_are_read_in_several_languages(cells):
    graph = gz.as_graph([("a", "b")], pd.DataFrame({"node": ["a", "b"], "joined": cells}))
    days = np.array(graph.feature_encoding.quantiles[0], int).astype("datetime64[s]").astype("datetime64[D]")
    assert days.astype(str).tolist() == ["2024-03-02", "2024-05-01"]


@pytest.mark.parametrize("filler", ["unknown", 0])
def test_a_copy_of_the_labels_is_left_out_whatever_fills_the_other_rows(filler):
    known, copy = IDS <= 45, CLASSES if filler else IDS % 3 // 2 + 1
    table = pd.DataFrame({"node": IDS, "dept": np.where(known, copy, filler), "height": IDS % 7 + 0.5})
    labels = dict(zip(IDS[known].tolist(), CLASSES[known], strict=True))
    with pytest.warns(gz.GraphZoomWarning, match="left out as labels.*'dept'"):
        graph = gz.as_graph(ring(), table, labels=labels)
    assert graph.feature_encoding.feature_names == ["height"]


@pytest.mark.parametrize(("name", "heading"), [("products.csv", "id"), ("more.csv", "productid")])
def test_a_table_joins_the_type_that_its_file_or_heading_names(file, name, heading):
    edges, users = file("user_id,product_id\n1,1\n2,2\n"), file("user_id,age\n1,20\n2,30\n", "u.csv")
    graph = gz.read_graph(edges, [users, file(f"{heading},price\n1,5\n2,9\n", name)], bipartite=True)
    assert graph.n_nodes == 4 and graph.features[
        graph.find(["product_id:1", "product_id:2"]), 1
    ].tolist() == [5, 9]
    with pytest.raises(gz.InputError, match="fit several types"):
        gz.read_graph(edges, [users, file("id,price\n1,5\n2,9\n", "more.csv")], bipartite=True)


def test_a_node_without_edges_has_the_type_of_the_others_in_its_table(file):
    table = file("id,price\ni1,5\ni2,9\n", "more.csv")
    graph = gz.read_graph(file("user,item\nu1,i1\n"), table, bipartite=True)
    assert graph.node_types[graph.find(["i2"])].tolist() == ["item"]


def test_a_score_that_follows_the_classes_is_left_out_if_the_other_nodes_lack_it():
    ids = np.arange(300)
    table = pd.DataFrame(
        {"node": ids, "score": np.where(ids < 200, ids % 3 + ids / 1000, np.nan), "age": ids % 7}
    )
    labels = {at: at % 3 for at in range(200)}
    graph = gz.as_graph(np.c_[ids[1:], ids[:-1]], table, labels=labels)
    assert graph.feature_encoding.feature_names == ["age"]


def test_the_decimal_mark_of_the_edges_does_not_spoil_another_file(file):
    edges, nodes = file("from;to;n\na;b;1.500\nb;a;950\n"), file("id,x\na,1.500\nb,2.25\n", "n.csv")
    graph = gz.read_graph(edges, nodes, decimal=",")
    assert graph.arcs.data.tolist() == [1500, 950] and graph.features.ravel().tolist() == [1.5, 2.25]


def test_whole_numbers_without_names_have_a_row_for_ids_without_edges_too(file):
    graph = gz.read_graph(file("0,1\n1,2\n2,4\n"), file("0,1\n1,0\n2,0\n1,1\n3,0\n", "n.csv"))
    assert graph.features.tolist() == [[0, 1], [1, 0], [2, 0], [1, 1], [3, 0]]
