"""The scores of one topic's values, and their conversion to probabilities."""

import math
from dataclasses import dataclass, field
from operator import add

from controller.corroboration.core.weights import priors
from controller.corroboration.core.weights.ratings import Rating
from controller.corroboration.core.weights.records import Record, WeightedVote

_ONE_VOTE = math.log(priors.WRONG_VALUES * priors.RELIABILITY / (1 - priors.RELIABILITY))
_MANY_OFFSET = 1.0
_MIN_CHANCE = 1e-4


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
    bonuses: dict[str, float] = field(default_factory=dict)
    """For each value, the sum of what labels have added to its supporters."""

    def add(self, vote: WeightedVote, rating: Rating, sign: int, effective: float) -> None:
        """Adds a vote (`sign` 1) or removes it (-1). `effective` is what it counts for, signed."""
        _, value, confidence, factor, refutes, _ = vote
        # Ruling a value out says less than naming one, unless values do not compete.
        if self.many:
            weight = rating.odds + math.log(priors.WRONG_VALUES)
        else:
            weight = rating.odds if refutes else rating.weight
        if confidence is not None:
            weight += rating.shift(confidence)
            if confidence < priors.UNSURE_BELOW:
                effective *= rating.share_when_unsure(confidence)
        if weight < priors.MIN_WEIGHT:
            weight = priors.MIN_WEIGHT
        finding = self.findings.get(value)
        if finding is None:
            finding = self.findings[value] = [0.0, 0.0, 0.0, 0.0]
        finding[0] += sign
        if refutes:
            finding[1] -= effective * weight
        else:
            finding[1] += effective * weight
            finding[2] += effective
            finding[3] += effective * weight
            if rating.has_record:
                self.seasoned = max(self.seasoned + sign, 0)
                if row := rating.bias.get(value):
                    row = row if effective == 1 else [effective * each for each in row]
                    self.bias = list(map(add, self.bias, row))
                if rating.bonus:
                    self.bonuses[value] = (
                        self.bonuses.get(value, 0.0) + sign * factor * rating.bonus
                    )
        if finding[0] <= 0:
            del self.findings[value]
            self.bonuses.pop(value, None)

    def tied_leaders(self) -> list[str]:
        """The values that have the most votes, if there are several."""
        if len(self.findings) < 2:
            return []
        *_, second, most = sorted([finding[2] for finding in self.findings.values()])
        least = most - priors.TIE_MARGIN
        return [v for v, sums in self.findings.items() if sums[2] > least] if second > least else []

    def probabilities(self, learned: Record, *, tempered: bool = True) -> dict[str, float]:
        """`learned` is the attribute's record."""
        findings = self.findings
        if self.many:
            chances = {}
            for value, (_, score, _, support) in findings.items():
                score *= temper(support, priors.WRONG_VALUES, priors.NEW_SOURCE_ERROR_CORRELATION)
                chances[value] = 0.5 + 0.5 * math.tanh((score - _MANY_OFFSET) / 2)
            return chances
        wrong_values: float = learned.get("ways", priors.WRONG_VALUES)
        lift, correlation = 0.0, learned.get("correlation", priors.ERROR_CORRELATION)
        if not self.seasoned:
            # What was learned about the attribute says little about new sources, and two of them
            # that agree must be enough on any board.
            lift, wrong_values = math.log(priors.WRONG_VALUES / wrong_values), priors.WRONG_VALUES
            correlation = priors.NEW_SOURCE_ERROR_CORRELATION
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
        scale = temper(mass, wrong_values, correlation) if tempered else 1.0
        top = max(scores.values())
        denominator = 0.0
        if unobserved:
            top = max(top, 0.0)
            denominator = unobserved * math.exp(-scale * top)
        for value, score in scores.items():
            scores[value] = odds = math.exp(scale * (score - top))
            denominator += odds
        chances = {value: scores[value] / denominator for value in findings}
        if "correction" in learned and self.seasoned:
            return corrected(chances, self.bonuses, learned["correction"])
        return chances


def corrected(
    chances: dict[str, float], bonuses: dict[str, float], correction: Record
) -> dict[str, float]:
    """Applies what `labels.py` has learned about an attribute to one topic's probabilities."""
    slope, offsets = correction["slope"], correction["offsets"]
    scores = {
        value: slope * log_chance(chance) + bonuses.get(value, 0.0) + offsets.get(value, 0.0)
        for value, chance in chances.items()
    }
    none = slope * log_chance(1 - sum(chances.values())) + correction["none"]
    top = max([none, *scores.values()])
    odds = {value: math.exp(score - top) for value, score in scores.items()}
    whole = sum(odds.values()) + math.exp(none - top)
    return {value: each / whole for value, each in odds.items()}


def log_chance(chance: float) -> float:
    return math.log(max(chance, _MIN_CHANCE))


def temper(weight: float, wrong_values: float, correlation: float) -> float:
    """The scale of a topic's scores. Errors are correlated, so each further vote adds less."""
    if wrong_values > priors.WRONG_VALUES:
        # Where chance agreement is rare, each vote weighs more but is still one vote.
        weight *= _ONE_VOTE / (_ONE_VOTE + math.log(wrong_values / priors.WRONG_VALUES))
    return 1 / (1 + correlation * (weight - _ONE_VOTE)) if weight > _ONE_VOTE else 1.0
