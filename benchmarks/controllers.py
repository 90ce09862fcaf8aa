"""How soon a controller takes over from one that was killed, and what idle boards cost.

    python -m benchmarks.controllers [--boards 1000]

It fails if a takeover takes more than 5 s.
"""

import argparse
import asyncio
import sys
import tempfile
import time
from contextlib import ExitStack

import psutil

from benchmarks.common import fresh_daemon
from namespaces.board_store import BoardStore
from namespaces.redis.client import open_redis
from tests.metrics import scrape
from tests.redis_servers import Redis
from tests.waits import eventually

BUSY_BOARDS = 8
IDLE_SECONDS = 60


async def write_to_each_board(gateway):
    async def write(name):
        async with gateway.connect(name, "a") as board:
            await board.observe("s", "time", time.time())
            await board.settle(60)

    await asyncio.gather(*(write(f"busy-{number}") for number in range(BUSY_BOARDS)))


async def takeover(gateway, victim):
    await write_to_each_board(gateway)
    await eventually(lambda: scrape(victim, gateway.token)["controller_boards"] == BUSY_BOARDS / 2)
    await write_to_each_board(gateway)
    victim.kill()
    started = time.perf_counter()
    await write_to_each_board(gateway)
    return time.perf_counter() - started


async def idle_cost(redis, gateway, controller, count):
    processes = [psutil.Process(each.process.pid) for each in (controller, redis)]
    resident = processes[0].memory_info().rss
    async with open_redis(redis.url) as client:
        for number in range(count):
            await BoardStore(client, f"idle-{number}").create()

    def all_idle():
        found = scrape(controller, gateway.token)
        return found["controller_boards"] > count and not found["controller_boards_awake"]

    await eventually(all_idle, 300)
    await asyncio.sleep(3)
    before = [sum(process.cpu_times()[:2]) for process in processes]
    await asyncio.sleep(IDLE_SECONDS)
    controller_cpu, redis_cpu = (
        (sum(process.cpu_times()[:2]) - earlier) / IDLE_SECONDS
        for process, earlier in zip(processes, before, strict=True)
    )
    each = (processes[0].memory_info().rss - resident) / count / 1024
    print(
        f"With {count:,} idle boards the controller uses {controller_cpu:.1%} of a core, "
        f"and {each:.0f} KiB for each. Redis uses {redis_cpu:.1%}."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--boards", type=int, default=1000)
    options = parser.parse_args()
    with ExitStack() as stack:
        redis = stack.enter_context(Redis(stack.enter_context(tempfile.TemporaryDirectory())))
        gateway, victim, survivor = (
            stack.enter_context(
                fresh_daemon(
                    "--redis", redis.url, "--role", role, config="[controller]\nrest_after = 5"
                )
            )
            for role in ("gateway", "controller", "controller")
        )
        seconds = asyncio.run(takeover(gateway, victim))
        print(f"After kill -9 of a controller, all its boards were served in {seconds:.1f} s.")
        asyncio.run(idle_cost(redis, gateway, survivor, options.boards))
    sys.exit("The takeover took too long." if seconds > 5 else 0)


if __name__ == "__main__":
    main()
