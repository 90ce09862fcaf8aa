"""Many subscribers on one gateway, each on its own connection. It fails if one misses an event.

    python -m benchmarks.subscribers [--subscribers 5000] [--events 100]

The subscribers speak the protocol on bare websockets, so that one process can hold them all.
"""

import argparse
import asyncio
import resource
import time

import psutil
import websockets
from pydantic_core import from_json, to_json

from benchmarks.common import fresh_daemon
from blackboard.model import wire

_SOCKET_OPTIONS = {"proxy": None, "compression": None, "ping_interval": None, "open_timeout": None}
_ACKNOWLEDGE = wire.notification("acknowledge", b'{"subscription":"s"}')


async def fan_out(daemon, subscribers, events):
    process, opening = psutil.Process(daemon.process.pid), asyncio.Semaphore(25)
    ready, done = (asyncio.Barrier(subscribers + 1) for _ in range(2))

    url, token = daemon.url.replace("http", "ws", 1) + wire.PATH, daemon.token

    async def subscriber(number):
        await opening.acquire()
        async with websockets.connect(url, **_SOCKET_OPTIONS) as socket:
            hello = {"board": "fan", "name": f"reader-{number}", "token": token}
            for method, params in (("hello", hello), ("subscribe", {"subscription": "s"})):
                await socket.send(wire.request(1, method, to_json(params)), text=True)
                assert "result" in (reply := from_json(await socket.recv())), reply
            opening.release()
            await ready.wait()
            seen = []
            while len(seen) < events:
                seen += [e["value"] for e in from_json(await socket.recv())["params"]["events"]]
                await socket.send(_ACKNOWLEDGE, text=True)
            assert seen == list(range(events)), f"subscriber {number} saw {seen}"
            await done.wait()

    async with daemon.connect("fan", "writer") as writer, asyncio.TaskGroup() as tasks:
        await writer.observe("warm", "up", 0)
        baseline_rss = process.memory_info().rss
        for number in range(subscribers):
            tasks.create_task(subscriber(number))
        await ready.wait()
        started, cpu = time.perf_counter(), sum(process.cpu_times()[:2])
        for number in range(events):
            await writer.observe(f"subject/{number}", "count", number)
        await done.wait()
        elapsed, cpu = time.perf_counter() - started, sum(process.cpu_times()[:2]) - cpu
        each = (process.memory_info().rss - baseline_rss) / subscribers / 1024
    print(
        f"{subscribers:,} subscribers each got all {events:,} events, in order, in {elapsed:.1f} s."
        f"\nThe daemon used {cpu:.1f} s of CPU, and {each:.0f} KiB for each subscriber."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--subscribers", type=int, default=5000)
    parser.add_argument("--events", type=int, default=100)
    options = parser.parse_args()
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, options.subscribers + 1000), hard))
    with fresh_daemon() as daemon:
        work = fan_out(daemon, options.subscribers, options.events)
        asyncio.run(asyncio.wait_for(work, 900))


if __name__ == "__main__":
    main()
