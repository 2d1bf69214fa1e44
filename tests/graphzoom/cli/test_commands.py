import json
import os
import select
import signal
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from click.testing import CliRunner

import graphzoom as gz
from embedders import Node2Vec
from graphzoom.cli import main
from graphzoom.refinement.auto import AutoRefiner

PROGRAM = [sys.executable, "-m", "graphzoom"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, barbell):
    monkeypatch.chdir(tmp_path)
    lines = [
        f"{barbell.nodes[u]},{barbell.nodes[v]}" for u, v in zip(*barbell.adjacency.nonzero(), strict=True)
    ]
    Path("edges.csv").write_text("\n".join(["source,target", *lines]))
    Path("labels.csv").write_text("\n".join(["node,class", *(f"{n},{n[0]}" for n in barbell.nodes)]))
    Path("features.csv").write_text(
        "\n".join(["node,x,y", *(f"{n},{n[1]},{ord(n[0])}" for n in barbell.nodes)])
    )


def run(command):
    return CliRunner().invoke(main, command.split(), catch_exceptions=False)


def test_embed_writes_the_vectors_of_the_python_api_and_evaluate_scores_them():
    result = run("embed edges.csv --features features.csv -o vectors.parquet")
    assert (result.exit_code, result.stdout) == (0, "")
    assert "12 nodes, 31 edges" in result.stderr and "merged: 31" in result.stderr
    expected = gz.GraphZoom().fit_transform(gz.read_graph("edges.csv", "features.csv"))
    assert np.array_equal(gz.read_embedding("vectors.parquet").vectors, expected)
    report = json.loads(run("evaluate vectors.parquet --labels labels.csv --json --repeats 3").stdout)
    assert (report["accuracy"], report["runs"]) == (1, 3)
    assert {path.name for path in Path().iterdir()} == {
        "edges.csv",
        "features.csv",
        "labels.csv",
        "vectors.parquet",
    }


def test_settings_reach_their_parts():
    options = "--embedder node2vec --dim 6 --levels 1 --seed 3 --set q=2 --set refiner.steps=2 --set beta=3"
    result = run(f"embed edges.csv --features features.csv -o v.npz -q {options}")
    assert (result.exit_code, result.stderr) == (0, "")
    model = gz.GraphZoom(6, embedder=Node2Vec(q=2), refiner=AutoRefiner(steps=2), levels=1, random_state=3)
    expected = model.set_params(fusion__beta=3).fit_transform(gz.read_graph("edges.csv", "features.csv"))
    assert np.array_equal(gz.read_embedding("v.npz").vectors, expected)


