"""A task, as its handler sees it."""

from collections.abc import Callable
from contextlib import suppress
from types import TracebackType
from typing import Any, Self

from blackboard.client.board import Board
from blackboard.client.handles import Handle
from blackboard.client.runs.holder import Holder
from blackboard.client.runs.results import plain
from blackboard.client.runs.run import Run
from blackboard.model.errors import InvalidInput, RunCancelled, WrongState
from blackboard.model.events import Event
from blackboard.model.operations.tasks import Assignment

RunId = Callable[[Event], str] | str | None


class Task(Handle):
    """One wake-up of an agent. It is delivered at least once."""

    def __init__(self, assignment: Assignment, board: Board, run: RunId, lease: float) -> None:
        self.id: str = assignment.id
        self.events: list[Event] = assignment.events
        """All that woke it, oldest first: several for a batch or a join."""
        self.event: Event = assignment.events[-1]
        """The newest of them."""
        self.attempt: int = assignment.attempt
        """From 1."""
        self.chain: str = assignment.chain
        self.board: Board = board
        """Writes made through it carry the task's chain, and a retry adds none of them twice."""
        self._is_first_delivery = assignment.delivery == 1
        self._run_id = run
        self._lease = lease
        self._run: Run | None = None
        self._reply: Any = None

    @property
    def run(self) -> Run:
        """The run that the trigger's `run=` names, else one with the task's id.

        It is created on first use, and ends with the task. If another holds it, the task waits.
        """
        if self._run is None:
            named = self._run_id(self.event) if callable(self._run_id) else self._run_id
            holder = Holder(
                self.board._connection,
                self.board._task,
                waits_its_turn=True,
                run=self.id if named is None else named,
                seconds=self._lease,
            )
            self._run = Run(holder)
        return self._run

    @property
    def _is_acting(self) -> bool:
        return self._run is not None and bool(self._run._holder._effects)

    async def reply(self, value: Any) -> None:
        """Sets the answer to the handoff that woke this task. It is sent when the task is done."""
        if not any(event.type == "run.handoff" for event in self.events):
            raise InvalidInput(f"{self.id} was not woken by a handoff, so nobody awaits a reply.")
        self._reply = plain(value)

    async def __aenter__(self) -> Self:
        if self._run_id is not None or not self._is_first_delivery:
            # A run that exists is taken now, so that `run.last` needs no wait. That it was
            # cancelled is told when the handler uses it.
            try:
                with suppress(RunCancelled):
                    await self.run._holder.take(create=False)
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
        """Ends what the handler began. The worker runs the handler inside this block."""
        if self._run is not None:
            await self._run._holder.leave(error, done=True)
        # To cancel its run is to call the task off. Trying it again would only open a breaker.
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
