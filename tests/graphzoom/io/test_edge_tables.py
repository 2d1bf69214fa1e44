"""Edge tables under the headings that people use: each gives its true graph, at once or after a question."""

import json

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest

import graphzoom as gz
from graphzoom.errors import Question

_RNG, _M = np.random.default_rng(0), 200
_U, _V = np.divmod(_RNG.choice(np.flatnonzero(np.triu(np.ones((40, 40)), 1)), _M, replace=False), 40)
_U, _V = np.where(_RNG.random(_M) < 0.5, [_U, _V], [_V, _U]) + 1
_W = _RNG.integers(1, 90, _M)
_NAMES = np.array([first + last for first in "BDKLMNRST" for last in ("ara", "eno", "ilu", "omi", "ure")])
# The cells that a layout can name. U and V are the ends, and so are A and B. W weighs the edges.
CELLS = {
    "U": _U,
    "V": _V,
    "A": _NAMES[_U],
    "B": _NAMES[_V],
    "A=ip": [f"10.0.{at // 9}.{at}" for at in _U],
    "B=ip": [f"10.0.{at // 9}.{at}" for at in _V],
    "A=hex": [f"{at * 7919:X}" for at in _U],
    "B=hex": [f"{at * 7919:X}" for at in _V],
    "B=item": [f"item{at}" for at in _V],
    "V=item": _V + 500,
    "W": _W,
    "W=dollars": [f"${at * 100:,}" for at in _W],
    "W=fraction": _W / 128,
    "row": np.arange(_M),
    "key": 90_000 + _RNG.permutation(_M) * 7,
    "day": (np.datetime64("2024-01-01") + _RNG.integers(300, size=_M)).astype(str),
    "stamp": 1_700_000_000 + _RNG.integers(10**7, size=_M),
    "clock": np.sort(_RNG.integers(5000, size=_M)),
    "flag": _RNG.integers(2, size=_M),
    "truth": _RNG.random(_M) < 0.5,
    "code": _RNG.integers(11, size=_M),
    "real": _RNG.random(_M).round(4),
    "signed": _RNG.integers(-10, 10, _M),
    "word": _RNG.choice(["web", "shop", "phone"], _M),
    "same": ["human"] * _M,
    "townU": np.array(["Ulm", "Rom", "Aue", "Linz"])[_U % 4],
    "townV": np.array(["Ulm", "Rom", "Aue", "Linz"])[_V % 4],
    "ageU": 20 + _U % 17,
    "ageV": 20 + _V % 17,
}
# A header, the cells under it, and whether the table may be asked about.
LAYOUTS = [
    ("person,friend", "A B", False),
    ("gene1,gene2", "A B", False),
    ("actor,movie", "A B=item", False),
    ("userid,itemid,rating,timestamp", "U V=item W stamp", False),
    ("user_id:token,item_id:token,rating:float,timestamp:float", "U V=item W stamp", False),
    (":START_ID,:END_ID,weight:int,:TYPE", "U V W same", False),
    ("nameOrig,nameDest,amount,oldbalance,isFraud", "A B W=fraction real flag", False),
    ("id.orig_h,id.resp_h,bytes", "A=ip B=ip W", False),
    ("from,to,amount", "A B W=dollars", False),
    ("from,to,count,is_new", "A B W flag", False),
    ("from,to,count,paid", "A B W truth", False),
    ("from,to,serial", "A B row", False),
    ("source,target,source_age,target_age", "A B ageU ageV", False),
    ("winner_id,winner_name,loser_id,loser_name", "U A V B", True),
    ("species_a,species_b,gene_a,gene_b", "same same A B", False),
    ("gene1,gene2,pvalue,score", "A B real W=fraction", True),
    ("gene1,gene2,p_value", "A B real", True),
    ("wer,wen,town_from,town_to", "U V townU townV", True),
    ("from,to,balance", "U V signed", True),
    ("from,to,n,distance", "A B W real", True),
    ("id,kunde,partner", "row U V", True),
    ("date,sender,recipient,channel", "day A B word", False),
    ("ligand,receptor,seen", "A B=item day", False),
    ("bait,hit,method", "A B word", False),
    (",V1,V2,V3", "row A B W=fraction", False),
    ("ticket,customer,agent", "key U V=item", True),
    ("", "day U V", False),
    ("", "U B=item W", True),
    ("", "W U V", True),
    ("", "U W V", True),
    ("", "U V key", True),
    ("", "A=ip B=ip W", False),
    ("", "A=hex B=hex W=fraction", False),
    ("", "A B W stamp", True),
    ("", "A B stamp", False),
    ("", "U word V", False),
    ("", "U V W", False),
    ("", "U V code", True),
    ("", "U V clock", True),
    ("", "U V row", True),
    ("", "clock U V", True),
    ("", "stamp U V", True),
    ("", "key A B", True),
    ("", "day A B W", True),
    ("", "U V W stamp", True),
]


