import anyio
import pytest

from blackboard import Agent, NotSettled
from tests.waits import eventually, listed, take


def ping_pong(options, **trigger):
    """Two agents that answer each other on the subject that woke them, while the value is true."""
    agents, woken = [], []
    for name, trigger_attribute, reply_attribute in (
        ("ping", "pong", "ping"),
        ("pong", "ping", "pong"),
    ):
        agent = Agent(name, concurrency=8, **options)

        @agent.on("observation.added", attribute=trigger_attribute, **trigger)
        async def answer(task, name=name, reply_attribute=reply_attribute):
            woken.append(name)
            if task.event.value:
                await task.board.observe(task.event.subject, reply_attribute, task.event.value - 1)

        agents.append(agent)
    return *agents, woken


async def test_a_loop_is_parked_with_its_cycle_and_can_be_released(board, agent_options):
    ping, pong, woken = ping_pong(agent_options)
    events = board.subscribe("breaker.*", "task.*")
    async with ping.running(), pong.running():
        await board.observe("s", "pong", 100)
        await board.settle()
        assert woken == ["ping", "pong"] * 3
        (parked,) = await listed(board.tasks("parked"))
        assert (parked.breaker, parked.cycle) == ("loop", ["ping", "pong", "ping"])
        assert "ping → pong → ping" in parked.reason
        assert [(c.agent, c.attribute) for c in parked.line[:2]] == [
            ("ping", "pong"),
            ("pong", "ping"),
        ]
        (breaker,) = await listed(board.breakers())
        assert (breaker.kind, breaker.chain, breaker.tasks) == ("loop", parked.chain, 1)

        await board.retry_task(parked.id)
        await board.settle()
        assert woken == ["ping", "pong"] * 6
        (again,) = await listed(board.tasks("parked"))
        await board.discard_task(again.id)
    assert await listed(board.breakers()) == []
    assert [event.type for event in await take(events, 6)] == [
        "breaker.opened", "task.parked", "breaker.closed",
    ] * 2  # fmt: skip


async def test_a_loop_is_followed_through_a_restart(start_daemon):
    daemon, midway, restarted = start_daemon(), anyio.Event(), anyio.Event()
    options = {"board": "b", "url": daemon.url, "token": daemon.token}
    ping, pong, woken = Agent("ping", **options), Agent("pong", **options), []
    for agent, other in ((ping, "pong"), (pong, "ping")):

        @agent.on("observation.added", attribute=other)
        async def answer(task, name=agent.name):
            woken.append(name)
            if len(woken) == 3:
                midway.set()
                await restarted.wait()
            await task.board.observe("s", name, len(woken))

    async with daemon.connect("b") as board, ping.running(), pong.running():
        await board.observe("s", "pong", 0)
        await midway.wait()
        await daemon.restart()
        restarted.set()
        await board.settle(60)
        assert woken == ["ping", "pong"] * 3
        assert [t.cycle for t in await listed(board.tasks("parked"))] == [["ping", "pong", "ping"]]


async def test_a_loop_is_followed_through_promotions(board, agent_options):
    await board.set_policy("flip", min_voices=1, threshold=0.5)
    flipper, woken = Agent("flipper", **agent_options), []

    @flipper.on("finding.promoted", attribute="flip")
    async def flip(task):
        woken.append(task.event.value)
        await task.board.observe("s", "flip", task.event.value + 1, confidence=0.9)

    async with flipper.running() as own:
        first = await own.observe("s", "flip", 0, confidence=0.9)
        await board.settle()
    assert woken == [0, 1, 2]
    (parked,) = await listed(board.tasks("parked"))
    assert (parked.cycle, parked.chain) == (["flipper", "flipper"], f"chain-{first.seq}")


async def test_a_loop_is_followed_through_a_join(board, agent_options):
    joiner = Agent("joiner", **agent_options)
    halves = [{"type": "observation.added", "attribute": name} for name in ("left", "right")]

    @joiner.on_all(*halves, own_writes=True)
    async def both(task):
        await task.board.observe("s", "left", task.id)
        await board.observe("s", "right", "from outside, with no chain")

    async with joiner.running():
        await board.observe("s", "right", 0)
        await board.observe("s", "left", 0)
        await board.settle()
    assert [t.state for t in await listed(board.tasks())] == ["done"] * 3 + ["parked"]


async def test_many_short_exchanges_open_no_breaker(board, agent_options):
    ping, pong, woken = ping_pong(agent_options)
    async with ping.running(), pong.running():
        await board.observe_many(
            {"subject": f"s{n}", "attribute": "pong", "value": 2} for n in range(200)
        )
        await board.settle(120)
    assert len(woken) == len(await listed(board.tasks("done"))) == 600
    assert await listed(board.breakers()) == await listed(board.tasks("parked")) == []


