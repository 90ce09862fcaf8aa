"""The input of weighing, and the stored records of what is learned.

| Key | Fields |
|---|---|
| `board` | `refits` |
| source | `says` (votes), `right`, `stated`, `odds`; `unsure` (such votes, and those right) |
| | in a cluster of copiers: `bloc` (its name), `closeness`, `copies` |
| | `muted`, `reset`, `version`; `suspicion` (see `online.py`) |
| attribute | `ways` (see `priors.WRONG_VALUES`); with few values, `values` and `frequency` |
| | `correlation` (see `independence.py`); with labels, `correction` (see `scores.corrected`) |
| profile: a source on one attribute | `says`, `right`, `bias`; with labels, `bonus` |

A source that has drifted, was reset or has a new version has two periods. Its records describe the
current one, which starts at the seq `since`. Each holds that of the time before in `earlier`.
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


class Period(NamedTuple):
    """A source, before or after its last change. A refit treats each as a source of its own."""

    source: str
    is_earlier: bool = False


BOARD_KEY = "board"
SOURCE_PREFIX = "s:"
EMPTY: Record = {}
NEW_SOURCE: Record = {"says": 0.0, "right": 0.0, "stated": 0.0, "odds": 0.0}


def source_key(source: str) -> str:
    return SOURCE_PREFIX + source


def attribute_key(attribute: str) -> str:
    return f"a:{attribute}"


def profile_key(source: str, attribute: str) -> str:
    """The length keeps any two pairs of names apart."""
    return f"p:{len(source)}:{source}{attribute}"
