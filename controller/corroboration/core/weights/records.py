"""The input of weighing, and the stored records of what is learned.

| Key | Fields |
|---|---|
| `board` | `refits` |
| source | `says` (votes), `right`, `stated`, `odds`; `bloc` (its cluster), `closeness`, `copies` |
| attribute | `ways` (see `priors.WRONG_VALUES`); with few values, `values` and `frequency` |
| profile: a source on one attribute | `says`, `right`, `bias` |
"""

from typing import Any, NamedTuple

Record = dict[str, Any]


class WeightedVote(NamedTuple):
    source: str
    value: str
    """A short key that is equal for matching values, on every topic of the attribute."""
    confidence: float | None = None
    factor: float = 1.0
    """From 0 to 1: the weight left after decay, divided among the votes of its declared voice."""
    refutes: bool = False
    seq: int = 0
    """Its place in the log, which tells a source's periods apart. 0 means the current one."""


BOARD_KEY = "board"


def source_key(source: str) -> str:
    return f"s:{source}"


def attribute_key(attribute: str) -> str:
    return f"a:{attribute}"


def profile_key(source: str, attribute: str) -> str:
    """The length keeps any two pairs of names apart."""
    return f"p:{len(source)}:{source}{attribute}"
