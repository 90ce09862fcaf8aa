"""Puts each change to a topic on the scales, and what comes of it into the commit."""

from pydantic_core import to_json

from blackboard.model.topics.commands import TopicCommand
from blackboard.model.topics.versions import DIRECTED, STATUSES, TopicVersion, encode
from blackboard.model.topics.votes import Vote
from blackboard.model.values import value_key
from controller.corroboration.agenda import RULING_LESSONS, Agenda
from controller.corroboration.policies import Policies
from controller.corroboration.shelf import Shelf, encode_running
from controller.corroboration.topic import LiveTopic, Stamp, events_between
from controller.corroboration.weights import Weights
from namespaces.board_store import BoardStore
from namespaces.stores import topics
from namespaces.stores.commits import Commit
from namespaces.stores.log import LogEntry
from namespaces.stores.observations import StoredObservation

_MEMBER_BYTES = 110
"""What Redis takes for a member of a sorted set, beside its text. As in `versions.lua`."""
_KNOWN_SOURCES = 10_000


def _store(id: str, version: TopicVersion, old: TopicVersion, commit: Commit) -> None:
    member = encode(id, version, old)
    commit.index("versions", member)
    commit.charge(len(member) + _MEMBER_BYTES)


class Scales:
    def __init__(
        self, board: BoardStore, weights: Weights, policies: Policies, agenda: Agenda, room: int
    ) -> None:
        self._board = board
        self.weights = weights
        self.policies = policies
        self.agenda = agenda
        self.shelf = Shelf(board, policies, room)
        self.changed: dict[str, LiveTopic] = {}
        """In this turn."""
        self.opened: list[tuple[str, LogEntry]] = []
        """The conflicts that this turn's entries opened."""
        self.reworded: list[tuple[str, int, LogEntry]] = []
        """The topic and `ref` of each finding that this turn's entries set beside another."""
        self.echoes: dict[int, str] = {}
        """The records of this turn's echoes."""
        self._large: set[str] = set()
        self._sources: set[str] = set()

    def observe(
        self, id: str, topic: LiveTopic, say: Vote, entry: LogEntry, commit: Commit
    ) -> None:
        if say.source not in self._sources:
            if len(self._sources) >= _KNOWN_SOURCES:
                self._sources.clear()
            self._sources.add(say.source)
            commit.index("sources", say.source)
        old = self._before(id, topic)
        if topic.begin(say, entry.seq, entry.time, self.weights):
            self.shelf.grew(1)
            _store(id, topic.version, old, commit)
            return
        size = len(topic.says)
        for gone in topic.add(say, Stamp(entry.seq, entry.time), self.weights):
            commit.unindex("standing", topics.standing_member(id, gone.key, gone.seq))
            commit.index("superseded", str(gone.seq), entry.seq)
        now, rows = len(topic.says), topic.version.rows
        self.shelf.grew(now - size)
        if now > 1:
            self.agenda.lessons += not topic.says.many
            if size <= 1:
                commit.index("lessons", id)
            if len(rows) > 1 and any(row.ref == say.seq for row in rows):
                self.reworded.append((id, say.seq, entry))
        self._record(id, topic, old, entry, commit)

    def end(
        self, id: str, topic: LiveTopic, stored: StoredObservation, entry: LogEntry, commit: Commit
    ) -> None:
        old, size, key = self._before(id, topic), len(topic.says), value_key(stored.value)
        topic.end(stored.seq, stored.source, key, Stamp(entry.seq, entry.time), self.weights)
        commit.unindex("standing", topics.standing_member(id, key, stored.seq))
        self.shelf.grew(len(topic.says) - size)
        self.agenda.lessons += size > max(len(topic.says), 1) and not topic.says.many
        self._record(id, topic, old, entry, commit)

    def follow(
        self, id: str, topic: LiveTopic, directive: TopicCommand, entry: LogEntry, commit: Commit
    ) -> None:
        old = self._before(id, topic)
        topic.follow(directive, self.weights)
        self.agenda.lessons += RULING_LESSONS if directive.kind in ("rule", "withdraw") else 1
        self._record(id, topic, old, entry, commit)

    def forget(
        self, id: str, topic: LiveTopic, erased: list[int], entry: LogEntry, commit: Commit
    ) -> None:
        old = self._before(id, topic)
        topic.recount(Stamp(entry.seq, entry.time), self.weights, set(erased))
        for seq in erased:
            commit.drop("echoes", str(seq))
        self.agenda.erased += 1
        self._record(id, topic, old, entry, commit)

    def forget_source(self, source: str, commit: Commit) -> None:
        self.weights.forget(source)
        self._sources.discard(source)
        self.agenda.erased += 1
        commit.unindex("sources", source)

    async def rerank(self, id: str, stamp: Stamp, commit: Commit) -> None:
        topic = self.shelf.get(id)
        if topic is None or not topic.version.rows:
            commit.unindex("lessons", id)
            return
        await self.conform(id, topic, stamp, commit)
        old = self._before(id, topic)
        topic.rerank(stamp, self.weights)
        self._record(id, topic, old, None, commit)

    async def conform(self, id: str, topic: LiveTopic, stamp: Stamp, commit: Commit) -> None:
        """Weighs the topic again if its policy has changed, as it stood just before `stamp`."""
        rules = self.policies.rules(topic.attribute)
        if rules.seq == topic.rules.seq:
            return
        old, says = self._before(id, topic), list(topic.says)
        if rules.policy.many != topic.says.many:
            # A source's earlier values stand under `many`, and only its last one otherwise.
            for say in says:
                commit.unindex("standing", topics.standing_member(id, say.key, say.seq))
                commit.index("superseded", str(say.seq), stamp.seq)
            self.shelf.grew(-len(says))
            says = await self._replay(id, stamp.seq - 1, rules.policy.many, commit)
            self.shelf.grew(len(says))
        topic.adopt(rules, says, stamp, self.weights)
        if len(says) > 1:
            self.agenda.lessons += 1
            commit.index("lessons", id)
        self._record(id, topic, old, None, commit)

    async def _replay(self, id: str, at: int, many: bool, commit: Commit) -> list[Vote]:
        says = list(await topics.replay(self._board, id, at, many, self.echoes))
        for say in says:
            commit.index("standing", topics.standing_member(id, say.key, say.seq))
            commit.unindex("superseded", str(say.seq))
        return says

    def close(self, commit: Commit) -> None:
        """Ends the turn: stores once what may have changed many times."""
        for id, topic in self.changed.items():
            if topic.running is not None:
                commit.put("tallies", id, encode_running(topic.running))
            elif id in self._large:
                commit.drop("tallies", id)
        for key, record in self.weights.take_changes().items():
            if record is None:
                commit.drop("weights", key)
            else:
                commit.put("weights", key, to_json(record))
        for each in (self.changed, self._large, self.opened, self.reworded, self.echoes):
            each.clear()

    def _before(self, id: str, topic: LiveTopic) -> TopicVersion:
        self.changed[id] = topic
        if topic.running is not None:
            self._large.add(id)
        return topic.version

    def _record(
        self, id: str, topic: LiveTopic, old: TopicVersion, cause: LogEntry | None, commit: Commit
    ) -> None:
        new = topic.version
        if new is old:
            return
        _store(id, new, old, commit)
        if new.flags & DIRECTED or topic.rules.policy.min_voices == 1:
            commit.index("lessons", id)
        for kind, row in events_between(old, new):
            data, namespace, ref = None, None, row.ref
            if kind.startswith("finding."):
                status, namespace = STATUSES[row.status], "shared"
                data = {"confidence": row.confidence, "status": status, "voices": row.voices}
            elif kind == "ruling.challenged":
                ref = topic.orders.rulings[-1].seq
            elif new.contested:
                self.agenda.conflicts += 1
                commit.index("conflicts", id, self.agenda.conflicts)
                if cause is not None:
                    self.opened.append((id, cause))
            else:
                commit.unindex("conflicts", id)
            commit.emit(kind, cause=cause, observation=ref, ref=id, namespace=namespace, data=data)
