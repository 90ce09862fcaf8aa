"""From a source's records to what its vote weighs."""

import math
from dataclasses import dataclass
from functools import lru_cache

from controller.corroboration.core.weights import priors
from controller.corroboration.core.weights.records import EMPTY, Record

_MIN_UNSURE_SHARE = 0.005


@dataclass(slots=True)
class Rating:
    """A source's records on one attribute, in the form that weighing uses."""

    odds: float
    """The log odds that it is right."""
    weight: float
    usual_stated: float
    unsure: tuple[float, float]
    has_record: bool
    bias: dict[str, list[float]]
    bonus: float
    cluster: str
    closeness: float
    votes: float
    alone: tuple[float, float, float] | None
    """For a topic's only vote: `lift`, `wrong_values` and `correlation`, if nothing else counts."""
    since: int
    earlier: "Rating | None"
    """The rating of its votes from before the seq `since`."""

    def shift(self, confidence: float) -> float:
        """Stated confidence moves a weight only as far as it differs from the source's average."""
        return priors.STATED_SLOPE * (stated_odds(confidence) - self.usual_stated)

    def share_when_unsure(self, confidence: float) -> float:
        """The part of a vote that counts: a source that doubts itself is taken at its word.

        That changes as its record shows how often it is right when it says so.
        """
        votes, right = self.unsure
        chance = (right + priors.UNSURE_VOTES * confidence) / (votes + priors.UNSURE_VOTES)
        earned = stated_odds(chance) + math.log(priors.WRONG_VALUES)
        usual = self.odds + self.shift(confidence) + math.log(priors.WRONG_VALUES)
        return min(max(earned / max(usual, priors.MIN_WEIGHT), _MIN_UNSURE_SHARE), 1.0)

    def discount(self, repeats: float) -> float:
        """What each vote counts for, when its cluster gives one value `repeats` times."""
        return 1 / (1 + max(repeats - 1, 0.0) * self.closeness)


def rate(source: str, record: Record, profile: Record | None, attribute: Record) -> Rating:
    """`record`, `profile` and `attribute` are the three kinds of record in `records.py`."""
    chance = reliability(record, profile)
    odds = math.log(chance / (1 - chance))
    wrong_values = attribute.get("ways", priors.WRONG_VALUES)
    has_record = record["says"] >= priors.MIN_RECORD_VOTES
    alone: tuple[float, float, float] | None = None
    if not has_record:
        lift = math.log(priors.WRONG_VALUES / wrong_values)
        alone = (lift, priors.WRONG_VALUES, priors.NEW_SOURCE_ERROR_CORRELATION)
    elif "values" not in attribute and "correction" not in attribute:
        alone = (0.0, wrong_values, attribute.get("correlation", priors.ERROR_CORRELATION))
    profile = profile or EMPTY
    has_bias = "bias" in profile and "values" in attribute
    earlier, bonus = record.get("earlier"), profile.get("bonus", 0.0)
    if "correction" in attribute and profile.get("says"):
        correction = attribute["correction"]
        bonus += correction["per_odds"] * (odds - correction["mean_odds"])
    return Rating(
        odds,
        odds + math.log(wrong_values),
        (record["odds"] + priors.STATED_ODDS) / (record["stated"] + priors.STATED_VOTES),
        record.get("unsure", (0.0, 0.0)),
        has_record,
        dict(zip(attribute["values"], profile["bias"], strict=False)) if has_bias else {},
        bonus,
        record.get("bloc", source),
        record.get("closeness", 0.0),
        (profile or record)["says"],
        None if earlier or "muted" in record else alone,
        record["since"] if earlier else 0,
        rate(source, earlier, profile.get("earlier"), attribute) if earlier else None,
    )


def reliability(record: Record, profile: Record | None = None) -> float:
    right, votes = estimate(record, profile)
    return min(max(right / votes, priors.MIN_RELIABILITY), priors.MAX_RELIABILITY)


def estimate(record: Record, profile: Record | None) -> tuple[float, float]:
    """Right votes and all votes, including those of the prior."""
    assumed = priors.RIGHT_VOTES
    if "earlier" in record:
        assumed = priors.VOTES * reliability(record["earlier"])
    if profile is None:
        return record["right"] + assumed, record["says"] + priors.VOTES
    elsewhere = max(record["says"] - profile["says"], 0.0)
    right = min(max(record["right"] - profile["right"], 0.0), elsewhere)
    carried = priors.VOTES + min(elsewhere, priors.MAX_CARRIED_VOTES)
    expected = (right + assumed) / (elsewhere + priors.VOTES)
    return profile["right"] + carried * expected, profile["says"] + carried


@lru_cache(maxsize=256)
def stated_odds(confidence: float) -> float:
    confidence = min(max(confidence, priors.MIN_STATED), priors.MAX_STATED)
    return math.log(confidence / (1 - confidence))
