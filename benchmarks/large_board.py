"""A board of a million observations: speed compared with a tenth of that, size, and a restart.

python -m benchmarks.large_board [--count 1000000]
"""

import argparse
import asyncio
import random
import statistics
import time
from contextlib import AsyncExitStack

from benchmarks.common import Row, fresh_daemon, table
from benchmarks.writes import SOURCES, in_bulk, statements

PROBES = 1000


async def fill(sources, first, count):
    for start in range(first, first + count, 20_000):
        await in_bulk(sources, list(statements(min(20_000, first + count - start), start)))


async def median_ms(call, arguments):
    seconds = []
    for each in arguments:
        started = time.perf_counter()
        await call(*each)
        seconds.append(time.perf_counter() - started)
    return 1000 * statistics.median(seconds)


async def probe(board, size):
    """One writer's and one reader's median time, on topics all over the board."""
    rng = random.Random(size)
    subjects = [f"service/{rng.randrange(size // SOURCES)}" for _ in range(PROBES)]
    await board.settle(3600)
    reads = await median_ms(board.topic, [(subject, "root_cause") for subject in subjects])
    writes = await median_ms(board.observe, [(s, "root_cause", "cause-1") for s in subjects])
    return writes, reads


async def measure(count=1_000_000):
    with fresh_daemon() as daemon:
        async with AsyncExitStack() as stack:
            sources = [
                await stack.enter_async_context(daemon.connect("large", f"source-{number}"))
                for number in range(SOURCES)
            ]
            board, small = sources[0], count // 10
            await fill(sources, 0, small)
            before = await probe(board, small)
            await fill(sources, small, count - small)
            after = await probe(board, count)
            size = daemon.redis().info("memory")["used_memory"]

        # With a Redis of its own that stays up, this times the controller and not Redis's loading.
        daemon.kill()
        started = time.perf_counter()
        with fresh_daemon("--redis", daemon.redis_url) as second:
            async with second.connect("large", "source-0") as board:
                await board.observe("service/0", "root_cause", "again")
                await board.topic("service/0", "root_cause")
            taken_over = time.perf_counter() - started

        started = time.perf_counter()
        async with daemon.start().connect("large", "source-0") as board:
            await board.observe("service/1", "root_cause", "again")
            await board.topic("service/1", "root_cause")
        restarted = time.perf_counter() - started
    return [
        *(
            Row(
                f"{work}, at {count:,}",
                f"{big:.2f} ms",
                f"at {small:,}: {little:.2f} ms",
                f"{big / little:.2f} ×",
            )
            for work, little, big in zip(("a write", "a topic's read"), before, after, strict=True)
        ),
        Row("Redis's memory for an observation, with its history", f"{size / count:,.0f} bytes"),
        Row("weighing again after `kill -9`, with Redis still up", f"{taken_over:.1f} s"),
        Row("the same, when the embedded Redis must load the board", f"{restarted:.1f} s"),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1_000_000)
    print(table(asyncio.run(measure(**vars(parser.parse_args())))))
