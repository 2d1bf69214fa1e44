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
from graphzoom.io.memory.networks import is_networkx
from graphzoom.io.nodes.joining import join_by_name, join_by_place, known_names
from graphzoom.io.options import Options, Rules


def is_frame(data: Any) -> bool:
    """Whether this is a pandas DataFrame, an Arrow table or data set, or a polars frame, lazy or not."""
    if hasattr(data, "iloc"):
        return bool(data.ndim == 2)
    return any(hasattr(type(data), name) for name in ("__arrow_c_stream__", "to_table", "collect_schema"))


def add_features(graph: Graph, features: Any, options: Options, rules: Rules) -> Graph:
    """Return the graph with features held in memory."""
    if isinstance(features, Named) and hasattr(features, "vectors"):  # an `Embedding`
        return join_by_name(graph, features.nodes, features.vectors, rules.all_nodes)
    several = list(features.values()) if isinstance(features, dict) else features
    if not isinstance(several, list | tuple):
        several = [features]
    if len(several) and all(is_frame(each) or is_networkx(each) for each in several):
        from graphzoom.data.tables.arrow import as_text
        from graphzoom.io.memory.frames import node_table
        from graphzoom.io.nodes.feature_tables import add_tables

        known = as_text(known_names(graph))
        tables = [replace(node_table("the feature table", each), known=known) for each in several]
        return add_tables(graph, tables, options, rules)
    # A sparse dictionary-of-keys matrix is a mapping too.
    if (isinstance(features, Mapping) and not sp.issparse(features)) or hasattr(features, "iloc"):
        names, rows = as_names(features.keys()), [row for _, row in features.items()]
        for name, row in zip(names, rows, strict=True):
            if np.shape(row) != np.shape(rows[0]):
                raise InputError(f"the features of {str(name)!r} and {str(names[0])!r} differ in length")
        return join_by_name(graph, names, np.array(rows), rules.all_nodes)
    return join_by_place(graph, features)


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
