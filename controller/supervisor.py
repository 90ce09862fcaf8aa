"""Tends this controller's share of the boards.

A board with work has a `Controller` and a lease. An idle one has neither: it costs a sleeping
task, which a notice or the board's next timer wakes.
"""

import logging
import random
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

import anyio
from anyio.abc import TaskGroup

from blackboard.model.errors import BlackboardError, Unavailable
from blackboard.model.settings import Settings
from controller.assignment import assigned_boards
from controller.loop import LEASE_SECONDS, Controller, ControllerStats, new_lease, seconds_to_timer
from namespaces.board_store import BoardStore
from namespaces.redis.client import RedisClient
from namespaces.redis.keys import BOARDS
from namespaces.retention import sweep_if_due
from namespaces.stores import boards, commits, controllers, leases
from namespaces.stores.commits import Turn

logger = logging.getLogger("blackboard.controller")

_BEAT_SECONDS = 0.5
_LIST_SECONDS = 3
_LOOK_SECONDS = 60
"""How often a resting board is looked at, in case a notice was lost."""


class Supervisor:
    def __init__(self, redis: RedisClient, settings: Settings, *, alone: bool = False) -> None:
        """`alone` says that whoever holds a lease at the start is dead, and need not be awaited."""
        self.stats = ControllerStats()
        self.controllers: list[str] = []
        self.boards: dict[str, anyio.CancelScope] = {}
        self._id = leases.new_token()
        self._redis = redis
        self._settings = settings
        self._alone = alone
        self._boards: list[str] | None = None
        self._sweeping = anyio.Semaphore(2)

    async def run(self) -> None:
        try:
            async with anyio.create_task_group() as tasks:
                await self._keep_share(tasks)
        finally:
            with anyio.move_on_after(1, shield=True), suppress(BlackboardError):
                if not self._alone:
                    await controllers.leave(self._redis, self._id)

    async def _keep_share(self, tasks: TaskGroup) -> None:
        list_at, known = 0.0, None
        with controllers.watch(self._redis, BOARDS) as watch:
            while True:
                # In a cluster, either list may be away while the other and the boards are not.
                with suppress(Unavailable):
                    self.controllers = await self._attend()
                if time.monotonic() >= list_at:
                    with suppress(Unavailable):
                        self._boards = await boards.names(self._redis)
                        list_at = time.monotonic() + _LIST_SECONDS
                if self._boards is not None and known != (self.controllers, self._boards):
                    share = assigned_boards(self._id, self.controllers, self._boards)
                    self._tend_only(share, tasks, by_force=self._alone and known is None)
                    known = self.controllers, self._boards
                if await watch.wait(_BEAT_SECONDS):
                    list_at = 0

    async def _attend(self) -> list[str]:
        if self._alone:
            return [self._id]
        return await controllers.heartbeat(self._redis, self._id, LEASE_SECONDS)

    def _tend_only(self, share: set[str], tasks: TaskGroup, *, by_force: bool) -> None:
        for name in self.boards.keys() - share:
            self.boards.pop(name).cancel()
        for name in share - self.boards.keys():
            self.boards[name] = scope = anyio.CancelScope()
            tasks.start_soon(self._tend, BoardStore(self._redis, name), scope, by_force)

    async def _tend(self, board: BoardStore, scope: anyio.CancelScope, by_force: bool) -> None:
        with scope:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._persist, board, "swept", lambda: self._keep_flat(board))
                await self._persist(board, "controlled", lambda: self._control(board, by_force))

    async def _persist(
        self, board: BoardStore, done: str, work: Callable[[], Awaitable[None]]
    ) -> None:
        """Keeps at it, so that one board's trouble is neither the end of it nor of the others."""
        told = None
        while True:
            try:
                await work()
            except Unavailable:
                await anyio.sleep(random.uniform(0.1, 0.5))
            except Exception as error:
                self.stats.failures += 1
                if told is not type(error):
                    told, known = type(error), isinstance(error, BlackboardError)
                    cause = error if known else told.__name__
                    logger.error(
                        "Board %r cannot be %s: %s", board.name, done, cause, exc_info=not known
                    )
                await anyio.sleep(2)

    async def _control(self, board: BoardStore, by_force: bool) -> None:
        # The first time it is woken regardless: the settings may have changed since it was last.
        lease, noticed = new_lease(), False
        revisions: dict[str, int] | None = None
        with board.watch("log", "timers", "presence") as watch:
            while True:
                turn = await commits.read_turn(board)
                if noticed or _has_work(turn) or turn.revisions != revisions:
                    if await leases.take(board, lease, by_force=by_force):
                        controller = Controller(board, lease, self._settings, self.stats)
                        if idle := await controller.run(linger=noticed):
                            revisions = idle.revisions
                        # It has acted on the notices so far. The next look covers any others.
                        await watch.sleep(0)
                        noticed = by_force = False
                        continue
                    if await board.read("EXISTS", "meta"):
                        # Another controller holds it: one that is handing it over, or has died.
                        await anyio.sleep(0.2)
                        continue
                look = _LOOK_SECONDS * random.uniform(0.5, 1)
                noticed = await watch.sleep(min(seconds_to_timer(turn), look))

    async def _keep_flat(self, board: BoardStore) -> None:
        settings = self._settings.retention
        with board.watch("log") as watch:
            while True:
                await anyio.sleep(min(settings.seconds / 10, 2))
                async with self._sweeping:
                    self.stats.sweeps += await sweep_if_due(board, settings)
                await watch.sleep(min(settings.seconds / 10, 10 * _LOOK_SECONDS))


def _has_work(turn: Turn) -> bool:
    return bool(turn.entries or turn.timers or turn.outcomes or turn.busy)
