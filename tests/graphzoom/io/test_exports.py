"""What spreadsheets, warehouses and graph tools export, and the direction that it has."""

import json
import sqlite3

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
import scipy.io
import scipy.sparse as sp
import torch
from torch_geometric.data import Data

import graphzoom as gz

pytestmark = pytest.mark.filterwarnings("ignore::graphzoom.GraphZoomWarning")
FLOWS = pd.DataFrame({"source": [*"abb"], "target": [*"bac"], "weight": [100.0, 60, 1], "day": [1, 1, 2]})
ARCS = [[0, 100, 0], [60, 0, 1], [0, 0, 0]]
NETWORK = nx.from_pandas_edgelist(FLOWS, edge_attr="weight", create_using=nx.DiGraph)


def parts(folder):
    for at in (0, 1):
        FLOWS[FLOWS.day == at + 1].to_csv(folder / f"part-{at}.csv", index=False)
    return str(folder / "part-*.csv")


def spark(folder, **options):
    pq.write_to_dataset(pa.Table.from_pandas(FLOWS, preserve_index=False), folder / "edges", **options)
    (folder / "edges" / "_SUCCESS").touch()
    return folder / "edges"


def written(name, write):
    return lambda folder: (write(folder / name), folder / name)[1]


SOURCES = {
    "csv": written("e.csv", lambda path: FLOWS.to_csv(path, index=False)),
    "pattern": parts,
    "folder of parts": lambda folder: (parts(folder), folder)[1],
    "list": lambda folder: (parts(folder), sorted(folder.iterdir()))[1],
    "parquet folder": spark,
    "partitioned": lambda folder: spark(folder, partition_cols=["day"]),
    "json lines": written("e.jsonl", lambda path: FLOWS.to_json(path, orient="records", lines=True)),
    "json rows": written("e.json", lambda path: FLOWS.to_json(path, orient="records")),
    "xlsx": written("e.xlsx", lambda path: FLOWS.to_excel(path, index=False, startrow=2, startcol=1)),
    "sep line": written(
        "e.csv", lambda path: path.write_text("sep=;\n" + FLOWS.to_csv(sep=";", index=False, decimal=","))
    ),
    "currency": written(
        "e.csv", lambda path: FLOWS.assign(weight=FLOWS.weight.map("${:,.2f}".format)).to_csv(path)
    ),
    "matrix": written("e.csv", lambda path: nx.to_pandas_adjacency(NETWORK)[[*"cab"]].to_csv(path)),
    "graphml": written("e.graphml", lambda path: nx.write_graphml(NETWORK, path)),
    "gexf": written("e.gexf", lambda path: nx.write_gexf(NETWORK, path)),
    "gml": written("e.gml", lambda path: nx.write_gml(NETWORK, path)),
    "pajek": written("e.net", lambda path: nx.write_pajek(NETWORK, path)),
    "node-link": written(
        "e.json", lambda path: path.write_text(json.dumps(nx.node_link_data(NETWORK, edges="links")))
    ),
    "matlab": written("e.mat", lambda path: scipy.io.savemat(path, {"A": sp.csc_array(ARCS, dtype=float)})),
    "mtx": written("e.mtx", lambda path: scipy.io.mmwrite(path, sp.coo_array(ARCS))),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_every_export_keeps_both_directions_of_a_flow(kind, tmp_path):
    path = SOURCES[kind](tmp_path)
    graph = gz.read_graph(path)
    assert graph.arcs.toarray().tolist() == ARCS and graph.adjacency[1, 0] == 100
    assert gz.read_graph(path, directed=False).arcs is None


@pytest.mark.parametrize(
    "data",
    [
        FLOWS,
        NETWORK,
        pl.from_pandas(FLOWS).lazy(),
        ds.dataset(pa.Table.from_pandas(FLOWS)),
        {"early": FLOWS[:2], "late": FLOWS[2:]},
        Data(adj_t=torch.tensor(ARCS).T.float().to_sparse(), num_nodes=3),
        Data(
            edge_index=torch.tensor([[0, 1, 1], [1, 0, 2]]),
            edge_attr=torch.tensor([100.0, 60, 1]),
            num_nodes=3,
        ),
    ],
)
def test_data_in_memory_keeps_both_directions_of_a_flow(data):
    assert gz.as_graph(data).arcs.toarray().tolist() == ARCS


def test_saved_and_stored_graphs_keep_their_arcs(tmp_path):
    gz.GraphZoom(4).fit(FLOWS).save(tmp_path / "model.npz")
    gz.coarsen(FLOWS).save(tmp_path / "levels.npz")
    loaded = (
        gz.GraphZoom.load(tmp_path / "model.npz").graph_,
        gz.Hierarchy.load(tmp_path / "levels.npz").finest,
    )
    for graph in (*loaded, gz.store_graph(FLOWS, tmp_path / "stored")):
        assert graph.arcs.toarray().tolist() == ARCS


@pytest.mark.parametrize(
    ("text", "options", "n_arcs"),
    [
        ("source,target\na,b\nb,c\nd,c\n", {}, None),
        ("source,target\na,b\nb,c\nd,c\n", {"directed": True}, 3),
        ("source,target\na,b\nb,a\nb,c\nc,b\n", {}, None),
        ("cited,citing\nb,a\nc,b\n", {}, 2),
        ("Source,Target,Type\na,b,Directed\nb,c,Directed\n", {}, 2),
        ("# Directed graph: x.txt\na b\nb c\n", {}, 2),
    ],
)
def test_a_list_is_directed_only_with_evidence(file, text, options, n_arcs):
    graph = gz.read_graph(file(text), **options)
    assert (
        graph.arcs is None
        if n_arcs is None
        else graph.arcs.nnz == n_arcs and graph.arcs[graph.index("a"), graph.index("b")]
    )


def test_an_edge_array_in_any_order_is_its_adjacency():
    graph = gz.as_graph([(2, 3), (0, 1)], np.array([0, 0, 1, 1]))
    assert graph.nodes.tolist() == [0, 1, 2, 3] and graph.features.ravel().tolist() == [0, 0, 1, 1]
    matrix = sp.triu(sp.random_array((50, 50), density=0.3, rng=0) > 0, 1)
    edges = np.random.default_rng(0).permutation(np.transpose(matrix.nonzero()))
    for data in (edges, nx.Graph(edges.tolist())):
        assert (gz.as_graph(data).adjacency != matrix + matrix.T).nnz == 0


def test_ids_from_a_node_table_take_their_places_in_the_order():
    graph = gz.as_graph(
        [(30, 5), (5, 10)], pd.DataFrame({"id": [7, 30, 100, 5, 10], "x": [7, 30, 100, 5, 10]})
    )
    assert graph.nodes.tolist() == graph.features.ravel().tolist() == [5, 7, 10, 30, 100]
    assert np.transpose(sp.triu(graph.adjacency).nonzero()).tolist() == [[0, 2], [0, 3]]


def test_an_id_that_only_a_table_has_may_clash_with_one_of_another_type():
    edges = pd.DataFrame({"user_id": [1, 2], "item_id": [10, 11]})
    graph = gz.as_graph(edges, pd.DataFrame({"itemId": [10, 11, 1], "price": [5, 6, 7]}), bipartite=True)
    assert graph.features[graph.find(["item_id:1", "user_id:1", "item_id:10"]), 0].tolist() == [7, 0, 5]


def test_edges_within_one_type_join_the_type_that_their_ids_have():
    bought = pd.DataFrame({"user_id": ["u1", "u2"], "item_id": ["i1", "i1"]})
    graph = gz.as_graph(
        {"bought": bought, "follows": pd.DataFrame({"follower": ["u1"], "followee": ["u2"]})}, bipartite=True
    )
    assert graph.node_types.tolist() == ["user_id", "item_id", "user_id"] and list(graph.relations) == [
        "bought",
        "follows",
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_the_encoding_is_settled_for_each_file(tmp_path, encoding):
    rows = "".join(f"n{at},n{at + 1}\n" for at in range(40_000))  # the first accent comes late
    (tmp_path / "e.csv").write_text(f"source,target\n{rows}Zoë,Müller\n", encoding)
    (tmp_path / "n.csv").write_text("node,x\nZoë,1\nMüller,2\n", "cp1252" if encoding == "utf-8" else "utf-8")
    graph = gz.read_graph(tmp_path / "e.csv", tmp_path / "n.csv")
    assert graph.nodes[-2:].tolist() == ["Zoë", "Müller"] and graph.features[-2:, 0].tolist() == [1, 2]


def test_another_alphabet_is_not_read_as_windows_1252(tmp_path):
    (tmp_path / "e.csv").write_text("source,target\nМосква,Киев\nКиев,Минск\n", "cp1251")
    with pytest.raises(gz.InputError, match="--encoding"):
        gz.read_graph(tmp_path / "e.csv")


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ("02/01/2024 13/01/2024 01/03/2024", None),
        ("1/2/2024 1/13/2024 3/1/2024", None),
        ("02.01.2024 11.01.2024 01.03.2024", None),
        ("2_January_2024 13-Jan-24 March_1,_2024", None),
        ("02/01/2024 11/01/2024 01/03/2024", "date-dmy"),
    ],
)
def test_local_dates_are_read_in_their_true_order(cells, kind):
    table, edges = (
        pd.DataFrame({"node": [*"abc"], "joined": [cell.replace("_", " ") for cell in cells.split()]}),
        FLOWS,
    )
    if kind:
        with pytest.raises(gz.InputError, match="joined=date-dmy"):
            gz.as_graph(edges, table)
    graph = gz.as_graph(edges, table, columns=kind and {"joined": kind})
    first, *_, last = graph.feature_encoding.quantiles[0]
    assert last - first == 59 * 86_400 and graph.features[:, 0].tolist() == [0, 0.5, 1]
    again = gz.as_graph(edges, table[2:], feature_encoding=graph.feature_encoding)
    assert again.features[2, 0] == 1


