"""What goes into the weighing, and what comes out of a refit."""

from dataclasses import dataclass
from typing import Any, NamedTuple

Record = dict[str, Any]


class Say(NamedTuple):
    """A source's current word on a topic."""

    source: str
    value: str
    """A short key that is equal for matching values, on every topic of the attribute."""
    confidence: float | None = None
    factor: float = 1.0
    """From 0 to 1: what is left after decay, divided by the says that share its declared voice."""
    refutes: bool = False


@dataclass(frozen=True, slots=True)
class Fit:
    """The result of a refit, for `Weights.adopt`."""

    records: dict[str, Record]


BOARD_KEY = "board"


def source_key(source: str) -> str:
    return f"s:{source}"


def attribute_key(attribute: str) -> str:
    return f"a:{attribute}"


def post_key(source: str, attribute: str) -> str:
    """A source's record on one attribute. The length keeps any two pairs of names apart."""
    return f"p:{len(source)}:{source}{attribute}"
