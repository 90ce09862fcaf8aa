"""Chooses who is asked next about a topic, and who judges a new wording."""

from dataclasses import dataclass, field
from random import Random

from pydantic_core import from_json, to_json

from blackboard.model.patterns import matches
from blackboard.model.settings import CorroborationSettings
from blackboard.model.topics.versions import PROMOTED
from controller.corroboration.scales import Scales
from controller.corroboration.topic import LiveTopic
from namespaces.board_store import BoardStore
from namespaces.stores import agents
from namespaces.stores.agents import StoredAgent
from namespaces.stores.commits import Commit, Turn
from namespaces.stores.log import LogEntry

ASKED = "topic.asked"
COMPARED = "topic.compared"


def offers(agent: StoredAgent, kind: str, attribute: str) -> bool:
    """Whether the agent has declared that it answers, or judges, the attribute."""
    return any(
        condition.type == kind and matches(condition.attribute, attribute)
        for trigger in agent.spec.triggers
        for condition in trigger.conditions
    )


@dataclass(slots=True)
class Question:
    """An open one. Times are microseconds."""

    ref: int
    """The seq of a record that names the topic."""
    attribute: str
    chain: int
    task: int
    budget: int
    patience: int
    deadline: int | None
    passed: list[str] = field(default_factory=list)
    """Who is not to be asked, or not again."""
    waiting: dict[str, int] = field(default_factory=dict)
    """Who has been asked and has not answered, with the seq of that event once it is known."""
    latest: str | None = None
    asked_at: int = 0
    read_to: int = 0
    """A task has ended, and its answer may lie in the log up to here."""

    @property
    def cause(self) -> LogEntry:
        return LogEntry(self.ref, ASKED, 0, self.chain, self.task, 0, None)


class Asking:
    def __init__(
        self,
        board: BoardStore,
        scales: Scales,
        settings: CorroborationSettings,
        stored: dict[str, bytes],
    ) -> None:
        self._board = board
        self._scales = scales
        self._settings = settings
        self._open = {id: Question(**from_json(record)) for id, record in stored.items()}
        self._stirred = set(self._open)
        self._agents: list[StoredAgent] = []
        self._revision = 0

    def open(
        self, id: str, attribute: str, ref: int, cause: LogEntry, budget: int, timeout: float | None
    ) -> None:
        """A second question on a topic joins the first, so that nobody is paid twice."""
        patience, deadline = int(self._settings.patience * 1e6), None
        if timeout is not None:
            patience, deadline = (
                min(patience, int(timeout * 1e6 / 3)),
                cause.time + int(timeout * 1e6),
            )
        question = self._open.setdefault(
            id, Question(ref, attribute, cause.chain, cause.task, budget, patience, deadline)
        )
        question.budget = max(question.budget, budget)
        question.deadline = question.deadline and deadline and max(question.deadline, deadline)
        # The asker waits for the answer, and may have no worker free to give one.
        question.passed += [cause.source] if cause.source else []
        self._stirred.add(id)

    def sent(self, id: str, entry: LogEntry) -> None:
        question, name = self._open.get(id), (entry.data or {})["to"]
        if question is not None and name in question.waiting:
            question.waiting[name] = entry.seq
            self._stirred.add(id)

    def heard(self, id: str, source: str) -> None:
        if (question := self._open.get(id)) is not None:
            question.waiting.pop(source, None)

    async def decide(self, turn: Turn, commit: Commit) -> None:
        scales = self._scales
        for id, cause in scales.opened:
            topic = scales.changed[id]
            if (budget := topic.rules.policy.ask) and id not in self._open and topic.version.rows:
                self.open(id, topic.attribute, topic.version.rows[0].ref, cause, budget, None)
        if not (self._open or scales.reworded):
            return
        if (revision := turn.revisions.get("agents", 0)) != self._revision:
            self._agents, self._revision = await agents.load(self._board), revision
        self._call_judges(commit)
        self._note_endings(turn)
        due = self._stirred | scales.changed.keys() | {t.id for t in turn.timers if t.kind == "ask"}
        due &= self._open.keys()
        self._stirred = set()
        await scales.shelf.load(due)
        for id in sorted(due):
            question = self._open[id]
            if question.read_to > turn.end:
                self._stirred.add(id)
            elif not await self._go_on(id, question, turn.now, commit):
                del self._open[id]
                commit.drop("asks", id)
                commit.clear_timer("ask", id)
                commit.notify("asks")
                commit.emit("ask.closed", cause=question.cause, observation=question.ref, ref=id)
                continue
            commit.put("asks", id, to_json(question))

    def _call_judges(self, commit: Commit) -> None:
        for id, ref, cause in self._scales.reworded if self._agents else ():
            attribute = self._scales.changed[id].attribute
            judge = next((a.name for a in self._agents if offers(a, COMPARED, attribute)), None)
            if judge is not None:
                commit.emit(COMPARED, cause=cause, observation=ref, ref=id, data={"to": judge})

    def _note_endings(self, turn: Turn) -> None:
        ended = {(outcome.agent, seq) for outcome in turn.outcomes for seq in outcome.seqs}
        # A quick agent can finish before the log is read as far as its question.
        early = {name for name, seq in ended if seq > turn.end}
        for id, question in self._open.items() if ended else ():
            for name, seq in list(question.waiting.items()):
                if (name, seq) in ended or (not seq and name in early):
                    del question.waiting[name]
                    question.read_to = turn.head
                    self._stirred.add(id)

    async def _go_on(self, id: str, question: Question, now: int, commit: Commit) -> bool:
        """Asks the next agent if it is time to. False when the question is over."""
        topic = self._scales.shelf.get(id)
        rows = topic.version.rows if topic else ()
        if (rows and rows[0].status == PROMOTED) or now >= (question.deadline or now + 1):
            return False
        until = question.asked_at + question.patience
        if question.latest not in question.waiting or now >= until:
            name = await self._choose(question, topic) if question.budget else None
            if name is None:
                until = question.asked_at + int(self._settings.last_wait * 1e6)
                if not question.waiting or now >= until:
                    return False
            else:
                question.budget -= 1
                question.passed.append(name)
                question.waiting[name] = 0
                question.latest, question.asked_at, until = name, now, now + question.patience
                commit.emit(
                    ASKED, cause=question.cause, observation=question.ref, ref=id, data={"to": name}
                )
        commit.set_timer("ask", id, min(until, question.deadline or until))
        return True

    async def _choose(self, question: Question, topic: LiveTopic | None) -> str | None:
        """The highest draw of reliability: mostly the best, and now and then a little-known one."""
        spoken = {say.source for say in topic.says} if topic else set()
        names = [
            agent.name
            for agent in self._agents
            if offers(agent, ASKED, question.attribute)
            and agent.name not in spoken
            and agent.name not in question.passed
        ]
        standings = await agents.statuses(self._board, names) if names else {}
        weights, chance = self._scales.weights, Random(f"{question.ref} {len(question.passed)}")
        heard = set(map(weights.voice, spoken))

        def promise(name: str) -> tuple[bool, float]:
            return weights.voice(name) not in heard, weights.draw(name, question.attribute, chance)

        return max((n for n in names if standings[n].is_available), key=promise, default=None)
