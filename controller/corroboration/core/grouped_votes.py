"""A topic's votes and commands, and the record that follows from them.

The record says which finding each wording belongs to, and whether the topic waits for a quorum.
`TopicState` weighs the findings.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from blackboard.model.topics import versions
from blackboard.model.topics.commands import TopicCommand
from blackboard.model.topics.judges import may_judge
from blackboard.model.topics.placing import place_all, was_shown
from blackboard.model.topics.premises import counted
from blackboard.model.topics.versions import TopicVersion
from blackboard.model.topics.votes import CurrentVotes, Provenance, Vote
from blackboard.model.topics.wordings import NO_OVERRIDES, Anchors, Overrides
from controller.corroboration.core.policies import Rules
from controller.corroboration.core.quorum import with_wait
from controller.corroboration.core.sets.fit import SetSample
from controller.corroboration.core.sets.tally import sample_of
from controller.corroboration.core.suspended import without_unused
from controller.corroboration.core.wordings import ExactGrouper, RuleGrouper, Wordings, grouper_for


class TopicContent(NamedTuple):
    """What a topic needs of its stored records, beside its votes."""

    question: str | None = None
    values: Mapping[int, Any] = {}
    """By seq: for a match rule those of the votes, and for a tolerance those of the findings."""
    commands: Sequence[TopicCommand] = ()
    question_seq: int = 0
    """The record that gave the question; 0 if it is the policy's."""
    first_answer: int = 0
    """The time of the oldest current answer, if it is known."""


