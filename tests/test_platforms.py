"""What other systems do differently, simulated: narrow encodings, locked files, other memory counters, a full
GPU.
"""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
import torch

import graphzoom as gz
from classifiers import GCN
from graphzoom.disk import store_pieces
from graphzoom.runtime import limits, neural


@pytest.mark.parametrize("command", ["list", "info e.csv", "embed --help"])
def test_commands_print_to_a_windows_code_page(command, tmp_path):
    (tmp_path / "e.csv").write_text("source,target,種類\n東,西,x\n西,北,y\n", "utf-8")
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    arguments = [sys.executable, "-m", "graphzoom", *command.split()]
    assert subprocess.run(arguments, cwd=tmp_path, env=environment, capture_output=True, check=True).stdout


@pytest.fixture
def mapped_files_are_locked(monkeypatch):
    if not (maps := Path("/proc/self/maps")).exists():
        pytest.skip("the simulation needs /proc")

    def locking(method):
        def call(path, *arguments, **settings):
            touched = [path, *(each for each in arguments if isinstance(each, Path))]
            if any(f"{each}{end}" in maps.read_text() for each in touched for end in "/\n"):
                raise PermissionError(13, "the file is in use", str(path))
            return method(path, *arguments, **settings)

        return call

    for name in ("rename", "replace", "unlink"):
        monkeypatch.setattr(Path, name, locking(getattr(Path, name)))


def test_a_stored_graph_is_replaced_while_its_files_are_locked(mapped_files_are_locked, tmp_path):
    folder = tmp_path / "g"
    first = gz.store_graph(nx.path_graph(5), folder)
    n_files = len(list(folder.iterdir()))
    with pytest.raises(PermissionError):
        folder.rename(tmp_path / "other")
    assert gz.store_graph(nx.complete_graph(5), folder).n_edges == 10
    assert first.adjacency.sum() == 8
    del first
    assert store_pieces(folder, 3, [([0, 1], [1, 2])]).n_edges == 2
    assert len(list(folder.iterdir())) == n_files


@pytest.mark.parametrize(
    "counters", [{"shared": 7e9}, {"private": 1e9}, {}], ids=["Linux", "Windows", "macOS"]
)
def test_mapped_files_do_not_count_as_used_memory(counters, monkeypatch):
    monkeypatch.setattr(limits, "_usage", lambda: SimpleNamespace(rss=8e9, **counters))
    monkeypatch.setattr(limits, "machine_memory", lambda: 8e9)
    limits.check_memory(6e9, "this")
    with pytest.raises(gz.InputError, match="needs at least"):
        limits.check_memory(9e9, "this")


def test_choosing_a_device_does_not_start_cuda(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: pytest.fail("this breaks a later fork"))
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    assert neural.pick_device("auto").type == "cuda"


def test_a_full_gpu_is_not_blamed_on_a_saved_head(monkeypatch, tmp_path):
    graph = gz.as_graph(nx.path_graph(20), np.eye(20))
    GCN(epochs=2).fit(graph, np.arange(20) // 10).save(tmp_path / "head.npz")

    def full(*arguments):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB")

    monkeypatch.setattr(torch.nn.Module, "to", full)
    with pytest.raises(gz.InputError, match=r"^the GPU is out of memory.*--device cpu"):
        gz.load_head(tmp_path / "head.npz").predict(graph)
