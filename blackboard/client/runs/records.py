"""A run's records: the items of its work, each saved as it passes a stage."""

import logging
from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Mapping
from typing import Any

from blackboard.client.handles import Handle, PageIterator
from blackboard.client.runs.lease import RunLease, describe_error
from blackboard.model.errors import InvalidInput
from blackboard.model.operations.runs.execution import (
    AddRecords,
    NewRecord,
    PendingRecords,
    SaveRecord,
)
from blackboard.model.operations.runs.queries import ListRecords
from blackboard.model.record import Page
from blackboard.model.retry_after import RetryAfter, retry_seconds
from blackboard.model.runs import Added, StageResult, StoredRecord

logger = logging.getLogger("blackboard.client")

_MAX_BATCH_SIZE = 500
_MAX_BATCH_BYTES = 512 * 1024

FieldGetter = Callable[[Any], Any] | str


class Record(Handle):
    """A record that is due for a stage."""

    def __init__(self, records: "Records", stored: StoredRecord, stage: str) -> None:
        self._records = records
        self.id: str = stored.id
        """Unique within the run."""
        self.aliases: list[str] = stored.aliases
        """Other ids of the same item."""
        self.data: Any = stored.data
        """The item as it was added."""
        self.stage: str = stage
        """The stage that it is due for."""
        self.stages: dict[str, StageResult] = dict(stored.stages)
        """By stage: its outcome or error, result, evidence and attempts."""
        earlier = stored.stages.get(stage)
        self.attempt: int = earlier.attempts + 1 if earlier else 1
        """The number of this attempt at the stage, from 1."""

    @property
    def results(self) -> dict[str, Any]:
        """By stage, the `result` that was given to `done`."""
        return {name: stage.result for name, stage in self.stages.items() if stage.outcome}

    @property
    def outcomes(self) -> dict[str, str]:
        """By stage, the `outcome` that was given to `done`."""
        return {name: stage.outcome for name, stage in self.stages.items() if stage.outcome}

    async def done(
        self, outcome: str = "done", *, result: Any = None, evidence: Iterable[Any] = ()
    ) -> None:
        """Marks this stage as done, so that the record is never due for it again.

        Args:
            outcome: A label that the report counts, and that `pending(where=…)` selects by.
            result: A JSON value for later stages.
            evidence: JSON values that back up the outcome.
        """
        await self._save(outcome=outcome, result=result, evidence=evidence)

    async def fail(
        self, error: BaseException | str, *, retry_after: RetryAfter | None = None
    ) -> None:
        """Marks this stage as failed.

        Args:
            error: What went wrong.
            retry_after: When it is due again: a duration, a time or a `Retry-After` header.
                Without this, only `pending(failed=True)` yields it.
        """
        seconds = retry_seconds(retry_after)
        # What cannot be read is passed on, for the request to reject.
        due = retry_after if seconds is None else seconds
        await self._save(error=describe_error(error), retry_after=due)

    async def _save(self, **fields: Any) -> None:
        lease = self._records._lease
        saved = await lease.call(
            SaveRecord.of(
                **lease.fields, id=self.id, stage=self.stage, attempt=self.attempt, **fields
            )
        )
        self.stages[self.stage], self._records._is_paused = saved.stage, saved.paused

    def __repr__(self) -> str:
        return f"<Record {self.id!r} at {self.stage!r}>"


