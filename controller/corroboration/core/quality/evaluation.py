"""Scores a board's answers against right values, beside a majority vote and each source alone."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.97, 0.99)


class Outcome(NamedTuple):
    """One topic whose right value is known. Values are the keys of their findings."""

    right: str
    best: str | None = None
    """The board's best value. None if it has none, which counts as wrong."""
    confidence: float | None = None
    """That of the best value. None if no threshold would promote it, as with too few voices."""
    is_promoted: bool = False
    votes: Mapping[str, str] = {}
    """The value that each source supports."""


class ThresholdScore(NamedTuple):
    threshold: float
    promoted: float
    promotions_right: float | None


class SourceScore(NamedTuple):
    source: str
    answered: int
    right: float
    """The share of its answers."""


@dataclass(frozen=True, slots=True)
class Evaluation:
    """Shares are from 0 to 1, and of all the topics unless they say otherwise."""

    topics: int
    right: float
    promoted: float
    promotions_right: float | None
    """The share of the promotions. None if there are none."""
    majority: float
    """A tie counts as a fair draw among its values."""
    best_source: float
    """What the best source gets right alone. A topic that it did not answer counts as wrong."""
    by_threshold: list[ThresholdScore]
    by_source: list[SourceScore]
    """The source with the most right answers first."""


def evaluate(outcomes: Sequence[Outcome], thresholds: Sequence[float] = THRESHOLDS) -> Evaluation:
    if not outcomes:
        raise ValueError("there are no topics to evaluate")
    topics = len(outcomes)
    answered = Counter(source for topic in outcomes for source in topic.votes)
    right = Counter(s for t in outcomes for s, value in t.votes.items() if value == t.right)
    promoted = [topic for topic in outcomes if topic.is_promoted]
    by_threshold = []
    for threshold in thresholds:
        above = [t for t in outcomes if t.confidence is not None and t.confidence >= threshold]
        by_threshold.append(ThresholdScore(threshold, len(above) / topics, _share_right(above)))
    return Evaluation(
        topics=topics,
        right=_share_right(outcomes) or 0.0,
        promoted=len(promoted) / topics,
        promotions_right=_share_right(promoted),
        majority=sum(map(_majority_credit, outcomes)) / topics,
        best_source=max(right.values(), default=0) / topics,
        by_threshold=by_threshold,
        by_source=[
            SourceScore(source, answered[source], right[source] / answered[source])
            for source in sorted(answered, key=lambda source: (-right[source], source))
        ],
    )


def _share_right(outcomes: Sequence[Outcome]) -> float | None:
    return sum(t.best == t.right for t in outcomes) / len(outcomes) if outcomes else None


def _majority_credit(topic: Outcome) -> float:
    votes = Counter(topic.votes.values())
    most = max(votes.values(), default=0)
    leaders = [value for value, count in votes.items() if count == most]
    return 1 / len(leaders) if topic.right in leaders else 0.0
