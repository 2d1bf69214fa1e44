"""Files in the shapes that people really save: each is read right, or asked about with options that work."""

import shlex
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import graphzoom as gz
from graphzoom.cli import main
from graphzoom.errors import Question

pytestmark = pytest.mark.filterwarnings("ignore::graphzoom.GraphZoomWarning")
RATINGS = {"source": 1, "target": 2, "weight": 3, "bipartite": True}
PEOPLE = "José Müller Zoë"
# A file, the answers that it needs, its nodes or their number, and its number of edges.
EDGES = [
    ("calls.csv", {}, "ann bob eve", 3),
    ("transfers.csv", {}, "ann bob eve", 3),
    (
        "record_id_first.tsv",
        {"source": "Official Symbol Interactor A", "target": "Official Symbol Interactor B"},
        "GA GB GC",
        3,
    ),
    ("routes.dat", {"weight": False}, "AAA BBB CCC DDD", 5),
    ("user_id_rating.csv", {"bipartite": True}, 7, 6),
    ("ratings_no_header.data", RATINGS, 7, 6),
    ("ratings_colons.dat", RATINGS, 7, 6),
    ("string_export.tsv", {}, "GA GB GC", 3),
    ("freq.csv", {}, "a b c", 3),
    ("triples.tsv", {}, "ash elm oak vale", 4),
    ("triples_header.tsv", {}, "ash elm oak vale", 4),
    ("net.sif", {}, "GA GB GC GD", 3),
    ("count_first.txt", {}, "10 11 12 13", 2),
    ("adjacency.csv", {}, "a b c d", 4),
    ("incidence.csv", {}, 10, 10),
    ("null_end.csv", {"missing": ["NULL"]}, "a b c", 2),
    ("null_end.csv", {"missing": False}, "NULL a b c", 4),
    ("german_header.txt", {"header": True}, "ann bob eve", 3),
    ("thousands.tsv", {"decimal": ","}, "a b c", 3),
    ("windows.csv", {}, PEOPLE, 3),
    ("unicode_text.txt", {}, PEOPLE, 3),
    ("edges.xlsx", {}, "a b c", 3),
    ("undeclared.gexf", {}, "1 2", 1),
]


@pytest.fixture(autouse=True)
def in_the_folder(monkeypatch):
    monkeypatch.chdir(Path(__file__).parent / "inputs")


def following_advice(read, answers):
    """Call `read`, and answer each question with the option that it offers among `answers`.

    All must be needed.
    """
    given = {}
    while True:
        try:
            result = read(**given)
            assert given == answers
            return result
        except Question as question:
            for readings in question.doubts.values():
                offered = (
                    {key.removeprefix("label_"): value for key, value in each.items()} for each in readings
                )
                given |= next(
                    each for each in offered if all(answers.get(key) == value for key, value in each.items())
                )


@pytest.mark.parametrize(("name", "answers", "nodes", "n_edges"), EDGES)
def test_an_edge_file_gives_its_true_graph(name, answers, nodes, n_edges):
    graph = following_advice(lambda **options: gz.read_graph(name, **options), answers)
    assert graph.n_edges == n_edges
    assert graph.n_nodes == nodes if isinstance(nodes, int) else sorted(graph.nodes) == nodes.split()


@pytest.mark.parametrize(
    ("name", "options", "weights"),
    [
        ("freq.csv", {}, [10, 50, 400]),
        ("exponent.gml", {}, [2e-5, 0.5]),
        ("thousands.tsv", {"decimal": ","}, [950, 1200, 2400]),
        ("thousands.tsv", {"decimal": "."}, [1.2, 2.4, 950]),
        ("adjacency.csv", {}, [1, 2]),
    ],
)
def test_weights_have_their_true_values(name, options, weights):
    assert np.allclose(np.unique(gz.read_graph(name, **options).adjacency.data), weights)


def test_payments_keep_their_direction_and_amounts():
    assert gz.read_graph("transfers.csv").arcs.toarray().tolist() == [[0, 20.5, 0], [3, 0, 7], [12, 0, 0]]


@pytest.mark.parametrize("name", ["triples.tsv", "triples_header.tsv", "net.sif"])
def test_triples_give_relations(name):
    assert len(gz.read_graph(name).relations) == 2


