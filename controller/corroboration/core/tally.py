"""Tallies a topic: from all its votes, or for a large one from its last version and the changes."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from blackboard.model.observations import ABSTENTION_KEY
from blackboard.model.topics.items import record_seq
from blackboard.model.topics.placing import place, place_all
from blackboard.model.topics.premises import counted
from blackboard.model.topics.record import NO_RECORD, TopicRecord
from blackboard.model.topics.versions import (
    PROMOTED,
    FindingState,
    TopicVersion,
    quorum_sort_key,
    sort_key,
)
from blackboard.model.topics.votes import CurrentVotes, Provenance, Vote
from controller.corroboration.core.policies import Rules
from controller.corroboration.core.promotion import tally_topic
from controller.corroboration.core.running_totals import RunningTotals, VoiceIndex
from controller.corroboration.core.sets import tally as sets
from controller.corroboration.core.sets.rates import Rates
from controller.corroboration.core.suspended import with_suspended
from controller.corroboration.core.voices import (
    MIN_VOICE_DECAY,
    FindingCount,
    VoteCounts,
    count_votes,
    decay,
)
from controller.corroboration.core.weights import MAX_ONLINE_VOTES, WeightedVote, Weights

_MIN_CONFIDENCE_CHANGE = 0.002
"""A smaller change, in a finding whose votes are the same, is not stored."""
_MAX_EXACT_ROWS = 8


class TallyInput(NamedTuple):
    attribute: str
    rules: Rules
    votes: CurrentVotes
    record: TopicRecord
    ruled: Mapping[str, int]
    """The seq of each active ruling, by its finding's key."""
    promoted: Collection[str]
    """The findings that were promoted, which may fall a little below the threshold."""
    refs: Mapping[str, int]
    """The record that a finding shows, if not its oldest."""
    rates: Rates
    excluded: Collection[str] = ()
    """The findings that a ruling has ruled out."""


class Tally(NamedTuple):
    rows: list[FindingState]
    challenges: int
    """How many votes go against a ruling."""
    weighted: list[WeightedVote] | None
    """For a small topic. A large one has `totals`."""
    totals: RunningTotals | None


def count(votes: CurrentVotes, record: TopicRecord, rules: Rules, weights: Weights) -> VoteCounts:
    votes = counted(votes, record)
    placed = [(v.key, v) for v in votes] if record is NO_RECORD else place_all(votes, record)
    if not (muted := weights.muted):
        return count_votes(placed, rules, weights.voice, record.by_verdict)
    heard = [(key, vote) for key, vote in placed if vote.source not in muted]
    counts = count_votes(heard, rules, weights.voice, record.by_verdict)
    _count_muted(counts.by_finding, placed, muted)
    return counts


def _count_muted(
    counts: dict[str, FindingCount], placed: Sequence[tuple[str, Vote]], muted: Collection[str]
) -> None:
    """A muted source's vote is among a finding's observations, with no voice and no weight."""
    for key, vote in placed:
        if vote.source in muted:
            _count_observation(counts.setdefault(key, FindingCount(vote.seq)), vote, 1)


def _count_observation(finding: FindingCount, vote: Vote, sign: int) -> None:
    if vote.refutes:
        finding.votes_against += sign
    else:
        finding.votes_for += sign


def tally_all(topic: TallyInput, weights: Weights) -> Tally:
    attribute, rules, votes, record, ruled, promoted, *_ = topic
    if record.fallen:
        rest = topic._replace(votes=counted(votes, record), record=record._replace(fallen=()))
        result = tally_all(rest, weights)
        rows = with_suspended(result.rows, votes, record, topic.refs)
        return result._replace(rows=rows, totals=None)
    if record.lists:
        return _tally_set(topic, weights)
    counts, weighted, newest = count(votes, record, rules, weights)
    excluded = topic.excluded
    allowed = [vote for vote in weighted if vote.value not in excluded] if excluded else weighted
    if len(votes) > MAX_ONLINE_VOTES:
        totals = RunningTotals(weights.score(attribute, allowed, many=votes.many), newest)
        confidences = weights.probabilities(totals.scores)
    else:
        totals, confidences = None, weights.weigh(attribute, allowed, many=votes.many)
    _set_refs(counts, topic)
    rows = tally_topic(
        counts, confidences, rules, promoted, ruled, excluded, waiting=record.waiting
    )
    heard = votes.without(weights.muted) if ruled else ()
    challenges = sum(_is_challenge(*place(v, record), topic) for v in heard)
    return Tally(rows, challenges, None if totals else weighted, totals)


