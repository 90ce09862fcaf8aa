"""A run's records: the items of its work, each saved as it passes a stage."""

from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Mapping
from datetime import timedelta
from typing import Any

from blackboard.client.handles import Handle, Paged
from blackboard.client.runs.holder import Holder, described
from blackboard.model.errors import InvalidInput
from blackboard.model.operations.runs.execution import (
    AddRecords,
    NewRecord,
    PendingRecords,
    SaveRecord,
)
from blackboard.model.operations.runs.queries import ListRecords
from blackboard.model.record import Page
from blackboard.model.runs import Added, StageResult, StoredRecord

_ADDED_AT_ONCE = 500
_ADDED_BYTES = 512 * 1024

Pick = Callable[[Any], Any] | str


class Record(Handle):
    """A record that is due for a stage."""

    def __init__(self, records: "Records", stored: StoredRecord, stage: str) -> None:
        self._records = records
        self.id: str = stored.id
        self.aliases: list[str] = stored.aliases
        self.data: Any = stored.data
        """The item as it was first added."""
        self.stage: str = stage
        self.stages: dict[str, StageResult] = dict(stored.stages)
        """By stage: its outcome or error, result, evidence and attempts."""
        earlier = stored.stages.get(stage)
        self.attempt: int = earlier.attempts + 1 if earlier else 1

    @property
    def results(self) -> dict[str, Any]:
        """By stage, what was given to `done` as `result`."""
        return {name: stage.result for name, stage in self.stages.items() if stage.outcome}

    @property
    def outcomes(self) -> dict[str, str]:
        return {name: stage.outcome for name, stage in self.stages.items() if stage.outcome}

    async def done(
        self, outcome: str = "done", *, result: Any = None, evidence: Iterable[Any] = ()
    ) -> None:
        """Stores how it came out of this stage, for which it is then never due again."""
        await self._save(outcome=outcome, result=result, evidence=evidence)

    async def fail(
        self, error: BaseException | str, *, retry_after: float | timedelta | None = None
    ) -> None:
        """Stores a failure. With `retry_after` it is due again after that long; else it is not."""
        await self._save(error=described(error), retry_after=retry_after)

    async def _save(self, **how: Any) -> None:
        holder = self._records._holder
        saved = await holder.call(
            SaveRecord.of(**holder.held, id=self.id, stage=self.stage, attempt=self.attempt, **how)
        )
        self.stages[self.stage], self._records._is_paused = saved.stage, saved.paused

    def __repr__(self) -> str:
        return f"<Record {self.id!r} at {self.stage!r}>"


class Records(Handle):
    def __init__(self, holder: Holder) -> None:
        self._holder = holder
        self._is_paused = False

    async def add(
        self,
        items: Iterable[Any] | AsyncIterable[Any],
        *,
        id: Pick | None = None,
        aliases: Pick | None = None,
    ) -> Added:
        """Adds the items that the run does not have, so it is safe to call again on resume.

        `id` and `aliases` are functions of an item, or names of its fields. By default the id is
        the item's `id`, or the item itself if it is text or a number. An item that shares its id
        or an alias with a record is that record. Items are read as they come and stored in parts,
        so those before a bad one may have been added.
        """
        if isinstance(items, str | bytes | Mapping) or not isinstance(
            items, Iterable | AsyncIterable
        ):
            raise InvalidInput("items must be a list or an iterator of records.", field="items")
        await self._holder.take()
        added = known = 0
        async for part in self._parts(items, id, aliases):
            reply = await self._holder.call(
                AddRecords.model_construct(**self._holder.held, records=part)
            )
            added, known = added + reply.added, known + reply.known
        return Added(added=added, known=known)

    async def _parts(
        self, items: Iterable[Any] | AsyncIterable[Any], id: Pick | None, aliases: Pick | None
    ) -> AsyncIterator[list[NewRecord]]:
        limits = self._holder.connection.welcome.limits
        part: list[NewRecord] = []
        index = size = 0
        async for item in _each(items):
            try:
                fields = {"id": _id_of(item, id), "aliases": _aliases_of(item, aliases)}
                new = NewRecord.parse({**fields, "data": item}, limits)
            except InvalidInput as error:
                details = {**error.details, "index": index}
                raise type(error)(f"items[{index}]: {error.message}", **details) from None
            part.append(new)
            index, size = index + 1, size + len(new.model_dump_json())
            if len(part) == min(_ADDED_AT_ONCE, limits.list_items) or size > _ADDED_BYTES:
                yield part
                part, size = [], 0
        if part:
            yield part

    def pending(
        self,
        stage: str,
        *,
        where: Mapping[str, str | Iterable[str]] | None = None,
        failed: bool = False,
    ) -> AsyncIterator[Record]:
        """The records that are due for a stage, in the order in which they were added.

        `where` maps earlier stages to the outcome, or the outcomes, that a record must have had.
        A record that failed here is due once its `retry_after` has passed, or with `failed`.
        """
        query = PendingRecords.of(
            run=self._holder.id, stage=stage, where=where or {}, failed=failed
        )
        return _Pending(self, query)

    def all(self) -> AsyncIterator[StoredRecord]:
        """Every record, with what each stage stored."""

        async def fetch(page: str | None) -> Page[StoredRecord]:
            await self._holder.take()
            return await self._holder.call(ListRecords(run=self._holder.id, page=page))

        return Paged(fetch)


class _Pending(Handle, AsyncIterator[Record]):
    def __init__(self, records: Records, query: PendingRecords) -> None:
        self._records = records
        self._query = query
        self._fetched: deque[StoredRecord] = deque()
        self._after: int | None = 0

    async def __anext__(self) -> Record:
        if self._records._is_paused and self._fetched:
            # Asking for a page is what waits out a pause. The one in hand is still the next.
            await self._records._holder.answer(self._request)
        while not self._fetched:
            if self._after is None:
                raise StopAsyncIteration
            page = await self._records._holder.answer(self._request)
            self._fetched.extend(page.items)
            self._after = page.after
        self._records._is_paused = False
        return Record(self._records, self._fetched.popleft(), self._query.stage)

    def _request(self) -> PendingRecords:
        return self._query.model_copy(update={**self._records._holder.held, "after": self._after})


async def _each(items: Iterable[Any] | AsyncIterable[Any]) -> AsyncIterator[Any]:
    if isinstance(items, AsyncIterable):
        async for item in items:
            yield item
    else:
        for item in items:
            yield item


def _picked(item: Any, pick: Pick) -> Any:
    if callable(pick):
        return pick(item)
    return item.get(pick) if isinstance(item, Mapping) else getattr(item, pick, None)


def _id_of(item: Any, pick: Pick | None) -> Any:
    id = item if pick is None and type(item) in (str, int) else _picked(item, pick or "id")
    if id is None:
        raise InvalidInput("It has no id. Give `id`, a function that finds one.", field="id")
    return str(id) if type(id) is int else id


def _aliases_of(item: Any, pick: Pick | None) -> list[Any]:
    found = None if pick is None else _picked(item, pick)
    names = found if isinstance(found, Iterable) and not isinstance(found, str) else [found]
    return [str(name) if type(name) is int else name for name in names if name not in (None, "")]
