"""Known right values, and how a board measures up to them. Shares are from 0 to 1."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Self

from pydantic import Field, WithJsonSchema

from blackboard.model.record import Frozen

# Described without `prefixItems`, which Schemathesis cannot check a response against.
Interval = Annotated[
    tuple[float, float],
    WithJsonSchema({"type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 2}),
]


class ThresholdScore(Frozen):
    """What a policy's `threshold` would promote."""

    threshold: float
    promoted: float
    promotions_right: float | None


class SourceScore(Frozen):
    """How one source does alone."""

    source: str
    answered: int
    right: float
    """The share of its answers."""


class Evaluation(Frozen):
    """A board, scored against right values. Shares are of all the `topics`, unless they say so."""

    topics: int
    right: float
    """The board's best value is the right one."""
    promoted: float
    promotions_right: float | None
    """The share of the promotions. None if there are none."""
    majority: float
    """What a majority vote gets right. A tie counts as a fair draw among its values."""
    best_source: float
    """What the best source gets right alone. A topic that it did not answer counts as wrong."""
    by_threshold: list[ThresholdScore]
    by_source: list[SourceScore]
    """The source with the most right answers first."""
    unanswered: int = 0
    """How many of the topics have no finding. They count as wrong."""
    labelled: int = 0
    """How many have a ruling, or a label that the board has learned from. They flatter it."""

    @classmethod
    def combined(cls, parts: Sequence["Evaluation"]) -> Self:
        """The evaluation of all the topics of `parts`."""
        topics = sum(part.topics for part in parts)

        def mean(shares: Iterable[float]) -> float:
            return sum(s * part.topics for s, part in zip(shares, parts, strict=True)) / topics

        def promotions(scores: Sequence[ThresholdScore | Evaluation]) -> dict[str, Any]:
            promoted = mean(each.promoted for each in scores)
            right = mean(each.promoted * (each.promotions_right or 0) for each in scores)
            share = min(right / promoted, 1.0) if promoted else None
            return {"promoted": promoted, "promotions_right": share}

        answered, right = Counter[str](), Counter[str]()
        for score in (score for part in parts for score in part.by_source):
            answered[score.source] += score.answered
            right[score.source] += round(score.right * score.answered)
        return cls(
            topics=topics,
            right=mean(part.right for part in parts),
            **promotions(parts),
            majority=mean(part.majority for part in parts),
            best_source=max(right.values(), default=0) / topics,
            by_threshold=[
                ThresholdScore(threshold=scores[0].threshold, **promotions(scores))
                for scores in zip(*(part.by_threshold for part in parts), strict=True)
            ],
            by_source=[
                SourceScore(
                    source=name, answered=answered[name], right=right[name] / answered[name]
                )
                for name in sorted(answered, key=lambda name: (-right[name], name))
            ],
            unanswered=sum(part.unanswered for part in parts),
            labelled=sum(part.labelled for part in parts),
        )


class Quality(Frozen):
    """What the audits of an attribute show."""

    attribute: str
    target: float | None
    """The policy's `precision`."""
    certified: bool
    """The audits show the `target`, with 90% confidence."""
    threshold: float | None
    """The threshold in force. None while a `target` is not certified: nothing is promoted."""
    precision: float | None
    """The share that is right, of the audits at or above the threshold. Without a threshold, of
    those above the strictest that is tested. None if there are none."""
    interval: Interval
    """Where the true `precision` lies, with 90% confidence."""
    audits: int
    """How many drawn topics have a label or a ruling."""
    unlabelled: int
    """How many have none yet. To skip the hard ones breaks the certificate."""
    audits_needed: int
    """How many more the next test of the `target` takes. 0 if it is certified, or there is none."""


class Answer(Frozen):
    """A source's current answer on a topic, beside the board's value and any label."""

    observation: str
    """Its id."""
    subject: str
    attribute: str
    value: Any
    board_value: Any = None
    """The value of the topic's best finding."""
    promoted: bool = False
    """Whether that finding is promoted."""
    label: Any = None
    """The value of the topic's label, or else of its ruling."""
    wrong: bool | None = None
    """Whether it differs from the `label`, or else from the board's value. None if neither tells:
    in a tie, or where a topic can have several values."""


class FindingChange(Frozen):
    """A finding whose status a policy would change."""

    subject: str
    attribute: str
    value: Any
    confidence: float


class PolicyPreview(Frozen):
    """What a policy would do to the topics that there are."""

    topics: int = 0
    """How many it covers."""
    promoted: list[FindingChange] = Field(default_factory=list)
    demoted: list[FindingChange] = Field(default_factory=list)
