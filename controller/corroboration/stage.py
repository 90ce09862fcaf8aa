"""The controller's stage that weighs observations, and promotes what is corroborated."""

from collections.abc import Mapping

from pydantic_core import from_json, to_json

from blackboard.model.rights import is_private
from blackboard.model.settings import Settings
from blackboard.model.topics.commands import COMMAND_EVENTS, TopicCommand
from blackboard.model.values import topic_id
from controller.corroboration import citing
from controller.corroboration.agenda import Agenda
from controller.corroboration.asking import ASKED, Asking
from controller.corroboration.policies import Policies, Rules
from controller.corroboration.scales import Scales
from controller.corroboration.topic import LiveTopic, Stamp
from controller.corroboration.upkeep import Upkeep
from controller.corroboration.weights import Weights
from namespaces.board_store import BoardStore
from namespaces.stores import policies as policies_store
from namespaces.stores import topic_commands, topics
from namespaces.stores.commits import Commit, Turn
from namespaces.stores.log import LogEntry

_ADDED = "observation.added"
_SAYS = frozenset({_ADDED, "observation.retracted", "observation.expired"})
_DIRECTIVES = frozenset(COMMAND_EVENTS.values())
_FORGOTTEN = "observation.forgotten"
_POLICIES = frozenset({"policy.set", "policy.removed"})
_BY_REF = _DIRECTIVES | _POLICIES | {_FORGOTTEN, ASKED}


class Corroboration:
    def __init__(self, board: BoardStore, settings: Settings) -> None:
        self._board = board
        self._settings = settings
        self._at_work: _AtWork | None = None

    def busy(self) -> str | None:
        return self._at_work.upkeep.busy() if self._at_work else None

    async def decide(self, turn: Turn, commit: Commit) -> None:
        if self._at_work is None:
            self._at_work = await _resume(self._board, self._settings, commit)
        await self._at_work.decide(turn, commit)


async def _resume(board: BoardStore, settings: Settings, commit: Commit) -> "_AtWork":
    resumed = await topics.resume(board)
    agenda = Agenda(**from_json(resumed.agenda or b"{}"))
    stored = to_json(agenda)
    applied = await policies_store.policy_records(board, resumed.policies)
    configured = [Rules.configured(p) for p in settings.policies.listed()]
    policies = Policies((Rules.of(policy, seq) for seq, policy in applied.items()), configured)
    if (identity := " ".join(sorted(str(rules.seq) for rules in configured))) != agenda.configured:
        agenda.configured, agenda.reweighing = identity, ""
        for rules in configured:
            commit.put("policy_records", str(rules.seq), rules.policy.model_dump_json())
    own = settings.corroboration
    scales = Scales(board, Weights(await topics.weights(board)), policies, agenda, own.cached_says)
    return _AtWork(board, scales, Asking(board, scales, own, resumed.asks), stored)


class _AtWork:
    def __init__(self, board: BoardStore, scales: Scales, asking: Asking, agenda: bytes) -> None:
        self._board = board
        self._scales = scales
        self._asking = asking
        self._stored_agenda = agenda
        self.upkeep = Upkeep(board, scales)

    async def decide(self, turn: Turn, commit: Commit) -> None:
        scales = self._scales
        changes = [(id, entry) for entry in turn.entries if (id := _concerns(entry)) is not None]
        ids = {id for id, _ in changes if id}
        scales.shelf.make_room(ids)
        await scales.shelf.load(ids)
        ordered = await topic_commands.fetch(
            self._board, [entry.seq for _, entry in changes if entry.type in _DIRECTIVES]
        )
        await self._trace_echoes([entry for _, entry in changes], commit)
        for id, entry in changes:
            stored = entry.observation
            if stored is None or entry.type not in _SAYS:
                await self._follow(id, entry, ordered, commit)
                continue
            topic = scales.shelf.open(id, stored.attribute)
            if topic.rules is not scales.policies.rules(stored.attribute):
                await scales.conform(id, topic, Stamp(entry.seq, entry.time), commit)
            if entry.type == _ADDED:
                say = topics.vote_of(stored, scales.echoes.get(entry.seq))
                scales.observe(id, topic, say, entry, commit)
                self._asking.heard(id, stored.source)
            else:
                scales.end(id, topic, stored, entry, commit)
        await self.upkeep.work(turn, commit)
        await self._asking.decide(turn, commit)
        scales.close(commit)
        if (agenda := to_json(scales.agenda)) != self._stored_agenda:
            self._stored_agenda = agenda
            commit.put("corroboration", "agenda", agenda)

    async def _trace_echoes(self, entries: list[LogEntry], commit: Commit) -> None:
        added = (entry.observation for entry in entries if entry.type == _ADDED)
        if echoes := [stored for stored in added if stored and topics.is_echo(stored)]:
            self._scales.echoes.update(await citing.trace(self._board, echoes))
            for seq, record in self._scales.echoes.items():
                commit.put("echoes", str(seq), record)

    async def _follow(
        self, id: str, entry: LogEntry, ordered: Mapping[int, TopicCommand], commit: Commit
    ) -> None:
        scales, data = self._scales, entry.data or {}
        if entry.type in _POLICIES:
            await self._change_policy(entry, commit)
        elif entry.type == ASKED:
            self._asking.sent(id, entry)
        elif entry.type == _FORGOTTEN:
            if data.get("source_forgotten") and entry.source:
                scales.forget_source(entry.source, commit)
            elif (topic := scales.shelf.get(id)) is not None:
                await self._conform(id, topic, entry, commit)
                scales.forget(id, topic, data.get("seqs", []), entry, commit)
        elif (directive := ordered.get(entry.seq)) is None:
            return
        elif directive.kind == "ask":
            budget, timeout = data["budget"], data["timeout"]
            self._asking.open(id, directive.attribute, entry.seq, entry, budget, timeout)
        else:
            topic = scales.shelf.open(id, directive.attribute)
            await self._conform(id, topic, entry, commit)
            scales.follow(id, topic, directive, entry, commit)

    async def _conform(self, id: str, topic: LiveTopic, entry: LogEntry, commit: Commit) -> None:
        if topic.attribute:
            await self._scales.conform(id, topic, Stamp(entry.seq, entry.time), commit)

    async def _change_policy(self, entry: LogEntry, commit: Commit) -> None:
        seq = int(entry.ref or 0)
        policy = (await policies_store.policy_records(self._board, [seq]))[seq]
        if entry.type == "policy.set":
            self._scales.policies.set(Rules.of(policy, seq))
            commit.put("applied_policies", policy.attribute, str(seq))
        else:
            self._scales.policies.remove(policy.attribute)
            commit.drop("applied_policies", policy.attribute)
        self._scales.agenda.reweighing = ""


def _concerns(entry: LogEntry) -> str | None:
    """The id of the entry's topic; "" for the whole board; None if it is not for this stage."""
    if entry.type in _SAYS:
        stored = entry.observation
        if stored is None or is_private(stored.namespace):
            return None
        return topic_id(stored.subject, stored.attribute)
    if entry.type not in _BY_REF:
        return None
    return "" if entry.type in _POLICIES else entry.ref or ""


STAGE = Corroboration
