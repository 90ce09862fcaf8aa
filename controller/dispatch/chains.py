"""Lines of causes, and the two breakers that watch them: loop and budget."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from blackboard.model.settings import DispatchSettings

_AFTER_ALARM = "!"


class ChainStep(NamedTuple):
    agent: str
    topic: str
    seq: int


class Descent(NamedTuple):
    """Where an event comes from."""

    chain: int
    allowance: str
    line: Sequence[ChainStep]

    @classmethod
    def root(cls, chain: int) -> "Descent":
        return cls(chain, f"c{chain}", ())

    def after_alarm(self) -> "Descent | None":
        """The descent of an event which says that this line was stopped.

        Whoever listens for such alarms must be able to run, so they start afresh. But only once:
        an alarm about what an alarm caused wakes nobody, or alarms could keep a loop going.
        """
        if self.allowance.startswith(_AFTER_ALARM):
            return None
        return Descent(self.chain, _AFTER_ALARM + self.allowance, ())


class Stop(NamedTuple):
    breaker: Literal["loop", "budget"]
    why: Literal["rounds", "depth", "budget"]
    cycle: list[str]


def stop_for(
    line: Sequence[ChainStep], spawned: int, max_rounds: int, settings: DispatchSettings
) -> Stop | None:
    """Whether to park the task that ends `line`, when its allowance has `spawned` tasks."""
    last = line[-1]
    rounds = [at for at, link in enumerate(line) if link[:2] == last[:2]]
    if len(rounds) > max_rounds:
        return Stop("loop", "rounds", _cycle(line, rounds))
    if len(line) > settings.max_depth:
        turns = [at for at, link in enumerate(line) if link.agent == last.agent]
        return Stop("loop", "depth", _cycle(line, turns))
    if spawned >= settings.budget:
        return Stop("budget", "budget", [])
    return None


def _cycle(line: Sequence[ChainStep], repeats: list[int]) -> list[str]:
    return [link.agent for link in line[repeats[-2] :]] if len(repeats) > 1 else []
