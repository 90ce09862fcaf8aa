"""How throughput changes with the number of gateways and controllers, and what each part costs.

    python -m benchmarks.processes [--count 20000] [--rounds 2]

The load is that of `benchmarks.writes`, 64 concurrent `observe`s with five to a topic, spread
evenly over four boards and over the gateways. It comes from this one process.
"""

import argparse
import asyncio
import statistics
import tempfile
import time
from contextlib import AsyncExitStack, ExitStack, contextmanager
from pathlib import Path

import psutil

from benchmarks.common import fresh_daemon
from benchmarks.writes import SOURCES, WRITERS, concurrently, statements
from tests.redis_servers import Redis

BOARDS = 4
DEPLOYMENTS = {
    "`serve`, with `controller.own_process = false`": (0, 0, "[controller]\nown_process = false"),
    "`serve`": (0, 0, ""),
    "1 gateway, 1 controller": (1, 1, ""),
    "2 gateways, 2 controllers": (2, 2, ""),
}


@contextmanager
def deployed(gateways, controllers, config):
    """Yields the daemons to connect to, and the processes of gateways, controllers and Redis."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        redis = stack.enter_context(Redis(folder))
        (token := folder / "token").write_text("bb_" + "0123456789abcdef" * 4)

        def start(role):
            arguments = "--redis", redis.url, "--role", role, "--admin-token-file", token
            daemon = stack.enter_context(fresh_daemon(*arguments, config=config))
            return daemon, psutil.Process(daemon.process.pid)

        front = [start("gateway") for _ in range(gateways)] or [start("all")]
        back = [start("controller")[1] for _ in range(controllers)] or front[0][1].children()
        parts = [process for _, process in front], back, [psutil.Process(redis.process.pid)]
        yield [daemon for daemon, _ in front], parts, token.read_text()


async def load(daemons, token, name, count):
    async with AsyncExitStack() as stack:
        boards = [
            [
                await stack.enter_async_context(
                    daemons[board % len(daemons)].connect(f"{name}-{board}", f"s{source}", token)
                )
                for source in range(SOURCES)
            ]
            for board in range(BOARDS)
        ]
        items = list(statements(count // BOARDS))

        async def write(sources):
            def observe(source, fields):
                return sources[source].observe(**fields)

            await concurrently(observe, items, WRITERS // BOARDS)
            await sources[0].settle(600)

        started = time.perf_counter()
        await asyncio.gather(*map(write, boards))
        return count / (time.perf_counter() - started)


def trial(deployment, count):
    with deployed(*deployment) as (daemons, parts, token):
        asyncio.run(load(daemons, token, "warm", 1000))
        parts = [psutil.Process()], *parts

        def cpu():
            return [sum(sum(each.cpu_times()[:2]) for each in part) for part in parts]

        before, rate = cpu(), asyncio.run(load(daemons, token, "load", count))
        return rate, *((b - a) / count * 1e6 for a, b in zip(before, cpu(), strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--count", type=int, default=20_000)
    parser.add_argument("--rounds", type=int, default=2)
    options, trials = parser.parse_args(), {name: [] for name in DEPLOYMENTS}
    for _ in range(options.rounds):
        for name, deployment in DEPLOYMENTS.items():
            trials[name].append(trial(deployment, options.count))
    print("| Deployment | A second | µs of CPU each: client | gateway | controller | Redis |")
    print("|---" * 6 + "|")
    for name, found in trials.items():
        medians = map(statistics.median, zip(*found, strict=True))
        print(f"| {name} |", " | ".join(f"{m:,.0f}" if m else "with it" for m in medians), "|")


if __name__ == "__main__":
    main()
