import asyncio
import threading
import time

import anyio
import pytest

from blackboard import Agent, Forbidden, InvalidInput, LeaseLost, NotSettled, WrongState
from tests.waits import eventually, listed, take


@pytest.fixture
def agent(agent_options):
    return lambda name="worker", **options: Agent(
        name, **{"backoff": 0.01, **agent_options, **options}
    )


async def store_triggers(agent):
    async with agent.running():
        pass


async def test_an_event_wakes_its_handler_and_its_writes_carry_the_chain(board, agent):
    worker = agent()

    @worker.on("observation.added", attribute="alert")
    async def look(task):
        await task.board.observe(task.event.subject, "seen", [task.attempt, task.chain])

    async with worker.running():
        await board.observe("checkout", "alert", True)
        await board.settle()
    alert, seen = await take(board.subscribe("observation.added", after=0), 2)
    assert (seen.source, seen.value, seen.chain) == ("worker", [1, alert.chain], alert.chain)
    assert [task.state for task in await listed(board.tasks())] == ["done"]


async def test_a_plain_function_runs_in_a_thread_with_a_sync_board(board, agent):
    worker, threads = agent(), []

    @worker.on("observation.added", source="operator")
    def look(task):
        threads.append(threading.current_thread())
        task.board.observe("s", "count", len(list(task.board.observations())))

    async with worker.running():
        await board.observe("s", "v", 1)
        await board.settle()
    assert threads != [threading.main_thread()]
    assert [o.value for o in await listed(board.observations(attribute="count"))] == [1]


@pytest.mark.parametrize(
    ("filters", "woken"),
    [
        ({}, [1, 2, 3, 4]),
        ({"subject": "web/*"}, [1, 2, 4]),
        ({"subject": "*/2"}, [2]),
        ({"subject": "*b/*"}, [1, 2, 3, 4]),
        ({"attribute": "load"}, [3]),
        ({"source": "b"}, [2]),
        ({"namespace": "a/*"}, [3]),
        ({"value": "down"}, [1]),
        ({"value": None}, [3]),
        ({"min_confidence": 0.8}, [1]),
        ({"subject": "web/*", "source": "a", "attribute": "st*"}, [1, 4]),
    ],
)
async def test_every_filter_narrows_what_wakes(board, team, agent, filters, woken):
    worker, seen = agent(), []
    worker.on("observation.*", **filters)(lambda task: seen.append(task.event.note))
    async with worker.running():
        await team["a"].observe("web/1", "status", " DOWN", confidence=0.8, note="1")
        await team["b"].observe("web/2", "status", "up", confidence=0.5, note="2")
        await team["a"].observe("db/1", "load", None, namespace="a/x", note="3")
        await team["a"].observe("web/4", "status", "down", refutes=True, note="4")
        await team["a"].observe("web/5", "status", "down", namespace="private/a", note="5")
        await board.settle()
    assert seen == [str(number) for number in woken]


async def test_own_writes_and_earlier_events_wake_nobody_unless_asked(board, agent):
    await board.observe("before", "v", 1)
    worker, plain, asked = agent(), [], []
    worker.on("observation.added")(lambda task: plain.append(task.event.subject))
    worker.on("observation.added", own_writes=True)(lambda task: asked.append(task.event.subject))
    async with worker.running() as own:
        await own.observe("own", "v", 1)
        await board.observe("other", "v", 1)
        await board.settle()
    assert (plain, asked) == (["other"], ["own", "other"])


async def test_tasks_queue_while_an_agent_is_stopped_and_start_by_priority(board, agent):
    worker, order = agent(), []
    for attribute, priority in (("low", -1), ("usual", 0), ("high", 9)):
        worker.on("observation.added", attribute=attribute, priority=priority)(
            lambda task: order.append(task.event.subject)
        )
    await store_triggers(worker)
    for subject, attribute in zip("abcd", ("low", "usual", "high", "usual"), strict=True):
        await board.observe(subject, attribute, 1)
    await board.settle(tasks=False)
    with pytest.raises(NotSettled, match=r'"worker" has 4 ready.*no process of it is running'):
        await board.settle(0.05)
    async with worker.running():
        await board.settle()
    assert order == ["c", "b", "d", "a"]


async def test_a_dead_task_keeps_its_traceback_and_can_be_retried_or_discarded(board, agent):
    worker, fixed = agent(attempts=2), []

    @worker.on("observation.added")
    async def broken(task):
        if not fixed:
            raise KeyError("the cause")

    events = board.subscribe("task.dead")
    async with worker.running():
        await board.observe("one", "v", 1)
        await board.observe("two", "v", 1)
        await board.settle()
        first, second = await listed(board.tasks("dead", "worker"))
        assert "KeyError: 'the cause'" in first.error and "in broken" in first.error
        assert (first.attempt, first.event.subject) == (2, "one")
        assert {(e.id, e.agent) for e in await take(events, 2)} == {
            (first.id, "worker"),
            (second.id, "worker"),
        }
        fixed.append(True)
        await board.retry_task(first.id)
        await board.discard_task(second.id)
        await board.settle()
    assert [(t.id, t.state, t.attempt) for t in await listed(board.tasks())] == [
        (first.id, "done", 3)
    ]
    with pytest.raises(WrongState, match="is done"):
        await board.retry_task(first.id)


