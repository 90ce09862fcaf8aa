"""One board's controller: read a turn, let the stages decide, commit, and again."""

import logging
import math
from contextlib import suppress

import anyio

from blackboard.model.errors import BlackboardError, Unavailable
from blackboard.model.scopes import background
from blackboard.model.settings import Settings
from controller.stages import Stage, stage_makers
from namespaces import commits, leases
from namespaces.commits import Commit, Turn
from namespaces.leases import Lease
from namespaces.store import BoardStore
from namespaces.timers import firing_for

logger = logging.getLogger("blackboard.controller")

LEASE_SECONDS = 3.0
_LONGEST_PAUSE = 10.0


def new_lease() -> Lease:
    return Lease("controller", "", leases.new_token(), LEASE_SECONDS)


async def control(board: BoardStore, lease: Lease, settings: Settings) -> None:
    """Controls the board until the lease, which the caller has taken, is lost."""
    try:
        async with background() as tasks:
            tasks.start_soon(_keep_deciding, board, lease, settings)
            await _keep_lease(board, lease)
    finally:
        # Giving it up spares the next controller the wait.
        with anyio.move_on_after(1, shield=True), suppress(BlackboardError):
            await leases.release(board, lease)


async def _keep_lease(board: BoardStore, lease: Lease) -> None:
    while True:
        await anyio.sleep(lease.seconds / 3)
        with suppress(Unavailable):
            if await leases.renew(board, [lease]) == [False]:
                return


async def _keep_deciding(board: BoardStore, lease: Lease, settings: Settings) -> None:
    pause = 0.1
    while True:
        try:
            await _decide_until_stale(board, lease, settings)
            pause = 0.02
        except Unavailable:
            pause = 0.1
        except Exception:
            # Skipping the turn would drop decisions in silence. The board waits; others go on.
            logger.exception("The controller failed on board %r, and will try again", board.name)
            pause = min(max(pause * 2, 0.5), _LONGEST_PAUSE)
        await anyio.sleep(pause)


async def _decide_until_stale(board: BoardStore, lease: Lease, settings: Settings) -> None:
    stages = [make(board, settings) for make in stage_makers()]
    expected: tuple[int, int] | None = None
    with board.watch("log", "timers") as watch:
        while True:
            turn = await commits.read_turn(board)
            if expected not in (None, (turn.number, turn.erasures)):
                return
            expected = turn.number, turn.erasures
            had_work = bool(turn.entries or turn.timers)
            await _fire_timers(board, turn)
            commit = Commit()
            busy = await _decide(stages, turn, commit)
            if turn.entries or turn.timers or turn.outcomes or commit or busy != turn.busy:
                if not await commit.land(board, turn, lease.token, busy):
                    return
                expected = turn.number + 1, turn.erasures
            elif not (had_work or busy):
                await watch.wait(((turn.next_timer or math.inf) - turn.now) / 1e6)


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
