"""Gives a graph its features, in whatever form they are held.

Matrices need no pyarrow, so the code for tables is imported where there is one.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Graph, Named, as_names
from graphzoom.errors import InputError
from graphzoom.io.nodes.joining import join_by_name, join_by_place
from graphzoom.io.options import Rules


def is_frame(data: Any) -> bool:
    """Whether this is a pandas DataFrame, or a table that Arrow can take, such as one of polars."""
    return data.ndim == 2 if hasattr(data, "iloc") else hasattr(data, "__arrow_c_stream__")


def add_features(graph: Graph, features: Any, from_edges: bool, rules: Rules) -> Graph:
    """Return the graph with features held in memory. `from_edges`: the user did not choose the node order."""
    if isinstance(features, Named) and hasattr(features, "vectors"):  # an `Embedding`
        return join_by_name(graph, features.nodes, features.vectors, rules.all_nodes)
    if is_frame(features):
        from graphzoom.data.tables.arrow import as_text
        from graphzoom.io.memory.frames import node_frame
        from graphzoom.io.nodes.feature_tables import add_table

        return add_table(
            graph, replace(node_frame("the feature table", features), known=as_text(graph.nodes)), rules
        )
    # A sparse dictionary-of-keys matrix is a mapping too.
    if (isinstance(features, Mapping) and not sp.issparse(features)) or hasattr(features, "iloc"):
        names, rows = as_names(features.keys()), [row for _, row in features.items()]
        for name, row in zip(names, rows, strict=True):
            if np.shape(row) != np.shape(rows[0]):
                raise InputError(f"the features of {str(name)!r} and {str(names[0])!r} differ in length")
        return join_by_name(graph, names, np.array(rows), rules.all_nodes)
    return join_by_place(graph, features, from_edges)


def encoded_as(graph: Graph, rules: Rules) -> Graph:
    """Return the graph with its features in the saved encoding, if there is one. A matrix need only fit."""
    saved, own = rules.feature_encoding, graph.feature_encoding
    if rules.columns and own is None and graph.n_features:
        raise InputError("columns (--column) applies to a node table, and these features are a matrix")
    if saved is None or own == saved or graph.features is None:
        return graph
    if own is not None:
        from graphzoom.io.nodes.feature_tables import encoded_again

        return encoded_again(graph, own, rules)
    if graph.features.shape[1] != saved.width:
        raise InputError(
            f"the features have {graph.features.shape[1]:,} columns, but the model was fitted on a table "
            f"that gave {saved.width:,}; pass a table with its columns, such as {saved.columns[0]!r}"
        )
    return graph


def with_rules_applied(graph: Graph, rules: Rules) -> Graph:
    """Return a graph with its node table encoded again, if `columns` or `labels` call for that."""
    own = graph.feature_encoding
    if own is None or rules.feature_encoding is not None or not (rules.columns or rules.labels is not None):
        return graph
    from graphzoom.io.nodes.feature_tables import with_kinds_revised

    return with_kinds_revised(graph, own, rules)
