"""Operations on agents and their breakers."""

from blackboard.model.dispatch import AgentInfo, Breaker
from blackboard.model.fields import Name
from blackboard.model.operations.base import Listing, Write, operation
from blackboard.model.operations.tasks import LeaseToken
from blackboard.model.rights import Permission
from blackboard.model.triggers import AgentSpec


@operation("register", Permission.WRITE)
class RegisterAgent(Write[None], AgentSpec):
    """Replaces the caller's stored triggers. Queued tasks stay."""


@operation("leave", Permission.WRITE)
class Leave(Write[None]):
    """Reports that a process takes no more tasks. Its waiting `take_tasks` returns."""

    worker: LeaseToken


@operation("breakers", Permission.INSPECT)
class ListBreakers(Listing[Breaker]):
    """Lists the breakers that are not closed."""


@operation("agents", Permission.INSPECT)
class ListAgents(Listing[AgentInfo]):
    """Lists the agents that have stored triggers, by name."""


@operation("remove_agent", Permission.OPERATE)
class RemoveAgent(Write[None]):
    """Removes an agent's triggers, and discards its unfinished tasks."""

    name: Name
