"""A subscription: events in order, each once, across reconnects."""

import secrets
import weakref
from collections import deque
from collections.abc import AsyncIterator
from typing import Any, Self

import anyio

from blackboard.client.connection import Connection, PendingRequest
from blackboard.client.handles import Handle
from blackboard.model import wire
from blackboard.model.errors import BlackboardError, Unavailable
from blackboard.model.events import Event
from blackboard.model.operations.events import Acknowledge, Subscribe, Unsubscribe

WINDOW = 16
"""Pushes are acknowledged half a window at a time: an acknowledgement costs as much as a push."""


class _PushQueue:
    """Buffers a subscription's unacknowledged pushes, and resubscribes after a reconnect."""

    def __init__(self, connection: Connection, request: Subscribe) -> None:
        self.pushes: deque[tuple[str, dict[str, Any]]] = deque()
        self.error: BlackboardError | None = None
        self.is_confirmed = False
        self.must_retry = False
        self.is_abandoned = False
        self.changed = anyio.Event()
        self._connection = connection
        self._request = request
        self._consumed = 0
        self.on_reconnect()

    def on_reconnect(self) -> None:
        self.close()
        self.must_retry = False
        if not self.is_abandoned:
            # A new id, so that a late acknowledgement does not widen the new window.
            window = min(WINDOW, self._connection.welcome.max_window)
            fields = {"subscription": secrets.token_hex(6), "window": window}
            self._request, self._consumed = self._request.model_copy(update=fields), 0
            params = self._request.model_dump_json(exclude_defaults=True).encode()
            self._connection.send(self._request, params, self._on_reply)
            self._connection.listeners[self._request.subscription] = self

    def _on_reply(self, reply: PendingRequest) -> None:
        if reply.error is None:
            if not self.pushes and not self.is_confirmed:
                self._resume_at(reply.result["cursor"])
            self.is_confirmed = True
        elif isinstance(reply.error, Unavailable):
            self.must_retry = True
        else:
            self.on_end(reply.error)
        self.changed.set()

    def on_push(self, method: str, params: dict[str, Any]) -> None:
        if self.is_abandoned:
            self.close()
        elif method == "ended":
            self.on_end(wire.decode_error(params["error"]))
        elif method == "events":
            self._resume_at(params["cursor"])
            self.is_confirmed = True
            if params["events"]:
                self.pushes.append((params["subscription"], params))
                self.changed.set()
            else:
                self.acknowledge(params["subscription"])

    def on_end(self, error: BlackboardError) -> None:
        self.error = error
        self._connection.listeners.pop(self._request.subscription, None)
        self.changed.set()

    def _resume_at(self, cursor: str) -> None:
        self._request = self._request.model_copy(update={"after": cursor})

    def acknowledge(self, id: str) -> None:
        self._consumed += id == self._request.subscription
        if self._consumed >= self._request.window // 2:
            self._connection.notify(Acknowledge(subscription=id, count=self._consumed))
            self._consumed = 0

    def abandon(self) -> None:
        # The garbage collector may call this on any thread, so closing is left to the loop.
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
                self.on_reconnect()
            return
        if self.changed.is_set():
            self.changed = anyio.Event()
        await self.changed.wait()


class Subscription(Handle, AsyncIterator[Event]):
    """An iterator of events, in order and each once, even across reconnects.

    `async with` waits until the server has confirmed the subscription, and closes it with the
    block. Iterating raises `CursorLost` if the log was trimmed past the cursor. Cancelling a wait
    for the next event loses no event.
    """

    def __init__(self, connection: Connection, request: Subscribe) -> None:
        # An abandoned subscription closes at its next push, but that push may never come.
        for listener in list(connection.listeners.values()):
            if isinstance(listener, _PushQueue) and listener.is_abandoned:
                listener.close()
        self._queue = _PushQueue(connection, request)
        self._ready: deque[Event] = deque()
        weakref.finalize(self, self._queue.abandon)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        queue = self._queue
        while not self._ready:
            if queue.is_abandoned:
                raise StopAsyncIteration
            if queue.pushes:
                id, push = queue.pushes.popleft()
                self._ready.extend(map(Event.model_validate, push["events"]))
                queue.acknowledge(id)
            else:
                await queue.wait()
        return self._ready.popleft()

    async def __aenter__(self) -> Self:
        while not self._queue.is_confirmed:
            await self._queue.wait()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        """Closes the subscription. Iteration stops, and buffered events are dropped."""
        self._ready.clear()
        self._queue.abandon()
        self._queue.close()
        self._queue.changed.set()
