"""Simulates the crash of a process: its connection ends without sending anything more."""

from collections.abc import Callable
from typing import Any

import anyio.lowlevel

from blackboard.client.board import Board
from blackboard.client.heartbeat import heartbeat_of
from blackboard.model.errors import Unavailable
from blackboard.model.operations.agents import Leave
from blackboard.model.operations.base import Request, TaskLease
from blackboard.model.operations.runs.execution import BeginAction, EndAction
from blackboard.model.operations.runs.leases import WatchRun
from blackboard.model.operations.tasks import Renew, Renewal, TakeTasks

_SHORTEST_LEASE = 1e-6
_MAX_WATCH_SECONDS = 0.05


class Crashed(BaseException):
    """A connection from `Sandbox.connect` has crashed. `except Exception` does not catch it."""


class CrashableConnection:
    """Wraps one connection of a sandbox, so that it can crash as its process would.

    `crash_after` is shared by the sandbox. The next connection to run an action in it crashes.
    """

    def __init__(self, board: Board, crash_after: list[str], on_crash: Callable[[], None]) -> None:
        self._connection = board._connection
        self._crash_after = crash_after
        self._on_crash = on_crash
        self._timeouts: dict[str, float] = {}
        self._last_take: TakeTasks | None = None
        self._send = self._connection.call
        self._connection.call = self._call  # type: ignore[method-assign]
        self.lease_expiry: Renew | None = None
        """After a crash: the request that makes its leases expire at once."""
        self.action_timeout = 0.0
        """After a crash: for how many seconds its unfinished actions could still take effect."""

    async def _call(self, request: Request[Any], task: TaskLease | None = None) -> Any:
        if isinstance(request, BeginAction):
            self._timeouts[request.attempt] = request.timeout
        elif isinstance(request, EndAction) and self.lease_expiry is None:
            if request.name in self._crash_after:
                self._crash_after.remove(request.name)
                self.crash()
                await anyio.lowlevel.checkpoint()
                raise Crashed(f'It crashed after action "{request.name}", before the receipt.')
            self._timeouts.pop(request.attempt, None)
        elif isinstance(request, TakeTasks) and self.lease_expiry is None:
            self._last_take = request
        elif isinstance(request, WatchRun):
            # The server sleeps by the real clock, and the sandbox's clock may jump.
            request = request.model_copy(update={"wait": min(request.wait, _MAX_WATCH_SECONDS)})
        return await self._send(request, task)

    def crash(self) -> None:
        held = [kept.renewal for kept in list(heartbeat_of(self._connection)._leases)]
        expiring = [lease.model_copy(update={"seconds": _SHORTEST_LEASE}) for lease in held]
        self.lease_expiry = Renew(leases=expiring)
        self.action_timeout = max(self._timeouts.values(), default=0.0)
        self._connection.end(Unavailable("The sandbox has crashed this connection."))
        self._on_crash()

    async def expire_unreceived_tasks(self, agent: Board, operator: Board) -> None:
        """Expires the leases of tasks that were on their way to the worker when it crashed.

        `agent` is another connection under the same name.
        """
        if (take := self._last_take) is None:
            return
        await agent._call(Leave(worker=take.worker))
        expiring = [
            Renewal(kind="task", id=task.id, token=take.lease, seconds=_SHORTEST_LEASE)
            async for task in operator.tasks("running", agent=agent.source)
        ]
        await operator._call(Renew(leases=expiring))
