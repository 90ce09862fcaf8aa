from datetime import UTC, datetime

import anyio
import pytest

from blackboard.model.errors import (
    Forbidden,
    InvalidInput,
    NotFound,
    SetupError,
    VersionMismatch,
)

SECRET = "ghp_" + "a1B2c3D4e5" * 4


async def texts(listing):
    return [memory.text async for memory in listing]


async def recalled(board, query, **options):
    return [hit.text for hit in await board.recall(query, **options)]


async def test_a_memory_comes_back_exactly_by_every_path(team):
    evidence = [2**64, 0.1 + 0.2, [], {}, None, "\0😀"]
    when = datetime(2024, 5, 1, tzinfo=UTC)
    stored = await team["a"].remember(
        "Drain\0 the pool 😀\n",
        title="Restart",
        kind="procedural",
        key="restart",
        entities=["pool"],
        relations=[("checkout", "uses", "pool")],
        evidence=evidence,
        observed_at=when,
    )
    assert (stored.source, stored.namespace, stored.version, stored.observed_at) == (
        "a",
        "a",
        1,
        when,
    )
    assert await team["b"].memory("restart", namespace="a") == stored
    assert [memory async for memory in team["b"].memories(kind="procedural")] == [stored]
    (hit,) = await team["b"].recall("drain")
    assert (hit.id, hit.key, hit.source, hit.evidence) == (stored.id, "restart", "a", evidence)
    event = await anext(team["b"].subscribe("memory.added", after=0))
    assert (event.id, event.text, event.evidence) == (stored.id, "Drain\0 the pool 😀\n", evidence)


async def test_the_same_key_replaces_and_history_keeps_the_old(team):
    a = team["a"]
    old = await a.remember("the port is 80", key="port")
    new = await a.remember("the port is 443", key="port")
    assert new.version == 2
    assert await recalled(a, "port") == await texts(a.memories()) == [new.text]
    assert await recalled(a, "port", at=old.seq) == await recalled(a, "port", at=old.time)
    assert (
        await recalled(a, "port", at=old.seq) == await texts(a.memories(at=old.seq)) == [old.text]
    )
    assert await a.memory("port", at=old.seq) == old
    history = [(m.id, m.replaced_by) async for m in a.memories(key="port", history=True)]
    assert history == [(old.id, new.id), (new.id, None)]
    assert await team["b"].memory("port") is None


async def test_one_of_several_concurrent_writers_with_if_version_wins(team):
    outcomes = []

    async def write(number):
        try:
            outcomes.append((await team["a"].remember(str(number), key="k", if_version=0)).version)
        except VersionMismatch as error:
            outcomes.append(f"at {error.details['version']}")

    async with anyio.create_task_group() as tasks:
        for number in range(10):
            tasks.start_soon(write, number)
    assert sorted(outcomes, key=str) == [1] + ["at 1"] * 9


async def test_a_resent_write_is_one_memory(team):
    first = await team["a"].remember("once", idempotency_key="k")
    assert await team["a"].remember("once", idempotency_key="k") == first
    assert await texts(team["a"].memories()) == ["once"]


async def test_a_bulk_write_is_recalled_at_once_and_listed_in_order(team):
    rows = [{"text": f"note n{number}", "key": f"k{number % 450}"} for number in range(500)]
    assert len(await team["a"].remember_many(iter(rows))) == 500
    assert await recalled(team["a"], "n499") == ["note n499"]
    for filters in ({}, {"namespace": "a"}):
        assert await texts(team["a"].memories(**filters)) == [row["text"] for row in rows[50:]]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"text": " "}, "text must not be empty"),
        ({"text": "x", "kind": "dream"}, "kind"),
        ({"text": "x", "relations": ["a b c"]}, "three texts"),
        ({"text": "x", "if_version": 1}, "no key"),
        ({"text": "x" * 2**21}, "value_bytes"),
        ({"text": f"use {SECRET}"}, "text seems to hold a credential"),
        ({"text": "x", "evidence": [{"password": "hunter22"}]}, "evidence seems to hold"),
    ],
    ids=lambda given: str(given)[:30],
)
async def test_bad_input_is_named_and_writes_nothing(team, bad, message):
    with pytest.raises(InvalidInput, match=message) as alone:
        await team["a"].remember(**bad)
    with pytest.raises(InvalidInput, match=rf"memories\[300\].*{message}"):
        await team["a"].remember_many([{"text": "fine"}] * 300 + [bad])
    assert SECRET not in alone.value.message
    assert await texts(team["a"].memories()) == []


