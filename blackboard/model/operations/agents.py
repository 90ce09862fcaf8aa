"""Operations on agents and their breakers."""

from typing import Annotated

from pydantic import Field, StrictBool, StrictInt

from blackboard.model.dispatch import AgentInfo, Breaker
from blackboard.model.explanations import Explanation
from blackboard.model.fields import MAX_SEQ, Name
from blackboard.model.operations.base import Listing, Request, Write, operation
from blackboard.model.operations.tasks import LeaseToken
from blackboard.model.record import Frozen
from blackboard.model.rights import Permission
from blackboard.model.triggers import AgentSpec


class Registration(Frozen):
    version: str
    """Pass it to `take_tasks`. Processes with the same triggers and settings have the same."""
    warnings: list[str]
    """Sentences about triggers that can never fire."""


@operation("register", Permission.WRITE)
class RegisterAgent(Write[Registration | None], AgentSpec):
    """Stores the caller's triggers. Its earlier ones last while a process has them."""

    describe: StrictBool = False
    """Whether to return the registration. Otherwise the result is null."""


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


@operation("explain", Permission.INSPECT)
class Explain(Request[Explanation]):
    """Explains why an agent woke, or did not."""

    agent: Name
    event: Annotated[StrictInt, Field(ge=1, le=MAX_SEQ)] | None = None
    """An event's seq. By default, for each trigger, the nearest of the recent events."""


@operation("remove_agent", Permission.OPERATE)
class RemoveAgent(Write[None]):
    """Removes an agent's triggers, and discards its unfinished tasks."""

    name: Name
