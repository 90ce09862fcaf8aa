"""Calls on policies."""

from collections.abc import AsyncIterator
from typing import Any, Literal, overload

from blackboard.client.handles import Calls
from blackboard.model.findings import Policy
from blackboard.model.operations.policies import (
    ListPolicies,
    PreviewPolicy,
    RemovePolicy,
    SetPolicy,
)
from blackboard.model.quality import PolicyPreview


class PolicyCalls(Calls):
    @overload
    async def set_policy(
        self, attribute: str, *, dry_run: Literal[True], wake: bool = True, **fields: Any
    ) -> PolicyPreview: ...

    @overload
    async def set_policy(
        self, attribute: str, *, dry_run: Literal[False] = False, wake: bool = True, **fields: Any
    ) -> Policy: ...

    async def set_policy(
        self, attribute: str, *, dry_run: bool = False, wake: bool = True, **fields: Any
    ) -> Policy | PolicyPreview:
        """Sets or replaces a policy, and re-evaluates the topics it covers. Operators only.

        Args:
            attribute: The pattern of attributes that it covers.
            dry_run: Only tell what it would promote and demote, with today's reliabilities.
            wake: If false, what it changes on the topics that there are wakes no agent.
                Subscribers still get those events, with `wake` false.
            **fields: Fields of `Policy`. Any that is left out takes its default.

        Returns:
            The stored policy; for a dry run, the changes.
        """
        if not dry_run:
            return await self._call(SetPolicy.of(attribute=attribute, wake=wake, **fields))
        request = PreviewPolicy.of(attribute=attribute, **fields)
        pages = [await self._call(request)]
        while pages[-1].next is not None:
            pages.append(await self._call(request.model_copy(update={"page": pages[-1].next})))
        return PolicyPreview(
            topics=sum(page.topics for page in pages),
            promoted=[each for page in pages for each in page.promoted],
            demoted=[each for page in pages for each in page.demoted],
        )

    async def remove_policy(self, attribute: str) -> None:
        """Removes a policy, and re-evaluates the topics it covered. Operators only.

        Args:
            attribute: The policy's exact pattern.

        Raises:
            NotFound: If no policy has that pattern.
        """
        await self._call(RemovePolicy.of(attribute=attribute))

    def policies(self) -> AsyncIterator[Policy]:
        """Lists the board's policies, and those in the server's config file.

        Yields:
            Each policy, by pattern.
        """
        return self._list(ListPolicies.of())
