import os
import subprocess
import sys
from datetime import timedelta

import anyio
import psutil
import pytest

from blackboard import ActionUnknown, Agent, Forbidden, NotSettled, SetupError, connect
from blackboard.model.operations.sandbox import AdvanceClock
from blackboard.testing import Crashed, TasksStopped, sandbox
from tests.waits import eventually, listed

DAY = timedelta(days=1)


def order_agent(handler, **options):
    agent = Agent("clerk", board="shop", url="http://127.0.0.1:1", **options)
    agent.on("observation.added", attribute="order")(handler)
    return agent


async def order(box, subject="o-1"):
    async with box.connect("web") as web:
        await web.observe(subject, "order", 30)


async def test_a_task_that_was_on_its_way_at_a_crash_is_delivered_again(blackboard_sandbox):
    attempts = []
    agent = order_agent(lambda task: attempts.append(task.attempt), lease=3600)
    async with blackboard_sandbox(agent) as box:
        connection = box._agents[agent]._connection
        complete = connection._complete

        def crash_before_tasks_arrive(pending, error):
            if error is None and isinstance(pending.result, dict) and pending.result.get("tasks"):
                box.crash()
            else:
                complete(pending, error)

        connection._complete = crash_before_tasks_arrive
        await order(box)
        await box.settle()
    assert attempts == [2]


async def test_a_sandbox_is_a_fresh_server_that_stops_with_its_block(monkeypatch):
    monkeypatch.setenv("BLACKBOARD_URL", "http://127.0.0.1:1")
    monkeypatch.setenv("BLACKBOARD_REDIS", "redis://127.0.0.1:1")

    async def confirm(task):
        await task.board.observe(task.event.subject, "state", "confirmed")

    before = set(psutil.Process().children(recursive=True))
    async with sandbox(order_agent(confirm), config="limits.name_chars = 99") as box:
        started = set(psutil.Process().children(recursive=True)) - before
        await order(box)
        await box.settle()
        async with connect("shop") as board:
            assert [o.value for o in await listed(board.observations())] == [30, "confirmed"]
            assert board._connection.welcome.limits.name_chars == 99
    assert os.environ["BLACKBOARD_URL"] == "http://127.0.0.1:1"
    assert "BLACKBOARD_TOKEN" not in os.environ
    assert started
    assert not any(process.is_running() for process in started)


async def test_no_setting_for_a_users_own_server_reaches_the_sandbox(monkeypatch, tmp_path):
    for name in ("REDIS_FILE", "ADMIN_TOKEN_FILE", "METRICS_TOKEN_FILE", "TLS_CERT", "TLS_KEY"):
        monkeypatch.setenv(f"BLACKBOARD_{name}", str(tmp_path / "absent"))
    async with sandbox() as box:
        assert (await box.board.observe("s", "v", 1)).seq == 1


async def test_a_server_that_cannot_start_says_why():
    with pytest.raises(SetupError, match=r"limits\.name_chars"):
        async with sandbox(config="limits.name_char = 1"):
            pass


async def test_a_real_servers_clock_cannot_be_moved(board):
    with pytest.raises(Forbidden, match="sandbox"):
        await board._call(AdvanceClock(seconds=1))


async def test_settle_skips_retry_delays_and_shows_the_failure(blackboard_sandbox):
    attempts = []

    def fail(task):
        attempts.append(task.attempt)
        raise KeyError("no such customer")

    async with blackboard_sandbox(order_agent(fail, backoff=3600)) as box:
        await order(box)
        with pytest.raises(TasksStopped, match=r"(?s)clerk.*dead.*no such customer"):
            await box.settle()
    assert attempts == [1, 2, 3, 4, 5]


async def test_settle_raises_on_a_parked_loop(blackboard_sandbox):
    def answering(name):
        async def answer(task):
            await task.board.observe("o-1", "order", task.event.value + 1)

        agent = Agent(name)
        agent.on("observation.added")(answer)
        return agent

    async with blackboard_sandbox(answering("a"), answering("b")) as box:
        await order(box)
        with pytest.raises(TasksStopped, match="parked"):
            await box.settle()


async def test_advance_fires_sleeps_schedules_and_expiry(blackboard_sandbox):
    happened = []

    async def remind(task):
        await task.run.sleep("pause", 3 * DAY)
        happened.append("reminded")

    agent = order_agent(remind)
    agent.every(DAY * 2.5)(lambda task: happened.append("tick"))
    async with blackboard_sandbox(agent) as box:
        web = await box.connect("web")
        await web.observe("o-1", "order", 30)
        await web.observe("o-1", "quote", 31, ttl=DAY)
        assert await web.claim("packing")
        await box.settle()
        await box.advance(2 * DAY)
        await box.settle()
        assert "reminded" not in happened
        assert [o.attribute for o in await listed(web.observations())] == ["order"]
        assert await box.board.claim("packing")
        await box.advance(DAY)
        await box.settle()
        assert set(happened) == {"reminded", "tick"}


