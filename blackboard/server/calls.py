"""From a request's name and arguments to its handler. Every transport comes through here."""

import logging
import re
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

from blackboard.model.discovery import modules_of
from blackboard.model.errors import (
    BlackboardError,
    ControllerBehind,
    InternalError,
    InvalidInput,
    UnknownOperation,
)
from blackboard.model.limits import Limits
from blackboard.model.operations.table import Listing, Request, Write
from blackboard.model.record import Page
from blackboard.model.rights import Rights
from blackboard.server.auth import Caller
from blackboard.server.gateway import Gateway
from namespaces import boards, log
from namespaces.store import BoardStore
from namespaces.writes import Stamp, body_digest, resend_key

logger = logging.getLogger("blackboard.gateway")

T = TypeVar("T")
H = TypeVar("H", bound=Callable[..., Awaitable[Any]])

_OWN_WRITES_SECONDS = 5.0
_OTHERS_WRITES_SECONDS = 0.25
_OTHERS_WRITES_ENTRIES = 500

REQUESTS: Counter[str] = Counter()
"""By operation, for metrics."""
REFUSALS: Counter[str] = Counter()
"""By code."""

_HANDLERS: dict[str, tuple[type[Request[Any]], Callable[..., Awaitable[Any]]]] = {}


@dataclass(frozen=True, slots=True)
class Call:
    """Who is calling, and on which board."""

    gateway: Gateway
    board: BoardStore
    caller: Caller

    @property
    def rights(self) -> Rights:
        return self.caller.rights

    @property
    def limits(self) -> Limits:
        return self.gateway.limits

    def stamp(self, request: Write[Any], body: bytes | None = None) -> Stamp:
        """What `write.lua` needs. `body` identifies the request, if the handler has it at hand."""
        source = self.caller.rights.name
        stamp = Stamp(source=source, room=self.gateway.limits.board_bytes)
        if request.idempotency_key is not None:
            if body is None:
                body = request.model_dump_json(exclude={"in_task"}).encode()
            stamp["key"] = resend_key(source, request.idempotency_key)
            stamp["body"] = body_digest(request.operation.name.encode() + body)
        if request.in_task is not None:
            stamp["task"] = str(number_in(request.in_task.id, "task", field="in_task.id"))
            stamp["lease"] = request.in_task.lease
        return stamp

    async def caught_up(self) -> None:
        """Waits for the controller to reach the caller's last write. Raises `ControllerBehind`.

        When it is nearly up to date this also waits, briefly, for what others have written.
        """
        start = await boards.progress(self.board, self.rights.name)
        if start.cursor >= start.head:
            return
        began = time.monotonic()
        if not await self.reached(start.last_write, _OWN_WRITES_SECONDS):
            raise _behind(f"your last write (seq {start.last_write})")
        if start.last_write < start.head <= start.cursor + _OTHERS_WRITES_ENTRIES:
            await self.reached(start.head, began + _OTHERS_WRITES_SECONDS - time.monotonic())

    async def reached(self, seq: int, timeout: float) -> bool:
        """Whether the controller reaches `seq` in time."""

        async def look() -> bool | None:
            progress = await boards.progress(self.board)
            return progress.cursor >= min(seq, progress.head) or None

        return bool(await self.board.until(look, "progress", timeout=timeout))

    async def derived_at(self, at: int | datetime | None) -> int | None:
        """Starts a read of what the controller derives: waits for it, and gives `at` as a seq."""
        if at is None:
            await self.caught_up()
            return None
        seq = await log.seq_at(self.board, at)
        if not await self.reached(seq, _OWN_WRITES_SECONDS):
            raise _behind(f"seq {seq}")
        return seq


def _behind(what: str) -> ControllerBehind:
    return ControllerBehind(
        f"The controller has not reached {what} within {_OWN_WRITES_SECONDS:g} s. "
        "Call settle() first if it is busy; otherwise check that a controller is running."
    )


def number_in(text: str, kind: str = "", *, field: str) -> int:
    """The number in an id such as `task-12`, or in a page token that is a bare number."""
    found = re.fullmatch(rf"(?:{kind}-)?([0-9]{{1,14}})", text)
    if found is None:
        what = f"the id of a {kind}, such as {kind}-12" if kind else "one that this server gave"
        raise InvalidInput(f"{field} must be {what}.", field=field)
    return int(found[1])


def page_of(items: list[T], request: Listing[Any]) -> Page[T]:
    """The wanted page of a short list that is at hand whole."""
    start = number_in(request.page or "0", field="page")
    end = start + request.limit
    return Page(items=items[start:end], next=str(end) if end < len(items) else None)


def handles(request: type[Request[Any]]) -> Callable[[H], H]:
    """Enters `handler(call, request)`. Permission, limits and rate are checked before it runs."""

    def enter(handler: H) -> H:
        _HANDLERS[request.operation.name] = request, handler
        return handler

    return enter


def load_handlers() -> dict[str, type[Request[Any]]]:
    """The operations that work on any transport, by name."""
    modules_of("blackboard.server.handlers")
    return {name: request for name, (request, _) in _HANDLERS.items()}


def begin(call: Call, method: str, params: Any) -> tuple[Request[Any], Awaitable[Any]]:
    """Checks a request and hands it to its handler. Await the second part for the result."""
    if method not in _HANDLERS:
        raise UnknownOperation(
            f"There is no operation {method[:80]!r}. Check its spelling, or upgrade the server."
        )
    REQUESTS[method] += 1
    kind, handler = _HANDLERS[method]
    call.caller.rights.require(kind.operation.permission, method)
    request = kind.parse(params, call.gateway.limits)
    if isinstance(request, Write):
        call.gateway.rates.spend(call.caller.token.id, request.writes())
    return request, handler(call, request)


def as_refusal(error: Exception, method: str) -> BlackboardError:
    """What the caller is told. Anything unexpected is logged here."""
    if not isinstance(error, BlackboardError):
        logger.error("The operation %s failed", method, exc_info=error)
        error = InternalError(f"The server failed in {method}. Its log has the cause.")
    REFUSALS[error.code] += 1
    return error
