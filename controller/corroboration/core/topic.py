"""One topic in the controller's memory. Each change produces its next version."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple
from zlib import crc32

from blackboard.model.topics.commands import TopicCommand
from blackboard.model.topics.versions import (
    CONTESTED,
    EMPTY_VERSION,
    HAS_COMMANDS,
    MANY,
    PROMOTED,
    FindingState,
    TopicVersion,
    depth_after,
    sort_key,
)
from blackboard.model.topics.votes import CurrentVotes, Provenance, Vote
from blackboard.model.topics.wordings import (
    NO_OVERRIDES,
    Anchors,
    Overrides,
    finding_key,
    rulings_of,
)
from controller.corroboration.core.policies import Rules
from controller.corroboration.core.promotion import is_contested, tally_topic
from controller.corroboration.core.running_totals import RunningTotals, VoiceIndex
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

_Result = tuple[list[FindingState], int]
"""The rows, and how many votes challenge a ruling."""


class LogPoint(NamedTuple):
    """The log entry from which a change holds."""

    seq: int
    time: int


class TopicState:
    """It follows from what is stored, so evicting and loading it changes no result."""

    __slots__ = (
        "_weighted", "anchors", "attribute", "overrides", "rules", "totals", "version", "votes",
    )  # fmt: skip

    def __init__(
        self,
        attribute: str,
        rules: Rules,
        version: TopicVersion = EMPTY_VERSION,
        votes: Iterable[Vote] = (),
    ) -> None:
        self.attribute = attribute
        self.version = version
        self.overrides = NO_OVERRIDES
        self.totals: RunningTotals | None = None
        self._weighted: list[WeightedVote] | None = None if version.number else []
        self.rules, policy = rules, rules.policy
        self.votes = CurrentVotes(policy.many, votes)
        self.anchors = Anchors(policy.tolerance) if isinstance(policy.tolerance, float) else None

    def add(self, vote: Vote, at: LogPoint, weights: Weights) -> list[Vote]:
        """Adds a vote. Returns the votes that are superseded, which may be the new one."""
        sample = self._training_sample(weights)
        replaced = self.votes.add(vote)
        if replaced is None:
            return [vote]
        self._apply_change(sample, replaced, vote, at, weights)
        return replaced

    def add_first(self, vote: Vote, time: int, weights: Weights) -> bool:
        """A fast `add` for most observations: a topic's first vote, which causes no event.

        For any other vote it does nothing and returns False.
        """
        seq, key, rules = vote.seq, vote.key, self.rules
        if self.version.number or vote.refutes or not rules.first_vote_is_candidate:
            return False
        self.votes.add(vote)
        self._weighted = weighted = [
            WeightedVote(vote.source, key, vote.confidence, 1.0, False, seq)
        ]
        counts = {key: FindingCount(seq, 1, 0, 1)}
        rows = tally_topic(counts, weights.weigh(self.attribute, weighted), rules)
        self.version = TopicVersion(seq, 1, 0, time, seq, rules.seq, 0, 0, rows)
        return True

    def remove(self, vote: Vote, at: LogPoint, weights: Weights) -> None:
        """Removes the vote of an observation that was retracted or has expired."""
        sample = self._training_sample(weights)
        if removed := self.votes.remove(vote):
            self._apply_change(sample, [removed], None, at, weights)

    def apply_command(self, command: TopicCommand, weights: Weights) -> None:
        sample, ruled = self._training_sample(weights), self.ruled_key()
        if self.overrides is NO_OVERRIDES:
            self.overrides = Overrides()
        self.overrides.apply(command)
        if self.anchors is not None:
            self.anchors.retain({r.key for r in self.version.rows} - self.overrides.merges.keys())
        # Train first, so that a withdrawn ruling no longer counts against those it overruled.
        is_small = len(self.votes) <= MAX_ONLINE_VOTES
        self._weighted = self._count(weights).weighted if is_small else None
        self._train(sample, ruled, weights)
        # The value of a withdrawn ruling must reach the full threshold again.
        result = self._recount(weights, keep_promoted=command.kind != "withdraw")
        self._advance(result, LogPoint(command.seq, command.time), command.seq)

    def change_policy(
        self, rules: Rules, votes: Iterable[Vote], at: LogPoint, weights: Weights
    ) -> None:
        """Starts again under another policy, with the votes that are current under it."""
        tolerance = rules.policy.tolerance
        self.rules = rules
        self.votes = CurrentVotes(rules.policy.many, votes)
        self.anchors = Anchors(tolerance) if isinstance(tolerance, float) else None
        # Under a tolerance a finding's anchor is the number in its `ref`, so all refs are renewed.
        stale = {row.ref for row in self.version.rows} if tolerance is not None else ()
        result = self._recount(weights, keep_promoted=False, stale_refs=stale)
        self._advance(result, at, self.version.written)

    def forget(self, erased: Collection[int], at: LogPoint, weights: Weights) -> None:
        """Recounts after an erasure. A surviving record replaces each `ref` that was erased."""
        self._advance(self._recount(weights, stale_refs=erased), at, at.seq)

    def rerank(self, at: LogPoint, weights: Weights) -> None:
        """Recounts after a refit. There is a new version only if a reader could notice."""
        (rows, challenges), old = self._recount(weights), self.version.rows
        if len(rows) != len(old) or not all(map(_is_unchanged, rows, old)):
            self._advance((rows, challenges), at, self.version.written)

    def weighted_votes(self, weights: Weights) -> list[WeightedVote]:
        return self._count(weights).weighted if self._weighted is None else self._weighted

    def ruled_key(self) -> str | None:
        return next(iter(self._rulings()), None) if self.overrides.rulings else None

    def _key_of(self, vote: Vote) -> str:
        """The key of the vote's finding."""
        return finding_key(
            vote.key, vote.number, self.overrides, self.anchors, self.rules.spellings
        )

    def _rulings(self) -> dict[str, int]:
        if not self.overrides.rulings:
            return {}
        return rulings_of(
            self.overrides, self.anchors, self.rules.spellings, self.rules.policy.many
        )

    def _count(self, weights: Weights) -> VoteCounts:
        joins = self.anchors is not None or self.overrides.merges or self.rules.spellings
        votes = [(self._key_of(vote) if joins else vote.key, vote) for vote in self.votes]
        return count_votes(votes, self.rules, weights.voice)

    def _training_sample(self, weights: Weights) -> list[WeightedVote] | None:
        """None for a `many` topic, and for a large one, which is trained on only in refits."""
        if len(self.votes) > MAX_ONLINE_VOTES or self.votes.many:
            return None
        return self.weighted_votes(weights)

    def _train(
        self, before: list[WeightedVote] | None, ruled: str | None, weights: Weights
    ) -> None:
        after, ruled_now = self._weighted, self.ruled_key()
        if before is None or after is None:
            return
        if len(before) > 1 or len(after) > 1 or ruled or ruled_now:
            oldest = next(iter(self.votes), None)
            # Hashed, since seqs often come in a fixed stride.
            weights.train(
                self.attribute, before, after, ruled_before=ruled, ruled_after=ruled_now,
                sample_hash=oldest and crc32(b"%d" % oldest.seq),
            )  # fmt: skip

    def _apply_change(
        self,
        sample: list[WeightedVote] | None,
        removed: Sequence[Vote],
        added: Vote | None,
        at: LogPoint,
        weights: Weights,
    ) -> None:
        totals = self.totals
        result = totals and self._update_totals(totals, removed, added, weights)
        self._advance(result or self._recount(weights), at, at.seq)
        if totals and self.totals and self.rules.policy.half_life is None:
            # A recount corrects the sums. The index is exact, and costs more to build.
            self.totals.index = totals.index
        if sample is not None:
            self._train(sample, self.ruled_key(), weights)

    def _recount(
        self, weights: Weights, *, keep_promoted: bool = True, stale_refs: Collection[int] = ()
    ) -> _Result:
        """Tallies the topic from all its votes."""
        counts, weighted, newest = self._count(weights)
        many = self.votes.many
        if len(self.votes) > MAX_ONLINE_VOTES:
            scores = weights.score(self.attribute, weighted, many=many)
            self._weighted, self.totals = None, RunningTotals(scores, newest)
            confidences = weights.probabilities(scores)
        else:
            self._weighted, self.totals = weighted, None
            confidences = weights.weigh(self.attribute, weighted, many=many)
        ruled = self._rulings()
        for key, seq in ruled.items():
            count = counts.setdefault(key, FindingCount(seq))
            count.ref = min(seq, count.ref)
        refs = {row.key: row.ref for row in self.version.rows if row.ref not in stale_refs}
        refs.update(self.overrides.targets)
        for key, count in counts.items():
            count.ref = refs.get(key, count.ref)
        promoted = self.version.promoted() if keep_promoted else ()
        rows = tally_topic(counts, confidences, self.rules, promoted, ruled)
        return rows, sum(self._is_challenge(vote, ruled) for vote in self.votes) if ruled else 0

    def _update_totals(
        self, totals: RunningTotals, removed: Sequence[Vote], added: Vote | None, weights: Weights
    ) -> _Result | None:
        """Tallies a large topic from its last version and one change. None means recount."""
        rules, half_life = self.rules, self.rules.policy.half_life
        if len(self.votes) <= MAX_ONLINE_VOTES or (
            half_life is not None and totals.is_outdated_by(removed, added, half_life)
        ):
            return None
        if totals.index is None or totals.index.refits != weights.refits:
            totals.index = VoiceIndex(weights)
            for vote in (*removed, *self.votes):
                if vote is not added and decay(vote, totals.newest, half_life) >= MIN_VOICE_DECAY:
                    totals.index.update(self._key_of(vote), vote, 1)
        old = {row.key: row for row in self.version.rows}
        if not rules.spellings.keys().isdisjoint(old):
            return None  # The stored version has a spelling apart from its choice.
        counts = {
            key: FindingCount(r.ref, r.voices, r.voices_against, r.votes_for, r.votes_against)
            for key, r in old.items()
        }
        ruled, challenges = self._rulings(), self.version.challenges
        is_exact = not weights.is_stale(totals.scores)
        for vote in (*removed, added) if added else removed:
            key, sign = self._key_of(vote), 1 if vote is added else -1
            if key not in counts:
                counts[key] = FindingCount(self.overrides.targets.get(key, vote.seq))
            is_exact &= totals.update(key, counts[key], vote, sign, rules, weights)
            challenges += sign * self._is_challenge(vote, ruled)
        if not is_exact:
            return None
        counts = {k: c for k, c in counts.items() if c.votes_for or c.votes_against or k in ruled}
        if required := rules.policy.requires:
            for key, count in counts.items():
                count.has_required_sources = totals.index.has_support(key, required)
        promoted = self.version.promoted()
        rows = tally_topic(counts, weights.probabilities(totals.scores), rules, promoted, ruled)
        for row in rows:
            # The index can be wrong only where votes share voices.
            if (row.status == PROMOTED) != (row.key in promoted) and row.voices != row.votes_for:
                return None
        if len(rows) > _MAX_EXACT_ROWS:
            rows = [old[r.key] if _is_unchanged(r, old.get(r.key)) else r for r in rows]
            rows.sort(key=sort_key)
        return rows, challenges

    def _is_challenge(self, vote: Vote, ruled: Mapping[str, int]) -> bool:
        """Whether the vote came after a ruling and goes against it."""
        if not ruled or vote.provenance is Provenance.REPEATED:
            return False
        key = self._key_of(vote)
        if key in ruled:
            return vote.refutes and vote.seq > ruled[key]
        return not (vote.refutes or self.votes.many) and vote.seq > max(ruled.values())

    def _advance(self, result: _Result, at: LogPoint, written: int) -> None:
        (rows, challenges), old, policy = result, self.version, self.rules.policy
        flags = CONTESTED if challenges or is_contested(rows, policy) else 0
        flags |= (MANY if policy.many else 0) | (
            0 if self.overrides is NO_OVERRIDES else HAS_COMMANDS
        )
        seq, number, depth = max(at.seq, old.seq), old.number + 1, depth_after(old, rows)
        self.version = TopicVersion(
            seq, number, depth, at.time, written, self.rules.seq, flags, challenges, rows
        )
        if self.anchors is not None:
            self.anchors.retain(row.key for row in rows)


def _is_unchanged(new: FindingState, old: FindingState | None) -> bool:
    return (
        old is not None
        and abs(new.confidence - old.confidence) < _MIN_CONFIDENCE_CHANGE
        and (new.key, new.ref, new.status) == (old.key, old.ref, old.status)
        and (new.voices, new.voices_against) == (old.voices, old.voices_against)
        and (new.votes_for, new.votes_against) == (old.votes_for, old.votes_against)
    )
