"""Observations per second, until the controller has processed all, against a bare XADD loop.

    python -m benchmarks.writes

Five sources observe each topic, and each is right three times in four, so the controller has
promotions, conflicts and refits to make. The lighter load gives each observation a topic of its
own. The XADD loop sends the same fields to the same Redis, from as many tasks.
"""

import argparse
import asyncio
import csv
import random
import sys
import time
from contextlib import AsyncExitStack

import anyio
import redis.asyncio

from benchmarks.common import Row, fresh_daemon, percentiles, rates, table

WRITERS = 64
SOURCES = 5


def statements(count, first=0, per_topic=SOURCES):
    """(source, keywords) for `count` observations."""
    rng = random.Random(first)
    for number in range(first, first + count):
        topic, source = number // per_topic, number % SOURCES
        cause = topic % 7 if rng.random() < 0.75 else rng.randrange(7)
        yield (
            source,
            {
                "subject": f"service/{topic}",
                "attribute": "root_cause",
                "value": f"cause-{cause}",
                "confidence": 0.8,
            },
        )


async def concurrently(write, items, writers=WRITERS):
    items = iter(items)

    async def writer():
        for item in items:
            await write(*item)

    await asyncio.gather(*(writer() for _ in range(writers)))


async def xadd_rate(url, count):
    items = list(statements(count))
    async with redis.asyncio.from_url(url) as client:

        def add(source, fields):
            return client.xadd("bare", {"source": source, **fields})

        await concurrently(add, items[:500])
        started = time.perf_counter()
        await concurrently(add, items)
        elapsed = time.perf_counter() - started
        await client.delete("bare")
    return count / elapsed


async def processed_rate(daemon, count, send, per_topic):
    items = list(statements(count, per_topic=per_topic))
    async with AsyncExitStack() as stack:
        operator = await stack.enter_async_context(daemon.connect("writes"))
        sources = [
            await stack.enter_async_context(daemon.connect("writes", f"source-{number}"))
            for number in range(SOURCES)
        ]
        started = time.perf_counter()
        await send(sources, items)
        await operator.settle(600)
        elapsed = time.perf_counter() - started
        last = await operator.topic(items[-1][1]["subject"], "root_cause")
        assert sum(len(finding.observations) for finding in last.findings) == per_topic
        await operator.delete()
    return count / elapsed


async def import_rate(daemon, count):
    """Of the whole command, with its start and its check of the file."""
    file = daemon.folder.with_suffix(".csv")
    with file.open("w", newline="") as output:
        rows = [{"source": f"source-{source}", **fields} for source, fields in statements(count)]
        writer = csv.DictWriter(output, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    command = sys.executable, "-m", "blackboard", "import", file, "--board", "writes"
    started = time.perf_counter()
    await anyio.run_process(command, env=daemon.env)
    elapsed = time.perf_counter() - started
    async with daemon.connect("writes") as operator:
        assert (await operator.topic(rows[-1]["subject"], "root_cause")).findings
        await operator.delete()
    return count / elapsed


async def one_by_one(sources, items):
    await concurrently(lambda source, fields: sources[source].observe(**fields), items)


async def in_bulk(sources, items):
    await asyncio.gather(
        *(
            board.observe_many(fields for _, fields in items[number::SOURCES])
            for number, board in enumerate(sources)
        )
    )


LOADS = {
    f"{WRITERS} concurrent `observe`s, five to a topic": (one_by_one, SOURCES),
    f"{WRITERS} concurrent `observe`s, one to a topic": (one_by_one, 1),
    "`observe_many`, five to a topic": (in_bulk, SOURCES),
    "`observe_many`, one to a topic": (in_bulk, 1),
}


async def latencies(write, count):
    seconds = []
    for _, fields in statements(count):
        started = time.perf_counter()
        await write(fields)
        seconds.append(time.perf_counter() - started)
    return percentiles(seconds)


async def measure(count=30_000, rounds=3):
    with fresh_daemon() as daemon:
        bare, imports, ours = [], [], {load: [] for load in LOADS}
        for _ in range(rounds):
            bare.append(await xadd_rate(daemon.redis_url, count))
            for load, (send, per_topic) in LOADS.items():
                ours[load].append(await processed_rate(daemon, count, send, per_topic))
            imports.append(await import_rate(daemon, count))
        async with (
            daemon.connect("latency", "source") as board,
            redis.asyncio.from_url(daemon.redis_url) as client,
        ):
            alone = await latencies(lambda fields: board.observe(**fields), 3000)
            theirs = await latencies(lambda fields: client.xadd("bare", fields), 3000)
    return [
        *(rates(load, ours[load], "`XADD` loop", bare) for load in LOADS),
        rates("`blackboard import`, five to a topic", imports, "`XADD` loop", bare),
        Row("one writer's latency", alone, f"`XADD`: {theirs}"),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=30_000)
    parser.add_argument("--rounds", type=int, default=3)
    print(table(asyncio.run(measure(**vars(parser.parse_args())))))
