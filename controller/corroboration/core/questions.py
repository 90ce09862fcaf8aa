"""An open question on a topic, and the choice of who is asked next."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from random import Random

from controller.corroboration.core.weights import Weights


@dataclass(slots=True)
class Question:
    """Stored as JSON under these field names. Times are microseconds."""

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
    latest: str | None = None
    asked_at: int = 0
    read_to: int = 0
    """A task has ended, and its answer may be in the log up to this seq."""

    def join(self, budget: int, deadline: int | None, asker: str | None) -> None:
        self.budget = max(self.budget, budget)
        self.deadline = self.deadline and deadline and max(self.deadline, deadline)
        # The asker waits for the answer, and may have no worker free to give one.
        self.passed += [asker] if asker else []

    def has_expired(self, now: int) -> bool:
        return self.deadline is not None and now >= self.deadline

    def choose(self, names: Iterable[str], voters: Iterable[str], weights: Weights) -> str | None:
        """Prefers a new voice, then the highest sampled reliability, so new agents get a turn."""
        voices, random = set(map(weights.voice, voters)), Random(f"{self.ref} {len(self.passed)}")

        def priority(name: str) -> tuple[bool, float]:
            is_new_voice = weights.voice(name) not in voices
            return is_new_voice, weights.sample_reliability(name, self.attribute, random)

        return max(names, key=priority, default=None)

    def record_asked(self, name: str, now: int) -> None:
        self.budget -= 1
        self.passed.append(name)
        self.waiting[name] = 0
        self.latest, self.asked_at = name, now
