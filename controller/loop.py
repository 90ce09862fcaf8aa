"""One board's controller: read a turn, let the stages decide, commit, and again."""

import logging
import math
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field

import anyio

from blackboard.model.errors import BlackboardError, Unavailable
from blackboard.model.scopes import background
from blackboard.model.settings import Settings
from controller.stages import Stage, stage_makers
from namespaces.board_store import BoardStore
from namespaces.stores import commits, leases
from namespaces.stores.commits import Commit, Turn
from namespaces.stores.leases import Lease
from namespaces.stores.timers import firing_for

logger = logging.getLogger("blackboard.controller")

LEASE_SECONDS = 3.0
_LONGEST_PAUSE = 10.0
_GATHERING_SECONDS = 0.005
"""A turn costs as much as a dozen observations, and takes an fsync from the writers."""


@dataclass(slots=True)
class ControllerStats:
    """What this process's controller has done since it started."""

    turns: int = 0
    entries: int = 0
    seconds: float = 0
    failures: int = 0
    sweeps: int = 0
    awake: set[str] = field(default_factory=set)
    """The boards whose lease it holds."""
    on_commit: Callable[[BoardStore, Turn], Awaitable[None]] | None = None


class Controller:
    """Controls a board whose lease the caller has taken."""

    def __init__(
        self, board: BoardStore, lease: Lease, settings: Settings, stats: ControllerStats
    ) -> None:
        self._board = board
        self._lease = lease
        self._settings = settings
        self._stats = stats
        self._rest_after = settings.controller.rest_after
        self._awake_until = 0.0

    async def run(self, *, linger: bool) -> Turn | None:
        """Gives the last, empty turn once the board is idle, or None if the lease is lost.

        Without `linger`, a board that has no work now is idle at once.
        """
        if linger:
            self._stay_awake()
        self._stats.awake.add(self._board.name)
        try:
            async with background() as tasks:
                tasks.start_soon(self._keep_lease, tasks.cancel_scope)
                return await self._keep_deciding()
            return None
        finally:
            self._stats.awake.discard(self._board.name)
            # Giving it up spares the next controller the wait.
            with anyio.move_on_after(1, shield=True), suppress(BlackboardError):
                await leases.release(self._board, self._lease)

    def _stay_awake(self) -> None:
        self._awake_until = time.monotonic() + self._rest_after

    async def _keep_lease(self, deciding: anyio.CancelScope) -> None:
        while True:
            await anyio.sleep(self._lease.seconds / 3)
            with suppress(Unavailable):
                if await leases.renew(self._board, [self._lease]) == [False]:
                    deciding.cancel()

    async def _keep_deciding(self) -> Turn:
        pause = 0.1
        while True:
            try:
                if idle := await self._decide_until_stale():
                    return idle
                pause = 0.02
            except Unavailable:
                pause = 0.1
            except Exception:
                # Skipping the turn would drop decisions in silence. The board waits; others go on.
                self._stats.failures += 1
                logger.exception(
                    "The controller failed on board %r, and will try again", self._board.name
                )
                pause = min(max(pause * 2, 0.5), _LONGEST_PAUSE)
            await anyio.sleep(pause)

    async def _decide_until_stale(self) -> Turn | None:
        board = self._board
        stages = [make(board, self._settings) for make in stage_makers()]
        expected: tuple[int, int] | None = None
        with board.watch("log", "timers") as watch:
            while True:
                began, turn = time.monotonic(), await commits.read_turn(board)
                if expected not in (None, (turn.number, turn.erasures)):
                    return None
                expected = turn.number, turn.erasures
                had_work = bool(turn.entries or turn.timers)
                took_all = turn.end == turn.head and not (turn.timers or turn.outcomes)
                await _fire_timers(board, turn)
                commit = Commit()
                busy = await _decide(stages, turn, commit)
                if turn.entries or turn.timers or turn.outcomes or commit or busy != turn.busy:
                    if not await commit.apply(board, turn, self._lease.token, busy):
                        return None
                    expected = turn.number + 1, turn.erasures
                    await self._committed(turn, began)
                    if _is_streaming(turn) and not commit.wakes_agents:
                        await anyio.sleep(_GATHERING_SECONDS)
                    if took_all and not busy:
                        # Anything newer, the commit's own events and timers too, gives notice.
                        await watch.wait(seconds_to_timer(turn) - (time.monotonic() - began))
                elif had_work or busy:
                    self._stay_awake()
                elif time.monotonic() >= self._awake_until:
                    return turn
                else:
                    await watch.wait(seconds_to_timer(turn))

    async def _committed(self, turn: Turn, began: float) -> None:
        self._stay_awake()
        stats = self._stats
        stats.turns += 1
        stats.entries += len(turn.entries)
        stats.seconds += time.monotonic() - began
        if stats.on_commit is not None:
            await stats.on_commit(self._board, turn)


def _is_streaming(turn: Turn) -> bool:
    """Whether observations come faster than turns, and the controller has still kept up."""
    return turn.end == turn.head and sum(e.type == "observation.added" for e in turn.entries) > 1


def new_lease() -> Lease:
    return Lease("controller", "", leases.new_token(), LEASE_SECONDS)


def seconds_to_timer(turn: Turn) -> float:
    return ((turn.next_timer or math.inf) - turn.now) / 1e6


async def _decide(stages: list[Stage], turn: Turn, commit: Commit) -> str:
    for stage in stages:
        await stage.decide(turn, commit)
    return ", ".join(filter(None, (stage.busy() for stage in stages)))


async def _fire_timers(board: BoardStore, turn: Turn) -> None:
    """Fires the timers that have an action of their own, and leaves the rest in the turn."""
    for kind in {timer.kind for timer in turn.timers}:
        if fire := firing_for(kind):
            await fire(board, [timer.id for timer in turn.timers if timer.kind == kind])
            turn.timers = [timer for timer in turn.timers if timer.kind != kind]
