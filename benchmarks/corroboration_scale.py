"""What weighing costs as observations grow tenfold, on many topics and on one.

    uv run python -m benchmarks.corroboration_scale [--size 5000]

Observations are imported through a gateway that has no controller. The corroboration stage then
works through the log in this process, refits included, so its CPU time is measured alone.
"""

import argparse
import asyncio
import gc
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from random import Random
from statistics import fmean

from blackboard import RateLimited, connect
from blackboard.model.operations.observations import ImportObservations
from blackboard.model.settings import Settings
from controller.corroboration.stage import Corroboration
from controller.loop import new_lease
from namespaces.board_store import BoardStore
from namespaces.embedded import embedded_redis
from namespaces.redis.client import RedisClient, open_redis
from namespaces.stores import commits, leases

SHAPES: dict[str, Callable[[int], tuple[str, str]]] = {
    "a fresh topic each": lambda n: (f"s{n % 50}", f"t{n}"),
    "five on each topic": lambda n: (f"s{n % 50}", f"t{n // 5}"),
    "one topic, a source each": lambda n: (f"s{n}", "t"),
    "one topic, 20 sources": lambda n: (f"s{n % 20}", "t"),
}
MAX_GROWTH = 12
ROUNDS = 2


async def fill(folder: Path, name: str, shape: str, count: int) -> None:
    url, token = ((folder / file).read_text().strip() for file in ("address", "admin.token"))
    random = Random(0)
    async with connect(name, url=url, token=token) as board:
        for start in range(0, count, 500):
            rows = [
                dict(zip(("source", "subject"), SHAPES[shape](n), strict=True))
                | {"attribute": "a", "value": random.choice("aaaaaabcd"), "mark": str(n)}
                for n in range(start, min(start + 500, count))
            ]
            try:
                await board._call(ImportObservations.of(file="f", rows=rows))
            except RateLimited as limited:
                await asyncio.sleep(limited.details["retry_after"])
                await board._call(ImportObservations.of(file="f", rows=rows))


async def weigh(client: RedisClient, name: str) -> tuple[float, float]:
    """Seconds of CPU until the log was weighed, and until the refit was done too."""
    board, lease = BoardStore(client, name), new_lease()._replace(seconds=3600)
    await leases.take(board, lease)
    stage, start, weighed = Corroboration(board, Settings()), time.process_time(), 0.0
    while True:
        turn, commit = await commits.read_turn(board), commits.Commit()
        await stage.decide(turn, commit)
        if not await commit.apply(board, turn, lease.token, ""):
            raise RuntimeError("another controller has the board")
        if turn.end == turn.head:
            weighed = weighed or time.process_time() - start
            if not stage.busy():
                return weighed, time.process_time() - start


async def measure(folder: Path, redis_url: str, size: int) -> bool:
    linear = True
    print(
        f"{'µs of CPU an observation':28}{size:>8,}{10 * size:>9,}  log alone  growth  bytes each"
    )
    async with open_redis(redis_url) as client:

        async def used() -> int:
            return int((await client.call("INFO", "memory")).split(b"used_memory:")[1].split()[0])

        for index, shape in enumerate(SHAPES):
            # Small boards surround each large one, with as many observations in all, so that both
            # sizes meet the same swings in the machine's speed.
            counts = [*[size] * 5, 10 * size, *[size] * 5] * ROUNDS
            tries: dict[int, list[tuple[float, float]]] = {size: [], 10 * size: []}
            for number, count in enumerate(counts):
                await fill(folder, name := f"{index}-{number}", shape, count)
                before = await used()
                gc.collect()
                tries[count].append(await weigh(client, name))
                if count > size:
                    each = (await used() - before) / count
            costs = [fmean(whole for _, whole in tries[n]) / n * 1e6 for n in tries]
            growth = 10 * costs[1] / costs[0]
            linear = linear and growth <= MAX_GROWTH
            alone = fmean(log for log, _ in tries[10 * size]) / (10 * size) * 1e6
            print(
                f"{shape:28}{costs[0]:8.0f}{costs[1]:9.0f}{alone:11.0f}{growth:7.1f}×{each:12.0f}"
            )
    return linear


async def serve_and_measure(folder: Path, size: int) -> bool:
    async with embedded_redis(folder / "redis") as redis:
        serve = [
            "serve",
            "--data",
            folder,
            "--port",
            "0",
            "--role",
            "gateway",
            "--redis",
            redis.url,
        ]
        command = [sys.executable, "-m", "blackboard", *map(str, serve)]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as daemon:
            try:
                while not (folder / "address").exists():
                    if daemon.poll() is not None:
                        raise RuntimeError("the gateway did not start")
                    await asyncio.sleep(0.05)
                return await measure(folder, redis.url, size)
            finally:
                daemon.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=5000, help="the smaller count")
    size = parser.parse_args().size
    # As the daemon does.
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
    with tempfile.TemporaryDirectory() as folder:
        linear = asyncio.run(serve_and_measure(Path(folder), size))
    sys.exit(
        None if linear else f"Ten times the observations cost over {MAX_GROWTH} times as much."
    )


if __name__ == "__main__":
    main()
