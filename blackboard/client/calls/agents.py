"""Calls that inspect and manage agents and their breakers."""

from collections.abc import AsyncIterator

from blackboard.client.handles import Calls
from blackboard.model.dispatch import AgentInfo, Breaker
from blackboard.model.events import Event
from blackboard.model.explanations import Explanation
from blackboard.model.operations.agents import Explain, ListAgents, ListBreakers, RemoveAgent


class AgentCalls(Calls):
    def breakers(self) -> AsyncIterator[Breaker]:
        """Lists the circuit breakers that are holding work back.

        Yields:
            Each breaker that is not closed.
        """
        return self._list(ListBreakers())

    def agents(self) -> AsyncIterator[AgentInfo]:
        """Lists the agents that have stored triggers.

        Yields:
            Each agent, by name, with the size of its queue.
        """
        return self._list(ListAgents())

    async def explain(self, agent: str, event: int | Event | None = None) -> Explanation:
        """Explains why an agent woke, or did not. For operators and viewers.

        Args:
            agent: The agent's name.
            event: An event, or its seq. By default, for each trigger, the newest of the last 500
                events that it accepts, or else the one that fails the fewest of its filters.

        Returns:
            What holds the agent back, and what each trigger made of the event. Print it to read it.

        Raises:
            NotFound: If there is no such agent or event.
            HistoryTrimmed: If retention has removed the event.
        """
        seq = event.seq if isinstance(event, Event) else event
        return await self._call(Explain.of(agent=agent, event=seq))

    async def remove_agent(self, name: str) -> None:
        """Removes an agent's triggers and discards its unfinished tasks. Operators only.

        Args:
            name: The agent's name.

        Raises:
            NotFound: If there is no such agent.
        """
        await self._call(RemoveAgent.of(name=name))
