"""Operations that search memories and findings."""

from pydantic import Field, StrictBool

from blackboard.model.fields import At, Name
from blackboard.model.memories import Hit, Kind, MemoryStatus, Mode
from blackboard.model.operations.base import Request, Write, operation
from blackboard.model.operations.memories import NonBlankText
from blackboard.model.rights import Permission
from blackboard.model.time_zones import TimeZone


@operation("recall", Permission.READ)
class Recall(Request[list[Hit]]):
    """Returns the `k` memories and findings that best match a query, best first."""

    query: NonBlankText
    k: int = Field(default=10, strict=True, ge=1, le=1000)
    mode: Mode = "auto"
    """The kind of search. `auto` combines all that are available."""
    kind: Kind | None = None
    namespace: Name | None = None
    """Findings are in `shared`."""
    at: At | None = None
    tz: TimeZone | None = None
    """The zone of the days in the query: a name or an offset. By default, UTC."""
    unconfirmed: StrictBool = False
    """Also find leads: topics that are neither promoted nor contested."""


@operation("feedback", Permission.WRITE)
class Feedback(Write[None]):
    """Records whether a hit helped. That ranks it higher or lower for similar queries."""

    id: Name
    helpful: StrictBool
    query: NonBlankText | None = None
    """By default, the caller's last query that returned this hit."""


@operation("memory_status", Permission.READ)
class ReadMemoryStatus(Request[MemoryStatus]):
    """Returns the embedding model in use, and the progress of indexing."""
