from functools import partial

import anyio
import pytest

from blackboard.model.errors import Forbidden, InvalidInput
from blackboard.model.operations.erasure import Forget
from tests.redis_servers import Redis

MARKER = "zq7xmarker9k"


def on_disk(daemon):
    files = [*daemon.folder.rglob("*"), daemon.log]
    try:
        return b"".join(file.read_bytes() for file in files if file.is_file()).lower()
    except FileNotFoundError:  # Redis has just swapped its files.
        return on_disk(daemon)


def in_redis(daemon):
    with daemon.redis() as client:
        return b"".join(key + client.dump(key) for key in client.scan_iter()).lower()


async def replay(board):
    head = (await board.summary()).seq
    events = []
    async for event in board.subscribe(after=0):
        events.append(event)
        if event.seq == head:
            break
    return events


async def everything(board):
    memories = [memory.text async for memory in board.memories(history=True)]
    return memories + [observation.value async for observation in board.observations(ended=True)]


async def test_forgotten_data_is_gone_from_reads_redis_and_disk(start_daemon):
    daemon = start_daemon()
    async with daemon.connect("ops", "a") as board:
        await board.remember(f"an early {MARKER}", key=MARKER)
        target = await board.remember(
            f"Zed {MARKER} knows Ines Okafor",
            key=MARKER,
            title=MARKER,
            entities=[MARKER],
            relations=[(MARKER, "knows", "Ines Okafor")],
            evidence=[MARKER],
            thread=MARKER,
            idempotency_key=MARKER,
        )
        other = await board.remember(
            "Lives in Ghent.", title="Ines Okafor", entities=["Ines Okafor"]
        )
        observation = await board.observe(
            MARKER, MARKER, MARKER, note=MARKER, origin=MARKER, ttl=600
        )
        assert [hit.id for hit in await board.recall(MARKER)] == [target.id, other.id]
        await board.feedback(other.id, helpful=True)
        assert MARKER in str(await replay(board))
        assert MARKER.encode() in on_disk(daemon) and MARKER.encode() in in_redis(daemon)

        erased = await board.forget(id=target.id)
        assert (erased.memories, erased.rewritten) == (2, True)
        assert (await board.forget(id=observation.id)).observations == 1

        for mode in ("auto", "text", "graph"):
            assert await board.recall(MARKER, mode=mode) == []
        assert await board.recall(MARKER, at=target.seq) == []
        assert await everything(board) == [other.text]
        events = await replay(board)
        assert [event.seq for event in events] == list(range(1, len(events) + 1))
        assert MARKER not in str(events)
        assert MARKER.encode() not in on_disk(daemon) + in_redis(daemon)


async def test_the_same_text_in_another_namespace_is_kept(team):
    for name in "ab":
        await team[name].remember("Ines Okafor lives in Ghent", key="k", entities=["Ghent"])
        await team[name].observe("ines", "city", "Ghent")
    erased = await team["a"].forget(namespace="a")
    assert (erased.memories, erased.observations) == (1, 1)
    for mode in ("text", "graph"):
        hits = await team["a"].recall("Ghent", mode=mode, kind="semantic")
        assert [hit.namespace for hit in hits] == ["b"]
    assert await everything(team["a"]) == ["Ines Okafor lives in Ghent", "Ghent"]


async def test_an_agent_forgets_only_where_it_may_write(team):
    theirs = await team["b"].remember("theirs", entities=["ann"])
    hidden = await team["b"].remember("hidden", namespace="private/b")
    await team["a"].remember("mine", entities=["Ann"])
    for filters in ({"id": theirs.id}, {"namespace": "b"}, {"source": "b"}):
        with pytest.raises(Forbidden):
            await team["a"].forget(**filters)
    assert (await team["a"].forget(id=hidden.id)).memories == 0
    assert (await team["a"].forget(subject="ann")).memories == 1
    assert await everything(team["b"]) == ["theirs", "hidden"]


async def test_filters_narrow_each_other(board, team):
    for name in "ab":
        await team[name].observe_many(
            {"subject": subject, "attribute": f"n{number}", "value": name + subject}
            for subject in "xy"
            for number in range(300)
        )
    assert (await board.forget(source="a", subject="x")).observations == 300
    assert (await board.forget(source="b")).observations == 600
    assert await everything(board) == ["ay"] * 300


