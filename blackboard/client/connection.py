"""A connection that concurrent calls share. It reconnects and resends by itself."""

import asyncio
import itertools
import os
import random
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import anyio
from pydantic_core import from_json

from blackboard.client.locator import Locator
from blackboard.client.streams import is_on_asyncio
from blackboard.client.websocket import Disconnected, WebSocket
from blackboard.model import wire
from blackboard.model.errors import (
    BlackboardError,
    RateLimited,
    Unauthorized,
    Unavailable,
    WrongState,
)
from blackboard.model.operations.base import Request, TaskLease
from blackboard.model.operations.session import Hello, Welcome
from blackboard.model.scopes import background

R = TypeVar("R")

RECONNECT_TIMEOUT = 60.0
"""How long a call waits for a server, or its Redis, that is unreachable."""
SHUTDOWN_TIMEOUT = 3
"""How long a last call may take while the client shuts down."""

_OPEN_TIMEOUT = 15
_MAX_RESEND_AGE = 9 * 60
"""The server keeps an idempotency key for 10 minutes, so an older write is not sent again."""
_MAX_BATCH_SIZE = 128
_MAX_BATCHED_BYTES = 4096


class PushListener(Protocol):
    """Receives what the server pushes for one subscription."""

    def on_push(self, method: str, params: dict[str, Any]) -> None: ...

    def on_reconnect(self) -> None: ...

    def on_end(self, error: BlackboardError) -> None: ...


@dataclass(slots=True)
class PendingRequest:
    """A request that awaits its reply."""

    id: int
    message: bytes
    batched: bool
    is_write: bool
    on_reply: Callable[["PendingRequest"], None] | None
    since: float
    done: asyncio.Event | anyio.Event
    result: Any = None
    error: BlackboardError | None = None
    is_given_up: bool = False
    tries: int = 0
    """How many sockets it has been sent on."""