async def test_a_running_task_and_a_held_run_survive_advance(blackboard_sandbox):
    began, go = [], anyio.Event()

    async def slow(task):
        began.append(task.id)
        await task.run.step("wait", go.wait)

    async with blackboard_sandbox(order_agent(slow, concurrency=2)) as box:
        await order(box)
        await eventually(lambda: began)
        async with box.connect("script") as script, script.run("job") as run:
            await box.advance(30 * DAY)
            await run.checkpoint(stage="still mine")
        with pytest.raises(NotSettled, match="clerk"):
            await box.settle(0.1)
        go.set()
        await box.settle()
        assert len(began) == 1


async def test_advance_ends_a_sleep_outside_a_task(blackboard_sandbox):
    async with blackboard_sandbox() as box, box.connect("script") as board, board.run("job") as run:
        with anyio.fail_after(20):
            async with anyio.create_task_group() as tasks:

                async def sleep():
                    await run.sleep("night", DAY)
                    tasks.cancel_scope.cancel()

                tasks.start_soon(sleep)
                while True:
                    now = await box.advance(DAY / 4)
        assert now - (await anext(board.runs())).started >= DAY


@pytest.mark.parametrize("is_async", [True, False])
async def test_a_crash_after_an_action_is_recovered_by_verify(blackboard_sandbox, is_async):
    charges, receipts = [], []

    def charge(run):
        return run.action("charge", charges.append, verify=lambda key: key in charges or None)

    async def awaiting(task):
        receipts.append(await charge(task.run))

    def plain(task):
        receipts.append(charge(task.run))

    async with blackboard_sandbox(order_agent(awaiting if is_async else plain)) as box:
        box.crash(after_action="charge")
        await order(box)
        await box.settle()
    assert (len(charges), receipts) == (1, [True])


async def test_a_crash_shows_an_action_that_nothing_can_verify(blackboard_sandbox):
    charges = []

    async def charge(task):
        await task.run.action("charge", charges.append)

    async with blackboard_sandbox(order_agent(charge)) as box:
        await box.crash(after_action="charge")
        await order(box)
        await box.settle()
        assert [task.state for task in await listed(box.board.tasks())] == ["waiting"]
        assert [action.state for action in await listed(box.board.actions())] == ["unknown"]
    assert len(charges) == 1


async def test_a_plain_connection_can_crash(blackboard_sandbox):
    charges = []

    async def script(box):
        async with box.connect("script") as board, board.run("job") as run:
            await run.action("charge", charges.append)

    async with blackboard_sandbox() as box:
        box.crash(after_action="charge")
        with pytest.raises(Crashed):
            await script(box)
        with pytest.raises(ActionUnknown):
            await script(box)
    assert len(charges) == 1


async def test_an_immediate_crash_keeps_finished_steps(blackboard_sandbox):
    steps = []

    async def work(task):
        await task.run.step("first", steps.append, "first")
        steps.append("second")
        if steps.count("second") == 1:
            await anyio.sleep_forever()

    async with blackboard_sandbox(order_agent(work)) as box:
        await order(box)
        await eventually(lambda: "second" in steps)
        box.crash()
        await box.settle()
    assert steps == ["first", "second", "second"]


def test_each_block_of_the_fixture_starts_empty_and_works_without_await(blackboard_sandbox):
    seen = []
    for _ in range(2):
        with blackboard_sandbox(order_agent(lambda task: seen.append(task.event))) as box:
            box.connect("web").observe("o-1", "order", 30)
            box.settle()
            assert len(list(box.board.observations())) == 1
            box.advance(DAY)
    assert seen[1].time - seen[0].time < DAY


def test_the_plugin_loads_nothing_of_the_client():
    code = "import sys, blackboard._pytest_plugin; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    ours = {name for name in loaded if name.startswith(("blackboard", "pydantic", "anyio"))}
    assert ours == {"blackboard", "blackboard._pytest_plugin"}


async def test_the_server_stops_when_its_test_is_killed(tmp_path):
    code = "from blackboard.testing import sandbox\nwith sandbox():\n print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", code],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, "TMPDIR": str(tmp_path)},
    ) as test:
        test.stdout.readline()
        started = psutil.Process(test.pid).children(recursive=True)
        test.kill()
    assert len(started) >= 2

    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    await eventually(lambda: all(map(is_gone, started)))
