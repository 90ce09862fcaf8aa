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
    kind: Kind | Literal["item"] = "value"
    """An abstention's `value` is null. A set's is the list of its items. Under a finding, a set
    appears as its one `item` that supports the finding, without its note and evidence."""
    question: str | None = None
    confidence: float | None = None
    note: str | None = None
    evidence: list[Any] = Field(default_factory=list)
    origin: str | None = None
    cites: list[str] = Field(default_factory=list)
    given: list[str] = Field(default_factory=list)
    """The ids of its premises. It counts only while they are all promoted."""
    refutes: bool = False
    observed_at: datetime
    """When it was true, according to its source. Never later than `time`."""
    ttl: float | None = None
    ended: Literal["retracted", "expired"] | None = None


def observation_key(kind: str, value: Any) -> str:
    """The `value_key` of a value. The keys of other kinds show their kind, and equal no value's."""
    if kind in ("value", "item"):
        return value_key(value)
    if kind == "abstention":
        return ABSTENTION_KEY
    items = "".join(sorted(set(map(value_key, value))))
    # `add.lua` reads the number of items from the key.
    return f"{SET_KEY_PREFIX}{len(value):03x}{digest(items.encode(), VALUE_KEY_CHARS - 4)}"


def observation_id(seq: int) -> str:
    return f"{_PREFIX}{seq}"


def observation_seq(id: str) -> int | None:
    """Returns the `seq` in an observation's id, or None for any other text."""
    digits = id[len(_PREFIX) :]
    if id.startswith(_PREFIX) and digits.isascii() and digits.isdigit() and len(digits) < 16:
        return int(digits)
    return None
