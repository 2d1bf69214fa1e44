import csv
import json
from importlib.metadata import EntryPoint
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import graphzoom as gz
from classifiers import AutoClassifier
from graphzoom.cli import main
from graphzoom.plugins import registry

PARTS = dict.fromkeys(["l1", "l2", "r1", "r2"], "train") | dict.fromkeys(["l3", "r3"], "validation")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, barbell):
    monkeypatch.chdir(tmp_path)
    pairs = zip(*barbell.adjacency.nonzero(), strict=True)
    write("edges.csv", "source,target", [f"{barbell.nodes[u]},{barbell.nodes[v]}" for u, v in pairs])
    write("known.csv", "node,class", ['l1,"oak, red"', 'l2,"oak, red"', "r1,007", "r2,007"])
    write(
        "nodes.csv", "node,size,town", [f"{n},{n[1]},{'Bern' if 'l' in n else 'Chur'}" for n in barbell.nodes]
    )


def write(name, header, rows):
    Path(name).write_text("\n".join([header, *rows]))


def read(name):
    return list(csv.DictReader(Path(name).read_text().splitlines()))


def run(command, code=0):
    result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def test_every_node_gets_a_class_and_a_confidence():
    result = run("classify edges.csv --labels known.csv -o out.csv --probabilities")
    rows, graph = read("out.csv"), gz.read_graph("edges.csv")
    assert [row["class"] for row in rows] == ["oak, red" if "l" in name else "007" for name in graph.nodes]
    probabilities = AutoClassifier().fit(graph, gz.read_labels("known.csv")).predict_proba(graph)
    assert np.array_equal(np.float32([[row["p(007)"], row["p(oak, red)"]] for row in rows]), probabilities)
    assert np.array_equal(np.float32([row["confidence"] for row in rows]), probabilities.max(axis=1))
    assert "Expected accuracy" in result.stdout and "AutoClassifier chose" in result.stderr


@pytest.mark.parametrize("head", ["auto", "s2gc", "appnp --set epochs=30", "gamlp --set epochs=30"])
@pytest.mark.parametrize("vectors", ["", "--vectors v.npz"])
def test_a_saved_head_predicts_the_same_and_explains(head, vectors):
    run("embed edges.csv -o v.npz --dim 8")
    run(
        f"classify edges.csv --features nodes.csv {vectors} --labels known.csv --head {head} "
        "-o a.csv --save-model h.npz"
    )
    write(
        "turned.csv",
        "node,town,size",
        [f"{row['node']},{row['town']},{row['size']}" for row in read("nodes.csv")],
    )
    run("predict h.npz edges.csv --features turned.csv -o b.csv")
    assert read("a.csv") == read("b.csv")
    (found,) = json.loads(run("explain h.npz edges.csv --features nodes.csv --node l4 --json").stdout)
    assert found["prediction"] == next(row["class"] for row in read("a.csv") if row["node"] == "l4")
    assert "weight" in run("explain h.npz edges.csv --features nodes.csv --node l4").stdout
    assert "this graph has 0" in run("predict h.npz edges.csv -o c.csv", 1).stderr


def test_labels_of_test_nodes_are_scored_and_never_learned(barbell):
    scores = []
    for name, flip in (("a", {}), ("b", {"l": "r", "r": "l"})):
        rows = [
            f"{n},{n[0] if n in PARTS else flip.get(n[0], n[0])},{PARTS.get(n, 'test')}"
            for n in barbell.nodes
        ]
        write("split.csv", "node,class,split", rows)
        printed = run(f"classify edges.csv --labels split.csv -o {name}.csv").stdout
        scores.append(float(printed.partition("Test accuracy: ")[2].partition("%")[0]))
    assert read("a.csv") == read("b.csv") and scores == [100, 0]


def test_several_labels_give_a_table_that_reads_back_as_labels():
    write(
        "many.csv",
        "node,class",
        [f"{n},{c}" for n in ("l1", "l2", "l3") for c in "ab"] + ["r1,c", "r2,c", "r3,c"],
    )
    run("classify edges.csv --labels many.csv -o out.csv")
    labels = gz.read_labels("out.csv")
    assert labels.y[labels.find(["l5", "r5"])].tolist() == [[True, True, False], [False, False, True]]


def test_minus_one_and_one_are_two_classes():
    write("signs.csv", "node,class", ["l1,-1", "l2,-1", "r1,1", "r2,1"])
    run("classify edges.csv --labels signs.csv -o out.csv")
    assert {(row["node"][0], row["class"]) for row in read("out.csv")} == {("l", "-1"), ("r", "1")}


