"""A progress bar on standard error, for work that takes a while."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from blackboard.cli import output

_QUIET_SECONDS = 0.3
_SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress(doing: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with how much is done so far.

    Quick work shows nothing. On a terminal the bar goes away at the end; a log gets a plain line
    now and then.
    """
    started = time.monotonic()
    next_line = started + _SECONDS_BETWEEN_LINES
    on_terminal = sys.stderr.isatty()
    move: Callable[[float], None] | None = None

    def report(done: float) -> None:
        nonlocal move, next_line
        now = time.monotonic()
        if on_terminal and now - started > _QUIET_SECONDS:
            move = move or stack.enter_context(_bar(doing, total))
            move(done)
        elif now > next_line:
            next_line = now + _SECONDS_BETWEEN_LINES
            output.notice(f"{doing}: {done / total:.0%}" if total else f"{doing}: {done:,.0f}")

    with ExitStack() as stack:
        yield report


@contextmanager
def _bar(doing: str, total: float | None) -> Iterator[Callable[[float], None]]:
    from rich import progress as drawn

    with drawn.Progress(
        drawn.TextColumn("{task.description}", markup=False),
        drawn.BarColumn(),
        drawn.TaskProgressColumn(),
        drawn.TimeRemainingColumn(),
        console=output.console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(output.safe(doing), total=total)
        yield lambda done: bar.update(task, completed=done)
