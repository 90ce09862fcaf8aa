"""An export reads the board as it was, without a copy of it."""

from base64 import b64decode

import pytest

from blackboard import LeaseLost
from blackboard.client.calls.blobs import Blobs
from blackboard.model.operations.archives import BeginExport, EndTransfer, ExportRows
from namespaces.redis.keys import board_prefix


async def exported(board, part):
    rows, page = {}, None
    while True:
        found = await board._call(ExportRows(transfer="underway", part=part, page=page))
        rows.update((b64decode(field), b64decode(value)) for field, value in found.items)
        if (page := found.next) is None:
            return rows


async def work(board, team, turn):
    rows = [{"subject": f"s{n}", "attribute": "v", "value": turn} for n in range(200)]
    for name in "ab":
        await team[name].observe_many(rows)
    await team["a"].remember(f"Turn {turn}", key="turn")
    await Blobs(team["a"], "a").put({"file": b"%d" % turn})
    async with team["a"].run(f"run-{turn}") as run:
        await run.step("one", lambda: turn)
        await run.finish()
    if turn:
        await board.delete_run(f"run-{turn - 1}")
    await board.settle()


async def test_an_export_has_every_key_as_it_was_whatever_changes(server, board, team):
    await work(board, team, 0)
    prefix = board_prefix(board.name)
    with server.redis() as client:
        parts = (await board._call(BeginExport(transfer="underway"))).parts
        before = {part.name: await exported(board, part.name) for part in parts}
        assert {part.name: part.rows for part in parts} == {k: len(v) for k, v in before.items()}
        assert before["observations"] == client.hgetall(prefix + "observations")
        assert client.keys(prefix + "snapshot:*") == []
        assert client.memory_usage(prefix + "journal") < (await board.summary()).bytes / 20

        await work(board, team, 1)
        after = {part.name: await exported(board, part.name) for part in parts}
        assert after == before
        await board._call(EndTransfer(transfer="underway"))
        assert not client.exists(prefix + "journal")


async def test_a_forget_that_matches_nothing_leaves_an_export_running(board, team):
    await team["a"].observe("s", "v", 1)
    await board._call(BeginExport(transfer="underway"))
    await team["a"].observe("s", "v", 2)
    await board.forget(subject="nobody@example.com", wait=False)
    await board.forget(source="nobody", wait=False)
    assert len(await exported(board, "observations")) == 1


async def test_a_forget_ends_an_export_that_alone_still_has_the_data(server, board, team):
    await Blobs(team["a"], "a").put({"ann@example.com": b"hello"})
    await board._call(BeginExport(transfer="underway"))
    await Blobs(team["a"], "a").delete("ann@example.com")
    await board.forget(subject="ann@example.com", wait=False)
    with pytest.raises(LeaseLost):
        await exported(board, "blobs")
    with server.redis() as client:
        assert not client.exists(board_prefix(board.name) + "journal")
