"""Asks judges to compare new wordings, and knows which verdicts are still to come."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from blackboard.model.dispatch_records import TaskOutcome
from blackboard.model.topics.judges import may_judge
from controller.corroboration.core.updates import TopicChanges
from controller.corroboration.roster import COMPARED, Roster
from namespaces.stores.commits import Commit, Turn
from namespaces.stores.log import LogEntry

_MAX_PENDING = 10_000


class PendingVerdict(NamedTuple):
    judge: str
    since: int


class Judging:
    """It is kept in memory only: after a restart, `ask` may ask one agent more than it needs."""

    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self._pending: dict[str, dict[int, PendingVerdict]] = {}
        """By topic, and the seq of the observation that has the new wording."""
        self._events: dict[int, tuple[str, int]] = {}
        """The same two, by the seq of the event that asks the judge."""

    async def request(
        self, changes: TopicChanges, entries: Mapping[int, LogEntry], now: int, commit: Commit
    ) -> None:
        """Sends each new wording to one judge whose verdict counts, a running one if it can."""
        requests = []
        for id, seq in changes.new_rivals:
            topic = changes.topics[id]
            listed = topic.rules.policy.judges
            judges = [
                name
                for name in self._roster.handlers(COMPARED, topic.attribute)
                if may_judge(name, listed, (vote.source for vote in topic.votes))
            ]
            if judges:
                requests.append((id, seq, sorted(judges, key=listed.index) if listed else judges))
        available = await self._roster.available({name for *_, names in requests for name in names})
        for id, seq, judges in requests:
            judge = next((name for name in judges if name in available), judges[0])
            commit.emit(COMPARED, cause=entries[seq], observation=seq, ref=id, data={"to": judge})
            if judge in available:
                self._pending.setdefault(id, {})[seq] = PendingVerdict(judge, now)
        for records in (self._pending, self._events):
            while len(records) > _MAX_PENDING:
                del records[next(iter(records))]  # type: ignore[arg-type]

    def take_ended(self, turn: Turn) -> Iterator[tuple[str, TaskOutcome]]:
        """Yields the topic and the outcome of each comparison that has ended."""
        for entry in turn.entries if self._pending else ():
            if entry.type == COMPARED and entry.ref in self._pending:
                self._events[entry.seq] = entry.ref, entry.observation_seq
        for outcome in turn.outcomes:
            for id, seq in filter(None, (self._events.pop(each, None) for each in outcome.seqs)):
                self._pending.get(id, {}).pop(seq, None)
                if not self._pending.get(id):
                    self._pending.pop(id, None)
                yield id, outcome

    def pending(self, id: str) -> Sequence[PendingVerdict]:
        return list(self._pending.get(id, {}).values())
