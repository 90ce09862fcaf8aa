"""How records move between refits, with each change to a topic."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from controller.corroboration.core.weights.ratings import reliability, stated_odds
from controller.corroboration.core.weights.records import Record, WeightedVote

MAX_SUSPICION = 10.0
"""At this much, a source's latest votes are e^10 times likelier if it has broken than if not."""
_BROKEN_SHARE = 0.4
"""A broken source is assumed to keep this share of its reliability."""


@dataclass(slots=True)
class RecordDelta:
    """What one change to a topic adds to a source's record."""

    votes: float = 0.0
    right: float = 0.0
    stated: float = 0.0
    odds: float = 0.0

    def is_negligible(self, record: Record) -> bool:
        """Whether it is too small to be worth storing a long record again."""
        if self.votes or self.odds:
            return False
        return bool(abs(self.right) <= min(record["says"] / 1000, 0.05))

    def applied_to(self, old: Record) -> Record:
        # Credit is subtracted at the current weights, not those it was added at: hence the bounds.
        record = old.copy()
        record["says"] = says = max(old["says"] + self.votes, 0.0)
        record["right"] = min(max(old["right"] + self.right, 0.0), says)
        if (self.stated or self.odds) and "stated" in old:
            record["stated"] = max(old["stated"] + self.stated, 0.0)
            record["odds"] = old["odds"] + self.odds if record["stated"] else 0.0
        return record

    def suspicion(self, record: Record, step: int) -> float:
        """The evidence that the source has broken lately, as a cumulative sum (CUSUM).

        It only calls for an early refit, which decides. The delta stands for `step` topics.
        """
        usual = reliability(record)
        per_mistake = math.log((1 - _BROKEN_SHARE * usual) / (1 - usual))
        evidence = (self.votes - self.right) * per_mistake + self.right * math.log(_BROKEN_SHARE)
        return max(float(record.get("suspicion", 0.0)) + evidence / step, 0.0)


def add_credit(
    deltas: defaultdict[str, RecordDelta],
    votes: Iterable[WeightedVote],
    truth: Mapping[str, float],
    times: int,
) -> None:
    """Credits each supporting vote with its value's probability. Negative `times` undo that."""
    for source, value, confidence, factor, refutes, _ in votes:
        if not refutes:
            delta, counted = deltas[source], times * factor
            delta.votes += counted
            delta.right += counted * truth.get(value, 0.0)
            if confidence is not None:
                delta.stated += counted
                delta.odds += counted * stated_odds(confidence)