def tally_independent(
    attribute: str,
    rules: Rules,
    last: TopicVersion,
    weighted: list[WeightedVote],
    weights: Weights,
    new: WeightedVote | None = None,
) -> Tally:
    """`tally_all` for a small topic whose votes all support a value, each as a voice of its own.

    The counts then follow from the `last` version, and from the `new` vote among the `weighted`.
    """
    counts, promoted = {}, []
    for key, ref, _, status, _, _, votes, _ in last.rows:
        counts[key] = FindingCount(ref, votes, 0, votes)
        if status == PROMOTED:
            promoted.append(key)
    if new is not None:
        count = counts.get(new.value) or counts.setdefault(new.value, FindingCount(new.seq))
        count.voices = count.votes_for = count.votes_for + 1
    rows = tally_topic(counts, weights.weigh(attribute, weighted), rules, promoted)
    return Tally(rows, 0, weighted, None)


def _tally_set(topic: TallyInput, weights: Weights) -> Tally:
    """An item must keep its threshold, so that the order of the lists makes no difference."""
    votes, record, ruled, rules = topic.votes, topic.record, topic.ruled, topic.rules.for_sets
    votes = votes.without(weights.muted)
    counts, confidences = sets.weigh_items(votes, record, rules.policy, topic.rates, weights.voice)
    if votes is not topic.votes:
        _count_muted(counts, place_all(topic.votes, record), weights.muted)
    _set_refs(counts, topic)
    rows = tally_topic(
        counts, confidences, rules, (), ruled, topic.excluded, waiting=record.waiting
    )
    challenges = 0
    if ruled:
        challenges = sum(_is_challenge(*place(v, record), topic) for v in votes if v.refutes)
        challenges += sets.count_challenges(votes, record, ruled)
    return Tally(rows, challenges, [], None)


def _set_refs(counts: dict[str, FindingCount], topic: TallyInput) -> None:
    """Also adds the findings that have only a ruling."""
    for key, seq in topic.ruled.items():
        finding = counts.setdefault(key, FindingCount(seq))
        finding.ref = min(seq, finding.ref)
    refs = topic.refs
    for key, finding in counts.items():
        finding.ref = refs.get(key, finding.ref)


def tally_changes(
    topic: TallyInput,
    last: TopicVersion,
    totals: RunningTotals,
    changes: Sequence[tuple[Vote, int]],
    weights: Weights,
) -> Tally:
    """`changes` has each vote that was added (1) or removed (-1) since `last`."""
    if len(changes) > 2:
        signs = Counter(vote.seq for vote, _ in changes)
        changes = [change for change in changes if signs[change[0].seq] == 1]
    if _needs_all_votes(topic, last, totals, changes):
        return tally_all(topic, weights)
    if totals.index is None or totals.index.revision != weights.voices_revision:
        totals.index = _index_before(changes, topic, last.record, totals.newest, weights)
    result = _update_totals(topic, last, totals, changes, weights) or tally_all(topic, weights)
    if result.totals is not None and topic.rules.policy.half_life is None:
        # A recount corrects the sums. The index is exact, and costs more to build.
        result.totals.index = totals.index
    return result


