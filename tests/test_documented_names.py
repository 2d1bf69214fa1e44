"""A program that follows the manual of release 0.3 keeps working.

`documented-in-0.3.txt` lists that manual's import paths with their parameters, and its commands with their
options.
"""

import inspect
from operator import attrgetter
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest

import graphzoom as gz
from classifiers import Logistic
from classifiers.problem import Problem
from graphzoom.cli import main
from graphzoom.data import as_targets

LINES = Path(__file__).with_name("documented-in-0.3.txt").read_text("utf-8").splitlines()
# What the manual reads of the objects that it makes.
ATTRIBUTES = {
    "graph": "adjacency features nodes node_types relations notes feature_encoding level",
    "model": "embedding_ graph_ hierarchy_ choices_ timings_ embedding_.nodes embedding_.vectors",
    "hierarchy": "assignments coarsest finest",
    "head": "classes_ choices_ score_",
    "problem": "rows y train folds",
    "matches": "rows similarities save to_frame",
    "report": "scores spread to_dict",
    "links": "scores embedding model split.train split.edges split.non_edges",
    "comparison": "plot",
    "picture": "positions figure save",
}


@pytest.mark.parametrize("line", [line for line in LINES if line[0] != "$"], ids=lambda it: it.split("(")[0])
def test_a_documented_name_resolves_and_takes_its_documented_arguments(line):
    name, called, parameters = line.removesuffix(")").partition("(")
    found = resolve_name(name)
    if called:
        positional, _, keywords = (part.replace(",", " ").split() for part in parameters.partition("*"))
        signature = inspect.signature(found)
        assert [each for each in signature.parameters if each != "self"][: len(positional)] == positional
        own = ["self"] if "self" in signature.parameters else []
        signature.bind(*own, *positional, **dict.fromkeys(keywords))


@pytest.mark.parametrize("line", [line for line in LINES if line[0] == "$"], ids=lambda it: it.split()[2])
def test_a_documented_command_has_its_documented_options(line):
    command, *options = line.split()[2:]
    known = {flag for each in main.commands[command].params for flag in (*each.opts, *each.secondary_opts)}
    assert set(options) <= known


def test_results_have_their_documented_attributes(barbell):
    y, model = np.arange(12) // 6, gz.GraphZoom(4, levels=1).fit(barbell)
    objects = {
        "graph": barbell,
        "model": model,
        "hierarchy": model.hierarchy_,
        "head": Logistic().fit(barbell, y),
        "problem": Problem.of(as_targets(barbell, y), False, np.random.default_rng(0)),
        "matches": model.embedding_.most_similar(),
        "report": gz.evaluate(model.embedding_, y),
        "links": gz.evaluate_links(barbell, model),
        "comparison": gz.compare(barbell, y, "auto", 1),
        "picture": gz.plot(model.embedding_),
    }
    for name, attributes in ATTRIBUTES.items():
        attrgetter(*attributes.split())(objects[name])  # raises AttributeError, which names the missing one
