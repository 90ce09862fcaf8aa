"""Calls that search memories and findings."""

from datetime import datetime

from blackboard.client.handles import Calls
from blackboard.model.memories import (
    Hit,
    Kind,
    MemoryStatus,
    Mode,
)
from blackboard.model.operations.recall import Feedback, ReadMemoryStatus, Recall
from blackboard.model.time_zones import local_offset


class RecallCalls(Calls):
    async def recall(
        self,
        query: str,
        *,
        k: int = 10,
        mode: Mode = "auto",
        kind: Kind | None = None,
        namespace: str | None = None,
        at: int | datetime | None = None,
        tz: str | None = None,
        unconfirmed: bool = False,
    ) -> list[Hit]:
        """Searches memories and findings, including all that this caller has written.

        Args:
            query: A question or keywords.
            k: The most hits to return, up to 1,000.
            mode: How to search. Only `"vector"` needs an embedding model.
            kind: Only memories of this kind.
            namespace: Only this namespace. Findings are in `shared`.
            at: Read as of this seq or time.
            tz: The zone of the days in the query, such as `"Asia/Tokyo"` or `"+09:00"`. By
                default, this machine's.
            unconfirmed: Also find leads: topics that are neither promoted nor contested.

        Returns:
            The hits, best first.

        Raises:
            SetupError: If `mode` is `"vector"` and the server has no embedding model.
            HistoryTrimmed: If `at` is older than the history that the board keeps.
        """
        tz = tz or local_offset()
        request = Recall.of(
            query=query,
            k=k,
            mode=mode,
            kind=kind,
            namespace=namespace,
            at=at,
            tz=tz,
            unconfirmed=unconfirmed,
        )
        return await self._call(request)

    async def feedback(self, id: str, *, helpful: bool, query: str | None = None) -> None:
        """Reports whether a hit helped, which moves it up or down for similar queries.

        Args:
            id: The hit's id.
            helpful: Whether it helped.
            query: The query that found it. By default, this caller's last one that did.

        Raises:
            NotFound: If there is no such memory or finding.
        """
        await self._call(Feedback.of(id=id, helpful=helpful, query=query))

    async def memory_status(self) -> MemoryStatus:
        """Reads the status of the search index.

        Returns:
            The embedding model in use, and how many memories still lack a vector.
        """
        return await self._call(ReadMemoryStatus.of())
