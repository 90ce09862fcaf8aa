"""Calls on whole boards."""

from collections.abc import AsyncIterator
from datetime import timedelta

from blackboard.client.handles import Calls
from blackboard.model.operations.boards import (
    BoardSummary,
    DeleteBoard,
    ListBoards,
    ReadSummary,
    Settle,
)


class BoardCalls(Calls):
    async def settle(self, timeout: float | timedelta = 30, *, tasks: bool = True) -> None:
        """Waits until the controller has caught up and no task is ready or running.

        Args:
            timeout: How long to wait.
            tasks: If false, wait only for the controller.

        Raises:
            NotSettled: If the time runs out. The message names what was still outstanding.
        """
        await self._call(Settle.of(timeout=timeout, tasks=tasks))

    async def summary(self) -> BoardSummary:
        """Reads the board's status.

        Returns:
            The board's last seq, its size, and how far its controller is behind.
        """
        return await self._call(ReadSummary())

    def boards(self) -> AsyncIterator[BoardSummary]:
        """Lists the boards that this token may use.

        Yields:
            A summary of each board, by name.
        """
        return self._list(ListBoards())

    async def delete(self) -> None:
        """Deletes the board and everything on it. Operators only."""
        await self._call(DeleteBoard())
