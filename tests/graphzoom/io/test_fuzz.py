"""Whatever a file holds, the readers return a result or raise InputError."""

import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphzoom as gz
from graphzoom.data.labels import Labels

SAMPLES = {
    "edges.csv": 'source,target,weight,type\na,b,2,x\nb,"c, d",0.5,y\n1,a,3,x\n',
    "out.konect": "% bip positive\n1 2 3 9\n2 3 4 9\n# note\n3 1 1 9\n",
    "nodes.csv": ",user_id,age,town,bio,joined\n0,a,3,x,one two,2020-01-31\n1,b,,y,two six,2021-02-01\n",
    "numbers.csv": "id;p;q\na;1,5;2\nb;1.200,5;\n1;3;4\n",
    "labels.tsv": "node\tclass\tsplit\na\tx\ttrain\nb\ty\ttest\n1\t\tval\n",
    "g.graph": "3 2 011\n9 2 2\n9 1 2 3 0.5\n9 2 0.5\n",
    "g.net": '*Vertices 3\n1 "a"\n2 b\n*Arcs\n1 2 2\n*Edges\n2 3\n',
    "g.adjlist": "a b c\nb a\n1\n",
    "g.json": '{"nodes": [{"id": "a"}, {"id": 1}], "links": [{"source": "a", "target": 1, "weight": 2}]}',
    "rows.json": '{"a": [1, 2], "b": [0], "1": []}',
}
PIECES = [*'\n\r\t ,;|"#%-.01[]{}é−', "", "NA", "1e999", "9" * 20, "node", "label", "total", "null", "\n\n"]
edits = st.lists(st.tuples(st.integers(0, 99), st.integers(0, 9), st.sampled_from(PIECES)), max_size=4)


def edited(text, changes):
    for at, length, piece in changes:
        at %= len(text) + 1
        text = text[:at] + piece + text[at + length // 3 * length :]
    return text


def read_in_every_role(path):
    edges, labels = path.with_name("plain.txt"), Labels(["a", "b", "1"], [0, 1, 0])
    edges.write_text("a b\nb 1\n")
    with contextlib.suppress(gz.InputError):
        graph = gz.read_graph(path)
        assert (graph.adjacency != graph.adjacency.T).nnz == 0
    with contextlib.suppress(gz.InputError):
        graph = gz.read_graph(edges, path, labels=labels)
        if graph.feature_encoding is not None:
            assert np.isfinite(graph.features.sum())
            gz.read_graph(edges, path, feature_encoding=graph.feature_encoding)
    with contextlib.suppress(gz.InputError):
        gz.read_labels(path)


@pytest.mark.filterwarnings("ignore::graphzoom.errors.GraphZoomWarning")
@pytest.mark.parametrize("name", SAMPLES)
@given(edits)
def test_a_damaged_file_is_read_or_refused_without_a_crash(tmp_path_factory, name, changes):
    path = tmp_path_factory.mktemp("damaged") / name
    path.write_bytes(edited(SAMPLES[name], changes).encode())
    read_in_every_role(path)
