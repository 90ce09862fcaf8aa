"""The running scores of one topic, and the probabilities that they stand for."""

import math
from dataclasses import asdict, dataclass, field
from typing import Self

from controller.corroboration.weights import priors
from controller.corroboration.weights.records import Record

_ERRING_TOGETHER = 0.19
_ERRING_TOGETHER_WHEN_FRESH = 0.16
"""Learned weights overrate sources, since a mistake that all of them share is never counted."""
_ONE_SAY = math.log(priors.FRESH_WAYS * priors.FRESH_RELIABILITY / (1 - priors.FRESH_RELIABILITY))
_MANY_DOUBT = 1.0


@dataclass(slots=True)
class Tally:
    """Sums over a topic's says. Only this package reads or changes the fields."""

    attribute: str
    many: bool
    refits: int
    built_from: int = 0
    changes: int = 0
    seasoned: int = 0
    """Says from sources that have a track record."""
    findings: dict[str, list[float]] = field(default_factory=dict)
    """For each value: its says, their net score, and its supporters' votes and score."""
    bias: list[float] = field(default_factory=list)
    """What the sources' biases add to each usual value of an attribute that has few."""
    blocs: dict[str, float] = field(default_factory=dict)
    """How many times each bloc has said each value."""

    def to_record(self) -> Record:
        return asdict(self)

    @classmethod
    def from_record(cls, record: Record) -> Self:
        return cls(**record)

    def probabilities(self, learned: Record, *, tempered: bool = True) -> dict[str, float]:
        """`learned` is the attribute's record."""
        findings = self.findings
        if self.many:
            return {
                value: 0.5
                + 0.5
                * math.tanh((score * temper(support, priors.FRESH_WAYS, False) - _MANY_DOUBT) / 2)
                for value, (_, score, _, support) in findings.items()
            }
        ways: float = learned.get("ways", priors.FRESH_WAYS)
        lift = 0.0
        if not self.seasoned:
            # What others taught about the attribute says little about strangers, and two of
            # them that agree must be enough on any board.
            lift, ways = math.log(priors.FRESH_WAYS / ways), priors.FRESH_WAYS
        scores, mass = {}, 0.0
        for value, (_, score, votes, support) in findings.items():
            scores[value] = score + lift * votes
            mass += support + lift * votes
        unsaid = max(ways + 1 - len(scores), 0.0)
        if self.seasoned and self.bias:
            unsaid = 0.0
            for value, usual, bias in zip(
                learned.get("values", ()), learned.get("frequency", ()), self.bias, strict=False
            ):
                scores[value] = scores.get(value, 0.0) + usual + bias
        if not scores:
            return {}
        cooling = temper(mass, ways, self.seasoned > 0) if tempered else 1.0
        top = max(scores.values())
        whole = 0.0
        if unsaid:
            top = max(top, 0.0)
            whole = unsaid * math.exp(-cooling * top)
        for value, score in scores.items():
            scores[value] = odds = math.exp(cooling * (score - top))
            whole += odds
        return {value: scores[value] / whole for value in findings}


def temper(weight: float, ways: float, seasoned: bool) -> float:
    """Scales a topic's scores. Sources err together, so each say adds less than the one before."""
    if ways > priors.FRESH_WAYS:
        # Where agreement by chance is rare every say weighs more, without being more says.
        weight *= _ONE_SAY / (_ONE_SAY + math.log(ways / priors.FRESH_WAYS))
    together = _ERRING_TOGETHER if seasoned else _ERRING_TOGETHER_WHEN_FRESH
    return 1 / (1 + together * (weight - _ONE_SAY)) if weight > _ONE_SAY else 1.0
