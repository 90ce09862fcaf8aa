"""One connection that concurrent calls share. It reconnects and resends by itself."""

import itertools
import random
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

import anyio
from pydantic_core import from_json

from blackboard.client.locate import Locator
from blackboard.client.websocket import Closed, WebSocket
from blackboard.model import wire
from blackboard.model.errors import BlackboardError, RateLimited, Unauthorized, Unavailable
from blackboard.model.operations.base import Request, TaskLease, Write
from blackboard.model.operations.session import Hello, Welcome
from blackboard.model.scopes import background

R = TypeVar("R")

PATIENCE = 60.0
"""How long a call waits for a server, or its Redis, that has gone away."""
PARTING_SECONDS = 3
"""How long one who is leaving waits for a last call."""

_OPEN_SECONDS = 15
_PING_SECONDS = 5
_SILENT_PINGS = 6
_KEY_SECONDS = 9 * 60
_BATCH_REQUESTS = 128
_SMALL_BYTES = 4096


class Listener(Protocol):
    """Receives what the server pushes for one subscription."""

    def notified(self, method: str, params: dict[str, Any]) -> None: ...

    def reconnected(self) -> None: ...

    def ended(self, error: BlackboardError) -> None: ...


@dataclass(slots=True)
class Sent:
    """A request that awaits its reply."""

    id: int
    message: bytes
    batched: bool
    is_write: bool
    on_reply: Callable[["Sent"], None] | None = None
    since: float = field(default_factory=time.time)
    done: anyio.Event = field(default_factory=anyio.Event)
    result: Any = None
    error: BlackboardError | None = None
    is_given_up: bool = False
    tries: int = 0
    """How many sockets it has gone out on."""