@pytest.mark.parametrize(
    ("text", "options", "names", "remark"),
    [
        ("007 7\n7 NA\nNA nan\nnan Zürich\nZürich 1e3", "", "007 7 NA nan Zürich 1e3", "5 edges"),
        ("40 3\n3 5000000000\n5000000000 40\n40 12", "", "3 12 40 5000000000", "4 edges"),
        ("a b\nb c\nd c", "", "a b c d", "undirected"),
        ("a a 4\na b 1\nb c 1\nz z 1", "", "a b c z", "self-loops dropped: 2"),
        ("a b\nb c\nz z", "-q", "a b c z", "no edges get a zero vector: 1, such as 'z'"),
        ("a b", "--levels 3", "a b", "Warning: coarsening stopped short"),
        (
            "user_id,item_id\n1,1\n1,2\n2,2",
            "--bipartite",
            "user_id:1 item_id:1 item_id:2 user_id:2",
            "3 edges",
        ),
    ],
)
def test_embed_gives_each_node_of_an_awkward_file_a_vector(text, options, names, remark):
    Path("in.txt").write_text(text, encoding="utf-8")
    assert remark in run(f"embed in.txt -o v.csv {options}").stderr
    embedding = gz.read_embedding("v.csv")
    assert embedding.nodes.tolist() == names.split() and embedding.vectors.shape[1] == 128


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ("a b 1\nb c heavy", "in.txt -o v.npz", "line 2"),
        ("a b 1\nb c -2", "in.txt -o v.npz", "line 2"),
        ("", "in.txt -o v.npz", "no nodes"),
        ("user_id,item_id\n1,1\n1,2\n2,2", "in.txt -o v.npz", "--bipartite"),
        ("source,target\nred fox,owl", "in.txt -o v.txt", "red fox"),
        ("", "absent.csv -o v.npz", "absent.csv"),
        ("", "edges.csv -o v.xlsx", ".parquet"),
        ("", "edges.csv -o nowhere/v.npz", "nowhere"),
        ("", "edges.csv -o ./edges.csv", "also an input"),
        ("", "edges.csv --features features.csv -o features.csv", "also an input"),
        ("", "edges.csv -o v.npz --embedder deepwlak", "deepwalk"),
        ("", "edges.csv -o v.npz --set p=2", "no setting 'p'"),
        ("", "edges.csv -o v.npz --embedder node2vec --set p=much", "p must be a number"),
        ("", "edges.csv -o v.npz --set steps={[1]}", "steps must be"),
        ("", "edges.csv -o v.npz --embedder ./mine.py:f", "no .py"),
        ("", "edges.csv -o v.npz --set steps", "KEY=VALUE"),
        ("", "edges.csv -o v.npz --levels two", "--levels"),
    ],
)
def test_a_mistake_gives_one_message_and_no_file(text, arguments, message):
    Path("in.txt").write_text(text)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run(f"embed {arguments}")
    assert result.exit_code and message in result.stderr and result.stderr.count("Error") == 1
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_coarsen_prints_and_writes_the_hierarchy():
    result = run("coarsen edges.csv --coarsener simple --set threshold=0.5 --levels 1 -o clusters.csv")
    header, *rows = (line.split(",") for line in Path("clusters.csv").read_text().splitlines())
    assert header == ["node", "level_1"] and len(rows) == 12
    assert result.stdout.splitlines()[-1].split()[:2] == ["1", str(len({row[1] for row in rows}))]


def test_info_describes_the_graph_and_list_names_the_parts():
    facts = json.loads(run("info edges.csv --json").stdout)
    assert facts.items() >= {"nodes": 12, "edges": 31, "components": 1, "isolated_nodes": 0}.items()
    assert "min 5, mean 5.17, max 6" in run("info edges.csv").stdout
    listing = run("list").stdout
    assert all(name in listing for name in ("deepwalk", "node2vec", "lamg", "lowpass", "q=1.0"))


@pytest.mark.parametrize("embedder", ["auto", "deepwalk"])
def test_two_processes_write_the_same_bytes(embedder):
    for seed in "12":
        arguments = (
            f"embed edges.csv -o {seed}.csv --seed 5 --levels 1 --threads {seed} --embedder {embedder}"
        )
        subprocess.run([*PROGRAM, *arguments.split()], env=os.environ | {"PYTHONHASHSEED": seed}, check=True)
    assert Path("1.csv").read_bytes() == Path("2.csv").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "heavy"),
    [
        ("embed --help", {"numba", "numpy", "torch"}),
        ("embed edges.csv -o v.npz", {"torch", "gensim", "networkx"}),
    ],
)
def test_commands_import_only_what_they_need(arguments, heavy):
    command = [sys.executable, "-X", "importtime", *PROGRAM[1:], *arguments.split()]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "click" in imported and not heavy & imported


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_long_work_shows_a_bar_and_answers_ctrl_c():
    nx.write_edgelist(nx.random_regular_graph(6, 2000, 0), "big.txt", data=False)
    assert run("embed edges.csv -o warm.npz --embedder deepwalk").exit_code == 0
    arguments = "embed big.txt -o v.npz --embedder deepwalk --levels 0 --set epochs=100000"
    screen, terminal = os.openpty()
    process = subprocess.Popen(
        [*PROGRAM, *arguments.split()],
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # background jobs inherit "ignore"
    )
    shown = b""

    def wait_for(text, times=1):
        nonlocal shown
        while shown.count(text) < times:
            assert select.select([screen], [], [], 120)[0], shown
            shown += os.read(screen, 4096)

    try:
        wait_for(b"training skip-gram", times=15)
        process.send_signal(signal.SIGINT)
        wait_for(b"Interrupted")
        assert process.wait(60) == 130
    finally:
        process.kill()
        os.close(screen)
        os.close(terminal)
    assert b"Traceback" not in shown and not Path("v.npz").exists()
