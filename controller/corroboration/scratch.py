"""Reads stored topics as the controller holds them, to weigh them without committing anything."""

from collections.abc import AsyncIterator, Collection, Sequence

from blackboard.model.set_aside import BoardPart
from controller.corroboration.core.background import BackgroundWork
from controller.corroboration.core.policies import Policies
from controller.corroboration.core.topic import LogPoint, TopicState
from controller.corroboration.core.updates import TopicChanges, TopicUpdater
from controller.corroboration.core.weights import Weights
from controller.corroboration.set_fit_job import SetFitJob
from controller.corroboration.topic_cache import TopicCache
from controller.fairness import pause_if_due
from namespaces.board_store import BoardStore

BATCH_SIZE = 100
_END_OF_LOG = 16**12 - 2


class Scratch:
    """It only reads `weights`, so they may be the controller's own."""

    def __init__(self, board: BoardStore, policies: Policies, weights: Weights) -> None:
        self._board = board
        self.weights = weights
        self.policies = policies
        self.set_aside: Collection[BoardPart] = ()
        """These topics are left out."""
        self._updater = TopicUpdater(weights, policies, BackgroundWork())
        self._cache = TopicCache(board, self._updater, 0)

    async def load_set_rates(self) -> None:
        """Call it before `reweigh` is given a topic that has lists."""
        await SetFitJob(self._board, self._cache, self._updater).resume()

    async def topics(self, ids: Sequence[str]) -> AsyncIterator[tuple[str, TopicState]]:
        """Those that exist, in order. Only one batch is in memory at a time."""
        for start in range(0, len(ids), BATCH_SIZE):
            batch = ids[start : start + BATCH_SIZE]
            self._cache = TopicCache(self._board, self._updater, 0)
            self._cache.set_aside = self.set_aside
            await self._cache.load(batch)
            for id in batch:
                await pause_if_due()
                if (topic := self._cache.get(id)) is not None and topic.attribute:
                    yield id, topic

    async def reweigh(self, id: str, topic: TopicState, now: int) -> TopicChanges:
        """Applies `policies` to a topic that `topics` has just yielded."""
        changes = self._updater.changes = TopicChanges()
        await self._cache.apply_policy(id, topic, LogPoint(_END_OF_LOG, now))
        return changes
