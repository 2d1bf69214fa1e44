"""Silent mistakes: forgotten options, copies of the labels, formulas, and what is left behind."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import graphzoom as gz
from classifiers import AutoClassifier, CorrectAndSmooth, Logistic
from graphzoom.cli import main
from graphzoom.io.atomic import atomic_path

pytestmark = pytest.mark.filterwarnings("ignore::graphzoom.GraphZoomWarning")
N = 600
Y = np.arange(N) % 6
NAMES = np.array([f"person{at}" for at in range(N)])


def run(command):
    return CliRunner().invoke(main, command)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    ends = rng.integers(N, size=(2, 2000))
    edges = {
        "source": NAMES[ends[0]],
        "target": NAMES[ends[1]],
        "amount": rng.random(2000),
        "fee": rng.random(2000),
    }
    pd.DataFrame(edges).to_csv("edges.csv", index=False)
    pd.DataFrame(edges).drop(columns="fee").to_csv("fewer.csv", index=False)
    pd.DataFrame({"node": NAMES, "x": rng.normal(Y, 2)}).to_csv("nodes.csv", index=False)
    pd.DataFrame({"node": NAMES[:300], "class": Y[:300]}).to_csv("labels.csv", index=False)


def test_a_saved_head_reads_the_graph_as_it_was_read_at_the_fit():
    fit = "classify edges.csv --features nodes.csv --labels labels.csv --head sgc --weight fee --no-directed"
    assert run(f"{fit} -o first.csv --save-model head.npz").exit_code == 0
    assert run("predict head.npz edges.csv --features nodes.csv -o again.csv").exit_code == 0
    assert Path("first.csv").read_text() == Path("again.csv").read_text()
    assert run("explain head.npz edges.csv --features nodes.csv --node person1").exit_code == 0
    assert "no column 'fee'" in run("predict head.npz fewer.csv --features nodes.csv -o other.csv").stderr


def test_a_saved_model_reads_new_edges_as_it_read_the_old_ones():
    assert run("embed edges.csv --weight fee --dim 8 -o v.npz --save-model model.npz").exit_code == 0
    Path("new.csv").write_text("source,target,amount,fee\nnew,person1,1,90\nnew,person2,90,1\n")
    for name, option in (("remembered", ""), ("given", "--weight fee")):
        assert run(f"extend model.npz new.csv -o {name}.npz {option}").exit_code == 0
    assert np.array_equal(*(gz.read_embedding(f"{name}.npz")["new"] for name in ("remembered", "given")))


@pytest.mark.parametrize(
    "twice", ["--labels labels.csv", "-o q.csv", "--weight amount", "--directed --no-directed"]
)
def test_an_option_that_is_given_twice_is_refused(twice):
    result = run(f"classify edges.csv --weight fee --labels labels.csv -o p.csv {twice}")
    assert result.exit_code == 2 and "given twice" in result.stderr


def test_two_node_tables_are_both_used():
    pd.DataFrame({"node": NAMES[::-1], "town": "Bern"}).to_csv("more.csv", index=False)
    assert "2 features" in run("info edges.csv --no-weight --features nodes.csv --features more.csv").stderr


@pytest.mark.parametrize("kind", ["one stale cell", "coarser groups", "numbers", "filled for all"])
def test_a_near_copy_of_the_labels_is_left_out_unless_all_nodes_have_it(kind):
    rng, codes = np.random.default_rng(1), Y // 2 if kind == "coarser groups" else Y.copy()
    codes[7] += 1
    if kind == "filled for all":
        codes = np.where(rng.random(N) < 0.15, rng.integers(6, size=N), Y)
    cells = pd.Series(codes if kind == "numbers" else [f"d{code}" for code in codes])
    table = pd.DataFrame(
        {
            "node": NAMES,
            "x": rng.normal(Y, 2),
            "dept": cells if kind == "filled for all" else cells.where(cells.index < 300),
        }
    )
    graph = gz.read_graph("edges.csv", table, weight=False)
    head = Logistic().fit(graph, dict(zip(NAMES[:300], Y[:300], strict=True)))
    assert ("dept" in head.feature_encoding_.columns) == (kind == "filled for all")
    assert abs(head.score_ - np.mean(head.predict(graph)[graph.find(NAMES[300:])] == Y[300:])) < 0.08


@pytest.mark.parametrize("suffix", [".csv", ".tsv"])
def test_names_stay_text_in_a_spreadsheet_and_come_back_exactly(suffix):
    names = ["=1+1", "@bob", "-2+3", "-5", "'=quoted"]
    embedding = gz.Embedding(names, np.eye(5))
    with pytest.warns(gz.GraphZoomWarning, match="--raw-names"):
        embedding.save(path := f"v{suffix}")
    cells = pd.read_csv(path, sep=None, engine="python", dtype=str)["node"].tolist()
    assert cells == ["'=1+1", "'@bob", "'-2+3", "-5", "''=quoted"]
    assert gz.read_embedding(path).nodes.tolist() == names
    embedding.save(path, raw_names=True)
    assert pd.read_csv(path, sep=None, engine="python", dtype=str)["node"].tolist() == names


def test_predicted_classes_stay_text_unless_raw_names_are_asked_for():
    pd.DataFrame({"node": NAMES[:60], "class": np.where(Y[:60] % 2, "=a", "@b")}).to_csv(
        "odd.csv", index=False
    )
    command = "classify edges.csv --no-weight --features nodes.csv --labels odd.csv --head logistic -o p.csv"
    assert "apostrophe" in run(command).stderr and set(pd.read_csv("p.csv")["class"]) == {"'=a", "'@b"}
    assert gz.read_labels("p.csv").classes.tolist() == ["=a", "@b"]
    assert run(f"{command} --raw-names").exit_code == 0 and set(pd.read_csv("p.csv")["class"]) == {"=a", "@b"}


def test_outputs_of_a_typed_graph_have_the_plain_ids_and_labels_may_use_them():
    Path("rated.csv").write_text(
        "user_id,item_id\n" + "".join(f"{u},{u // 5 * 3 + k}\n" for u in range(10) for k in range(3))
    )
    Path("users.csv").write_text("user_id,class\n0,a\n1,a\n8,b\n9,b\n")
    assert run("classify rated.csv --bipartite --labels users.csv -o p.csv").exit_code == 0
    users = pd.read_csv("p.csv").query("type == 'user_id'").sort_values("id")
    assert users["id"].tolist() == list(range(10)) and "".join(users["class"]) == "aaaaabbbbb"
    graph = gz.read_graph("rated.csv", bipartite=True)
    matches = gz.GraphZoom(4).fit(graph).embedding_.most_similar(graph=graph, node_type="item_id").to_frame()
    assert (matches["match"] == matches["match_type"] + ":" + matches["match_id"]).all()


@pytest.mark.parametrize("head", [AutoClassifier(), CorrectAndSmooth(base="auto")])
def test_a_saved_head_holds_no_node_name_in_clear(head):
    graph = gz.read_graph("edges.csv", weight=False)
    head.fit(graph, gz.read_labels("labels.csv")).save("head.npz")
    assert b"person" not in Path("head.npz").read_bytes()
    assert np.array_equal(gz.load_head("head.npz").predict_proba(graph), head.predict_proba(graph))


WRITER = """
import os, sys, click, graphzoom.__main__ as program
from graphzoom.io.atomic import atomic_path
@program.main.command()
def write():
    with atomic_path("secret.csv") as draft:
        draft.write_text("half")
        os.kill(os.getpid(), int(os.environ["SIGNAL"]))
