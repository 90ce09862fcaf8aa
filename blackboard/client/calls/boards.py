"""A board's calls on itself as a whole, and on tokens."""

from collections.abc import AsyncIterator, Iterable
from datetime import timedelta

from blackboard.client.handles import Calls
from blackboard.model.operations.boards import (
    BoardSummary,
    DeleteBoard,
    ListBoards,
    ReadSummary,
    Settle,
)
from blackboard.model.operations.tokens import CreateToken, ListTokens, NewToken, RevokeToken
from blackboard.model.rights import Role, Token


class AdministeringCalls(Calls):
    async def settle(self, timeout: float | timedelta = 30, *, tasks: bool = True) -> None:
        """Returns when the controller has caught up and no task is ready or running.

        `tasks=False` waits for the controller alone. `NotSettled` names what it waited for.
        """
        await self._call(Settle.of(timeout=timeout, tasks=tasks))

    async def summary(self) -> BoardSummary:
        """The board's last seq, its size, and how far its controller is behind."""
        return await self._call(ReadSummary())

    def boards(self) -> AsyncIterator[BoardSummary]:
        """The boards that this token may use."""
        return self._list(ListBoards())

    async def delete(self) -> None:
        """Deletes the board and everything on it. For an operator."""
        await self._call(DeleteBoard())

    async def create_token(
        self,
        name: str,
        *,
        role: Role = "agent",
        boards: Iterable[str] = (),
        read: Iterable[str] = (),
        write: Iterable[str] = (),
        group: str | None = None,
    ) -> NewToken:
        """Makes a token; its `secret` is shown this once. No `boards` means all. For an admin."""
        return await self._call(
            CreateToken.of(name=name, role=role, boards=boards, read=read, write=write, group=group)
        )

    def tokens(self) -> AsyncIterator[Token]:
        """All tokens, without their secrets. For an admin."""
        return self._list(ListTokens())

    async def revoke_token(self, token: str) -> list[Token]:
        """Revokes a token by id or secret, or all of one name, and closes their connections."""
        return await self._call(RevokeToken.of(token=token))
