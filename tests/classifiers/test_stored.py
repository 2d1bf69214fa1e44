"""Heads that were saved in each format version still open, and predict as they did."""

import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

import graphzoom as gz
from classifiers import SGC, CorrectAndSmooth, Head
from graphzoom.io.storage.migrations import current_version

SAMPLES = Path(__file__).parent / "samples"
VERSIONS = sorted(int(path.stem[1:]) for path in SAMPLES.glob("v*.json"))


@pytest.mark.parametrize(
    ("version", "name"),
    [(at, name) for at in VERSIONS for name in json.loads((SAMPLES / f"v{at}.json").read_text())],
)
def test_a_stored_head_predicts_as_it_did(version, name):
    head = gz.load_head(SAMPLES / f"v{version}-{name}.npz")
    graph = gz.read_graph(SAMPLES / "edges.csv", SAMPLES / "nodes.csv")
    expected = json.loads((SAMPLES / f"v{version}.json").read_text())[name]
    if name == "recommender":
        found = [score for _, score in head.update(graph).recommend("n0", k=5)]
    else:
        found = head.predict(graph)[::10] if name == "regressor" else head.predict_proba(graph)[::10, 0]
    assert np.allclose(found, expected, atol=0.01)


def test_a_file_that_is_no_such_head_is_refused(tmp_path):
    path, sample = tmp_path / "file.npz", SAMPLES / "v1-gcn.npz"
    with pytest.raises(gz.InputError, match="holds GCN, not SGC"):
        SGC.load(sample)
    with pytest.raises(gz.InputError, match="no setting 'depth'"):
        Head.load(sample, depth=3)
    arrays = dict(np.load(sample))
    index = json.loads(arrays["graphzoom"].tobytes())
    changes = {
        "upgrade GraphZoom": {"version": current_version("head") + 1},
        "holds a model": {"kind": "model"},
        "'os:system', and none such": {
            "state": {"tuple": ["head", "os:system", *index["state"]["tuple"][2:]]}
        },
        "damaged": {"state": ["head", "gcn"]},
    }
    for message, change in changes.items():
        np.savez(path, **arrays | {"graphzoom": np.frombuffer(json.dumps(index | change).encode(), np.uint8)})
        with pytest.raises(gz.InputError, match=message):
            gz.load_head(path)
    path.write_bytes(sample.read_bytes()[:-50])
    with pytest.raises(gz.InputError, match="damaged"):
        gz.load_head(path)


@pytest.mark.parametrize("base", [LogisticRegression(), RandomForestClassifier(5), KNeighborsClassifier()])
def test_correct_and_smooth_is_saved_with_its_scikit_learn_base(base, planted, first, tmp_path):
    graph, y = planted()
    head = CorrectAndSmooth(base=base).fit(graph, first(y, 60))
    head.save(tmp_path / "head.npz")
    assert np.array_equal(gz.load_head(tmp_path / "head.npz").predict_proba(graph), head.predict_proba(graph))


class OwnModel(LogisticRegression):
    pass


def test_a_base_of_an_unknown_class_is_given_again(planted, first, tmp_path):
    graph, y = planted()
    head = CorrectAndSmooth(base=OwnModel()).fit(graph, first(y, 60))
    head.save(path := tmp_path / "head.npz")
    with pytest.raises(gz.InputError, match="give it again"):
        gz.load_head(path)
    assert np.array_equal(gz.load_head(path, base=head.base_).predict_proba(graph), head.predict_proba(graph))


def test_a_pickle_of_release_0_3_comes_across_by_the_steps_in_the_changelog(tmp_path):
    """The sample is what those steps wrote in release 0.3.0, and the JSON has the base that they took out."""
    stored, base = json.loads((SAMPLES / "pickled-base.json").read_text()), LogisticRegression()
    base.coef_, base.intercept_, base.classes_ = (
        np.array(stored[name]) for name in ("coef", "intercept", "classes")
    )
    gz.load_head(SAMPLES / "pickled-head.npz", base=base).save(tmp_path / "head.npz")
    graph = gz.read_graph(SAMPLES / "edges.csv", SAMPLES / "nodes.csv")
    found = gz.load_head(tmp_path / "head.npz").predict_proba(graph)[::10, 0]
    assert np.allclose(found, stored["expected"], atol=1e-5)


@pytest.mark.parametrize(
    ("name", "attribute", "value"),
    [("sgc", "threshold_", 3), ("sgc", "threshold_", []), ("regressor", "scale_", {})],
)
def test_a_head_with_a_damaged_threshold_or_scale_is_refused(name, attribute, value, tmp_path):
    head = gz.load_head(SAMPLES / f"v2-{name}.npz")
    setattr(head, attribute, value)
    head.save(tmp_path / "head.npz")
    with pytest.raises(gz.InputError, match="damaged"):
        gz.load_head(tmp_path / "head.npz")
