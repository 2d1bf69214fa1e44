"""Files as pandas writes them by default."""

import numpy as np
import pandas as pd
import pytest

import graphzoom as gz

PATH = [(0, 1), (1, 2), (2, 3)]


@pytest.mark.parametrize("heading", ["user_id", "paperId"])
@pytest.mark.parametrize("index", [None, [3, 0, 1, 2]])
def test_row_numbers_give_way_to_an_id_column(tmp_path, heading, index):
    frame = pd.DataFrame({heading: [3, 1, 2, 0], "a": [30, 10, 20, 5]}, index)
    frame.to_csv(tmp_path / "features.csv")
    (tmp_path / "edges.txt").write_text("0 1\n1 2\n2 3")
    graphs = [gz.read_graph(tmp_path / "edges.txt", tmp_path / "features.csv")]
    for graph in graphs + [gz.as_graph(PATH, frame)] * (index is None):
        assert graph.features.tolist() == [[5], [10], [20], [30]]


def test_row_numbers_are_the_names_when_no_column_is():
    frame = pd.DataFrame({"group_id": [7, 7, 8, 8], "a": [5, 10, 20, 30]})
    assert gz.as_graph(PATH, frame).features.tolist() == frame.to_numpy().tolist()
    with pytest.raises(gz.InputError, match="--node-column user"):
        gz.as_graph(PATH, pd.DataFrame({"user": [3, 1, 2, 0], "a": [30, 10, 20, 5]}))


def test_dummies_are_ones_and_zeros(tmp_path):
    pd.get_dummies(pd.Series(["red", "blue"], ["a", "b"])).to_csv(tmp_path / "features.csv")
    (tmp_path / "edges.txt").write_text("a b")
    assert gz.read_graph(tmp_path / "edges.txt", tmp_path / "features.csv").features.tolist() == [
        [0, 1],
        [1, 0],
    ]


def test_whole_classes_written_as_floats(tmp_path):
    pd.DataFrame({"node": list("abcd"), "class": [1, 2, None, -1]}).to_csv(
        tmp_path / "labels.csv", index=False
    )
    labels = gz.read_labels(tmp_path / "labels.csv")
    assert list(labels.classes) == ["1", "2"] and labels.labelled.sum() == 2


def test_numbered_headings_above_text_are_a_header(tmp_path):
    pd.DataFrame([["a", "b"], ["b", "c"]]).to_csv(tmp_path / "edges.csv", index=False)
    assert gz.read_graph(tmp_path / "edges.csv").nodes.tolist() == ["a", "b", "c"]


def test_row_numbers_without_a_header_are_not_taken_for_sources(tmp_path):
    pd.DataFrame(np.random.default_rng(0).integers(9, size=(20, 2))).to_csv(
        tmp_path / "edges.csv", header=False
    )
    with pytest.raises(gz.InputError, match="--source 2 --target 3"):
        gz.read_graph(tmp_path / "edges.csv")


def test_a_doubtful_first_row_of_a_tab_separated_file_is_named(tmp_path):
    pd.DataFrame({"bait1": ["a", "b"], "bait2": ["b", "c"]}).to_csv(
        tmp_path / "edges.tsv", sep="\t", index=False
    )
    with pytest.raises(gz.InputError, match=r"(?s)bait1.*--header"):
        gz.read_graph(tmp_path / "edges.tsv")
    assert gz.read_graph(tmp_path / "edges.tsv", header=False).n_edges == 3
