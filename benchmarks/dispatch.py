"""From an observation to its handler, and tasks a second beside a DBOS queue on SQLite.

    uv run --group bench python -m benchmarks.dispatch

Both sides run empty tasks, 32 at a time, timed from the first being sent until the last is stored
as done. DBOS polls its queue every 10 ms here instead of its default of a second.
"""

import asyncio
import statistics
import subprocess
import sys
import tempfile
import time

import redis.asyncio

from benchmarks.common import Row, fresh_daemon, percentiles, rates, table
from benchmarks.writes import concurrently
from blackboard import Agent

CONCURRENCY = 32


def make_agent(daemon, board, name="worker", **options):
    return Agent(name, board=board, url=daemon.url, token=daemon.token, **options)


async def latency(daemon, count=1000):
    worker, started, seconds, bare = make_agent(daemon, "latency"), asyncio.Queue(), [], []

    @worker.on("observation.added")
    async def note(task):
        started.put_nowait(time.perf_counter())

    async with (
        daemon.connect("latency", "probe") as board,
        redis.asyncio.from_url(daemon.redis_url) as client,
        worker.running(),
    ):
        for number in range(count):
            began = time.perf_counter()
            await board.observe(f"s{number}", "job", number)
            seconds.append(await started.get() - began)
            await asyncio.sleep(0.005)
            began = time.perf_counter()
            await client.xadd("bare", {"job": number})
            bare.append(time.perf_counter() - began)
            await asyncio.sleep(0.005)
    ratio = f"{statistics.median(seconds) / statistics.median(bare):.1f} ×"
    return percentiles(seconds), f"one `XADD` after the same pause: {percentiles(bare)}", ratio


async def task_rate(daemon, count, unmatched_triggers=0):
    worker = make_agent(daemon, "tasks", concurrency=CONCURRENCY)
    others = make_agent(daemon, "tasks", "others")

    @worker.on("observation.added", attribute="job")
    async def no_op(task):
        pass

    # They share the event's type and some of its fields, so that no single look-up rules them out.
    for number in range(unmatched_triggers):
        filters = [
            {"attribute": "job", "subject": f"other/{number}"},
            {"attribute": "job", "subject": f"team-{number}/*"},
            {"attribute": f"metric-{number}", "subject": "s*"},
            {"source": "probe", "value": f"never-{number}"},
        ]
        others.on("observation.added", **filters[number % len(filters)])(no_op)

    async with (
        daemon.connect("tasks") as operator,
        daemon.connect("tasks", "probe") as board,
    ):
        async with worker.running(), others.running():
            await operator.observe("warm", "up", 1)
            await operator.settle()
            began = time.perf_counter()
            await concurrently(board.observe, ((f"s{n}", "job", n) for n in range(count)))
            await operator.settle(600)
            elapsed = time.perf_counter() - began
        assert sum([agent.tasks["done"] async for agent in operator.agents()]) == count
        await operator.delete()
    return count / elapsed


def dbos_rate(count):
    """In a process of its own, since DBOS is a singleton."""
    command = [sys.executable, "-m", "benchmarks.dispatch", "dbos", str(count)]
    return float(subprocess.check_output(command, text=True).split()[-1])


def run_dbos(count):
    from dbos import DBOS

    with tempfile.TemporaryDirectory() as folder:
        database = f"sqlite:///{folder}/dbos.sqlite"
        DBOS(config={"name": "bench", "system_database_url": database, "log_level": "ERROR"})

        @DBOS.workflow()
        def no_op(number):
            pass

        DBOS.launch()
        queue = DBOS.register_queue(
            "jobs", worker_concurrency=CONCURRENCY, polling_interval_sec=0.01
        )
        queue.enqueue(no_op, -1).get_result()
        began = time.perf_counter()
        for handle in [queue.enqueue(no_op, number) for number in range(count)]:
            handle.get_result(polling_interval_sec=0.01)
        print(count / (time.perf_counter() - began))
        DBOS.destroy()


async def measure(count=10_000, rounds=3):
    with fresh_daemon() as daemon:
        idle = await latency(daemon)
        alone, with_unmatched, dbos = [], [], []
        for _ in range(rounds):
            alone.append(await task_rate(daemon, count))
            with_unmatched.append(await task_rate(daemon, count, unmatched_triggers=1000))
            dbos.append(dbos_rate(count // 10))
    return [
        Row("an observation to its handler's start, idle", *idle),
        rates("tasks", alone, "DBOS queue", dbos),
        rates(
            "tasks, with 1,000 triggers that do not match", with_unmatched, "without them", alone
        ),
    ]


if __name__ == "__main__":
    if sys.argv[1:2] == ["dbos"]:
        run_dbos(int(sys.argv[2]))
    else:
        print(table(asyncio.run(measure())))