def _update_totals(
    topic: TallyInput,
    last: TopicVersion,
    totals: RunningTotals,
    changes: Sequence[tuple[Vote, int]],
    weights: Weights,
) -> Tally | None:
    """None if the result would not be exact enough."""
    assert totals.index is not None
    _, rules, _, record, ruled, promoted, refs, *_ = topic
    old = {row.key: row for row in last.rows}
    counts = {
        key: FindingCount(r.ref, r.voices, r.voices_against, r.votes_for, r.votes_against)
        for key, r in old.items()
    }
    challenges, is_exact = last.challenges, not weights.is_stale(totals.scores)
    for changed, sign in changes:
        key, vote = place(changed, record if sign > 0 else last.record)
        if key != ABSTENTION_KEY:
            finding = counts.setdefault(key, FindingCount(vote.seq))
            if weights.is_muted(vote.source):
                _count_observation(finding, vote, sign)
                continue
            is_exact &= totals.update(key, finding, vote, sign, rules, weights)
            challenges += sign * _is_challenge(key, vote, topic)
    if not is_exact:
        return None
    counts = {k: c for k, c in counts.items() if c.votes_for or c.votes_against or k in ruled}
    for key, finding in counts.items():
        finding.ref = refs.get(key, finding.ref)
        if required := rules.policy.requires:
            finding.has_required_sources = totals.index.has_support(key, required)
    confidences = weights.probabilities(totals.scores)
    rows = tally_topic(counts, confidences, rules, promoted, ruled, waiting=record.waiting)
    for row in rows:
        # The index can be wrong only where votes share voices.
        if (row.status == PROMOTED) != (row.key in promoted) and row.voices != row.votes_for:
            return None
    if len(rows) > _MAX_EXACT_ROWS:
        rows = [old[r.key] if is_unchanged(r, old.get(r.key)) else r for r in rows]
        rows.sort(key=quorum_sort_key if record.has_quorum else sort_key)
    return Tally(rows, challenges, None, totals)


def _needs_all_votes(
    topic: TallyInput,
    last: TopicVersion,
    totals: RunningTotals,
    changes: Sequence[tuple[Vote, int]],
) -> bool:
    if len(topic.votes) <= MAX_ONLINE_VOTES or topic.record.lists or topic.record.fallen:
        return True
    if topic.excluded:
        return True
    half_life = topic.rules.policy.half_life
    if half_life is not None and totals.is_outdated_by(changes, half_life):
        return True
    if not topic.record.matched:
        return False
    # In two wordings, one source can both support a finding and rule it out.
    if any(vote.refutes for vote, _ in changes) or any(row.votes_against for row in last.rows):
        sources = {vote.source for vote, _ in changes}
        own = [vote for vote in topic.votes if vote.source in sources]
        return len({vote.refutes for vote in (*own, *(vote for vote, _ in changes))}) > 1
    return False


def _index_before(
    changes: Sequence[tuple[Vote, int]],
    topic: TallyInput,
    record: TopicRecord,
    newest: int,
    weights: Weights,
) -> VoiceIndex:
    index, half_life = VoiceIndex(weights), topic.rules.policy.half_life
    added = {vote.seq for vote, sign in changes if sign > 0}
    removed = [vote for vote, sign in changes if sign < 0]
    for key, vote in place_all([v for v in (*removed, *topic.votes) if v.seq not in added], record):
        if decay(vote, newest, half_life) >= MIN_VOICE_DECAY and not weights.is_muted(vote.source):
            index.update(key, vote, 1)
    return index


def _is_challenge(key: str, vote: Vote, topic: TallyInput) -> bool:
    """Whether the vote came after a ruling and goes against it."""
    ruled = topic.ruled
    if not ruled or vote.provenance is Provenance.REPEATED or key == ABSTENTION_KEY:
        return False
    since = vote.since or record_seq(vote.seq)
    if key in ruled:
        return vote.refutes and since > ruled[key]
    is_rival = not (vote.refutes or topic.votes.many or key in topic.excluded)
    return is_rival and since > max(ruled.values())


def is_unchanged(new: FindingState, old: FindingState | None) -> bool:
    """Whether no reader could tell the two apart."""
    return (
        old is not None
        and abs(new.confidence - old.confidence) < _MIN_CONFIDENCE_CHANGE
        and (new.key, new.ref, new.status) == (old.key, old.ref, old.status)
        and (new.voices, new.voices_against) == (old.voices, old.voices_against)
        and (new.votes_for, new.votes_against) == (old.votes_for, old.votes_against)
    )
