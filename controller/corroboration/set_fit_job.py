"""Learns the rates for sets in the background, one attribute at a time and a batch each turn."""

from dataclasses import dataclass, field

from pydantic import TypeAdapter

from controller.corroboration.core.background import may_refit
from controller.corroboration.core.sets.fit import SetSample, fit
from controller.corroboration.core.sets.learning import AttributeModel, SetModels
from controller.corroboration.core.topic import LogPoint, TopicState
from controller.corroboration.core.updates import TopicUpdater
from controller.corroboration.refit_job import idle
from controller.corroboration.topic_cache import TopicCache
from controller.failures import Blame
from controller.fairness import pause_if_due
from namespaces.board_store import BoardStore
from namespaces.stores import topics
from namespaces.stores.commits import Commit, Turn

_MODEL = TypeAdapter(AttributeModel)
_FIELD = "sets "
_BATCH_TOPICS = 25
_BATCH_ITEMS = 5000
_MAX_SAMPLED_ITEMS = 50_000
"""Topics come in the order of their hashes, so the first are a random sample."""


@dataclass(slots=True)
class _Fit:
    """It is not stored: after a restart it is due again."""

    attribute: str
    changes: int
    started: int
    after: str = ""
    samples: list[SetSample] | None = field(default_factory=list)
    """None once the rates are set, while the topics are weighed again."""
    items: int = 0


class SetFitJob:
    def __init__(self, board: BoardStore, cache: TopicCache, updater: TopicUpdater) -> None:
        self._board, self._cache, self._updater = board, cache, updater
        self._fit: _Fit | None = None
        self._stored_bytes: dict[str, int] = {}
        self._changes = self._changed_at = self._due_at = self._last_cost = 0

    async def resume(self) -> SetModels:
        models = {}
        async for page in self._board.scan("HSCAN", "corroboration", f"{_FIELD}*"):
            for name, text in page.items():
                id = name.decode().removeprefix(_FIELD)
                models[id], self._stored_bytes[id] = _MODEL.validate_json(text), len(text)
        self._updater.sets = SetModels(models)
        return self._updater.sets

    async def step(self, turn: Turn, at: LogPoint) -> None:
        sets = self._updater.sets
        if sets.changes != self._changes:
            self._changes, self._changed_at = sets.changes, turn.now
        if not sets.due or self._updater.work.reweighing is not None:
            return
        if self._fit is not None:
            await self._continue(self._fit, at)
            return
        self._due_at = self._due_at or turn.now
        quiet_for = turn.now - self._changed_at if turn.is_caught_up else 0
        if may_refit(
            quiet_for=quiet_for, due_for=turn.now - self._due_at, last_cost=self._last_cost
        ):
            # It reads from the next turn on, when the index has the topics that this one made.
            attribute = next(iter(sets.due))
            self._fit, self._due_at = _Fit(attribute, sets.models[attribute].changes, turn.now), 0
        else:
            await idle(turn)

    def store(self, commit: Commit) -> None:
        sets = self._updater.sets
        while sets.changed:
            text = _MODEL.dump_json(sets.models[id := sets.changed.pop()], exclude_defaults=True)
            commit.put("corroboration", _FIELD + id, text)
            commit.charge(len(text) - self._stored_bytes.get(id, 0))
            self._stored_bytes[id] = len(text)

    async def _continue(self, job: _Fit, at: LogPoint) -> None:
        batch, sets = await self._next_batch(job), self._updater.sets
        if job.samples is None:
            for id, topic in batch or ():
                await pause_if_due()
                with Blame("topic", id):
                    self._updater.rerank(id, topic, at)
            if batch is None:
                sets.finish(job.attribute, job.changes)
                self._fit, self._last_cost = None, at.time - job.started
        elif batch is None or job.items >= _MAX_SAMPLED_ITEMS:
            sets.set_rates(job.attribute, fit(job.samples))
            job.samples, job.after = None, ""
        else:
            job.samples += [topic.set_sample() for _, topic in batch]
            job.items += sum(topic.items for _, topic in batch)

    async def _next_batch(self, job: _Fit) -> list[tuple[str, TopicState]] | None:
        """The next topics that have lists; None at the end."""
        ids = await topics.of_attribute_id(self._board, job.attribute, job.after, _BATCH_TOPICS)
        batch, items = [], 0
        # Loading is most of the cost, so it goes no further than the batch does.
        for id in ids:
            await self._cache.load([id])
            job.after = id
            if (topic := self._cache.get(id)) is not None and topic.has_lists:
                batch.append((id, topic))
                if (items := items + topic.items) >= _BATCH_ITEMS:
                    break
        return batch if ids else None
