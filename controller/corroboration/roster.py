"""The agents that answer questions or judge wordings, and whether they can work now."""

from collections.abc import Collection

from blackboard.model.aliases import NO_ALIASES, Aliases
from blackboard.model.dispatch_records import StoredAgent
from namespaces.board_store import BoardStore
from namespaces.stores import agents, names
from namespaces.stores.agents import AgentStatus
from namespaces.stores.commits import Turn

ASKED = "topic.asked"
COMPARED = "topic.compared"


def handler_for(
    agent: StoredAgent, kind: str, attribute: str, aliases: Aliases = NO_ALIASES
) -> str | None:
    """The handler with which the agent has declared that it answers, or judges, the attribute."""
    for trigger in agent.triggers:
        if any(
            c.type == kind and aliases.matches("attribute", c.attribute, attribute)
            for c in trigger.conditions
        ):
            return trigger.handler
    return None


class Roster:
    def __init__(self, board: BoardStore) -> None:
        self._board = board
        self._agents: dict[str, StoredAgent] = {}
        self._revision = 0
        self._aliases = NO_ALIASES

    async def refresh(self, turn: Turn) -> None:
        if (revision := turn.revisions.get("agents", 0)) != self._revision:
            self._agents = {agent.name: agent for agent in await agents.load(self._board)}
            self._revision = revision
        if turn.revisions.get("aliases", 0) != self._aliases.revision:
            self._aliases = await names.aliases(self._board)

    def handlers(self, kind: str, attribute: str) -> dict[str, str]:
        """By the names of the agents that have one."""
        found = {
            name: handler_for(each, kind, attribute, self._aliases)
            for name, each in self._agents.items()
        }
        return {name: handler for name, handler in found.items() if handler is not None}

    async def available(self, names: Collection[str]) -> dict[str, AgentStatus]:
        statuses = await agents.statuses(self._board, list(names)) if names else {}
        return {name: status for name, status in statuses.items() if status.is_available}

    async def costs(self, handlers: dict[str, str]) -> dict[str, float | None]:
        """For those that are available, the learned cost of an answer, or else the declared one."""
        return {
            name: {**self._agents[name].spec.costs, **status.costs}.get(handlers[name])
            for name, status in (await self.available(handlers)).items()
        }
