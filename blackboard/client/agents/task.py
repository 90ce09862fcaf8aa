"""A task, as its handler sees it."""

from collections.abc import Callable
from types import TracebackType
from typing import Self

from blackboard.client.board import Board
from blackboard.client.handles import Handle
from blackboard.model.events import Event
from blackboard.model.operations.dispatching import Assignment

RunId = Callable[[Event], str] | str | None


class Task(Handle):
    """One wake-up of an agent. It is delivered at least once."""

    def __init__(self, assignment: Assignment, board: Board, run: RunId, lease: float) -> None:
        self.id = assignment.id
        self.events = assignment.events
        """All that woke it, oldest first: several for a batch or a join."""
        self.event = assignment.events[-1]
        """The newest of them."""
        self.attempt = assignment.attempt
        """From 1."""
        self.chain = assignment.chain
        self.board = board
        """Writes made through it carry the task's chain, and a retry adds none of them twice."""
        self._run_id = run
        self._lease = lease

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        """Ends what the handler began. The worker runs the handler inside this block."""

    def __repr__(self) -> str:
        return f"<Task {self.id} on {self.event.type}, attempt {self.attempt}>"
