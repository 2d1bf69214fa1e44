"""The built package, away from the checkout."""

import ast
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import networkx as nx
import pytest

import graphzoom as gz

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    source = shutil.copytree(
        ROOT, folder / "source", ignore=shutil.ignore_patterns(".*", "build", "*.egg-info")
    )
    pip = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--wheel-dir", folder, source], check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as archive:
        archive.extractall(folder / "site")
    return folder / "site"


def test_the_wheel_holds_every_module_and_needs_no_torch(wheel):
    sources = {
        path.relative_to(ROOT)
        for name in ("graphzoom", "embedders", "classifiers")
        for path in (ROOT / name).rglob("*.py*")
        if path.suffix in (".py", ".pyi")
    }
    assert {
        path.relative_to(wheel) for path in wheel.rglob("*.py*") if path.suffix in (".py", ".pyi")
    } == sources
    lines = next(wheel.glob("*.dist-info/METADATA")).read_text(encoding="utf-8").splitlines()
    plain = [line for line in lines if line.startswith("Requires-Dist") and "extra" not in line]
    assert plain and not any("torch" in line for line in plain)


def test_the_wheel_embeds_cora(wheel, public, tmp_path):
    script = "import graphzoom.cli as cli; print(cli.__file__); cli.main()"
    command = [sys.executable, "-c", script, "embed", public / "data/cora.npz", "-o", "cora.npz"]
    environment = os.environ | {"PYTHONPATH": str(wheel)}
    result = subprocess.run(
        command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True
    )
    assert result.stdout.startswith(str(wheel))
    assert gz.read_embedding(tmp_path / "cora.npz").vectors.shape == (2708, 128)


def imported_names(node):
    """The dotted names that a syntax tree imports, inside functions and for types too."""
    if isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    else:
        for child in ast.iter_child_nodes(node):
            yield from imported_names(child)


def test_no_imports_form_a_cycle():
    files = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for package in ("graphzoom", "embedders", "classifiers")
        for path in (ROOT / package).rglob("*.py")
    }
    imports = nx.DiGraph(
        (module, other)
        for module, path in files.items()
        for name in imported_names(ast.parse(path.read_text("utf-8")))
        if (other := name if name in files else name.rpartition(".")[0]) in files and other != module
    )
    assert imports.has_edge("graphzoom.data.graph", "graphzoom.data.edges")
    assert next(nx.simple_cycles(imports), None) is None
