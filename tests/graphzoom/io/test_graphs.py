import csv
import gzip
import re
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

from graphzoom.errors import GraphZoomWarning, InputError
from graphzoom.io.edges import hashing
from graphzoom.io.graphs import read_graph


def edges(graph):
    upper = sp.triu(graph.adjacency).tocoo()
    pairs = zip(graph.nodes[upper.row], graph.nodes[upper.col], strict=True)
    return dict(zip(("-".join(sorted(pair)) for pair in pairs), upper.data, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "a b 2\nb c 0.5\n",
        "a\tb\t2\nb\tc\t0.5\n",
        "Source,Target,Weight\na,b,2\nb,c,0.5\n",
        "\ufeffSOURCE,TARGET,WEIGHT\r\na,b,2\r\nb,c,0.5\r\n",
        "a,b,2\rb,c,0.5\r",
        "# a comment\na b 2  \n\n% another\n  b \t  c 0.5",
        '# it said "no\na, b, 2\n#note\nb , "c", 0.5 \n',
        "from;to;weight\na;b;2\n;;\nb;c;0,5\n",
        "a b 2\nb c 0,5\n",
        "a b {'weight': 2, 'kind': 'x y'}\nb c {'weight': np.float64(0.5)}\n",
        'a,b,2\nb,c,"0,5"\n',
        "My network\n\nsource,target,weight\na,b,2\nb,c,0.5\n",
        "My network,,\n,,\nsource,target,weight\na,b,2\n,,\nb,c,0.5\n,,\n",
        "Edges from 2020\nsource target weight\na b 2\nb c 0.5\n",
        "a,b,2,,\nb,c,0.5,,\n",
        ",person,friend,weight\n0,a,b,2\n1,b,c,0.5\n",
        "Id,Weight,Target,Source,Type\n7,2,b,a,x\n8,0.5,c,b,y\n",
        'source,target,weight,note\na,b,2,"two\nlines"\nb,c,0.5,\n',
        "source,target,weight\na,b,2\nsource,target,weight\nb,c,0.5\n",
        "#source,target,weight\na,b,2\nb,c,0.5\n",
    ],
)
@pytest.mark.filterwarnings("error")
def test_every_spelling_of_an_edge_list_gives_the_same_graph(file, text):
    graph = read_graph(file(text))
    assert graph.nodes.tolist() == ["a", "b", "c"]
    assert edges(graph) == {"a-b": 2, "b-c": 0.5}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("007,7\n7,NA\nNA,nan\nnan,Zürich\nZürich,1e3\n", "007|7|NA|nan|Zürich|1e3"),
        ("40 3\n3 5000000000\n5000000000 40\n40 12\n", "3|12|40|5000000000"),
        ("7 07\n+7 0x7\n-0 0\n", "7|07|+7|0x7|-0|0"),
        ("1 99999999999999999999\n", "1|99999999999999999999"),
        ("#ai,#ml\n#ml,%x\n", "#ai|#ml|%x"),
        ("#ai #ml\n# a comment\n#ml go\n", "#ai|#ml|go"),
        ('red fox,"owl, barn"\n"owl, barn","say ""hi"""\n', 'red fox|owl, barn|say "hi"'),
        ('"red  fox"  owl\n', "red  fox|owl"),
        ("source a\na sink\nsource sink\n", "source|a|sink"),
        ("a,b\n", "a|b"),
    ],
)
def test_names_are_kept_as_written(file, text, names):
    assert read_graph(file(text)).nodes.tolist() == names.split("|")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *((f"a b 1\nb c {weight}\n", "line 2") for weight in ("-2", "nan", "inf", "heavy")),
        ("a b heavy\nb c 1\n", "line 1"),
        ("a,b,1\nb,c,\n", "line 2"),
        ("# c\r\n\r\nsource,target,weight\r\na,b,1\r\n,,\r\n# c\r\nb,c,-1\r\n", "line 7"),
        ('source,target,weight,note\na,b,1,"x\ny"\nb,c,-1,\n', "line 4"),
        ("a b\n\nc\nb d\n", "line 3"),
        ("c\na b\nb d\nd e\n", "line 1"),
        ("a,b\nb,\n", "line 2.*missing"),
        ("1,2\n,3\n4,5\n", "line 2.*missing"),
        ('a,b\nb,"c\nc,d\n', "line 2.*quote"),
        ("1 2 3\n2 1\n", "line 2"),
        ("1 2 4\n2 1 3\n3 2 4\n4 3 1\n", "cannot tell the two ends.*--weight 3"),
        ("New York Boston\nNew Haven Boston\n", "cannot tell the two ends.*New . York . Boston"),
        ('a,b,"1,234"\nb,c,5\n', "line 1.*thousands"),
        ("1 2 1700000000\n2 3 1700000500\n", "--weight 3.*--no-weight"),
        ("kunde,partner\na,b\nb,c\n", "--header.*--no-header"),
        ("user_id,item_id\n1,1\n1,2\n2,2\n", "--bipartite.*--no-bipartite"),
        ("target,weight\na,2\n", "two ends"),
        ("from,to\n1.23457e+15,2\n", "rounded"),
        ("from,to\na,NA\nNA,b\nb,NA\nNA,c\n", "--missing NA"),
        ("from,to\n#REF!,a\na,b\n", "--missing '#REF!'"),
        ("name,friends\na,b;c\nb,a;c\nc,a\n", "list of nodes"),
        ("(1, 2)\n(2, 3)\n", "not a delimited table"),
        ("0,1,0\n1,0,1\n0,1,0\n", "--format matrix"),
        ("", "no nodes"),
        ("source,target\n", "no nodes"),
        ("a\nb\n", "line 1.*--sep"),
        ('<?xml version="1.0"?>\n<a b>\n', "not a delimited table"),
    ],
)
def test_a_refused_edge_list_names_the_line_or_column(file, text, message):
    with pytest.raises(InputError, match=f"(?s)edges.csv.*{message}"):
        read_graph(file(text))


