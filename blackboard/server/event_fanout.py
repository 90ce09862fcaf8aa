"""Delivers a board's events to its readers. Those that are up to date share one tail of the log.

A reader that is behind reads the log itself, at its own pace, and uses no memory here.
"""

import asyncio
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import anyio

from blackboard.model.aliases import NO_ALIASES, Aliases
from blackboard.model.errors import CursorLost
from blackboard.model.events import Event, EventFilter, cursor_at, parse_cursor
from blackboard.model.rights import Rights, is_private
from blackboard.server.jobs import BackgroundJobs
from namespaces.board_store import BoardStore
from namespaces.stores import events, log, names
from namespaces.stores.log import LogPage

_MAX_CACHED_PAGES = 16


@dataclass(frozen=True)
class LogPosition:
    """A reader's position in a log."""

    seq: int
    epoch: int
    erasures: int
    """How many erasures the reader has seen. It must not get content cached before the last."""

    @cached_property
    def cursor(self) -> str:
        return cursor_at(self.seq, self.epoch)


@dataclass(frozen=True)
class LoggedEvent:
    event: Event
    epoch: int
    aliases: Aliases = NO_ALIASES
    """The board's, when the event was read."""

    @cached_property
    def is_public(self) -> bool:
        return not (is_private(self.event.namespace or "") or self.event.more("private"))

    @cached_property
    def json(self) -> bytes:
        return self.event.model_dump_json().encode()


@dataclass(frozen=True)
class _EventPage:
    start: LogPosition
    items: list[LoggedEvent]
    head: int

    @cached_property
    def end(self) -> LogPosition:
        if not self.items:
            return self.start
        return LogPosition(self.items[-1].event.seq, self.items[-1].epoch, self.start.erasures)

    def after(self, position: LogPosition) -> "_EventPage | None":
        """Returns the part after `position`, if that lies in this page and is not its end."""
        if position is self.start and self.items:
            return self
        is_stale = self.start.erasures < position.erasures
        if is_stale or not self.start.seq <= position.seq < self.end.seq:
            return None
        skipped = position.seq - self.start.seq
        epoch = self.items[skipped - 1].epoch if skipped else self.start.epoch
        if epoch != position.epoch:
            return None
        return _EventPage(
            LogPosition(position.seq, epoch, self.start.erasures), self.items[skipped:], self.head
        )


async def _read_page(
    board: BoardStore, seq: int | None, epoch: int | None, count: int = 500
) -> _EventPage:
    page, aliases = await asyncio.gather(log.read(board, seq, count), names.aliases(board))
    _require_no_gap(page, epoch)
    loaded = zip(await events.from_entries(board, page.entries), page.entries, strict=True)
    start = LogPosition(page.after, page.after_time or epoch or 0, page.erasures)
    return _EventPage(
        start, [LoggedEvent(event, entry.time, aliases) for event, entry in loaded], page.head
    )


def _require_no_gap(page: LogPage, epoch: int | None) -> None:
    if page.after + 1 < page.first:
        raise CursorLost(
            f"The events after {page.after} were trimmed; the log now starts at "
            f'{page.first}. Pass after="oldest" to start there, or read the current state and '
            "subscribe without `after`.",
            first=page.first,
        )
    is_other_log = epoch and (epoch != page.after_time if page.after_time else epoch < page.created)
    if page.after > page.head or is_other_log:
        raise CursorLost(
            f"The board does not have the event {page.after} of this cursor: it was deleted, "
            "or Redis was restored to an earlier state. Read the current state, and subscribe "
            "again without `after`."
        )


class _LogTail:
    def __init__(self, board: BoardStore) -> None:
        self.readers = 0
        self.scope = anyio.CancelScope()
        self.moved = asyncio.Event()
        self.end: LogPosition | None = None
        self.recent: deque[_EventPage] = deque(maxlen=_MAX_CACHED_PAGES)
        self._board = board

    async def run(self) -> None:
        with self.scope, self._board.watch("log") as watch:
            while True:
                try:
                    more = await self._advance()
                except Exception as error:
                    # Each reader then reads the log itself, and so gets the error.
                    self._move(None)
                    more = isinstance(error, CursorLost)
                if not more:
                    await watch.wait()

    async def _advance(self) -> bool:
        end = self.end
        seq, epoch = (end.seq, end.epoch) if end else (None, None)
        page = await _read_page(self._board, seq, epoch)
        if end is not None and end.erasures != page.start.erasures:
            self.recent.clear()
        if page.start == end:
            # Readers that are up to date then share this object, and need compare nothing.
            page = _EventPage(end, page.items, page.head)
        if page.items:
            self.recent.append(page)
        if page.end != end:
            self._move(page.end)
        return bool(page.items) and page.end.seq < page.head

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
        tail: _LogTail,
        position: LogPosition,
        filter: EventFilter,
        rights: Rights,
    ) -> None:
        self.position = position
        self._board = board
        self._tail = tail
        self._filter = None if filter == EventFilter() else filter
        self._rights = rights

    async def next(self, *, wait: bool = True) -> list[LoggedEvent] | None:
        """Returns the next page's matching events, which may be none. Raises `CursorLost`.

        At the end of the log it waits, or returns None if `wait` is false.
        """
        while True:
            if wait and self.position is self._tail.end:
                await self._tail.moved.wait()
            moved = self._tail.moved
            page = self._cached()
            if page is None and not (wait and self._tail.end == self.position):
                page = await _read_page(self._board, self.position.seq, self.position.epoch)
            if page is not None and page.items:
                self.position = page.end
                return [item for item in page.items if self._is_visible(item)]
            if not wait:
                return None
            await moved.wait()

    def _cached(self) -> _EventPage | None:
        for page in reversed(self._tail.recent):
            if page.start.seq <= self.position.seq:
                return page.after(self.position)
        return None

    def _is_visible(self, item: LoggedEvent) -> bool:
        event = item.event
        if self._filter is not None and not self._filter.passes(event, item.aliases):
            return False
        return item.is_public or self._rights.may_read_event(event)


async def position_after(board: BoardStore, after: int | str | None) -> LogPosition:
    """Returns where a reader starts. Raises `CursorLost`."""
    if after == "oldest":
        start = await log.read(board, 0, count=0)
        return LogPosition(start.first - 1, 0, start.erasures)
    seq, epoch = (None, None) if after is None else parse_cursor(after)
    return (await _read_page(board, seq, epoch, count=0)).start


class EventFanout:
    def __init__(self, jobs: BackgroundJobs) -> None:
        self._jobs = jobs
        self._tails: dict[str, _LogTail] = {}

    @contextmanager
    def reader(
        self, board: BoardStore, position: LogPosition, filter: EventFilter, rights: Rights
    ) -> Iterator[EventReader]:
        if board.name not in self._tails:
            self._tails[board.name] = _LogTail(board)
            self._jobs.start(self._tails[board.name].run)
        tail = self._tails[board.name]
        tail.readers += 1
        try:
            yield EventReader(board, tail, position, filter, rights)
        finally:
            tail.readers -= 1
            if not tail.readers:
                tail.scope.cancel()
                del self._tails[board.name]
