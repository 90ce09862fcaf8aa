"""A server's limits."""

from pydantic import Field, PositiveFloat, PositiveInt

from blackboard.model.errors import LimitExceeded
from blackboard.model.record import Frozen

KIB = 1024
MIB = 1024 * KIB
GIB = 1024 * MIB

MAX_NESTING = 128
"""The highest allowed `nesting`. The JSON parser and encoder fail a little above it."""


class Limits(Frozen):
    """A server's limits. Each can be set under `[limits]` in its config file."""

    name_chars: PositiveInt = 255
    subject_chars: PositiveInt = 2048
    value_bytes: PositiveInt = MIB
    """The size as JSON of a value, a note, a memory's text, a step's result or a checkpoint."""
    graph_checkpoint_bytes: PositiveInt = 32 * MIB
    nesting: int = Field(default=64, ge=1, le=MAX_NESTING)
    list_items: PositiveInt = 1000
    """Items in a list such as evidence or citations, and records in one bulk request."""
    topic_findings: PositiveInt = 1000
    run_steps: PositiveInt = 50_000
    board_bytes: PositiveInt = 4 * GIB
    writes_per_second: PositiveInt = 50_000
    """Per token, on one gateway."""
    message_bytes: PositiveInt = 16 * MIB
    queued_bytes: PositiveInt = 4 * MIB
    """The size of a connection's requests in flight. Above it the gateway stops reading."""
    subscriptions: PositiveInt = 1000
    """Per connection."""
    authenticate_seconds: PositiveFloat = 10

    def exceeded(self, limit: str, what: str, **details: object) -> LimitExceeded:
        """Builds the error for exceeding `limit`. `what` describes the offending input."""
        return LimitExceeded(
            f"{what}; the limit is {getattr(self, limit):,}. "
            f"Stay within it, or raise limits.{limit} in the server's config file.",
            limit=limit,
            **details,
        )
