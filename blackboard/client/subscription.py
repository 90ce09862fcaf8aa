"""A subscription: events in order, each once, across reconnects."""

import secrets
import weakref
from collections import deque
from collections.abc import AsyncIterator
from typing import Any, Self

import anyio

from blackboard.client.connection import Connection, Sent
from blackboard.client.handles import Handle
from blackboard.model import wire
from blackboard.model.errors import BlackboardError, Unavailable
from blackboard.model.events import Event
from blackboard.model.operations.events import Acknowledge, Subscribe, Unsubscribe


class _Inbox:
    """The connection's end of a subscription. It holds no more than the pushes in flight."""

    def __init__(self, connection: Connection, request: Subscribe) -> None:
        self.pushes: deque[tuple[str, dict[str, Any]]] = deque()
        self.error: BlackboardError | None = None
        self.is_placed = False
        self.must_retry = False
        self.is_abandoned = False
        self.changed = anyio.Event()
        self._connection = connection
        self._request = request
        self.reconnected()

    def reconnected(self) -> None:
        self.close()
        self.must_retry = False
        if not self.is_abandoned:
            # Under a new id, so that acknowledging an older push gives no room to this one.
            self._request = self._request.model_copy(update={"subscription": secrets.token_hex(6)})
            params = self._request.model_dump_json().encode()
            self._connection.send(self._request, params, self._replied)
            self._connection.listeners[self._request.subscription] = self

    def _replied(self, sent: Sent) -> None:
        if sent.error is None:
            if not self.pushes and not self.is_placed:
                self._resume_at(sent.result["cursor"])
            self.is_placed = True
        elif isinstance(sent.error, Unavailable):
            self.must_retry = True
        else:
            self.ended(sent.error)
        self.changed.set()

    def notified(self, method: str, params: dict[str, Any]) -> None:
        if self.is_abandoned:
            self.close()
        elif method == "ended":
            self.ended(wire.decode_error(params["error"]))
        elif method == "events":
            self._resume_at(params["cursor"])
            self.is_placed = True
            if params["events"]:
                self.pushes.append((params["subscription"], params))
                self.changed.set()
            else:
                self.acknowledge(params["subscription"])

    def ended(self, error: BlackboardError) -> None:
        self.error = error
        self._connection.listeners.pop(self._request.subscription, None)
        self.changed.set()

    def _resume_at(self, cursor: str) -> None:
        self._request = self._request.model_copy(update={"after": cursor})

    def acknowledge(self, id: str) -> None:
        self._connection.notify(Acknowledge(subscription=id))

    def abandon(self) -> None:
        # The collector may call this on any thread, so the rest waits for the loop.
        self.is_abandoned = True

    def close(self) -> None:
        if self._connection.listeners.pop(self._request.subscription, None):
            self._connection.notify(Unsubscribe(subscription=self._request.subscription))

    async def wait(self) -> None:
        if self.error is not None:
            raise self.error
        if self.must_retry:
            await anyio.sleep(0.2)
            if self.must_retry and self.error is None:
                self.reconnected()
            return
        if self.changed.is_set():
            self.changed = anyio.Event()
        await self.changed.wait()


class Subscription(Handle, AsyncIterator[Event]):
    """Events from the moment it was made, or from `after`. Raises `CursorLost` at a gap.

    `async with` waits until the server has it in place, and ends it with the block.
    """

    def __init__(self, connection: Connection, request: Subscribe) -> None:
        # One that was left on a quiet board, or with its pushes unread, gets no next push.
        for listener in list(connection.listeners.values()):
            if isinstance(listener, _Inbox) and listener.is_abandoned:
                listener.close()
        self._inbox = _Inbox(connection, request)
        self._ready: deque[Event] = deque()
        weakref.finalize(self, self._inbox.abandon)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        inbox = self._inbox
        while not self._ready:
            if inbox.is_abandoned:
                raise StopAsyncIteration
            if inbox.pushes:
                id, push = inbox.pushes.popleft()
                self._ready.extend(map(Event.model_validate, push["events"]))
                inbox.acknowledge(id)
            else:
                await inbox.wait()
        return self._ready.popleft()

    async def __aenter__(self) -> Self:
        while not self._inbox.is_placed:
            await self._inbox.wait()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        """Ends it. Iteration stops."""
        self._ready.clear()
        self._inbox.abandon()
        self._inbox.close()
        self._inbox.changed.set()
