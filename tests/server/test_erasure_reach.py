"""`forget` reaches every store, and keeps the hashes that prevent a repeat."""

import re
from collections.abc import AsyncIterator

import anyio
import pytest

from blackboard import ActionFailed, ActionUnknown, Agent, Blobs
from blackboard.model.errors import AlreadyDone, RunCancelled, Suppressed
from namespaces.board_store import BoardStore
from namespaces.erasure import reapply_tombstones
from namespaces.redis.client import open_redis
from namespaces.redis.keys import board_prefix
from namespaces.stores import archives
from tests.server.test_erasure import on_disk, replay

ANN, JOANN = "ann@example.com", "joann@example.com"


def traces(data, of=ANN):
    """The places where `of` occurs, but not as the end of Joann's address."""
    data = data if isinstance(data, bytes) else str(data).encode()
    pattern = b"(?<!jo)" + re.escape(of.encode()).replace(b"@", b"(?:@|%40)")
    return [data[max(m.start() - 60, 0) : m.end()] for m in re.finditer(pattern, data.lower())]


def stored(server, board):
    with server.redis() as client:
        return b"".join(
            client.dump(key) or b"" for key in client.keys(board_prefix(board.name) + "*")
        )


async def listed(items):
    return [item async for item in items] if isinstance(items, AsyncIterator) else await items


def fail_with(text):
    def fail(key):
        raise ActionFailed(text)

    return fail


async def fill(board, agent, who):
    """Writes `who` into every store, as the agent "a" and as the operator."""
    tag, upper = len(who), who.title()
    await agent.observe(upper, "plan", "trial")
    await agent.observe(f"team{tag}", "lead", {"mail": [who]})
    await agent.observe(f"team{tag}", who, 1)
    await agent.observe(f"team{tag}", "size", 3, note=f"From {who}.", evidence=[who], origin=who)
    await agent.observe_fields(f"team{tag}", "shares", {who: 1, "rest": 2})
    await agent.observe_fields(f"team{tag}", who, {"role": "lead"})
    await agent.observe_set(f"team{tag}", "members", ["bo", who], question=f"Who is with {who}?")
    await agent.abstain(f"team{tag}", "floor", note=f"Ask {who}", question=f"Where is {who}?")
    await board.label(f"team{tag}", f"shares.{who}", 1)
    await board.alias(attribute=f"parts.{who}", into=f"parts.p{tag}")
    await agent.observe(who, "secret", 1, namespace="private/a")
    await board.observe(f"team{tag}", who, 1)
    await board.observe(f"team{tag}", "lead", f"Ask {who}")
    await board.merge(f"team{tag}", "lead", [f"Ask {who}", {"mail": [who]}], into=who)
    await board.make_ruling(who, "plan", "paid", reason="checked")
    await board.make_ruling(f"team{tag}", "size", 3, reason=f"{who} counted")
    await board.ask(f"team{tag}", "budget", details={"for": who}, timeout=5)
    await agent.remember(f"{upper} prefers calls before noon.", key=f"calls{tag}")
    await agent.remember("Likes tea.", key=f"profile-{who}")
    await agent.remember("Likes jam.", namespace=f"a/users/{who}")
    await agent.remember("Met at the fair.", evidence=[{"from": who}])
    await board.feedback((await board.recall(f"{who} calls"))[0].id, helpful=True)
    await (await agent.claim(f"lead:{who}")).done({"to": who})
    await agent.claim(f"call {who}")
    await board.suppress(f"boss{tag}@example.com", reason=f"{who} asked")
    await Blobs(agent, "a").put(
        {who: b"1", f"small{tag}": f"\xd9A{who} ".encode("latin-1")}
        | {f"large{tag}": b" " * 1_500_000 + who.encode()}
    )
    await board.signal(f"job{tag}", "reply", {"from": who})
    await board.signal(f"job{tag}", "unread", who)
    async with board.run(f"job{tag}") as run:
        await run.wait("reply")
    async with agent.run(f"onboard-{who}") as run:
        await run.action("welcome", lambda key: "sent")
        await run.checkpoint(stage="greeted")
    await board.fork(f"onboard-{who}", 1, f"fork{tag}")
    async with agent.run(f"done{tag}") as run:
        await run.checkpoint(stage=who, goal=f"Win {who}", decisions={who: who})
        await run.checkpoint(decisions={who: 2}, revise={who: f"{who} said so"})
        await run.finish({"won": who}, lessons=[f"{who} answers late", "Call early"])
    with pytest.raises(ValueError, match="no luck"):
        async with agent.run(f"batch{tag}") as run:
            await run.step(f"look up {who}", lambda: "Ann Smith")
            await run.step("list", lambda: [upper])
            people = [{"id": who, "also": "A. Smith"}, {"id": 2, "cc": who}]
            await run.records.add(people, aliases="also")
            await run.records.add([{"id": 4}, {"id": 5}])
            async for record in run.records.pending("mail"):
                if record.id == "4":
                    await record.fail(f"{who} bounced")
                else:
                    await record.done(f"for {who}", result=who, evidence=[who])
            await run.action(f"mail-{who}", lambda key: {"to": who}, to=upper, once_per="board")
            with pytest.raises(ActionFailed):
                await run.action("text", fail_with(f"No number for {who}"))
            await run.handoff("failing", wait=False, lead=who, evidence=[who])
            with anyio.move_on_after(0.05):
                await run.approval(f"refund {who}?", {"to": who})
            raise ValueError(f"no luck with {who}")
    await board.suppress(who, reason="Unsubscribed")


