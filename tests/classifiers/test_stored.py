"""Heads that were saved in each format version still open, and predict as they did."""

import json
from pathlib import Path

import numpy as np
import pytest

import graphzoom as gz
from classifiers import SGC, Head
from graphzoom import registry
from graphzoom.classification.heads import HEAD_VERSION
from graphzoom.io.stored import read_state, write_state

SAMPLES = Path(__file__).parent / "samples"


@pytest.mark.parametrize("version", range(1, HEAD_VERSION + 1))
@pytest.mark.parametrize("name", list(registry.registered("head")))
def test_a_stored_head_predicts_as_it_did(version, name):
    head = gz.load_head(SAMPLES / f"v{version}-{name}.npz")
    graph = gz.read_graph(SAMPLES / "edges.csv", SAMPLES / "nodes.csv")
    expected = json.loads((SAMPLES / f"v{version}.json").read_text())[name]
    assert np.allclose(head.predict_proba(graph)[::10, 0], expected, atol=0.01)


def test_a_file_that_is_no_such_head_is_refused(tmp_path):
    path, sample = tmp_path / "file.npz", SAMPLES / "v1-gcn.npz"
    with pytest.raises(gz.InputError, match="holds GCN, not SGC"):
        SGC.load(sample)
    with pytest.raises(gz.InputError, match="no setting 'depth'"):
        Head.load(sample, depth=3)
    with read_state(sample, "head", 1) as state:
        files = {
            "upgrade GraphZoom": ("head", HEAD_VERSION + 1, state),
            "holds a model": ("model", 1, state),
            "'os:system', and none such": ("head", 1, ("head", "os:system", *state[2:])),
            "damaged": ("head", 1, ["head", "gcn"]),
        }
    for message, content in files.items():
        write_state(path, *content)
        with pytest.raises(gz.InputError, match=message):
            gz.load_head(path)
    path.write_bytes(sample.read_bytes()[:-50])
    with pytest.raises(gz.InputError, match="damaged"):
        gz.load_head(path)
