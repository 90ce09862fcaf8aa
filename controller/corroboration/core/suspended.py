"""Suspended votes: those that rest on a finding that is not promoted.

They stay current, so they replace and are replaced like any other. They have no voice or weight.
"""

from collections.abc import Mapping, Sequence

from blackboard.model.topics.placing import place_all, was_shown
from blackboard.model.topics.premises import is_suspended
from blackboard.model.topics.record import TopicRecord
from blackboard.model.topics.versions import OUTRANKED, FindingState, quorum_sort_key, sort_key
from blackboard.model.topics.votes import CurrentVotes, Provenance, Vote


def without_unused(record: TopicRecord, votes: CurrentVotes) -> TopicRecord:
    """Drops the fallen premises that no current vote rests on."""
    used = {premise for vote in votes for premise in vote.given}
    return record._replace(fallen=sorted(used.intersection(record.fallen)) or ())


def with_suspended(
    rows: Sequence[FindingState], votes: CurrentVotes, record: TopicRecord, refs: Mapping[str, int]
) -> list[FindingState]:
    """Adds the suspended votes to rows that were tallied without them, so that readers see them."""
    by_key, fallen = {row.key: row for row in rows}, set(record.fallen)
    for key, vote in place_all([v for v in votes if not fallen.isdisjoint(v.given)], record):
        row = by_key.get(key) or FindingState(key, refs.get(key, vote.seq), 0.0, OUTRANKED)
        by_key[key] = row._replace(
            votes_for=row.votes_for + (not vote.refutes),
            votes_against=row.votes_against + vote.refutes,
        )
    return sorted(by_key.values(), key=quorum_sort_key if record.has_quorum else sort_key)


def own_wordings(vote: Vote, votes: CurrentVotes, record: TopicRecord) -> list[str]:
    """The keys that are no echo for a source that gives its own conclusion new premises.

    It has usually read that conclusion on the board by then. As an echo, the vote would be
    dropped in favour of the earlier one, which might never count again.
    """
    own = votes.in_place_of(vote)
    if own is None or not own.given or set(own.given) == set(vote.given):
        return []
    if not (vote.given or is_suspended(own, record)) or own.refutes != vote.refutes:
        return []
    finding = record.finding_of(own.key)
    if own.provenance is Provenance.REPEATED or was_shown(own, finding, record):
        return []
    id = record.id_of(finding)
    return [
        key for key in (vote.key, *vote.shown) if key == id or record.finding_of(key) == finding
    ]
