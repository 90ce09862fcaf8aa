"""Calls that read topics, findings, conflicts and sources."""

from collections.abc import AsyncIterator
from datetime import datetime
from typing import Any

from blackboard.client.handles import Calls
from blackboard.model.findings import Finding, MissingRule, Source, Status, Topic, Trend
from blackboard.model.operations.findings import (
    GetShared,
    ListConflicts,
    ListFindings,
    ListMissingRules,
    ListSources,
    ReadTopic,
    ReadTrends,
)
from blackboard.model.typed import converted


class FindingCalls(Calls):
    async def topic(
        self, subject: str, attribute: str, *, at: int | datetime | None = None
    ) -> Topic:
        """Reads a topic. The result reflects this caller's earlier writes.

        Args:
            subject: The topic's subject.
            attribute: The topic's attribute.
            at: Read as of this seq or time.

        Returns:
            The topic with all its findings. One that nobody has observed has none.

        Raises:
            ControllerBehind: If the controller does not reach the caller's last write in time.
            HistoryTrimmed: If `at` is older than the history that the board keeps.
        """
        return await self._call(ReadTopic.of(subject=subject, attribute=attribute, at=at))

    async def get(
        self,
        subject: str,
        attribute: str,
        default: Any = None,
        *,
        at: int | datetime | None = None,
        as_: Any = None,
    ) -> Any:
        """Reads a topic's promoted value. The result reflects this caller's earlier writes.

        Args:
            subject: The topic's subject.
            attribute: The topic's attribute.
            default: What to return if no value is promoted.
            at: Read as of this seq or time.
            as_: A type that pydantic knows, to return the value as: `Invoice`, `list[Issue]`.

        Returns:
            The promoted value, or `default`. For a set, or under a `many` policy, a list.

        Raises:
            InvalidInput: If the promoted value does not fit `as_`.
            ControllerBehind: If the controller does not reach the caller's last write in time.
            HistoryTrimmed: If `at` is older than the history that the board keeps.
        """
        shared = await self._call(GetShared.of(subject=subject, attribute=attribute, at=at))
        if shared.found and as_ is not None:
            return converted(shared.value, as_, f'The promoted "{attribute}"')
        return shared.value if shared.found else default

    def findings(
        self,
        subject: str | None = None,
        attribute: str | None = None,
        status: Status | None = None,
        at: int | datetime | None = None,
        *,
        best: bool = False,
    ) -> AsyncIterator[Finding]:
        """Lists findings.

        Args:
            subject: Only subjects that match this pattern.
            attribute: Only attributes that match this pattern.
            status: Only findings with this status.
            at: Read as of this seq or time.
            best: Only the leading finding of each topic.

        Yields:
            Findings, topic by topic, and best first within a topic.

        Raises:
            HistoryTrimmed: If `at` is older than the history that the board keeps.
        """
        return self._list(
            ListFindings.of(
                subject=subject, attribute=attribute, status=status, best=best, at=at, limit=1000
            )
        )

    def conflicts(
        self,
        *,
        subject: str | None = None,
        attribute: str | None = None,
        at: int | datetime | None = None,
    ) -> AsyncIterator[Topic]:
        """Lists the contested topics.

        Args:
            subject: Only subjects that match this pattern.
            attribute: Only attributes that match this pattern.
            at: Read as of this seq or time.

        Yields:
            Each contested topic: newest first, unless `at` or a single subject is given.

        Raises:
            HistoryTrimmed: If `at` is older than the history that the board keeps.
        """
        return self._list(ListConflicts.of(subject=subject, attribute=attribute, at=at))

    async def missing_rules(self) -> list[MissingRule]:
        """Finds the attributes that seem to need a question or a match rule.

        Returns:
            Up to 100 attributes on most of whose topics the values all differ and yet look alike.
        """
        return await self._call(ListMissingRules())

    def sources(self) -> AsyncIterator[Source]:
        """Lists what the board has learned about each source's reliability.

        Yields:
            Each source, by name.
        """
        return self._list(ListSources.of(limit=1000))

    async def trends(self, subject: str, attribute: str, *, points: int = 200) -> list[Trend]:
        """Reads how the confidence in a topic's leading values changed over time.

        Args:
            subject: The topic's subject.
            attribute: The topic's attribute.
            points: The most points in a trend, from 2 to 1,000. A longer history is sampled evenly.

        Returns:
            A trend for each leading value.
        """
        return await self._call(ReadTrends.of(subject=subject, attribute=attribute, points=points))
