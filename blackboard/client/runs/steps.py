"""Steps: work that is done once, and replayed by name."""

import time
from collections.abc import Awaitable, Callable
from typing import Any, ClassVar

import anyio
from pydantic_core import to_json

from blackboard.client.runs.holder import Holder
from blackboard.client.runs.results import Form
from blackboard.model.errors import InvalidInput
from blackboard.model.operations.runs.execution import SaveStep, StartStep
from blackboard.model.operations.runs.queries import ListSteps

_PRELOADED_BYTES = 32 * 1024 * 1024
_FRESH_SECONDS = 0.001


class Steps:
    last_steered: ClassVar[float] = 0.0
    """When this process last paused or cancelled any run."""

    def __init__(self, holder: Holder) -> None:
        self._holder = holder
        self._used: set[str] = set()
        self._stored: dict[str, Any] | None = None
        self._knows_all = False
        self._cleared = 0.0
        self._loading = anyio.Lock()

    async def run(self, name: str, form: Form, work: Callable[[], Awaitable[Any]]) -> Any:
        holder = self._holder
        await holder.take()
        ask = StartStep.parse({**holder.held, "name": name}, holder.connection.welcome.limits)
        if name in self._used:
            raise InvalidInput(
                f'Run "{holder.id}" has used the step name "{name}" already, and would replay that '
                "result. Give each step its own name; in a loop, put the item's id in it.",
                field="name",
            )
        self._used.add(name)
        try:
            stored = await self._preloaded() if self._stored is None else self._stored
            if name in stored:
                return form.read(stored.pop(name))
            if not self._is_clear() and (answer := await holder.answer(lambda: ask)).done:
                return form.read(answer.result)
            fields = {"name": name, "result": form.stored(await work())}
            save = SaveStep.parse({**holder.held, **fields})
            result = form.read(save.result)
            await self._save(save)
        except BaseException as error:
            self._used.discard(name)
            if isinstance(error, InvalidInput):
                error.add_note(f'In step "{name}" of run "{holder.id}".')
            raise
        return result

    async def _save(self, save: SaveStep) -> None:
        try:
            self._cleared = time.perf_counter() if await self._holder.call(save) else 0.0
        except BaseException:
            # It may have landed all the same.
            self._knows_all = False
            raise

    def _is_clear(self) -> bool:
        """Whether the last save has only just given leave, so that asking would tell no more."""
        return (
            self._knows_all
            and not self._holder.is_finished
            and self._cleared > max(time.perf_counter() - _FRESH_SECONDS, Steps.last_steered)
        )

    async def _preloaded(self) -> dict[str, Any]:
        """Spares a resumed run a round trip for each step. What is left out is asked for singly."""
        async with self._loading:
            if self._stored is None:
                self._stored = await self._load()
            return self._stored

    async def _load(self) -> dict[str, Any]:
        stored: dict[str, Any] = {}
        size, after = 0, None
        self._knows_all = self._holder.taken is not None and not self._holder.taken.steps
        while not self._knows_all and size < _PRELOADED_BYTES:
            page = await self._holder.call(ListSteps(run=self._holder.id, page=after, limit=1000))
            some = {step.name: step.result for step in page.items}
            stored.update(some)
            size += len(to_json(some))
            after, self._knows_all = page.next, page.next is None
        return stored
