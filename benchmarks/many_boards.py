"""What idle boards cost, each with one finished run, and how fast an active one is beside them.

    python -m benchmarks.many_boards [--counts 200 2000 10000] [--seconds 30]

The lone board is on a second daemon, and the two are timed in alternating rounds. It needs Linux.
"""

import argparse
import asyncio
import os
import statistics
import time
from pathlib import Path

from benchmarks.common import fresh_daemon
from benchmarks.probe import probing
from tests.metrics import scrape

CONFIG = "[controller]\nrest_after = 1"
ROUNDS, ROUND_SECONDS = 4, 0.5


def usage(pid):
    """The CPU seconds and resident bytes of a process and all its descendants."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    cpu = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    memory = int(fields[21]) * os.sysconf("SC_PAGE_SIZE")
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child_cpu, child_memory in map(usage, children.read_text().split()):
            cpu, memory = cpu + child_cpu, memory + child_memory
    return cpu, memory


async def add_boards(daemon, numbers):
    async def add(remaining):
        for number in remaining:
            async with daemon.connect(f"job-{number}", "worker") as board, board.run("job") as run:
                await run.finish("done")

    remaining = iter(numbers)
    await asyncio.gather(*[add(remaining) for _ in range(16)])


def idle_usage(daemon, seconds):
    """The share of a core, and the memory, once no board is awake and the indexer has rested."""
    while scrape(daemon, daemon.token)["controller_boards_awake"]:
        time.sleep(1)
    time.sleep(10)
    before, _ = usage(daemon.process.pid)
    time.sleep(seconds)
    after, memory = usage(daemon.process.pid)
    return (after - before) / seconds, memory


def latencies(*daemons):
    seconds = [[] for _ in daemons]
    for _ in range(ROUNDS):
        for daemon, found in zip(daemons, seconds, strict=True):
            with probing(daemon) as take:
                time.sleep(ROUND_SECONDS)
                found += take()
    return map(statistics.median, seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--counts", type=int, nargs="+", default=[200, 2000, 10_000])
    parser.add_argument("--seconds", type=float, default=30)
    options = parser.parse_args()
    print("| Boards | Idle CPU | For each 1,000 | Memory | Write and read | Alone | Ratio |")
    print("|---|---|---|---|---|---|---|")
    with fresh_daemon(config=CONFIG) as crowded, fresh_daemon(config=CONFIG) as lone:
        asyncio.run(add_boards(crowded, [0]))
        base, _ = idle_usage(crowded, options.seconds)
        print(f"| 1 | {base:.1%} | | | | | |", flush=True)
        for made, count in zip([1, *options.counts], options.counts, strict=False):
            asyncio.run(add_boards(crowded, range(made, count)))
            cpu, memory = idle_usage(crowded, options.seconds)
            ours, alone = latencies(crowded, lone)
            print(
                f"| {count:,} | {cpu:.1%} | {(cpu - base) * 1000 / count:.2%} | "
                f"{memory / 1e6:.0f} MB | {1000 * ours:.1f} ms | {1000 * alone:.1f} ms "
                f"| {ours / alone:.2f} × |",
                flush=True,
            )


if __name__ == "__main__":
    main()
