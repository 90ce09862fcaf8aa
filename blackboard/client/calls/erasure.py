"""The call that erases stored data."""

from blackboard.client.handles import Calls
from blackboard.model.memories import (
    Forgotten,
)
from blackboard.model.operations.erasure import Forget


class ErasureCalls(Calls):
    async def forget(
        self,
        *,
        id: str | None = None,
        key: str | None = None,
        subject: str | None = None,
        source: str | None = None,
        namespace: str | None = None,
        wait: bool = True,
    ) -> Forgotten:
        """Permanently erases the memories and observations that match all the given filters.

        Findings that depended on them are re-evaluated.

        Args:
            id: The id of one memory or observation.
            key: A memory's key.
            subject: Observations of it, and memories with it as title, entity or in a relation.
            source: Who wrote them.
            namespace: Where they are.
            wait: Wait until the embedded Redis has rewritten its files, which else takes seconds.

        Returns:
            Counts of what was erased.

        Raises:
            InvalidInput: If no filter is given.
            Forbidden: If an agent names data in a namespace that it may not write to.
        """
        request = Forget.of(
            id=id, key=key, subject=subject, source=source, namespace=namespace, wait=wait
        )
        return await self._call(request)
