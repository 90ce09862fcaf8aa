"""The context that a handler gets with its request: the caller, the board and the services."""

import re
import time
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

from blackboard.model.errors import ControllerBehind, InvalidInput
from blackboard.model.limits import Limits
from blackboard.model.operations.base import Listing, Write
from blackboard.model.record import Page
from blackboard.model.rights import Rights
from blackboard.server.auth import Caller
from blackboard.server.progress import controller_reaches
from blackboard.server.services import Services
from namespaces.board_store import BoardStore
from namespaces.stores import boards, log
from namespaces.stores.writes import WriteHeader, body_digest, idempotency_key

T = TypeVar("T")

_OWN_WRITES_TIMEOUT = 5.0
_OTHERS_WRITES_TIMEOUT = 0.25
_MAX_OTHERS_WRITES = 500


@dataclass(frozen=True, slots=True)
class Call:
    """Who is calling, and on which board."""

    services: Services
    board: BoardStore
    caller: Caller

    @property
    def rights(self) -> Rights:
        return self.caller.rights

    @property
    def limits(self) -> Limits:
        return self.services.limits

    def write_header(self, request: Write[Any], body: bytes | None = None) -> WriteHeader:
        """Builds the header for `write.lua`. `body`, if given, identifies the request."""
        source = self.caller.rights.name
        write_header = WriteHeader(source=source, max_bytes=self.services.limits.board_bytes)
        if request.idempotency_key is not None:
            if body is None:
                body = request.model_dump_json(exclude={"in_task"}).encode()
            write_header["key"] = idempotency_key(source, request.idempotency_key)
            write_header["body"] = body_digest(request.operation.name.encode() + body)
        if request.in_task is not None:
            write_header["task"] = str(parse_id(request.in_task.id, "task", field="in_task.id"))
            write_header["lease"] = request.in_task.lease
        return write_header

    async def caught_up(self) -> None:
        """Waits until the controller has processed the caller's last write.

        If the controller is nearly up to date, this also waits briefly for other callers' writes.
        Raises `ControllerBehind`.
        """
        start = await boards.progress(self.board, self.rights.name)
        if start.cursor >= start.head:
            return
        started = time.monotonic()
        if not await self.reached(start.last_write, _OWN_WRITES_TIMEOUT):
            raise _behind_error(f"your last write (seq {start.last_write})")
        if start.last_write < start.head <= start.cursor + _MAX_OTHERS_WRITES:
            await self.reached(start.head, started + _OTHERS_WRITES_TIMEOUT - time.monotonic())

    async def reached(self, seq: int, timeout: float) -> bool:
        return await controller_reaches(self.board, seq, timeout)

    async def derived_at(self, at: int | datetime | None) -> int | None:
        """Prepares a read of derived state: waits for the controller, and returns `at` as a seq."""
        if at is None:
            await self.caught_up()
            return None
        seq = await log.seq_at(self.board, at)
        if not await self.reached(seq, _OWN_WRITES_TIMEOUT):
            raise _behind_error(f"seq {seq}")
        return seq


def _behind_error(what: str) -> ControllerBehind:
    return ControllerBehind(
        f"The controller has not reached {what} within {_OWN_WRITES_TIMEOUT:g} s. "
        "Call settle() first if it is busy; otherwise check that a controller is running."
    )


def parse_id(text: str, kind: str = "", *, field: str) -> int:
    """Returns the number in an id such as `task-12`, or in a page token that is a bare number."""
    match = re.fullmatch(rf"(?:{kind}-)?([0-9]{{1,14}})", text)
    if match is None:
        what = f"the id of a {kind}, such as {kind}-12" if kind else "one that this server gave"
        raise InvalidInput(f"{field} must be {what}.", field=field)
    return int(match[1])


def paginate(items: list[T], request: Listing[Any]) -> Page[T]:
    """Returns the requested page of a short list that is already in memory."""
    start = parse_id(request.page or "0", field="page")
    end = start + request.limit
    return Page(items=items[start:end], next=str(end) if end < len(items) else None)
