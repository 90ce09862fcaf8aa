"""The cost of overturning a premise, by how much rests on it, and what others wait meanwhile.

    python -m benchmarks.premises

Each conclusion is a topic with two voices. In a fan all rest on the premise; in a chain each rests
on the one before. Processor time is that of the daemon and its Redis. Meanwhile two other sources
keep agreeing on unrelated topics, and each time wait for the promotion.
"""

import argparse
import asyncio
import statistics
import time
from contextlib import AsyncExitStack
from itertools import count

import psutil

from benchmarks.common import Row, fresh_daemon, table
from blackboard.model.values import topic_id, value_key

SHAPES = {"fan": (2_500, 10_000), "chain": (250, 1_000)}


def processor_seconds(daemon):
    parent = psutil.Process(daemon.process.pid)
    return sum(sum(each.cpu_times()[:2]) for each in (parent, *parent.children(recursive=True)))


def conclusions(shape, size):
    for number in range(1, size + 1):
        premise = topic_id(f"t{number - 1 if shape == 'chain' else 0}", "holds") + value_key("yes")
        yield {"subject": f"t{number}", "attribute": "holds", "value": "yes", "given": [premise]}


async def build(operator, sources, shape, size):
    await operator.make_ruling("t0", "holds", "yes", reason="Checked.")
    await operator.settle()
    rows = list(conclusions(shape, size))
    for row in rows if shape == "chain" else ():
        await sources[0].observe(**row)  # A premise must exist before the request that names it.
    await operator.settle(600)
    for source in sources[shape == "chain" :]:
        await source.observe_many(rows)
    await operator.settle(600)


async def rule(operator, value, size):
    """Returns once every conclusion has followed."""
    await operator.make_ruling("t0", "holds", value, reason="Checked again.")
    await operator.settle(600)
    assert (await operator.get(f"t{size}", "holds") is None) == (value == "no")


async def unrelated_promotions(sources, names, is_done):
    seconds = []
    while not is_done(seconds):
        subject, started = next(names), time.perf_counter()
        for source in sources:
            await source.observe(subject, "other", 1)
        assert await sources[1].get(subject, "other") == 1
        seconds.append(time.perf_counter() - started)
    return seconds


def spread(seconds):
    return f"median {statistics.median(seconds) * 1000:.0f} ms, worst {max(seconds) * 1000:.0f} ms"


async def measure_one(daemon, shape, size):
    async with AsyncExitStack() as stack:
        operator, *sources = [
            await stack.enter_async_context(daemon.connect(f"{shape}-{size}", name))
            for name in (None, "a", "b")
        ]
        await build(operator, sources, shape, size)
        before = processor_seconds(daemon)
        await rule(operator, "no", size)
        cost = processor_seconds(daemon) - before
        promoted = [f async for f in operator.findings(attribute="holds", status="promoted")]
        assert [finding.value for finding in promoted] == ["no"]

        names = (f"unrelated-{number}" for number in count())
        idle = await unrelated_promotions(sources, names, lambda seconds: len(seconds) == 20)
        await operator.settle(600)
        async with operator.subscribe("finding.promoted", attribute="holds") as events:

            async def all_have_risen():
                for _ in range(size + 1):
                    await anext(events)

            await operator.make_ruling("t0", "holds", "yes", reason="It was right after all.")
            rising = asyncio.create_task(all_have_risen())
            busy = await unrelated_promotions(sources, names, lambda _: rising.done())
        await operator.delete()
    return [
        Row(
            f"overturning a {shape} of {size:,}",
            f"{cost:.2f} s of processor time, {cost / size * 1000:.2f} ms each",
        ),
        Row("an unrelated promotion, while they rise again", spread(busy), f"idle: {spread(idle)}"),
    ]


async def measure():
    with fresh_daemon() as daemon:
        return [
            row
            for shape, sizes in SHAPES.items()
            for size in sizes
            for row in await measure_one(daemon, shape, size)
        ]


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    print(table(asyncio.run(measure())))
