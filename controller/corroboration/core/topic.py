"""One topic in the controller's memory. Each change produces its next version.

A change updates the topic's record (`grouped_votes`), then its findings (`tally`), and then the
reliability of its sources.
"""

from collections.abc import Collection, Iterable
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple
from zlib import crc32

from blackboard.model.observations import ABSTENTION_KEY
from blackboard.model.topics import versions
from blackboard.model.topics.commands import TopicCommand
from blackboard.model.topics.items import record_seq
from blackboard.model.topics.record import NO_RECORD
from blackboard.model.topics.sections import differ_to_a_reader
from blackboard.model.topics.similar import are_rewordings
from blackboard.model.topics.versions import ALIKE, EMPTY_VERSION, TopicVersion
from blackboard.model.topics.votes import CurrentVotes, Vote
from blackboard.model.topics.wordings import NO_OVERRIDES, Overrides
from controller.corroboration.core import tally
from controller.corroboration.core.grouped_votes import GroupedVotes, TopicContent
from controller.corroboration.core.policies import Rules
from controller.corroboration.core.promotion import is_contested
from controller.corroboration.core.running_totals import RunningTotals
from controller.corroboration.core.sets.rates import DEFAULT_RATES
from controller.corroboration.core.sets.tally import has_disputed_item
from controller.corroboration.core.weights import MAX_ONLINE_VOTES, WeightedVote, Weights

MAX_EAGER_WORDINGS = 64
"""With more wordings than this, a topic is tallied once a turn.

Without a match rule, that holds only for a run of votes that each bring a new value.
"""
_MAX_EAGER_ITEMS = 200
"""So is a set whose lists have more items than this."""
_MAX_EAGER_DECAYS = 200
"""So is a topic with more votes than this, when a new one makes them all decay."""


class LogPoint(NamedTuple):
    """The log entry from which a change holds."""

    seq: int
    time: int


