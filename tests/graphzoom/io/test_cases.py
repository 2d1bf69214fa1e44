"""Awkward edge files, through the command line from the file to the vectors."""

import numpy as np
import pytest
from click.testing import CliRunner

import graphzoom as gz
from graphzoom.cli import main


@pytest.fixture
def embed(file, tmp_path):
    def run(edges, features=None, *options):
        options += ("--features", str(file(features, "nodes.csv"))) if features else ()
        output = tmp_path / "vectors.csv"
        result = CliRunner().invoke(
            main, ["embed", str(file(edges)), "-o", str(output), "--dim", "8", *options]
        )
        return result, gz.read_embedding(output) if output.exists() else None

    return run


@pytest.mark.parametrize(
    ("arguments", "names", "said"),
    [
        (["007,7\n7,NA\nNA,nan\nnan,Zürich\nZürich,1e3\n"], "007|7|NA|nan|Zürich|1e3", "5 edges"),
        (["40 3\n3 5000000000\n5000000000 40\n40 12\n"], "3|12|40|5000000000", "4 edges"),
        (["a b 1\nb c 0\n"], "a|b|c", "zero weights dropped: 1"),
        (["a b\nb c\nd c\n"], "a|b|c|d", "read as undirected"),
        (["a b 2\na b 3\nb c 1\n"], "a|b|c", "merged: 1"),
        (["a a 4\na b 1\nb c 1\nz z 1\n"], "a|b|c|z", "self-loops dropped: 2"),
        (["a b\nb c\n", "p\na\nb\nq\nc\nr\n"], "a|b|c|p|q|r", "without edges added: 3"),
        (["n10 n2\nn2 n1\n", "n1,1,0\nn2,1,1\n"], "n10|n2|n1", "without features: 1"),
        (
            ["a b\n", "id,zip,town\na,1,x\nb,2,y\n", "--column", "zip=category"],
            "a|b",
            "category: 'zip', 'town'",
        ),
        (["\ufeffSource,Target,Weight\r\na,b,2\r\nb,c,0.5"], "a|b|c", "weights from column 'Weight'"),
        (["a likes b\nb knows c\n", None, "--relation", "2"], "a|b|c", "relations from column 2"),
        (
            ['red fox,"owl, barn"\n"owl, barn","say ""hi"""\n"say ""hi""",red fox\n'],
            'red fox|owl, barn|say "hi"',
            "3 edges",
        ),
        (
            ["user_id,item_id\n1,1\n1,2\n2,2\n", None, "--bipartite"],
            "user_id:1|item_id:1|item_id:2|user_id:2",
            "3 edges",
        ),
    ],
)
def test_each_node_gets_a_vector(embed, arguments, names, said):
    result, embedding = embed(*arguments)
    assert said in result.stderr
    assert embedding.nodes.tolist() == names.split("|")
    assert np.isfinite(embedding.vectors).all()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        *(([f"a b 1\nb c {weight}\n"], "line 2") for weight in ("-2", "nan", "inf", "heavy")),
        ([""], "no nodes"),
        (["a b\nc\nb d\n"], "line 2"),
        (["n10 n2\n", "n2,1\nn10,0\nn2,1\n"], "'n2'"),
        (["a b\n", "x,1\ny,2\n"], "matches a node"),
        (["a b\n", "id,f\na,1\n", "--column", "f=colour"], "'colour'"),
        (["user_id,item_id\n1,1\n1,2\n2,2\n"], "--no-bipartite"),
    ],
)
def test_a_refusal_leaves_no_output(embed, arguments, said):
    result, embedding = embed(*arguments)
    assert isinstance(result.exception, SystemExit) and embedding is None
    assert said in result.stderr
