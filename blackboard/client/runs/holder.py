"""Holding a run: its lease, the calls made under it, and waiting."""

import logging
import secrets
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

import anyio

from blackboard.client.agents.suspension import Suspended
from blackboard.client.connection import Connection
from blackboard.client.heartbeat import heartbeat_of
from blackboard.model.errors import BlackboardError, LeaseLost, RunBusy, RunCancelled
from blackboard.model.operations.base import Request, TaskLease
from blackboard.model.operations.runs.execution import Answer, Delay, ReleaseRun, Taken, TakeRun
from blackboard.model.operations.runs.execution import WatchRun as Watch

logger = logging.getLogger("blackboard.client")

R = TypeVar("R")
A = TypeVar("A", bound=Answer)

_WATCH_SECONDS = 30.0
_SHORT_WAIT = 1.0
"""A task sits out a wait this short, which costs less than running its handler again."""


class Holder:
    def __init__(
        self,
        connection: Connection,
        task: TaskLease | None,
        *,
        waits_its_turn: bool = False,
        **terms: Any,
    ) -> None:
        self.connection = connection
        self._task = task
        self._waits_its_turn = waits_its_turn
        self._terms = TakeRun.of(lease=secrets.token_hex(12), **terms)
        self.id = self._terms.run
        self.taken: Taken | None = None
        self.is_finished = False
        self._is_asked = self._has_left = False
        self._taking = anyio.Lock()
        self._renewing = ExitStack()
        self._effects: set[anyio.Event] = set()

    async def take(self, *, create: bool = True) -> None:
        """Takes the run, unless this holder has it already."""
        if self._has_left:
            raise LeaseLost(f'You have left run "{self.id}". Enter it again to go on.')
        if self.taken is not None:
            return
        async with self._taking:
            if self.taken is None:
                await self._take(create)

    async def _take(self, create: bool) -> None:
        self._is_asked = True
        try:
            taken = await self.call(self._terms.model_copy(update={"create": create}))
        except (RunBusy, RunCancelled) as refusal:
            self._is_asked = False
            if isinstance(refusal, RunBusy) and self._waits_its_turn:
                # Its holder wakes this task on leaving. The time is for a wake-up that is missed.
                raise Suspended(refusal.details.get("retry_after", 0) + _SHORT_WAIT) from None
            raise
        self._is_asked = taken.state == "taken"
        if taken.state == "taken":
            heartbeat, terms = heartbeat_of(self.connection), self._terms
            self._renewing.enter_context(heartbeat.keep("run", self.id, terms.lease, terms.seconds))
        if taken.state != "absent":
            self.taken, self.is_finished = taken, taken.state == "finished"

    def finished(self) -> None:
        self.is_finished, self._is_asked = True, False
        self._renewing.close()

    async def leave(self, error: BaseException | None, *, done: bool = False) -> None:
        """Gives the run up. If that cannot be stored, its lease runs out instead."""
        self._has_left = True
        with self._renewing:
            if not self._is_asked:
                return
            request = ReleaseRun.of(**self.held, **_ending(error, done))
            try:
                await self.call_to_the_end(request)
            except BlackboardError as refusal:
                logger.warning('Run "%s" stays held until its lease ends: %s', self.id, refusal)

    @property
    def held(self) -> dict[str, Any]:
        """The fields that every request of the holder has."""
        return {"run": self.id, "lease": None if self.is_finished else self._terms.lease}

    def call(self, request: Request[R]) -> Awaitable[R]:
        return self.connection.call(request, self._task)

    async def call_to_the_end(self, request: Request[R]) -> R:
        return await self.connection.call_to_the_end(request, self._task)

    async def answer(self, ask: Callable[[], Request[A]]) -> A:
        """Asks until there is an answer, waiting in between as the server says."""
        await self.take()
        while (answer := await self.call(ask())).delay is not None:
            await self.sit_out(answer.delay)
        return answer

    async def sit_out(self, delay: Delay) -> None:
        """Waits until it is worth asking again. A task that would wait long is suspended."""
        if self._task is not None and (delay.seconds is None or delay.seconds > _SHORT_WAIT):
            # Suspending cancels what runs beside this wait, and would leave its effects in doubt.
            while self._effects:
                await next(iter(self._effects)).wait()
            raise Suspended(delay.seconds)
        seconds = _WATCH_SECONDS if delay.seconds is None else min(delay.seconds, _WATCH_SECONDS)
        await self.call(Watch(run=self.id, revision=delay.revision, wait=seconds))

    @contextmanager
    def effect(self) -> Iterator[None]:
        """Marks an attempt of an action as under way."""
        self._effects.add(ended := anyio.Event())
        try:
            yield
        finally:
            self._effects.remove(ended)
            ended.set()


def described(error: BaseException | str) -> str:
    """An error as short, valid text."""
    text = error if isinstance(error, str) else f"{type(error).__name__}: {error}"
    return text.removesuffix(": ")[:2000].encode(errors="replace").decode()


def _ending(error: BaseException | None, done: bool) -> dict[str, Any]:
    if error is None:
        return {"how": "done" if done else "open"}
    if isinstance(error, BaseExceptionGroup):
        endings = [_ending(inner, done) for inner in error.exceptions]
        return next((each for each in endings if each["how"] == "failed"), endings[0])
    if isinstance(error, Suspended):
        return {"how": "waiting"}
    if isinstance(error, Exception):
        return {"how": "failed", "error": described(error)}
    return {"how": "open"}
