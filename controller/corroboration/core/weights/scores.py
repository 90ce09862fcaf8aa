"""The scores of one topic's values, and their conversion to probabilities."""

import math
from dataclasses import dataclass, field

from controller.corroboration.core.weights import priors
from controller.corroboration.core.weights.records import Record

_ERROR_CORRELATION = 0.19
_NEW_SOURCE_ERROR_CORRELATION = 0.16
"""Learned weights overrate sources, since a mistake that all of them share is never counted."""
_ONE_VOTE = math.log(priors.WRONG_VALUES * priors.RELIABILITY / (1 - priors.RELIABILITY))
_MANY_OFFSET = 1.0


@dataclass(slots=True)
class TopicScores:
    """Sums over a topic's votes. Only this package uses the fields, whose names are stored."""

    attribute: str
    many: bool
    refits: int
    built_from: int = 0
    changes: int = 0
    seasoned: int = 0
    """How many supporting votes come from sources that have a track record."""
    findings: dict[str, list[float]] = field(default_factory=dict)
    """For each value: its votes, their net score, and its supporters' effective votes and score."""
    bias: list[float] = field(default_factory=list)
    """What the sources' biases add to each usual value of an attribute that has few."""
    blocs: dict[str, float] = field(default_factory=dict)
    """How many votes each cluster of copiers has given each value."""

    def probabilities(self, learned: Record, *, tempered: bool = True) -> dict[str, float]:
        """`learned` is the attribute's record."""
        findings = self.findings
        if self.many:
            chances = {}
            for value, (_, score, _, support) in findings.items():
                score *= temper(support, priors.WRONG_VALUES, False)
                chances[value] = 0.5 + 0.5 * math.tanh((score - _MANY_OFFSET) / 2)
            return chances
        wrong_values: float = learned.get("ways", priors.WRONG_VALUES)
        lift = 0.0
        if not self.seasoned:
            # What was learned about the attribute says little about new sources, and two of them
            # that agree must be enough on any board.
            lift, wrong_values = math.log(priors.WRONG_VALUES / wrong_values), priors.WRONG_VALUES
        scores, mass = {}, 0.0
        for value, (_, score, effective, support) in findings.items():
            scores[value] = score + lift * effective
            mass += support + lift * effective
        unobserved = max(wrong_values + 1 - len(scores), 0.0)
        if self.seasoned and self.bias:
            unobserved = 0.0
            for value, usual, bias in zip(
                learned.get("values", ()), learned.get("frequency", ()), self.bias, strict=False
            ):
                scores[value] = scores.get(value, 0.0) + usual + bias
        if not scores:
            return {}
        scale = temper(mass, wrong_values, self.seasoned > 0) if tempered else 1.0
        top = max(scores.values())
        denominator = 0.0
        if unobserved:
            top = max(top, 0.0)
            denominator = unobserved * math.exp(-scale * top)
        for value, score in scores.items():
            scores[value] = odds = math.exp(scale * (score - top))
            denominator += odds
        return {value: scores[value] / denominator for value in findings}


def temper(weight: float, wrong_values: float, has_record: bool) -> float:
    """The scale of a topic's scores. Errors are correlated, so each further vote adds less."""
    if wrong_values > priors.WRONG_VALUES:
        # Where chance agreement is rare, each vote weighs more but is still one vote.
        weight *= _ONE_VOTE / (_ONE_VOTE + math.log(wrong_values / priors.WRONG_VALUES))
    correlation = _ERROR_CORRELATION if has_record else _NEW_SOURCE_ERROR_CORRELATION
    return 1 / (1 + correlation * (weight - _ONE_VOTE)) if weight > _ONE_VOTE else 1.0
