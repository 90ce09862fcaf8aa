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
        budget: int = 5,
        timeout: float | timedelta | None = None,
    ) -> Topic:
        """Asks the agents that answer the attribute, one at a time, until a value is promoted.

        The next agent is the one with the highest random draw from its learned reliability, so
        little-known agents are sometimes asked first. Cancelling does not close the question.

        Args:
            subject: The topic's subject.
            attribute: The topic's attribute.
            question: The question in words, unless the topic has one. Each agent is given it, and
                answers in different words are then matched.
            details: A JSON value that each agent is given. No agent is given the others' answers.
            budget: The most agents to ask, up to 100.
            timeout: When to stop asking.

        Returns:
            The topic once the asking ends. Check `promoted`: budget, time or agents may run out.
        """
        return await self._call(
            Ask.of(
                subject=subject,
                attribute=attribute,
                question=question,
                details=details,
                budget=budget,
                timeout=timeout,
            )
        )
