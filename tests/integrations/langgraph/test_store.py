# ruff: noqa: E402
import random

import pytest

from tests.integrations.needs import needs

needs("langgraph.store.base")

from langgraph.store.memory import InMemoryStore

from blackboard import Blobs, InvalidInput
from blackboard.integrations.langgraph import BlackboardStore
from tests.waits import eventually, listed

NAMESPACES = [
    ("u",),
    ("u", "1"),
    ("u", "10"),
    ("u", "1", "x"),
    ("u/1",),
    ("é %20", "1"),
    ("l" * 300,),
]
FILTERS = [None, {"n": 2}, {"n": {"$gte": 1, "$lt": 3}}, {"in": {"k": [1]}}, {"n": {"$ne": 0}}]


@pytest.fixture
def store(agent_options):
    with BlackboardStore(**agent_options, name="graph") as store:
        yield store


async def test_it_answers_as_langgraphs_own_store_does(store):
    def contents(items):
        return sorted((item.namespace, item.key, item.value["n"]) for item in items if item)

    rng, peer, kept = random.Random(3), InMemoryStore(), set()
    for _ in range(60):
        labels, key, n = rng.choice(NAMESPACES), rng.choice("ab"), rng.randrange(4)
        prefix, wanted = labels[: rng.randrange(3)], rng.choice(FILTERS)
        is_deleted = rng.random() < 0.3
        (kept.discard if is_deleted else kept.add)((labels, key))
        answers = []
        for each in (store, peer):
            if is_deleted:
                each.delete(labels, key)
            else:
                await each.aput(labels, key, {"n": n, "in": {"k": [n % 2]}})
            found = each.search(prefix, filter=wanted, limit=100)
            answers.append((contents([each.get(labels, "a")]), contents(found)))
        assert answers[0] == answers[1]
    # The peer goes on listing namespaces that have been emptied.
    peer = InMemoryStore()
    for labels, key in kept:
        peer.put(labels, key, {})
    for options in ({}, {"prefix": ("u", "*")}, {"suffix": ("1",)}, {"max_depth": 1, "offset": 1}):
        assert store.list_namespaces(**options) == peer.list_namespaces(**options)


async def test_a_value_comes_back_exactly_and_keeps_its_creation_time(store):
    value = {"big": 2**64, "sum": 0.1 + 0.2, "text": "a\0😀", "none": None, "empty": [{}, ""]}
    store.put(("u",), "k", {})
    first = store.get(("u",), "k")
    store.put(("u",), "k", value)
    second = await store.aget(("u",), "k")
    assert (first.value, second.value) == ({}, value)
    assert first.created_at == second.created_at < second.updated_at
    with pytest.raises(InvalidInput, match="JSON"):
        store.put(("u",), "k", {"x": object()})
    with pytest.raises(InvalidInput, match=r"\$like"):
        store.search(("u",), filter={"text": {"$like": "a"}})


async def test_a_query_ranks_within_its_prefix_and_its_indexed_fields(store):
    store.put(("users", "ann"), "food", {"text": "Ann is allergic to peanuts"})
    store.put(("users", "ann"), "secret", {"text": "peanuts peanuts"}, index=False)
    store.put(("users", "ann"), "city", {"text": "Oslo", "tag": "peanuts"}, index=["text"])
    store.put(("users", "bob"), "food", {"text": "Bob sells peanuts"})
    store.put(("teams",), "food", {"text": "peanuts"})
    found = store.search(("users", "ann"), query="peanuts")
    assert [(item.key, item.score is None) for item in found] == [
        ("food", False),
        ("city", True),
        ("secret", True),
    ]
    both = store.search(("users",), query="peanuts", limit=2)
    assert {(item.namespace[1], item.key) for item in both} == {("ann", "food"), ("bob", "food")}
    assert store.search(("users",), query="peanuts", limit=1, offset=1) == both[1:]


async def test_deleting_leaves_no_version_and_no_name(store, board):
    for n in range(2):
        store.put(("users", "ann"), "k", {"n": n})
    store.delete(("users", "ann"), "k")
    assert await listed(board.memories(history=True)) == []
    assert await listed(Blobs(board, "private/graph/store").keys()) == []


async def test_an_item_expires_unless_it_is_read(store, board):
    store.put(("u",), "unread", {}, ttl=0.002)
    await eventually(lambda: store.get(("u",), "unread", refresh_ttl=False) is None)
    assert store.list_namespaces() == []

    store.put(("u",), "read", {"n": 1}, ttl=0.5)
    first = store.get(("u",), "read")

    async def is_renewed():
        assert store.get(("u",), "read") == first
        return (await board.memory("read", namespace="private/graph/store/u")).version > 1

    await eventually(is_renewed)


async def test_an_open_namespace_shares_items_with_the_team(agent_options, team):
    with BlackboardStore(**agent_options, name="graph", namespace="graph") as store:
        store.put(("runbooks",), "dns", {"text": "Flush the resolver cache"})
    await eventually(lambda: team["a"].recall("resolver cache"))


async def test_filters_combine_follow_paths_and_compare_exactly(store):
    big = 1310000000000000001
    await store.aput(("f",), "a", {"user": {"tier": "gold"}, "id": big, "tags": ["x"]})
    await store.aput(("f",), "b", {"user": {"tier": "free"}, "id": big + 1, "v.1": None})
    for wanted, keys in [
        ({"$or": [{"id": big}, {"user.tier": "free"}]}, "ab"),
        ({"$and": [{"id": big}, {"user.tier": "free"}]}, ""),
        ({"$not": {"id": big}}, "b"),
        ({"user.tier": "gold"}, "a"),
        ({"user": {"tier": {"$in": ["free", "trial"]}}}, "b"),
        ({"user.tier": {"$nin": ["free"]}, "tags.0": "x"}, "a"),
        ({"id": {"$gt": big}}, "b"),
        ({"id": {"$lte": str(big)}}, "a"),
        ({"v.1": {"$exists": True}}, "b"),
        ({"absent": {"$gt": 0}}, ""),
    ]:
        found = await store.asearch(("f",), filter=wanted)
        assert "".join(sorted(item.key for item in found)) == keys, wanted


@pytest.mark.parametrize(
    "wanted", [{"$xor": []}, {"a": {"$like": "x"}}, {"$or": {}}, {"$gt": 1}, {"a": {"$gt": None}}]
)
async def test_a_mistaken_filter_is_an_error_even_in_an_empty_store(store, wanted):
    with pytest.raises(InvalidInput, match="filter"):
        await store.asearch(("f",), filter=wanted)
