from itertools import permutations

import pytest

from graphzoom.errors import InputError
from graphzoom.io.labels import read_labels


@pytest.mark.parametrize("header", ["", "node,class,split\n", "ID,Topic,Part\n"])
def test_the_order_of_rows_changes_no_label_or_split(file, header):
    for rows in permutations(["b,oak,Training\n", "a,elm,val\n", "c,,test\n", "d,oak,test\n"]):
        labels = read_labels(file(header + "".join(rows)))
        assert (labels.nodes.tolist(), labels.classes.tolist()) == (["a", "b", "c", "d"], ["elm", "oak"])
        assert labels.y.tolist() == [0, 1, -1, 1]
        assert [part.tolist() for part in labels.splits[0]] == [[1], [0], [2, 3]]


def test_a_first_row_of_unknown_words_is_kept(file):
    assert read_labels(file("n2,oak\nn1,elm\n")).nodes.tolist() == ["n1", "n2"]


def test_several_rows_give_several_labels(file):
    assert read_labels(file("1 5\n2 5\n1 7\n"), multilabel=True).y.tolist() == [[True, True], [True, False]]
    assert read_labels(file("1 5\n1 5\n2 -1\n")).y.tolist() == [0, -1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("node,class,split\na,x,train\na,x,test\n", "'a' is in both the train and the test"),
        ("node,class,split\na,x,train\nb,x,tset\n", "line 3.*'tset'"),
        ("node,class,split\na,x,0\nb,x,1\n", "line 2"),
        ("node,age,town\na,3,x\n", "(?s)column age.*column town"),
        ("a\nb\n", "--sep"),
        ("node,class\na,1\nb,#DIV/0!\n", "line 3"),
        ("node,class\na,1\nb,1\nTotal,2\n", "line 4.*totals"),
        ("node,class\n", "no labels"),
    ],
)
def test_bad_label_files_are_refused_with_the_cause(file, text, message):
    with pytest.raises(InputError, match=message):
        read_labels(file(text))


def test_the_class_column_can_be_chosen(file):
    assert read_labels(file("node,age,town\na,3,x\n"), column="Town").classes.tolist() == ["x"]


def test_row_numbers_give_way_to_names(file):
    assert read_labels(file(",paper,class\n0,p,x\n1,q,y\n")).nodes.tolist() == ["p", "q"]


def test_public_labels_have_their_known_splits_and_shapes(public):
    assert list(map(len, read_labels(public / "data/citeseer.npz").splits[0])) == [120, 500, 1000]
    assert len(read_labels(public / "data/actor.npz").splits) == 10
    assert read_labels(public / "data/ppi.npz").y.shape == (3890, 50)
