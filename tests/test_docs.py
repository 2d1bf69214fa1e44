"""The examples in the manual run, on the demo's files."""

import re
import runpy
import shlex
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from graphzoom.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if "```python" in page.read_text("utf-8")
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["make_demo_graph.py", "."])
    runpy.run_path(str(ROOT / "examples" / "make_demo_graph.py"))
    text, names = page.read_text("utf-8"), {}
    for command in ["embed edges.csv -o vectors.npz", *re.findall(r"^graphzoom (.*)", text, re.MULTILINE)]:
        result = CliRunner().invoke(main, shlex.split(command))
        assert result.exit_code == 0, result.output
    for block in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(block, names)
    assert "gz" in names
