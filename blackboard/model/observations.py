"""Observations: what sources report."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from blackboard.model.record import Frozen

_PREFIX = "obs-"


class Observation(Frozen):
    """One source's statement about a subject's attribute. `observe` describes its fields."""

    id: str
    seq: int
    time: datetime
    """When it was committed."""
    source: str
    namespace: str
    subject: str
    attribute: str
    value: Any
    confidence: float | None = None
    note: str | None = None
    evidence: list[Any] = Field(default_factory=list)
    origin: str | None = None
    cites: list[str] = Field(default_factory=list)
    refutes: bool = False
    observed_at: datetime
    """When it was true, according to its source. Never later than `time`."""
    ttl: float | None = None
    ended: Literal["retracted", "expired"] | None = None


def observation_id(seq: int) -> str:
    return f"{_PREFIX}{seq}"


def observation_seq(id: str) -> int | None:
    """Returns the `seq` in an observation's id, or None for any other text."""
    digits = id[len(_PREFIX) :]
    if id.startswith(_PREFIX) and digits.isascii() and digits.isdigit() and len(digits) < 16:
        return int(digits)
    return None