@pytest.mark.parametrize(("children", "breaker", "done"), [(2, "budget", 1000), (1, "loop", 32)])
async def test_fan_out_to_new_subjects_is_stopped(board, agent_options, children, breaker, done):
    spreader = Agent("spreader", concurrency=32, **agent_options)

    @spreader.on("observation.added", own_writes=True)
    async def spread(task):
        await task.board.observe_many(
            {"subject": f"{task.id}/{n}", "attribute": "v", "value": 1} for n in range(children)
        )

    async with spreader.running():
        await board.observe("seed", "v", 1)
        await board.settle(150)
    (info,) = await listed(board.agents())
    assert (info.tasks["done"], info.tasks["parked"]) == (done, done * (children - 1) + 1)
    assert [b.kind for b in await listed(board.breakers())] == [breaker]


async def test_an_agent_that_listens_for_alerts_cannot_keep_a_loop_going(board, agent_options):
    ping, pong, _ = ping_pong(agent_options)
    monitor, alerts = Agent("monitor", **agent_options), []

    @monitor.on("task.parked")
    async def start_again(task):
        alerts.append(task.event.agent)
        await task.board.observe(task.id, "pong", 100)

    async with ping.running(), pong.running(), monitor.running():
        await board.observe("s", "pong", 100)
        await board.settle()
    assert alerts == ["ping"]
    assert len(await listed(board.tasks("parked"))) == 2


async def test_one_bad_task_dies_alone_and_opens_no_breaker(board, agent_options):
    worker = Agent("worker", backoff=0.01, attempts=8, **agent_options)

    @worker.on("observation.added")
    async def fail_on_three(task):
        assert task.event.value != 3

    async with worker.running():
        await board.observe_many(
            {"subject": f"s{n}", "attribute": "v", "value": n} for n in range(8)
        )
        await board.settle()
    assert [(t.event.value, t.attempt) for t in await listed(board.tasks("dead"))] == [(3, 8)]
    assert len(await listed(board.tasks("done"))) == 7
    await board.observe("end", "v", 1)
    events = await take(board.subscribe("breaker.*", "task.*", "observation.*", after=8), 2)
    assert [event.type for event in events] == ["task.dead", "observation.added"]


async def test_an_open_breaker_lets_one_probe_through_and_closes_when_it_succeeds(
    board, agent_options
):
    workers = [Agent("worker", cooldown=0.3, backoff=0.01, **agent_options) for _ in range(2)]
    started, probing, healthy = [], anyio.Event(), anyio.Event()

    async def handle(task):
        started.append(task.id)
        if len(started) <= 6:
            raise ConnectionError("the service is down")
        probing.set()
        await healthy.wait()

    for worker in workers:
        worker.on("observation.added")(handle)
    async with workers[0].running():
        pass
    await board.observe_many({"subject": f"s{n}", "attribute": "v", "value": n} for n in range(55))
    await board.settle(tasks=False)
    events = board.subscribe("breaker.*")
    async with workers[0].running():
        (opened,) = await take(events, 1)
        assert (opened.type, opened.kind, opened.agent) == ("breaker.opened", "failure", "worker")
        async with workers[1].running():
            # Five failures opened it, the first probe failed, and this is the second.
            await probing.wait()
            with pytest.raises(NotSettled, match=r"54 ready and 1 running.*breaker is open"):
                await board.settle(1.2)
            assert len(started) == 7
            assert [b.state for b in await listed(board.breakers())] == ["half_open"]
            healthy.set()
            await board.settle()
    assert [event.type for event in await take(events, 1)] == ["breaker.closed"]
    assert len(await listed(board.tasks("done"))) == 55
    assert await listed(board.breakers()) == []


async def test_a_partial_join_a_batch_and_a_schedule_survive_a_restart(start_daemon):
    daemon, joins, batches = start_daemon(), [], []
    worker = Agent("worker", board="b", url=daemon.url, token=daemon.token)
    halves = [{"type": "observation.added", "attribute": name} for name in ("left", "right")]
    worker.on_all(*halves, within=3600)(lambda task: joins.append([e.value for e in task.events]))
    worker.on("observation.added", batch=2)(lambda task: batches.append(len(task.events)))
    worker.every(0.2)(lambda task: None)
    async with daemon.connect("b") as board:
        async with worker.running():
            await board.observe("s", "left", 1)
            await board.settle()
        await daemon.restart()
        await take(board.subscribe("timer.fired"), 1)
        await board.observe("s", "right", 2)
        async with worker.running():
            await eventually(lambda: joins and batches)
            await board.settle()
    assert (joins, batches) == ([[1, 2]], [2])


@pytest.mark.parametrize("max_failures", [1, 3])
async def test_max_failures_is_how_many_tasks_fail_before_the_breaker_opens(
    board, agent_options, max_failures
):
    options = {"attempts": 1, "concurrency": 1, "cooldown": 3600, **agent_options}
    agent, tried = Agent("worker", max_failures=max_failures, **options), []

    @agent.on("observation.added")
    async def fail(task):
        tried.append(task.id)
        raise RuntimeError

    async with agent.running():
        await board.observe_many([{"subject": s, "attribute": "a", "value": 1} for s in "abcde"])
        await take(board.subscribe("breaker.opened", after=0), 1)
        assert len(tried) == max_failures
        assert len(await listed(board.tasks("ready"))) == 5 - max_failures
