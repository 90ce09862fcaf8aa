"""The client without `await`. `with` and `for` stand for `async with` and `async for`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from anyio.from_thread import start_blocking_portal

from blackboard.client import board as _board
from blackboard.client.blocking import Blocking, blocking

__all__ = ["Board", "Claim", "Record", "Records", "Run", "Subscription", "Task", "connect"]

# For annotations. One class stands for all of them, and sync.pyi gives each its types.
Board = Claim = Record = Records = Run = Subscription = Task = Blocking


@contextmanager
def connect(
    board: str = "default",
    *,
    name: str | None = None,
    url: str | None = None,
    token: str | None = None,
) -> Iterator[Any]:
    """As `blackboard.connect`. The board may be shared between threads."""
    with (
        start_blocking_portal(backend_options={"use_uvloop": sys.platform != "win32"}) as portal,
        blocking(_board.connect(board, name=name, url=url, token=token), portal) as connected,
    ):
        yield connected
