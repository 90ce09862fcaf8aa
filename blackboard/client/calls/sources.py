"""Calls on one source."""

from collections.abc import AsyncIterator

from blackboard.client.handles import Calls
from blackboard.model.operations.sources import ListAnswers, MuteSource, ResetSource, UnmuteSource
from blackboard.model.quality import Answer


class SourceCalls(Calls):
    async def mute_source(self, source: str) -> None:
        """Makes a source's observations, old and new, count for nothing. Operators only.

        They are kept, and its topics are weighed again. `ask` passes over it.

        Args:
            source: Its name, as `sources` lists it.

        Raises:
            NotFound: If there is no such source.
        """
        await self._call(MuteSource.of(source=source))

    async def unmute_source(self, source: str) -> None:
        """Makes all of a muted source's observations count again. Operators only.

        Args:
            source: Its name.

        Raises:
            NotFound: If there is no such source.
        """
        await self._call(UnmuteSource.of(source=source))

    async def reset_source(self, source: str) -> None:
        """Starts a new record of a source's reliability, as a new version does. Operators only.

        Args:
            source: Its name.

        Raises:
            NotFound: If there is no such source.
        """
        await self._call(ResetSource.of(source=source))

    def answers_of(self, source: str, *, wrong: bool | None = None) -> AsyncIterator[Answer]:
        """Lists a source's current answers, each beside the board's value and any label.

        Args:
            source: Its name.
            wrong: Only the answers that differ from the label, or without one from the board's
                value; if false, only those that agree.

        Yields:
            Each answer, oldest first.

        Raises:
            NotFound: If there is no such source.
        """
        return self._list(ListAnswers.of(source=source, wrong=wrong))
