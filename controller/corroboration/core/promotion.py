"""The rules of promotion: from counts and confidences to statuses and events."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from blackboard.model.findings import Policy
from blackboard.model.topics.versions import (
    CANDIDATE,
    CONTESTED,
    OUTRANKED,
    PROMOTED,
    REJECTED,
    FindingState,
    TopicVersion,
    quorum_sort_key,
    sort_key,
)
from controller.corroboration.core.policies import Rules
from controller.corroboration.core.voices import FindingCount

_HYSTERESIS = 0.1
"""How far a promoted finding may fall below the threshold, so that it does not flap."""
_ROUNDING = 1e-12


def is_promotable(count: FindingCount, confidence: float, policy: Policy, promoted: bool) -> bool:
    return (
        confidence >= (demotion_threshold(policy) if promoted else policy.threshold)
        and has_support(count, policy)
        and not policy.awaits_audits
    )


def has_support(count: FindingCount, policy: Policy) -> bool:
    return count.voices >= policy.min_voices and (count.has_required_sources or not policy.requires)


def demotion_threshold(policy: Policy) -> float:
    if policy.precision is not None:
        return policy.threshold  # The audits certify nothing under it.
    return max(policy.threshold - _HYSTERESIS, policy.threshold / 2)


def is_refuted(count: FindingCount, confidence: float) -> bool:
    return not count.votes_for or (count.voices_against > count.voices and confidence < 0.5)


def is_contested(rows: Sequence[FindingState], policy: Policy) -> bool:
    has_candidate = False
    for row in rows:
        if row.status == CANDIDATE:
            if row.voices_against or (has_candidate and not policy.many):
                return True
            has_candidate = True
    return False


def tally_topic(
    counts: Mapping[str, FindingCount],
    confidences: Mapping[str, float],
    rules: Rules,
    promoted: Collection[str] = (),
    ruled: Collection[str] = (),
    excluded: Collection[str] = (),
    *,
    waiting: bool = False,
) -> list[FindingState]:
    """Returns a topic's findings, best first. Nothing else gives a finding its status.

    `promoted` has the keys that were promoted before, `ruled` those with an active ruling, and
    `excluded` those ruled out. While the topic is `waiting` for its quorum, only a ruling promotes.
    """
    policy = rules.policy
    rows, winners = [], []
    for key, count in counts.items():
        confidence = confidences.get(key, 0.0)
        if key in ruled:
            status, confidence = PROMOTED, 1.0
        elif key in excluded:
            status, confidence = REJECTED, 0.0
        elif (ruled and not policy.many) or not rules.allows(key) or is_refuted(count, confidence):
            status = REJECTED
        elif not waiting and is_promotable(count, confidence, policy, key in promoted):
            status = PROMOTED
        else:
            status = CANDIDATE if count.voices else OUTRANKED
        row = tuple.__new__(FindingState, (
            key, count.ref, confidence, status,
            count.voices, count.voices_against, count.votes_for, count.votes_against,
        ))  # fmt: skip
        rows.append(row)
        if status == PROMOTED:
            winners.append(row)
    if len(rows) > 1:
        if winners and not policy.many:
            rows = _with_one_winner(rows, winners, promoted, policy)
        rows.sort(key=sort_key if policy.quorum is None else quorum_sort_key)
    return rows


def _with_one_winner(
    rows: Sequence[FindingState],
    winners: Sequence[FindingState],
    promoted: Collection[str],
    policy: Policy,
) -> list[FindingState]:
    """Under a low threshold several can qualify. The promoted one stays until clearly passed."""

    def lead(row: FindingState) -> float:
        return row.confidence + (_HYSTERESIS if row.key in promoted and not policy.precision else 0)

    if policy.quorum is None:
        best = max(winners, key=lambda row: (lead(row), -row.ref))
    else:
        best = min(winners, key=lambda row: quorum_sort_key(row._replace(confidence=lead(row))))
    to_beat = lead(best) + _ROUNDING
    if any(row.status <= CANDIDATE and row.confidence > to_beat for row in rows):
        return [row.with_status(CANDIDATE) if row.status == PROMOTED else row for row in rows]
    return [r if r is best or r.status > CANDIDATE else r.with_status(OUTRANKED) for r in rows]


def has_no_events(old: TopicVersion, new: TopicVersion) -> bool:
    """A quick test, for a topic that promotes one finding at most and has no record."""
    if old.flags != new.flags or new.flags & ~CONTESTED:
        return False
    return _winner(old.rows) == _winner(new.rows)


def _winner(rows: Sequence[FindingState]) -> str | None:
    return rows[0].key if rows and rows[0].status == PROMOTED else None


def events_between(old: TopicVersion, new: TopicVersion) -> Iterator[tuple[str, str, FindingState]]:
    """Event types, each with its finding's id and row.

    Demotions come first, so that a reader never holds two rivals.
    """
    before, after = old.promoted(), new.promoted()
    if old.record.ids or new.record.ids:
        before, after = _by_id(old, before), _by_id(new, after)
    if before.keys() != after.keys():
        rows = _by_id(new, {row.key: row for row in new.rows})
        for id, row in before.items():
            if id not in after:
                yield (
                    "finding.demoted",
                    id,
                    rows.get(id) or FindingState(id, row.ref, 0.0, REJECTED),
                )
        yield from (("finding.promoted", id, row) for id, row in after.items() if id not in before)
    if new.challenges and not old.challenges:
        yield "ruling.challenged", new.record.id_of(new.rows[0].key), new.rows[0]
    if (new.flags ^ old.flags) & CONTESTED:
        record, leader = (new.record, new.rows[0]) if new.rows else (old.record, old.rows[0])
        type = "conflict.opened" if new.contested else "conflict.resolved"
        yield type, record.id_of(leader.key), leader


def _by_id(version: TopicVersion, rows: dict[str, FindingState]) -> dict[str, FindingState]:
    return {version.record.id_of(key): row for key, row in rows.items()}
