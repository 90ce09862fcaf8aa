"""A progress bar on standard error, for work that takes a while."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from blackboard.cli import output

_BAR_DELAY = 0.3
_LOG_INTERVAL = 10


@contextmanager
def progress(label: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Yields a function to call with the amount done so far.

    Quick work shows nothing. On a terminal the bar goes away at the end; a log gets a plain line
    at intervals.
    """
    started = time.monotonic()
    next_line = started + _LOG_INTERVAL
    on_terminal = sys.stderr.isatty()
    update: Callable[[float], None] | None = None

    def report(done: float) -> None:
        nonlocal update, next_line
        now = time.monotonic()
        if on_terminal and now - started > _BAR_DELAY:
            update = update or stack.enter_context(_bar(label, total))
            update(done)
        elif now > next_line:
            next_line = now + _LOG_INTERVAL
            output.notice(f"{label}: {done / total:.0%}" if total else f"{label}: {done:,.0f}")

    with ExitStack() as stack:
        yield report


@contextmanager
def _bar(label: str, total: float | None) -> Iterator[Callable[[float], None]]:
    from rich import progress as rich_progress

    with rich_progress.Progress(
        rich_progress.TextColumn("{task.description}", markup=False),
        rich_progress.BarColumn(),
        rich_progress.TaskProgressColumn(),
        rich_progress.TimeRemainingColumn(),
        console=output.console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(output.safe(label), total=total)
        yield lambda done: bar.update(task, completed=done)
