"""Counts a topic's votes: the voices behind each finding, and each vote's share of weight."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from blackboard.model.topics.voices import Alias, are_independent, voices_of
from blackboard.model.topics.votes import Provenance, Vote
from controller.corroboration.core.policies import Rules
from controller.corroboration.core.weights import WeightedVote

MIN_VOICE_DECAY = 0.25
"""After two half-lives, a vote still has some weight but is no longer a voice."""


@dataclass(slots=True)
class FindingCount:
    ref: int
    voices: int = 0
    voices_against: int = 0
    votes_for: int = 0
    votes_against: int = 0
    has_required_sources: bool = False


class VoteCounts(NamedTuple):
    by_finding: dict[str, FindingCount]
    weighted: list[WeightedVote]
    """In the order of the votes."""
    newest: int
    """The time of the newest vote, under a `half_life`."""


def decay(vote: Vote, newest: int, half_life: float | None) -> float:
    """The share of its weight that is left. Age counts from the newest vote, not from a clock."""
    if half_life is None or vote.observed >= newest:
        return 1.0
    return float(0.5 ** ((newest - vote.observed) / 1e6 / half_life))


def count_votes(
    votes: Sequence[tuple[str, Vote]], rules: Rules, alias: Alias, by_verdict: Collection[str] = ()
) -> VoteCounts:
    """Counts votes, each given with the key of its finding. `by_verdict` is the record's."""
    policy = rules.policy
    sides: dict[tuple[str, bool], list[Vote]] = {}
    grouped = []
    for key, vote in votes:
        sides.setdefault((key, vote.refutes), []).append(vote)
        if vote.group and not vote.refutes:
            grouped.append(vote)

    newest, factors = 0, {}
    if policy.half_life is not None:
        newest = max((vote.observed for key, vote in votes if rules.allows(key)), default=0)
        factors = {vote.seq: decay(vote, newest, policy.half_life) for _, vote in votes}

    counts: dict[str, FindingCount] = {}
    shared_by: dict[int, int] = {}  # How many votes share each one's weight; 0 for an echo.
    for (key, refutes), side in sides.items():
        recent = [v for v in side if factors[v.seq] >= MIN_VOICE_DECAY] if factors else side
        voices = len(recent)
        if len(side) > 1 and not are_independent(side, alias):
            voices = len(voices_of(recent, alias))
            # `Weights` discounts detected copies itself, so shares follow declared voices only.
            for members, echoes in voices_of(side):
                shared_by.update({vote.seq: len(members) for vote in members})
                shared_by.update({vote.seq: 0 for vote in echoes})
        count = counts.get(key) or counts.setdefault(key, FindingCount(side[0].seq))
        if refutes:
            count.voices_against, count.votes_against = voices, len(side)
        else:
            count.voices, count.votes_for = voices, len(side)
            if policy.requires:
                sources = {
                    v.source
                    for v in recent
                    if v.provenance is not Provenance.REPEATED and v.key not in by_verdict
                }
                count.has_required_sources = sources.issuperset(policy.requires)

    if grouped and not policy.many:
        _share_within_groups(grouped, shared_by)
    for seq, among in shared_by.items():
        factors[seq] = factors.get(seq, 1.0) / among if among else 0.0
    weighted = [
        WeightedVote(v.source, key, v.confidence, factors.get(v.seq, 1.0), v.refutes, v.seq)
        for key, v in votes
        if rules.choices is None or key in rules.choices
    ]
    return VoteCounts(counts, weighted, newest)


def _share_within_groups(votes: Iterable[Vote], shared_by: dict[int, int]) -> None:
    """A group has one source's weight on a topic, also when its members disagree."""
    members = [vote for vote in votes if shared_by.get(vote.seq, 1)]
    sizes = Counter(vote.group for vote in members)
    for vote in members:
        shared_by[vote.seq] = max(shared_by.get(vote.seq, 1), sizes[vote.group])
