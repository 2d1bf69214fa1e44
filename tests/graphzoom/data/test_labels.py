import numpy as np
import pytest

import graphzoom as gz
from graphzoom.data import as_labels


@pytest.mark.parametrize("kind", [list, lambda classes: np.array(classes, object)])
@pytest.mark.parametrize("none", [None, np.nan, ""])
def test_class_names_in_row_order_belong_to_the_nodes_of_those_rows(kind, none):
    labels = as_labels(kind(["red", none, "blue"]), np.array([30, 4, 100]))
    found = {str(node): labels.classes[y] for node, y in zip(labels.nodes, labels.y, strict=True) if y >= 0}
    assert found == {"30": "red", "100": "blue"}


def test_too_few_class_names_are_refused():
    with pytest.raises(gz.InputError, match="2 rows, but there are 3 nodes"):
        as_labels(np.array(["red", "blue"]), np.arange(3))
