"""Weighs topics again when the findings that their observations rest on fall or rise."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import islice

from blackboard.model.topics.premises import topic_of
from controller.corroboration.core.topic import LogPoint
from controller.corroboration.core.updates import TopicUpdater
from controller.corroboration.topic_cache import TopicCache
from controller.fairness import pause_if_due
from namespaces.board_store import BoardStore
from namespaces.stores import premises
from namespaces.stores.commits import Commit
from namespaces.stores.observations import StoredObservation

FOLLOWING = "weighing what rests on a changed premise"

_TOPICS_PER_TURN = 200
_BACKLOG_TOPICS_PER_TURN = 40
"""Once a change has outlasted its own turn, short turns let other topics go on between them."""
_ROUND_COST = 4
"""A round trip to Redis costs about as much as weighing this many topics."""


@dataclass(slots=True)
class _Change:
    """A topic whose promoted findings have changed."""

    after: str = ""
    """The last of its dependants that has been weighed since."""
    cause: int = 0


class PremiseFollower:
    """A change is followed at once, within a budget for each turn. Later turns do the rest."""

    def __init__(self, board: BoardStore, cache: TopicCache, updater: TopicUpdater) -> None:
        self._board = board
        self._cache = cache
        self._updater = updater
        self._queue: dict[str, _Change] = {}
        self._stored: dict[str, str] = {}
        self._is_used = False
        """Whether the board has premises. One that has none pays nothing."""
        self._without_dependants: set[str] = set()
        self._budget = 0

    @property
    def is_busy(self) -> bool:
        return bool(self._queue)

    async def resume(self) -> None:
        self._is_used = await premises.exist(self._board)
        self._stored = await premises.unfinished(self._board)
        self._queue = {id: _Change(after) for id, after in self._stored.items()}

    async def begin_turn(self, ids: Collection[str], added: Iterable[StoredObservation]) -> None:
        """`ids` are the topics that the turn's entries change."""
        self._budget = _BACKLOG_TOPICS_PER_TURN if self._queue else _TOPICS_PER_TURN
        if needed := {topic_of(premise) for stored in added for premise in stored.given}:
            self._is_used = True
            await self._cache.load(needed)
        self._without_dependants = set()
        if self._is_used and ids:
            found = await premises.dependants(self._board, dict.fromkeys(ids, ""), len(ids), each=1)
            self._without_dependants = {id for id, some in found.items() if not some}

    async def follow(self, at: LogPoint) -> None:
        self._take_changes()
        while self._queue and self._budget > 0:
            await self._follow_one_level(at)
            self._take_changes()

    def store(self, commit: Commit) -> None:
        left = {id: change.after for id, change in self._queue.items()}
        for id in self._stored.keys() - left.keys():
            commit.drop("premise_changes", id)
        for id, after in left.items() - self._stored.items():
            commit.put("premise_changes", id, after)
        self._stored = left

    def _take_changes(self) -> None:
        moved = self._updater.changes.moved
        if self._is_used:
            for id, cause in moved.items():
                if id not in self._without_dependants:
                    self._queue[id] = _Change(cause=cause)
        moved.clear()

    async def _follow_one_level(self, at: LogPoint) -> None:
        cache, room = self._cache, self._budget
        starts = {id: change.after for id, change in islice(self._queue.items(), 2 * room)}
        found = await premises.dependants(self._board, starts, room, each=room)
        self._budget -= _ROUND_COST + len(found) // 10
        causes: dict[str, int] = {}
        changed = {id for id, dependants in found.items() if dependants}
        for id, dependants in found.items():
            change = self._queue.pop(id)
            causes.update(dict.fromkeys(dependants, change.cause))
            if dependants and not (room := room - len(dependants)):
                self._queue[id] = _Change(dependants[-1], change.cause)
        await cache.load(changed | causes.keys())
        for id, cause in causes.items():
            await pause_if_due()
            if (topic := cache.get(id)) is not None and topic.attribute:
                await cache.apply_policy(id, topic, at)
                given = {p for vote in topic.votes for p in vote.given if topic_of(p) in changed}
                self._updater.set_premises(id, topic, cache.premises(given), at, cause)
                self._budget -= len(topic.votes) // 10
        self._budget -= len(causes)
