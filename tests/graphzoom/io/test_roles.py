"""Whatever else a table holds, and in whatever order, the result is its true graph or a question."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import graphzoom as gz
from graphzoom.errors import Question

ENDS = [
    ("source", "target"),
    ("from_account", "to_account"),
    ("payer", "payee"),
    ("id1", "id2"),
    ("kunde", "partner"),
    ("user_id", "friend_id"),
    ("a", "b"),
]
EXTRAS = {
    "id": lambda rng, m: np.arange(m),
    "txn_id": lambda rng, m: 5000 + rng.permutation(3 * m)[:m],
    "laufnummer": lambda rng, m: np.arange(1, m + 1),
    "ref": lambda rng, m: [f"R{at:05}" for at in range(m)],
    "date": lambda rng, m: (np.datetime64("2024-01-01") + rng.integers(9, size=m)).astype(str),
    "tag": lambda rng, m: [f"{day}/03/2024" for day in rng.integers(1, 29, m)],
    "timestamp": lambda rng, m: 1_700_000_000 + rng.integers(10**6, size=m),
    "comment": lambda rng, m: [f"note {at} on this" for at in range(m)],
    "channel": lambda rng, m: rng.choice(["web", "shop", "phone"], m),
    "is_flagged": lambda rng, m: np.r_[0, 1, rng.integers(2, size=m - 2)],
}


def pairs(graph):
    matrix = graph.adjacency.tocoo()
    return {
        (str(graph.nodes[u]), str(graph.nodes[v])): w
        for u, v, w in zip(*matrix.coords, matrix.data, strict=True)
    }


@settings(max_examples=400)
@given(
    st.sampled_from(ENDS),
    st.sampled_from([None, "weight", "amount", "betrag"]),
    st.lists(st.sampled_from(list(EXTRAS)), max_size=4, unique=True),
    st.sampled_from(["{}", "n{}"]),
    st.sampled_from([8, 40, 300]),
    st.booleans(),
    st.integers(0, 99),
)
def test_an_edge_table_gives_its_true_graph_or_a_question(
    tmp_path_factory, ends, weight, extras, spelling, m, header, seed
):
    rng = np.random.default_rng(seed)
    columns = {name: [spelling.format(at) for at in rng.integers(m // 3 + 2, size=m)] for name in ends}
    columns |= {weight: rng.integers(1, 400, m) / 8 + 0.0625} if weight else {}
    truth = gz.as_graph(pd.DataFrame(columns), source=1, target=2, weight=weight or False, bipartite=False)
    # Without a header, numbers after the two ends are a weight by the documented rule.
    extras = [name for name in extras if header or len(columns) + len(extras) != 3]
    table = pd.DataFrame(columns | {name: EXTRAS[name](rng, m) for name in extras})
    order = list(rng.permutation(table.columns))
    if order.index(ends[0]) > order.index(ends[1]):
        order = order[::-1]
    table[order].to_csv(path := tmp_path_factory.mktemp("roles") / "e.csv", index=False, header=header)
    try:
        graph = gz.read_graph(path, header=header)
    except Question:
        return
    assert pairs(graph) == pairs(truth), path.read_text()[:200]


@pytest.mark.parametrize("ends", ENDS[:4])
def test_known_headings_need_no_question_beside_ids_dates_and_text(ends):
    rng = np.random.default_rng(0)
    columns = {
        name: EXTRAS[name](rng, 50) for name in ("id", "txn_id", "date", "timestamp", "comment", "channel")
    }
    columns |= {
        "amount": rng.random(50),
        ends[1]: rng.integers(9, size=50),
        ends[0]: rng.integers(9, size=50),
    }
    expected = gz.as_graph(columns, source=ends[0], target=ends[1], weight="amount")
    assert pairs(gz.as_graph(columns)) == pairs(expected)


@settings(max_examples=100)
@given(
    st.sampled_from(["node", "id", "employee_no", "wer"]),
    st.lists(st.sampled_from(list(EXTRAS)[1:]), max_size=3, unique=True),
    st.sampled_from(["{}", "n{}"]),
    st.integers(0, 99),
)
@pytest.mark.filterwarnings("ignore::graphzoom.GraphZoomWarning")
def test_a_node_table_joins_by_its_true_names_or_asks(heading, extras, spelling, seed):
    rng, names = np.random.default_rng(seed), [spelling.format(at) for at in range(30)]
    rows = rng.permutation(30)
    table = pd.DataFrame(
        {heading: np.array(names)[rows], "height": rows + 0.5}
        | {name: EXTRAS[name](rng, 30) for name in extras}
    )
    graph = gz.as_graph(list(zip(names[1:], names, strict=False)))
    try:
        joined = gz.as_graph(graph, table[rng.permutation(table.columns)])
    except Question:
        return
    heights = sp.csr_array(joined.features)[
        :, [joined.feature_encoding.feature_names.index("height")]
    ].toarray()
    assert joined.n_nodes == 30 and (np.diff(heights[joined.find(names), 0]) > 0).all()
