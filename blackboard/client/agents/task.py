"""A task, as its handler sees it."""

import secrets
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import ContextVar
from types import TracebackType
from typing import Any, Self

from blackboard.client.agents import async_branches
from blackboard.client.board import Board
from blackboard.client.handles import Handle
from blackboard.client.runs.lease import RunLease
from blackboard.client.runs.results import to_json_value
from blackboard.client.runs.run import Run
from blackboard.model.errors import InvalidInput, RunCancelled, WrongState
from blackboard.model.events import Event
from blackboard.model.operations.spending import Spend
from blackboard.model.operations.tasks import Assignment

RunId = Callable[[Event], str] | str | None

current_task: ContextVar["Task | None"] = ContextVar("task", default=None)
"""The task whose handler is running, for integrations that are not given it."""


class Task(Handle):
    """One call of an agent's handler. A task is delivered at least once."""

    def __init__(
        self, assignment: Assignment, board: Board, run: RunId, lease_seconds: float
    ) -> None:
        self.id: str = assignment.id
        """The same on every attempt."""
        self.events: list[Event] = assignment.events
        """The events that caused it, oldest first: several for a batch or a join."""
        self.event: Event = assignment.events[-1]
        """The newest of `events`."""
        self.attempt: int = assignment.attempt
        """The number of this attempt, from 1."""
        self.chain: str = assignment.chain
        """Identifies the chain of causes that led to this task."""
        self.board: Board = board
        """Writes through it carry the task's chain, and are not repeated by a retry."""
        self._is_first_delivery = assignment.delivery == 1
        self._run_id = run
        self._lease_seconds = lease_seconds
        self._run: Run | None = None
        self._main_task = id(async_branches.current_task())
        self._reply: Any = None
        self._thread = threading.current_thread()
        self._unfinished: dict[object, Callable[[], Awaitable[bool]]] = {}
        """Integrations' calls for when the handler has returned. True runs it again."""

    @property
    def run(self) -> Run:
        """The run that the trigger's `run=` names, or else one with the task's id.

        It is created on first use, and ends with the task. If another holds it, the task waits.
        """
        if self._run is None:
            named = self._run_id(self.event) if callable(self._run_id) else self._run_id
            run_lease = RunLease(
                self.board._connection,
                self.board._task,
                wait_if_busy=True,
                run=self.id if named is None else named,
                seconds=self._lease_seconds,
            )
            self._run = Run(run_lease, self._main_task)
        return self._run

    async def reply(self, value: Any) -> None:
        """Sets the answer to the handoff that caused this task, to be sent when it is done.

        Args:
            value: A JSON value, which `Run.handoff` returns.

        Raises:
            InvalidInput: If the task was not caused by a handoff.
        """
        if not any(event.type == "run.handoff" for event in self.events):
            raise InvalidInput(f"{self.id} was not woken by a handoff, so nobody awaits a reply.")
        self._reply = to_json_value(value)

    async def _must_run_again(self) -> bool:
        calls, self._unfinished = self._unfinished, {}
        return any([await call() for call in calls.values()])

    async def spend(self, usd: float = 0, tokens: int = 0) -> None:
        """Adds to what this task has cost. It counts towards totals and spend limits at once.

        Each call counts, also in an attempt that fails. So call it where the money is spent: for
        a step, inside the step's function, which a replay does not run again.

        Args:
            usd: Dollars.
            tokens: A model's tokens, in and out.

        Raises:
            InvalidInput: If an amount is negative, infinite or not a number.
        """
        run = None if self._run is None and self._run_id is None else self.run.id
        # With a key of its own, it counts once even if it is sent again after a cancellation.
        key = secrets.token_hex(12)
        await self.board._connection.call_despite_cancellation(
            Spend.of(task=self.id, usd=usd, tokens=tokens, run=run, idempotency_key=key)
        )

    async def __aenter__(self) -> Self:
        if self._run_id is not None or not self._is_first_delivery:
            # Acquire an existing run now, so that `run.last` needs no wait. If the run was
            # cancelled, the handler finds out when it uses it.
            try:
                with suppress(RunCancelled):
                    await self.run._lease.acquire(create=False)
            except BaseException as error:
                await self.__aexit__(type(error), error, None)
                raise
        return self

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> bool:
        """Releases the run and answers any handoff. The worker runs the handler in this block."""
        if self._run is not None:
            await self._run._lease.release(error, done=True)
        # Cancelling a run cancels its task. Retrying that would only open a breaker.
        if error is not None and not _is_cancelled_run(error):
            return False
        for event in self.events:
            if event.type == "run.handoff" and not event.erased:
                with suppress(WrongState, RunCancelled):
                    await self.board.signal(event.run, event.reply, self._reply)
        return True

    def __repr__(self) -> str:
        return f"<Task {self.id} on {self.event.type}, attempt {self.attempt}>"


def _is_cancelled_run(error: BaseException) -> bool:
    if isinstance(error, BaseExceptionGroup):
        return all(map(_is_cancelled_run, error.exceptions))
    return isinstance(error, RunCancelled)
