"""The examples in the manual run, on the files of `graphzoom example`."""

import re
import runpy
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from graphzoom.cli import main
from graphzoom.tasks.example import write_example

ROOT = Path(__file__).parents[1]
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if "```python" in page.read_text("utf-8")
]


def without_numbers(text):
    return {" ".join(re.sub(r"-?\d[\d,.]*", "0", line).split()) for line in text.splitlines()}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_in_the_docs_run_and_print_what_is_shown(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_example(".")
    text, names = page.read_text("utf-8"), {}
    shown = dict(re.findall(r"^graphzoom (.*)\n```\n\n```text\n([^`]*)```", text, re.MULTILINE))
    for command in ["embed edges.csv -o vectors.npz", *re.findall(r"^graphzoom (.*)", text, re.MULTILINE)]:
        result = CliRunner().invoke(main, shlex.split(command))
        assert result.exit_code == 0, result.output
        assert without_numbers(shown.get(command, "")) <= without_numbers(result.output), result.output
    for block in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(block, names)
    assert "gz" in names


def test_the_reference_is_current():
    script = runpy.run_path(str(ROOT / "scripts" / "reference.py"))
    assert script["PAGE"].read_text("utf-8") == script["page"](), "run python scripts/reference.py"


def test_every_link_leads_to_a_file_and_a_heading():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
        return {"", *(re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings)}

    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (page.name, file, anchor)
