"""Files that pass a limit or lie about their size are refused, and a read loads only what it needs."""

import io
import struct
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp

import graphzoom as gz
from graphzoom.io.delimited import rows


@pytest.mark.parametrize("name", ["g.npz", "g.mat"])
def test_a_few_bytes_cannot_declare_billions_of_nodes(tmp_path, file, name):
    matrix, path = sp.csc_array(([1.0], [0], [0, 1]), shape=(2**31 - 1, 1)), tmp_path / name
    sp.save_npz(path, matrix) if name == "g.npz" else scipy.io.savemat(path, {"A": matrix})
    for arguments in ([path], [file("a b\n"), path]):
        with pytest.raises(gz.InputError, match=f"{name}.*limit is 10,000,000"):
            gz.read_graph(*arguments)


def test_an_empty_array_cannot_declare_billions_of_rows(tmp_path):
    np.save(tmp_path / "y.npy", np.empty((10**10, 0)))
    for read in (gz.read_graph, gz.read_labels):
        with pytest.raises(gz.InputError, match="limit is 10,000,000"):
            read(tmp_path / "y.npy")


@pytest.mark.parametrize(
    ("old", "new"), [((9, 32), (0, 32)), ((9, 32), (999, 32)), ((8, 6), (8, 0x806)), ((8, 6), (8, 5))]
)
def test_a_wrong_matlab_tag_does_not_end_the_process(file, old, new):
    scipy.io.savemat(data := io.BytesIO(), {"A": np.eye(2), "B": np.eye(2)})
    wrong = data.getvalue().replace(struct.pack("<II", *old), struct.pack("<II", *new), 1)
    with pytest.raises(gz.InputError, match="lacks a part, or has one of an unknown type"):
        gz.read_graph(file(wrong, "g.mat"))


def test_a_compressed_column_with_a_false_length_is_refused(file):
    pd.DataFrame({"source": range(999), "target": 0}).to_feather(data := io.BytesIO(), compression="lz4")
    lying = data.getvalue().replace(
        struct.pack("<q", 999 * 8) + b"\x04\x22", struct.pack("<q", 2**61) + b"\x04\x22"
    )
    with pytest.raises(gz.InputError, match=r"g\.feather is damaged"):
        gz.read_graph(file(lying, "g.feather"))


@pytest.mark.parametrize("form", [sp.csr_array, sp.csc_array])
@pytest.mark.parametrize(("indices", "indptr"), [([2], [0, 1, 1]), ([-1], [0, 1, 1]), ([], [0, 9, 0])])
def test_indices_out_of_range_reach_no_compiled_code(form, indices, indptr):
    with pytest.raises(gz.InputError, match="out of range"):
        gz.Graph(form((np.ones(len(indices)), indices, indptr), shape=(2, 2)))


def test_too_many_nodes_or_columns_are_refused_and_long_lines_are_read(file, monkeypatch):
    with pytest.raises(gz.InputError, match="2,147,483,647 nodes"):
        gz.Graph(sp.coo_array((2**31, 2**31)))
    with pytest.raises(gz.InputError, match="100,001 columns"):
        gz.read_graph(file("a," * 100_000 + "b\n"))
    assert gz.read_graph(file("a b\n" * 200 + "a " + "c" * 3_000_000)).n_nodes == 3
    monkeypatch.setattr(rows, "LONGEST_LINE", 1 << 20)
    for before in (0, 200):
        with pytest.raises(gz.InputError, match=f"line {before + 1} is over 1 MB"):
            gz.read_graph(file("a b\n" * before + "a " + "c" * 3_000_000))


def test_a_read_imports_only_what_its_format_needs(tmp_path, file):
    parts = {"data": [1, 1], "indices": [1, 0], "indptr": [0, 1, 2], "shape": [2, 2]}
    np.savez(tmp_path / "g.npz", **{f"adj_{name}": part for name, part in parts.items()}, labels=[0, 1])
    np.save(tmp_path / "x.npy", np.eye(2))
    file("source,target\na,b\n"), file("node,town,age\na,x,3\nb,y,4\n", "nodes.csv")
    code = """
import sys, graphzoom as gz
gz.read_graph("g.npz", "x.npy"), gz.read_labels("g.npz")
assert "pyarrow" not in sys.modules
gz.read_graph("edges.csv", "nodes.csv")
unneeded = {"pandas", "networkx", "sklearn", "pyarrow.parquet", "pyarrow.dataset", "pyarrow.fs"}
assert not unneeded & set(sys.modules), unneeded & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