def pairs(graph):
    matrix, names = graph.adjacency.tocoo(), list(map(str, graph.nodes))
    return {frozenset((names[u], names[v])): w for u, v, w in zip(*matrix.coords, matrix.data, strict=True)}


def truth(cells):
    ends = [name for name in cells if name[0] in "ABUV"]
    ends = [CELLS[name] for name in ends if len(ends) == 2 or name[0] in "AB"]
    weights = next((name for name in cells if name[0] == "W"), None)
    scale = {"W=dollars": 100, "W=fraction": 1 / 128}.get(weights, 1)
    values = _W * scale if weights else np.ones(_M)
    return {frozenset((str(u), str(v))): w for u, v, w in zip(*ends, values, strict=True)}


def offered(read, **given):
    """All graphs that the options in the questions lead to."""
    try:
        yield read(**given)
    except Question as question:
        for options in next(iter(question.doubts.values())):
            assert not options.items() <= given.items(), f"asked again: {question}"
            yield from offered(read, **given | options)


@pytest.mark.parametrize(("header", "cells", "may_ask"), LAYOUTS, ids=lambda value: str(value))
def test_a_layout_gives_its_true_graph(tmp_path, header, cells, may_ask):
    table = pd.DataFrame({at: CELLS[name] for at, name in enumerate(cells.split())})
    table.to_csv(path := tmp_path / "e.csv", index=False, header=header.split(",") if header else False)
    graphs = offered(lambda **options: gz.read_graph(path, **options)) if may_ask else [gz.read_graph(path)]
    assert truth(cells.split()) in map(pairs, graphs)


TRIANGLE = {frozenset("ab"): 2, frozenset("bc"): 1, frozenset("ac"): 3}
_NETWORK = nx.Graph([(*sorted(ends), {"weight": weight}) for ends, weight in TRIANGLE.items()])
_LINKS = [{"source": u, "target": v, "weight": w} for u, v, w in _NETWORK.edges(data="weight")]
_CYTOSCAPE = {
    "nodes": [{"data": {"id": str(ord(name)), "name": name, "SUID": ord(name)}} for name in "abc"],
    "edges": [{"data": link | {end: str(ord(link[end])) for end in ("source", "target")}} for link in _LINKS],
}
_VIS = [{"from": link["source"], "to": link["target"], "value": link["weight"]} for link in _LINKS]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("total.csv", "from,to,amount\na,b,2\nb,c,1\na,c,3\nTotal,,6\n"),
        ("total2.csv", "from,to,amount\na,b,2\nb,c,1\na,c,3\n,Grand Total,6\n"),
        ("savetxt.txt", "# weight source target\n2 a b\n1 b c\n3 a c\n"),
        ("psql.txt", " src | dst | n\n-----+-----+---\n a | b | 2\n b | c | 1\n a | c | 3\n"),
        ("web.csv", "from,to,n\na,b\xa0,2\nb,c,1\n\xa0a,c,3\n"),
        ("calls.csv", "from,to,duration\na,b,0:00:02\nb,c,0:00:01\na,c,0:00:03\n"),
        ("r16.csv", "from,to,n\na,b,2\nb,c,1\na,c,3\n".encode("utf-16-le")),
        ("pivot.csv", "Row Labels,a,b,c,Grand Total\na,,2,3,5\nb,2,,1,3\nc,3,1,,4\nGrand Total,5,3,4,12\n"),
        ("r.txt", '"from" "to" "weight"\n"1" "a" "b" 2\n"2" "b" "c" 1\n"3" "a" "c" 3\n'),
        ("r_matrix.txt", "a b c\na 0 2 3\nb 2 0 1\nc 3 1 0\n"),
        ("corner.csv", "who,a,b,c\na,-,2,3\nb,2,-,1\nc,3,1,-\n"),
        ("amounts.csv", "wer,wen,wieviel\na,b,$2\nb,c,$1\na,c,$3\n"),
        ("accounts.csv", "from,to,amount\na,b,$2\nb,c,$1\na,c,$3\nc,a,$ -\n"),
        ("e.cyjs", json.dumps({"elements": _CYTOSCAPE})),
        ("vis.json", json.dumps({"nodes": [{"id": name} for name in "abc"], "edges": _VIS})),
        ("adjacency.json", json.dumps(nx.adjacency_data(_NETWORK))),
    ],
    ids=lambda value: value if len(value) < 15 else "",
)
def test_what_another_program_saves_needs_no_option(file, name, text):
    assert pairs(gz.read_graph(file(text, name))) == TRIANGLE


