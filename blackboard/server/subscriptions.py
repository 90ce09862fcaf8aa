"""One connection's subscriptions. Events are pushed only as fast as the client acknowledges."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

import anyio
from anyio.abc import TaskGroup
from pydantic_core import to_json

from blackboard.model import wire
from blackboard.model.errors import InvalidInput, Unavailable
from blackboard.model.operations.events import Acknowledge, Events, Subscribe
from blackboard.server.context import Call
from blackboard.server.event_fanout import EventReader, LogPosition, position_after
from blackboard.server.router import as_client_error

# A client whose filter matches nothing still gets new cursors, so that it can always resume.
_CURSOR_PUSH_INTERVAL = 5
_PUSH = wire.notification("events", b'{"subscription":%b,"cursor":"%b","events":[%b]}')


@dataclass(slots=True)
class _Subscription:
    window: int
    unacknowledged: int = 0
    has_room: asyncio.Event = field(default_factory=asyncio.Event)
    scope: anyio.CancelScope = field(default_factory=anyio.CancelScope)


class Subscriptions:
    def __init__(
        self, call: Call, tasks: TaskGroup, send: Callable[[bytes], Awaitable[None]]
    ) -> None:
        self._call = call
        self._tasks = tasks
        self._send = send
        self._open: dict[str, _Subscription] = {}

    async def subscribe(self, request: Subscribe) -> Events:
        if request.subscription in self._open:
            raise InvalidInput("subscription is already in use here.", field="subscription")
        if len(self._open) >= self._call.limits.subscriptions:
            raise self._call.limits.exceeded("subscriptions", "This is one subscription too many")
        position = await position_after(self._call.board, request.after)
        self._open[request.subscription] = subscription = _Subscription(request.window)
        self._tasks.start_soon(self._serve, request, subscription, position)
        return Events(events=[], cursor=position.cursor)

    def acknowledge(self, request: Acknowledge) -> None:
        if subscription := self._open.get(request.subscription):
            subscription.unacknowledged = max(subscription.unacknowledged - request.count, 0)
            subscription.has_room.set()

    def unsubscribe(self, id: str) -> None:
        if subscription := self._open.pop(id, None):
            subscription.scope.cancel()

    async def _serve(
        self, request: Subscribe, subscription: _Subscription, position: LogPosition
    ) -> None:
        call, id = self._call, request.subscription
        fanout = call.services.event_fanout
        with subscription.scope:
            try:
                with fanout.reader(call.board, position, request.filter(), call.rights) as reader:
                    await self._push_forever(to_json(id), subscription, reader)
            except Exception as error:
                self._open.pop(id, None)
                client_error = as_client_error(error, "subscribe", call.services.metrics)
                ended = {"subscription": id, "error": wire.encode_error(client_error)}
                await self._send(wire.notification("ended", to_json(ended)))

    async def _push_forever(
        self, id: bytes, subscription: _Subscription, reader: EventReader
    ) -> None:
        pushed_at = time.monotonic()
        while True:
            while subscription.unacknowledged >= subscription.window:
                subscription.has_room.clear()
                await subscription.has_room.wait()
            try:
                items = await reader.next() or ()
            except Unavailable:
                await anyio.sleep(0.2)
                continue
            if items or time.monotonic() - pushed_at >= _CURSOR_PUSH_INTERVAL:
                subscription.unacknowledged += 1
                pushed_at = time.monotonic()
                events = b",".join([item.json for item in items])
                await self._send(_PUSH % (id, reader.position.cursor.encode(), events))
