"""Calls that inspect and manage agents and their breakers."""

from collections.abc import AsyncIterator

from blackboard.client.handles import Calls
from blackboard.model.dispatch import AgentInfo, Breaker
from blackboard.model.operations.agents import ListAgents, ListBreakers, RemoveAgent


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

    async def remove_agent(self, name: str) -> None:
        """Removes an agent's triggers and discards its unfinished tasks. Operators only.

        Args:
            name: The agent's name.

        Raises:
            NotFound: If there is no such agent.
        """
        await self._call(RemoveAgent.of(name=name))
