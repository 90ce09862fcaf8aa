"""Asks agents about topics, and asks judges to compare new wordings."""

from collections.abc import Mapping

from pydantic_core import from_json, to_json

from blackboard.model.dispatch_records import StoredAgent
from blackboard.model.patterns import matches
from blackboard.model.settings import CorroborationSettings
from controller.corroboration.core.questions import Question
from controller.corroboration.core.updates import TopicChanges
from controller.corroboration.core.weights import Weights
from controller.corroboration.topic_cache import TopicCache
from namespaces.board_store import BoardStore
from namespaces.stores import agents
from namespaces.stores.commits import Commit, Turn
from namespaces.stores.log import LogEntry

ASKED = "topic.asked"
COMPARED = "topic.compared"


def has_declared(agent: StoredAgent, kind: str, attribute: str) -> bool:
    """Whether the agent has declared that it answers, or judges, the attribute."""
    return any(
        condition.type == kind and matches(condition.attribute, attribute)
        for trigger in agent.spec.triggers
        for condition in trigger.conditions
    )


class OpenQuestions:
    def __init__(
        self,
        board: BoardStore,
        cache: TopicCache,
        weights: Weights,
        settings: CorroborationSettings,
        stored: dict[str, bytes],
    ) -> None:
        self._board = board
        self._cache = cache
        self._weights = weights
        self._settings = settings
        self._open = {id: Question(**from_json(record)) for id, record in stored.items()}
        self._changed = set(self._open)
        self._agents: list[StoredAgent] = []
        self._revision = 0

    def open(
        self, id: str, attribute: str, ref: int, cause: LogEntry, budget: int, timeout: float | None
    ) -> None:
        """A second question on a topic joins the first, so that no agent is asked twice."""
        patience, deadline = int(self._settings.patience * 1e6), None
        if timeout is not None:
            patience = min(patience, int(timeout * 1e6 / 3))
            deadline = cause.time + int(timeout * 1e6)
        new = Question(ref, attribute, cause.chain, cause.task, budget, patience, deadline)
        self._open.setdefault(id, new).join(budget, deadline, cause.source)
        self._changed.add(id)

    def on_asked(self, id: str, entry: LogEntry) -> None:
        question, name = self._open.get(id), (entry.data or {})["to"]
        if question is not None and name in question.waiting:
            question.waiting[name] = entry.seq
            self._changed.add(id)

    def on_answer(self, id: str, source: str) -> None:
        if (question := self._open.get(id)) is not None:
            question.waiting.pop(source, None)

    async def decide(
        self, turn: Turn, changes: TopicChanges, entries: Mapping[int, LogEntry], commit: Commit
    ) -> None:
        for type, id, _, cause, _ in changes.events:
            if type == "conflict.opened" and cause and id not in self._open:
                topic = changes.topics[id]
                if (budget := topic.rules.policy.ask) and (rows := topic.version.rows):
                    self.open(id, topic.attribute, rows[0].ref, entries[cause], budget, None)
        if not (self._open or changes.new_rivals):
            return
        if (revision := turn.revisions.get("agents", 0)) != self._revision:
            self._agents, self._revision = await agents.load(self._board), revision
        for id, seq in changes.new_rivals if self._agents else ():
            if judges := self._declared(COMPARED, changes.topics[id].attribute):
                data = {"to": judges[0]}
                commit.emit(COMPARED, cause=entries[seq], observation=seq, ref=id, data=data)
        self._note_ended_tasks(turn)
        due = self._changed | changes.topics.keys() | {t.id for t in turn.timers if t.kind == "ask"}
        due &= self._open.keys()
        self._changed = set()
        await self._cache.load(due)
        for id in sorted(due):
            question = self._open[id]
            if question.read_to > turn.end:
                self._changed.add(id)
            elif not await self._advance(id, question, turn.now, commit):
                del self._open[id]
                commit.drop("asks", id)
                commit.clear_timer("ask", id)
                commit.notify("asks")
                _emit(commit, "ask.closed", id, question)
                continue
            commit.put("asks", id, to_json(question))

    def _declared(self, kind: str, attribute: str) -> list[str]:
        return [agent.name for agent in self._agents if has_declared(agent, kind, attribute)]

    def _note_ended_tasks(self, turn: Turn) -> None:
        ended = {(outcome.agent, seq) for outcome in turn.outcomes for seq in outcome.seqs}
        # A quick agent can finish before the log is read as far as its question.
        early = {name for name, seq in ended if seq > turn.end}
        for id, question in self._open.items() if ended else ():
            for name, seq in list(question.waiting.items()):
                if (name, seq) in ended or (not seq and name in early):
                    del question.waiting[name]
                    question.read_to = turn.head
                    self._changed.add(id)

    async def _advance(self, id: str, question: Question, now: int, commit: Commit) -> bool:
        """Asks the next agent if it is time to. False when the question is over."""
        topic = self._cache.get(id)
        if (topic and topic.version.promoted()) or question.has_expired(now):
            return False
        until = question.asked_at + question.patience
        if question.latest not in question.waiting or now >= until:
            voters = {vote.source for vote in topic.votes} if topic else set()
            available = await self._available(question, voters) if question.budget else []
            if name := question.choose(available, voters, self._weights):
                question.record_asked(name, now)
                until = now + question.patience
                _emit(commit, ASKED, id, question, {"to": name})
            else:
                until = question.asked_at + int(self._settings.last_wait * 1e6)
                if not question.waiting or now >= until:
                    return False
        commit.set_timer("ask", id, min(until, question.deadline or until))
        return True

    async def _available(self, question: Question, voters: set[str]) -> list[str]:
        declared = self._declared(ASKED, question.attribute)
        names = [name for name in declared if name not in voters and name not in question.passed]
        statuses = await agents.statuses(self._board, names) if names else {}
        return [name for name in names if statuses[name].is_available]


def _emit(
    commit: Commit, type: str, id: str, question: Question, data: dict[str, str] | None = None
) -> None:
    cause = LogEntry(question.ref, ASKED, 0, question.chain, question.task, 0, None)
    commit.emit(type, cause=cause, observation=question.ref, ref=id, data=data)
