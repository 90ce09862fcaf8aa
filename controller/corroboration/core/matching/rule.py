"""What every match rule provides."""

from collections.abc import Hashable
from enum import Enum
from typing import Any, NamedTuple

MAX_CHARS = 8_000
"""A longer text is not read, and matches only its own spelling."""


class Verdict(Enum):
    MATCH = "match"
    CONFLICT = "conflict"
    """They must not be in one group, even if both match a third value."""
    UNRELATED = "unrelated"
    """Nothing shows that they are the same, or that they differ."""


class Reading(NamedTuple):
    """What a rule has understood of a value."""

    block: Hashable
    """Values in different blocks conflict."""
    detail: Hashable = None
    """What is left to compare within a block. Equal details match."""


class Rule:
    """The rule "exact", and the base of the others."""

    has_details = False
    """Whether a reading can have one. If not, values match exactly when their blocks are equal."""

    def read(self, value: Any) -> Reading | None:
        """None if the rule does not understand the value, which then matches only itself."""
        return None

    def compare(self, first: Any, second: Any) -> Verdict:
        """Compares two different details of one block."""
        return Verdict.CONFLICT

    def distance(self, first: Any, second: Any) -> float:
        """How far apart two matching details are. The nearest are joined first."""
        return 0.0
