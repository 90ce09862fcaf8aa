"""Runs the control loop and the retention sweep of each board assigned to this process.

A board with work has a `Controller` and a lease. An idle board has only a sleeping task, which a
notification or the board's next timer wakes.
"""

import random
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import anyio
from anyio.abc import TaskGroup

from blackboard.model.errors import BlackboardError, Unavailable
from blackboard.model.settings import Settings
from controller.assignment import assigned_boards
from controller.fairness import pause_if_due
from controller.loop import JOB, LEASE_TIMEOUT, Controller, ControllerStats, new_lease
from controller.retries import JobRetrier
from controller.webhooks.delivery import deliver
from namespaces.board_store import BoardStore
from namespaces.redis.client import RedisClient
from namespaces.redis.keys import BOARDS
from namespaces.redis.notifications import Watch
from namespaces.retention import delete_ended_runs, sweep_if_due
from namespaces.stores import boards, commits, controllers, leases, set_aside
from namespaces.stores.commits import Turn
from namespaces.stores.leases import Lease

_HEARTBEAT_INTERVAL = 0.5
_BOARD_LIST_INTERVAL = 3
_LIST_SECONDS_PER_BOARD = 20e-6
"""The pause after each listing, so that a rush of new boards does not take the event loop."""
_IDLE_POLL_INTERVAL = 60
_IDLE_POLLS_PER_SECOND = 5
"""An idle board is read now and then, in case a notification was lost; of many, each less often."""
_CHECK_INTERVAL, _CHECK_BURST = 0.005, 0.25
_RETENTION, _RUN_RETENTION = "Retention", "The deletion of ended runs"

_Job = Callable[[BoardStore, JobRetrier], Awaitable[None]]