async def read_all(board):
    await board.settle(tasks=False)
    reads = [await board.recall("calls before noon tea jam fair team plan"), await replay(board)]
    reads += [
        await listed(board.observations(ended=True)),
        await listed(board.memories(history=True)),
    ]
    for read in (board.findings, board.conflicts, board.sources, board.tasks, board.claims):
        reads.append(await listed(read()))
    for read in (board.aliases, board.actions, board.approvals, board.suppressions, board.runs):
        reads.append(await listed(read()))
    for run in await listed(board.runs()):
        for read in (board.run_summary, board.report, board.records, board.checkpoints):
            reads.append(await listed(read(run.id)))
    for finding in await listed(board.findings()):
        reads.append(await board.topic(finding.subject, finding.attribute))
        reads.append(await board.trends(finding.subject, finding.attribute))
    reads += [await board.task(task.id) for task in await listed(board.tasks())]
    return [*reads, [(key, data[-40:]) async for key, data in Blobs(board, "a").items()]]


async def fill_with_a_failing_agent(server, board, agent, *people):
    failing = Agent("failing", attempts=1, board=board.name, url=server.url, token=server.token)

    @failing.on("run.handoff")
    async def fail(task):
        raise ValueError(f"Cannot reach\n{task.event.value['lead']}")

    async with failing.running():
        for who in people:
            await fill(board, agent, who)
        await board.settle()


async def test_a_forgotten_subject_is_in_no_read_export_or_file(start_daemon, tmp_path):
    server = start_daemon()
    async with server.connect("crm") as board, server.connect("crm", "a") as agent:
        await fill_with_a_failing_agent(server, board, agent, ANN, JOANN)
        before = await read_all(board)
        await board.export(tmp_path / "before")
        assert all(map(traces, (before, (tmp_path / "before").read_bytes(), on_disk(server))))

        planned = await board.forget(subject="ANN@example.com", dry_run=True)
        assert await read_all(board) == before
        assert {"mem-", "obs-", "run ", "clai", "blob"} < {line[:4] for line in planned.preview}
        erased = await board.forget(subject="ANN@example.com")
        assert erased == planned.model_copy(update={"preview": [], "rewritten": True})

        after = await read_all(board)
        await board.export(tmp_path / "after")
        assert traces(after) == traces((tmp_path / "after").read_bytes()) == []
        assert traces(on_disk(server)) == []
        # With Ann's memories gone, recall has room for more of Joann's.
        assert str(after[1:]).lower().count(JOANN) == str(before[1:]).lower().count(JOANN)
        assert len(traces(stored(server, board), "a. smith")) == 2  # Joann's data and alias.
        assert await board.get("team15", "size") == 3
        again = await board.forget(subject=ANN, dry_run=True)
        assert again.preview == []


async def test_a_forgotten_source_leaves_nothing_that_it_wrote(server, board, team):
    await fill_with_a_failing_agent(server, board, team["a"], ANN)
    await team["b"].remember("Stays.")
    await board.forget(source="a", wait=False)
    left = stored(server, board)
    for text in ("trial", "noon", "ann smith", "bounced", "answers late", "lead:", "no luck"):
        assert traces(left, text) == []
    assert [memory.text async for memory in board.memories()] == ["Stays."]
    assert [run.id async for run in board.runs()] == ["job15"]
    assert await team["b"].claim(f"lead:{ANN}") is None


