"""An open question on a topic: who has been asked, what that cost, and when it is over."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from controller.corroboration.core.ask_order import ask_order
from controller.corroboration.core.weights import Weights

_ROUNDING = 1e-10
"""Less than the smallest amount that is stored."""


class AskLimits(NamedTuple):
    """What an asker allows. It is the data of the event `ask.opened`."""

    budget: int
    timeout: float | None = None
    parallel: int = 1
    max_spend: float | None = None


@dataclass(slots=True)
class Question:
    """Stored as JSON under these field names. Times are microseconds, and amounts dollars."""

    ref: int
    """The seq of a record that names the topic."""
    attribute: str
    chain: int
    task: int
    budget: int
    patience: int
    """How long an agent has before the next one is asked too."""
    deadline: int | None
    passed: list[str] = field(default_factory=list)
    """Agents that must not be asked, or not again."""
    waiting: dict[str, int] = field(default_factory=dict)
    """Agents that were asked and have not answered, with that event's seq once it is known."""
    round: list[str] = field(default_factory=list)
    """The agents that were asked last, together."""
    asked_at: int = 0
    read_to: int = 0
    """A task has ended, and its answer may be in the log up to this seq."""
    parallel: int = 1
    max_spend: float | None = None
    asked: dict[str, int] = field(default_factory=dict)
    """Like `waiting`, with those that have answered."""
    costs: dict[str, float] = field(default_factory=dict)
    """For each agent that was asked, its expected cost until its task reports one."""
    verdict_costs: float = 0
    has_asker: bool = False
    """A caller opened or joined it, and not only a policy."""

    @property
    def spent(self) -> float:
        return sum(self.costs.values()) + self.verdict_costs

    def join(self, limits: AskLimits, deadline: int | None, asker: str | None) -> None:
        """Each limit becomes the looser of the two, so that both askers get what they allow."""
        self.budget = max(self.budget, limits.budget)
        self.parallel = max(self.parallel, limits.parallel)
        self.deadline = self.deadline and deadline and max(self.deadline, deadline)
        if self.max_spend is None or limits.max_spend is None:
            self.max_spend = None
        else:
            self.max_spend = max(self.max_spend, self.spent + limits.max_spend)
        # The asker waits for the answer, and may have no worker free to give one.
        self.passed += [asker] if asker else []

    def has_expired(self, now: int) -> bool:
        return self.deadline is not None and now >= self.deadline

    def is_round_open(self) -> bool:
        return any(name in self.waiting for name in self.round)

    def can_afford(self, cost: float) -> bool:
        if self.max_spend is None:
            return True
        left = self.max_spend - self.spent
        return left > _ROUNDING and cost <= left + _ROUNDING

    def start_round(
        self,
        costs: Mapping[str, float | None],
        voters: Iterable[str],
        weights: Weights,
        now: int,
        *,
        is_disputed: bool,
    ) -> list[str]:
        """Chooses who is asked next, of the agents that `costs` has, and records it."""
        random = Random(f"{self.ref} {len(self.passed)}")
        chosen: list[str] = []
        for name in ask_order(
            costs, voters, self.attribute, weights, random, is_disputed=is_disputed
        ):
            if self.budget and len(chosen) < self.parallel and self.can_afford(costs[name] or 0):
                chosen.append(name)
                self.budget -= 1
                self.passed.append(name)
                self.waiting[name] = self.asked[name] = 0
                self.costs[name] = costs[name] or 0
        if chosen:
            self.round, self.asked_at = chosen, now
        return chosen
