"""How long the command line and the daemon take to start: the median of five, bytecode cached.

python -m benchmarks.startup
"""

import asyncio
import statistics
import subprocess
import sys
import time

from benchmarks.common import Row, fresh_daemon, table


def seconds_to_run(*arguments):
    started = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def seconds_to_serve():
    started = time.perf_counter()
    with fresh_daemon():
        return time.perf_counter() - started


def median(measure_once):
    measure_once()
    return f"{statistics.median(measure_once() for _ in range(5)):.2f} s"


async def measure():
    bare = median(lambda: seconds_to_run("-c", "pass"))
    return [
        Row(
            "`--help`",
            median(lambda: seconds_to_run("-m", "blackboard", "--help")),
            f"Python alone: {bare}",
        ),
        Row("`serve`, until it is ready", median(seconds_to_serve)),
    ]


if __name__ == "__main__":
    print(table(asyncio.run(measure())))