class Records(Handle):
    """A run's records: the items of a batch job, each saved as it passes a stage."""

    def __init__(self, lease: RunLease) -> None:
        self._lease = lease
        self._is_paused = False
        self._added_by: dict[str, int] = {}
        self._add_calls = 0

    async def add(
        self,
        items: Iterable[Any] | AsyncIterable[Any],
        *,
        id: FieldGetter | None = None,
        aliases: FieldGetter | None = None,
    ) -> Added:
        """Adds the items that the run does not have yet, so it is safe to repeat on resume.

        An item that shares its id or an alias with a record is that record. The first item that
        a holder adds with a record's id corrects its data, unless the record has passed a stage.
        Items are stored in batches as they are read, so an error or a cancellation may leave the
        first ones added.

        Args:
            items: JSON values, from a sync or async iterable.
            id: A field's name, or a function of the item. By default the field `id`, or the item
                itself if it is text or an integer.
            aliases: A field's name, or a function of the item, that gives its other ids.

        Returns:
            How many items were added, known and updated, and whose other data was not applied.

        Raises:
            InvalidInput: If an item is invalid or has no id. `details["index"]` says which.
        """
        if isinstance(items, str | bytes | Mapping) or not isinstance(
            items, Iterable | AsyncIterable
        ):
            raise InvalidInput("items must be a list or an iterator of records.", field="items")
        await self._lease.acquire()
        added = known = updated = 0
        not_applied: list[str] = []
        duplicates: set[str] = set()
        async for batch in self._batches(items, id, aliases, duplicates):
            reply = await self._lease.call(
                AddRecords.model_construct(**self._lease.fields, records=batch)
            )
            added, known = added + reply.added, known + reply.known
            updated += reply.updated
            not_applied += reply.not_applied
        if changed := [each for each in not_applied if each not in duplicates]:
            logger.warning(
                'Run "%s" keeps the earlier data of %d of the records added; see not_applied.',
                self._lease.id,
                len(changed),
            )
        return Added(added=added, known=known, updated=updated, not_applied=not_applied)

    async def _batches(
        self,
        items: Iterable[Any] | AsyncIterable[Any],
        id: FieldGetter | None,
        aliases: FieldGetter | None,
        duplicates: set[str],
    ) -> AsyncIterator[list[NewRecord]]:
        """Adds to `duplicates` the ids that repeat an earlier one of these items."""
        call = self._add_calls = self._add_calls + 1
        limits = self._lease.connection.welcome.limits
        batch: list[NewRecord] = []
        index = size = 0
        async for item in _iterate(items):
            try:
                fields = {"id": _id_of(item, id), "aliases": _aliases_of(item, aliases)}
                new = NewRecord.parse({**fields, "data": item}, limits)
            except InvalidInput as error:
                details = {**error.details, "index": index}
                raise type(error)(f"items[{index}]: {error.message}", **details) from None
            names = [new.id, *new.aliases]
            if earlier := {self._added_by[name] for name in names if name in self._added_by}:
                new = new.model_copy(update={"may_correct": False})
                duplicates.update([new.id] if call in earlier else [])
            self._added_by.update(dict.fromkeys(names, call))
            batch.append(new)
            index, size = index + 1, size + len(new.model_dump_json())
            if len(batch) == min(_MAX_BATCH_SIZE, limits.list_items) or size > _MAX_BATCH_BYTES:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def pending(
        self,
        stage: str,
        *,
        where: Mapping[str, str | Iterable[str]] | None = None,
        failed: bool = False,
    ) -> AsyncIterator[Record]:
        """Lists the records that are due for a stage. While the run is paused, it waits.

        Args:
            stage: The stage's name.
            where: By earlier stage, the outcome or outcomes that a record must have had.
            failed: Also yield records that failed at this stage and are not due for a retry.

        Yields:
            Each record, in the order they were added.

        Raises:
            InvalidInput: If `where` names an unknown stage.
        """
        query = PendingRecords.of(run=self._lease.id, stage=stage, where=where or {}, failed=failed)
        return _PendingRecordIterator(self, query)

    def all(self) -> AsyncIterator[StoredRecord]:
        """Lists every record.

        Yields:
            Each record, with what each stage stored, in the order they were added.
        """

        async def fetch(page: str | None) -> Page[StoredRecord]:
            await self._lease.acquire()
            return await self._lease.call(ListRecords(run=self._lease.id, page=page))

        return PageIterator(fetch)


class _PendingRecordIterator(Handle, AsyncIterator[Record]):
    def __init__(self, records: Records, query: PendingRecords) -> None:
        self._records = records
        self._query = query
        self._fetched: deque[StoredRecord] = deque()
        self._after: int | None = 0

    async def __anext__(self) -> Record:
        if self._records._is_paused and self._fetched:
            # Requesting a page blocks until the run resumes. The fetched records still come next.
            await self._records._lease.poll(self._request)
        while not self._fetched:
            if self._after is None:
                raise StopAsyncIteration
            page = await self._records._lease.poll(self._request)
            self._fetched.extend(page.items)
            self._after = page.after
        self._records._is_paused = False
        return Record(self._records, self._fetched.popleft(), self._query.stage)

    def _request(self) -> PendingRecords:
        return self._query.model_copy(update={**self._records._lease.fields, "after": self._after})


async def _iterate(items: Iterable[Any] | AsyncIterable[Any]) -> AsyncIterator[Any]:
    if isinstance(items, AsyncIterable):
        async for item in items:
            yield item
    else:
        for item in items:
            yield item


def _get_field(item: Any, getter: FieldGetter) -> Any:
    if callable(getter):
        return getter(item)
    return item.get(getter) if isinstance(item, Mapping) else getattr(item, getter, None)


def _id_of(item: Any, getter: FieldGetter | None) -> Any:
    id = item if getter is None and type(item) in (str, int) else _get_field(item, getter or "id")
    if id is None:
        raise InvalidInput("It has no id. Give `id`, a function that finds one.", field="id")
    return str(id) if type(id) is int else id


def _aliases_of(item: Any, getter: FieldGetter | None) -> list[Any]:
    found = None if getter is None else _get_field(item, getter)
    names = found if isinstance(found, Iterable) and not isinstance(found, str) else [found]
    return [str(name) if type(name) is int else name for name in names if name not in (None, "")]
