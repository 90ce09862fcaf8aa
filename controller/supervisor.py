"""Runs the control loop and the retention sweep of each board assigned to this process.

A board with work has a `Controller` and a lease. An idle board has only a sleeping task, which a
notification or the board's next timer wakes.
"""

import random
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

import anyio
from anyio.abc import TaskGroup

from blackboard.model.errors import BlackboardError, Unavailable
from blackboard.model.settings import Settings
from controller.assignment import assigned_boards
from controller.loop import LEASE_TIMEOUT, Controller, ControllerStats, new_lease
from controller.retries import JobRetrier
from controller.webhooks.delivery import deliver
from namespaces.board_store import BoardStore
from namespaces.redis.client import RedisClient
from namespaces.redis.keys import BOARDS
from namespaces.retention import sweep_if_due
from namespaces.stores import boards, commits, controllers, leases

_HEARTBEAT_INTERVAL = 0.5
_BOARD_LIST_INTERVAL = 3
_IDLE_POLL_INTERVAL = 60
"""How often an idle board is read, in case a notification was lost."""

_Job = Callable[[BoardStore, JobRetrier], Awaitable[None]]


class Supervisor:
    def __init__(self, redis: RedisClient, settings: Settings, *, alone: bool = False) -> None:
        """With `alone` there is no other controller, so leases found at the start are taken."""
        self.stats = ControllerStats()
        self.controllers: list[str] = []
        self.boards: dict[str, anyio.CancelScope] = {}
        self._id = leases.new_token()
        self._redis = redis
        self._settings = settings
        self._alone = alone
        self._sweep_slots = anyio.Semaphore(2)

    async def run(self) -> None:
        try:
            async with anyio.create_task_group() as tasks:
                await self._follow_assignment(tasks)
        finally:
            self.boards.clear()  # It may be run again.
            with anyio.move_on_after(1, shield=True), suppress(BlackboardError):
                if not self._alone:
                    await controllers.leave(self._redis, self._id)

    async def _follow_assignment(self, tasks: TaskGroup) -> None:
        list_at, names, previous = 0.0, None, None
        with controllers.watch(self._redis, BOARDS) as watch:
            while True:
                # In a cluster, one list may be unavailable while the other and the boards are not.
                with suppress(Unavailable):
                    self.controllers = await self._heartbeat()
                if time.monotonic() >= list_at:
                    with suppress(Unavailable):
                        names = await boards.names(self._redis)
                        list_at = time.monotonic() + _BOARD_LIST_INTERVAL
                if names is not None and previous != (self.controllers, names):
                    assigned = assigned_boards(self._id, self.controllers, names)
                    self._reassign(assigned, tasks, force=self._alone and previous is None)
                    previous = self.controllers, names
                if await watch.wait(_HEARTBEAT_INTERVAL):
                    list_at = 0

    async def _heartbeat(self) -> list[str]:
        if self._alone:
            return [self._id]
        return await controllers.heartbeat(self._redis, self._id, LEASE_TIMEOUT)

    def _reassign(self, assigned: set[str], tasks: TaskGroup, *, force: bool) -> None:
        for name in self.boards.keys() - assigned:
            self.boards.pop(name).cancel()
        for name in assigned - self.boards.keys():
            self.boards[name] = scope = anyio.CancelScope()
            tasks.start_soon(self._supervise, BoardStore(self._redis, name), scope, force)

    async def _supervise(self, board: BoardStore, scope: anyio.CancelScope, force: bool) -> None:
        with scope:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._run_forever, board, "Retention", self._sweep)
                send = partial(deliver, self._settings.webhooks)
                tasks.start_soon(self._run_forever, board, "Sending webhooks", send)
                control = partial(self._control, force=force)
                await self._run_forever(board, "The controller", control)

    async def _run_forever(self, board: BoardStore, name: str, job: _Job) -> None:
        retrier = JobRetrier(board.name, name, self.stats.count_failure)
        while True:
            with suppress(Unavailable):
                await retrier.run(partial(job, board, retrier))
            await anyio.sleep(random.uniform(0.1, 0.5))

    async def _control(self, board: BoardStore, retrier: JobRetrier, *, force: bool) -> None:
        lease, notified = new_lease(), False
        # None makes the first pass run the stages, since the settings may have changed.
        revisions: dict[str, int] | None = None
        with board.watch("log", "timers", "presence") as watch:
            while True:
                turn = await commits.read_turn(board)
                if notified or turn.has_input or turn.busy or turn.revisions != revisions:
                    if await leases.take(board, lease, force=force):
                        retrier.breaker.reset()
                        controller = Controller(board, lease, self._settings, self.stats)
                        if idle := await controller.run(linger=notified):
                            revisions = idle.revisions
                        # Clears the notifications so far. The next read covers any not handled.
                        await watch.sleep(0)
                        notified = force = False
                        continue
                    if await board.read("EXISTS", "meta"):
                        # The lease's holder is handing the board over, or has died.
                        await anyio.sleep(0.2)
                        continue
                poll_interval = _IDLE_POLL_INTERVAL * random.uniform(0.5, 1)
                notified = await watch.sleep(min(turn.seconds_to_timer, poll_interval))

    async def _sweep(self, board: BoardStore, retrier: JobRetrier) -> None:
        settings = self._settings.retention
        with board.watch("log") as watch:
            while True:
                await anyio.sleep(min(settings.seconds / 10, 2))
                async with self._sweep_slots:
                    self.stats.sweeps += await sweep_if_due(board, settings)
                retrier.breaker.reset()
                await watch.sleep(min(settings.seconds / 10, 10 * _IDLE_POLL_INTERVAL))