class ControllerStatus(NamedTuple):
    """What metrics show. The last five are totals since the process started."""

    controllers: int = 0
    boards: int = 0
    awake: int = 0
    turns: int = 0
    entries: int = 0
    seconds: float = 0
    failures: int = 0
    sweeps: int = 0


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
        self._next_check = 0.0
        self._lost_turns: dict[str, float] = {}
        """For a board whose last turn was not committed, the CPU time of that turn."""

    def status(self) -> ControllerStatus:
        stats = self.stats
        return ControllerStatus(
            len(self.controllers), len(self.boards), len(stats.awake),
            stats.turns, stats.entries, stats.seconds, stats.failures, stats.sweeps,
        )  # fmt: skip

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
                        interval = max(_BOARD_LIST_INTERVAL, len(names) / 500)
                        list_at = time.monotonic() + interval
                if names is not None and previous != (self.controllers, names):
                    assigned = assigned_boards(self._id, self.controllers, names)
                    await self._reassign(assigned, tasks, force=self._alone and previous is None)
                    previous = self.controllers, names
                if await watch.wait(_HEARTBEAT_INTERVAL):
                    list_at = 0
                    await anyio.sleep(min(len(self.boards) * _LIST_SECONDS_PER_BOARD, 0.25))

    async def _heartbeat(self) -> list[str]:
        if self._alone:
            return [self._id]
        return await controllers.heartbeat(self._redis, self._id, LEASE_TIMEOUT)

    async def _reassign(self, assigned: set[str], tasks: TaskGroup, *, force: bool) -> None:
        for name in self.boards.keys() - assigned:
            self.boards.pop(name).cancel()
        for name in assigned - self.boards.keys():
            self.boards[name] = scope = anyio.CancelScope()
            tasks.start_soon(self._supervise, BoardStore(self._redis, name), scope, force)
            await pause_if_due()

    async def _supervise(self, board: BoardStore, scope: anyio.CancelScope, force: bool) -> None:
        with scope:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._run_forever, board, _RETENTION, self._sweep)
                send = partial(deliver, self._settings.webhooks)
                tasks.start_soon(self._run_forever, board, "Sending webhooks", send)
                if self._settings.retention.ended_run_seconds is not None:
                    tasks.start_soon(self._run_forever, board, _RUN_RETENTION, self._delete_runs)
                control = partial(self._control, force=force)
                await self._run_forever(board, JOB, control)

    async def _run_forever(self, board: BoardStore, name: str, job: _Job) -> None:
        report = partial(set_aside.report, board, name)
        retrier = JobRetrier(board.name, name, self.stats.count_failure, report)
        while True:
            with suppress(Unavailable):
                await retrier.run(partial(job, board, retrier))
            await anyio.sleep(random.uniform(0.1, 0.5))

    async def _control(self, board: BoardStore, retrier: JobRetrier, *, force: bool) -> None:
        notified = False
        # None makes the first pass run the stages, since the settings may have changed.
        revisions: dict[str, int] | None = None
        with board.watch("log", "timers", "presence") as watch:
            while True:
                if not notified:
                    notified = await self._wait_to_check(watch)
                turn = await commits.read_turn(board, 1)
                if notified or turn.has_input or turn.busy or turn.revisions != revisions:
                    lease = new_lease(self._lost_turns.get(board.name, 0))
                    if await leases.take(board, lease, force=force):
                        await retrier.note_progress()
                        if idle := await self._run_controller(board, lease, linger=notified):
                            revisions = idle.revisions
                        # Clears the notifications so far. The next read covers any not handled.
                        await watch.sleep(0)
                        notified = force = False
                        continue
                    if await board.read("EXISTS", "meta"):
                        # The lease's holder is handing the board over, or has died.
                        await anyio.sleep(0.2)
                        continue
                poll_interval = self._idle_poll_interval * random.uniform(0.5, 1)
                notified = await watch.sleep(min(turn.seconds_to_timer, poll_interval))

    async def _wait_to_check(self, watch: Watch) -> bool:
        """Spaces out the reads of idle boards, which all come at once after a start or an outage.

        Returns True at once if the board is notified meanwhile.
        """
        now = time.monotonic()
        start = max(now, self._next_check)
        self._next_check = start + _CHECK_INTERVAL
        while (left := start - time.monotonic()) > _CHECK_BURST:
            if await watch.sleep(left - _CHECK_BURST):
                return True
        return False

    async def _run_controller(
        self, board: BoardStore, lease: Lease, *, linger: bool
    ) -> Turn | None:
        controller = Controller(board, lease, self._settings, self.stats)
        try:
            return await controller.run(linger=linger)
        finally:
            # Two controllers would otherwise take the board from each other during each long turn.
            self._lost_turns.pop(board.name, None)
            if controller.uncommitted_seconds > LEASE_TIMEOUT / 4:
                self._lost_turns[board.name] = controller.uncommitted_seconds

    @property
    def _idle_poll_interval(self) -> float:
        return max(_IDLE_POLL_INTERVAL, len(self.boards) / _IDLE_POLLS_PER_SECOND)

    async def _sweep(self, board: BoardStore, retrier: JobRetrier) -> None:
        settings = self._settings.retention
        interval = settings.seconds / 10
        retrier.is_reported = True  # By an earlier process, perhaps.
        with board.watch("log") as watch:
            while True:
                await anyio.sleep(min(interval, 2))
                async with self._sweep_slots:
                    is_swept = await sweep_if_due(board, settings)
                    self.stats.sweeps += is_swept
                    if is_swept:
                        await retrier.note_progress()
                await watch.sleep(min(interval, 10 * self._idle_poll_interval))

    async def _delete_runs(self, board: BoardStore, retrier: JobRetrier) -> None:
        seconds = self._settings.retention.ended_run_seconds or 0
        retrier.is_reported = True
        while True:
            await anyio.sleep(min(seconds / 10, 600) * random.uniform(0.5, 1))
            async with self._sweep_slots:
                await delete_ended_runs(board, seconds)
                await retrier.note_progress()
