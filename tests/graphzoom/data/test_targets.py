import numpy as np
import pandas as pd
import pytest

import graphzoom as gz
from graphzoom.data.labels import Labels, Split
from graphzoom.data.targets import as_targets


@pytest.fixture
def path(build):
    return build("a-b b-c c-d")


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        ([10, -1, 2, -1], [2, 10]),
        ({"a": 10, "c": 2}, [2, 10]),
        ({"a": "10", "c": "02"}, ["02", "10"]),
        ({"a": True, "c": False}, [False, True]),
        ({"a": 1, "c": -1}, [-1, 1]),
        ({"a": 2, "c": -1, "d": None}, [-1, 2]),
        ({"a": "x", "c": 7}, [7, "x"]),
        (pd.Series({"c": 0.5, "a": 1.5, "b": np.nan}), [0.5, 1.5]),
        (pd.Series({"c": "elm", "a": "oak"}, dtype="category"), ["elm", "oak"]),
    ],
)
def test_classes_keep_the_values_and_types_that_were_given(path, y, classes):
    targets = as_targets(path, y)
    assert repr(targets.classes.tolist()) == repr(classes) and targets.form == "single"
    assert targets.rows.tolist() == [0, 2] and targets.y.tolist() == [[0, 1], [1, 0]]


def test_minus_one_is_a_class_of_a_mapping(path):
    assert as_targets(path, {"a": -1, "b": 0, "c": 1}, {"d": -1}).y[:, 0].tolist() == [1, 0, 0, 1]


def test_sets_make_a_multi_label_problem_even_with_one_class_each(path):
    assert as_targets(path, {"a": {1}, "b": {2}}).form == "sets"
    targets = as_targets(path, {"a": {1, 2}}, {"d": [3]})
    assert targets.y.tolist() == [[1, 1, 0], [0, 0, 1]] and targets.validates.tolist() == [False, True]


def test_a_test_node_with_two_labels_does_not_change_the_kind_of_problem(path):
    y = np.array([[1, 0, 0], [0, 1, 0], [0, 1, 1], [1, 0, 0]])
    targets = as_targets(path, Labels(path.nodes, y, splits=[Split([], [], [2])]))
    assert (targets.form, targets.rows.tolist(), len(targets.classes)) == ("single", [0, 1, 3], 2)


def test_labels_of_unknown_nodes_are_counted(path):
    with pytest.warns(gz.GraphZoomWarning, match="1, such as 'z'"):
        assert as_targets(path, {"a": 0, "b": 1, "z": 2}).classes.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("y", "validation", "message"),
    [
        ({"a": 0, "b": 1}, {"b": 1}, "'b' is in both"),
        ({"x": 0, "y": 1}, None, "no labelled node is in the graph"),
        ([-1] * 4, None, "no training node"),
        ({}, None, "no training node"),
        ([1, 1, -1, -1], [-1, -1, 0, 0], "two classes"),
        ([0, 1], None, "2 rows, but there are 4 nodes"),
    ],
)
def test_bad_targets_are_refused_with_their_cause(path, y, validation, message):
    with pytest.raises(gz.InputError, match=message):
        as_targets(path, y, validation)
