"""The call that has agents asked about a topic."""

from datetime import timedelta
from typing import Any

from blackboard.client.handles import Calls
from blackboard.model.findings import Topic
from blackboard.model.operations.questions import Ask


class QuestionCalls(Calls):
    async def ask(
        self,
        subject: str,
        attribute: str,
        *,
        question: str | None = None,
        details: Any = None,
        budget: int | None = None,
        parallel: int = 1,
        max_spend: float | None = None,
        timeout: float | timedelta | None = None,
    ) -> Topic:
        """Asks the agents that answer the attribute, in turn, until a value is promoted.

        The next agent is the one whose answer is worth most for its cost. Little-known agents are
        sometimes asked first. Cancelling does not close the question.

        Args:
            subject: The topic's subject.
            attribute: The topic's attribute.
            question: The question in words, unless the topic has one. Each agent is given it, and
                answers in different words are then matched.
            details: A JSON value that each agent is given. No agent is given the others' answers.
            budget: The most agents to ask, up to 100. By default 5, or `parallel` or the policy's
                quorum if that is larger.
            parallel: How many agents to ask at once.
            max_spend: The most dollars that the answers may cost. No agent is asked whose expected
                cost is more than what is left.
            timeout: When to stop asking.

        Returns:
            The topic once the asking ends. If nothing is promoted, `why` says what ran out.
        """
        return await self._call(
            Ask.of(
                subject=subject,
                attribute=attribute,
                question=question,
                details=details,
                budget=budget,
                parallel=parallel,
                max_spend=max_spend,
                timeout=timeout,
            )
        )
