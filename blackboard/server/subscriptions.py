"""One connection's subscriptions. Each is pushed only as fast as its reader acknowledges."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

import anyio
from anyio.abc import TaskGroup
from pydantic_core import to_json

from blackboard.model import wire
from blackboard.model.errors import InvalidInput, Unavailable
from blackboard.model.operations.events import MAX_UNACKNOWLEDGED_PUSHES, Events, Subscribe
from blackboard.server.context import Call
from blackboard.server.event_fanout import EventFanout, EventReader, LogPosition, position_after
from blackboard.server.router import as_client_error

# A reader whose filter drops everything still hears its cursor move, so that it stays resumable.
_QUIET_SECONDS = 5


@dataclass(slots=True)
class _Subscription:
    scope: anyio.CancelScope = field(default_factory=anyio.CancelScope)
    room: anyio.Semaphore = field(
        default_factory=lambda: anyio.Semaphore(MAX_UNACKNOWLEDGED_PUSHES, fast_acquire=True)
    )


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
        place = await position_after(self._call.board, request.after)
        self._open[request.subscription] = subscription = _Subscription()
        self._tasks.start_soon(self._serve, request, subscription, place)
        return Events(events=[], cursor=place.cursor)

    def acknowledge(self, id: str) -> None:
        if (
            subscription := self._open.get(id)
        ) and subscription.room.value < MAX_UNACKNOWLEDGED_PUSHES:
            subscription.room.release()

    def unsubscribe(self, id: str) -> None:
        if subscription := self._open.pop(id, None):
            subscription.scope.cancel()

    async def _serve(
        self, request: Subscribe, subscription: _Subscription, place: LogPosition
    ) -> None:
        call, id = self._call, request.subscription
        feed = call.services.service(EventFanout)
        with subscription.scope:
            try:
                with feed.reader(call.board, place, request.filter(), call.rights) as reader:
                    while True:
                        await subscription.room.acquire()
                        await self._push(id, reader)
            except Exception as error:
                self._open.pop(id, None)
                ended = {
                    "subscription": id,
                    "error": wire.encode_error(as_client_error(error, "subscribe")),
                }
                await self._send(wire.notification("ended", to_json(ended)))

    async def _push(self, id: str, reader: EventReader) -> None:
        items, began = None, time.monotonic()
        while items is None or (not items and time.monotonic() - began < _QUIET_SECONDS):
            try:
                items = await reader.next()
            except Unavailable:
                await anyio.sleep(0.2)
        params = b'{"subscription":%b,"cursor":"%b","events":%b}' % (
            to_json(id),
            reader.place.cursor.encode(),
            wire.batch([item.json for item in items]),
        )
        await self._send(wire.notification("events", params))