async def test_nothing_is_sent_again_after_a_forget(board, team):
    agent, sent = team["a"], []

    async def campaign(id):
        async with agent.run(id) as run:
            await run.action(f"mail {ANN}", sent.append, to=ANN, once_per="board")

    await campaign("spring")
    async with agent.run(f"onboard {ANN}") as run:
        await run.action("welcome", sent.append)
    await (await agent.claim(f"done/{ANN}")).done()
    held = await agent.claim(f"held/{ANN}")
    await board.suppress(ANN)
    await board.forget(subject=ANN, wait=False)

    await campaign("spring")
    with pytest.raises(Suppressed):
        await campaign("summer")
    await board.unsuppress(ANN)
    with pytest.raises(AlreadyDone):
        await campaign("summer")
    with pytest.raises(RunCancelled, match="forget"):
        await campaign(f"onboard {ANN}")
    assert len(sent) == 2
    assert await team["b"].claim(f"done/{ANN}", f"held/{ANN}") is None
    await held.done()
    assert [claim.state async for claim in board.claims() if not traces(claim)] == ["done"] * 2


async def test_an_unknown_action_can_be_resolved_by_its_redacted_name(board):
    with pytest.raises(ActionUnknown):
        async with board.run("job") as run:
            await run.action(f"mail {ANN}", lambda key: 1 / 0)
    await board.forget(subject=ANN, wait=False)
    (action,) = await listed(board.actions())
    assert (await board.resolve_action("job", action.name, succeeded=True)).state == "succeeded"


async def test_a_run_does_not_resume_from_a_changed_checkpoint(board):
    with pytest.raises(ZeroDivisionError):
        async with board.run("job") as run:
            await run.checkpoint(state={"to": ANN})
            raise ZeroDivisionError
    assert "cannot go on" in str(await board.forget(subject=ANN, dry_run=True))
    await board.forget(subject=ANN, wait=False)
    with pytest.raises(RunCancelled, match="checkpoint"):
        async with board.run("job") as run:
            await run.step("next", pytest.fail)


async def test_a_forgotten_lesson_goes_from_its_run(server, board, team):
    async with team["a"].run("job") as run:
        await run.finish("ok", lessons=["The xylophone is slow", "Call early"])
    await team["b"].remember("Not mine", key="run/job/lesson/2", title="job")
    await team["b"].forget(key="run/job/lesson/2", wait=False)
    await team["a"].forget(key="run/job/lesson/1", wait=False)
    assert (await board.run_summary("job")).lessons == ["[erased]", "Call early"]
    assert traces(stored(server, board), "xylophone") == []


async def test_an_agent_erases_a_subject_only_from_what_is_its_own(board, team):
    for name in "ab":
        await team[name].remember(f"{name} met {ANN}")
        await (await team[name].claim(name)).done(ANN)
        async with team[name].run(name) as run:
            await run.records.add([ANN])
    await board.make_ruling(ANN, "plan", "paid", reason="checked")
    await board.suppress(ANN)
    planned = await team["a"].forget(subject=ANN, dry_run=True)
    assert planned.preview[1:] == ['run "a"', 'claim "a"']
    await team["a"].forget(subject=ANN, wait=False)
    left = await board.forget(subject=ANN, dry_run=True)
    assert (left.memories, left.runs, left.claims, left.rulings, left.suppressions) == (1,) * 5


async def test_an_operator_does_not_reach_what_it_may_not_read(server, board, team):
    await team["a"].remember(ANN, namespace="private/a")
    await team["a"].remember(ANN)
    token = await board.create_token("clerk", role="operator")
    async with server.connect(board.name, token=token.secret) as clerk:
        assert (await clerk.forget(subject=ANN, wait=False)).memories == 1
    assert [memory.namespace async for memory in board.memories()] == ["private/a"]


