import json
import pickle
import runpy
import tracemalloc
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import graphzoom as gz
from classifiers import Head, Recommender
from graphzoom.io.storage.container import read_state, write_state
from graphzoom.model.matches import Matches

USERS, ITEMS, TASTES = 400, 300, 10
PROTOCOL = Path(__file__).parents[3] / "scripts" / "bench" / "protocol.py"


def purchases(seed=0, each=10):
    """Users buy mostly the items of their own taste, which is the id's last digit. The ids overlap."""
    rng = np.random.default_rng(seed)
    users, items = np.repeat(np.arange(USERS), each), rng.integers(ITEMS, size=USERS * each)
    items = np.where(rng.random(len(items)) < 0.9, items - items % TASTES + users % TASTES, items)
    return pd.DataFrame({"user": users, "item": items}).drop_duplicates()


def taste(name):
    return int(name[-1])


def fitting_share(matches):
    return np.mean([taste(match) == taste(name) for name in matches for match, _ in matches[name]])


@pytest.fixture(scope="module")
def shop():
    return gz.as_graph(purchases(), bipartite=True)


@pytest.fixture(scope="module")
def head(shop):
    return Recommender().fit(shop)


def test_users_get_new_items_of_their_own_taste(shop, head):
    matches = head.recommend(k=5, query_type="user")
    table = matches.to_frame()
    assert isinstance(matches, Matches) and len(table) == 5 * USERS and fitting_share(matches) > 0.95
    assert list(table) == ["node", "rank", "match", "score", "node_id", "node_type", "match_id", "match_type"]
    assert set(table.node_type) == {"user"} and set(table.match_type) == {"item"}
    assert (table.match == "item:" + table.match_id).all()
    assert not shop.adjacency[shop.find(table.node), shop.find(table.match)].any()
    assert (np.diff(matches.scores) <= 0).all() and 0 < matches.scores.min() < matches.scores.max() < 1
    assert head.recalls_["network"] > 3 * head.recalls_["popularity"] > 0


def test_one_node_some_nodes_and_pairs_get_the_scores_of_the_whole_run(head):
    everyone = head.recommend(k=5)
    assert head.recommend("user:7", 5) == everyone["user:7"] == head.recommend(7, 5, query_type="user")
    some = head.recommend(["item:3", "user:7", "item:3"], 3)
    assert list(some) == ["item:3", "user:7"] and some["item:3"] == everyone["item:3"][:3]
    table = everyone.to_frame().sample(frac=1, random_state=0)
    assert np.allclose(head.score_pairs(table[["node", "match"]]), table.score)
    own = table[table.node_type == "user"]
    plain = own[["match_id", "node_id"]].set_axis(["item", "user"], axis=1)
    assert np.allclose(head.score_pairs(plain[["user", "item"]]), own.score)
    assert np.allclose(head.score_pairs(zip(plain.user, plain.item, strict=True)), own.score)
    assert head.score_pairs([("user:1", "user:11"), ("user:1", "user:1")]).tolist() == [0, 0]
    assert head.score_pairs([]).shape == (0,) and len(head.recommend([])) == 0


def test_a_long_list_holds_every_unlinked_item_with_the_score_of_its_pair(shop, head):
    found = dict(head.recommend("user:7", 10**6))
    assert len(found) == ITEMS - shop.neighbor_counts[shop.index("user:7")]
    assert head.score_pairs([("user:7", item) for item in found]) == pytest.approx(
        list(found.values()), rel=1e-5
    )


def test_among_limits_the_suggestions(head):
    stock = ["item:1", "item:2", "item:13", "user:5"]
    matches = head.recommend(query_type="user", among=stock)
    assert set(matches.to_frame().match) == set(stock[:3])
    assert head.recommend("user:7", among="item:2") == head.recommend("user:7", among=["item:2"])
    assert not len(head.recommend(query_type="user", node_type="user").to_frame())


def test_score_is_the_recall_of_the_given_links(shop, head):
    first, *_, third = [name for name, _ in head.recommend("user:0", 3)]
    second = head.recommend("user:1", 1)[0][0]
    assert head.score(shop, [("user:0", first), ("user:0", third), ("user:1", second)], k=2) == 0.75


