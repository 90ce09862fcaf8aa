"""What a delivery to a subscriber costs the gateway, beside `websockets.broadcast`.

    python -m benchmarks.subscribers [--subscribers 300] [--events 200] [--rounds 3]

Each subscriber has its own connection, and speaks the protocol on a bare websocket as the Python
client does. An event is written only once all have the one before, so that none share a push. The
peer is a websockets server on uvloop that broadcasts the same text. It fails if an event is missed.
"""

import argparse
import asyncio
import resource
import statistics
import subprocess
import sys
from contextlib import AsyncExitStack
from pathlib import Path

import psutil
import uvloop
import websockets
from pydantic_core import from_json, to_json

from benchmarks.common import Row, fresh_daemon, table
from blackboard.client.subscription import WINDOW
from blackboard.model import wire

_OPTIONS = {"compression": None, "ping_interval": None}
_ACKNOWLEDGE = wire.notification(
    "acknowledge", to_json({"subscription": "s", "count": WINDOW // 2})
)


def cpu_seconds(process):
    """Of its main thread. Linux counts this in nanoseconds, where psutil has hundredths."""
    return int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0]) / 1e9


async def connect_all(stack, url, count):
    opening = (websockets.connect(url, proxy=None, **_OPTIONS) for _ in range(count))
    return [await stack.enter_async_context(each) for each in opening]


async def ours(daemon, subscribers, events):
    """Returns the CPU seconds for each delivery, KiB for each subscriber, and the last push."""
    process, url = psutil.Process(daemon.process.pid), daemon.url.replace("http", "ws", 1)
    hello = {"board": "fan", "name": "reader", "token": daemon.token}
    subscribe = {"subscription": "s", "window": WINDOW}
    async with AsyncExitStack() as stack:
        writer = await stack.enter_async_context(daemon.connect("fan", "writer"))
        await writer.observe("warm", "up", 0)
        memory, sockets = process.memory_info().rss, []
        for _ in range(subscribers):
            sockets += await connect_all(stack, url + wire.PATH, 1)
            for method, params in (("hello", hello), ("subscribe", subscribe)):
                await sockets[-1].send(wire.request(1, method, to_json(params)), text=True)
                assert "result" in (reply := from_json(await sockets[-1].recv())), reply
        started = cpu_seconds(process)
        for number in range(events):
            await writer.observe(f"subject/{number}", "count", number)
            for socket in sockets:
                push = await socket.recv()
                assert [event["value"] for event in from_json(push)["params"]["events"]] == [number]
                if (number + 1) % (WINDOW // 2) == 0:
                    await socket.send(_ACKNOWLEDGE, text=True)
        each = (cpu_seconds(process) - started) / subscribers / events
        return each, (process.memory_info().rss - memory) / subscribers / 1024, push


async def theirs(text, subscribers, events):
    command = [sys.executable, "-m", "benchmarks.subscribers", "--serve"]
    async with AsyncExitStack() as stack:
        server = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        stack.callback(server.terminate)
        url = f"ws://127.0.0.1:{server.stdout.readline().strip()}"
        sockets = await connect_all(stack, url, subscribers)
        started = cpu_seconds(server)
        for _ in range(events):
            await sockets[0].send(text)
            for socket in sockets:
                assert from_json(await socket.recv())
        return (cpu_seconds(server) - started) / subscribers / events


async def serve_broadcasts():
    async def repeat_to_all(socket):
        async for text in socket:
            websockets.broadcast(server.connections, text)

    async with websockets.serve(repeat_to_all, "127.0.0.1", 0, **_OPTIONS) as server:
        print(server.sockets[0].getsockname()[1], flush=True)
        await server.serve_forever()


async def measure(subscribers, events, rounds):
    costs, memory = [], []
    with fresh_daemon() as daemon:
        for _ in range(rounds):
            cost, kib, push = await ours(daemon, subscribers, events)
            costs.append((cost, await theirs(push, subscribers, events)))
            memory.append(kib)
    own, peer = (statistics.median(each) * 1e6 for each in zip(*costs, strict=True))
    ratio = statistics.median(a / b for a, b in costs)
    work = f"the gateway's CPU for a delivery, {subscribers:,} subscribers"
    return [
        Row(work, f"{own:.0f} µs", f"`websockets.broadcast`: {peer:.0f} µs", f"{ratio:.1f} ×"),
        Row("its memory for a subscriber", f"{max(memory):.0f} KiB"),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--subscribers", type=int, default=300)
    parser.add_argument("--events", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    options = vars(parser.parse_args())
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, options["subscribers"] + 1000), hard))
    if options.pop("serve"):
        uvloop.run(serve_broadcasts())
    else:
        print(table(asyncio.run(measure(**options))))


if __name__ == "__main__":
    main()