async def test_a_bare_key_is_never_guessed_among_namespaces(board, team):
    for name in "ab":
        await team[name].remember(name, key="notes")
    with pytest.raises(InvalidInput, match="2 namespaces"):
        await board.forget(key="notes")
    assert (await team["a"].forget(key="notes")).memories == 1
    assert (await board.forget(key="notes")).memories == 1


async def test_an_old_version_can_be_forgotten_alone(board):
    old = await board.remember("old", key="k")
    await board.remember("new", key="k")
    assert (await board.forget(id=old.id)).memories == 1
    assert await everything(board) == ["new"]


async def test_a_resent_forget_keeps_later_writes(board):
    await board.remember("first")
    request = Forget.of(namespace=board.source, idempotency_key="k")
    first = await board._call(request)
    await board.remember("second")
    assert await board._call(request) == first
    assert await everything(board) == ["second"]


@pytest.mark.parametrize("filters", [{}, {"id": "notes"}, {"namespace": "shared"}, {"key": ""}])
async def test_forget_must_name_something_that_can_be_forgotten(board, filters):
    with pytest.raises(InvalidInput):
        await board.forget(**filters)


async def test_the_files_are_rewritten_soon_after_any_deletion(start_daemon):
    daemon = start_daemon()

    async def gone():
        with anyio.fail_after(60):
            while MARKER.encode() in on_disk(daemon):
                await anyio.sleep(0.05)

    async with daemon.connect("ops") as board:
        await board.remember(MARKER, ttl=0.01)
        await gone()
        async with board.run("job") as run:
            await run.step("read", lambda: MARKER)
            await run.finish()
        await board.delete_run("job")
        await gone()
        await board.remember(MARKER)
        await board.delete()
        await gone()
        await board.remember(MARKER, key="k")
        erased = await board.forget(key="k", wait=False)
        assert (erased.memories, erased.rewritten, await everything(board)) == (1, False, [])
    await daemon.restart()
    await gone()


async def test_an_outside_redis_is_rewritten_if_it_allows_that(start_daemon, tmp_path):
    def files():
        return b"".join(file.read_bytes() for file in tmp_path.rglob("*.aof"))

    with Redis(tmp_path) as redis:
        async with start_daemon("--redis", redis.url).connect("ops") as board:
            for number in range(10):
                await board.remember(MARKER, key=str(number))
            assert MARKER.encode() in files()
            async with anyio.create_task_group() as group:
                for number in range(10):
                    group.start_soon(partial(board.forget, key=str(number)))
            assert MARKER.encode() not in files()
            assert 0 < redis.client.info("persistence")["aof_rewrites"] < 10

            redis("ACL", "SETUSER", "default", "-bgrewriteaof")
            await board.remember(MARKER, key="k")
            erased = await board.forget(key="k")
            assert (erased.memories, erased.rewritten) == (1, False)


async def test_forgetting_a_namespace_erases_its_checkpoints(team, agent_options):
    empty_checkpoint = pytest.importorskip("langgraph.checkpoint.base").empty_checkpoint
    from blackboard.integrations.langgraph import BlackboardSaver

    thread = {"configurable": {"thread_id": "t", "checkpoint_ns": ""}}
    with BlackboardSaver(**agent_options, name="a", namespace="a/graph") as saver:
        await saver.aput(thread, empty_checkpoint(), {}, {})
        assert (await team["a"].forget(namespace="a")).blobs == 0
        assert (await team["a"].forget(namespace="a/graph")).blobs > 0
        assert await saver.aget_tuple(thread) is None


async def test_forgetting_restores_the_boards_size(board, team):
    await board.observe("other", "note", "x" * 5000)
    await board.settle()
    before = (await board.summary()).bytes
    for _ in range(10):
        await team["a"].observe("s", "note", "x", namespace="private/a")
    assert (await board.summary()).bytes > before
    await team["a"].forget(namespace="private/a", wait=False)
    assert (await board.summary()).bytes == before
