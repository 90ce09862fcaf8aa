"""Boards' events for readers. One tail per board serves all who are up to date.

A reader who is behind is served from the log itself, at its own pace, and costs no memory here.
"""

import asyncio
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import anyio

from blackboard.model.errors import CursorLost
from blackboard.model.events import Event, EventFilter, cursor_at, parse_cursor
from blackboard.model.rights import Rights
from blackboard.server.services import Services
from namespaces.board_store import BoardStore
from namespaces.stores import events, log
from namespaces.stores.log import LogPage

_STRETCHES_KEPT = 16


@dataclass(frozen=True, slots=True)
class LogPosition:
    """A reader's place in a log."""

    seq: int
    epoch: int
    erasures: int
    """How many it knows of. Content cached before the last of them is not for this reader."""

    @property
    def cursor(self) -> str:
        return cursor_at(self.seq, self.epoch)


@dataclass(frozen=True)
class Item:
    event: Event
    epoch: int

    @cached_property
    def json(self) -> bytes:
        return self.event.model_dump_json().encode()


@dataclass(frozen=True, slots=True)
class _Read:
    start: LogPosition
    items: list[Item]
    head: int

    @property
    def end(self) -> LogPosition:
        if not self.items:
            return self.start
        return LogPosition(self.items[-1].event.seq, self.items[-1].epoch, self.start.erasures)

    def following(self, place: LogPosition) -> "_Read | None":
        """The part after `place`, if that is a place in this stretch and not its end."""
        if not self.start.seq <= place.seq < self.end.seq or self.start.erasures < place.erasures:
            return None
        skipped = place.seq - self.start.seq
        epoch = self.items[skipped - 1].epoch if skipped else self.start.epoch
        if epoch != place.epoch:
            return None
        return _Read(
            LogPosition(place.seq, epoch, self.start.erasures), self.items[skipped:], self.head
        )


async def _read(board: BoardStore, seq: int | None, epoch: int | None, count: int = 500) -> _Read:
    stretch = await log.read(board, seq, count)
    _require_unbroken(stretch, epoch)
    described = await events.describe(board, stretch.entries)
    return _Read(
        LogPosition(stretch.after, stretch.after_time or epoch or 0, stretch.erasures),
        [Item(event, entry.time) for event, entry in zip(described, stretch.entries, strict=True)],
        stretch.head,
    )


def _require_unbroken(stretch: LogPage, epoch: int | None) -> None:
    mend = "Read the current state, and subscribe again without `after`."
    if stretch.after + 1 < stretch.first:
        raise CursorLost(
            f"The events after {stretch.after} were trimmed; the log now starts at "
            f"{stretch.first}. {mend}",
            first=stretch.first,
        )
    if stretch.after > stretch.head or (
        epoch and (epoch != stretch.after_time if stretch.after_time else epoch < stretch.created)
    ):
        raise CursorLost(
            f"The board does not have the event {stretch.after} of this cursor: it was deleted, "
            f"or Redis was restored to an earlier state. {mend}"
        )


class _Tail:
    def __init__(self, board: BoardStore) -> None:
        self.readers = 0
        self.scope = anyio.CancelScope()
        self.moved = asyncio.Event()
        self.end: LogPosition | None = None
        self.recent: deque[_Read] = deque(maxlen=_STRETCHES_KEPT)
        self._board = board

    async def run(self) -> None:
        with self.scope, self._board.watch("log") as watch:
            while True:
                try:
                    more = await self._advance()
                except Exception as error:
                    # Readers go to the log themselves, and each is told what is wrong.
                    self._move(None)
                    more = isinstance(error, CursorLost)
                if not more:
                    await watch.wait()

    async def _advance(self) -> bool:
        end = self.end
        seq, epoch = (end.seq, end.epoch) if end else (None, None)
        read = await _read(self._board, seq, epoch)
        if end is not None and end.erasures != read.start.erasures:
            self.recent.clear()
        if read.items:
            self.recent.append(read)
        if read.end != end:
            self._move(read.end)
        return bool(read.items) and read.end.seq < read.head

    def _move(self, end: LogPosition | None) -> None:
        if end is None:
            self.recent.clear()
        self.end = end
        self.moved.set()
        self.moved = asyncio.Event()


class EventReader:
    """One reader's filtered view of a log."""

    def __init__(
        self,
        board: BoardStore,
        tail: _Tail,
        place: LogPosition,
        filter: EventFilter,
        rights: Rights,
    ) -> None:
        self.place = place
        self._board = board
        self._tail = tail
        self._filter = filter
        self._rights = rights

    async def next(self, *, wait: bool = True) -> list[Item] | None:
        """The wanted events of the next stretch, which may be none. Raises `CursorLost`.

        At the head of the log it waits, or gives None.
        """
        while True:
            moved = self._tail.moved
            read = self._cached()
            if read is None and not (wait and self._tail.end == self.place):
                read = await _read(self._board, self.place.seq, self.place.epoch)
            if read is not None and read.items:
                self.place = read.end
                return [item for item in read.items if self._wants(item.event)]
            if not wait:
                return None
            await moved.wait()

    def _cached(self) -> _Read | None:
        for read in reversed(self._tail.recent):
            if read.start.seq <= self.place.seq:
                return read.following(self.place)
        return None

    def _wants(self, event: Event) -> bool:
        return self._filter.passes(event) and self._rights.may_read(event.namespace)


async def position_after(board: BoardStore, after: int | str | None) -> LogPosition:
    """Where a reader starts. A bare 0 is wherever the log now does. Raises `CursorLost`."""
    seq, epoch = (None, None) if after is None else parse_cursor(after)
    if (seq, epoch) == (0, None):
        start = await log.read(board, 0, count=0)
        return LogPosition(start.first - 1, 0, start.erasures)
    return (await _read(board, seq, epoch, count=0)).start


class EventFanout:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._tails: dict[str, _Tail] = {}

    @contextmanager
    def reader(
        self, board: BoardStore, place: LogPosition, filter: EventFilter, rights: Rights
    ) -> Iterator[EventReader]:
        if board.name not in self._tails:
            self._tails[board.name] = _Tail(board)
            self._services.start(self._tails[board.name].run)
        tail = self._tails[board.name]
        tail.readers += 1
        try:
            yield EventReader(board, tail, place, filter, rights)
        finally:
            tail.readers -= 1
            if not tail.readers:
                tail.scope.cancel()
                del self._tails[board.name]
