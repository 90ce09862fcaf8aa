"""Steps: work that is done once, and replayed by name."""

import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, ClassVar

import anyio
from pydantic_core import to_json

from blackboard.client.runs.arguments import Arguments
from blackboard.client.runs.encoding.encoder import Encoded
from blackboard.client.runs.lease import RunLease
from blackboard.client.runs.results import ResultCodec
from blackboard.model.errors import InvalidInput
from blackboard.model.fields import is_plain_name
from blackboard.model.operations.runs.execution import SaveStep, StartStep
from blackboard.model.operations.runs.queries import ListSteps
from blackboard.model.runs import Step

_MAX_PRELOADED_BYTES = 32 * 1024 * 1024
_MAX_CHECK_AGE = 0.001


class StepRunner:
    last_interrupted_at: ClassVar[float] = 0.0
    """When this process last paused or cancelled any run."""

    def __init__(self, lease: RunLease) -> None:
        self._lease = lease
        self._used: set[str] = set()
        self._stored: dict[str, Step] | None = None
        self._is_fully_loaded = False
        self._checked_at = 0.0
        self._loading = anyio.Lock()

    async def run(
        self,
        name: str,
        arguments: Arguments,
        codec: ResultCodec,
        work: Callable[[], Awaitable[Any]],
    ) -> Any:
        lease = self._lease
        await lease.acquire()
        limits = lease.connection.welcome.limits
        start = partial(StartStep.parse, {**lease.fields, "name": name}, limits)
        if not is_plain_name(name, limits):
            start()  # Raises before the work is done, if the name could not be stored.
        if name in self._used:
            raise InvalidInput(
                f'Run "{lease.id}" has used the step name "{name}" already, and would replay that '
                "result. Give each step its own name; in a loop, put the item's id in it.",
                field="name",
            )
        self._used.add(name)
        try:
            stored = await self._preloaded() if self._stored is None else self._stored
            if (step := stored.get(name)) is not None:
                arguments.require_same(step.arguments, "step", name, lease.id)
                result = codec.decode(Encoded(step.result, step.types))
                del stored[name]
                return result
            if not self._was_just_checked() and (answer := await lease.poll(start)).done:
                arguments.require_same(answer.arguments, "step", name, lease.id)
                return codec.decode(Encoded(answer.result, answer.types, answer.hidden))
            fields = {"name": name, **codec.encode(await work())._asdict()}
            save = SaveStep.parse({**lease.fields, **fields, "arguments": arguments.hashes})
            result = codec.decode(Encoded(save.result, save.types, save.hidden))
            await self._save(save)
        except BaseException as error:
            self._used.discard(name)
            if isinstance(error, InvalidInput):
                error.add_note(f'In step "{name}" of run "{lease.id}".')
            raise
        return result

    async def _save(self, save: SaveStep) -> None:
        try:
            self._checked_at = time.perf_counter() if await self._lease.call(save) else 0.0
        except BaseException:
            # It may have landed all the same.
            self._is_fully_loaded = False
            raise

    def _was_just_checked(self) -> bool:
        """Whether the last save has only just confirmed the lease, and that there is no pause."""
        return (
            self._is_fully_loaded
            and not self._lease.is_finished
            and self._checked_at
            > max(time.perf_counter() - _MAX_CHECK_AGE, StepRunner.last_interrupted_at)
        )

    async def _preloaded(self) -> dict[str, Step]:
        """Loads stored steps in bulk, to save a round trip each. The rest are fetched singly."""
        async with self._loading:
            if self._stored is None:
                self._stored = await self._load()
            return self._stored

    async def _load(self) -> dict[str, Step]:
        stored: dict[str, Step] = {}
        size, after, has_skipped = 0, None, False
        is_at_end = self._lease.taken is not None and not self._lease.taken.steps
        while not is_at_end and size < _MAX_PRELOADED_BYTES:
            page = await self._lease.call(ListSteps(run=self._lease.id, page=after, limit=1000))
            # An erased step may have lost its name, and a listing has no hidden parts.
            whole = {step.name: step for step in page.items if not (step.erased or step.has_hidden)}
            stored.update(whole)
            has_skipped = has_skipped or len(whole) < len(page.items)
            size += len(to_json(page.items))
            after, is_at_end = page.next, page.next is None
        self._is_fully_loaded = is_at_end and not has_skipped
        return stored
