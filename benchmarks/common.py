"""What the speed benchmarks share: a fresh daemon, and rows of results."""

import statistics
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.daemons import Daemon


class Row(NamedTuple):
    work: str
    ours: str
    beside: str = ""
    ratio: str = ""


@contextmanager
def fresh_daemon(*arguments, **options):
    """`blackboard serve` with its embedded Redis and every default."""
    with tempfile.TemporaryDirectory(prefix="blackboard-bench-") as folder:
        daemon = Daemon(Path(folder, "data"), *arguments, **options).start()
        try:
            yield daemon
        finally:
            daemon.stop()


def rates(work, ours, peer, theirs):
    """Returns the median rates of alternating rounds, and the median of their ratios."""
    ratio = statistics.median(a / b for a, b in zip(ours, theirs, strict=True))
    return Row(
        work,
        f"{statistics.median(ours):,.0f} a second",
        f"{peer}: {statistics.median(theirs):,.0f}",
        f"{ratio:.2f} ×",
    )


def percentiles(seconds):
    cuts = statistics.quantiles(seconds, n=100)
    return f"p50 {cuts[49] * 1000:.2f} ms, p99 {cuts[98] * 1000:.2f} ms"


def table(rows):
    lines = ["| Work | Blackboard | Beside it | Ratio |", "|---|---|---|---|"]
    return "\n".join(lines + ["| " + " | ".join(row) + " |" for row in rows])
