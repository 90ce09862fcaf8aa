"""Calls that join two names, and part them again."""

from collections.abc import AsyncIterator

from blackboard.client.handles import Calls
from blackboard.model.aliases import NameAlias
from blackboard.model.operations.aliases import AddAlias, ListAliases, RemoveAlias


class AliasCalls(Calls):
    async def alias(
        self, *, subject: str | None = None, attribute: str | None = None, into: str
    ) -> NameAlias:
        """Joins two subjects or two attributes, in old and new observations. Operators only.

        It waits up to 5 seconds for the old topics to be joined; `settle` waits for the rest.

        Args:
            subject: The subject that is to stand for `into`.
            attribute: Or the attribute.
            into: The name that is shown, and whose policy applies.

        Returns:
            The alias.

        Raises:
            InvalidInput: If the names are one already, the alias would close a cycle, the name is
                an alias of another, or the attribute has a policy and `into` has none.
            LimitExceeded: Past 10,000 aliases, or 100 of one name.
        """
        return await self._call(AddAlias.of(subject=subject, attribute=attribute, into=into))

    async def unalias(self, *, subject: str | None = None, attribute: str | None = None) -> None:
        """Removes an alias. What was written under that name returns to it. Operators only.

        Args:
            subject: The subject that was given to `alias`.
            attribute: Or the attribute.

        Raises:
            NotFound: If the name is no alias.
        """
        await self._call(RemoveAlias.of(subject=subject, attribute=attribute))

    def aliases(self) -> AsyncIterator[NameAlias]:
        """Lists the board's aliases.

        Yields:
            Those of attributes and then those of subjects, each by name.
        """
        return self._list(ListAliases.of())
