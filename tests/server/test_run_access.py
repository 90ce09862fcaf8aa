"""A run belongs to its first agent, and is as private as the event that woke its task."""

import json
from contextlib import suppress

import httpx
import pytest

from blackboard import ActionUnknown, Agent, Forbidden, LeaseLost, NotFound, WrongState, connect
from blackboard.model.operations.runs.execution import BeginAction, EndAction, StartStep
from blackboard.model.operations.runs.leases import TakeRun
from blackboard.model.rights import Rights
from blackboard.server.api import ROUTER
from namespaces.redis.keys import board_prefix
from namespaces.stores.runs.items import name_key
from tests.runs import Destination
from tests.server.test_rights import SECRET, attempts
from tests.waits import eventually, listed, take


@pytest.fixture
def agent(agent_options):
    return lambda name: Agent(name, attempts=1, **agent_options)


@pytest.fixture
def as_token(server, board):
    async def connection(name, **options):
        token = await board.create_token(name, **options)
        return connect(board.name, url=server.url, token=token.secret)

    return connection


async def step(board, run="job", result=None):
    async with board.run(run) as held:
        return await held.step("plan", lambda: result)


async def store_value(task):
    value = task.event.value
    await task.run.step("plan", lambda: value)


async def wake(board, agent, handler, namespace="private/a", run="job"):
    """Has the agent "a" handle one observation in `namespace`."""
    worker = agent("a")
    worker.on("observation.added", run=run)(handler)
    async with worker.running():
        await board.observe("case", "note", SECRET, namespace=namespace)
        await board.settle()


async def test_another_agent_gets_an_error_and_not_the_owners_results(board, team):
    mail = Destination()

    async def daily(agent):
        async with agent.run("daily") as run:
            await run.action("send", mail.send)
            await run.finish()

    await team["b"].signal("daily", "early")
    await daily(team["a"])
    with pytest.raises(Forbidden, match=r'belongs to "a".*"b/daily"'):
        await daily(team["b"])
    with pytest.raises(Forbidden, match='belongs to "a"'):
        await team["b"]._call(StartStep(run="daily", name="plan"))
    with pytest.raises(Forbidden, match='belongs to "a"'):
        await team["b"].grant_run("daily", "b")
    await daily(board)
    assert (await team["b"].run_summary("daily")).state == "finished"
    assert len(mail.keys) == 1


async def test_a_grant_lets_an_agent_into_a_run_and_its_forks_until_revoked(board, team):
    with pytest.raises(NotFound):
        await team["a"].grant_run("job", "b")
    await step(team["a"], result=1)
    async with team["a"].run("job") as run:
        await run.checkpoint()
    await team["a"].grant_run("job", "b")
    await board.fork("job", 1, "copy")
    assert [await step(team["b"], run) for run in ("job", "copy")] == [1, 1]
    access = await team["c"].run_access("copy")
    assert (access.owner, access.members, access.private) == ("a", ["b"], [])

    with pytest.raises(WrongState, match="owns"):
        await team["b"].revoke_run("job", "a")
    await board.revoke_run("job", "b")
    for name, run in [("b", "job"), ("c", "copy")]:
        with pytest.raises(Forbidden):
            await step(team[name], run)


async def test_a_lease_and_an_attempt_serve_only_the_agent_that_got_them(team):
    a, b = team["a"]._call, team["b"]._call
    await a(TakeRun(run="job", lease="1"))
    await a(BeginAction(run="job", lease="1", name="send", attempt="1"))
    for request in (
        TakeRun(run="job", lease="1"),
        EndAction(run="job", name="other", attempt="1", state="failed"),
    ):
        with pytest.raises(Forbidden):
            await b(request)
    with pytest.raises(LeaseLost):
        await b(StartStep(run="job", lease="1", name="plan"))


async def test_a_trigger_enters_anothers_run_but_a_schedule_or_a_plain_id_does_not(
    board, team, agent
):
    await step(team["a"], result=1)
    outcomes = {}
    named, plain, timed = agent("named"), agent("plain"), agent("timed")

    @named.on("observation.added", run="job")
    async def by_trigger(task):
        outcomes["named"] = await task.run.step("plan", lambda: 2)

    @plain.on("observation.added")
    async def by_id(task):
        await step(task.board)

    timed.every(0.05, run="job")(store_value)
    async with named.running(), plain.running():
        await board.observe("case", "note", 1)
        await board.settle()
    async with timed.running():
        await eventually(lambda: listed(board.tasks("dead", agent="timed")))
    dead = await listed(board.tasks("dead"))
    assert outcomes == {"named": 1}
    assert {task.agent for task in dead if 'belongs to "a"' in task.error} == {"plain", "timed"}


async def fill_private_run(task):
    """Puts the secret in every part of a run, names included."""
    run = task.run
    await run.step(SECRET, lambda: SECRET)
    await run.records.add([{"id": SECRET}], id="id")
    async for record in run.records.pending(SECRET):
        await record.done(SECRET, result=SECRET)
    await run.checkpoint(stage=SECRET, goal=SECRET)
    await run.action("send", lambda key: SECRET, to=SECRET)
    with suppress(ActionUnknown):
        await run.action(SECRET, Destination(OSError(SECRET)).send)
    await run.handoff("b", wait=False, note=SECRET)
    await run.approval("send", SECRET)