@pytest.mark.filterwarnings("error")
def test_repeats_add_up_then_the_larger_direction_counts(file):
    mirrored = read_graph(file("a b\nb a\nb c\nc b\n"))
    assert edges(mirrored) == {"a-b": 1, "b-c": 1}
    assert "merged: 2" in str(mirrored)
    assert edges(read_graph(file("a b 2\na b 3\nb c 1\n"))) == {"a-b": 5, "b-c": 1}
    assert edges(read_graph(file("a b 2\nb a 4\na b 3\n"))) == {"a-b": 5}


def test_loops_and_zero_weights_leave_their_nodes(file):
    graph = read_graph(file("a a 4\na b 1\nb c 0\nz z 1\n"))
    assert graph.nodes.tolist() == ["a", "b", "c", "z"]
    assert edges(graph) == {"a-b": 1}
    assert graph.notes[1].endswith("use --directed); self-loops dropped: 2; zero weights dropped: 1")


def test_options_choose_the_separator_and_the_columns(file):
    path = file("Year:Payer:Payee:Sum\n2020:a:b:3\n")
    graph = read_graph(path, sep=":", source="payer", target=3, weight="4")
    assert edges(graph) == {"a-b": 3}
    assert "columns ignored: 'Year'" in graph.notes[0]
    with pytest.raises(InputError, match=r"--weight.*no column 'cost'.*'Sum'"):
        read_graph(path, sep=":", weight="cost")
    assert edges(read_graph(file("a b 2020\nb c 2021\n"), weight=False)) == {"a-b": 1, "b-c": 1}
    assert read_graph(file("person,friend\na,b\n"), header=True).n_nodes == 2
    assert read_graph(file("person,friend\na,b\n"), header=False).n_nodes == 4
    assert "Zürich" in read_graph(file("Zürich,Bern\n".encode("utf-16")), encoding="utf-16")
    assert edges(read_graph(file(gzip.compress(b"a b 2\n"), "edges.txt.gz"))) == {"a-b": 2}


def test_a_comment_that_could_be_an_edge_is_named(file):
    with pytest.warns(GraphZoomWarning, match=r"'#b c' \(line 2\)"):
        assert read_graph(file("a b\n#b c\n")).n_edges == 1
    assert edges(read_graph(file("1 2 5 9\n"), source=1, target=2, weight=False)) == {"1-2": 1}


def test_names_that_look_alike_are_pointed_out(file):
    assert "look alike" in str(read_graph(file("Z\xfcrich Bern\nZu\u0308rich Genf\n")))


def test_bipartite_reading_keeps_equal_ids_of_the_two_columns_apart(file):
    path = file("user_id,item_id\n1,1\n1,2\n2,2\n")
    graph = read_graph(path, bipartite=True)
    assert graph.nodes.tolist() == ["user_id:1", "item_id:1", "item_id:2", "user_id:2"]
    assert graph.node_types.tolist() == ["user_id", "item_id", "item_id", "user_id"]
    assert graph.n_edges == 3
    assert read_graph(path, bipartite=False).n_nodes == 2
    apart = read_graph(file("user_id,item_id\nu,i\nv,i\n"), bipartite=True)
    assert apart.nodes.tolist() == ["u", "i", "v"]
    assert apart.node_types.tolist() == ["user_id", "item_id", "user_id"]


@pytest.mark.parametrize(
    "header",
    ["source_id,target_id", "from,to", "id1,id2", "node1,node2", "user1,user2", "FromNodeId,ToNodeId"],
)
def test_columns_that_share_ids_are_one_kind_of_node(file, header):
    assert read_graph(file(f"{header}\n1,2\n2,3\n")).nodes.tolist() == ["1", "2", "3"]


