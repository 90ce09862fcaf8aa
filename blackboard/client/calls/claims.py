"""Calls on claims, which divide work without a queue."""

from collections.abc import AsyncIterator, Sequence
from datetime import timedelta
from typing import Any, Literal

from blackboard.client.connection import Connection
from blackboard.client.handles import Calls
from blackboard.model.dispatch import ClaimInfo
from blackboard.model.operations.base import TaskLease
from blackboard.model.operations.claims import ChangeClaim, ListClaims, ReopenClaim, TakeClaim


class Claim(Calls):
    """The right to work on a key, or on several, until the lease ends and another takes one."""

    def __init__(
        self,
        connection: Connection,
        task: TaskLease | None,
        taken: ClaimInfo,
        lease: float,
        keys: Sequence[str] = (),
    ) -> None:
        super().__init__(connection, task)
        self.id: str = taken.id
        self.key: str = taken.key
        self.keys: list[str] = list(keys) or [taken.key]
        """All its keys, if it was made with `all=True`. Its methods act on them all."""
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

    async def reopen(self) -> None:
        """Undoes `done`: drops the result, and frees the key for any agent to claim.

        Raises:
            WrongState: If it is not done under this claim.
            NotFound: If it was released or reopened already.
        """
        await self._call(ReopenClaim.of(keys=self.keys, id=self.id))

    async def _change(self, change: str, **fields: Any) -> None:
        await self._call(
            ChangeClaim.of(
                key=self.key, other_keys=self.keys[1:], id=self.id, change=change, **fields
            )
        )

    def __repr__(self) -> str:
        return f"<Claim on {self.key!r}>"


class ClaimCalls(Calls):
    async def claim(
        self, *keys: str, lease: float | timedelta = 300, paths: bool = False, all: bool = False
    ) -> Claim | None:
        """Claims the first key that is free and not done.

        If the call is cancelled, the key may stay claimed until the lease ends.

        Args:
            *keys: The candidates, in order of preference.
            lease: How long the claim lasts unless it is renewed.
            paths: The keys are file paths. They are normalised, and one is not free while a
                folder above it, or anything under it, is held as a path.
            all: Claim all the keys, or none.

        Returns:
            The claim, or `None` if no key is available, or with `all` if any is not.
        """
        # `all` needs one request, which the server refuses if it has too many keys.
        max_keys = max(len(keys), 1) if all else self._connection.welcome.limits.list_items
        for start in range(0, len(keys), max_keys):
            request = TakeClaim.of(
                keys=keys[start : start + max_keys], lease=lease, paths=paths, all=all
            )
            if (taken := await self._call(request)) is not None:
                held = request.claimed_keys() if all else ()
                return Claim(self._connection, self._task, taken, request.lease, held)
        return None

    async def reopen_claim(self, key: str) -> None:
        """Frees a key that is done, and drops its result.

        Args:
            key: The key, or any spelling of its path.

        Raises:
            NotFound: If the key has no claim.
            WrongState: If it is not done.
            Forbidden: If the caller neither did it nor is an operator.
        """
        await self._call(ReopenClaim.of(keys=[key]))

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