def test_threads_memory_and_pickling_change_no_bit_and_the_seed_does(shop, head, tmp_path):
    scores = head.recommend().scores.tobytes()
    with gz.resources("2MB", folder=tmp_path):
        assert clone(head).set_params(n_jobs=1).fit(shop).recommend().scores.tobytes() == scores
    assert pickle.loads(pickle.dumps(head)).recommend().scores.tobytes() == scores
    assert Recommender(random_state=1).fit(shop).recommend().scores.tobytes() != scores


def test_the_order_of_the_lines_changes_no_suggestion(head):
    shuffled = gz.as_graph(purchases().sample(frac=1, random_state=0), bipartite=True)
    first, second = head.recommend(), Recommender().fit(shuffled).recommend()
    assert all(first[name] == second[name] for name in first)
    assert np.array_equal(second.nodes, shuffled.nodes)
    assert shuffled.nodes[second.rows[0]].tolist() == [name for name, _ in second[shuffled.nodes[0]]]


def test_a_saved_recommender_holds_no_graph_and_serves_a_new_user(shop, head, tmp_path):
    head.save(path := tmp_path / "head.npz")
    assert path.stat().st_size < 30_000 and b"user:" not in path.read_bytes()
    assert Recommender.load(path, shop).recommend().scores.tobytes() == head.recommend().scores.tobytes()
    with pytest.raises(gz.InputError, match="holds no graph"):
        gz.load_head(path).recommend()
    with pytest.raises(gz.InputError, match="holds Recommender"):
        Head.load(path)
    grown = pd.concat([purchases(), pd.DataFrame({"user": 9994, "item": [4, 14, 24]})])
    found = Recommender.load(path).recommend(["user:9994"], graph=grown)  # read as bipartite, like the first
    assert fitting_share(found) == 1 and "item:4" not in dict(found["user:9994"])
    assert head.update(grown).recommend("user:9994") == found["user:9994"]
    with pytest.raises(gz.InputError, match="no node named 'user:9994'"):
        head.recommend("user:9994")


@pytest.mark.parametrize(
    ("record", "field", "change"),
    [
        ("walks_", "steps", lambda steps: steps + 50),
        ("walks_", "weights", lambda weights: weights[1:]),
        ("ranker_", "output", lambda output: output * np.nan),
        ("ranker_", "weights", lambda weights: weights[:, 1:]),
        ("settings_", "n_onward", lambda count: -count),
    ],
)
def test_a_damaged_recommender_is_refused_by_the_name_of_its_file(
    shop, head, tmp_path, record, field, change
):
    head.save(path := tmp_path / "head.npz")
    with read_state(path, "head") as state:
        fields = state["__recommender__"]["learned"][record]["fields"]
        fields[field] = change(fields[field])
    write_state(path, "head", state)
    with pytest.raises(gz.InputError, match=r"head\.npz"):
        Recommender.load(path, shop).recommend()


def test_an_explanation_names_links_that_exist_and_lead_to_the_match(shop, head):
    ((match, score),) = head.recommend("user:7", 1)
    reasons = head.explain(shop, "user:7", 1000, match=match).reasons
    assert sum(each["share"] for each in reasons) == pytest.approx(1) and np.isclose(
        reasons[0]["score"], score
    )
    for each in reasons:
        assert shop.adjacency[shop.index(each["source"]), shop.index(each["target"])]
        assert each["source"] == "user:7" or each["target"] == match
    assert taste(reasons[0]["source"]) == taste(reasons[0]["target"]) == 7
    explanation = head.explain(shop, "user:7", 2)
    assert explanation.reasons[:3] == reasons[:3] and len(explanation.reasons) == 6
    assert json.loads(json.dumps(explanation.to_dict()))["node"] == "user:7" and match in str(explanation)


def test_a_shared_neighbour_is_named_as_the_reason(build):
    graph = build("a-b b-c x-y", nodes="a b c x y z")
    head = Recommender().fit(graph)
    (reason,) = head.explain(graph, "a", 1).reasons
    assert [reason[key] for key in ("match", "source", "target", "share")] == ["c", "a", "b", 1]
    assert head.explain(graph, "z", 1).reasons[0]["source"] is None


