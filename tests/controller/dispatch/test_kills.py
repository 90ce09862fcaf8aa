"""Workers and controllers that die."""

import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

import anyio
import pytest

from blackboard import LeaseLost
from tests.waits import eventually, listed, take


@pytest.fixture
def start_worker():
    started = []

    def start(daemon, board, concurrency):
        script = Path(__file__).with_name("worker_process.py")
        command = [sys.executable, script, board, str(concurrency)]
        started.append(subprocess.Popen(command, env=daemon.env))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


async def test_the_task_of_a_killed_worker_runs_again(server, board, start_worker):
    first = start_worker(server, board.name, 1)
    await eventually(lambda: listed(board.agents()))
    begun = board.subscribe("observation.added", attribute="begun")
    await board.observe("one", "job", "hang")
    await board.observe("two", "job", "quick")
    await take(begun, 1)
    first.kill()
    start_worker(server, board.name, 1)
    await board.settle(60)
    assert [(t.state, t.attempt) for t in await listed(board.tasks())] == [("done", 2), ("done", 1)]
    assert len(await listed(board.observations(source="worker"))) == 4


async def test_sigterm_lets_the_running_task_finish_and_takes_no_more(server, board, start_worker):
    worker = start_worker(server, board.name, 1)
    await eventually(lambda: listed(board.agents()))
    begun = board.subscribe("observation.added", attribute="begun")
    await board.observe_many(
        {"subject": f"s{n}", "attribute": "job", "value": "slow"} for n in range(50)
    )
    await take(begun, 1)
    worker.terminate()
    assert await anyio.to_thread.run_sync(worker.wait) == 0
    states = Counter(task.state for task in await listed(board.tasks()))
    assert set(states) == {"done", "ready"}
    assert len(await listed(board.observations(source="worker"))) == 2 * states["done"]


@pytest.mark.timeout(400)
@pytest.mark.slow
async def test_each_event_yields_one_finished_task_while_processes_are_killed(
    redis_url, start_daemon, start_worker
):
    events, rng = 2000, random.Random(4)
    gateway = start_daemon("--redis", redis_url, "--role", "gateway")
    controllers = [start_daemon("--redis", redis_url, "--role", "controller") for _ in range(2)]
    workers = [start_worker(gateway, "chaos", 8) for _ in range(4)]

    async def finished():
        return (await listed(board.agents()))[0].tasks["done"]

    async with gateway.connect("chaos") as board:
        await eventually(lambda: listed(board.agents()))
        for start in range(0, events, 200):
            await board.observe_many(
                {"subject": f"s{n}", "attribute": "job", "value": n}
                for n in range(start, start + 200)
            )
            await eventually(lambda start=start: _at_least(finished, start + 50), timeout=120)
            workers[index := rng.randrange(4)].kill()
            workers[index] = start_worker(gateway, "chaos", 8)
            if start % 600 == 0:
                await rng.choice(controllers).restart()
        await board.settle(200)
        tasks = await listed(board.tasks())
        written = await listed(board.observations(source="worker"))
    assert {task.state for task in tasks} == {"done"}
    assert sorted(task.event.value for task in tasks) == list(range(events))
    assert max(task.attempt for task in tasks) > 1, "no kill hit a running task"
    assert len(written) == len({(o.subject, o.attribute) for o in written}) == 2 * events


async def _at_least(count, least):
    return await count() >= least


async def test_claimed_keys_are_done_once_though_holders_die(server, board):
    keys, holders, done, deaths = [f"k{n}" for n in range(100)], {}, [], Counter()

    async def work(name):
        async with server.connect(board.name, name) as agent:
            while len(done) < len(keys):
                dies = name.endswith("0") and not deaths[name]
                if (claim := await agent.claim(*keys, lease=0.2 if dies else 600)) is None:
                    await anyio.sleep(0.05)
                elif dies:
                    deaths[name] += 1
                    return
                else:
                    assert holders.setdefault(claim.key, name) == name
                    await claim.renew()
                    await claim.done({"by": name})
                    done.append(claim.key)

    async with anyio.create_task_group() as agents:
        for number in range(20):
            agents.start_soon(work, f"agent-{number}")
    assert sorted(done) == sorted(keys) and deaths
    assert {c.key: c.result["by"] for c in await listed(board.claims(state="done"))} == holders


async def test_a_claim_taken_by_another_agent_is_fenced(team):
    first = await team["a"].claim("key", lease=0.05)
    second = await eventually(lambda: team["b"].claim("key"))
    for late in (first.renew(), first.done()):
        with pytest.raises(LeaseLost):
            await late
    await first.release()
    assert await team["c"].claim("key") is None
    await second.release()
    assert (await team["c"].claim("key", "other")).key == "key"