@pytest.mark.parametrize(
    "data",
    [
        _LINKS,
        list(_NETWORK.edges(data=True)),
        pd.DataFrame(_LINKS).to_records(index=False),
        pd.DataFrame(_LINKS).groupby(["source", "target"])["weight"].sum(),
        pd.DataFrame(_LINKS).set_index("source"),
        [pd.DataFrame(_LINKS[:1]), pd.DataFrame(_LINKS[1:])],
    ],
    ids=["records", "attributes", "structured", "grouped", "index", "parts"],
)
def test_rows_in_memory_need_no_option(data):
    graph = gz.as_graph(data)
    assert pairs(graph) == TRIANGLE and not graph.relations


def test_a_labelled_matrix_in_a_data_frame_is_a_matrix():
    network = nx.relabel_nodes(nx.karate_club_graph(), "n{}".format)
    assert pairs(gz.as_graph(nx.to_pandas_adjacency(network))) == pairs(gz.as_graph(network))


def test_a_pivot_table_in_memory_joins_its_rows_to_its_columns():
    table = pd.DataFrame({"user": _U, "item": _V + 500, "n": _W}).pivot(
        index="user", columns="item", values="n"
    )
    assert pairs(gz.as_graph(table)) == truth(["U", "V=item", "W"])


def test_the_number_of_a_column_does_not_count_the_index():
    table = pd.DataFrame(_LINKS, pd.Index([7, 8, 9], name="when"))
    assert pairs(gz.as_graph(table, source=1, target=2)) == TRIANGLE


def test_an_end_in_the_index_survives_parquet(tmp_path):
    pd.DataFrame({"parent": [7, 1, 1], "n": [4, 5, 6]}, pd.RangeIndex(1, 4, name="child")).to_parquet(
        path := tmp_path / "e.parquet"
    )
    assert pairs(gz.read_graph(path)) == {frozenset("17"): 4, frozenset("12"): 5, frozenset("13"): 6}


def test_columns_that_r_has_respelled_are_the_rows_of_the_matrix(file):
    graph = gz.read_graph(file('"","Ann.Lee","X12","Bo"\n"Ann Lee",0,2,0\n"12",2,0,5\n"Bo",0,5,0\n'))
    assert pairs(graph) == {frozenset(("Ann Lee", "12")): 2, frozenset(("12", "Bo")): 5}


def test_a_cross_table_with_some_shared_labels_is_asked_about(file):
    path = file(",b,c,d\na,2,3,0\nb,0,1,0\nc,0,0,0\n")
    with pytest.raises(Question, match="both a row and a column"):
        gz.read_graph(path)
    assert pairs(gz.read_graph(path, bipartite=False)) == TRIANGLE
    assert gz.read_graph(path, bipartite=True).n_nodes == 6


