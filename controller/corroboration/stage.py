"""The corroboration stage: loads what a turn needs, has `core` decide, and commits the result."""

import time
from collections.abc import Collection, Mapping

from pydantic import TypeAdapter
from pydantic_core import to_json

from blackboard.model.rights import is_private
from blackboard.model.set_aside import BoardPart
from blackboard.model.settings import Settings
from blackboard.model.topics.commands import COMMAND_EVENTS, TopicCommand
from blackboard.model.topics.sections import section_of
from blackboard.model.topics.versions import STATUSES
from blackboard.model.values import SUBJECT_ID_CHARS, TOPIC_ID_CHARS, topic_id
from controller.corroboration.alias_job import APPLIED, APPLYING, AliasJob
from controller.corroboration.certify_job import CertifyJob
from controller.corroboration.citations import trace_echoes
from controller.corroboration.core.background import REFITTING, BackgroundWork
from controller.corroboration.core.policies import Policies, Rules
from controller.corroboration.core.sets.learning import SetModels
from controller.corroboration.core.suspended import own_wordings
from controller.corroboration.core.topic import LogPoint
from controller.corroboration.core.updates import TopicChanges, TopicUpdater
from controller.corroboration.core.weights import Weights
from controller.corroboration.premises import FOLLOWING, PremiseFollower
from controller.corroboration.questions import OpenQuestions
from controller.corroboration.refit_job import RefitJob
from controller.corroboration.roster import ASKED
from controller.corroboration.set_fit_job import SetFitJob
from controller.corroboration.topic_cache import TopicCache
from controller.failures import Blame
from controller.fairness import pause_if_due
from namespaces.board_store import BoardStore
from namespaces.stores import policies, sources, topic_commands, topics
from namespaces.stores.commits import Commit, Turn
from namespaces.stores.log import LogEntry
from namespaces.stores.topic_sections import listed_form

_ADDED = "observation.added"
_FORGOTTEN = "observation.forgotten"
_VOTE_EVENTS = frozenset({_ADDED, "observation.retracted", "observation.expired"})
_COMMAND_EVENTS = frozenset(COMMAND_EVENTS.values())
_POLICY_EVENTS = frozenset({"policy.set", "policy.removed"})
_SOURCE_EVENTS = frozenset({sources.MUTED, sources.UNMUTED, sources.RESET, sources.VERSIONED})
_EVENTS_WITH_TOPIC_REF = _COMMAND_EVENTS | {_FORGOTTEN, APPLIED, ASKED}

_QUORUM_TIMER = "quorum"
_REFIT = BoardPart("job", REFITTING)
_MAX_TURN_SECONDS = 0.25
_WORK = TypeAdapter(BackgroundWork)
_MAX_CACHED_ATTRIBUTES = 10_000
_MEMBER_BYTES = 110
"""What Redis takes for a member of a sorted set, beside its text. As in `compact_versions.lua`."""


