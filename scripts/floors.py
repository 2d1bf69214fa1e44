"""Prints pip constraints that hold each library at the oldest release that pyproject.toml allows."""

import tomllib
from itertools import chain
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
extras = [needs for name, needs in project["optional-dependencies"].items() if name not in ("dev", "torch")]
for requirement in chain(project["dependencies"], *extras):
    print(requirement.replace(">=", "=="))