program.run()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such signals")
def test_a_killed_write_leaves_nothing_or_a_private_draft_that_the_next_write_removes():
    (output := Path("secret.csv")).touch(0o600)
    for number, left in ((signal.SIGTERM, 0), (signal.SIGKILL, 1)):
        subprocess.run([sys.executable, "-c", WRITER, "write"], env=os.environ | {"SIGNAL": str(int(number))})
        assert [each.stat().st_mode & 0o777 for each in Path().glob("secret.csv.*")] == [0o600] * left
    with atomic_path(output) as draft:
        draft.write_text("whole")
    assert list(Path().glob("secret*")) == [output] and output.read_text() == "whole"


def test_a_setting_with_two_values_is_refused():
    result = CliRunner().invoke(
        main, "embed edges.csv --no-weight --embedder netmf --set window=2 --set window=3 -o v.csv"
    )
    assert result.exit_code == 1 and "window is given twice" in result.stderr


def test_extend_reads_a_data_frame_as_the_model_was_read():
    edges = pd.DataFrame({"p": list("aabcd"), "q": list("bccde"), "x": [1, 2, 3, 4, 5], "y": [9, 1, 1, 1, 1]})
    model = gz.GraphZoom(4).fit(gz.as_graph(edges, source="p", target="q", weight="y"))
    new = pd.DataFrame({"p": ["z", "z"], "q": ["a", "e"], "x": [1, 50], "y": [50, 1]})
    assert np.array_equal(model.extend(new)["z"], model.extend([("z", "a", 50), ("z", "e", 1)])["z"])
