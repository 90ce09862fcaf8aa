"""The control loop of one board: read a turn, run the stages, commit, repeat."""

import math
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import anyio

from blackboard.model.errors import BlackboardError, Unavailable
from blackboard.model.scopes import background
from blackboard.model.set_aside import BoardPart
from blackboard.model.settings import Settings
from controller.failures import Blame, PartFailed, run_batch
from controller.fairness import pause_if_due
from controller.retries import JobRetrier
from controller.set_aside import SetAsideParts
from controller.stages import STAGES, Stage
from namespaces.board_store import BoardStore
from namespaces.stores import commits, leases, set_aside
from namespaces.stores.commits import MAX_ENTRIES, Commit, Turn
from namespaces.stores.leases import Lease
from namespaces.stores.timers import TimerAction, action_for

JOB = "The controller"
LEASE_TIMEOUT = 3.0
_MAX_LINGERING = 100
_CROWDED_REST_AFTER = 1.0
"""With more than `_MAX_LINGERING` boards awake, one rests after this many idle seconds."""
_MIN_ENTRIES = 8
_BATCH_DELAY = 0.005
"""Lets a burst of writes accumulate: a turn costs as much as a dozen observations and an fsync."""

CommitHook = Callable[[BoardStore, Turn], Awaitable[None]]


@dataclass(slots=True)
class ControllerStats:
    """Totals for all boards since this process started."""

    turns: int = 0
    entries: int = 0
    seconds: float = 0
    failures: int = 0
    sweeps: int = 0
    awake: set[str] = field(default_factory=set)
    """The boards whose lease this process holds."""
    on_commit: CommitHook | None = None

    def count_failure(self) -> None:
        self.failures += 1


