"""Records that the dispatch core and the stores share. Clients never see them."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple, NotRequired, TypedDict

from blackboard.model.agent_versions import OlderTrigger
from blackboard.model.rights import Rights
from blackboard.model.triggers import AgentSpec, Trigger


class StoredAgent(NamedTuple):
    name: str
    spec: AgentSpec
    """That of its newest version."""
    rights: Rights
    since: int
    """Events up to this seq do not wake it."""
    older: Sequence[OlderTrigger] = ()

    @property
    def triggers(self) -> list[Trigger]:
        """Those that are in force, in any of its versions."""
        older = (each.trigger for each in self.older if each.last_seq == math.inf)
        return [*self.spec.triggers, *older]


class ChainStep(NamedTuple):
    """One step in a line of causes: an agent, and the topic and event that woke it."""

    agent: str
    topic: str
    seq: int


class NewTask(TypedDict):
    """A task to enqueue. The keys are part of the storage format."""

    agent: str
    handler: str
    priority: int
    seqs: str
    """The seqs of its events, separated by spaces."""
    chain: int
    line: str
    """Its line of causes, ending with itself, as a JSON list of `ChainStep`s."""
    allowance: str
    """The key of the budget that it and its descendants count against."""
    trigger: NotRequired[str]
    """Its trigger's id."""
    other_handlers: NotRequired[list[str]]
    """The agent's other handlers that its last event matched."""
    while_promoted: NotRequired[str]
    """See `lua/lib/demotions.lua`."""
    is_batch: NotRequired[bool]
    """Set only with `while_promoted`."""
    observation: NotRequired[int]
    """The observation from which events about the task take their subject."""
    promotions: NotRequired[str]
    """The topic ids and value keys of the promotions among its events."""
    addressed: NotRequired[bool]
    """Its event was sent to this agent alone."""
    lane: NotRequired[str]
    """Tasks that share this key run one at a time, in order."""
    latest: NotRequired[str]
    """A newer task with this key replaces it, unless it has started."""
    breaker: NotRequired[Literal["loop", "budget", "spend"]]
    why: NotRequired[str]
    cycle: NotRequired[list[str]]


class TaskOutcome(NamedTuple):
    """How an attempt ended. Reported for every failure, and for every addressed task."""

    task: int
    agent: str
    seqs: list[int]
    ending: Literal["done", "failed", "lost", "discarded"]
    is_probe: bool
    state: str
    """The task's state afterwards."""
    cost: float = 0
    """What it has reported in all its attempts, in billionths of a dollar."""


class FailureBreaker(NamedTuple):
    """A failure breaker that is open or half open. Times are microseconds."""

    opened: int
    until: int

    @classmethod
    def decode(cls, stored: bytes | None) -> "FailureBreaker | None":
        return cls(*map(int, stored.split())) if stored else None

    def encode(self) -> str:
        return f"{self.opened} {self.until}"
