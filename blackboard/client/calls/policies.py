"""Calls on policies."""

from collections.abc import AsyncIterator
from typing import Any

from blackboard.client.handles import Calls
from blackboard.model.findings import Policy
from blackboard.model.operations.policies import ListPolicies, RemovePolicy, SetPolicy


class PolicyCalls(Calls):
    async def set_policy(self, attribute: str, **fields: Any) -> Policy:
        """Sets or replaces a policy, and re-evaluates the topics it covers. Operators only.

        Args:
            attribute: The pattern of attributes that it covers.
            **fields: Fields of `Policy`. Any that is left out takes its default.

        Returns:
            The stored policy.
        """
        return await self._call(SetPolicy.of(attribute=attribute, **fields))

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