def test_a_workbook_with_several_sheets_is_asked_about(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["from", "to"])
    for row in (["source", "target"], [1, 2], [2, 3]):
        (book["March"] if "March" in book else book.create_sheet("March")).append(row)
    book.save(path := tmp_path / "e.xlsx")
    with pytest.raises(gz.InputError, match="--sheet March"):
        gz.read_graph(path)
    assert gz.read_graph(path, sheet="March").nodes.tolist() == ["1", "2", "3"]


def test_node_attributes_serve_as_features_and_labels(tmp_path):
    network = nx.path_graph(4)
    nx.set_node_attributes(network, {at: {"age": 10.0 * at, "camp": "xy"[at // 2]} for at in network})
    writers = {"graphml": nx.write_graphml, "gexf": nx.write_gexf, "gml": nx.write_gml}
    writers["json"] = lambda network, path: path.write_text(
        json.dumps(nx.node_link_data(network, edges="links"))
    )
    results = [
        (gz.as_graph(network, network, columns={"camp": "skip"}), gz.read_labels(network, column="camp"))
    ]
    for suffix, write in writers.items():
        write(network, path := tmp_path / f"g.{suffix}")
        results.append(
            (gz.read_graph(path, path, columns={"camp": "skip"}), gz.read_labels(path, column="camp"))
        )
    for graph, labels in results:
        assert graph.features.ravel().tolist() == [0, 10, 20, 30] and labels.y.tolist() == [0, 0, 1, 1]


def test_graphml_with_mixed_directions_shared_defaults_and_unnamed_keys(file):
    text = """<graphml><key id="weight" for="all" attr.type="double"><default>2</default></key>
    <graph edgedefault="undirected"><node id="a"/><node id="b"/><node id="c"/><edge source="a" target="b"/>
    <edge source="b" target="c" directed="true"><data key="weight">5</data></edge></graph></graphml>"""
    assert gz.read_graph(file(text, "g.graphml")).arcs.toarray().tolist() == [[0, 2, 0], [2, 0, 5], [0, 0, 0]]


def test_gexf_with_mixed_directions(file):
    text = """<gexf xmlns="http://gexf.net/1.3" version="1.3"><graph defaultedgetype="directed">
    <nodes><node id="a"/></nodes><edges><edge source="a" target="b" type="undirected"/>
    <edge source="b" target="c"/></edges></graph></gexf>"""
    assert gz.read_graph(file(text, "g.gexf")).arcs.toarray().tolist() == [[0, 1, 0], [1, 0, 1], [0, 0, 0]]


def test_json_links_by_position_are_not_taken_for_ids(file):
    links = [{"source": 0, "target": 1}, {"source": 1, "target": 0}]
    content = {"multigraph": False, "graph": [], "nodes": [{"id": 2}, {"id": 0}, {"id": 1}], "links": links}
    expected = [[0, 0, 1], [0, 0, 0], [1, 0, 0]]
    assert gz.read_graph(file(json.dumps(content), "g.json")).adjacency.toarray().tolist() == expected
    path = file(json.dumps(content | {"graph": {}}), "g.json")
    with pytest.raises(gz.InputError, match="--format json-positions"):
        gz.read_graph(path)
    assert gz.read_graph(path, format="json-positions").adjacency.toarray().tolist() == expected


def test_decimal_ids_are_whole_numbers(tmp_path):
    columns = {"source": pa.array([0, 2]).cast(pa.decimal128(38, 10)), "target": pa.array([2, 30])}
    pq.write_table(pa.table(columns), tmp_path / "e.parquet")
    assert gz.read_graph(tmp_path / "e.parquet").nodes.tolist() == ["0", "2", "30"]


def test_ids_that_a_spreadsheet_has_rounded_are_refused(file):
    path = file("id,target\n1.23457E+15,a\n7,a\n")
    for read in (gz.read_graph, gz.read_labels, lambda path: gz.read_graph(file("7 8\n", "e.txt"), path)):
        with pytest.raises(gz.InputError, match="rounded"):
            read(path)


def test_sparse_pyg_features_stay_sparse():
    x = torch.sparse_coo_tensor([[1], [10**8]], [2.0], (1000, 10**8 + 1), check_invariants=True)
    graph = gz.as_graph(Data(x=x, edge_index=torch.tensor([[0], [1]])))
    assert graph.features.nnz == 1 and graph.features[1, 10**8] == 2


def test_a_database_is_named_as_one(tmp_path):
    with sqlite3.connect(tmp_path / "graph.data") as database:
        database.execute("create table edges (a, b)")
    with pytest.raises(gz.InputError, match="SQLite database"):
        gz.read_graph(tmp_path / "graph.data")


@pytest.mark.parametrize(
    ("n_nodes", "n_twice", "accepted"), [(200, 1, False), (200, 3, False), (200, 40, True)]
)
def test_several_classes_per_node_need_evidence(file, n_nodes, n_twice, accepted):
    rows = [f"n{at},c{at % 3}\n" for at in range(n_nodes)] + [
        f"n{at},c{(at + 1) % 3}\n" for at in range(n_twice)
    ]
    path = file("node,class\n" + "".join(rows))
    if not accepted:
        with pytest.raises(gz.InputError, match=r"line 202.*'n0'.*--multi-label"):
            gz.read_labels(path)
    assert gz.read_labels(path, multilabel=None if accepted else True).multilabel


def test_a_name_in_another_case_or_unicode_form_joins_its_node(file):
    edges = file("source,target\nJos\xe9,bob\nbob,a\na,A\n")
    graph = gz.read_graph(edges, file("node,x\nJose\u0301,1\nBOB,2\na,3\nA,4\n", "n.csv"))
    assert graph.n_nodes == 4 and graph.features[graph.find(["Jos\xe9", "bob", "a", "A"]), 0].tolist() == [
        1,
        2,
        3,
        4,
    ]
    labels = gz.read_labels(file("node,class\nJose\u0301,x\nBOB,y\n", "l.csv")).for_nodes(graph.nodes)
    assert sorted(labels.nodes) == ["Jos\xe9", "bob"]


@pytest.mark.filterwarnings("ignore:.*look alike")
@pytest.mark.parametrize(
    ("cells", "classes"), [("red RED red blue Blue blue", "blue red"), ("AA Aa aa AA Aa aa", "AA Aa aa")]
)
def test_letter_case_makes_no_new_class_except_in_short_codes(file, cells, classes):
    rows = "".join(f"n{at},{cell}\n" for at, cell in enumerate(cells.split()))
    assert gz.read_labels(file(f"node,class\n{rows}")).classes.tolist() == classes.split()


@pytest.mark.parametrize(
    ("text", "cause"),
    [("date,source,target,amount\n", "no edges"), ("date,source,target\n2024-01-02,,b\n", "line 2.*missing")],
)
def test_a_table_without_rows_or_sources_says_so(file, text, cause):
    with pytest.raises(gz.InputError, match=cause):
        gz.read_graph(file(text))