class Corroboration:
    def __init__(self, board: BoardStore, settings: Settings) -> None:
        self._board = board
        self._settings = settings
        self._work = BackgroundWork()
        self._sets = SetModels()
        self._is_following = False
        self._set_aside: Collection[BoardPart] = ()
        self._stored_work: bytes | None = None
        self._is_moving = False
        self._attributes: dict[str, str] = {}
        """Names by attribute id, so that reweighing loads only the topics whose policy changed."""

    def busy(self) -> str | None:
        work = self._work.describe() or (REFITTING if self._sets.due else None)
        if work == REFITTING and _REFIT in self._set_aside:
            work = None
        jobs = self._is_moving and APPLYING, self._is_following and FOLLOWING, work
        return ", ".join(job for job in jobs if job) or None

    async def decide(self, turn: Turn, commit: Commit) -> None:
        if self._stored_work is None:
            await self._resume(turn, commit)
        self._set_aside = self._cache.set_aside = turn.set_aside
        for part in turn.retried:
            if part.kind == "topic":
                with Blame("topic", part.id):
                    await self._cache.recount(part.id, LogPoint(turn.cursor + 1, turn.now))
        await self._apply_entries(turn.entries, commit)
        # Background versions hold from the next entry on, so a read `at` this one stays true.
        at = LogPoint(turn.end + 1, turn.now)
        if turn.timers:
            await self._end_waits(turn, at)
        self._is_moving = await self._alias_job.step(turn)
        if _REFIT not in turn.set_aside:
            with Blame(*_REFIT):
                await self._refit_job.step(turn, at)
                await self._set_fit_job.step(turn, at)
        if self._work.reweighing is not None and not self._work.certifying:
            await self._reweigh(self._work.reweighing, at)
        await self._certify_job.step(turn, commit)
        if self._work.listing is not None:
            await self._list_stored(self._work.listing)
        await self._premises.follow(at)
        self._premises.store(commit)
        self._is_following = self._premises.is_busy

        changes, self._updater.changes = self._updater.changes, TopicChanges()
        entries = {entry.seq: entry for entry in turn.entries}
        self._cache.size += changes.added_votes
        self._cache.count_values(changes.topics)
        _commit_changes(changes, entries, commit)
        self._set_fit_job.store(commit)
        await self._questions.decide(turn, changes, entries, commit)
        for source, since, before, after in self._updater.weights.take_drifts():
            data = {"since": since, "before": before, "after": after}
            commit.emit("source.drifted", source=source, data=data)
        for key, record in self._updater.weights.take_changes().items():
            _set_field(commit, "weights", key, None if record is None else to_json(record))
        if (work := _WORK.dump_json(self._work, by_alias=True)) != self._stored_work:
            self._stored_work = work
            commit.put("corroboration", "agenda", work)

    async def _resume(self, turn: Turn, commit: Commit) -> None:
        board, settings = self._board, self._settings.corroboration
        state = await topics.resume(board)
        work = self._work = _WORK.validate_json(state.work or b"{}")
        self._stored_work = _WORK.dump_json(work, by_alias=True)
        configured = [Rules.configured(policy) for policy in self._settings.policies.listed()]
        if (identity := " ".join(sorted(str(r.seq) for r in configured))) != work.configured:
            work.configured = identity
            work.start_reweighing()
            work.certifying += any(rules.policy.precision for rules in configured)
            for rules in configured:
                commit.put("policy_records", str(rules.seq), rules.policy.stored_json())
        if not turn.cursor:
            work.indexed, work.listing = True, None
        elif not work.indexed and work.reweighing is None:
            work.reweighing = ""
        applied = await policies.fetch(board, state.policies)
        self._policies = Policies((Rules.of(p, seq) for seq, p in applied.items()), configured)
        weights = Weights(await topics.weights(board))
        self._updater = TopicUpdater(weights, self._policies, work)
        self._cache = TopicCache(board, self._updater, settings.cached_says)
        self._premises = PremiseFollower(board, self._cache, self._updater)
        await self._premises.resume()
        self._certify_job = CertifyJob(board, self._updater)
        await self._certify_job.resume()
        self._alias_job = AliasJob(board, self._cache, self._updater)
        self._refit_job = RefitJob(board, self._cache, self._updater)
        self._set_fit_job = SetFitJob(board, self._cache, self._updater)
        self._sets = await self._set_fit_job.resume()
        self._questions = OpenQuestions(board, self._cache, weights, settings, state.questions)

    async def _apply_entries(self, entries: list[LogEntry], commit: Commit) -> None:
        """Once the turn has done enough, it removes the rest from `entries`."""
        cache, updater, echoes = self._cache, self._updater, self._updater.changes.echoes
        relevant = [(id, entry) for entry in entries if (id := _topic_of(entry)) is not None]
        ids = {id for id, _ in relevant if id}
        cache.evict(ids | updater.changes.topics.keys())
        await cache.load(ids)
        seqs = [entry.seq for _, entry in relevant if entry.type in _COMMAND_EVENTS]
        commands = await topic_commands.fetch(self._board, seqs)
        added = [
            e.observation
            for e in entries
            if e.observation and e.type == _ADDED and not is_private(e.observation.namespace)
        ]
        echoes.update(await trace_echoes(self._board, added))
        await self._premises.begin_turn(ids, added)
        deadline = time.monotonic() + _MAX_TURN_SECONDS
        last: LogPoint | None = None
        with Blame("topic") as blame:
            for done, (id, entry) in enumerate(relevant):
                if self._set_aside and BoardPart("topic", id) in self._set_aside:
                    continue
                if done and (updater.changes.is_full or time.monotonic() > deadline):
                    while entries[-1].seq >= entry.seq:
                        echoes.pop(entries.pop().seq, None)
                    break
                await pause_if_due()
                if last and updater.changes.moved:
                    await self._premises.follow(last)
                blame.id, last = id, LogPoint(entry.seq, entry.time)
                await self._apply_entry(id, entry, commands.get(entry.seq), commit)
        for id in updater.untallied():
            await pause_if_due()
            with Blame("topic", id):
                updater.tally(id)
        if last and updater.changes.moved:
            await self._premises.follow(last)

    async def _apply_entry(
        self, id: str, entry: LogEntry, command: TopicCommand | None, commit: Commit
    ) -> None:
        cache, updater, echoes = self._cache, self._updater, self._updater.changes.echoes
        stored = entry.observation
        if stored is None or entry.type not in _VOTE_EVENTS:
            await self._apply_other(id, entry, command, commit)
            return
        topic = cache.get_or_create(id, stored)
        if topic.rules is not self._policies.rules(stored.attribute):
            await cache.apply_policy(id, topic, LogPoint(entry.seq, entry.time))
        if topic.record.waiting:
            updater.end_wait_if_due(id, topic, LogPoint(entry.seq, entry.time))
        vote = topics.vote_of(stored, echoes.get(entry.seq))
        if entry.type == _ADDED:
            if stored.question is not None:
                await cache.apply_question(id, topic, stored)
            if vote.shown and vote.items:
                updater.catch_up()
                echo = topics.with_own_items(echoes.get(entry.seq), topic.own_items(vote))
                vote, echoes[entry.seq] = topics.vote_of(stored, echo), echo
            elif (vote.shown or stored.restates) and (
                own := own_wordings(vote, topic.votes, topic.record)
            ):
                echo = topics.with_own_items(echoes.get(entry.seq), own)
                vote, echoes[entry.seq] = topics.vote_of(stored, echo), echo
            old = topic.votes.in_place_of(vote) if topic.overrides.rulings else None
            if old is not None and vote.repeats(old):
                echo = topics.with_since(echoes.get(entry.seq), old.since or old.seq)
                vote, echoes[entry.seq] = topics.vote_of(stored, echo), echo
            if vote.given:
                at = LogPoint(entry.seq, entry.time)
                updater.set_premises(id, topic, cache.premises(vote.given), at, entry.seq)
            updater.add_vote(id, topic, vote, entry.time, stored.value)
            self._questions.on_answer(id, stored.source)
        else:
            updater.remove_vote(id, topic, vote, LogPoint(entry.seq, entry.time))

    async def _apply_other(
        self, id: str, entry: LogEntry, command: TopicCommand | None, commit: Commit
    ) -> None:
        data, at = entry.data or {}, LogPoint(entry.seq, entry.time)
        if entry.type in _POLICY_EVENTS:
            await self._change_policy(entry, commit)
        elif entry.type == sources.VERSIONED:
            self._updater.weights.set_version(entry.source or "", data["version"], entry.seq)
        elif entry.type == sources.RESET:
            self._updater.weights.reset(entry.source or "", entry.seq)
        elif entry.type in _SOURCE_EVENTS:
            self._updater.set_muted(entry.source or "", entry.type == sources.MUTED)
        elif entry.type == APPLIED:
            await self._alias_job.reweigh(id, at)
        elif entry.type == ASKED:
            self._questions.on_asked(id, entry)
        elif entry.type == _FORGOTTEN:
            if data.get("source_forgotten") and entry.source:
                self._updater.forget_source(entry.source)
            elif (topic := self._cache.get(id)) is not None:
                if topic.attribute:
                    await self._cache.apply_policy(id, topic, at)
                self._updater.forget_records(id, topic, data.get("seqs", []), at)
        elif command and command.kind == "ask":
            if command.question or self._policies.rules(command.attribute).policy.question:
                topic = self._cache.get_or_create(id, command)
                await self._cache.apply_policy(id, topic, at)
                await self._cache.apply_question(id, topic, command)
            self._questions.open(id, command.attribute, entry)
        elif command:
            topic = self._cache.get_or_create(id, command)
            await self._cache.apply_policy(id, topic, at)
            self._updater.end_wait_if_due(id, topic, at)
            self._updater.apply_command(id, topic, command)

    async def _end_waits(self, turn: Turn, at: LogPoint) -> None:
        """A wait ends by the log's clock, so that a lagging controller misses no answer in time."""
        ids = [timer.id for timer in turn.timers if timer.kind == _QUORUM_TIMER]
        await self._cache.load(ids)
        now = at if turn.is_caught_up else at._replace(time=turn.entries[-1].time)
        for id in ids:
            if (topic := self._cache.get(id)) is not None and topic.attribute:
                await self._cache.apply_policy(id, topic, now)
                with Blame("topic", id):
                    self._updater.end_wait_if_due(id, topic, now)
                self._updater.changes.deadlines[id] = topic.deadline

    async def _change_policy(self, entry: LogEntry, commit: Commit) -> None:
        seq = int(entry.ref or 0)
        policy = (await policies.fetch(self._board, [seq]))[seq]
        if entry.type == "policy.set":
            self._updater.change_policy(policy, seq, wake=(entry.data or {}).get("wake", True))
            commit.put("applied_policies", policy.attribute, str(seq))
        else:
            self._updater.change_policy(policy, None)
            commit.drop("applied_policies", policy.attribute)

    async def _reweigh(self, after: str, at: LogPoint) -> None:
        """Applies changed policies to the next batch of stored topics."""
        versions, self._work.reweighing = await topics.scan(self._board, after)
        if not self._work.indexed:
            self._updater.changes.new_topics += versions
            self._work.indexed = self._work.reweighing is None
        outdated = [
            id
            for id, version in versions.items()
            if (attribute := self._attributes.get(id[SUBJECT_ID_CHARS:])) is None
            or self._policies.rules(attribute).seq != version.policy
        ]
        await self._cache.load(outdated)
        # Topics that this turn created are not in Redis yet.
        changed = list(self._updater.changes.topics)
        for done, id in enumerate([*changed, *outdated], -len(changed)):
            if done > 0 and self._updater.changes.is_full:
                self._work.reweighing = outdated[done - 1]
                break
            if (topic := self._cache.get(id)) is not None and topic.attribute:
                self._attributes[id[SUBJECT_ID_CHARS:]] = topic.attribute
                await self._cache.apply_policy(id, topic, at)
        if self._work.reweighing is None or len(self._attributes) > _MAX_CACHED_ATTRIBUTES:
            self._attributes.clear()

    async def _list_stored(self, after: str) -> None:
        """Puts the next batch of topics that an earlier release stored in the index of sections."""
        versions, self._work.listing = await topics.scan(self._board, after)
        await self._cache.load(versions)
        for id in versions:
            if (topic := self._cache.get(id)) is not None:
                self._updater.changes.topics[id] = topic
                self._updater.changes.news.add(id)


