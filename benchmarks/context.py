"""How long `context` takes on a board of 100,000 topics, beside the same call on one of 1,000.

python -m benchmarks.context [--topics 100000]
"""

import argparse
import asyncio
import statistics
import time
from contextlib import AsyncExitStack

from benchmarks.common import Row, fresh_daemon, table

ROUNDS = 21
SMALL = 1000
SOURCES = 4


def observations(source, topics):
    """Of 20 topics, one is contested and two are promoted. The rest are leads."""
    for number in topics:
        if source < {0: 2, 1: SOURCES, 2: SOURCES}.get(number % 20, 1):
            cause = f"cause-{number % 7 + (source if number % 20 == 0 else 0)}"
            yield {"subject": f"service/{number}", "attribute": "root_cause", "value": cause}


async def median_ms(board, **scope):
    seconds = []
    for _ in range(ROUNDS):
        started = time.perf_counter()
        await board.context(1500, **scope)
        seconds.append(time.perf_counter() - started)
    return 1000 * statistics.median(seconds)


async def probe(sources, topics):
    for number, source in enumerate(sources):
        await source.observe_many(observations(number, topics))
    board = sources[0]
    await board.settle(3600)
    whole = await board.context(1500)
    assert len(whole.citations) + whole.left_out == topics.stop
    await board.observe("service/3", "root_cause", f"cause-{topics.stop}")
    scopes = {
        "the whole board": {},
        "one subject": {"subject": "service/17"},
        "`service/1*`": {"subject": "service/1*"},
        "`service/*`": {"subject": "service/*"},
        "`service/*`, since a cursor": {"subject": "service/*", "since": whole.cursor},
        "`*/17`": {"subject": "*/17"},
        "a query, once it is indexed": {"query": "What is the cause for service/17?"},
    }
    return {name: await median_ms(board, **scope) for name, scope in scopes.items()}


async def measure(topics):
    with fresh_daemon() as daemon:
        async with AsyncExitStack() as stack:
            sources = [
                await stack.enter_async_context(daemon.connect("context", f"source-{number}"))
                for number in range(SOURCES)
            ]
            small = await probe(sources, range(SMALL))
            large = await probe(sources, range(SMALL, topics))
    return [
        Row(
            f"`context(1500)` on {topics:,} topics: {name}",
            f"{large[name]:.1f} ms",
            f"on {SMALL:,}: {small[name]:.1f} ms",
            f"{large[name] / small[name]:.1f} ×",
        )
        for name in large
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--topics", type=int, default=100_000)
    print(table(asyncio.run(measure(parser.parse_args().topics))))
