"""Ending a connection as the death of its process would: nothing more is said, not even goodbye."""

from collections.abc import Callable
from typing import Any

import anyio.lowlevel

from blackboard.client.board import Board
from blackboard.client.heartbeat import heartbeat_of
from blackboard.model.errors import Unavailable
from blackboard.model.operations.base import Request, TaskLease
from blackboard.model.operations.runs.execution import BeginAction, EndAction, WatchRun
from blackboard.model.operations.tasks import Renew

_AT_ONCE = 1e-6
_WATCH_SECONDS = 0.05


class Crashed(BaseException):
    """A connection from `Sandbox.connect` has met its crash. `except Exception` lets it pass."""


class Process:
    """One connection of a sandbox, standing for the process that would hold it.

    `armed` holds the names of the actions after which the next process to do one dies.
    """

    def __init__(self, board: Board, armed: list[str], on_crash: Callable[[], None]) -> None:
        self._connection = board._connection
        self._armed = armed
        self._on_crash = on_crash
        self._timeouts: dict[str, float] = {}
        self._send = self._connection.call
        self._connection.call = self._call  # type: ignore[method-assign]
        self.lapse: Renew | None = None
        """After a crash: what ends its leases now, in place of waiting them out."""
        self.doubt_seconds = 0.0
        """After a crash: how long its actions could still land."""

    async def _call(self, request: Request[Any], task: TaskLease | None = None) -> Any:
        if isinstance(request, BeginAction):
            self._timeouts[request.attempt] = request.timeout
        elif isinstance(request, EndAction) and self.lapse is None:
            if request.name in self._armed:
                self._armed.remove(request.name)
                self.crash()
                await anyio.lowlevel.checkpoint()
                raise Crashed(f'It crashed after action "{request.name}", before the receipt.')
            self._timeouts.pop(request.attempt, None)
        elif isinstance(request, WatchRun):
            # The server sleeps by the real clock, and ours may jump.
            request = request.model_copy(update={"wait": min(request.wait, _WATCH_SECONDS)})
        return await self._send(request, task)

    def crash(self) -> None:
        held = [kept.renewal for kept in list(heartbeat_of(self._connection)._kept)]
        self.lapse = Renew(leases=[each.model_copy(update={"seconds": _AT_ONCE}) for each in held])
        self.doubt_seconds = max(self._timeouts.values(), default=0.0)
        self._connection.end(Unavailable("The sandbox has crashed this connection."))
        self._on_crash()
