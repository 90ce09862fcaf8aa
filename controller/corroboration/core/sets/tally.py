"""Tallies a topic that has lists: each item on its own, by who listed it and who left it out."""

import math
from collections.abc import Mapping, Sequence

from blackboard.model.findings import Policy
from blackboard.model.topics.items import record_seq
from blackboard.model.topics.placing import place_all
from blackboard.model.topics.record import TopicRecord
from blackboard.model.topics.versions import CANDIDATE, FindingState
from blackboard.model.topics.voices import Alias, are_independent, voices_of
from blackboard.model.topics.votes import CurrentVotes, Provenance, Vote
from controller.corroboration.core.sets.fit import SetSample, SourceList
from controller.corroboration.core.sets.rates import Rates
from controller.corroboration.core.voices import MIN_VOICE_DECAY, FindingCount, decay

_FULL_CONFIDENCE = 0.8
"""A source that states less than this has its weight scaled down in proportion."""
_DIGITS = 4


def weigh_items(
    votes: CurrentVotes, record: TopicRecord, policy: Policy, rates: Rates, alias: Alias
) -> tuple[dict[str, FindingCount], dict[str, float]]:
    """Each finding's count and confidence. Neither depends on the order of the votes.

    A single value among the lists speaks for or against that item, and says nothing of the rest.
    """
    lists = _lists(votes)
    newest = max((vote.observed for vote in votes), default=0)
    faded = {vote.seq: decay(vote, newest, policy.half_life) for vote in votes}
    list_shares = _shares(lists, alias)
    listing, omitting = {}, {}
    for vote in votes:
        stated = 1.0 if vote.confidence is None else min(1.0, vote.confidence / _FULL_CONFIDENCE)
        own, strength = rates.of(vote.source), stated * faded[vote.seq]
        listing[vote.seq] = own.listing * strength
        if vote.items is not None:
            omitting[vote.source] = own.omitting * strength * list_shares[vote.seq]
    unlisted = math.fsum([math.log(rates.base_rate / (1 - rates.base_rate)), *omitting.values()])

    sides: dict[tuple[str, bool], list[Vote]] = {}
    for key, vote in place_all(votes, record):
        sides.setdefault((key, vote.refutes), []).append(vote)
    counts: dict[str, FindingCount] = {}
    terms: dict[str, list[float]] = {}
    for (key, refutes), side in sides.items():
        count, own_terms = (
            counts.setdefault(key, FindingCount(side[0].seq)),
            terms.setdefault(key, []),
        )
        shares, recent = _shares(side, alias), []
        for vote in side:
            seq = record_seq(vote.seq)
            # A voice whose members disagree on the item is only partly behind it.
            weight = listing[seq] * min(shares[vote.seq], list_shares.get(seq) or 1.0)
            own_terms += -weight if refutes else weight, -omitting.get(vote.source, 0.0)
            if faded[seq] >= MIN_VOICE_DECAY:
                recent.append(vote)
        voices = len(recent if are_independent(recent, alias) else voices_of(recent, alias))
        if refutes:
            count.voices_against, count.votes_against = voices, len(side)
        else:
            count.voices, count.votes_for = voices, len(side)
            first_hand = {v.source for v in recent if v.provenance is not Provenance.REPEATED}
            count.has_required_sources = first_hand.issuperset(policy.requires)
    return counts, {key: _chance(unlisted + math.fsum(own)) for key, own in terms.items()}


def count_challenges(votes: CurrentVotes, record: TopicRecord, ruled: Mapping[str, int]) -> int:
    """How many lists left out an item after a ruling had promoted it."""
    listed = {(key, vote.source) for key, vote in place_all(votes, record) if not vote.refutes}
    return sum(
        any(
            (vote.since or vote.seq) > seq and (key, vote.source) not in listed
            for key, seq in ruled.items()
        )
        for vote in _lists(votes)
    )


def has_disputed_item(rows: Sequence[FindingState], record: TopicRecord, policy: Policy) -> bool:
    """Whether an item is refuted, or has its voices and is held back by those who left it out."""
    return any(
        row.voices_against
        or (
            max(policy.min_voices, 2) <= row.voices
            and row.votes_for < record.lists
            and row.confidence < policy.threshold
        )
        for row in rows
        if row.status == CANDIDATE
    )


def sample_of(votes: CurrentVotes, record: TopicRecord, ruled: Mapping[str, int]) -> SetSample:
    """What a fit learns from. It leaves out echoes."""
    lists = _lists(votes)
    found: dict[int, list[str]] = {vote.seq: [] for vote in lists}
    for key, vote in place_all(lists, record):
        found[record_seq(vote.seq)].append(key)
    shares = _shares(lists, str)
    own = [SourceList(v.source, shares[v.seq], found[v.seq]) for v in lists if not v.shown]
    return SetSample(own, set(ruled))


def _lists(votes: CurrentVotes) -> list[Vote]:
    return [vote for vote in votes if vote.items is not None]


def _shares(votes: Sequence[Vote], alias: Alias) -> dict[int, float]:
    """By seq, each vote's share of its voice. An echo has none."""
    if are_independent(votes, alias):
        return {vote.seq: 1.0 for vote in votes}
    shares = {}
    for members, echoes in voices_of(votes, alias):
        shares.update({vote.seq: 1 / len(members) for vote in members})
        shares.update({vote.seq: 0.0 for vote in echoes})
    return shares


def _chance(log_odds: float) -> float:
    return min(round((1 + math.tanh(log_odds / 2)) / 2, _DIGITS), 1 - 10**-_DIGITS)