@pytest.mark.parametrize("error", [SystemExit(1), asyncio.CancelledError()])
async def test_no_exception_of_a_handler_ends_its_agent(board, agent, error):
    worker = agent(attempts=1)

    @worker.on("observation.added")
    async def odd(task):
        if task.event.value:
            raise error

    async with worker.running():
        await board.observe("s", "v", True)
        await board.observe("s", "v", False)
        await board.settle()
    assert [task.state for task in await listed(board.tasks())] == ["dead", "done"]


async def test_a_batch_starts_when_it_is_full_or_its_time_is_up(board, agent):
    worker, full, timed = agent(), [], []
    worker.on("observation.added", attribute="n", batch=3)(
        lambda task: full.append([event.value for event in task.events])
    )
    worker.on("observation.added", attribute="t", batch=100, within=0.2)(
        lambda task: timed.append([event.value for event in task.events])
    )
    async with worker.running():
        for attribute in "nt":
            await board.observe_many(
                {"subject": f"s{n}", "attribute": attribute, "value": n} for n in range(7)
            )
        await eventually(lambda: timed)
        await board.settle()
    assert (full, timed) == ([[0, 1, 2], [3, 4, 5]], [list(range(7))])


async def test_latest_only_keeps_the_newest_event_of_each_topic(board, agent):
    worker, seen = agent(), []
    worker.on("observation.added", latest_only=True)(
        lambda task: seen.append((task.event.subject, task.event.value))
    )
    await store_triggers(worker)
    for value in range(5):
        await board.observe("a", "v", value)
        await board.observe("b", "v", -value)
    await board.settle(tasks=False)
    async with worker.running():
        await board.settle()
    assert seen == [("a", 4), ("b", -4)]


async def test_serial_tasks_of_a_subject_keep_their_order_even_through_a_failure(board, agent):
    worker, steps, both = agent(concurrency=4), {"a": [], "b": []}, anyio.Event()

    @worker.on("observation.added", serial=True)
    async def step(task):
        mine = steps[task.event.subject]
        mine.append(("start", task.event.value))
        if all(steps.values()):
            both.set()
        await both.wait()
        if (task.event.value, task.attempt) == (1, 1):
            mine.pop()
            raise RuntimeError("once")
        await task.board.observe(task.event.subject, "echo", task.event.value)
        mine.append(("end", task.event.value))

    async with worker.running():
        await board.observe_many(
            {"subject": subject, "attribute": "v", "value": n} for subject in "ab" for n in range(4)
        )
        await board.settle()
    in_order = [(edge, n) for n in range(4) for edge in ("start", "end")]
    assert steps == {"a": in_order, "b": in_order}


async def test_a_join_needs_every_condition_on_one_subject_in_time(board, agent):
    worker, joined, hasty = agent(), [], []
    halves = [{"type": "observation.added", "attribute": name} for name in ("left", "right")]
    worker.on_all(*halves)(lambda task: joined.append([(e.subject, e.value) for e in task.events]))
    worker.on_all(*halves, within=1e-6)(hasty.append)
    async with worker.running():
        for subject, attribute, value in [
            ("a", "left", 1), ("b", "right", 2), ("a", "left", 3),
            ("a", "right", 4), ("a", "right", 5),
        ]:  # fmt: skip
            await board.observe(subject, attribute, value)
        await board.settle()
    assert (joined, hasty) == ([[("a", 3), ("a", 4)]], [])


async def test_ticks_missed_while_stopped_merge_into_one(board, agent):
    worker, ticks = agent(), []
    worker.every(0.02)(ticks.append)
    await store_triggers(worker)
    ticks.clear()
    await take(board.subscribe("timer.fired"), 5)
    (info,) = await listed(board.agents())
    assert info.tasks["ready"] + info.tasks["waiting"] in (1, 2)
    async with worker.running():
        await eventually(lambda: len(ticks) >= 3)


async def test_changed_code_keeps_queued_tasks_and_half_a_batch(board, agent):
    old, new, seen = agent(), agent(), []

    @old.on("observation.added", attribute="single")
    @old.on("observation.added", attribute="several", batch=10)
    async def before(task): ...

    @new.on("observation.added", attribute="s*")
    async def renamed(task):
        seen.append([event.value for event in task.events])

    await store_triggers(old)
    for value, attribute in enumerate(["single", "several", "several"]):
        await board.observe("s", attribute, value)
    await board.settle(tasks=False)
    async with new.running():
        await board.observe("s", "single", 3)
        await board.settle()
    assert seen == [[0], [1, 2], [3]]
    assert [len(info.triggers) for info in await listed(board.agents())] == [1]