def test_a_third_party_head_needs_only_fit_predict_proba_and_classes():
    Path("my_head.py").write_text(
        "import numpy as np\n"
        "class Last:\n"
        "    def __init__(self, sure=1.0): self.sure = sure\n"
        "    def fit(self, graph, y): self.classes_ = sorted(set(y.values()))\n"
        "    def predict_proba(self, graph): return np.tile([1 - self.sure, self.sure], (graph.n_nodes, 1))\n"
    )
    run("classify edges.csv --labels known.csv --head my_head:Last --set sure=0.75 -o out.csv")
    assert {(row["class"], row["confidence"]) for row in read("out.csv")} == {("oak, red", "0.75")}
    assert (
        "Last must return"
        in run("classify edges.csv --labels known.csv --head my_head:Last --set sure=7 -o x.csv", 1).stderr
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o known.csv", "also an input"),
        ("-o out.csv --save-model known.csv", "also an input"),
        ("-o out.csv --save-model out.csv", "two outputs"),
        ("-o out.npy", "suffix"),
        ("-o out.csv --head gat", "no head named 'gat'"),
        ("-o out.csv --head sgc --set hops=0", "hops"),
        ("-o out.csv --set depth=3", "no setting 'depth'"),
        ("-o out.csv --head gcn --set device=tpu", "device='tpu'"),
    ],
)
def test_a_refused_classify_command_changes_no_file(options, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in run(f"classify edges.csv --labels known.csv {options}", 1).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


NEW_HEAD = """
from typing import NamedTuple
import numpy as np
from classifiers.base import Head, estimator
from classifiers.saving import record

@record
class Centres(NamedTuple):
    means: np.ndarray

@estimator
class Nearest(Head):
    "The nearest class mean."
    scale: float = 1.0

    def _learn(self, graph, problem, rng):
        y = problem.y[problem.train]
        self.centres_ = Centres(y.T @ graph.features[problem.rows[problem.train]] / y.sum(axis=0)[:, None])

    def _logits(self, graph):
        return self.scale * graph.features @ self.centres_.means.T
"""


def test_a_new_head_is_one_file_and_one_registration(monkeypatch, tmp_path):
    Path("nearest.py").write_text(NEW_HEAD)
    monkeypatch.syspath_prepend(tmp_path)
    command = "classify edges.csv --labels known.csv --set scale=3 -o a.csv --save-model h.npz --head"
    refusal = run(f"{command} nearest:Nearest", 1).stderr
    assert "entry-point group" in refusal and "Graph(" not in refusal  # before the graph is read
    entry = EntryPoint("nearest", "nearest:Nearest", "graphzoom.classifiers")
    monkeypatch.setitem(registry.registered("head"), "nearest", {entry})
    assert "The nearest class mean." in run("list").stdout
    run(f"{command} nearest")
    run("predict h.npz edges.csv -o b.csv")
    assert read("a.csv") == read("b.csv") and gz.load_head("h.npz").scale == 3
    assert {(row["node"][0], row["class"]) for row in read("b.csv")} == {("l", "oak, red"), ("r", "007")}


def test_a_column_that_repeats_the_labels_is_left_out(barbell):
    write("sides.csv", "node,size,side", [f"{n},{n[1]},{n[0]}" for n in barbell.nodes])
    write("some.csv", "node,class", [f"{n},{n[0]}" for n in PARTS])
    run("classify edges.csv --features sides.csv --labels some.csv -o a.csv --save-model h.npz")
    assert gz.load_head("h.npz").feature_encoding_.columns == ["size"]


def test_regress_writes_numbers_with_intervals_that_predict_repeats(barbell):
    amounts = {name: (100 if "l" in name else 900) + int(name[1]) for name in barbell.nodes}
    write(
        "spent.csv",
        "node,spent,split",
        [f'{n},"${v:,}.00",{PARTS.get(n, "test")}' for n, v in amounts.items()],
    )
    printed = run("regress edges.csv --targets spent.csv -o a.csv --save-model h.npz").stdout
    assert all(abs(float(row["prediction"]) - amounts[row["node"]]) < 150 for row in read("a.csv"))
    assert list(read("a.csv")[0]) == ["node", "prediction", "lower", "upper"]
    assert "Test R²" in printed and "always guessing the mean" in printed and "interval coverage" in printed
    run("predict h.npz edges.csv -o b.csv --threads 1")
    assert read("a.csv") == read("b.csv")
    assert "l4 is about" in run("explain h.npz edges.csv --node l4 --threads 1").stdout
    assert "needs a classifier" in run("predict h.npz edges.csv -o c.csv --probabilities", 1).stderr
    run("embed edges.csv -o v.npz --dim 4")
    assert json.loads(run("evaluate v.npz --targets spent.csv --json").stdout)["r2"] > 0.8


@pytest.mark.parametrize(
    ("header", "cells", "message"),
    [
        ("node,age,spent", ["31,7.5", "44,8.5", "52,1.5"], "--target-column spent"),
        ("node,age", ["31", "old", "52"], "line 3"),
        ("node,age", ["31", "-999", "52"], "--unlabelled -999"),
        ("node,class", ["oak", "elm", "oak"], "graphzoom classify"),
    ],
)
def test_regress_asks_about_doubtful_targets(header, cells, message):
    write("t.csv", header, [f"l{at},{cell}" for at, cell in enumerate(cells, 1)])
    assert message in run("regress edges.csv --targets t.csv -o a.csv", 1).stderr


def test_the_target_column_of_a_node_table_is_no_feature():
    run("regress edges.csv --features nodes.csv --targets nodes.csv -o a.csv --save-model h.npz")
    assert gz.load_head("h.npz").feature_encoding_.columns == ["town"]


def test_alerts_give_the_rarer_class_to_that_many_unlabelled_nodes():
    write("few.csv", "node,class", ["l1,ok", "l2,ok", "l3,ok", "r1,bad", "r2,bad"])
    run("classify edges.csv --features nodes.csv --labels few.csv --alerts 2 -o a.csv")
    flagged = {row["node"] for row in read("a.csv") if row["class"] == "bad"} - {"r1", "r2"}
    assert len(flagged) == 2 and all(name[0] == "r" for name in flagged)


def test_ages_given_to_classify_are_pointed_to_regress_once():
    write("ring.csv", "source,target", [f"n{at},n{(at + 1) % 90}" for at in range(90)])
    write("ages.csv", "node,age", [f"n{at},{at // 3}" for at in range(90)])
    assert (
        run("classify ring.csv --labels ages.csv --head sgc -o a.csv").stderr.count("graphzoom regress") == 1
    )
