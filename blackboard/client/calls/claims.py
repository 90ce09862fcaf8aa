"""Calls on claims, which divide work without a queue."""

from collections.abc import AsyncIterator
from datetime import timedelta
from typing import Any, Literal

from blackboard.client.connection import Connection
from blackboard.client.handles import Calls
from blackboard.model.dispatch import ClaimInfo
from blackboard.model.operations.base import TaskLease
from blackboard.model.operations.claims import ChangeClaim, ListClaims, TakeClaim


class Claim(Calls):
    """The right to work on one key, until the lease ends and another agent takes the key."""

    def __init__(
        self, connection: Connection, task: TaskLease | None, taken: ClaimInfo, lease: float
    ) -> None:
        super().__init__(connection, task)
        self.id: str = taken.id
        self.key: str = taken.key
        self._lease = lease

    async def renew(self, lease: float | timedelta | None = None) -> None:
        """Restarts the lease. A claim is never renewed automatically.

        Args:
            lease: The new length. By default, the one given to `claim`.

        Raises:
            LeaseLost: If another agent has taken the key.
        """
        await self._change("renew", lease=self._lease if lease is None else lease)

    async def done(self, result: Any = None) -> None:
        """Marks the key as done, so that nobody can claim it again.

        Args:
            result: A JSON value to store with it.

        Raises:
            LeaseLost: If another agent has taken the key.
        """
        await self._change("done", result=result)

    async def release(self) -> None:
        """Frees the key for others. Does nothing if the claim has ended."""
        await self._change("release")

    async def _change(self, change: str, **fields: Any) -> None:
        await self._call(ChangeClaim.of(key=self.key, id=self.id, change=change, **fields))

    def __repr__(self) -> str:
        return f"<Claim on {self.key!r}>"


class ClaimCalls(Calls):
    async def claim(self, *keys: str, lease: float | timedelta = 300) -> Claim | None:
        """Claims the first key that is free and not done.

        If the call is cancelled, the key may stay claimed until the lease ends.

        Args:
            *keys: The candidates, in order of preference.
            lease: How long the claim lasts unless it is renewed.

        Returns:
            The claim, or `None` if no key is available.
        """
        max_keys = self._connection.welcome.limits.list_items
        for start in range(0, len(keys), max_keys):
            request = TakeClaim.of(keys=keys[start : start + max_keys], lease=lease)
            if (taken := await self._call(request)) is not None:
                return Claim(self._connection, self._task, taken, request.lease)
        return None

    def claims(
        self, *, state: Literal["held", "expired", "done"] | None = None, source: str | None = None
    ) -> AsyncIterator[ClaimInfo]:
        """Lists claims.

        Args:
            state: Only claims in this state.
            source: Only this agent's claims.

        Yields:
            Each claim, by key, with its result if it is done.
        """
        return self._list(ListClaims.of(state=state, source=source))
