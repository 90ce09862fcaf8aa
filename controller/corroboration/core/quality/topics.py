"""Compares a topic with its known right value."""

from typing import Any, NamedTuple

from blackboard.model.observations import ABSTENTION_KEY
from blackboard.model.topics.choices import choices_of
from blackboard.model.topics.versions import CANDIDATE, PROMOTED
from blackboard.model.topics.votes import Vote, number_in
from blackboard.model.topics.wordings import Anchors
from blackboard.model.values import value_key
from controller.corroboration.core import tally
from controller.corroboration.core.promotion import has_support, is_refuted
from controller.corroboration.core.quality.certificate import Audit
from controller.corroboration.core.quality.evaluation import Outcome
from controller.corroboration.core.topic import TopicState
from controller.corroboration.core.weights import Label, Weights

_MAX_COMPARED = 32
"""A right value is compared with this many wordings, those of the best findings first."""


class Leader(NamedTuple):
    key: str
    confidence: float


def has_one_value(topic: TopicState) -> bool:
    return not (topic.rules.policy.many or topic.version.is_many)


def finding_for(topic: TopicState, value: Any) -> str:
    """The key of the finding that the value belongs to; its own if no source has given it."""
    key, record, spellings = value_key(value), topic.record, topic.rules.spellings
    ranks = {row.key: rank for rank, row in enumerate(topic.version.rows)}
    for wording in (key, spellings.get(key, key)):
        if (found := topic.overrides.merges.get(wording, record.finding_of(wording))) in ranks:
            return found
    wordings = {v.key: v for v in topic.votes if record.finding_of(v.key) in ranks}
    votes = sorted(wordings.values(), key=lambda vote: ranks[record.finding_of(vote.key)])
    tolerance, given = topic.rules.policy.tolerance, Vote(0, "", key, number=number_in(value))
    for vote in votes[:_MAX_COMPARED]:
        if record.matched and topic.wordings is not None:
            is_same = topic.wordings.joins(given, value, vote, topic.overrides)
        else:
            is_same = isinstance(tolerance, float) and _is_near(given, vote, tolerance, ranks)
        if is_same:
            return record.finding_of(vote.key)
    # A table's cells are text, so "7" there is the 7 that an agent observed.
    others = (record.finding_of(other) for other in choices_of([value]).spellings)
    return next((other for other in others if other in ranks), spellings.get(key, key))


def _is_near(given: Vote, vote: Vote, tolerance: float, findings: dict[str, int]) -> bool:
    if given.number is None or vote.number is None or vote.key not in findings:
        return False
    anchors = Anchors(tolerance)
    return anchors.key_for(vote.key, vote.number) == anchors.key_for(given.key, given.number)


def right_finding(topic: TopicState) -> str | None:
    """The key of the topic's label, or else of its ruling."""
    if (label := topic.overrides.label) is not None:
        return finding_for(topic, label.value)
    return next(iter(topic.overrides.ruled(topic.record, many=False)), None)


def training_label(topic: TopicState) -> Label | None:
    if (label := topic.overrides.label) is None:
        return None
    return Label(finding_for(topic, label.value), is_audit=topic.overrides.is_audit)


def leader(topic: TopicState, weights: Weights) -> Leader | None:
    """What a low enough threshold would promote under these weights, without any ruling."""
    if topic.record.waiting or not has_one_value(topic):
        return None
    counts, weighted, _ = tally.count(topic.votes, topic.record, topic.rules, weights)
    chances = weights.weigh(topic.attribute, weighted)
    candidates = [key for key in chances if not is_refuted(counts[key], chances[key])]
    best = max(candidates, key=chances.__getitem__, default=None)
    if best is None or not has_support(counts[best], topic.rules.policy):
        return None
    return Leader(best, chances[best])


def audit_of(topic: TopicState, weights: Weights) -> Audit | None:
    """None unless the topic was drawn, and has a label or a ruling."""
    if not topic.overrides.is_audit or (right := right_finding(topic)) is None:
        return None
    best = leader(topic, weights)
    return Audit(None, False) if best is None else Audit(best.confidence, best.key == right)


def outcome_of(topic: TopicState, value: Any, weights: Weights) -> Outcome:
    """Scores what the board now shows."""
    right, record = finding_for(topic, value), topic.record
    answers = {v.source: record.finding_of(v.key) for v in topic.votes if not v.refutes}
    votes = {source: key for source, key in answers.items() if key != ABSTENTION_KEY}
    best = next((row for row in topic.version.rows[:1] if row.status <= CANDIDATE), None)
    if best is None:
        return Outcome(right, votes=votes)
    policy, is_promoted = topic.rules.policy, best.status == PROMOTED
    is_supported = best.voices >= policy.min_voices and not record.waiting
    if is_supported and policy.requires:
        count = tally.count(topic.votes, record, topic.rules, weights).by_finding.get(best.key)
        is_supported = count is not None and count.has_required_sources
    confidence = best.confidence if is_promoted or is_supported else None
    return Outcome(right, best.key, confidence, is_promoted, votes)


def is_wrong(topic: TopicState, vote: Vote) -> bool | None:
    """By the label, or else by the best finding. None if there is no single value to go by."""
    if not has_one_value(topic):
        return None
    right = right_finding(topic)
    if right is None:
        rows = [row for row in topic.version.rows[:2] if row.status <= CANDIDATE]
        if not rows or (rows[1:] and abs(rows[0].confidence - rows[1].confidence) < 1e-9):
            return None
        right = rows[0].key
    return topic.record.finding_of(vote.key) != right