class Connection:
    """Matches replies to requests, batches small requests, and routes pushes to listeners."""

    welcome: Welcome

    def __init__(self, locator: Locator, board: str, name: str | None) -> None:
        self.locator = locator
        self.hello = Hello.of(board=board, name=name)
        self.listeners: dict[str, PushListener] = {}
        self._pid = os.getpid()
        self._ids = itertools.count(1)
        self._key_prefix = secrets.token_urlsafe(15).encode()
        self._pending: dict[int, PendingRequest] = {}
        self._socket: WebSocket | None = None
        self._outbox: list[PendingRequest | bytes] = []
        # anyio's own takes ten times as long to make.
        self._new_event = asyncio.Event if is_on_asyncio() else anyio.Event
        self._has_output = self._new_event()
        self._fatal_error: BlackboardError | None = None

    async def call(self, request: Request[R], task: TaskLease | None = None) -> R:
        """Sends the request until it is answered. A write takes effect only once."""
        params = request.__pydantic_serializer__.to_json(request, exclude_defaults=True)
        if request.operation.is_write:
            params = self._with_write_fields(request, params, task)
        since = delay = 0.0
        may_have_landed = False
        while True:
            pending = self.send(request, params)
            try:
                await pending.done.wait()
            finally:
                self._pending.pop(pending.id, None)
            if pending.error is None:
                result: R = request.operation.result.validate_python(pending.result)
                return result
            # The gateway answers `Unavailable` while its Redis is unreachable.
            error = pending.error
            if pending.is_write and (pending.tries > 1 or isinstance(error, Unavailable)):
                may_have_landed = True
            if may_have_landed and error.details.get("limit") == "disk":
                message = f"{error.message} The write may or may not have landed."
                raise Unavailable(message, **error.details)
            if may_have_landed and (cause := _rejected_resend(error)):
                error = Unavailable(f"{cause} The write may or may not have landed.")
            if not isinstance(error, Unavailable) or self._fatal_error or pending.is_given_up:
                raise error
            # A long poll may be old without having failed, so count from its first failure.
            since = since or (time.time() if request.operation.waits else pending.since)
            if time.time() - since > RECONNECT_TIMEOUT:
                raise error
            await anyio.sleep(delay := min(delay * 2 + 0.02, 0.5))

    async def call_despite_cancellation(
        self, request: Request[R], task: TaskLease | None = None
    ) -> R:
        """Like `call`, but sends once more if cancelled. The request must be idempotent."""
        try:
            return await self.call(request, task)
        except anyio.get_cancelled_exc_class():
            with anyio.move_on_after(SHUTDOWN_TIMEOUT, shield=True), suppress(BlackboardError):
                await self.call(request, task)
            raise

    def _with_write_fields(self, request: Any, params: bytes, task: TaskLease | None) -> bytes:
        """Adds an idempotency key and the task's lease to the JSON, unless it has them."""
        fields = [params[1:-1]] if params != b"{}" else []
        if request.idempotency_key is None:
            fields.append(b'"idempotency_key":"%b%x"' % (self._key_prefix, next(self._ids)))
        if task is not None and request.in_task is None:
            fields.append(b'"in_task":' + task.model_dump_json().encode())
        return b"{" + b",".join(fields) + b"}"

    def send(
        self,
        request: Request[Any],
        params: bytes,
        on_reply: Callable[[PendingRequest], None] | None = None,
    ) -> PendingRequest:
        """Queues a request. One with `on_reply` is not resent: its listener does that."""
        if self._pid != os.getpid():
            raise fork_error()
        if self._fatal_error is not None:
            raise type(self._fatal_error)(self._fatal_error.message)
        operation, id = request.operation, next(self._ids)
        message = wire.request(id, operation.name, params)
        if len(message) > (limits := self.welcome.limits).message_bytes:
            # The server would have to close the connection. Name the oversized field, if any.
            type(request).parse(from_json(params), limits)
            raise limits.exceeded("message_bytes", f"The request takes {len(message):,} bytes")
        batched = operation.batched and len(message) < _MAX_BATCHED_BYTES
        pending = PendingRequest(
            id, message, batched, operation.is_write, on_reply, time.time(), self._new_event()
        )
        is_alone = not (self._pending or self._outbox) and len(message) < _MAX_BATCHED_BYTES
        self._pending[id] = pending
        # A caller who makes one request after another need not wait for the writer's turn.
        if is_alone and self._socket is not None and self._socket.try_send(message):
            pending.tries += 1
        else:
            self._enqueue(pending)
        return pending

    def notify(self, request: Request[None]) -> None:
        """Queues a request that wants no reply, and is not resent."""
        params = request.model_dump_json(exclude_defaults=True).encode()
        self._enqueue(wire.notification(request.operation.name, params))

    def _enqueue(self, item: PendingRequest | bytes) -> None:
        if not self._outbox:
            self._has_output.set()
        self._outbox.append(item)

    async def sign_in(self) -> WebSocket:
        """Opens a websocket and authenticates on it."""
        url, token = self.locator.find()
        try:
            with anyio.fail_after(_OPEN_TIMEOUT):
                socket = await WebSocket.open(url)
                try:
                    await self._send_hello(socket, token)
                except BaseException:
                    await socket.close()
                    raise
        except (Disconnected, TimeoutError) as error:
            raise Unavailable(
                f"Cannot reach the server at {url}: {str(error) or 'it did not answer'}. "
                "Start one with `blackboard serve`, or check the address."
            ) from None
        return socket

    async def _send_hello(self, socket: WebSocket, token: str) -> None:
        hello = Hello.of(token=token, board=self.hello.board, name=self.hello.name)
        await socket.send(wire.request(0, "hello", hello.model_dump_json().encode()))
        reply = from_json(await socket.receive())
        if "error" in reply:
            error = wire.decode_error(reply["error"])
            if error.details.get("limit") == "authenticate_seconds":
                # Our loop was blocked, or the network slow. The next socket may do better.
                raise Disconnected("signing in took longer than its limits.authenticate_seconds")
            raise error
        self.welcome = Welcome.model_validate(reply["result"])

    async def run(self, socket: WebSocket) -> None:
        """Exchanges messages, and reconnects whenever needed, until the server rejects us."""
        try:
            while True:
                try:
                    self._socket = socket
                    await self._exchange(socket)
                finally:
                    self._socket = None
                    await socket.close()
                socket = await self._reconnect()
                self._resend()
        except BlackboardError as error:
            self.end(error)

    async def _exchange(self, socket: WebSocket) -> None:
        async def until_closed(work: Callable[[WebSocket], Awaitable[None]]) -> None:
            try:
                await work(socket)
            except Disconnected as closed:
                if closed.code == wire.CLOSE_UNAUTHORIZED:
                    self.end(Unauthorized(str(closed)))
            tasks.cancel_scope.cancel()

        async with anyio.create_task_group() as tasks:
            for work in (self._write, self._read, WebSocket.wait_for_silence):
                tasks.start_soon(until_closed, work)

    async def _write(self, socket: WebSocket) -> None:
        while True:
            await self._has_output.wait()
            self._has_output = self._new_event()
            outbox, self._outbox = self._outbox, []
            for item in outbox:
                if isinstance(item, PendingRequest):
                    item.tries += 1
            await socket.send(*self._frames(outbox))

    def _frames(self, outbox: list[PendingRequest | bytes]) -> Iterator[bytes]:
        limits = self.welcome.limits
        step = min(_MAX_BATCH_SIZE, limits.list_items, limits.message_bytes // _MAX_BATCHED_BYTES)
        groups = itertools.groupby(outbox, lambda i: isinstance(i, PendingRequest) and i.batched)
        for batched, group in groups:
            messages = [
                item.message if isinstance(item, PendingRequest) else item for item in group
            ]
            if batched and len(messages) > 1 and step > 1:
                for start in range(0, len(messages), step):
                    yield wire.batch(messages[start : start + step])
            else:
                yield from messages

    async def _read(self, socket: WebSocket) -> None:
        while True:
            content = from_json(await socket.receive())
            for message in content if isinstance(content, list) else (content,):
                if "method" in message:
                    if listener := self.listeners.get(message["params"].get("subscription")):
                        listener.on_push(message["method"], message["params"])
                elif pending := self._pending.get(message["id"]):
                    pending.result = message.get("result")
                    error = wire.decode_error(message["error"]) if "error" in message else None
                    self._complete(pending, error)

    def _complete(self, pending: PendingRequest, error: BlackboardError | None) -> None:
        del self._pending[pending.id]
        pending.error = error
        pending.done.set()
        if pending.on_reply is not None:
            pending.on_reply(pending)

    def _give_up(self, pending: PendingRequest, cause: str) -> None:
        pending.is_given_up = True
        warning = " The write may or may not have landed." if pending.is_write else ""
        self._complete(pending, Unavailable(cause + warning))

    async def _reconnect(self) -> WebSocket:
        lost_at, delay = time.time(), 0.01
        while True:
            if self._fatal_error is not None:
                raise self._fatal_error
            try:
                return await self.sign_in()
            except Unavailable as error:
                for pending in list(self._pending.values()):
                    waited = time.time() - max(lost_at, pending.since)
                    if pending.on_reply is None and waited > RECONNECT_TIMEOUT:
                        self._give_up(pending, error.message)
                self._outbox.clear()
            await anyio.sleep(random.uniform(0.5, 1) * (delay := min(delay * 2, 1)))

    def _resend(self) -> None:
        self._outbox.clear()
        for pending in list(self._pending.values()):
            if pending.on_reply is not None:
                del self._pending[pending.id]
            elif pending.is_write and time.time() - pending.since > _MAX_RESEND_AGE:
                self._give_up(pending, "The connection was lost for too long.")
        for listener in list(self.listeners.values()):
            listener.on_reconnect()
        for pending in list(self._pending.values()):
            if pending.on_reply is None:
                self._enqueue(pending)

    def end(self, error: BlackboardError) -> None:
        """Fails all pending requests, all listeners and all later calls."""
        self._fatal_error = self._fatal_error or error
        for pending in list(self._pending.values()):
            self._complete(pending, type(error)(error.message))
        for listener in list(self.listeners.values()):
            listener.on_end(error)


def fork_error() -> WrongState:
    return WrongState(
        "This belongs to the process from which this one was forked, as do all its runs, tasks, "
        "claims and subscriptions. Connect again here, or return the result to that process."
    )


def _rejected_resend(error: BlackboardError) -> str | None:
    """Explains an error that precedes the idempotency check: an earlier try may have landed."""
    if isinstance(error, RateLimited):
        return "A write was sent again while its token was past its rate. Write more slowly."
    if error.details.get("limit") == "maxmemory":
        return "A write was sent again while Redis was out of memory. Raise its maxmemory."
    return None


@asynccontextmanager
async def open_connection(
    locator: Locator, board: str, name: str | None
) -> AsyncIterator[Connection]:
    """Raises `Unavailable` at once if there is no server; after that, it reconnects."""
    connection = Connection(locator, board, name)
    socket = await connection.sign_in()
    # It outlasts a cancellation from outside, so that clean-up code can still call.
    lifetime = anyio.CancelScope(shield=True)

    async def run() -> None:
        with lifetime:
            await connection.run(socket)

    async with background() as tasks:
        tasks.start_soon(run)
        try:
            yield connection
        finally:
            lifetime.cancel()
            connection.end(
                Unavailable("The connection is closed. Use the board inside its `connect` block.")
            )
