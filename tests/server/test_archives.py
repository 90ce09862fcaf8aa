import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import anyio
import pytest

from blackboard import (
    ActionUnknown,
    Agent,
    Forbidden,
    InvalidInput,
    LeaseLost,
    Suppressed,
    UnsupportedFormat,
    WrongState,
)
from blackboard.model.operations.archives import BeginExport, ExportRows
from namespaces.redis.keys import board_prefix
from tests.waits import listed, take


async def use_every_feature(board, team, options):
    worker = Agent("worker", attempts=1, **options)
    worker.on("finding.promoted")(lambda task: 1 / 0)
    worker.on_all("ruling.made", "run.failed")(print)
    worker.every("0 0 1 1 *")(print)
    await board.set_policy("depends_on", many=True)
    async with worker.running():
        for name in "ab":
            await team[name].observe("checkout", "root_cause", "dns", confidence=0.8, ttl=3600)
            await team[name].observe("search", "root_cause", name)
            await team[name].observe("checkout", "depends_on", {"port": 2**64, "\0": "🦊"})
        await team["c"].retract((await team["c"].observe("checkout", "root_cause", "disk")).id)
        await board.make_ruling("billing", "status", "up", reason="I looked")
        await board.settle()
    await team["a"].observe("plan", "next", 1, namespace="private/a")
    await team["a"].remember("The resolver runs on Kestrel", title="Resolver", key="where")
    await team["a"].remember("The resolver runs on Osprey", title="Resolver", key="where")
    await team["a"].remember("Osprey is in the Lisbon rack", title="Osprey")
    await (await team["a"].claim("one")).done([1])
    await board.suppress("ann@example.com", reason="replied")
    async with team["a"].run("job") as run:
        await run.records.add([{"n": 1}], id=lambda item: str(item["n"]))
        await run.checkpoint(stage="send", decisions={"tone": "direct"})
        await run.action("sent", lambda key: "receipt", to="bob@example.com")
        with pytest.raises((ActionUnknown, ZeroDivisionError)):
            await run.action("doubtful", lambda key: 1 / 0)
    await board.settle()


async def every_read(board):
    listings = "observations findings conflicts sources policies tasks breakers agents claims runs"
    answers = {
        name: await listed(getattr(board, name)())
        for name in [*listings.split(), "actions", "approvals", "suppressions", "memories"]
    }
    return answers | {
        "events": await take(board.subscribe(after=0), (await board.summary()).seq),
        "past": await listed(board.findings(at=3)),
        "history": await listed(board.memories(history=True)),
        "topic": await board.topic("billing", "status"),
        "report": await board.report("job"),
        "recall": await board.recall("Where is the resolver, and what is the root cause?"),
    }


async def test_a_restored_board_reads_like_the_exported_one_and_accepts_writes(
    server, board, team, agent_options, tmp_path
):
    await use_every_feature(board, team, agent_options)
    file = tmp_path / "a board?.sqlite"
    assert (await board.export(file)).seq == (await board.summary()).seq
    assert ([path.name for path in tmp_path.iterdir()], file.stat().st_mode & 0o77) == (
        [file.name],
        0,
    )
    name = board.name + "-copy"
    async with server.connect(name) as copy, server.connect(name, "a") as agent:
        await copy.restore(file)
        await copy.release_held_work()
        expected = await every_read(board)
        assert all(expected[key] for key in expected.keys() - {"breakers", "approvals"})
        assert await every_read(copy) == expected

        await agent.observe("search", "root_cause", "b")
        assert await agent.get("search", "root_cause") == "b"

        with pytest.raises(WrongState, match="not empty"):
            await copy.restore(file)
        await copy.restore(file, replace=True)
        await copy.release_held_work()
        assert await every_read(copy) == expected
        async with agent.run("job") as run:
            assert await run.action("sent", pytest.fail, to="bob@example.com") == "receipt"
            with pytest.raises(Suppressed):
                await run.action("again", pytest.fail, to="Ann@Example.com")
        await agent.observe("search", "root_cause", "b")
        await copy.settle(tasks=False)
        assert await agent.get("search", "root_cause") == "b"
        await copy.delete()
    assert server.redis().keys(board_prefix(name) + "*") == []

    query = "Where is the resolver, and what is the root cause?"
    command = [sys.executable, "-m", "blackboard", "recall", "--file", file, "--json", query]
    found = subprocess.check_output(command, text=True).splitlines()
    assert list(map(json.loads, found)) == [
        hit.model_dump(mode="json") for hit in expected["recall"]
    ]