async def test_no_operation_shows_what_derives_from_a_private_event(server, board, team, agent):
    helper, watcher, woken = agent("b"), agent("watcher"), []
    for family in ("run", "approval", "action"):
        watcher.on(f"{family}.*")(woken.append)

    @helper.on("run.handoff", run="finished")
    async def finish(task):
        await task.run.finish(task.event.fields["note"], lessons=[task.event.fields["note"]])

    @helper.on("run.handoff", run=f"failed/{SECRET}")
    async def fail(task):
        await task.run.step("plan", int, task.event.fields["note"])

    async with helper.running(), watcher.running():
        await wake(board, agent, fill_private_run)
    await board.fork("job", 1, "copy")
    assert woken == []
    tasks = [task.id for task in await listed(board.tasks())]
    targets = {
        "run": ["finished", "copy", "job"],
        "name": ["send"],
        "id": tasks,
        "query": ["Outcome finished"],
        "agent": ["outsider"],
        "new_id": ["stolen"],
        "state": [None, "unknown"],
        "lease": ["x"],
    }

    async with httpx.AsyncClient(trust_env=False, timeout=60) as client:

        async def showing_the_secret(role, wanted):
            token, found = await board.create_token("outsider", role=role), set()
            for name, request in ROUTER.requests.items():
                if role in request.operation.permission.value and wanted(name, request):
                    for params in attempts(request, targets):
                        reply = await client.post(
                            f"{server.url}/v1/boards/{board.name}/{name}",
                            json=params,
                            headers={"Authorization": f"Bearer {token.secret}"},
                        )
                        assert reply.status_code != 500, (name, params)
                        found |= {name} if SECRET in reply.text else set()
            return found

        reads = {"runs", "run_summary", "steps", "records", "checkpoints", "report", "actions"}
        reads |= {"approvals", "events", "tasks", "task", "memories", "recall"}
        assert await showing_the_secret("admin", lambda name, _: name in reads) == reads
        for role in ("viewer", "agent", "operator"):
            assert await showing_the_secret(role, lambda name, _: name != "delete") == set()
    assert (await board.run_access("job")).members == ["b"]
    assert not await listed(board.runs(id="stolen"))


async def test_a_subscription_has_a_private_runs_events_only_for_its_readers(board, team, agent):
    await wake(board, agent, store_value)
    await step(board, "open")
    for name, run in [("a", "job"), ("b", "open")]:
        async with team[name].subscribe("run.*", after=0) as events:
            assert [event.run for event in await take(events, 1)] == [run]


async def test_only_an_operator_who_may_read_an_approval_decides_it(board, agent, as_token):
    async def ask(task):
        await task.run.approval("send", task.event.value)

    await wake(board, agent, ask)
    async with await as_token("dana", role="operator") as dana:
        assert await listed(dana.approvals()) == []
        with pytest.raises(Forbidden, match="private"):
            await dana.decide("job", "send", approved=True)
        paused = await dana.pause("job")
        assert (paused.state, paused.waiting_for) == ("paused", None)

        await board.grant_run("job", "dana")
        async with await as_token("dana", role="viewer") as namesake:
            assert await listed(namesake.approvals()) == []
        assert [approval.details for approval in await listed(dana.approvals())] == [SECRET]
        assert (await dana.decide("job", "send", approved=True)).state == "approved"


async def test_lists_and_single_runs_agree_on_what_a_grant_covers(board, agent, as_token):
    namespace = 'private/a/say "hi"'
    await wake(board, agent, store_value, namespace)
    for grant in ("*", "private", "private/a/*", namespace, f"{namespace}/*", "private/a/say"):
        async with await as_token("reader", role="viewer", read=[grant]) as reader:
            read = []
            with suppress(Forbidden):
                read.append(await reader.run_summary("job"))
            assert read == await listed(reader.runs())
            assert bool(read) == Rights("reader", "viewer", (grant,)).may_read(namespace)


async def test_an_open_run_closes_when_a_private_task_enters_it(board, team, agent, as_token):
    await step(team["b"], result=1)
    await team["b"].grant_run("job", "c")

    async def save(task):
        await task.run.checkpoint(state=task.event.value)

    await wake(board, agent, save)
    for name in "bc":
        with pytest.raises(Forbidden, match="private"):
            await step(team[name])
    await team["a"].grant_run("job", "b")
    assert await step(team["b"]) == 1

    async def quote(task):
        raise ValueError(task.run.last.state)

    await wake(board, agent, quote, namespace="open")
    (dead,) = await listed(board.tasks("dead"))
    async with await as_token("viewer", role="viewer") as viewer:
        assert SECRET in dead.error and (await viewer.task(dead.id)).error is None


async def test_any_run_that_a_private_memory_leads_to_is_private(board, team, agent):
    worker = agent("a")

    @worker.on("memory.added", namespace="private/a/ann")
    async def remember(task):
        async with task.board.run("job") as run:
            await run.finish(task.event.text)

    async with worker.running():
        await board.remember(SECRET, namespace="private/a/ann")
        await board.settle()
    assert await listed(team["b"].runs()) == []
    assert [memory.namespace for memory in await listed(board.memories())] == ["private/a/ann"] * 2


async def test_a_stored_run_without_an_owner_resumes_for_all_and_is_still_private(
    server, board, team, agent
):
    await step(team["a"], "shared", 1)
    await wake(board, agent, store_value)
    with server.redis() as redis:
        key = board_prefix(board.name) + "runs"
        for field in map(name_key, ("shared", "job")):
            header = json.loads(redis.hget(key, field))
            older = {k: v for k, v in header.items() if k not in ("owner", "private")}
            redis.hset(key, field, json.dumps(older))
    assert [await step(team[name], "shared") for name in "bac"] == [1, 1, 1]
    assert [run.id for run in await listed(team["b"].runs())] == ["shared"]
    assert await step(team["a"]) == SECRET
    with pytest.raises(Forbidden, match="private"):
        await step(team["b"])
