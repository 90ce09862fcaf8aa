"""Applies changes to topics, and collects the writes and events that follow."""

from collections.abc import Collection, Container, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from blackboard.model.findings import Policy
from blackboard.model.topics.commands import LABEL_KINDS, TopicCommand
from blackboard.model.topics.sections import differ_to_a_reader
from blackboard.model.topics.versions import (
    ALIKE,
    HAS_COMMANDS,
    HAS_RECORD,
    FindingState,
    TopicVersion,
    encode,
)
from blackboard.model.topics.votes import Vote
from blackboard.model.values import SUBJECT_ID_CHARS
from controller.corroboration.core.background import MIN_REFIT_SAMPLES, BackgroundWork
from controller.corroboration.core.grouped_votes import TopicContent
from controller.corroboration.core.policies import Policies, Rules
from controller.corroboration.core.promotion import events_between, has_no_events
from controller.corroboration.core.sets.learning import SetModels
from controller.corroboration.core.topic import LogPoint, TopicState
from controller.corroboration.core.weights import Weights

_MAX_KNOWN_SOURCES = 10_000
_MAX_CHANGES = 2000


class TopicEvent(NamedTuple):
    type: str
    topic: str
    row: FindingState
    cause: int
    """The seq of the entry that led to it; 0 for background work."""
    finding: str | None = None
    """The finding's id, if the topic has a record."""


@dataclass(slots=True)
class TopicChanges:
    """What one turn has decided."""

    topics: dict[str, TopicState] = field(default_factory=dict)
    had_totals: set[str] = field(default_factory=set)
    versions: list[str] = field(default_factory=list)
    events: list[TopicEvent] = field(default_factory=list)
    new_rivals: list[tuple[str, int]] = field(default_factory=list)
    """The topic and seq of each observation that added a finding beside another."""
    moved: dict[str, int] = field(default_factory=dict)
    """The topics on which a premise may have fallen or risen, each with the seq of the cause."""
    quiet: set[int] = field(default_factory=set)
    """The positions of the `events` that wake no agent."""
    added_votes: int = 0
    new_topics: list[str] = field(default_factory=list)
    news: set[str] = field(default_factory=set)
    """The topics that a reader would find changed."""
    deadlines: dict[str, int | None] = field(default_factory=dict)
    """When each topic stops waiting for its quorum, where that has changed."""
    # Changes to stored indexes: a member's new record or score, or None to remove it.
    echoes: dict[int, str | None] = field(default_factory=dict)
    current_votes: dict[tuple[str, str, int], int | None] = field(default_factory=dict)
    """By topic, value key and seq."""
    superseded: dict[str, int | None] = field(default_factory=dict)
    training_samples: dict[str, int | None] = field(default_factory=dict)
    conflicts: dict[str, int | None] = field(default_factory=dict)
    sources: dict[str, int | None] = field(default_factory=dict)
    alike: dict[str, int | None] = field(default_factory=dict)

    @property
    def is_full(self) -> bool:
        """Whether the commit is as large as one script should be."""
        return len(self.events) + len(self.versions) + len(self.current_votes) >= _MAX_CHANGES


