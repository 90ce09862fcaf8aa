"""Long rounds of the fault harness: `python -m benchmarks.faults --faults 2000`.

It exits with 1 if a promise was broken, and keeps that round's history and logs.
"""

import argparse
import itertools
import json
import shutil
import statistics
import sys
import tempfile
import time
from collections import Counter
from dataclasses import asdict
from functools import partial
from pathlib import Path

import anyio

from benchmarks.common import fresh_daemon
from benchmarks.writes import SOURCES, one_by_one, processed_rate
from tests.faults.checker import violations
from tests.faults.injection import plan
from tests.faults.rounds import run_round
from tests.faults.safeguards import EDITS
from tests.faults.stack import TOPOLOGIES


async def measure_peak():
    """Observations a second of one daemon without faults, as in docs/speed.md."""
    with fresh_daemon() as daemon:
        return statistics.median(
            [await processed_rate(daemon, 20_000, one_by_one, SOURCES) for _ in range(3)]
        )


def one_round(topology, seed, count, rate, options):
    """Returns the history, and whether it kept every promise."""
    folder, started = Path(tempfile.mkdtemp(prefix="blackboard-faults-")), time.monotonic()
    print(f"{topology}, seed {seed}, in {folder}: ", end="", flush=True)
    settings = {"topology": topology, "seed": seed, "overlap": options.overlap, "rate": rate}
    faults = plan(topology, seed, count)
    history = anyio.run(partial(run_round, folder, faults, without=options.without, **settings))
    found = violations(history)
    calls = Counter(call.outcome for call in history.calls)
    print(
        f"{len(history.faults)} faults, {len(found)} violations; calls: {dict(calls)}; "
        f"{len(history.log)} events, {len(history.tasks)} tasks, {len(history.effects)} actions; "
        f"{len(history.bulk.acknowledged) / history.bulk.seconds:,.0f} bulk writes a second; "
        f"{time.monotonic() - started:.0f} s",
        flush=True,
    )
    for promise, broken in itertools.groupby(found, lambda violation: violation.promise):
        first, *others = broken
        print(f"  BROKEN: {promise}: {first.evidence} (and {len(others)} more)", flush=True)
    if found:
        (folder / "history.json").write_text(json.dumps(asdict(history)))
    else:
        shutil.rmtree(folder)
    return history, not found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=2000, help="in all")
    parser.add_argument("--round", type=int, default=50, help="faults on one board")
    parser.add_argument("--overlap", type=int, default=3, help="faults at once")
    parser.add_argument("--load", type=float, default=0.7, help="as a share of the peak")
    parser.add_argument("--seed", type=int, default=1, help="of the first round")
    parser.add_argument("--topology", nargs="+", choices=TOPOLOGIES, default=list(TOPOLOGIES))
    parser.add_argument("--without", choices=[*EDITS, "replica waiting"])
    options = parser.parse_args()
    if min(options.faults, options.round, options.overlap) < 1:
        parser.error("--faults, --round and --overlap must be at least 1")
    peak = anyio.run(measure_peak) if options.load > 0 else 0
    print(f"Peak: {peak:,.0f} observations a second.", flush=True)
    injected, all_passed, written, seconds = Counter(), True, 0, 0
    for seed, topology in enumerate(itertools.cycle(options.topology), options.seed):
        if (left := options.faults - injected.total()) <= 0:
            break
        count = min(left, options.round)
        history, passed = one_round(topology, seed, count, peak * options.load, options)
        written, seconds = written + len(history.bulk.acknowledged), seconds + history.bulk.seconds
        injected.update(history.faults)
        all_passed &= passed
    print(f"{written:,} bulk writes were acknowledged: {written / seconds:,.0f} a second.")
    print("\n| Fault | Injected |\n|---|---|")
    print("\n".join(f"| {name} | {count} |" for name, count in sorted(injected.items())))
    sys.exit(0 if all_passed else 1)


if __name__ == "__main__":
    main()
