"""Runs the speed benchmarks, each beside its peer, and writes their results into docs/speed.md.

    uv run --group bench python -m benchmarks [--recall FOLDER] [NAME...]

Run it on a quiet machine. Those on memory need a folder of recall sets, and are skipped without.
"""

import argparse
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from namespaces.embedded import find_redis_server

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "speed.md"
BENCHMARKS = {
    "writes": "writes",
    "processes": "processes",
    "slow_redis": "slow_redis",
    "dispatch": "dispatch",
    "steps": "run_speed steps",
    "resume": "run_speed resume",
    "records": "run_speed records",
    "savers": "langgraph_savers --rounds 3",
    "subscribers": "subscribers",
    "weighing": "corroboration_scale",
    "large_board": "large_board",
    "context": "context",
    "premises": "premises",
    "noisy_neighbour": "noisy_neighbour",
    "many_boards": "many_boards",
    "starting": "startup",
    "recall": "memory_load scale {recall}",
    "bulk_memory": "memory_load observe {recall}",
}


def machine():
    with tempfile.TemporaryFile() as file:
        started = time.perf_counter()
        for _ in range(200):
            os.write(file.fileno(), b"x" * 100)
            os.fsync(file.fileno())
        fsync = (time.perf_counter() - started) / 200
    redis = subprocess.check_output([find_redis_server(), "--version"], text=True)
    return (
        f"{os.cpu_count()} {platform.machine()} cores shared by clients, daemon and Redis; "
        f"{platform.system()}, Python {platform.python_version()}, "
        f"Redis {re.search(r'v=([0-9.]+)', redis)[1]}. An fsync takes {fsync * 1000:.2f} ms."
    )


def record(name, text):
    """Puts the text between the page's two markers of that name."""
    page, start, end = PAGE.read_text(encoding="utf-8"), f"<!-- {name} -->", f"<!-- /{name} -->"
    before, after = page[: page.index(start)], page[page.index(end) :]
    PAGE.write_text(f"{before}{start}\n{text}\n{after}", encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--recall", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    if unknown := set(options.names) - BENCHMARKS.keys():
        parser.error(f"there is no benchmark {', '.join(unknown)}")
    record("machine", machine())
    failed = []
    for name in options.names or BENCHMARKS:
        if "{recall}" in BENCHMARKS[name] and options.recall is None:
            print(f"{name}: skipped, since it needs --recall")
            continue
        words = [
            word.format(recall=options.recall) for word in f"benchmarks.{BENCHMARKS[name]}".split()
        ]
        result = subprocess.run(
            [sys.executable, "-m", *words], cwd=ROOT, stdout=subprocess.PIPE, text=True
        )
        print(f"{name}:\n{result.stdout}", flush=True)
        if result.returncode:
            failed.append(name)
        else:
            text = result.stdout.strip()
            record(name, text if "|---" in text else f"```text\n{text}\n```")
    sys.exit(f"These failed, and keep their earlier figures: {', '.join(failed)}" if failed else 0)


main()
