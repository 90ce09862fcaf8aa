"""With 5 ms added to each round trip to Redis, as a slow disk's fsync would add it.

    python -m benchmarks.slow_redis

One writer pays the delay for every observation. Concurrent writers share it.
"""

import asyncio
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from benchmarks.common import Row, fresh_daemon, table
from benchmarks.writes import WRITERS, concurrently, statements
from namespaces.embedded import embedded_redis

DELAY = 0.005


async def copy(reader, writer, delay):
    with suppress(OSError):
        while data := await reader.read(1 << 20):
            await asyncio.sleep(delay)
            writer.write(data)
    writer.close()


async def rate(board, count, writers):
    started = time.perf_counter()
    await concurrently(lambda _, fields: board.observe(**fields), statements(count), writers)
    await board.settle(600)
    return count / (time.perf_counter() - started)


async def measure():
    with tempfile.TemporaryDirectory() as folder:
        async with embedded_redis(Path(folder)) as redis:

            async def relay(*client):
                server = await asyncio.open_unix_connection(redis.url.removeprefix("unix://"))
                await asyncio.gather(
                    copy(client[0], server[1], DELAY), copy(server[0], client[1], 0)
                )

            async with await asyncio.start_server(relay, "127.0.0.1", 0) as proxy:
                url = f"redis://127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
                return await asyncio.to_thread(asyncio.run, measure_through(url))


async def measure_through(url):
    with fresh_daemon("--redis", url) as daemon:
        async with daemon.connect("slow", "source") as board:
            one, many = await rate(board, 300, 1), await rate(board, 10_000, WRITERS)
    return [
        Row(
            f"{WRITERS} concurrent `observe`s, 5 ms from Redis",
            f"{many:,.0f} a second",
            f"one writer: {one:,.0f}",
            f"{many / one:.0f} ×",
        )
    ]


if __name__ == "__main__":
    print(table(asyncio.run(measure())))