async def test_a_private_namespace_may_hold_a_credential(team):
    await team["a"].remember(SECRET, namespace="private/a", key="k")
    assert (await team["a"].memory("k", namespace="private/a")).text == SECRET


async def test_an_agent_remembers_only_in_its_own_namespaces(team):
    for namespace in ("b", "shared", "private/b"):
        with pytest.raises(Forbidden):
            await team["a"].remember("x", namespace=namespace)


async def test_an_unreadable_memory_is_in_no_hit_and_no_path(team):
    a, b = team["a"], team["b"]
    await a.remember("Directed by Ines Okafor.", title="Salt Harbour")
    link = await a.remember(
        "Trained at Velden Academy.", title="Ines Okafor", namespace="private/a"
    )
    await a.remember("Opened in 1911.", title="Velden Academy")
    query = "How old is the school of the director of Salt Harbour?"
    last = (await a.recall(query))[-1]
    assert [(hop.title, hop.entity) for hop in last.path] == [
        ("Salt Harbour", "Ines Okafor"),
        ("Ines Okafor", "Velden Academy"),
    ]
    assert await recalled(b, query) == ["Directed by Ines Okafor."]
    assert link.id not in str(await b.recall(link.text, k=100))
    assert link.text not in await texts(b.memories())
    assert (await b.memory_status()).memories == 2
    with pytest.raises(NotFound):
        await b.feedback(link.id, helpful=True)
    for read in (b.recall("x", namespace="private/a"), b.memory("k", namespace="private/a")):
        with pytest.raises(Forbidden):
            await read


async def test_filters_by_kind_and_namespace_are_exact(team):
    a = team["a"]
    await a.remember("cache one", namespace="a/x", kind="episodic")
    await a.remember("cache two", namespace="a/*")
    assert await recalled(a, "cache", kind="episodic") == ["cache one"]
    assert await recalled(a, "cache", namespace="a/*") == ["cache two"]


async def test_a_memory_is_erased_when_its_ttl_runs_out(team):
    a = team["a"]
    await a.remember("first draft", key="k")
    short_lived = await a.remember("second draft", key="k", ttl=0.05)
    assert (await anext(a.subscribe("memory.expired", after=0))).id == short_lived.id
    assert await recalled(a, "draft") == await texts(a.memories(history=True)) == []
    assert (await a.remember("anew", key="k", if_version=0)).version == 1


async def test_feedback_reranks_a_hit_for_the_query_that_returned_it(team):
    a = team["a"]
    await a.remember_many([{"text": "restart the cache"}, {"text": "restart the cache slowly"}])
    first, second = await a.recall("restart cache")
    await a.feedback(first.id, helpful=False)
    assert await recalled(a, "how to restart the cache") == [second.text, first.text]
    assert await recalled(a, "cache size limits") == [first.text, second.text]
    await a.feedback(first.id, helpful=True, query="restart cache")
    assert await recalled(a, "restart cache") == [first.text, second.text]
    assert (await a.improve()).votes == 1


async def test_improve_merges_duplicates_and_keeps_their_evidence(team):
    a = team["a"]
    stored = await a.remember("Ledger Service is slow", evidence=["one"])
    await a.remember("ledger service  is slow", evidence=["two"])
    await a.remember("Ledger Service is not slow")
    await team["b"].remember("Ledger Service is slow")
    improved = await a.improve()
    assert (improved.folded, improved.linked) == (1, 1)
    assert (await a.improve()).folded == 0
    hits = {hit.id: hit for hit in await a.recall("ledger", namespace="a")}
    assert (len(hits), hits[stored.id].evidence) == (2, ["one", "two"])
    assert (await a.forget(id=stored.id)).memories == 2


async def test_without_a_model_the_status_says_so(board):
    status = await board.memory_status()
    assert (status.model, "text and graph" in status.note) == (None, True)
    with pytest.raises(SetupError, match="needs an embedding model"):
        await board.recall("anything", mode="vector")


async def test_a_deleted_board_recalls_nothing_of_its_past(board):
    await board.remember("old life")
    assert await recalled(board, "life") == ["old life"]
    await board.delete()
    await board.remember("new start")
    assert (await recalled(board, "life"), await recalled(board, "start")) == ([], ["new start"])
