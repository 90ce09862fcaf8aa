"""The limits of a server. Each is settable under `[limits]` in its config file."""

from pydantic import Field, PositiveFloat, PositiveInt

from blackboard.model.errors import LimitExceeded
from blackboard.model.record import Frozen

KIB = 1024
MIB = 1024 * KIB
GIB = 1024 * MIB

MAX_NESTING = 128
"""No setting allows deeper nesting: the JSON parser and encoder stop not far beyond."""


class Limits(Frozen):
    name_chars: PositiveInt = 255
    subject_chars: PositiveInt = 2048
    value_bytes: PositiveInt = MIB
    """A value, a note, a memory's text, a step's result or a checkpoint, as JSON."""
    graph_checkpoint_bytes: PositiveInt = 32 * MIB
    nesting: int = Field(default=64, ge=1, le=MAX_NESTING)
    list_items: PositiveInt = 1000
    """Evidence, citations and the like on one record, and records in one bulk request."""
    topic_findings: PositiveInt = 1000
    run_steps: PositiveInt = 50_000
    board_bytes: PositiveInt = 4 * GIB
    writes_per_second: PositiveInt = 50_000
    """For one token, on one gateway."""
    message_bytes: PositiveInt = 16 * MIB
    queued_bytes: PositiveInt = 4 * MIB
    """Requests in hand for one connection. Past it the gateway stops reading from it."""
    subscriptions: PositiveInt = 1000
    """On one connection."""
    authenticate_seconds: PositiveFloat = 10

    def exceeded(self, limit: str, what: str, **details: object) -> LimitExceeded:
        """The refusal for passing `limit`. `what` says what was found."""
        return LimitExceeded(
            f"{what}; the limit is {getattr(self, limit):,}. "
            f"Stay within it, or raise limits.{limit} in the server's config file.",
            limit=limit,
            **details,
        )