def _topic_of(entry: LogEntry) -> str | None:
    """The id of the entry's topic; "" for the whole board; None if it is not for this stage."""
    if entry.type in _VOTE_EVENTS:
        stored = entry.observation
        if stored is None or is_private(stored.namespace):
            return None
        return topic_id(stored.subject, stored.attribute)
    if entry.type in _EVENTS_WITH_TOPIC_REF:
        return entry.ref or ""
    return "" if entry.type in _POLICY_EVENTS or entry.type in _SOURCE_EVENTS else None


def _commit_changes(changes: TopicChanges, entries: Mapping[int, LogEntry], commit: Commit) -> None:
    """`namespaces/stores/topics.py` describes the keys."""
    commit.charge(sum(map(len, changes.versions)) + _MEMBER_BYTES * len(changes.versions))
    commit.charge((TOPIC_ID_CHARS + _MEMBER_BYTES) * len(changes.new_topics))
    for id, deadline in changes.deadlines.items():
        if deadline is None:
            commit.clear_timer(_QUORUM_TIMER, id)
        else:
            commit.set_timer(_QUORUM_TIMER, id, deadline)
    indexes: dict[str, Mapping[str, int | None]] = {
        "versions": dict.fromkeys(changes.versions, 0),
        "topics_by_attribute": dict.fromkeys(map(topics.attribute_member, changes.new_topics), 0),
        "alike_topics": {topics.attribute_member(id): v for id, v in changes.alike.items()},
        "standing": {topics.vote_member(*vote): v for vote, v in changes.current_votes.items()},
        "superseded": changes.superseded,
        "lessons": changes.training_samples,
        "conflicts": changes.conflicts,
        "sources": changes.sources,
    }
    for key, members in indexes.items():
        commit.index_all(key, members)
    for seq, record in changes.echoes.items():
        _set_field(commit, "echoes", str(seq), record)
    for id, topic in changes.topics.items():
        commit.topic_versions[id] = topic.version
        if id in changes.news:
            commit.list_topic(id, section_of(topic.version), listed_form(topic.subject))
        if topic.totals is not None:
            commit.put("tallies", id, to_json([topic.totals.newest, topic.totals.scores]))
        elif id in changes.had_totals:
            commit.drop("tallies", id)
    for position, (type, id, row, seq, finding) in enumerate(changes.events):
        data: dict[str, object] | None = None
        namespace, cause = None, entries.get(seq)
        if type.startswith("finding."):
            status, namespace = STATUSES[row.status], "shared"
            data = {"confidence": row.confidence, "status": status, "voices": row.voices}
        if finding is not None:
            data = {**(data or {}), "finding": id + finding}
        if position in changes.quiet:
            data = {**(data or {}), "wake": False}
        demoted = id + (finding or row.key) if type == "finding.demoted" else None
        commit.emit(
            type,
            cause=cause,
            observation=row.ref,
            ref=id,
            namespace=namespace,
            data=data,
            demoted=demoted,
        )


def _set_field(commit: Commit, key: str, field: str, value: str | bytes | None) -> None:
    if value is None:
        commit.drop(key, field)
    else:
        commit.put(key, field, value)


STAGE = Corroboration
