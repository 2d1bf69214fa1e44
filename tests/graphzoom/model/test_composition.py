"""GraphZoom and its vectors among scikit-learn's other estimators."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import graphzoom as gz

CLASSES = np.arange(120) // 40
NAMES = [f"n{at}" for at in range(120)]


@pytest.fixture(scope="module")
def graph():
    return gz.Graph(
        nx.to_scipy_sparse_array(nx.planted_partition_graph(3, 40, 0.3, 0.01, seed=0)), nodes=NAMES
    )


@pytest.fixture(scope="module")
def model(graph):
    return gz.GraphZoom(8).fit(graph)


@pytest.mark.parametrize(
    "form", [lambda graph: graph, lambda graph: graph.adjacency], ids=["graph", "matrix"]
)
def test_a_pipeline_fits_and_predicts_on_one_graph(graph, form):
    pipeline = make_pipeline(gz.GraphZoom(8), StandardScaler(), LogisticRegression()).fit(
        form(graph), CLASSES
    )
    assert pipeline.score(form(graph), CLASSES) == 1


def test_transform_knows_the_fitted_graph_in_any_order_and_no_other(graph, model):
    order = np.random.default_rng(0).permutation(120)
    assert np.array_equal(model.transform(graph.subgraph(order)), model.embedding_.vectors[order])
    heavier = graph.adjacency.astype(float).tolil()
    heavier[0, heavier.rows[0][0]] = heavier[heavier.rows[0][0], 0] = 2
    for other in (gz.Graph(heavier, nodes=NAMES), gz.Graph(graph.adjacency, nodes=NAMES[::-1])):
        with pytest.raises(gz.InputError, match="call update"):
            model.transform(other)


def test_set_output_gives_frames_indexed_by_node_also_for_a_table_of_edges(graph):
    edges = pd.DataFrame(graph.nodes[np.transpose(graph.adjacency.nonzero())], columns=["source", "target"])
    model = clone(gz.GraphZoom(4).set_output(transform="pandas"))
    frame = model.fit_transform(edges)
    assert frame.equals(model.embedding_.to_frame()) and frame.equals(model.transform(edges))
    assert model.set_output(transform="polars").transform(edges).columns == list(frame.columns)
    with config_context(transform_output="pandas"):
        assert gz.GraphZoom(4).fit_transform(edges).equals(frame)


@pytest.mark.parametrize("form", ["model", "embedding", "frame"])
def test_node_vectors_are_cross_validated_and_tuned_by_name(model, form):
    vectors = {"model": model, "embedding": model.embedding_, "frame": model.embedding_.to_frame()}[form]
    pipeline = make_pipeline(gz.NodeVectors(vectors), LogisticRegression())
    assert cross_val_score(pipeline, NAMES[::-1], CLASSES[::-1], cv=3).mean() == 1
    noise = gz.Embedding(NAMES, np.random.default_rng(0).normal(size=(120, 8)))
    search = GridSearchCV(pipeline, {"nodevectors__embedding": [noise, model.embedding_]}, cv=2)
    assert search.fit(pd.Series(NAMES), CLASSES).best_index_ == 1
    assert clone(pipeline)[0].embedding is vectors


def test_node_vectors_serve_the_columns_of_a_table(model):
    table = pd.DataFrame({"user": NAMES[:3], "item": NAMES[-3:], "age": [1.0, 2, 3]}, index=[7, 8, 9])
    steps = [("ends", gz.NodeVectors(model), ["user", "item"]), ("one", gz.NodeVectors(model), "user")]
    frame = (
        ColumnTransformer(steps, remainder="passthrough").set_output(transform="pandas").fit_transform(table)
    )
    vectors = model.embedding_.vectors
    assert np.array_equal(frame, np.c_[vectors[:3], vectors[-3:], vectors[:3], [1, 2, 3]])
    assert frame.index.tolist() == [7, 8, 9]
    assert frame.columns[[0, 8, 16]].tolist() == ["ends__user_dim_0", "ends__item_dim_0", "one__dim_0"]


def test_node_vectors_refuse_or_zero_unknown_names_and_take_ids_that_became_floats():
    embedding = gz.Embedding([10, 20], [[1], [2]])
    assert gz.NodeVectors(embedding, unknown="zero").transform(np.array([20.0, 30, np.nan])).tolist() == [
        [2],
        [0],
        [0],
    ]
    with pytest.raises(gz.InputError, match="no vector for '30', in row 1"):
        gz.NodeVectors(embedding).transform([10, 30])
    with pytest.raises(gz.InputError, match="not fitted"):
        gz.NodeVectors(gz.GraphZoom()).transform([10])
