"""The operation that asks a gateway whether it is ready."""

from blackboard.model.operations.base import Request, operation
from blackboard.model.record import Frozen
from blackboard.model.rights import Permission


class Health(Frozen):
    problem: str | None
    """What keeps the gateway from taking writes, and how to fix it. Null if it is ready."""


@operation("health", Permission.READ)
class ReadHealth(Request[Health]):
    """Says what the gateway's `/readyz` says."""
