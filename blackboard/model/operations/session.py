"""The operation that opens a websocket session."""

from blackboard.model.fields import Name
from blackboard.model.limits import Limits
from blackboard.model.operations.base import Request, operation
from blackboard.model.operations.events import DEFAULT_WINDOW
from blackboard.model.record import Frozen
from blackboard.model.rights import Permission, Role, SourceName


class Welcome(Frozen):
    """The caller's identity, and the server's version and limits."""

    board: str
    name: str
    role: Role
    version: str
    limits: Limits
    max_window: int = DEFAULT_WINDOW
    """The largest `window` that `subscribe` takes."""


@operation("hello", Permission.READ)
class Hello(Request[Welcome]):
    """Authenticates and selects the board. It must be a websocket's first message."""

    token: Name | None = None
    """Not needed if the `Authorization` header has it."""
    board: Name = "default"
    name: SourceName | None = None
    """With an admin's token: act as this agent, with only that agent's rights."""
