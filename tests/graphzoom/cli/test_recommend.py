import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import graphzoom as gz
from classifiers import Logistic, Recommender
from graphzoom.cli import main

READING = "--bipartite --weight stars --time day"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Two groups of six users, each with six items. A user lacks the item with the same id."""
    monkeypatch.chdir(tmp_path)
    ids = ["007", "=1", *map(str, range(2, 12))]
    rows = [
        f"{ids[u]},{ids[v]},{1 + u * v % 5},2024-01-{1 + (7 * u + 3 * v) % 28:02}"
        for u in range(12)
        for v in range(12)
        if u != v and u // 6 == v // 6
    ]
    Path("bought.csv").write_text("\n".join(["user_id,item_id,stars,day", *rows, ""]))


def run(command, code=0):
    result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def test_the_table_has_the_ids_as_written_and_the_scores_of_the_library():
    run(f"recommend bought.csv {READING} --query-type user_id -k 1 -o out.csv")
    table = pd.read_csv("out.csv", dtype=str)
    assert table.node_id.tolist() == table.match_id.tolist() and {"007", "'=1", "11"} <= set(table.node_id)
    graph = gz.read_graph("bought.csv", bipartite=True, weight="stars", time="day")
    expected = Recommender().fit(graph).recommend(k=1, query_type="user_id")
    assert np.array_equal(np.float32(table.score), expected.scores[:, 0])


def test_a_saved_recommender_reads_a_grown_file_as_it_read_the_first():
    run(f"recommend bought.csv {READING} -o first.csv --save-model head.npz")
    run("predict head.npz bought.csv -o again.csv")
    assert Path("again.csv").read_text() == Path("first.csv").read_text()
    with Path("bought.csv").open("a") as file:
        file.write("new,7,5,2024-02-01\nnew,8,5,2024-02-01\n")
    found = run("recommend bought.csv --model head.npz --query-type user_id --node new -k 4 --json")
    assert {name for name, _ in json.loads(found.stdout)["user_id:new"]} == {
        f"item_id:{v}" for v in (6, 9, 10, 11)
    }
    (explained,) = json.loads(run("explain head.npz bought.csv --node user_id:new --top 1 --json").stdout)
    assert all(
        "user_id:new" in each.values() or each["target"] == each["match"] for each in explained["reasons"]
    )
    assert "known link" in run("explain head.npz bought.csv --node user_id:new").stdout


def test_pairs_are_scored_in_the_order_of_their_file():
    Path("pairs.csv").write_text("user_id,item_id\n007,9\n007,007\n9,9\n007,9\n")
    run(f"recommend bought.csv {READING} --pairs pairs.csv -o out.csv")
    table = pd.read_csv("out.csv", dtype={"node_id": str, "match_id": str})
    assert table.match_id.tolist() == ["9", "007", "9", "9"] and "rank" not in table
    assert table.score[0] == table.score[3] < min(table.score[1:3])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--node nobody -o out.csv", "no node named 'nobody'"),
        ("--type shop -o out.csv", "'item_id', 'user_id'"),
        ("--json -o out.csv", "not both"),
        ("--pairs bought.csv -o out.csv", "two columns"),
        ("--pairs bought.csv", "needs --output"),
        ("-o bought.csv", "also an input"),
        ("--model classes.npz -o out.csv", "holds a classifier"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(barbell, options, message):
    Logistic().fit(barbell.with_features(np.eye(12)), np.arange(12) // 6).save("classes.npz")
    result = CliRunner().invoke(main, f"recommend bought.csv {READING} --save-model m.npz {options}".split())
    assert result.exit_code and message in result.stderr
    assert {path.name for path in Path().iterdir()} == {"bought.csv", "classes.npz"}
