"""Runs refits in the background, one batch of topics each turn, and then ranks topics again."""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import anyio

from controller.corroboration.core.background import may_refit
from controller.corroboration.core.quality.topics import training_label
from controller.corroboration.core.topic import LogPoint
from controller.corroboration.core.updates import TopicUpdater
from controller.corroboration.core.weights import Record, TrainingSet, refit
from controller.corroboration.topic_cache import TopicCache
from controller.failures import Blame
from controller.fairness import pause_if_due
from namespaces.board_store import BoardStore
from namespaces.stores import topics
from namespaces.stores.commits import Turn

_BATCH_SIZE = 600
_MAX_INLINE_VOTES = 500
_IDLE_INTERVAL = 0.005

# One thread for all boards, so that refits never take more than one core.
_EXECUTOR = ThreadPoolExecutor(1, thread_name_prefix="refit")


@dataclass(slots=True)
class _Refit:
    """A refit in progress. It is not stored: after a restart it is due again."""

    samples: int
    erased: int
    training: TrainingSet
    last_read: str = ""
    result: Future[dict[str, Record]] | None = None


class RefitJob:
    def __init__(self, board: BoardStore, cache: TopicCache, updater: TopicUpdater) -> None:
        self._board = board
        self._cache = cache
        self._updater = updater
        self._work = updater.work
        self._refit: _Refit | None = None
        self._samples = self._work.samples
        self._last_sample_at = self._due_at = self._started_at = self._last_cost = 0

    async def step(self, turn: Turn, at: LogPoint) -> None:
        work = self._work
        if self._updater.weights.suspects_drift:
            work.request_refit()
        if work.samples != self._samples:
            self._samples, self._last_sample_at = work.samples, turn.now
        if work.reweighing is not None or work.certifying:
            return
        if work.muting is not None:
            await self._recount(work.muting, at)
        elif work.reranking is not None:
            await self._rerank(work.reranking, at)
        elif self._refit is not None:
            await self._continue(self._refit, turn)
        elif work.is_refit_due:
            await self._start(turn)

    async def _start(self, turn: Turn) -> None:
        self._due_at = self._due_at or turn.now
        quiet_for = turn.now - self._last_sample_at if turn.end == turn.head else 0
        due_for = turn.now - self._due_at
        if may_refit(quiet_for=quiet_for, due_for=due_for, last_cost=self._last_cost):
            training = self._updater.weights.training_set()
            self._refit = _Refit(self._work.samples, self._work.erased, training)
            self._due_at, self._started_at = 0, turn.now
        else:
            await idle(turn)

    async def _continue(self, job: _Refit, turn: Turn) -> None:
        if job.result is not None:
            if job.result.done():
                self._finish(job, job.result.result())
            else:
                await idle(turn)
        elif ids := await self._load_batch(job.last_read):
            job.last_read = ids[-1]
            for topic in map(self._cache.get, ids):
                await pause_if_due()
                if topic is not None and not topic.votes.many:
                    votes = topic.weighted_votes(self._updater.weights)
                    ruled, label = topic.ruled_key(), training_label(topic)
                    job.training.add(topic.attribute, votes, ruled=ruled, label=label)
        elif len(job.training) <= _MAX_INLINE_VOTES:
            self._finish(job, refit(job.training))
        else:
            job.result = _EXECUTOR.submit(refit, job.training)

    def _finish(self, job: _Refit, records: dict[str, Record]) -> None:
        self._updater.weights.replace(records)
        self._work.fitted = job.samples
        self._work.erased -= job.erased
        self._work.reranking, self._refit = "", None
        self._updater.request_certificates()

    async def _recount(self, after: str, at: LogPoint) -> None:
        """Weighs the next batch of all topics, where a muted source has made a difference."""
        versions, self._work.muting = await topics.scan(self._board, after)
        await self._cache.load(versions)
        # Topics that this turn created are not in Redis yet.
        for id in {*versions, *self._updater.changes.topics}:
            await pause_if_due()
            if (topic := self._cache.get(id)) is not None and topic.attribute:
                await self._cache.apply_policy(id, topic, at)
                with Blame("topic", id):
                    self._updater.recount(id, topic, at)

    async def _rerank(self, after: str, at: LogPoint) -> None:
        ids = await self._load_batch(after)
        self._work.reranking = ids[-1] if len(ids) == _BATCH_SIZE else None
        for id in ids:
            await pause_if_due()
            topic = self._cache.get(id)
            if topic is None or not topic.version.rows:
                self._updater.changes.training_samples[id] = None
            else:
                await self._cache.apply_policy(id, topic, at)
                with Blame("topic", id):
                    self._updater.rerank(id, topic, at)
            if self._updater.changes.is_full:
                self._work.reranking = id
                break
        if self._started_at:
            self._last_cost = at.time - self._started_at

    async def _load_batch(self, after: str) -> list[str]:
        ids = await topics.training_samples(self._board, after, _BATCH_SIZE)
        await self._cache.load(ids)
        return ids


async def idle(turn: Turn) -> None:
    """Turns come without a pause while a stage is busy, so waiting must not spin."""
    if not (turn.entries or turn.timers or turn.outcomes):
        await anyio.sleep(_IDLE_INTERVAL)