async def test_an_export_is_a_consistent_snapshot_while_writes_continue(server, board, tmp_path):
    rows = [{"subject": f"s{n}", "attribute": "v", "value": "x" * n} for n in range(1500)]
    await board.observe_many(rows)

    async def keep_writing():
        while True:
            await board.observe("busy", "v", 1)

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(keep_writing)
        exported = await board.export(tmp_path / "file")
        tasks.cancel_scope.cancel()
    assert (await board.summary()).seq > exported.seq
    async with server.connect(board.name + "-copy") as copy:
        await copy.restore(tmp_path / "file")
        assert await listed(copy.observations()) == await listed(
            board.observations(at=exported.seq)
        )
        assert await listed(copy.findings()) == await listed(board.findings(at=exported.seq))
        await copy.delete()


def altered(statement):
    def alter(file):
        with closing(sqlite3.connect(file)) as database, database:
            database.execute(statement)

    return alter


@pytest.mark.parametrize(
    ("damage", "error", "message"),
    [
        (lambda f: f.write_bytes(f.read_bytes()[:-1]), InvalidInput, "cut or damaged"),
        (lambda f: f.write_bytes(f.read_bytes()[:9000]), InvalidInput, "cut or damaged"),
        (
            lambda f: f.write_bytes(f.read_bytes().replace(b"marker", b"market")),
            InvalidInput,
            "damaged",
        ),
        (altered("DELETE FROM rows WHERE part = 'log'"), InvalidInput, "digest"),
        (altered("DELETE FROM manifest"), InvalidInput, "digest"),
        (altered("PRAGMA application_id = 0"), InvalidInput, "not a Blackboard export"),
        (altered("PRAGMA user_version = 2"), UnsupportedFormat, "format 2"),
        (lambda f: f.write_bytes(b""), InvalidInput, "not a Blackboard export"),
        (lambda f: f.unlink(), InvalidInput, "No such file"),
    ],
)
async def test_a_damaged_file_is_rejected_before_anything_is_written(
    server, board, tmp_path, damage, error, message
):
    await board.observe("s", "v", "marker")
    await board.export(file := tmp_path / "file")
    damage(file)
    async with server.connect(board.name + "-copy") as copy:
        with pytest.raises(error, match=message):
            await copy.restore(file)
    assert server.redis().keys(board_prefix(board.name + "-copy") + "*") == []


async def test_forget_affects_later_exports_and_cancels_one_in_progress(
    server, board, team, tmp_path
):
    memory = await team["a"].remember("The code word is xylophone-7781")
    await team["a"].observe("s", "v", "xylophone-7781")
    await board.export(tmp_path / "before")
    await board._call(BeginExport(transfer="underway"))
    await board.forget(id=memory.id)
    await board.forget(subject="s")
    with pytest.raises(LeaseLost, match="forgotten"):
        await board._call(ExportRows(transfer="underway", part="memories"))
    assert server.redis().keys(board_prefix(board.name) + "snapshot:*") == []
    await board.export(tmp_path / "after")
    assert b"xylophone" in (tmp_path / "before").read_bytes()
    assert b"xylophone" not in (tmp_path / "after").read_bytes()
    with pytest.raises(Forbidden):
        await team["a"].export(tmp_path / "stolen")
    assert not (tmp_path / "stolen").exists()


async def test_a_forgotten_address_is_suppressed_by_its_hash_alone(board, team, tmp_path):
    await board.suppress("ann@example.com", reason="ann asked us to stop")
    await board.forget(subject="ann@example.com")
    await board.export(tmp_path / "file")
    assert b"ann@" not in (content := (tmp_path / "file").read_bytes()) and b"asked" not in content
    async with team["a"].run("job") as run:
        with pytest.raises(Suppressed):
            await run.action("send", pytest.fail, to="Ann@example.com")
