"""Base classes for the objects that talk to a server."""

from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Generator
from typing import Generic, Self, TypeVar

from blackboard.client.agents.suspension import RunningTask
from blackboard.client.connection import Connection
from blackboard.model.operations.base import AsPart, Listing, Request, TaskLease
from blackboard.model.record import Page

R = TypeVar("R")
T = TypeVar("T")


class Handle:
    """An object with async methods. The sync API wraps these, and returns other values as is."""


class NothingToAwait:
    """The result of a call that has nothing to wait for. Awaiting it is allowed, and optional."""

    def __await__(self) -> Generator[None, None, None]:
        yield from ()


class PageIterator(Handle, AsyncIterator[T], Generic[T]):
    """The items of a listing, fetched a page at a time."""

    def __init__(self, fetch: Callable[[str | None], Awaitable[Page[T]]]) -> None:
        self._fetch = fetch
        self._ready: deque[T] = deque()
        self._page: str | None = None
        self._is_last = False

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> T:
        while not self._ready:
            if self._is_last:
                raise StopAsyncIteration
            page = await self._fetch(self._page)
            self._ready.extend(page.items)
            self._page, self._is_last = page.next, page.next is None
        return self._ready.popleft()


class Calls(Handle):
    """Makes requests over a connection. Inside a task, its writes carry the task's lease."""

    def __init__(
        self, connection: Connection, task: TaskLease | None = None, part: str | None = None
    ) -> None:
        self._connection = connection
        self._part = part
        self._task = task
        self._branches = task.branches if isinstance(task, RunningTask) else None

    def _call(self, request: Request[R]) -> Awaitable[R]:
        if self._branches is not None and self._branches.is_fenced:
            return self._branches.refuse()
        if self._part is not None and isinstance(request, AsPart):
            request = request.model_copy(update={"speaking_as": self._part})
        return self._connection.call(request, self._task)

    def _list(self, request: Listing[T]) -> AsyncIterator[T]:
        return PageIterator(lambda page: self._call(request.model_copy(update={"page": page})))
