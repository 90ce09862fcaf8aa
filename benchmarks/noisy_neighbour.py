"""How long a write and a read take on one board, while another takes the heaviest inputs.

    python -m benchmarks.noisy_neighbour [NAME...]

It exits with 1 if a p99 is 250 ms or more, or if anything waits a second.
"""

import asyncio
import sys
import tempfile
import time
from contextlib import AsyncExitStack, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.common import fresh_daemon
from benchmarks.probe import probing
from blackboard import InvalidInput, LimitExceeded
from blackboard.model.operations.agents import RegisterAgent
from blackboard.model.operations.observations import ImportObservations

MAX_P99, MAX_WAIT = 0.25, 1.0


def rows(count, first=0, **fields):
    return [
        {"subject": f"s{n}", "attribute": "a", "value": n % 7, **fields}
        for n in range(first, first + count)
    ]


async def import_rows(board, given):
    marked = [{"source": "file", "mark": str(n), **row} for n, row in enumerate(given)]
    for start in range(0, len(marked), 500):
        await board._call(ImportObservations.of(file="rows", rows=marked[start : start + 500]))


async def nothing(board, connect):
    """nothing"""
    await asyncio.sleep(2)


async def marks(board, connect):
    """values of 60,000 combining marks"""
    for n in range(30):
        await board.observe(f"s{n}", "a", "a" + "\u0301\u0316" * 30_000)


async def large_values(board, connect):
    """30 MB of values, in requests of 4 MB"""
    for n in range(2):
        await board.observe_many(rows(1000, 1000 * n, value="Größe 12 " * 1350))


async def half_life(board, connect):
    """4,000 sources on one topic, under a `half_life`"""
    await board.set_policy("a", half_life=900)
    start = datetime.now(UTC) - timedelta(days=6)
    history = [
        row | {"source": f"p{n}", "observed_at": start + timedelta(minutes=2 * n)}
        for n, row in enumerate(rows(4000, subject="s"))
    ]
    await import_rows(board, history)


async def forgets(board, connect):
    """nine `forget`s a second, beside 10,000 writes"""
    writing = asyncio.ensure_future(import_rows(board, rows(10_000)))
    for _ in range(27):
        await board.forget(id=(await board.remember("A note")).id, wait=False)
        await asyncio.sleep(1 / 9)
    await writing


async def cron(board, connect):
    """a cron line that never matches in its time zone"""
    agent, schedule = await connect("clock"), {"cron": "*/15 2 * 3 SUN#2", "tz": "America/New_York"}
    for _ in range(20):
        with suppress(InvalidInput):
            await agent._call(RegisterAgent.of(triggers=[{"handler": "h", "schedule": schedule}]))


async def fan_out(board, connect):
    """400 triggers and 100 rows, which make 40,000 tasks"""
    triggers = [
        {"handler": f"h{n}", "conditions": [{"type": "observation.added"}]} for n in range(400)
    ]
    await (await connect("wide"))._call(RegisterAgent.of(triggers=triggers))
    await board.observe_many(rows(100))


async def ruled_out(board, connect):
    """1,000 values ruled out on one topic"""
    values = [row | {"value": n} for n, row in enumerate(rows(1001, subject="s", refutes=True))]
    await board.observe_many(values[:1000])
    with suppress(LimitExceeded):
        await board.observe_many(values[1000:])
    await (await connect("other")).observe("s", "a", "the answer")


async def bulk(board, connect):
    """eight sources that loop `observe_many` for 8 s"""
    end = time.monotonic() + 8

    async def write(source):
        first = 0
        while time.monotonic() < end:
            await source.observe_many(rows(1000, first))
            first += 1000

    await asyncio.gather(*[write(await connect(f"source-{n}")) for n in range(8)])


async def transfer(board, connect):
    """an import of 30,000 rows, an export beside a `forget`, and a restore"""
    await import_rows(board, rows(30_000))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "export")
        await asyncio.gather(board.export(file), board.forget(subject="nobody", wait=False))
        await board.restore(file, replace=True)


async def runs(board, connect):
    """1,000 runs, finished and then deleted in bulk"""
    for n in range(1000):
        async with board.run(f"run-{n}") as run:
            await run.finish()
    assert await board.delete_runs(older_than=0) == 1000


LOADS = [
    nothing, marks, large_values, half_life, forgets, cron, fan_out, ruled_out, bulk, transfer,
    runs,
]  # fmt: skip


async def run_load(daemon, load):
    async with AsyncExitStack() as stack:

        async def connect(name=None):
            return await stack.enter_async_context(daemon.connect(load.__name__, name))

        board = await connect()
        await load(board, connect)
        await board.settle(600, tasks=False)
        await board.delete()


def main(names):
    print("| The other board takes | For | p50 | p99 | Longest |\n|---|---|---|---|---|")
    is_met = True
    with fresh_daemon() as daemon, probing(daemon) as take:
        for load in (load for load in LOADS if not names or load.__name__ in names):
            take()
            started = time.perf_counter()
            asyncio.run(run_load(daemon, load))
            took, seconds = time.perf_counter() - started, sorted(take())
            p50, p99, longest = (seconds[int(q * (len(seconds) - 1) + 0.5)] for q in (0.5, 0.99, 1))
            times = " | ".join(f"{1000 * each:.0f} ms" for each in (p50, p99, longest))
            print(f"| {load.__doc__} | {took:.1f} s | {times} |", flush=True)
            is_met &= p99 < MAX_P99 and longest < MAX_WAIT
    return not is_met


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