class Connection:
    welcome: Welcome

    def __init__(self, locator: Locator, board: str, name: str | None) -> None:
        self.locator = locator
        self.hello = Hello.of(board=board, name=name)
        self.listeners: dict[str, Listener] = {}
        self._ids = itertools.count(1)
        self._key_prefix = secrets.token_urlsafe(15).encode()
        self._sent: dict[int, Sent] = {}
        self._outbox: list[Sent | bytes] = []
        self._filled = anyio.Event()
        self._ended: BlackboardError | None = None

    async def call(self, request: Request[R], task: TaskLease | None = None) -> R:
        """Sends the request until it is answered. A write takes effect once."""
        params = request.__pydantic_serializer__.to_json(request, exclude_defaults=True)
        if isinstance(request, Write):
            params = self._stamped(request, params, task)
        since = pause = 0.0
        may_have_landed = False
        while True:
            sent = self.send(request, params)
            try:
                await sent.done.wait()
            finally:
                self._sent.pop(sent.id, None)
            if sent.error is None:
                result: R = request.operation.result.validate_python(sent.result)
                return result
            # The gateway answers `Unavailable` while its Redis is away.
            error = sent.error
            may_have_landed |= sent.is_write and (sent.tries > 1 or isinstance(error, Unavailable))
            if may_have_landed and (cause := _turned_away(error)):
                error = Unavailable(f"{cause} The write may or may not have landed.")
            if not isinstance(error, Unavailable) or self._ended or sent.is_given_up:
                raise error
            # A call that waits by nature may be old without having met any trouble.
            since = since or (time.time() if request.operation.waits else sent.since)
            if time.time() - since > PATIENCE:
                raise error
            await anyio.sleep(pause := min(pause * 2 + 0.02, 0.5))

    async def call_to_the_end(self, request: Request[R], task: TaskLease | None = None) -> R:
        """For a request that is the same if sent twice, and should land even on cancellation."""
        try:
            return await self.call(request, task)
        except anyio.get_cancelled_exc_class():
            with anyio.move_on_after(PARTING_SECONDS, shield=True), suppress(BlackboardError):
                await self.call(request, task)
            raise

    def _stamped(self, request: Write[Any], params: bytes, task: TaskLease | None) -> bytes:
        fields = [params[1:-1]] if params != b"{}" else []
        if request.idempotency_key is None:
            fields.append(b'"idempotency_key":"%b%x"' % (self._key_prefix, next(self._ids)))
        if task is not None and request.in_task is None:
            fields.append(b'"in_task":' + task.model_dump_json().encode())
        return b"{" + b",".join(fields) + b"}"

    def send(
        self, request: Request[Any], params: bytes, on_reply: Callable[[Sent], None] | None = None
    ) -> Sent:
        """Queues a request. One with `on_reply` is not resent: its listener does that."""
        if self._ended is not None:
            raise type(self._ended)(self._ended.message)
        operation, id = request.operation, next(self._ids)
        message = wire.request(id, operation.name, params)
        if len(message) > (limits := self.welcome.limits).message_bytes:
            # The server would have to close the connection. Name the field if one is to blame.
            type(request).parse(from_json(params), limits)
            raise limits.exceeded("message_bytes", f"The request takes {len(message):,} bytes")
        batched = operation.batched and len(message) < _SMALL_BYTES
        self._sent[id] = sent = Sent(id, message, batched, isinstance(request, Write), on_reply)
        self._post(sent)
        return sent

    def notify(self, request: Request[None]) -> None:
        """Queues a request that wants no reply, and is not resent."""
        self._post(wire.notification(request.operation.name, request.model_dump_json().encode()))

    def _post(self, item: Sent | bytes) -> None:
        if not self._outbox:
            self._filled.set()
        self._outbox.append(item)

    async def sign_in(self) -> WebSocket:
        url, token = self.locator.find()
        try:
            with anyio.fail_after(_OPEN_SECONDS):
                socket = await WebSocket.open(url)
                try:
                    await self._greet(socket, token)
                except BaseException:
                    await socket.close()
                    raise
        except (Closed, TimeoutError) as error:
            raise Unavailable(
                f"Cannot reach the server at {url}: {str(error) or 'it did not answer'}. "
                "Start one with `blackboard serve`, or check the address."
            ) from None
        return socket

    async def _greet(self, socket: WebSocket, token: str) -> None:
        hello = Hello.of(token=token, board=self.hello.board, name=self.hello.name)
        await socket.send(wire.request(0, "hello", hello.model_dump_json().encode()))
        reply = from_json(await socket.receive())
        if "error" in reply:
            refusal = wire.decode_error(reply["error"])
            if refusal.details.get("limit") == "authenticate_seconds":
                # Our loop was blocked, or the network slow. The next socket may do better.
                raise Closed("signing in took longer than its limits.authenticate_seconds")
            raise refusal
        self.welcome = Welcome.model_validate(reply["result"])

    async def keep(self, socket: WebSocket) -> None:
        """Carries messages, over this socket and then over new ones, until it is refused."""
        try:
            while True:
                try:
                    await self._carry(socket)
                finally:
                    await socket.close()
                socket = await self._reconnect()
                self._resend()
        except BlackboardError as error:
            self.end(error)

    async def _carry(self, socket: WebSocket) -> None:
        async def until_closed(work: Callable[[WebSocket], Awaitable[None]]) -> None:
            try:
                await work(socket)
            except Closed as closed:
                if closed.code == wire.CLOSE_UNAUTHORIZED:
                    self.end(Unauthorized(str(closed)))
            tasks.cancel_scope.cancel()

        async with anyio.create_task_group() as tasks:
            for work in (self._write, self._read, _watch_silence):
                tasks.start_soon(until_closed, work)

    async def _write(self, socket: WebSocket) -> None:
        while True:
            await self._filled.wait()
            self._filled = anyio.Event()
            outbox, self._outbox = self._outbox, []
            for item in outbox:
                if isinstance(item, Sent):
                    item.tries += 1
            await socket.send(*self._frames(outbox))

    def _frames(self, outbox: list[Sent | bytes]) -> Iterator[bytes]:
        limits = self.welcome.limits
        most = max(1, min(_BATCH_REQUESTS, limits.list_items, limits.message_bytes // _SMALL_BYTES))
        for batched, run in itertools.groupby(outbox, lambda i: isinstance(i, Sent) and i.batched):
            messages = [item.message if isinstance(item, Sent) else item for item in run]
            if batched and len(messages) > 1 and most > 1:
                yield from (
                    wire.batch(messages[i : i + most]) for i in range(0, len(messages), most)
                )
            else:
                yield from messages

    async def _read(self, socket: WebSocket) -> None:
        while True:
            content = from_json(await socket.receive())
            for message in content if isinstance(content, list) else (content,):
                if "method" in message:
                    if listener := self.listeners.get(message["params"].get("subscription")):
                        listener.notified(message["method"], message["params"])
                elif sent := self._sent.get(message["id"]):
                    sent.result = message.get("result")
                    self._conclude(
                        sent, wire.decode_error(message["error"]) if "error" in message else None
                    )

    def _conclude(self, sent: Sent, error: BlackboardError | None) -> None:
        del self._sent[sent.id]
        sent.error = error
        sent.done.set()
        if sent.on_reply is not None:
            sent.on_reply(sent)

    def _give_up(self, sent: Sent, cause: str) -> None:
        sent.is_given_up = True
        doubt = " The write may or may not have landed." if sent.is_write else ""
        self._conclude(sent, Unavailable(cause + doubt))

    async def _reconnect(self) -> WebSocket:
        lost, pause = time.time(), 0.01
        while True:
            if self._ended is not None:
                raise self._ended
            try:
                return await self.sign_in()
            except Unavailable as error:
                for sent in list(self._sent.values()):
                    if sent.on_reply is None and time.time() - max(lost, sent.since) > PATIENCE:
                        self._give_up(sent, error.message)
                self._outbox.clear()
            await anyio.sleep(random.uniform(0.5, 1) * (pause := min(pause * 2, 1)))

    def _resend(self) -> None:
        self._outbox.clear()
        for sent in list(self._sent.values()):
            if sent.on_reply is not None:
                del self._sent[sent.id]
            elif sent.is_write and time.time() - sent.since > _KEY_SECONDS:
                self._give_up(sent, "The connection was lost for too long.")
        for listener in list(self.listeners.values()):
            listener.reconnected()
        for sent in list(self._sent.values()):
            if sent.on_reply is None:
                self._post(sent)

    def end(self, error: BlackboardError) -> None:
        """Fails all that is waiting, and all later calls."""
        self._ended = self._ended or error
        for sent in list(self._sent.values()):
            self._conclude(sent, type(error)(error.message))
        for listener in list(self.listeners.values()):
            listener.ended(error)


def _turned_away(error: BlackboardError) -> str | None:
    """The cause, if the refusal came before the key was looked up: an earlier try may stand."""
    if isinstance(error, RateLimited):
        return "A write was sent again while its token was past its rate. Write more slowly."
    if error.details.get("limit") == "maxmemory":
        return "A write was sent again while Redis was out of memory. Raise its maxmemory."
    return None


async def _watch_silence(socket: WebSocket) -> None:
    """Returns when the server has gone silent. It counts pings, since our own loop may stall."""
    heard, silent = socket.heard, 0
    while silent < _SILENT_PINGS:
        await anyio.sleep(_PING_SECONDS)
        heard, silent = socket.heard, silent + 1 if socket.heard == heard else 0
        socket.ping()
        if not socket.is_sending:
            await socket.flush()


@asynccontextmanager
async def open_connection(
    locator: Locator, board: str, name: str | None
) -> AsyncIterator[Connection]:
    """Raises `Unavailable` at once if there is no server; later losses are mended."""
    connection = Connection(locator, board, name)
    socket = await connection.sign_in()
    # It outlasts a cancellation from outside, so that the block's own clean-up can still call.
    lifetime = anyio.CancelScope(shield=True)

    async def keep() -> None:
        with lifetime:
            await connection.keep(socket)

    async with background() as tasks:
        tasks.start_soon(keep)
        try:
            yield connection
        finally:
            lifetime.cancel()
            connection.end(
                Unavailable("The connection is closed. Use the board inside its `connect` block.")
            )
