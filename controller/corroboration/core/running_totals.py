"""Updates the counts of a large topic one vote at a time, without reading its other votes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from blackboard.model.topics.voices import Alias, links_of
from blackboard.model.topics.votes import Provenance, Vote
from controller.corroboration.core.policies import Rules
from controller.corroboration.core.voices import MIN_VOICE_DECAY, FindingCount, decay
from controller.corroboration.core.weights import TopicScores, WeightedVote, Weights

K = TypeVar("K")


class VoiceIndex:
    """Counts the links on each side of each finding, to tell whether a vote is a new voice.

    It misses a vote that joins two voices. So no status changes on its result alone, and a full
    count corrects the totals each time that an eighth of the votes have changed.
    """

    __slots__ = ("_alias", "_links", "_supporters", "revision")

    def __init__(self, weights: Weights) -> None:
        self._alias: Alias = weights.voice
        self._links: Counter[tuple[str, bool, str]] = Counter()
        self._supporters: Counter[tuple[str, str]] = Counter()
        self.revision = weights.voices_revision

    def update(self, key: str, vote: Vote, sign: int) -> bool:
        """Adds a vote (`sign` 1) or removes it (-1). True if it is a voice of its own."""
        if vote.provenance is Provenance.REPEATED:
            return False
        is_voice = True
        for link in set(links_of(vote, self._alias)):
            is_voice &= _add(self._links, (key, vote.refutes, link), sign)
        if not vote.refutes:
            _add(self._supporters, (key, vote.source), sign)
        return is_voice

    def has_support(self, key: str, sources: Iterable[str]) -> bool:
        return all((key, source) in self._supporters for source in sources)


def _add(counter: Counter[K], key: K, amount: int) -> bool:
    """True if the count was or has become zero."""
    before = counter[key]
    counter[key] = before + amount
    if not before + amount:
        del counter[key]
    return min(before, before + amount) == 0


@dataclass(slots=True)
class RunningTotals:
    """`scores` and `newest` are stored with the topic. The index is built when it is needed."""

    scores: TopicScores
    newest: int
    index: VoiceIndex | None = None

    def is_outdated_by(self, changes: Sequence[tuple[Vote, int]], half_life: float) -> bool:
        """Whether the newest time moves so far that every vote must decay again."""
        if added := [vote.observed for vote, sign in changes if sign > 0]:
            return max(added) - self.newest > half_life * 1e6 / 8
        return any(vote.observed >= self.newest for vote, _ in changes)

    def update(
        self, key: str, count: FindingCount, vote: Vote, sign: int, rules: Rules, weights: Weights
    ) -> bool:
        """Adds or removes a vote, here and in `count`. False if a full count is needed."""
        assert self.index is not None
        is_echo = vote.provenance is Provenance.REPEATED
        # Echoes count as a voice only while the finding has no other.
        is_exact = not is_echo or bool(count.voices and count.votes_for + sign)
        factor = decay(vote, self.newest, rules.policy.half_life)
        is_faded = factor < MIN_VOICE_DECAY
        is_voice = not is_faded and self.index.update(key, vote, sign)
        if vote.refutes:
            count.votes_against += sign
            voices = max(count.voices_against + sign * is_voice, 0)
            count.voices_against = min(voices, count.votes_against)
        else:
            count.votes_for += sign
            count.voices = min(max(count.voices + sign * is_voice, 0), count.votes_for)
        if rules.allows(key):
            factor = factor if is_voice or (is_faded and not vote.links) else 0.0
            weighted = WeightedVote(
                vote.source, key, vote.confidence, factor, vote.refutes, vote.seq
            )
            weights.update(self.scores, weighted, sign)
        return is_exact