class GroupedVotes:
    __slots__ = ("muted", "overrides", "record", "rules", "version", "votes", "wordings")

    def __init__(
        self,
        rules: Rules,
        version: TopicVersion,
        votes: Iterable[Vote],
        content: TopicContent | None,
    ) -> None:
        self.rules, self.version, self.record = rules, version, version.record
        self.votes = CurrentVotes(rules.policy.many, votes)
        self.overrides = NO_OVERRIDES
        self.muted: Collection[str] = ()
        """The board's muted sources. The updater sets them before each change."""
        self.wordings: Wordings | None = None
        """None while each wording is a finding of its own, and the topic needs no record."""
        if content is not None or not rules.is_plain or version.flags & versions.HAS_RECORD:
            self._restore(content or TopicContent())

    @property
    def deadline(self) -> int | None:
        """When it stops waiting for its quorum, if it is waiting."""
        return self.record.deadline(self.rules.policy.within) if self.record.waiting else None

    @property
    def has_lists(self) -> bool:
        return self.wordings is not None and self.wordings.lists > 0

    @property
    def items(self) -> int:
        """How many its lists have in all."""
        return 0 if self.wordings is None else self.wordings.items

    def set_sample(self) -> SetSample:
        heard = counted(self.votes, self.record).without(self.muted)
        return sample_of(heard, self.record, self._rulings())

    def own_items(self, vote: Vote) -> list[str]:
        """Of what a list's source was shown, the keys of what it had listed at first hand."""
        own, record = self.votes.answer_of(vote.source), self.record
        placed = place_all([own], record) if own else []
        found = {key for key, each in placed if each.provenance is not Provenance.REPEATED}
        ids = set(map(record.id_of, found))
        return [key for key in vote.shown if key in ids or record.finding_of(key) in found]

    def set_fallen(self, premises: Collection[str]) -> None:
        """Suspends the votes that rest on these premises, from the next tally on."""
        if premises:
            self._need_wordings()
        self.record = self.record._replace(fallen=sorted(premises) or ())

    def ruled_key(self) -> str | None:
        """The ruling to learn from. That of an audit only measures the board."""
        if not self.overrides.rulings or self.overrides.is_audit:
            return None
        return next(iter(self._rulings()), None)

    def _load(self, content: TopicContent) -> Wordings:
        self.overrides = (
            Overrides(content.commands, self.record.ignored_merges)
            if content.commands
            else NO_OVERRIDES
        )
        self.record = self.record._replace(question=content.question_seq)
        self.wordings = wordings = Wordings(grouper_for(self.rules, content.question))
        wordings.load(self.votes, content.values)
        for command in content.commands:
            wordings.grouper.note(command)
        return wordings

    def _restore(self, content: TopicContent) -> None:
        wordings, version = self._load(content), self.version
        if anchors := self._anchors():
            anchors.restore(version, content.values, self.overrides)
        if isinstance(wordings.grouper, RuleGrouper):
            for seq in content.values.keys() & self.record.announced.values():
                wordings.grouper.add_departed(seq, content.values[seq])
        if version.number and not version.flags & versions.HAS_RECORD:
            # It was stored before versions had their wordings.
            self.record = wordings.regroup(self.record, version.rows, self.overrides).record
            self.version = version._replace(record=self.record)

    def _need_wordings(self) -> Wordings:
        if self.wordings is None:
            self.wordings = Wordings(ExactGrouper(self.rules))
            self.wordings.load(self.votes, {})
        return self.wordings

    def _anchors(self) -> Anchors | None:
        grouper = None if self.wordings is None else self.wordings.grouper
        return grouper.anchors if isinstance(grouper, ExactGrouper) else None

    def _rewords_own_evidence(self, vote: Vote, value: Any, wordings: Wordings) -> bool:
        """A source that repeats its own finding in other words must not undo its evidence."""
        own = self.votes.answer_of(vote.source) if vote.shown or vote.provenance else None
        if own is None or vote.refutes or own.key == vote.key:
            return False
        finding = self.record.finding_of(own.key)
        if own.provenance is Provenance.REPEATED or was_shown(own, finding, self.record):
            return False
        return (vote.provenance > own.provenance or was_shown(vote, finding, self.record)) and (
            self.record.finding_of(vote.key) == finding
            or wordings.joins(vote, value, own, self.overrides)
        )

    def _rulings(self) -> dict[str, int]:
        if not self.overrides.rulings:
            return {}
        return self.overrides.ruled(self.record, self.votes.many or self.record.lists > 0)

    def _excluded(self) -> Collection[str]:
        if not self.overrides.ruled_out:
            return ()
        return self.overrides.excluded(self.record, self.votes.many or self.record.lists > 0)

    def _update_record(self, promoted: Collection[str]) -> tuple[Collection[str], bool]:
        """Returns the keys that the `promoted` findings now have, and whether to count afresh."""
        if self.wordings is None:
            return promoted, False
        if self.record.fallen:
            self.record = without_unused(self.record, self.votes)
        screened = self._screen_verdicts(self.wordings)
        record, successors, moved = self.wordings.regroup(
            self.record, self.version.rows, self.overrides
        )
        if successors is not None:
            promoted = {successors[key] for key in promoted if key in successors}
        self.record = record._replace(abstentions=self.wordings.count_abstentions(record))
        ruled = self._rulings()
        is_settled = bool(
            set(promoted) - ruled.keys() or (ruled and not (self.votes.many or record.lists))
        )
        policy = self.rules.policy
        heard = self.votes.without(self.muted) if policy.quorum else self.votes
        self.record = with_wait(self.record, heard, policy, is_settled=is_settled)
        return promoted, moved or screened

    def _screen_verdicts(self, wordings: Wordings) -> bool:
        """Applies the policy's `judges`. True if the topic must be tallied from all its votes."""
        old, policy, verdicts = self.record, self.rules.policy, self.overrides.verdicts
        if not (verdicts or old.ignored_merges or old.by_verdict):
            return False
        sources = {vote.source for vote in self.votes}
        barred = {by for by in set(verdicts.values()) if not may_judge(by, policy.judges, sources)}
        ignored = [seq for seq, by in verdicts.items() if by in barred]
        if verdicts and self.overrides.ignored != set(ignored):
            self.overrides = self.overrides.ignoring(ignored)
            wordings.invalidate()
        is_guarded = verdicts and policy.requires and policy.judges is None
        joined = wordings.joined_by_verdicts(self.overrides) if is_guarded else ()
        self.record = old._replace(ignored_merges=ignored or (), by_verdict=joined or ())
        return bool(joined or old.by_verdict)
