"""NumPy files: a bare matrix, or an archive that holds a data set."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from graphzoom.data import Graph, Labels, Numbers, Split, as_names
from graphzoom.errors import InputError
from graphzoom.io.archive import get_matrix, get_names, open_arrays
from graphzoom.io.convert import converted
from graphzoom.io.memory.matrices import matrix_graph
from graphzoom.io.options import Options, Rules
from graphzoom.io.readers._shared import matrix_labels
from graphzoom.io.source import checked_size
from graphzoom.runtime import FilePath


def graph(path: FilePath, options: Options) -> Graph:
    with open_arrays(path) as arrays:
        if "format" in arrays or ("" in arrays and arrays[""].shape[1:] not in ((2,), (3,))):
            return matrix_graph(_matrix(path, arrays, ""), options, "a matrix")
        if "" in arrays:
            return converted(arrays[""], None, options, Rules())
        options.allow()
        adjacency = _matrix(path, arrays, "adj")
        if adjacency is None:
            raise InputError("it holds no graph: expected adj_data, adj_indices, adj_indptr and adj_shape")
        types, type_names = arrays.get("node_type"), get_names(arrays, "node_type_names")
        names = None if options.relation is False else get_names(arrays, "relation_names")
        relations = {name: _matrix(path, arrays, f"rel_{name}") for name in ([] if names is None else names)}
        if options.weight is False:
            adjacency, relations = adjacency != 0, {name: matrix != 0 for name, matrix in relations.items()}
        return Graph(
            adjacency,
            _matrix(path, arrays, "attr"),
            get_names(arrays, "node_names"),
            types if types is None or type_names is None else type_names[types],
            relations,
        )


def features(path: FilePath, options: Options) -> tuple[np.ndarray | None, Any]:
    with open_arrays(path) as arrays:
        matrices = (_matrix(path, arrays, name) for name in ("", "attr", "vectors"))
        matrix = next((matrix for matrix in matrices if matrix is not None), None)
        if matrix is None:
            raise InputError("it holds no feature matrix")
        names = get_names(arrays, "node_names" if "node_names" in arrays else "nodes")
        return None if names is None else as_names(names), matrix


def labels(path: FilePath, options: Options) -> Labels:
    with open_arrays(path) as arrays:
        if "" in arrays:
            return matrix_labels(range(len(y := _matrix(path, arrays, ""))), y)
        y, names = _matrix(path, arrays, "labels"), get_names(arrays, "node_names")
        if y is None and "targets" not in arrays:
            raise InputError("it holds no labels")
        parts, splits = ("train", "val", "test"), []
        if "train_masks" in arrays:
            masks = zip(*(arrays[f"{part}_masks"] for part in parts), strict=True)
            splits = [Split(*map(np.flatnonzero, three)) for three in masks]
        elif "idx_train" in arrays:
            splits = [Split(*(arrays.get(f"idx_{part}", np.empty(0, np.int64)) for part in parts))]
        if y is None:
            y = arrays["targets"]
            return Numbers(range(len(y)) if names is None else names, y, splits)
        return Labels(
            range(y.shape[0]) if names is None else names, y, get_names(arrays, "class_names"), splits
        )


def _matrix(path: FilePath, arrays: Mapping[str, np.ndarray], name: str) -> Any:
    return checked_size(get_matrix(arrays, name), path)