@pytest.mark.parametrize("corner", ["", "species"])
def test_a_table_of_counts_joins_its_rows_to_its_columns(file, corner):
    path = file(f"{corner},s1,s2,s3\nbee,3,0,1\nfly,0,12,0\n")
    graph = next(offered(lambda **options: gz.read_graph(path, **options)))
    assert pairs(graph) == {
        frozenset(("bee", "s1")): 3,
        frozenset(("bee", "s3")): 1,
        frozenset(("fly", "s2")): 12,
    }


@pytest.mark.parametrize("text", ["1,2.0\n2,100000.0\n100000,1.0\n", "1,2\n2,1e+05\n100000,1\n"])
def test_a_whole_number_in_two_spellings_is_one_node(file, text):
    graph = gz.read_graph(file(f"from,to\n{text}"))
    assert graph.nodes.tolist() == ["1", "2", "100000"] and graph.n_edges == 3


def test_a_first_line_of_counts_is_no_edge(file):
    lines = "".join(f"{u} {v}\n" for u, v in zip(_U, _V, strict=True))
    with pytest.raises(Question, match="numbers of nodes and edges"):
        gz.read_graph(path := file(f"40 {_M}\n{lines}"))
    assert pairs(gz.read_graph(path, header=True)) == truth("UV")
    weighted = lines.replace("\n", " 1\n")
    assert pairs(gz.read_graph(file(f"40 {_M}\n{weighted}"))) == truth("UV")


def test_a_word_beside_a_numbered_node_may_be_an_edge(file):
    with pytest.raises(Question, match="a header or an edge"):
        gz.read_graph(file("root 1\n1 2\n2 3\n"))


def test_a_header_of_a_sif_file_is_no_edge(file):
    assert gz.read_graph(file("source\ttype\ttarget\na\tpp\tb\n", "e.sif")).nodes.tolist() == ["a", "b"]


def test_an_option_is_for_those_edge_files_that_have_its_column(file):
    files = file("user,item,price,size\nu,i,5,1\n", "bought.csv"), file("shop,item\ns,i\n", "sells.csv")
    assert pairs(gz.read_graph(files, weight="price")) == {frozenset("ui"): 5, frozenset("si"): 1}


def test_the_headings_tell_the_sheets_of_edges_and_of_nodes(tmp_path):
    book = openpyxl.Workbook()
    for title, rows in {"People": ["id,age", "a,1", "b,2"], "Calls": ["from,to", "a,b"]}.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row.split(","))
    book.save(path := tmp_path / "e.xlsx")
    for sheet in (None, "Calls"):
        assert gz.read_graph(path, path, sheet=sheet).features.tolist() == [[1], [2]]
    with pytest.raises(Question, match="no sheet 'Visits'"):
        gz.read_graph(path, sheet="Visits")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("e.csv", "<!DOCTYPE html>\n<html lang=en>\n"),
        ("e.csv", "version https://git-lfs.github.com/spec/v1\nsize 12\n"),
        ("e.lgl", "# a\nb 1\nc 2\n"),
    ],
)
def test_a_file_that_is_no_table_is_refused(file, name, text):
    with pytest.raises(gz.InputError, match=r"not a delimited table|not supported"):
        gz.read_graph(file(text, name))


def test_a_delta_table_is_refused_for_its_deleted_rows(tmp_path):
    (tmp_path / "_delta_log").mkdir()
    pd.DataFrame(_LINKS).to_parquet(tmp_path / "part-0.parquet")
    with pytest.raises(gz.InputError, match="Delta table"):
        gz.read_graph(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "Source,Target,Type\n1,2,Undirected\n2,1,Undirected\n2,3,Undirected\n",
        "# Undirected graph\n1 2\n2 1\n2 3\n",
    ],
)
def test_a_file_that_says_it_is_undirected_stays_so(file, text):
    assert gz.read_graph(file(text)).arcs is None
