"""Steps: work that is done once, and replayed by name."""

from collections.abc import Awaitable, Callable
from typing import Any

import anyio
from pydantic_core import to_json

from blackboard.client.runs.holder import Holder
from blackboard.client.runs.results import Form
from blackboard.model.errors import InvalidInput
from blackboard.model.operations.holding import SaveStep, StartStep
from blackboard.model.operations.runs import ListSteps

_PRELOADED_BYTES = 32 * 1024 * 1024


class Steps:
    def __init__(self, holder: Holder) -> None:
        self._holder = holder
        self._used: set[str] = set()
        self._stored: dict[str, Any] | None = None
        self._loading = anyio.Lock()

    async def run(self, name: str, form: Form, work: Callable[[], Awaitable[Any]]) -> Any:
        holder = self._holder
        await holder.take()
        ask = StartStep.parse({**holder.held, "name": name})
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
            if (answer := await holder.answer(lambda: ask)).done:
                return form.read(answer.result)
            save = SaveStep.parse(
                {**holder.held, "name": name, "result": form.stored(await work())}
            )
            result = form.read(save.result)
            await holder.call(save)
        except BaseException as error:
            self._used.discard(name)
            if isinstance(error, InvalidInput):
                error.add_note(f'In step "{name}" of run "{holder.id}".')
            raise
        return result

    async def _preloaded(self) -> dict[str, Any]:
        """Spares a resumed run a round trip for each step. What is left out is asked for singly."""
        async with self._loading:
            if self._stored is None:
                self._stored = await self._load() if self._has_steps() else {}
            return self._stored

    def _has_steps(self) -> bool:
        return self._holder.taken is not None and self._holder.taken.steps > 0

    async def _load(self) -> dict[str, Any]:
        stored: dict[str, Any] = {}
        size, after = 0, None
        while size < _PRELOADED_BYTES:
            page = await self._holder.call(ListSteps(run=self._holder.id, page=after, limit=1000))
            some = {step.name: step.result for step in page.items}
            stored.update(some)
            size += len(to_json(some))
            if (after := page.next) is None:
                break
        return stored