@pytest.mark.parametrize("name", ["g.DOT", "g.tar.gz", "g.emb", "g.sqlite"])
def test_other_formats_are_not_taken_for_edge_lists(file, name):
    with pytest.raises(InputError, match=r"not supported.*--format"):
        read_graph(file("1 2\n", name))


def test_an_npz_archive_gives_edges_names_types_and_features(file, tmp_path):
    matrix = sp.csr_array([[0, 2], [2, 0]])
    parts = {f"adj_{part}": getattr(matrix, part) for part in ("data", "indices", "indptr", "shape")}
    path = tmp_path / "graph.npz"
    np.savez(
        path,
        **parts,
        node_names=["a", "b"],
        attr_matrix=np.eye(2),
        node_type=[1, 0],
        node_type_names=["x", "y"],
    )
    graph = read_graph(path)
    assert (edges(graph), graph.node_types.tolist()) == ({"a-b": 2}, ["y", "x"])
    assert np.array_equal(graph.features, np.eye(2))
    with pytest.raises(InputError, match="damaged"):
        read_graph(file(path.read_bytes()[:-40], "cut.npz"))
    sp.save_npz(path, matrix.tocoo())
    assert read_graph(path, weight=False).adjacency.sum() == 2


names = st.one_of(st.integers(0, 12).map(str), st.text('ab#%,;" é0', min_size=1, max_size=3))


@pytest.mark.filterwarnings("ignore:.*looks directed")
@given(
    st.lists(st.tuples(names, names, st.integers(1, 9)), min_size=1), st.sampled_from(",;\t "), st.randoms()
)
def test_any_line_order_gives_the_summed_edges(tmp_path_factory, rows, sep, random):
    sums = {(u, v): sum(row[2] for row in rows if row[:2] == (u, v)) for u, v, _ in rows if u != v}
    expected = {"-".join(sorted(pair)): max(total, sums.get(pair[::-1], 0)) for pair, total in sums.items()}
    random.shuffle(rows)
    path = tmp_path_factory.mktemp("lines") / "edges.txt"
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, delimiter=sep, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows([("source", "target", "weight"), *rows])
    graph = read_graph(path, sep=sep, missing=False)
    assert edges(graph) == expected
    listed = list(dict.fromkeys(name for row in rows for name in row[:2]))
    whole = all(re.fullmatch("0|-?[1-9][0-9]*", name) for name in listed)
    assert graph.nodes.tolist() == (sorted(listed, key=int) if whole else listed)


def test_a_file_of_several_blocks_is_read_whole(file):
    n = 400_000
    text = "".join(f"{node} {node + 1}\n" for node in range(n))
    assert read_graph(file(f"{text}0 00\n")).nodes.tolist() == [*map(str, range(n + 1)), "00"]


def test_names_with_one_hash_stay_apart(file, monkeypatch):
    real = hashing._make_keys
    monkeypatch.setattr(hashing, "_make_keys", lambda *given: (real(*given), given[3] or given[2].fill(5))[0])
    assert edges(read_graph(file("a b\nb c\n"))) == {"a-b": 1, "b-c": 1}


def test_files_do_not_load_pandas(file):
    code = """
import sys
from graphzoom import read_embedding, read_graph
from graphzoom import Embedding
graph = read_graph(sys.argv[1], sys.argv[2], bipartite=False)
for suffix in (".csv", ".parquet", ".txt"):
    Embedding(graph.nodes, graph.features).save(sys.argv[1] + suffix)
    read_embedding(sys.argv[1] + suffix)
sys.exit("pandas" in sys.modules)
"""
    paths = file("a;b;0,5\n"), file("id;f\na;1,5\nb;\n", "features.csv")
    assert subprocess.run([sys.executable, "-c", code, *paths]).returncode == 0


@pytest.mark.filterwarnings("ignore::graphzoom.errors.GraphZoomWarning")
@pytest.mark.parametrize(
    ("name", "n_nodes", "n_edges"),
    [
        ("formats/wiki-Vote.txt", 7115, 100762),
        ("formats/as20graph.txt", 6474, 12572),
        ("formats/karate.edgelist", 34, 77),
        ("formats/musae/chameleon_edges.csv", 2277, 31371),
        ("formats/linqs/cora.cites", 2708, 5278),
        ("formats/marvel-unimodal-edges.csv", 327, 9891),
        ("formats/out.foodweb-baydry", 128, 2106),
        ("data/cora_ml.npz", 2995, 8158),
        ("data/acm_hetero.npz", 11246, 17426),
    ],
)
def test_public_graphs_have_their_known_node_and_edge_counts(public, name, n_nodes, n_edges):
    graph = read_graph(public / name)
    assert (graph.n_nodes, graph.n_edges) == (n_nodes, n_edges)
