"""Calls with which an operator decides a topic: rulings and merges."""

from collections.abc import Iterable
from typing import Any

from blackboard.client.handles import Calls
from blackboard.model.findings import Ruling, Topic
from blackboard.model.operations.rulings import (
    MakeRuling,
    MergeValues,
    RuleOut,
    UnmergeValues,
    WithdrawRuling,
)


class RulingCalls(Calls):
    async def make_ruling(
        self,
        subject: str,
        attribute: str,
        value: Any,
        *,
        reason: str,
        if_version: int | None = None,
    ) -> Ruling:
        """Promotes a value whatever the evidence, until the ruling is withdrawn. Operators only.

        Args:
            subject: The topic's subject.
            attribute: The topic's attribute.
            value: The value to promote.
            reason: Why. It is shown to whoever reads the topic.
            if_version: Rule only if this is still the topic's `version`.

        Returns:
            The ruling.

        Raises:
            VersionMismatch: If the topic is not at `if_version`.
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

    async def rule_out(
        self,
        subject: str,
        attribute: str,
        value: Any,
        *,
        reason: str,
        if_version: int | None = None,
    ) -> Ruling:
        """Rejects a value whatever the evidence, until `withdraw_ruling`. Operators only.

        Args:
            subject: The topic's subject.
            attribute: The topic's attribute.
            value: The value that is wrong. The others compete without it.
            reason: Why. It is kept with the caller's name.
            if_version: The topic's `version`, as the person who decides saw it.

        Returns:
            The ruling, whose `rules_out` is true.

        Raises:
            VersionMismatch: If the topic has changed since `if_version`.
        """
        topic = {"subject": subject, "attribute": attribute}
        return await self._call(
            RuleOut.of(**topic, value=value, reason=reason, if_version=if_version)
        )

    async def withdraw_ruling(
        self,
        subject: str,
        attribute: str,
        *,
        reason: str | None = None,
        if_ruling: int | None = None,
    ) -> None:
        """Withdraws a topic's ruling, so that the evidence decides again. Operators only.

        Args:
            subject: The topic's subject.
            attribute: The topic's attribute.
            reason: Why.
            if_ruling: The `seq` of the ruling that the person who decides saw.

        Raises:
            NotFound: If the topic has no active ruling.
            VersionMismatch: If the topic has had another ruling since `if_ruling`.
        """
        await self._call(
            WithdrawRuling.of(
                subject=subject, attribute=attribute, reason=reason, if_ruling=if_ruling
            )
        )

    async def merge(
        self, subject: str, attribute: str, values: Iterable[Any], *, into: Any
    ) -> Topic:
        """Counts several wordings on a topic as one value, now and later. Operators only.

        Args:
            subject: The topic's subject.
            attribute: The topic's attribute.
            values: The wordings to merge.
            into: The wording to show. It need not be one of `values`.

        Returns:
            The topic after the merge.
        """
        return await self._call(
            MergeValues.of(subject=subject, attribute=attribute, values=values, into=into)
        )

    async def unmerge(self, subject: str, attribute: str, values: Iterable[Any] = ()) -> Topic:
        """Separates merged wordings again. Operators only.

        Args:
            subject: The topic's subject.
            attribute: The topic's attribute.
            values: The wordings to separate. Empty means all.

        Returns:
            The topic after the change.

        Raises:
            NotFound: If one of `values` is not merged.
        """
        return await self._call(
            UnmergeValues.of(subject=subject, attribute=attribute, values=values)
        )