@pytest.mark.parametrize(
    ("name", "answers", "classes"),
    [
        ("gephi_nodes.csv", {}, "blue red"),
        ("two_class_columns.csv", {"column": "fraud"}, "0 1"),
        ("regions.csv", {"unlabelled": [""]}, "APAC EU NA"),
        ("regions.csv", {"unlabelled": ["NA"]}, "APAC EU"),
        ("unknown_classes.csv", {"unlabelled": ["unknown"]}, "1 2"),
        ("float_classes.csv", {}, "0 1"),
        ("tu_node_labels.txt", {}, "0 1"),
        ("tu_node_labels_two.txt", {"node_column": "row", "column": 2}, "0 1"),
        ("classes_inside.graphml", {}, "blue red"),
    ],
)
def test_a_label_file_gives_its_true_classes(name, answers, classes):
    labels = following_advice(lambda **options: gz.read_labels(name, **options), answers)
    assert labels.classes.tolist() == classes.split()


@pytest.mark.parametrize(
    ("read", "name", "cause"),
    [
        (gz.read_labels, "ring120_nodes.csv", "different value for nearly every node"),
        (gz.read_graph, "size_in_comment.mtx", "size line"),
    ],
)
def test_an_unusable_file_is_refused_with_its_cause(read, name, cause):
    with pytest.raises(gz.InputError, match=cause):
        read(name)


def test_rows_without_names_follow_the_ids():
    graph = gz.read_graph("tu_A.txt", "tu_node_attributes.txt")
    assert graph.nodes.tolist() == [str(at) for at in range(1, 13)]
    assert np.allclose(graph.features, np.loadtxt("tu_node_attributes.txt", delimiter=","))
    labels = gz.read_labels("tu_node_labels.txt").for_nodes(graph.nodes)
    assert labels.y[labels.find([6, 7])].tolist() == [0, 1]


def test_the_chosen_one_of_two_id_columns_names_the_nodes():
    graph = following_advice(
        lambda **options: gz.read_graph("square.csv", "two_id_columns.csv", **options),
        {"node_column": "employee_no"},
    )
    assert graph.features[:, -1].tolist() == [10, 40, 30, 20]


def test_the_cells_of_a_spreadsheet_are_dates_and_amounts():
    encoding = gz.read_graph("square.csv", "excel_cells.csv").feature_encoding
    assert encoding.kinds == ["date", "number", "number", "number", "category"]
    assert encoding.quantiles[1:] == [[15, 950.5, 1200, 2400], [0.01, 0.07, 0.12, 0.3], [65, 72, 80, 90]]
    assert np.array(encoding.quantiles[0], int).astype("datetime64[s]")[2] == np.datetime64("2024-03-01")


def test_a_node_table_joins_the_type_that_its_heading_names():
    graph = gz.read_graph("watched.csv", "movies.csv", bipartite=True)
    assert graph.features[graph.find(["movieId:1", "movieId:2", "userId:1"])].tolist() == [
        [1, 0],
        [0, 1],
        [0, 0],
    ]


def test_several_edge_files_and_node_tables_make_one_typed_graph():
    graph = gz.read_graph(["bought.csv", "sells.csv"], ["users.csv", "items.csv"], bipartite=True)
    assert dict(zip(*np.unique(graph.node_types, return_counts=True), strict=True)) == {
        "user_id": 3,
        "item_id": 4,
        "shop_id": 2,
    }
    assert {name: matrix.nnz // 2 for name, matrix in graph.relations.items()} == {"bought": 6, "sells": 3}
    assert graph.feature_encoding.feature_names == ["age", "genre=comedy", "genre=drama"]
    assert graph.features[graph.find(["u3", "i4"]), [0, 1]].tolist() == [1, 1]


@pytest.mark.parametrize(
    "command",
    [
        "info null_end.csv",
        "info thousands.tsv",
        "info german_header.txt",
        "info record_id_first.tsv",
        "info square.csv --features two_id_columns.csv",
        "classify square.csv --labels regions.csv --head logistic -o {}",
        "classify tu_A.txt --labels tu_node_labels_two.txt --head logistic -o {}",
    ],
)
def test_each_printed_option_is_one_that_the_command_takes(command, tmp_path):
    command = command.format(tmp_path / "p.csv")
    asked = CliRunner().invoke(main, command)
    offers = [line.split("   (")[0] for line in asked.stderr.splitlines() if line.startswith("  --")]
    assert asked.exit_code == 1 and len(offers) > 1
    for offer in offers[:2]:
        assert CliRunner().invoke(main, [*shlex.split(command), *shlex.split(offer)]).exit_code == 0
