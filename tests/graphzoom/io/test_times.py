import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphzoom as gz


def ranks(graph):
    entries = graph.time_ranks.tocoo()
    return dict(
        zip(
            zip(*graph.nodes[np.array(entries.coords)].tolist(), strict=True),
            entries.data.tolist(),
            strict=True,
        )
    )


def in_order(times):
    distinct = sorted(set(times.values()))
    return {pair: distinct.index(time) for pair, time in times.items()}


@given(
    st.lists(
        st.tuples(st.integers(0, 5), st.integers(0, 5), st.integers(0, 2), st.integers(-3, 9)), min_size=1
    ),
    st.booleans(),
)
def test_an_edge_has_the_rank_of_its_first_line(lines, directed):
    frame = pd.DataFrame(lines, columns=["source", "target", "weight", "when"])
    graph, first = gz.as_graph(frame, time="when", directed=directed), {}
    for u, v, weight, time in sorted(lines, key=lambda line: line[3]):
        for pair in [(u, v), (v, u)][: 2 - directed] if weight and u != v else ():
            first.setdefault(pair, time)
    assert in_order(ranks(graph)) == in_order(first) and min(ranks(graph).values(), default=1) >= 1
    undirected = gz.as_graph(frame, time="when", directed=False)
    assert in_order(ranks(graph.with_direction(False))) == in_order(ranks(undirected))
    times = {(frozenset(line[:2]), line[3]) for line in lines if line[2] and line[0] != line[1]}
    for each in (undirected, graph.with_direction(False)):
        assert each.parts.edges.recurring == (len(times) > undirected.n_edges)


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-02-01", "2023-12-31", "2024-02-01T00:30:00"),
        ("01/02/2024", "31/12/2023", "02/02/2024"),
        ("1706745600", "999999999", "1706745600.5"),
    ],
)
def test_dates_and_numbers_are_ordered_as_times_and_are_no_weights(tmp_path, cells):
    lines = [f"{pair},{cell}" for pair, cell in zip(("a,b", "b,c", "c,d"), cells, strict=True)]
    (path := tmp_path / "edges.csv").write_text("\n".join(["source,target,at", *lines]))
    graph = gz.read_graph(path, time="at")
    assert [ranks(graph)[pair] for pair in [("a", "b"), ("b", "c"), ("c", "d")]] == [2, 1, 3]
    assert graph.adjacency.max() == 1 and "times from column 'at'" in str(graph)
    assert ranks(gz.store_graph(graph, tmp_path / "stored")) == ranks(graph)
    assert ranks(graph.subgraph(np.array([3, 2]))) == {("c", "d"): 3, ("d", "c"): 3}


def test_typed_times_and_files_in_pieces_give_the_same_ranks(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(900, size=(5000, 2)).astype(str), columns=["source", "target"])
    days = pd.to_datetime(np.sort(rng.integers(40, size=5000)), unit="D", utc=True)
    frame.assign(day=days).to_parquet(tmp_path / "edges.parquet")
    frame.assign(day=days.strftime("%d/%m/%Y")).to_csv(tmp_path / "edges.csv", index=False)
    expected = ranks(gz.as_graph(frame.assign(day=days.day_of_year), time="day"))
    assert ranks(gz.read_graph(tmp_path / "edges.parquet", time="day")) == expected
    with gz.resources("1MB", folder=tmp_path):  # the first pieces do not show that the day comes first
        assert ranks(gz.read_graph(tmp_path / "edges.csv", time="day")) == expected


@pytest.mark.parametrize(
    ("cells", "time", "message"),
    [
        (("2024-01-01", ""), "at", "line 3: the time in column 'at' is missing"),
        (("2024-01-01", "2024-13-45"), "at", "line 3.*not a date"),
        (("5", "soon"), "at", "line 3.*column of dates"),
        (("01/02/2024", "03/04/2024"), "at", "could be swapped"),
        (("1", "2"), "when", "no column 'when'"),
    ],
)
def test_bad_times_are_refused_with_the_place(tmp_path, cells, time, message):
    (path := tmp_path / "edges.csv").write_text("source,target,at\na,b,{}\nb,c,{}\n".format(*cells))
    with pytest.raises(gz.InputError, match=message):
        gz.read_graph(path, time=time)


def test_a_matrix_has_no_column_of_times(barbell):
    with pytest.raises(gz.InputError, match="edge tables"):
        gz.as_graph(barbell.adjacency, time="at")