class TopicUpdater:
    """Decides for one board. The stage commits `changes` and replaces it after each turn."""

    def __init__(self, weights: Weights, policies: Policies, work: BackgroundWork) -> None:
        self.weights = weights
        self.policies = policies
        self.work = work
        self.sets = SetModels()
        self.changes = TopicChanges()
        self._known_sources: set[str] = set()
        self._untallied: dict[str, LogPoint] = {}

    def add_vote(
        self, id: str, topic: TopicState, vote: Vote, time: int, value: Any = None
    ) -> None:
        changes = self.changes
        if vote.source not in self._known_sources:
            if len(self._known_sources) >= _MAX_KNOWN_SOURCES:
                self._known_sources.clear()
            self._known_sources.add(vote.source)
            changes.sources[vote.source] = 0
        old, before = topic.version, len(topic.votes)
        if topic.add_independent(vote, time, self.weights):
            changes.topics[id] = topic
            changes.added_votes += 1
            self.work.samples += before > 0
            if before == 1:
                changes.training_samples[id] = 0
            if len(topic.version.rows) > len(old.rows) > 0:
                changes.new_rivals.append((id, vote.seq))
            self._finish(id, topic, old, vote.seq)
            return
        old = old if topic.untallied else self._begin(id, topic)
        at, put_off = LogPoint(vote.seq, time), topic.untallied
        for replaced in topic.add(vote, at, self.weights, value):
            self._supersede(id, replaced, vote.seq)
        after = len(topic.votes)
        changes.added_votes += after - before
        if after > 1 and not topic.has_lists:
            self.work.samples += not topic.votes.many
            if before <= 1:
                changes.training_samples[id] = 0
        if topic.untallied:
            self._untallied[id] = at
        else:
            if self._untallied.pop(id, None) is not None:
                self._note_rivals(
                    id, topic.version, old, {v.seq for v, sign in put_off if sign > 0}
                )
            else:
                self._note_rivals(id, topic.version, old, (vote.seq,))
            self._finish(id, topic, old, vote.seq)

    def catch_up(self) -> None:
        """Tallies the topics that have put it off. Call it after a turn's last vote."""
        for id in self.untallied():
            self.tally(id)

    def untallied(self) -> list[str]:
        return list(self._untallied)

    def tally(self, id: str) -> None:
        self._begin(id, self.changes.topics[id])

    def remove_vote(self, id: str, topic: TopicState, vote: Vote, at: LogPoint) -> None:
        old, before = self._begin(id, topic), len(topic.votes)
        topic.remove(vote, at, self.weights)
        self.changes.current_votes[id, vote.key, vote.seq] = None
        self.changes.added_votes += len(topic.votes) - before
        self.work.samples += before > max(len(topic.votes), 1) and not topic.votes.many
        self._finish(id, topic, old, at.seq)

    def apply_command(self, id: str, topic: TopicState, command: TopicCommand) -> None:
        old = self._begin(id, topic)
        topic.apply_command(command, self.weights)
        if topic.overrides.is_audit and command.kind != "audit":
            self.request_certificates()
        if command.kind not in LABEL_KINDS:
            self.work.samples += MIN_REFIT_SAMPLES if command.kind in ("rule", "withdraw") else 1
        elif not topic.overrides.is_audit:
            self.work.require_refit()
        self._finish(id, topic, old, command.seq)

    def set_premises(
        self, id: str, topic: TopicState, holds: Mapping[str, bool], at: LogPoint, cause: int
    ) -> None:
        """`holds` is about premises of the topic's votes, or of the one that is added next."""
        fallen = set(topic.record.fallen)
        changed = {premise for premise, is_held in holds.items() if is_held == (premise in fallen)}
        if not changed:
            return
        old, fallen = self._begin(id, topic), fallen ^ changed
        if all(changed.isdisjoint(vote.given) for vote in topic.votes):
            topic.set_fallen(fallen)
            return
        topic.change_premises(fallen, at, self.weights)
        self.work.samples += len(topic.votes) > 1 and not (topic.votes.many or topic.has_lists)
        self._finish(id, topic, old, cause)

    def forget_records(self, id: str, topic: TopicState, seqs: list[int], at: LogPoint) -> None:
        old = self._begin(id, topic)
        topic.forget(set(seqs), at, self.weights)
        self.changes.echoes.update(dict.fromkeys(seqs))
        self.work.erased += 1
        self._finish(id, topic, old, at.seq)

    def forget_source(self, source: str) -> None:
        self.weights.forget(source)
        self._known_sources.discard(source)
        self.work.erased += 1
        self.changes.sources[source] = None

    def request_certificates(self) -> None:
        self.work.certifying += self.policies.uses_audits

    def set_muted(self, source: str, muted: bool) -> None:
        if self.weights.set_muted(source, muted):
            self.work.muting = ""
            self.work.require_refit()

    def change_policy(self, policy: Policy, seq: int | None, *, wake: bool = True) -> None:
        """`seq` is that of the entry that set it, or None to remove it."""
        work, pattern = self.work, policy.attribute
        regroups = seq is None or not self.policies.differs_only_in_threshold(policy)
        if seq is None:
            self.policies.remove(pattern)
        else:
            self.policies.set(Rules.of(policy, seq))
        work.start_reweighing(regroups=regroups)
        work.quiet = [each for each in work.quiet if each != pattern] + [pattern] * (not wake)
        self.request_certificates()

    def recount(self, id: str, topic: TopicState, at: LogPoint) -> None:
        old = self._begin(id, topic)
        topic.recount(at, self.weights)
        self._finish(id, topic, old)

    def rerank(self, id: str, topic: TopicState, at: LogPoint) -> None:
        old = self._begin(id, topic)
        topic.rerank(at, self.weights)
        self._finish(id, topic, old, is_news=False)

    def end_wait_if_due(self, id: str, topic: TopicState, at: LogPoint) -> None:
        if (deadline := topic.deadline) is not None and deadline <= at.time:
            old = self._begin(id, topic)
            topic.end_wait(at, self.weights)
            self.work.samples += 1
            self._finish(id, topic, old)

    def start_over(
        self,
        id: str,
        topic: TopicState,
        rules: Rules,
        votes: list[Vote],
        content: TopicContent,
        at: LogPoint,
        cause: int = 0,
    ) -> None:
        """`votes` are current under `rules`. They differ from the topic's if `many` changes."""
        old, changes = self._begin(id, topic), self.changes
        if rules.policy.many != topic.votes.many:
            for vote in topic.votes:
                self._supersede(id, vote, at.seq)
            for vote in votes:
                changes.current_votes[id, vote.key, vote.seq] = 0
                changes.superseded[str(vote.seq)] = None
            changes.added_votes += len(votes) - len(topic.votes)
        topic.start_over(rules, votes, content, at, self.weights)
        if len(votes) > 1:
            self.work.samples += bool(cause) or self.work.regroups
            changes.training_samples[id] = 0
        first = len(changes.events)
        self._finish(id, topic, old, cause)
        if not cause and rules.policy.attribute in self.work.quiet:
            changes.quiet.update(range(first, len(changes.events)))

    def replace_records(
        self,
        id: str,
        topic: TopicState,
        rules: Rules,
        votes: list[Vote],
        content: TopicContent,
        at: LogPoint,
        departed: Collection[int],
        fallen: Collection[str],
    ) -> None:
        """After an alias has moved records. What it displaces is kept, for `unalias` to restore."""
        old, changes = self._begin(id, topic), self.changes
        changes.current_votes.update(((id, vote.key, vote.seq), None) for vote in topic.votes)
        for vote in votes:
            changes.current_votes[id, vote.key, vote.seq] = 0
            changes.superseded[str(vote.seq)] = None
        changes.added_votes += len(votes) - len(topic.votes)
        topic.set_fallen(fallen)
        topic.start_over(rules, votes, content, at, self.weights, departed)
        changes.training_samples[id] = 0
        self._finish(id, topic, old, at.seq)

    def _note_rivals(
        self, id: str, new: TopicVersion, old: TopicVersion, seqs: Container[int]
    ) -> None:
        known: set[str] = set()
        for row in new.rows if len(new.rows) > 1 else ():
            if row.ref in seqs:
                # Under a match rule, it may be only a clearer wording of a finding that there was.
                if new.record.matched and not known:
                    known = {old.record.id_of(each.key) for each in old.rows}
                if not known or new.record.id_of(row.key) not in known:
                    self.changes.new_rivals.append((id, row.ref))

    def _supersede(self, id: str, vote: Vote, by: int) -> None:
        self.changes.current_votes[id, vote.key, vote.seq] = None
        self.changes.superseded[str(vote.seq)] = by

    def _begin(self, id: str, topic: TopicState) -> TopicVersion:
        self.changes.topics[id] = topic
        topic.muted = self.weights.muted
        topic.rates = self.sets.rates(id[SUBJECT_ID_CHARS:])
        if topic.totals is not None:
            self.changes.had_totals.add(id)
        if topic.untallied:
            old, at = topic.version, self._untallied.pop(id)
            added = {vote.seq for vote, sign in topic.untallied if sign > 0}
            topic.catch_up(at, self.weights)
            self._note_rivals(id, topic.version, old, added)
            self._finish(id, topic, old, at.seq)
        return topic.version

    def _finish(
        self, id: str, topic: TopicState, old: TopicVersion, cause: int = 0, *, is_news: bool = True
    ) -> None:
        new, changes = topic.version, self.changes
        if new is old:
            return
        changes.versions.append(encode(id, new, old))
        if is_news or differ_to_a_reader(old, new):
            changes.news.add(id)
        if not old.number:
            changes.new_topics.append(id)
        if new.flags & HAS_COMMANDS or topic.rules.policy.min_voices == 1:
            changes.training_samples[id] = 0
        if has_no_events(old, new):
            return
        if is_news and (new.record.lists or old.record.lists):
            self.sets.count_change(id[SUBJECT_ID_CHARS:], old.record.lists, new.record.lists)
        if (new.flags ^ old.flags) & ALIKE:
            changes.alike[id] = 0 if new.flags & ALIKE else None
        if new.record.waiting or old.record.waiting:
            changes.deadlines[id] = topic.deadline
        has_record = (new.flags | old.flags) & HAS_RECORD
        if has_record and new.record.wordings is not old.record.wordings and new.promoted():
            changes.moved[id] = cause
        for type, finding, row in events_between(old, new):
            if type == "ruling.challenged":
                row = row._replace(ref=topic.overrides.rulings[-1].seq)
            elif type == "conflict.opened":
                self.work.conflicts += 1
                changes.conflicts[id] = self.work.conflicts
            elif type == "conflict.resolved":
                changes.conflicts[id] = None
            else:
                changes.moved[id] = cause
            changes.events.append(TopicEvent(type, id, row, cause, finding if has_record else None))
