import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from graphzoom.errors import GraphZoomWarning, InputError
from graphzoom.io.atomic import atomic_path
from graphzoom.io.output import write_table
from graphzoom.io.vectors import check_output
from graphzoom.model.embedding import Embedding, read_embedding

NAMED = [".npz", ".csv", ".tsv", ".parquet", ".txt", ".emb"]
awkward = st.sampled_from(["007", "NA", "#a", "# a", " a ", "owl, barn", 'say "hi"', '"', ";", "node", "=1"])


@pytest.mark.parametrize("suffix", NAMED)
@given(st.lists(awkward | st.text(max_size=3), min_size=1, max_size=5, unique=True), st.data())
def test_vectors_read_back_exactly_or_are_refused_with_no_file(tmp_path_factory, suffix, names, data):
    values = st.floats(width=32, allow_nan=False, allow_infinity=False)
    vectors = data.draw(arrays(np.float32, (len(names), data.draw(st.integers(1, 3))), elements=values))
    path = tmp_path_factory.mktemp("vectors") / f"v{suffix}"
    try:
        Embedding(names, vectors).save(path)
    except InputError:
        word2vec = suffix in (".txt", ".emb")
        assert any(not name or not name.isprintable() or (word2vec and " " in name) for name in names)
        assert not list(path.parent.iterdir())
        return
    read = read_embedding(path)
    assert read.nodes.tolist() == names
    assert read.vectors.tobytes() == vectors.tobytes()


@pytest.mark.parametrize("suffix", [*NAMED, ".npy"])
def test_many_vectors_with_integer_names_read_back_exactly(tmp_path, suffix):
    rng = np.random.default_rng(0)
    saved = Embedding(rng.permutation(9000), rng.normal(size=(9000, 64)))
    saved.save(tmp_path / f"v{suffix}")
    read = read_embedding(tmp_path / f"v{suffix}")
    assert np.array_equal(read.vectors[read.find(saved.nodes)], saved.vectors)


def test_a_bare_matrix_says_that_it_loses_names(tmp_path):
    with pytest.warns(GraphZoomWarning, match="no node names"):
        Embedding(["b", "a"], [[1], [2]]).save(tmp_path / "v.npy")
    assert np.load(tmp_path / "v.npy").tolist() == [[1], [2]]


def test_gensim_reads_word2vec_text(tmp_path):
    models = pytest.importorskip("gensim.models")
    Embedding(["a", 'b"'], [[0.1, 2], [3, 4]]).save(tmp_path / "v.txt")
    assert models.KeyedVectors.load_word2vec_format(tmp_path / "v.txt")['b"'].tolist() == [3, 4]


def test_vector_files_of_other_programs_are_read(file, tmp_path):
    assert read_embedding(file("2 2\r\na 1 2 \r\n#b 3 4 \r\n", "v.txt"))["#b"].tolist() == [3, 4]
    frame = pd.DataFrame([[1.0, 2], [3, 4]], ["a", "b"], ["x", "y"])
    frame.to_parquet(tmp_path / "v.parquet")
    frame.to_csv(tmp_path / "v.csv")
    for name in ("v.parquet", "v.csv"):
        assert read_embedding(tmp_path / name)["b"].tolist() == [3, 4]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("v.txt", "3 1\na 1\nb 2\n", "promises 3"),
        ("v.txt", "2 2\na 1 2\nb 2\n", "line 3"),
        ("v.txt", "a 1 2\n", "line 1"),
        ("v.csv", "node,x\na,1\nb,nan\n", "'b'"),
        ("v.csv", "node,x\na,1\nb,one\n", "line 3"),
        ("v.csv", "node,x\na,1\na,2\n", "line 3"),
        ("v.csv", "", "no vectors"),
        ("v.npz", "PK junk", "damaged"),
        ("v.npy", "junk", "not a NumPy file"),
        ("v.parquet", "junk", "Parquet"),
    ],
)
def test_damaged_vector_files_are_refused_by_name(file, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_embedding(file(content, name))


def test_files_whose_bytes_are_no_array_or_no_text_are_refused(tmp_path):
    with (tmp_path / "v.npy").open("wb") as stream:
        np.lib.format.write_array_header_1_0(
            stream, {"descr": "<f4", "fortran_order": False, "shape": (2**50, 4)}
        )
    np.savez(tmp_path / "v.npz", nodes=np.array([2**31], np.uint32).view("U1"), vectors=[[1.0]])
    Embedding(["needle"], [[1]]).save(path := tmp_path / "v.parquet")
    path.write_bytes(path.read_bytes().replace(b"needle", b"\xffeedle"))
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match=f"{path.name} is damaged"):
            read_embedding(path)


def test_nothing_is_unpickled(tmp_path):
    np.savez(tmp_path / "v.npz", nodes=np.array(["a"], object), vectors=[[1.0]])
    with pytest.raises(InputError, match="allow_pickle"):
        read_embedding(tmp_path / "v.npz")


@pytest.mark.parametrize(
    ("name", "message"), [("v.xlsx", "suffix"), ("no/v.npz", "folder"), ("v.emb", "'a b'")]
)
def test_an_output_that_cannot_be_written_is_refused_beforehand(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        check_output(tmp_path / name, ["a b"])


def test_a_file_appears_whole_or_not_at_all(file, tmp_path):
    path = file("old", "v.txt")
    with pytest.raises(KeyboardInterrupt), atomic_path(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [entry.read_text() for entry in tmp_path.iterdir()] == ["old"]
    with atomic_path(tmp_path / "new.txt") as draft:
        draft.write_text("new")
    assert (tmp_path / "new.txt").stat().st_mode == path.stat().st_mode


def test_tables_are_written_as_csv_tsv_and_parquet(tmp_path):
    write_table(tmp_path / "t.csv", {"node": np.array(["#a", "b c"], object), "x": np.eye(2)})
    assert (tmp_path / "t.csv").read_text() == 'node,x_0,x_1\n"#a",1,0\n"b c",0,1\n'
    columns = {"node": np.array(["a", "b"], object), "level_1": np.array([0, 1], np.int32)}
    write_table(tmp_path / "t.tsv", columns)
    assert (tmp_path / "t.tsv").read_text() == "node\tlevel_1\na\t0\nb\t1\n"
    write_table(tmp_path / "t.parquet", columns)
    assert pd.read_parquet(tmp_path / "t.parquet").to_dict("list") == {"node": ["a", "b"], "level_1": [0, 1]}
