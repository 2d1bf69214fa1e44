"""A file that is stored in pieces gives what `read_graph` gives: the graph, the warnings or the error."""

import gzip
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graphzoom as gz
from graphzoom.io.edges import hashing

ENDS = np.random.default_rng(0).integers(0, 300, (3000, 2)).tolist()


def lines(form, ends=ENDS):
    return "".join(form.format(u=u, v=v, w=(u * v) % 7, k="abc"[u % 3]) + "\n" for u, v in ends)


def outcome(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", gz.GraphZoomWarning)
        try:
            return call(), sorted({str(w.message) for w in caught if w.category is gz.GraphZoomWarning})
        except gz.InputError as error:
            return None, str(error)


@pytest.fixture(scope="session")
def compare(assert_same):
    def check(path, **options):
        expected, said = outcome(lambda: gz.read_graph(path, **options))
        with gz.resources("1MB"):  # pieces of 8 kB
            stored, also_said = outcome(lambda: gz.store_graph(path, path.with_name("graph"), **options))
        assert also_said == said
        if expected is not None:
            assert_same(stored, expected)
        assert not list(path.parent.glob("graph.*" if expected else "graph*"))
        return stored or said

    return check


PLAIN = lines("{u},{v}")
FILES = {
    "plain": PLAIN,
    "weights": "\ufeffTitle\nsource,target,weight\r\n" + lines("n{u}é, n{v}é ,{w}.25\r"),
    "late text": PLAIN + "x,007\n7,x\n",
    "old line ends": PLAIN.replace("\n", "\r"),
    "joined": ("source,target\n# part\n" + PLAIN + "\n,\n") * 2,
    "long comment": "# a remark\n" * 3000 + lines("{u} {v}"),
    "relations": "source,target,type\n" + lines("{u},{v},a") + lines("{u},{v},{k}"),
    "one relation": "source,target,type\n" + lines("{u},{v},a"),
    "konect": "% bip weighted\n" + lines("{u} {v} {w} 1500000000"),
    "networkx": lines("{u} {v} {{'weight': {w}}}"),
    "line breaks in names": "source,target\n" + lines('"a\n\n{u}","a\n\n{v}"'),
    "stray quote": "source,target\n" + PLAIN + '5" disk,1\n' + PLAIN,
    "first row is an edge": "p,q\n" + lines("a{u},a{v}") + "q,a1\n",
    "thousands settled late": "source\ttarget\tweight\n" + lines("{u}\t{v}\t1.00{w}") + "1\t2\t1.234,5\n",
    "decimal commas": lines("{u};{v};{w},5"),
    "empty column": lines("{u},{v},"),
    "one pair": "a,b,1\n" * 6000 + "b,a,2\nc,a,1\n",
    "one pair, unweighted": "1 2\n" * 6000,
    "only loops": "1 1\n2 2\n",
}
BAD_FILES = {
    "expected 2 fields": (PLAIN + "# note\n1,2,3\n" + PLAIN, 3002),
    "is missing": (PLAIN + "\n1,\n", 3002),
    "negative": (lines("{u},{v},1{w}") + "1,2,-1\n", 3001),
    "not a number": (lines("{u},{v},1{w}") + "1,2,many\n", 3001),
}


@pytest.mark.parametrize("name", FILES)
def test_awkward_files_read_the_same_in_pieces_and_whole(name, tmp_path, compare):
    (tmp_path / "e.txt").write_bytes(FILES[name].encode())
    assert isinstance(compare(tmp_path / "e.txt"), gz.Graph)


@pytest.mark.parametrize("problem", BAD_FILES)
def test_errors_give_the_line_of_the_file(problem, tmp_path, compare):
    text, line = BAD_FILES[problem]
    (tmp_path / "e.txt").write_text(text)
    message = compare(tmp_path / "e.txt")
    assert problem in message and f"line {line}:" in message


def test_compressed_encoded_and_empty_files_read_the_same_in_pieces(tmp_path, compare):
    (tmp_path / "e.gz").write_bytes(packed := gzip.compress(FILES["weights"][1:].encode("utf-16")))
    assert compare(tmp_path / "e.gz", encoding="utf-16").n_nodes == 300
    (tmp_path / "e.gz").write_bytes(packed[:-500])
    with pytest.raises(gz.InputError, match="damaged or not a gzip"):
        gz.store_graph(tmp_path / "e.gz", tmp_path / "other", encoding="utf-16")
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "e.csv").touch()
    assert "no edges" in compare(tmp_path / "sub" / "e.csv")


def test_a_feature_table_adds_its_nodes_to_a_graph_read_in_pieces(tmp_path, compare):
    (tmp_path / "e.csv").write_text(FILES["relations"])
    (tmp_path / "f.csv").write_text(
        "node,age,town\n" + "".join(f"{u},{u % 9},t{u % 4}\n" for u in range(310))
    )
    assert compare(tmp_path / "e.csv", features=tmp_path / "f.csv").n_nodes == 310
    assert compare(tmp_path / "e.csv", features=np.eye(300), relation="type").relations.keys() == set("abc")


@pytest.mark.parametrize("last", [-5, 2**64 - 1, None])
def test_parquet_reads_the_same_in_pieces_and_whole(last, tmp_path, compare):
    kind, (u, v) = pa.uint64() if last and last > 0 else pa.int64(), zip(*ENDS, strict=True)
    columns = {"src": pa.array([*u, last], kind), "dst": pa.array([*v, 1], kind), "w": np.arange(3001) % 4}
    pq.write_table(pa.table(columns), tmp_path / "e.parquet")
    result = compare(tmp_path / "e.parquet")
    assert str(last) in result if last else "row 3000" in result


def test_names_with_one_hash_stay_apart(tmp_path, compare, monkeypatch):
    real = hashing._make_keys
    monkeypatch.setattr(hashing, "_make_keys", lambda *given: (real(*given), given[3] or given[2].fill(1))[0])
    (tmp_path / "e.txt").write_text(lines("a{u} a{v}"))
    assert compare(tmp_path / "e.txt").n_nodes == 300


@settings(max_examples=15)
@given(st.integers(1, 400), st.integers(1, 3000), st.sampled_from(["", " {w}.5"]), st.booleans())
def test_any_edge_list_reads_the_same_in_pieces_and_whole(compare, n, m, weight, bipartite):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "e.txt"
        path.write_text(lines("{u} {v}" + weight, np.random.default_rng(m).integers(0, n, (m, 2)).tolist()))
        assert isinstance(compare(path, bipartite=bipartite), gz.Graph)
