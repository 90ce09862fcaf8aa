"""A board's calls on findings, policies and rulings."""

from collections.abc import AsyncIterator, Iterable
from datetime import datetime, timedelta
from typing import Any

from blackboard.client.handles import Calls
from blackboard.model.findings import Finding, Policy, Ruling, Source, Status, Topic, Trend
from blackboard.model.operations.findings import (
    GetShared,
    ListConflicts,
    ListFindings,
    ListSources,
    ReadTopic,
    ReadTrends,
)
from blackboard.model.operations.policies import ListPolicies, RemovePolicy, SetPolicy
from blackboard.model.operations.questions import Ask
from blackboard.model.operations.rulings import (
    MakeRuling,
    MergeValues,
    UnmergeValues,
    WithdrawRuling,
)


class FindingCalls(Calls):
    async def topic(
        self, subject: str, attribute: str, *, at: int | datetime | None = None
    ) -> Topic:
        """Where a topic stands, one's own writes included. `at` is a seq or a time."""
        return await self._call(ReadTopic.of(subject=subject, attribute=attribute, at=at))

    async def get(
        self, subject: str, attribute: str, default: Any = None, *, at: int | datetime | None = None
    ) -> Any:
        """The promoted value, or `default`. Under a `many` policy, a list of those promoted."""
        shared = await self._call(GetShared.of(subject=subject, attribute=attribute, at=at))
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
        """Findings of every status; with `best`, each topic's leader. The filters take `*`."""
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
        """The contested topics, newest first. The filters take `*`."""
        return self._list(ListConflicts.of(subject=subject, attribute=attribute, at=at))

    def sources(self) -> AsyncIterator[Source]:
        """What the board has learned about each source, by name."""
        return self._list(ListSources.of(limit=1000))

    async def trends(self, subject: str, attribute: str, *, points: int = 200) -> list[Trend]:
        """The confidence over time of a topic's leading values, at up to `points` moments."""
        return await self._call(ReadTrends.of(subject=subject, attribute=attribute, points=points))

    async def ask(
        self,
        subject: str,
        attribute: str,
        *,
        details: Any = None,
        budget: int = 5,
        timeout: float | timedelta | None = None,
    ) -> Topic:
        """Asks agents that `answers` the attribute, one at a time, the most reliable first.

        Returns the topic once it is promoted, `budget` agents have been asked, nobody is left to
        ask, or the time is up. Each agent gets `details`, and not the others' answers.
        """
        return await self._call(
            Ask.of(
                subject=subject,
                attribute=attribute,
                details=details,
                budget=budget,
                timeout=timeout,
            )
        )

    async def set_policy(self, attribute: str, **fields: Any) -> Policy:
        """Sets how an attribute pattern is weighed, replacing its last policy. See `Policy`."""
        return await self._call(SetPolicy.of(attribute=attribute, **fields))

    async def remove_policy(self, attribute: str) -> None:
        """Removes the policy of exactly this pattern. Raises `NotFound`."""
        await self._call(RemovePolicy.of(attribute=attribute))

    def policies(self) -> AsyncIterator[Policy]:
        """The board's policies and those of the server's config file, by pattern."""
        return self._list(ListPolicies.of())

    async def make_ruling(
        self,
        subject: str,
        attribute: str,
        value: Any,
        *,
        reason: str,
        if_version: int | None = None,
    ) -> Ruling:
        """Promotes a value whatever the evidence, until the ruling is withdrawn.

        With `if_version`, raises `VersionMismatch` unless that is still the topic's `version`.
        """
        return await self._call(
            MakeRuling.of(
                subject=subject,
                attribute=attribute,
                value=value,
                reason=reason,
                if_version=if_version,
            )
        )

    async def withdraw_ruling(
        self, subject: str, attribute: str, *, reason: str | None = None
    ) -> None:
        """Leaves the topic to its evidence again. Raises `NotFound` if no ruling stands."""
        await self._call(WithdrawRuling.of(subject=subject, attribute=attribute, reason=reason))

    async def merge(
        self, subject: str, attribute: str, values: Iterable[Any], *, into: Any
    ) -> Topic:
        """Counts these wordings on the topic as the one value `into`, now and later."""
        return await self._call(
            MergeValues.of(subject=subject, attribute=attribute, values=values, into=into)
        )

    async def unmerge(self, subject: str, attribute: str, values: Iterable[Any] = ()) -> Topic:
        """Parts these wordings again, or all. Raises `NotFound` for one that is not merged."""
        return await self._call(
            UnmergeValues.of(subject=subject, attribute=attribute, values=values)
        )
