"""From counts and confidences to statuses: the rules of promotion."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from blackboard.model.findings import Policy
from blackboard.model.topics.versions import (
    CANDIDATE,
    OUTRANKED,
    PROMOTED,
    REJECTED,
    FindingState,
    rank,
)
from controller.corroboration.policies import Rules

MARGIN = 0.1
"""How far a promoted finding may fall below the threshold, so that it does not flap."""


class Count(NamedTuple):
    """What stands behind a finding."""

    ref: int
    voices: int = 0
    voices_against: int = 0
    says_for: int = 0
    says_against: int = 0


def bar_to_stay(policy: Policy) -> float:
    return max(policy.threshold - MARGIN, policy.threshold / 2)


def is_ruled_out(count: Count | FindingState, confidence: float) -> bool:
    return not count.says_for or (count.voices_against > count.voices and confidence < 0.5)


def ranked(
    counts: Mapping[str, Count],
    confidences: Mapping[str, float],
    rules: Rules,
    *,
    held: Collection[str] = (),
    ruled: Collection[str] = (),
    vouched: Collection[str] = (),
) -> list[FindingState]:
    """The findings, best first.

    `held` are promoted now, `ruled` are ruled right, and `vouched` have every required source.
    """
    policy = rules.policy
    rows: list[FindingState] = []
    worthy = []
    for key, count in counts.items():
        confidence = confidences.get(key, 0.0)
        if key in ruled:
            status, confidence = PROMOTED, 1.0
        elif (
            (ruled and not policy.many) or not rules.allows(key) or is_ruled_out(count, confidence)
        ):
            status = REJECTED
        else:
            status = CANDIDATE if count.voices else OUTRANKED
            if (
                count.voices >= policy.min_voices
                and confidence >= (bar_to_stay(policy) if key in held else policy.threshold)
                and (key in vouched or not policy.requires)
            ):
                worthy.append(len(rows))
        rows.append(FindingState(key, count[0], confidence, status, *count[1:]))
    if worthy and not policy.many:
        worthy = _sole_leader(rows, worthy, held)
        if worthy:
            for index, row in enumerate(rows):
                if row.status < OUTRANKED and index not in worthy:
                    rows[index] = _with_status(row, OUTRANKED)
    for index in worthy:
        rows[index] = _with_status(rows[index], PROMOTED)
    rows.sort(key=rank)
    return rows


def _with_status(row: FindingState, status: int) -> FindingState:
    return FindingState(row[0], row[1], row[2], status, *row[4:])


def _sole_leader(
    rows: Sequence[FindingState], worthy: Sequence[int], held: Collection[str]
) -> list[int]:
    if len(worthy) == 1 and rows[worthy[0]].confidence > 0.5:
        return list(worthy)

    # Under a low threshold several can qualify. The holder stays until one is clearly ahead.
    def lead(index: int) -> float:
        return rows[index].confidence + (MARGIN if rows[index].key in held else 0)

    best = max(worthy, key=lambda index: (lead(index), -rows[index].ref))
    ahead = any(row.status == CANDIDATE and row.confidence > lead(best) for row in rows)
    return [] if ahead else [best]


def is_contested(rows: Sequence[FindingState], policy: Policy) -> bool:
    """Whether sources disagree, with nothing to settle it."""
    candidates = [row for row in rows if row.status == CANDIDATE]
    return (len(candidates) > 1 and not policy.many) or any(
        row.voices_against for row in candidates
    )