class TopicState(GroupedVotes):
    """It follows from what is stored, so evicting and loading it changes no result."""

    __slots__ = (
        "_are_independent", "_weighted", "attribute", "rates", "subject", "totals", "untallied",
    )  # fmt: skip

    def __init__(
        self,
        attribute: str,
        rules: Rules,
        version: TopicVersion = EMPTY_VERSION,
        votes: Iterable[Vote] = (),
        content: TopicContent | None = None,
    ) -> None:
        super().__init__(rules, version, votes, content)
        self.attribute = attribute
        self.subject = ""
        """For the index of subjects. The cache sets it, if the topic has a record left."""
        self.rates = DEFAULT_RATES
        """Of its attribute, for lists. The updater sets them before each change."""
        self.totals: RunningTotals | None = None
        self.untallied: list[tuple[Vote, int]] = []
        """The votes added (1) and removed (-1) since the last version."""
        self._weighted: list[WeightedVote] | None = None if version.number else []
        self._are_independent: bool | None = None
        """Whether the votes are few and all independent. None until it is needed."""

    def add(self, vote: Vote, at: LogPoint, weights: Weights, value: Any = None) -> list[Vote]:
        """Adds a vote. Returns the votes that are superseded, which may be the new one.

        On a topic with very many wordings it leaves `untallied` for a call of `catch_up`.
        """
        sample = self._training_sample(weights)
        needs_record = vote.key == ABSTENTION_KEY or vote.items is not None
        wordings = self._need_wordings() if needs_record else self.wordings
        if wordings is not None and self._rewords_own_evidence(vote, value, wordings):
            return [vote]
        if (replaced := self.votes.add(vote)) is None:
            return [vote]
        for each in replaced:
            self.untallied.append((each, -1))
        self.untallied.append((vote, 1))
        if wordings is not None:
            wordings.replace(replaced, vote, value, self.overrides)
            if not (self.record.first_answer or vote.refutes):
                self.record = self.record._replace(first_answer=at.time)
            if self.record.matched and len(wordings) > MAX_EAGER_WORDINGS:
                return replaced
            if wordings.items > _MAX_EAGER_ITEMS:
                return replaced
            if self.record.fallen and len(self.votes) > MAX_ONLINE_VOTES:
                return replaced
        elif len(self.version.rows) > MAX_EAGER_WORDINGS and not replaced and self._is_lone(vote):
            return replaced
        if self._would_decay_many(vote):
            return replaced
        self.catch_up(at, weights)
        self._train(sample, weights)
        return replaced

    def _would_decay_many(self, vote: Vote) -> bool:
        half_life = self.rules.policy.half_life
        if half_life is None or self.totals is None or len(self.votes) <= _MAX_EAGER_DECAYS:
            return False
        return self.totals.is_outdated_by([(vote, 1)], half_life)

    def add_independent(self, vote: Vote, time: int, weights: Weights) -> bool:
        """A fast `add` for most observations: a new source's, where each vote is a voice.

        For any other vote it does nothing and returns False.
        """
        before = self._independent_votes(weights) if vote.is_independent else None
        if before is None or len(before) >= MAX_ONLINE_VOTES:
            return False
        if not (weights.are_own_voices((vote.source,)) and self.votes.add_first_of_source(vote)):
            return False
        seq, attribute = vote.seq, self.attribute
        new = WeightedVote(vote.source, vote.key, vote.confidence, 1.0, False, seq)
        after = [*before, new]
        result = tally.tally_independent(attribute, self.rules, self.version, after, weights, new)
        self._advance(result, (seq, time), seq)
        self._are_independent = True
        if before:
            weights.train(attribute, before, after, sample_hash=_sample_hash(before[0].seq))
        return True

    def _independent_votes(self, weights: Weights) -> list[WeightedVote] | None:
        """The votes, if `tally_independent` can weigh them."""
        if self._are_independent is None:
            self._are_independent = len(self.votes) <= MAX_ONLINE_VOTES and all(
                vote.is_independent for vote in self.votes
            )
        if self.wordings is not None or self.totals is not None or self.untallied:
            return None
        if not self.rules.counts_plainly:
            return None
        if not (self._are_independent and weights.are_own_voices(self.votes.sources())):
            return None
        if self._weighted is None:
            self._weighted = self._count(weights)
        # They differ until the topic is counted again, after an erasure or after unmuting.
        counted = sum([row.votes_for for row in self.version.rows])
        return self._weighted if len(self._weighted) == counted == len(self.votes) else None

    def remove(self, vote: Vote, at: LogPoint, weights: Weights) -> None:
        """Removes the vote of an observation that was retracted or has expired."""
        sample = self._training_sample(weights)
        if removed := self.votes.remove(vote):
            self.untallied.append((removed, -1))
            if self.wordings is not None:
                self.wordings.remove(removed)
            self.catch_up(at, weights)
            self._train(sample, weights)

    def catch_up(self, at: LogPoint, weights: Weights) -> None:
        """Makes the version that follows from `untallied`."""
        changes, self.untallied = self.untallied, []
        topic, moved = self._regroup()
        if self.totals is None or moved:
            result = tally.tally_all(topic, weights)
        else:
            result = tally.tally_changes(topic, self.version, self.totals, changes, weights)
        old = self.version
        self._advance(result, at, at.seq)
        if _is_repeat(changes) and not differ_to_a_reader(old, self.version):
            self.version = self.version._replace(written=old.written)

    def apply_command(self, command: TopicCommand, weights: Weights) -> None:
        sample, ruled = self._training_sample(weights), self.ruled_key()
        if self.overrides is NO_OVERRIDES:
            self.overrides = Overrides()
        self.overrides.apply(command)
        self._need_wordings().note(command, self.votes)
        if anchors := self._anchors():
            anchors.retain({r.key for r in self.version.rows} - self.overrides.merges.keys())
        # The value of a withdrawn ruling must reach the full threshold again.
        topic, _ = self._regroup(keep_promoted=command.kind != "withdraw")
        # Train first, so that a withdrawn ruling no longer counts against those it overruled.
        self._weighted = None
        if sample is not None:
            after = [] if self.record.waiting else self._count(weights)
            self._update_reliability(sample, after, ruled, self.ruled_key(), weights)
        self._advance(
            tally.tally_all(topic, weights), LogPoint(command.seq, command.time), command.seq
        )

    def start_over(
        self,
        rules: Rules,
        votes: Iterable[Vote],
        content: TopicContent,
        at: LogPoint,
        weights: Weights,
        departed: Collection[int] | None = None,
    ) -> None:
        """Groups and weighs these votes under another policy, or with another question.

        After an alias has moved records, `departed` has those of its refs that have left.
        """
        is_new_policy = rules is not self.rules or departed is not None
        written = self.version.written if departed is None else at.seq
        # Under a tolerance a finding's anchor is the number in its `ref`, so all refs are renewed.
        renews_refs = rules.policy.tolerance is not None or self.record.matched
        self.rules, self.votes = rules, CurrentVotes(rules.policy.many, votes)
        self._load(content)
        times = filter(None, (self.record.first_answer, content.first_answer))
        self.record = self.record._replace(first_answer=min(times, default=0))
        deadline = self.record.deadline(rules.policy.within)
        self.record = self.record._replace(timed_out=deadline is not None and deadline <= at.time)
        stale = (
            {record_seq(row.ref) for row in self.version.rows} if renews_refs else departed or ()
        )
        topic, _ = self._regroup(keep_promoted=not is_new_policy, stale_refs=stale)
        is_empty = self.record._replace(first_answer=0) == NO_RECORD
        if is_empty and rules.is_plain and not content.commands:
            self.wordings, self.record = None, NO_RECORD
        self._advance(tally.tally_all(topic, weights), at, written)

    def end_wait(self, at: LogPoint, weights: Weights) -> None:
        """The policy's `within` has passed: decides on the answers that there are."""
        sample = self._training_sample(weights)
        self.record = self.record._replace(timed_out=True)
        self._advance(tally.tally_all(self._regroup()[0], weights), at, self.version.written)
        self._train(sample, weights)

    def change_premises(self, fallen: Collection[str], at: LogPoint, weights: Weights) -> None:
        """Recounts after a premise of some of its votes has fallen or risen."""
        sample = self._training_sample(weights)
        self.set_fallen(fallen)
        self._advance(tally.tally_all(self._regroup()[0], weights), at, self.version.written)
        self._train(sample, weights)

    def forget(self, erased: Collection[int], at: LogPoint, weights: Weights) -> None:
        """Recounts after an erasure. A surviving record replaces each `ref` that was erased."""
        self._advance(tally.tally_all(self._regroup(stale_refs=erased)[0], weights), at, at.seq)

    def rerank(self, at: LogPoint, weights: Weights) -> None:
        """Recounts after a refit. There is a new version only if a reader could notice."""
        old = self.version
        if (votes := self._independent_votes(weights)) is not None:
            result = tally.tally_independent(self.attribute, self.rules, old, votes, weights)
        else:
            result = tally.tally_all(self._input(old.promoted()), weights)
        self._weighted, self.totals = result.weighted, result.totals
        if self.record.lists and result.rows != old.rows:
            self._advance(result, at, old.written)
            return
        if len(result.rows) != len(old.rows) or not all(
            map(tally.is_unchanged, result.rows, old.rows)
        ):
            self._advance(result, at, old.written)

    def recount(self, at: LogPoint, weights: Weights) -> None:
        """Recounts after a change of muting, which can also open or end the wait for a quorum."""
        record = self.record
        topic, _ = self._regroup()
        if self.record == record:
            self.rerank(at, weights)
        else:
            self._advance(tally.tally_all(topic, weights), at, self.version.written)

    def weighted_votes(self, weights: Weights) -> list[WeightedVote]:
        """The votes to learn from: none before a quorum, nor of values that seem to be one."""
        if self.record.waiting or self.record.lists or self.version.flags & ALIKE:
            return []
        return self._count(weights) if self._weighted is None else self._weighted

    def _is_lone(self, vote: Vote) -> bool:
        """Whether the vote opens a finding that one voice cannot promote."""
        if vote.refutes or self.rules.policy.min_voices == 1:
            return False
        others = chain(self.version.rows, (each for each, _ in self.untallied[:-1]))
        return vote.key not in map(attrgetter("key"), others)

    def _count(self, weights: Weights) -> list[WeightedVote]:
        return tally.count(self.votes, self.record, self.rules, weights).weighted

    def _regroup(
        self, *, keep_promoted: bool = True, stale_refs: Collection[int] = ()
    ) -> tuple[tally.TallyInput, bool]:
        """Brings the record up to date. Also tells whether a wording has changed its finding."""
        promoted: Collection[str] = self.version.promoted() if keep_promoted else ()
        promoted, moved = self._update_record(promoted)
        return self._input(promoted, stale_refs), moved

    def _input(
        self, promoted: Collection[str], stale_refs: Collection[int] = ()
    ) -> tally.TallyInput:
        rows = self.version.rows
        if stale_refs:
            rows = [row for row in rows if record_seq(row.ref) not in stale_refs]
        refs = {row.key: row.ref for row in rows}
        if self.wordings is not None:
            refs.update(
                self.wordings.grouper.refs if self.record.matched else self.overrides.targets
            )
        return tally.TallyInput(
            self.attribute,
            self.rules,
            self.votes,
            self.record,
            self._rulings(),
            promoted,
            refs,
            self.rates,
            self._excluded(),
        )

    def _training_sample(self, weights: Weights) -> list[WeightedVote] | None:
        """None for a `many` topic, and for a large one, which is trained on only in refits."""
        if len(self.votes) > MAX_ONLINE_VOTES or self.votes.many or self.record.lists:
            return None
        return self.weighted_votes(weights)

    def _train(self, before: list[WeightedVote] | None, weights: Weights) -> None:
        if before is not None and self._weighted is not None:
            ruled = self.ruled_key()
            self._update_reliability(before, self.weighted_votes(weights), ruled, ruled, weights)

    def _update_reliability(
        self,
        before: list[WeightedVote],
        after: list[WeightedVote],
        ruled: str | None,
        ruled_now: str | None,
        weights: Weights,
    ) -> None:
        if len(before) > 1 or len(after) > 1 or ruled or ruled_now:
            oldest = next(iter(self.votes), None)
            weights.train(
                self.attribute, before, after, ruled_before=ruled, ruled_after=ruled_now,
                sample_hash=oldest and _sample_hash(oldest.seq),
            )  # fmt: skip

    def _advance(self, result: tally.Tally, at: tuple[int, int], written: int) -> None:
        rows, challenges, self._weighted, self.totals = result
        self._are_independent, (seq, time) = None, at
        old, record, policy = self.version, self.record, self.rules.policy
        flags = versions.MANY if policy.many else 0
        contested = (
            has_disputed_item(rows, record, policy) if record.lists else is_contested(rows, policy)
        )
        if challenges or (contested and not record.waiting):
            flags |= versions.CONTESTED
        if self.wordings is not None:
            flags |= versions.HAS_RECORD
        if self.overrides is not NO_OVERRIDES:
            flags |= versions.HAS_COMMANDS
        is_grouped = record.matched or record.lists or self.overrides.decides
        if len(rows) > 1 and self.rules.may_lack_a_rule and not is_grouped:
            flags |= ALIKE if self.totals is None and are_rewordings(self.votes, len(rows)) else 0
        depth = versions.depth_after(old, len(rows) + len(record.wordings))
        self.version = tuple.__new__(TopicVersion, (
            max(seq, old.seq), old.number + 1, depth, time, written, self.rules.seq, flags,
            challenges, rows, record,
        ))  # fmt: skip
        if record is not NO_RECORD and (anchors := self._anchors()):
            anchors.retain(row.key for row in rows)


def _is_repeat(changes: list[tuple[Vote, int]]) -> bool:
    """Whether a source has only said again what it had said."""
    if len(changes) != 2:
        return False
    (old, removed), (new, added) = changes
    return removed < 0 < added and new.repeats(old)


def _sample_hash(oldest_seq: int) -> int:
    """Hashed, since seqs often come in a fixed stride."""
    return crc32(b"%d" % oldest_seq)