def test_users_and_items_with_features_and_no_edges_are_served_and_suggested(shop):
    names = [*shop.nodes, *(f"{kind}:{9000 + at}" for kind in ("user", "item") for at in range(TASTES))]
    adjacency = shop.adjacency.copy()
    adjacency.resize(len(names), len(names))
    features = np.eye(TASTES)[list(map(taste, names))] + np.random.default_rng(0).normal(
        0, 0.1, (len(names), TASTES)
    )
    head = Recommender().fit(gz.Graph(adjacency, features, names, [name[:4] for name in names]))
    new_users, new_items = names[-2 * TASTES : -TASTES], names[-TASTES:]
    assert fitting_share(head.recommend(new_users, 5)) > 0.9
    assert fitting_share(head.recommend(k=1, query_type="user", among=new_items)) > 0.9
    assert head.recommend(k=25, query_type="user").to_frame().match.isin(new_items).sum() > USERS / 2
    with pytest.raises(gz.InputError, match="has no features"):
        head.update(shop)


def test_features_that_say_nothing_of_the_links_change_no_bit(shop, head):
    noise = np.random.default_rng(0).normal(size=(len(shop), 8))
    noisy = Recommender().fit(shop.with_features(noise))
    assert noisy.choices_["sources"] == "links"
    assert noisy.recommend().scores.tobytes() == head.recommend().scores.tobytes()
    noise[:, 0] += 3 * (shop.node_types == "item") * (np.array(list(map(taste, shop.nodes))) % 2)
    assert Recommender().fit(shop.with_features(noise)).choices_["sources"] == "links, features"


