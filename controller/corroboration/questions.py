"""Asks agents about topics, until a value is promoted or a limit is reached."""

from collections.abc import Mapping

from pydantic import TypeAdapter
from pydantic_core import to_json

from blackboard.model.parts import owner_of
from blackboard.model.set_aside import BoardPart
from blackboard.model.settings import CorroborationSettings
from blackboard.model.spending import NANOS
from blackboard.model.topics.ask_endings import AskEnding, EndReason
from blackboard.model.topics.premises import counted
from controller.corroboration.core.questions import AskLimits, Question
from controller.corroboration.core.topic import TopicState
from controller.corroboration.core.updates import TopicChanges
from controller.corroboration.core.weights import Weights
from controller.corroboration.judging import Judging
from controller.corroboration.roster import ASKED, Roster
from controller.corroboration.topic_cache import TopicCache
from controller.failures import Blame
from controller.fairness import pause_if_due
from namespaces.board_store import BoardStore
from namespaces.stores.commits import Commit, Turn
from namespaces.stores.log import LogEntry

_QUESTION = TypeAdapter(Question)


class OpenQuestions:
    def __init__(
        self,
        board: BoardStore,
        cache: TopicCache,
        weights: Weights,
        settings: CorroborationSettings,
        stored: dict[str, bytes],
    ) -> None:
        self._cache = cache
        self._weights = weights
        self._settings = settings
        self._open = {id: _QUESTION.validate_json(record) for id, record in stored.items()}
        self._changed = set(self._open)
        self._roster = Roster(board)
        self._judging = Judging(self._roster)

    def open(self, id: str, attribute: str, entry: LogEntry) -> None:
        """Opens the question that a caller's `ask.opened` entry asks."""
        self._join(id, attribute, entry.seq, entry, AskLimits(**entry.data or {})).has_asker = True

    def _join(
        self, id: str, attribute: str, ref: int, cause: LogEntry, limits: AskLimits
    ) -> Question:
        """A second question on a topic joins the first, so that no agent is asked twice."""
        patience, deadline = int(self._settings.patience * 1e6), None
        if limits.timeout is not None:
            patience = min(patience, int(limits.timeout * 1e6 / 3))
            deadline = cause.time + int(limits.timeout * 1e6)
        new = Question(ref, attribute, cause.chain, cause.task, limits.budget, patience, deadline)
        new.max_spend = limits.max_spend
        question = self._open.setdefault(id, new)
        question.join(limits, deadline, cause.source)
        self._changed.add(id)
        return question

    def on_asked(self, id: str, entry: LogEntry) -> None:
        question, name = self._open.get(id), (entry.data or {})["to"]
        if question is not None and name in question.waiting:
            question.waiting[name] = question.asked[name] = entry.seq
            self._changed.add(id)

    def on_answer(self, id: str, source: str) -> None:
        """Takes note of an observation or an abstention."""
        if (question := self._open.get(id)) is not None:
            self._changed.add(id)
            # Under a limit, wait for the task's end: it may report its cost after its answer.
            if question.max_spend is None:
                question.waiting.pop(owner_of(source), None)

    async def decide(
        self, turn: Turn, changes: TopicChanges, entries: Mapping[int, LogEntry], commit: Commit
    ) -> None:
        for type, id, _, cause, _ in changes.events:
            if type == "conflict.opened" and cause and id not in self._open:
                topic = changes.topics[id]
                if (budget := topic.rules.policy.ask) and (rows := topic.version.rows):
                    self._join(id, topic.attribute, rows[0].ref, entries[cause], AskLimits(budget))
        self._note_verdicts(turn)
        if not (self._open or changes.new_rivals):
            return
        await self._roster.refresh(turn)
        await self._judging.request(changes, entries, turn.now, commit)
        self._note_ended_tasks(turn)
        due = self._changed | changes.topics.keys() | {t.id for t in turn.timers if t.kind == "ask"}
        due &= self._open.keys()
        self._changed = set()
        await self._cache.load(due)
        for id in sorted(due):
            question = self._open[id]
            await pause_if_due()
            if question.read_to > turn.end or BoardPart("topic", id) in turn.set_aside:
                self._changed.add(id)
            else:
                with Blame("topic", id):
                    reason = await self._advance(id, question, turn.now, commit)
                if reason:
                    self._close(id, reason, commit)
                    continue
            commit.put("asks", id, to_json(question))

    def _close(self, id: str, reason: EndReason, commit: Commit) -> None:
        question = self._open.pop(id)
        ending = AskEnding(reason, len(question.asked), question.spent)
        commit.drop("asks", id)
        if question.has_asker:
            commit.put("ask_endings", id, to_json(ending))
        commit.clear_timer("ask", id)
        commit.notify("asks")
        _emit(commit, "ask.closed", id, question, ending._asdict())

    def _note_verdicts(self, turn: Turn) -> None:
        for id, outcome in self._judging.take_ended(turn):
            if (question := self._open.get(id)) is not None:
                question.verdict_costs += outcome.cost / NANOS
                question.read_to = turn.head
                self._changed.add(id)

    def _note_ended_tasks(self, turn: Turn) -> None:
        ended = {(each.agent, seq): each for each in turn.outcomes for seq in each.seqs}
        for id, question in self._open.items() if ended else ():
            for name, seq in {**question.asked, **question.waiting}.items():
                if (outcome := ended.get((name, seq))) is not None:
                    question.waiting.pop(name, None)
                    if outcome.cost:
                        question.costs[name] = outcome.cost / NANOS
                    question.read_to = turn.head
                    self._changed.add(id)

    async def _advance(
        self, id: str, question: Question, now: int, commit: Commit
    ) -> EndReason | None:
        """Asks the next agents if it is time to. Returns why the question is over, if it is."""
        topic = self._cache.get(id)
        if topic and topic.version.promoted():
            return "promoted"
        if question.has_expired(now):
            return "timeout"
        # A verdict that is still to come may promote a value, as an answer may.
        verdicts = [verdict.since for verdict in self._judging.pending(id)]
        in_round = [question.asked_at] if question.is_round_open() else []
        until = max(verdicts + in_round, default=0) + question.patience
        if now >= until:
            if reason := await self._ask_next(id, question, topic, now, commit):
                late = [question.asked_at] if question.waiting else []
                last_wait = int(self._settings.last_wait * 1e6)
                until = max(verdicts + late, default=0) + last_wait
                # The end of the policy's `within` may promote a value too, with no more answers.
                if topic and topic.deadline and topic.deadline <= now + last_wait:
                    until = max(until, topic.deadline, now + 1)
                if now >= until:
                    return reason
            else:
                until = now + question.patience
        commit.set_timer("ask", id, min(until, question.deadline or until))
        return None

    async def _ask_next(
        self, id: str, question: Question, topic: TopicState | None, now: int, commit: Commit
    ) -> EndReason | None:
        """Starts a round, or returns why there can be none."""
        votes = counted(topic.votes, topic.record) if topic else ()
        voters = {owner_of(vote.source) for vote in votes}
        if not (handlers := self._roster.handlers(ASKED, question.attribute)):
            return "no_agents"
        done = voters | set(question.passed)
        if not (left := {name: each for name, each in handlers.items() if name not in done}):
            return "all_asked"
        if not question.budget:
            return "budget"
        if not (costs := await self._roster.costs(left)):
            return "unavailable"
        is_disputed = topic is not None and len(topic.version.rows) > 1
        names = question.start_round(costs, voters, self._weights, now, is_disputed=is_disputed)
        if not names:
            return "max_spend"
        for name in names:
            _emit(commit, ASKED, id, question, {"to": name})
        return None


def _emit(commit: Commit, type: str, id: str, question: Question, data: dict[str, object]) -> None:
    cause = LogEntry(question.ref, ASKED, 0, question.chain, question.task, 0, None)
    commit.emit(type, cause=cause, observation=question.ref, ref=id, data=data)
