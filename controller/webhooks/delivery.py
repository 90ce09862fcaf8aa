"""Sends each webhook's events in order, from its stored cursor.

The cursor moves after the receiver has answered, so a crash repeats at most one message. A lease
keeps other processes from sending meanwhile. The breaker is stored with the cursor, where
`circuitbreaker` would keep it in one process, unseen by operators and lost at a restart.
"""

import logging
import random
from contextlib import aclosing, suppress
from dataclasses import replace
from datetime import UTC, datetime

import anyio

from blackboard.model.errors import BlackboardError, Unavailable
from blackboard.model.events import is_erased
from blackboard.model.rights import Rights
from blackboard.model.scopes import background
from blackboard.model.settings import WebhookSettings
from controller.retries import JobRetrier
from controller.webhooks.messages import Message, event_message, gap_message
from controller.webhooks.receiver import Receiver
from namespaces.board_store import BoardStore
from namespaces.stores import events, leases, webhooks
from namespaces.stores.leases import Lease
from namespaces.stores.webhooks import Backlog, Position, StoredWebhook

logger = logging.getLogger("blackboard.webhooks")

_LEASE_TIMEOUT = 5.0
_SCAN_INTERVAL = 0.2
"""Lets events accumulate, since each move of a cursor is a write to disk."""
_IDLE_POLL_INTERVAL = 60
_MAX_RETRY_AFTER = 3600
_RIGHTS = Rights("webhook", "viewer")


def pause_after(failures: int, settings: WebhookSettings) -> float:
    """The seconds until the next attempt. They double, and jump when the breaker opens."""
    if (probes := failures - settings.max_failures) < 0:
        return min(settings.backoff * 2.0 ** min(failures - 1, 64), settings.cooldown)
    return settings.cooldown * 2.0 ** min(probes, 3)


async def deliver(settings: WebhookSettings, board: BoardStore, retrier: JobRetrier) -> None:
    """Runs a sender for each of the board's webhooks, for ever."""
    with board.watch("webhooks") as watch:
        while not (ids := await webhooks.ids(board)):
            await watch.sleep(10 * _IDLE_POLL_INTERVAL)
        retrier.is_reported = True  # By an earlier process, perhaps.
        running: dict[str, anyio.CancelScope] = {}
        async with background() as tasks:
            while True:
                for id in running.keys() - ids:
                    running.pop(id).cancel()
                for id in ids - running.keys():
                    running[id] = anyio.CancelScope()
                    tasks.start_soon(_Sender(board, id, settings).run, running[id])
                if not await watch.sleep(_IDLE_POLL_INTERVAL):
                    await retrier.note_progress()
                ids = await webhooks.ids(board)


class _Sender:
    def __init__(self, board: BoardStore, id: str, settings: WebhookSettings) -> None:
        self._board = board
        self._id = id
        self._settings = settings
        self._lease = Lease("webhook", id, leases.new_token(), _LEASE_TIMEOUT)

    async def run(self, scope: anyio.CancelScope) -> None:
        with scope, self._board.watch("log", "webhooks") as watch:
            while True:
                pause = _SCAN_INTERVAL
                with suppress(Unavailable):
                    pause = await self._work()
                if pause:
                    await anyio.sleep(_SCAN_INTERVAL)
                    await watch.sleep(pause - _SCAN_INTERVAL)

    async def _work(self) -> float:
        """Handles one page of the log. Returns how long to wait, unless the board changes."""
        webhook = await webhooks.get(self._board, self._id)
        if webhook is None or webhook.is_held or webhook.is_disabled:
            return _IDLE_POLL_INTERVAL
        if webhook.pause:
            return webhook.pause
        backlog = await webhooks.backlog(self._board, webhook)
        if backlog.matches or backlog.first > webhook.after + 1:
            return 0 if await self._send_with_lease(webhook, backlog) else _SCAN_INTERVAL
        if backlog.end.seq > webhook.after:
            await self._advance(webhook, backlog.end, delivered=False)
        return 0 if backlog.end.seq < backlog.head else _IDLE_POLL_INTERVAL

    async def _send_with_lease(self, webhook: StoredWebhook, backlog: Backlog) -> bool:
        """Returns whether there is more to send at once."""
        with anyio.move_on_after(_LEASE_TIMEOUT) as while_held:
            if not await leases.take(self._board, self._lease):
                return False
            try:
                async with background() as tasks:
                    tasks.start_soon(self._renew_lease, while_held)
                    # Another process may have sent some of it, before it gave up the lease.
                    if await webhooks.get(self._board, self._id) == webhook:
                        receiver = Receiver(webhook.url, webhook.secret, self._settings)
                        async with aclosing(receiver):
                            await self._send_backlog(receiver, webhook, backlog)
                        return backlog.end.seq < backlog.head
            finally:
                with anyio.move_on_after(1, shield=True), suppress(BlackboardError):
                    await leases.release(self._board, self._lease)
        return False

    async def _renew_lease(self, while_held: anyio.CancelScope) -> None:
        while True:
            await anyio.sleep(_LEASE_TIMEOUT / 5)
            asked = anyio.current_time()
            with suppress(Unavailable):
                if await leases.renew(self._board, [self._lease]) == [False]:
                    while_held.cancel()
                while_held.deadline = asked + _LEASE_TIMEOUT

    async def _send_backlog(
        self, receiver: Receiver, webhook: StoredWebhook, backlog: Backlog
    ) -> None:
        board = self._board
        if (missed := backlog.first - 1 - webhook.after) > 0:
            last = Position(backlog.first - 1, 0)
            gap = gap_message(self._id, board.name, webhook.after + 1, last.seq, datetime.now(UTC))
            if await self._send(receiver, webhook, gap):
                self._warn(f"missed {missed:,} events, which retention had removed.")
                await self._advance(webhook, last, delivered=True, missed=missed)
            return
        for position in backlog.matches:
            # Each is read when its turn comes, so that nothing is sent after it was forgotten.
            found = [event async for event in events.fetch(board, [position.seq])]
            if not found:
                return
            if is_erased(found[0]) or not _RIGHTS.may_read_event(found[0]):
                continue
            message = event_message(self._id, board.name, found[0])
            if not await self._send(receiver, webhook, message):
                return
            if not await self._advance(webhook, position, delivered=True):
                return
            webhook = replace(webhook, after=position.seq, failures=0)
        if webhook.after < backlog.end.seq:
            await self._advance(webhook, backlog.end, delivered=False)

    async def _send(self, receiver: Receiver, webhook: StoredWebhook, message: Message) -> bool:
        max_failures = self._settings.max_failures
        if (failure := await receiver.post(message)) is None:
            if webhook.failures >= max_failures:
                self._warn("works again.")
            return True
        pause = None
        if failure.is_final:
            self._warn(f"is disabled. {failure.cause}")
        else:
            if webhook.failures + 1 == max_failures:
                self._warn(f"keeps failing, and its breaker is open. {failure.cause}")
            pause = pause_after(webhook.failures + 1, self._settings) * random.uniform(1, 1.25)
            pause = max(pause, min(failure.retry_after, _MAX_RETRY_AFTER))
        await webhooks.record_failure(self._board, self._id, webhook.after, failure.cause, pause)
        return False

    async def _advance(
        self, webhook: StoredWebhook, to: Position, *, delivered: bool, missed: int = 0
    ) -> bool:
        return await webhooks.advance(
            self._board, self._id, webhook.after, to, delivered=delivered, missed=missed
        )

    def _warn(self, what: str) -> None:
        logger.warning("The webhook %s of board %r %s", self._id, self._board.name, what)
