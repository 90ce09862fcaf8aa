"""The call that gives the board as text for a prompt."""

from collections.abc import Iterable

from blackboard.client.context.prompt import Context
from blackboard.client.handles import Calls
from blackboard.model.operations.context import ReadContext


class ContextCalls(Calls):
    async def context(
        self,
        budget: int,
        *,
        subject: str | None = None,
        query: str | None = None,
        since: str | None = None,
        blind: Iterable[str] = (),
    ) -> Context:
        """Gives what the team disputes, knows, suspects, has ruled out and remembers, as text.

        The caller's later agreement with a value in it is an echo, unless it gives an `origin`.

        Args:
            budget: The most tokens that the text may take, by an estimate that errs high.
            subject: Only topics whose subjects match this pattern, and memories with its words.
            query: Only what these words recall, the best matches first. With `subject`, it
                chooses the memories and ranks the topics.
            since: The `cursor` of an earlier context: only what has changed since.
            blind: Attributes, or patterns of them, whose values are hidden.

        Returns:
            The text, with its `tokens`, `citations`, `omitted`, `left_out` and `cursor`.

        Raises:
            ControllerBehind: If the controller does not reach the caller's last write in time.
        """
        request = ReadContext.of(
            budget=budget, subject=subject, query=query, since=since, blind=blind
        )
        return Context(**dict(await self._call(request)))