async def test_a_run_that_is_private_to_the_subjects_namespace_stays_private(
    server, board, team, agent_options
):
    reader = Agent("a", **agent_options)

    @reader.on("memory.*", own_writes=True, namespace="private/*", run="digest")
    async def digest(task):
        await task.run.step("count", lambda: 1)

    async with reader.running():
        await team["a"].remember("Likes jam.", namespace=f"private/a/{ANN}")
        await board.settle()
    assert traces(await board.run_access("digest"))
    await board.forget(subject=ANN, wait=False)
    assert traces(stored(server, board)) == []
    assert [run.id async for run in team["a"].runs()] == ["digest"]
    assert await listed(team["b"].runs()) == []


async def test_a_short_subject_is_not_erased_from_what_only_mentions_it(board):
    await board.observe("42", "status", "open")
    await board.observe("oven", "degrees", 42)
    await board.remember("Bus 42 is late.")
    erased = await board.forget(subject="42", wait=False)
    assert (erased.observations, erased.memories, erased.kept) == (1, 0, 2)
    erased = await board.forget(subject="42", mentions=True, wait=False)
    assert (erased.observations, erased.memories, erased.kept) == (1, 1, 0)


async def test_a_subject_is_not_a_sources_name_or_a_runs_state(server, board):
    async with server.connect(board.name, "finished") as agent:
        await agent.remember("Stays.")
        await agent.observe("s", "v", 1)
        async with agent.run("job") as run:
            await run.action("send", lambda key: 1)
    for subject in ("finished", "succeeded", "semantic"):
        assert (await board.forget(subject=subject, dry_run=True)).preview == []


async def test_an_erased_ruling_does_not_revive_the_one_before(board, team):
    await team["a"].observe("team", "lead", "carol")
    for lead in ("bob", ANN):
        await board.make_ruling("team", "lead", lead, reason="checked")
    await board.forget(subject=ANN, wait=False)
    assert [f.value for f in (await board.topic("team", "lead")).findings] == ["carol"]


async def test_a_merge_goes_with_the_last_observation_of_a_wording(server, board, team):
    await team["a"].observe("outage", "cause", "xylophone")
    await team["b"].observe("outage", "cause", "marimba")
    await board.merge("outage", "cause", ["xylophone", "marimba"], into="xylophone")
    await board.forget(source="a", wait=False)
    assert [f.value for f in (await board.topic("outage", "cause")).findings] == ["marimba"]
    assert traces(stored(server, board), "xylophone") == []


async def test_a_long_log_keeps_every_entry_when_a_namespace_is_erased_from_it(server, board):
    await board.remember("Likes jam.", namespace=f"users/{ANN}")
    await board.remember("Likes tea.", namespace=f"users/{JOANN}")
    await board.observe_many(
        {"subject": f"s{n}", "attribute": "n", "value": n} for n in range(2500)
    )
    async with anyio.create_task_group() as group:
        for who in (ANN, JOANN):
            group.start_soon(lambda who=who: board.forget(subject=who, wait=False))
        for number in range(20):
            await board.observe("s", "n", number)
    events = await replay(board)
    assert [event.seq for event in events] == list(range(1, len(events) + 1))
    assert b"example.com" not in stored(server, board)


async def test_tombstones_erase_an_older_snapshot_but_not_what_came_later(server, board, team):
    await fill_with_a_failing_agent(server, board, team["a"], ANN)
    doomed = await team["b"].remember("xylophone")
    await team["c"].observe("marimba", "v", 1)
    prefix = board_prefix(board.name)
    with server.redis() as client:
        older = {key: client.dump(key) for key in client.keys(prefix + "*")}
    await board.forget(subject=ANN, wait=False)
    await team["b"].forget(id=doomed.id, wait=False)
    await board.forget(source="c", wait=False)
    await board.remember(f"{ANN} has signed up again.")
    async with open_redis(server.redis_url) as redis:
        store = BoardStore(redis, board.name)

        async def staged():
            await reapply_tombstones(store)
            with server.redis() as client:
                data = b"".join(map(client.dump, client.keys(prefix + "snapshot:*")))
            await archives.drop(store)
            return data

        with server.redis() as client:
            for key, dump in older.items():
                if dump and b"replies" not in key:
                    client.restore(key.replace(b"}:", b"}:snapshot:"), 0, dump)
        data = await staged()
        assert traces(data) == traces(data, "xylophone") == traces(data, "marimba") == []
        with server.redis() as client:
            for key in client.keys(prefix + "*"):
                client.copy(key, key.replace(b"}:", b"}:snapshot:"))
        assert len(traces(await staged())) == 1