class Controller:
    """Controls a board whose lease the caller has taken."""

    def __init__(
        self, board: BoardStore, lease: Lease, settings: Settings, stats: ControllerStats
    ) -> None:
        self._board = board
        self._lease = lease
        self._settings = settings
        self._stats = stats
        report = partial(set_aside.report, board, JOB)
        self._retrier = JobRetrier(board.name, JOB, stats.count_failure, report)
        self._active_at = -math.inf
        self._max_entries = MAX_ENTRIES
        self.uncommitted_seconds = 0.0
        """The most CPU time that a turn has taken since the last commit."""

    async def run(self, *, linger: bool) -> Turn | None:
        """Returns the last, empty turn once the board is idle, or None if the lease is lost.

        Without `linger`, a board that has no work is idle at once.
        """
        if linger:
            self._stay_awake()
        self._stats.awake.add(self._board.name)
        try:
            async with background() as tasks:
                tasks.start_soon(self._renew_lease, tasks.cancel_scope)
                return await self._run_until_idle()
            return None
        finally:
            self._stats.awake.discard(self._board.name)
            # The next controller then need not wait for the lease to expire.
            with anyio.move_on_after(1, shield=True), suppress(BlackboardError):
                await leases.release(self._board, self._lease)

    def _stay_awake(self) -> None:
        self._active_at = time.monotonic()

    def _may_rest(self) -> bool:
        rest_after = self._settings.controller.rest_after
        if len(self._stats.awake) > _MAX_LINGERING:
            rest_after = min(rest_after, _CROWDED_REST_AFTER)
        return time.monotonic() - self._active_at >= rest_after

    async def _renew_lease(self, scope: anyio.CancelScope) -> None:
        while True:
            await anyio.sleep(self._lease.seconds / 3)
            with suppress(Unavailable):
                if await leases.renew(self._board, [self._lease]) == [False]:
                    scope.cancel()

    async def _run_until_idle(self) -> Turn:
        while True:
            try:
                # A failed turn is retried, never skipped: that would silently drop decisions.
                if idle := await self._retrier.run(self._run_turns):
                    return idle
                await anyio.sleep(0.005)
            except Unavailable:
                await anyio.sleep(0.1)

    async def _run_turns(self) -> Turn | None:
        """Returns the last turn once the board is idle, or None if the stages' state is stale."""
        parts = await SetAsideParts.load(self._board)
        self._retrier.is_reported = parts.has(BoardPart("board", JOB))
        try:
            return await self._take_turns(parts)
        except PartFailed as failed:
            self._stats.count_failure()
            await parts.add(failed)
            return None

    async def _take_turns(self, parts: SetAsideParts) -> Turn | None:
        board = self._board
        stages = [build(board, self._settings) for build in STAGES]
        expected: tuple[int, int] | None = None
        is_rereading = False
        with board.watch("log", "timers") as watch:
            while True:
                started, turn = time.monotonic(), await commits.read_turn(board, self._max_entries)
                if expected not in (None, (turn.number, turn.erasures)):
                    return None
                expected = turn.number, turn.erasures
                had_input = turn.has_input
                had_events = bool(turn.timers or turn.outcomes)
                has_expiries = any(timer.kind == "observation" for timer in turn.timers)
                await _fire_timers(board, turn)
                # Read the expiries too, so that no entry meets a finding that they have ended.
                if is_rereading := has_expiries and bool(turn.entries) and not is_rereading:
                    continue
                commit = await self._decide(stages, parts, turn)
                busy = ", ".join(filter(None, (stage.busy() for stage in stages)))
                is_dispatched = commit.dispatched(turn) == turn.dispatched
                if turn.has_input or commit or busy != turn.busy or not is_dispatched:
                    if not await commit.apply(board, turn, self._lease.token, busy):
                        # A shorter turn fits between two erasures, however often they come.
                        self._max_entries = max(len(turn.entries) // 2, _MIN_ENTRIES)
                        return None
                    expected = turn.number + 1, turn.erasures
                    await self._after_commit(turn, started)
                    if _is_burst(turn) and not commit.has_tasks:
                        await anyio.sleep(_BATCH_DELAY)
                    if turn.is_caught_up and not (had_events or busy):
                        # Anything newer notifies the watch, as do the commit's events and timers.
                        await watch.wait(turn.seconds_to_timer - (time.monotonic() - started))
                    continue
                await self._retrier.note_progress()
                if had_input or busy:
                    self._stay_awake()
                elif self._may_rest():
                    return turn
                else:
                    await watch.wait(turn.seconds_to_timer)

    async def _decide(self, stages: list[Stage], parts: SetAsideParts, turn: Turn) -> Commit:
        commit, started = Commit(), time.thread_time()
        parts.prepare(turn, commit)
        try:
            for stage in stages:
                await pause_if_due()
                await stage.decide(turn, commit)
        finally:
            self.uncommitted_seconds = max(self.uncommitted_seconds, time.thread_time() - started)
        return commit

    async def _after_commit(self, turn: Turn, started: float) -> None:
        self._stay_awake()
        self._max_entries = min(self._max_entries * 3 // 2, MAX_ENTRIES)
        self.uncommitted_seconds = 0
        await self._retrier.note_progress()
        self._stats.turns += 1
        self._stats.entries += len(turn.entries)
        self._stats.seconds += time.monotonic() - started
        if self._stats.on_commit is not None:
            await self._stats.on_commit(self._board, turn)


def new_lease(turn_seconds: float = 0) -> Lease:
    """A lease that outlasts a turn of that much CPU time, even on a busy machine."""
    return Lease("controller", "", leases.new_token(), max(LEASE_TIMEOUT, 4 * turn_seconds))


def _is_burst(turn: Turn) -> bool:
    """Whether observations arrive faster than turns, with no backlog."""
    return turn.is_caught_up and sum(e.type == "observation.added" for e in turn.entries) > 1


async def _fire_timers(board: BoardStore, turn: Turn) -> None:
    """Fires the timers that have an action of their own, and leaves the rest for the stages."""
    for kind in {timer.kind for timer in turn.timers}:
        if fire := action_for(kind):
            await _fire(
                board, kind, fire, [timer.id for timer in turn.timers if timer.kind == kind]
            )
            turn.timers = [timer for timer in turn.timers if timer.kind != kind]


async def _fire(board: BoardStore, kind: str, fire: TimerAction, ids: list[str]) -> None:
    await run_batch(
        lambda some: fire(board, list(some)), ids, lambda id: Blame("timer", kind, timer=id)
    )
