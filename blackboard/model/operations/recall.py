"""Operations that search memories and findings."""

from pydantic import Field, StrictBool

from blackboard.model.fields import At, Name
from blackboard.model.memories import Hit, Kind, MemoryStatus, Mode
from blackboard.model.operations.base import Request, Write, operation
from blackboard.model.operations.memories import Words
from blackboard.model.rights import Permission


@operation("recall", Permission.READ)
class Recall(Request[list[Hit]]):
    """The memories and findings that best answer a query, best first."""

    query: Words
    k: int = Field(default=10, strict=True, ge=1, le=1000)
    mode: Mode = "auto"
    kind: Kind | None = None
    namespace: Name | None = None
    """Findings are in `shared`."""
    at: At | None = None


@operation("feedback", Permission.WRITE)
class Feedback(Write[None]):
    """Says whether a hit helped. It moves the hit up or down for queries like that one."""

    id: Name
    helpful: StrictBool
    query: Words | None = None
    """By default, the caller's last query that gave this hit."""


@operation("memory_status", Permission.READ)
class ReadMemoryStatus(Request[MemoryStatus]):
    """Which embedding model is in use, and how far the index has come."""