async def test_processes_of_one_name_share_its_queue(board, agent):
    workers, seen, both = [agent(), agent()], [[], []], anyio.Event()
    for worker, mine in zip(workers, seen, strict=True):

        @worker.on("observation.added")
        async def share(task, mine=mine):
            mine.append(task.event.value)
            if all(seen):
                both.set()
            await both.wait()

    async with workers[0].running(), workers[1].running():
        assert [info.processes for info in await listed(board.agents())] == [2]
        await board.observe_many({"subject": "s", "attribute": "v", "value": n} for n in range(40))
        await board.settle()
    assert sorted(seen[0] + seen[1]) == list(range(40))
    assert [info.processes for info in await listed(board.agents())] == [0]


async def test_a_handler_that_blocks_its_loop_for_three_leases_keeps_its_task(board, agent):
    blocker, rival, attempts = agent(lease=1.5), agent(lease=1.5), []
    started = threading.Event()

    @blocker.on("observation.added")
    async def block(task):
        attempts.append(task.attempt)
        started.set()
        time.sleep(4.5)
        await task.board.observe("s", "after", 1)

    rival.on("observation.added")(lambda task: attempts.append("rival"))

    def compete():
        started.wait(60)
        with rival.running() as own:
            own.settle()

    async with blocker.running(), anyio.create_task_group() as tasks:
        await board.observe("s", "v", 1)
        tasks.start_soon(anyio.to_thread.run_sync, compete)
    assert attempts == [1]
    assert [(t.state, t.attempt) for t in await listed(board.tasks())] == [("done", 1)]


async def test_stopping_requeues_tasks_that_do_not_finish(board, agent):
    worker, started = agent(grace=0.05), anyio.Event()

    @worker.on("observation.added")
    async def slow(task):
        started.set()
        await anyio.sleep_forever()

    async with worker.running():
        await board.observe("s", "v", 1)
        await started.wait()
    assert [(t.state, t.error) for t in await listed(board.tasks())] == [("ready", None)]


async def test_a_discarded_task_is_fenced(board, agent):
    worker, started, discarded, outcome = agent(), anyio.Event(), anyio.Event(), []

    @worker.on("observation.added")
    async def late(task):
        started.set()
        await discarded.wait()
        with pytest.raises(LeaseLost):
            await task.board.observe("s", "late", 1)
        outcome.append("refused")

    async with worker.running():
        await board.observe("s", "v", 1)
        await started.wait()
        await board.discard_task("task-1")
        discarded.set()
    assert outcome == ["refused"]


async def test_a_new_rate_holds_at_once(board, agent):
    slow, fast, seen = agent(rate=1 / 3600), agent(rate=50), []
    for worker in (slow, fast):
        worker.on("observation.added")(lambda task: seen.append(task.event.subject))
    async with slow.running():
        await board.observe_many({"subject": s, "attribute": "v", "value": 1} for s in "abc")
        await eventually(lambda: listed(board.tasks("done")))
    assert seen == ["a"]
    async with fast.running():
        await board.settle(timeout=20)
    assert seen == ["a", "b", "c"]


async def test_a_rate_spaces_tasks_and_loses_none(board, agent):
    worker = agent(rate=20, concurrency=8)
    worker.on("observation.added", attribute="v")(lambda task: task.board.observe(task.id, "t", 1))
    async with worker.running():
        rows = ({"subject": "s", "attribute": "v", "value": n} for n in range(6))
        first, *_ = await board.observe_many(rows)
        await board.settle()
    written = await listed(board.observations(attribute="t"))
    assert len(written) == 6
    assert (written[-1].time - first.time).total_seconds() >= 0.25


async def test_removing_an_agent_discards_its_queue(board, team, agent):
    worker = agent()
    worker.on("observation.added")(print)
    await store_triggers(worker)
    await board.observe_many({"subject": f"s{n}", "attribute": "v", "value": 1} for n in range(700))
    await board.settle(tasks=False)
    assert len(await listed(board.tasks("ready"))) == len(await listed(board.tasks())) == 700
    with pytest.raises(Forbidden):
        await listed(team["a"].tasks())
    await board.remove_agent("worker")
    await board.observe("s", "v", 1)
    await board.settle()
    assert await listed(board.tasks()) == await listed(board.agents()) == []


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (lambda a: a.on("finding.promote"), 'did you mean "finding.promoted"'),
        (lambda a: a.on("finding.*", batch=0), "batch"),
        (lambda a: a.on_all({"type": "finding.*", "atribute": "x"}, "run.*"), "atribute"),
        (lambda a: a.every("61 * * * *"), "cron"),
        (lambda a: a.every("0 9 * * *", tz="Mars/Olympus"), "time zone"),
        (lambda a: a.every(), "interval or a cron"),
        (lambda a: Agent("a/b"), "name"),
        (lambda a: Agent("a", concurrency=0), "concurrency"),
    ],
)
def test_a_wrong_declaration_is_refused_at_once(declare, message):
    with pytest.raises(InvalidInput, match=message):
        declare(Agent("a"))
