"""Memory under a steady load with ttls. It fails if any part keeps growing.

    python -m benchmarks.soak [--minutes 20] [--incidents 10]

Each incident is a new subject: three sources report, one changes its value, the promotion wakes an
agent that writes, and all of it expires. A subscriber checks that it sees every event. Retention
and the controller's cache are set small, so that they fill early in the run.

Idempotency keys are kept for 10 to 20 minutes whatever the retention, so they are shown separately.
"""

import argparse
import asyncio
import itertools
import statistics
import sys
import time
from contextlib import AsyncExitStack

import psutil

from benchmarks.common import fresh_daemon
from blackboard import Agent
from namespaces.redis.keys import board_prefix

MIB = 1024 * 1024
COLUMNS = ("daemon", "Redis", "board estimate", "idempotency keys")
ALLOWED_GROWTH = 0.1


def measure(daemon, estimate):
    with daemon.redis() as client:
        keys = (board_prefix("soak") + name for name in ("replies", "old_replies"))
        key_bytes = sum(client.memory_usage(key, samples=0) or 0 for key in keys)
        used = client.info("memory")["used_memory"]
    parent = psutil.Process(daemon.process.pid)
    processes = [each for each in (parent, *parent.children()) if each.pid != daemon.redis_pid]
    resident = sum(each.memory_info().rss for each in processes)
    return [size / MIB for size in (resident, used - key_bytes, estimate, key_bytes)]


async def incident(sources, number, ttl):
    subject, (first, second, third) = f"incident/{number}", sources
    await first.observe(subject, "cause", "disk", ttl=ttl)
    await asyncio.gather(
        first.observe(subject, "cause", "dns", confidence=0.9, ttl=ttl),
        second.observe(subject, "cause", "dns", confidence=0.9, note="x" * 200, ttl=ttl),
        third.observe("gauge", "load", number % 100),
    )


async def soak(daemon, seconds, rate, ttl):
    fixer = Agent("fixer", board="soak", url=daemon.url, token=daemon.token, concurrency=8)

    @fixer.on("finding.promoted", attribute="cause")
    async def fix(task):
        await task.board.observe(task.event.subject, "fix", "restart", ttl=ttl)

    async def load():
        nonlocal completed
        for number in itertools.count():
            await asyncio.sleep(started + number / rate - time.monotonic())
            await incident(sources, number, ttl)
            completed += 1

    async def follow():
        seen = 0
        async for event in board.subscribe(after="oldest"):
            assert event.seq == (seen := seen + 1), "the subscriber saw a gap"

    samples, completed = [], 0
    async with AsyncExitStack() as stack:
        board, *sources = [
            await stack.enter_async_context(daemon.connect("soak", name))
            for name in (None, "a", "b", "c")
        ]
        await stack.enter_async_context(fixer.running())
        tasks, started = await stack.enter_async_context(asyncio.TaskGroup()), time.monotonic()
        running = [tasks.create_task(work()) for work in (load, follow)]
        print("| Minute | Events |", " | ".join(f"{c}, MiB" for c in COLUMNS), "|")
        print("|---" * (len(COLUMNS) + 2) + "|")
        for step in range(1, 101):
            await asyncio.sleep(started + seconds * step / 100 - time.monotonic())
            summary = await board.summary()
            samples.append(measure(daemon, summary.bytes))
            if step % 10 == 0:
                sizes = " | ".join(f"{size:.1f}" for size in samples[-1])
                print(f"| {seconds * step / 6000:.1f} | {summary.seq:,} | {sizes} |", flush=True)
        for task in running:
            task.cancel()
    return samples, completed / seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--incidents", type=float, default=10, help="a second")
    options = parser.parse_args()
    seconds = options.minutes * 60
    config = f"[retention]\nseconds = {seconds / 20}\n[corroboration]\ncached_says = 5000"
    with fresh_daemon(config=config) as daemon:
        samples, rate = asyncio.run(soak(daemon, seconds, options.incidents, seconds / 120))
    grew = False
    for name, sizes in zip(COLUMNS[:3], zip(*samples, strict=True), strict=False):
        early, late = statistics.median(sizes[25:50]), statistics.median(sizes[75:])
        print(f"{name}: {early:.1f} MiB in the second quarter, {late:.1f} MiB in the last")
        grew |= late > early * (1 + ALLOWED_GROWTH)
    if rate < 0.95 * options.incidents:
        sys.exit(f"The load reached only {rate:.1f} incidents a second, so this shows nothing.")
    sys.exit("Memory is not flat." if grew else 0)


if __name__ == "__main__":
    main()
