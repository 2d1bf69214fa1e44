"""MATLAB files up to version 7, with the variable names that published data sets use."""

import io
from typing import Any

import scipy.io
import scipy.sparse as sp

from graphzoom.data import Graph, Labels, as_csr
from graphzoom.errors import InputError
from graphzoom.io.memory.matrices import matrix_graph
from graphzoom.io.options import Options
from graphzoom.io.readers import _mat5
from graphzoom.io.readers._shared import matrix_labels
from graphzoom.io.source import checked_size, parsing, read_bytes
from graphzoom.runtime import FilePath

_GRAPH = ("network", "adjacency", "adj", "a", "w", "net", "graph")
_FEATURES = ("attributes", "features", "attrb", "x")
_LABELS = ("group", "labels", "label", "gnd", "y")
_WHAT = "a MATLAB file of version 7 or older"


def graph(path: FilePath, options: Options) -> Graph:
    variables = _load(path)
    with parsing(path, _WHAT):
        name = _choose(variables, _GRAPH)
        note, matrix = f"MATLAB variable {name!r}", None
        if attributes := [other for other in variables if other.lower() in _FEATURES and other != name]:
            note, matrix = f"{note}; features from {attributes[0]!r}", variables[attributes[0]]
        return matrix_graph(variables[name], options, note, matrix)


def features(path: FilePath, options: Options) -> tuple[None, Any]:
    variables = _load(path)
    with parsing(path, _WHAT):
        return None, variables[_choose(variables, _FEATURES)]


def labels(path: FilePath, options: Options) -> Labels:
    variables = _load(path)
    with parsing(path, _WHAT):
        y = variables[_choose(variables, _LABELS)]
        y = as_csr(y, "the labels") if sp.issparse(y) else y
        y = y.T if y.shape[0] == 1 else y
        return matrix_labels(range(y.shape[0]), y)


def _load(path: FilePath) -> dict[str, Any]:
    data = read_bytes(path)
    with parsing(path, _WHAT):
        if scipy.io.matlab.matfile_version(io.BytesIO(data))[0] == 1:
            data = _mat5.checked(data)
        variables = scipy.io.loadmat(io.BytesIO(data))
        if "Problem" in variables:  # the SuiteSparse collection
            variables = {"A": variables["Problem"]["A"][0, 0]}
        for value in variables.values():
            checked_size(value, path)
    return {name: value for name, value in variables.items() if not name.startswith("__")}


def _choose(variables: dict[str, Any], usual: tuple[str, ...]) -> str:
    """Return the variable with the most usual name, or the only one."""
    found = [name for wanted in usual for name in variables if name.lower() == wanted]
    if not found and len(variables) != 1:
        raise InputError(
            f"no variable is named {' or '.join(usual[:2])}; it has {', '.join(variables) or 'none'}"
        )
    return (found or list(variables))[0]
