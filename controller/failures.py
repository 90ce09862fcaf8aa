"""Ties a failure to the part of a board that caused it, so that the loop can set that part aside.

A failure that no stage ties to a part fails the whole turn, which is then retried.
"""

from collections.abc import Awaitable, Callable, Sequence
from types import TracebackType
from typing import TypeVar

from blackboard.model.errors import LimitExceeded, Unavailable, UnsupportedFormat
from blackboard.model.set_aside import BoardPart, Kind

T = TypeVar("T")
R = TypeVar("R")


class PartFailed(Exception):
    """Its `__cause__` is the error."""

    def __init__(self, part: BoardPart, name: str = "", timer: str | None = None) -> None:
        super().__init__(part.kind)
        self.part, self.name, self.timer = part, name, timer


_NO_FAULT_OF_A_PART = (PartFailed, Unavailable, LimitExceeded, UnsupportedFormat)


class Blame:
    """Turns an error in its block into `PartFailed`. A loop may change `id` as it goes."""

    __slots__ = ("id", "kind", "name", "timer")

    def __init__(self, kind: Kind, id: str = "", name: str = "", timer: str | None = None) -> None:
        self.kind, self.id, self.name, self.timer = kind, id, name, timer

    def __enter__(self) -> "Blame":
        return self

    def __exit__(self, _: object, error: BaseException | None, __: TracebackType | None) -> None:
        if self.id and isinstance(error, Exception) and not isinstance(error, _NO_FAULT_OF_A_PART):
            raise PartFailed(BoardPart(self.kind, self.id), self.name, self.timer) from error


async def run_batch(
    action: Callable[[Sequence[T]], Awaitable[R]], items: Sequence[T], blame: Callable[[T], Blame]
) -> R:
    """Runs an action that is safe to repeat. If it fails, finds an item on which it fails alone."""
    try:
        return await action(items)
    except _NO_FAULT_OF_A_PART:
        raise
    except Exception:
        for item in items:
            with blame(item):
                await action([item])
        raise