def two_tastes(column):
    """Each user buys from two tastes alike, and `column` is larger for the taste of the user's last digit."""
    rng, each = np.random.default_rng(0), 12
    users, main = np.repeat(np.arange(USERS), each), np.tile(np.arange(each) >= each // 2, USERS)
    tastes = np.where(main, users, users + rng.integers(1, TASTES, USERS)[users]) % TASTES
    items = rng.integers(ITEMS // TASTES, size=len(users)) * TASTES + tastes
    return pd.DataFrame({"user": users, "item": items, column: 1 + 4 * main + rng.random(len(users))})


def test_times_make_it_follow_the_latest_taste():
    frame = two_tastes("when")
    timed, plain = (
        Recommender().fit(gz.as_graph(frame, bipartite=True, weight=False, time=time))
        for time in ("when", None)
    )
    assert fitting_share(timed.recommend(k=3, query_type="user")) > 0.9
    assert fitting_share(plain.recommend(k=3, query_type="user")) < 0.65


def test_weights_tell_the_links_that_predict_from_those_that_do_not():
    rng, own = np.random.default_rng(0), purchases(each=6)
    noise = pd.DataFrame(
        {"user": np.repeat(np.arange(USERS), 12), "item": rng.integers(ITEMS, size=12 * USERS)}
    )
    frame = pd.concat([own.assign(rating=5), noise.assign(rating=1)]).drop_duplicates(["user", "item"])
    weighted, plain = (
        fitting_share(Recommender().fit(gz.as_graph(frame, bipartite=True, weight=weight)).recommend(k=3))
        for weight in ("rating", False)
    )
    assert weighted > 1.5 * plain


def test_on_a_directed_graph_it_learns_that_links_are_returned():
    rng = np.random.default_rng(0)
    pairs = rng.integers(500, size=(3000, 2))
    graph = gz.as_graph(np.r_[pairs, pairs[300:, ::-1]], directed=True)
    head, unreturned = Recommender().fit(graph), pairs[:300, ::-1]
    unreturned = unreturned[(graph.arcs[tuple(unreturned.T)] == 0) & (pairs[:300, 0] != pairs[:300, 1])]
    assert head.score(graph, unreturned, k=3) > 0.95
    others = head.recommend(k=3, reciprocal=False)
    assert not graph.adjacency[np.arange(len(graph)).repeat(3), others.rows.ravel()].any()
    u, v = unreturned[0].tolist()
    best = head.explain(graph, u, match=v).reasons[0]
    assert (best["source"], best["target"], best["because"]) == (v, u, "it would return the link")


@pytest.mark.parametrize("n", [200, 1500])
def test_where_only_popularity_matters_it_suggests_the_most_linked_nodes(n):
    network = nx.expected_degree_graph(3 + 4 * np.random.default_rng(0).pareto(1.8, n), 0, selfloops=False)
    head = Recommender().fit(network)
    assert head.choices_["ranking"] == "popularity"
    best = sorted((network.degree[v] for v in nx.non_neighbors(network, 0)), reverse=True)[:30]
    assert [network.degree[v] for v, _ in head.recommend(0, 30)] == best


def test_a_hub_does_not_cost_its_degree_squared(barbell):
    Recommender().fit(barbell).recommend()
    leaves = np.arange(1, 10_001)
    graph = gz.as_graph(np.c_[0 * leaves, leaves])
    tracemalloc.start()
    matches = Recommender().fit(graph).recommend(k=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert matches[0] == [] and (matches.rows[1:] > 0).all() and peak < 4 * len(leaves) ** 2


@settings(max_examples=20)
@given(
    st.integers(2, 25),
    st.floats(0.02, 1),
    st.integers(1, 30),
    st.booleans(),
    st.booleans(),
    st.integers(0, 99),
)
def test_any_graph_gets_distinct_unlinked_suggestions_until_they_run_out(
    n, density, k, directed, features, seed
):
    rng = np.random.default_rng(seed)
    links = (rng.random((n, n)) < density) * rng.integers(1, 3, (n, n)) * (1 - np.eye(n))
    links = links if directed else np.maximum(links, links.T)
    assume(links.any())
    graph = gz.Graph(links, rng.integers(2, size=(n, 2)) if features else None)
    matches = Recommender().fit(graph).recommend(k=k)
    for u in range(n):
        found, unlinked = dict(matches[u]), set(np.flatnonzero(links[u] == 0).tolist()) - {u}
        assert set(found) <= unlinked and len(matches[u]) == len(found) == min(k, len(unlinked))
        assert all(0 <= score <= 1 for score in found.values())


def test_the_missing_edge_of_a_clique_is_suggested_first(barbell):
    adjacency = barbell.adjacency.tolil()
    adjacency[2, 3] = adjacency[3, 2] = 0
    assert Recommender().fit(gz.Graph(adjacency, nodes=barbell.nodes)).recommend("l2", 1)[0][0] == "l3"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda head: head.recommend(k=0), "k must be"),
        (lambda head: head.recommend("nobody"), "no node named 'nobody'"),
        (lambda head: head.recommend(["item:1"], query_type="user"), "'item:1' is not of the type"),
        (lambda head: head.recommend(node_type="shop"), "'item', 'user'"),
        (lambda head: head.score_pairs([("user:1", "item:1", 5)]), "two node names"),
        (lambda head: head.score_pairs([("user:1", "item:x")]), "no node named 'item:x'"),
        (lambda head: head.update(nx.path_graph(4)), "node types"),
        (lambda head: head.update(gz.as_graph(purchases(), bipartite=True, directed=True)), "is directed"),
        (lambda head: clone(head).fit(sp.csr_array((3, 3))), "no edges"),
    ],
)
def test_mistakes_are_refused_with_the_cause(head, call, message):
    with pytest.raises(gz.InputError, match=message):
        call(head)


def test_an_unfitted_recommender_says_so():
    with pytest.raises(NotFittedError):
        Recommender().recommend()


def test_it_beats_the_published_filter_on_citeulike_and_resource_allocation_on_cora(public):
    protocol = runpy.run_path(str(PROTOCOL))
    train, test = protocol["load_interactions"](public / "data" / "citeulike_a.npz")
    graph = gz.Graph(sp.block_array([[None, train], [train.T, None]]))  # it is not told the types
    best = Recommender().fit(graph).recommend(range(train.shape[0]), 20).rows - train.shape[0]
    assert (best >= 0).mean() > 0.999 and protocol["recall_at"](best.clip(0), test) > 30.4
    train, rows, wanted = protocol["link_queries"](protocol["load"](public / "data" / "cora.npz")[0])
    assert protocol["recall_at"](Recommender().fit(train).recommend(rows, 20).rows, wanted) > 60
