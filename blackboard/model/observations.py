"""Observations: what sources report."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from blackboard.model.record import Frozen
from blackboard.model.values import VALUE_KEY_CHARS, digest, value_key

_PREFIX = "obs-"

Kind = Literal["value", "abstention", "set"]

# No `value_key` has these characters.
ABSTENTION_KEY = "-" * VALUE_KEY_CHARS
SET_KEY_PREFIX = "*"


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
    kind: Kind = "value"
    """An abstention's `value` is null. A set's is the list of its items."""
    question: str | None = None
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


def observation_key(kind: Kind, value: Any) -> str:
    """The `value_key` of a value. The keys of other kinds show their kind, and equal no value's."""
    if kind == "value":
        return value_key(value)
    if kind == "abstention":
        return ABSTENTION_KEY
    items = "".join(sorted(set(map(value_key, value))))
    return SET_KEY_PREFIX + digest(items.encode(), VALUE_KEY_CHARS)[1:]


def observation_id(seq: int) -> str:
    return f"{_PREFIX}{seq}"


def observation_seq(id: str) -> int | None:
    """Returns the `seq` in an observation's id, or None for any other text."""
    digits = id[len(_PREFIX) :]
    if id.startswith(_PREFIX) and digits.isascii() and digits.isdigit() and len(digits) < 16:
        return int(digits)
    return None
