"""Checkpoints, and the invariants that guard them."""

import inspect
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any

import anyio

from blackboard.client.runs.holder import Holder, described
from blackboard.model.errors import InvalidInput, InvariantBroken
from blackboard.model.operations.runs.execution import Facts, SaveCheckpoint
from blackboard.model.runs import Checkpoint

Check = Callable[[Checkpoint], object]


class Checkpoints:
    def __init__(self, holder: Holder) -> None:
        self._holder = holder
        self._saved: Checkpoint | None = None
        self._invariants: dict[str, Check] = {}
        self._saving = anyio.Lock(fast_acquire=True)

    @property
    def last(self) -> Checkpoint | None:
        last = self._last()
        # A caller who edits it in place must not change what the next one is built on.
        return last and last.model_copy(deep=True)

    def _last(self) -> Checkpoint | None:
        taken = self._holder.taken
        return self._saved or (taken.last if taken else None)

    def guard(self, name: str, check: Check) -> None:
        if not callable(check) or inspect.iscoroutinefunction(check):
            raise InvalidInput("check must be a plain function of the checkpoint.", field="check")
        self._invariants[name] = check
        if (last := self.last) is not None:
            self._try(name, last, "Mend what it guards, or fork the run from an earlier version.")

    def _try(self, name: str, checkpoint: Checkpoint, mend: str) -> None:
        cause = None
        try:
            verdict = self._invariants[name](checkpoint)
            if verdict is None or verdict:
                return
        except Exception as error:
            cause = error
        why = "" if cause is None else f" ({described(cause)})"
        raise InvariantBroken(
            f'Checkpoint {checkpoint.version} of run "{self._holder.id}" breaks the invariant '
            f'"{name}"{why}. {mend}',
            invariant=name,
        ) from cause

    async def save(self, fields: dict[str, Any], revise: Mapping[str, str]) -> Checkpoint:
        given, holder = Facts.parse(fields), self._holder
        await holder.take()
        async with self._saving:
            last = self._last()
            if holder.is_finished and last is not None:
                return last.model_copy(deep=True)
            facts = {
                name: getattr(given if last is None or name in fields else last, name)
                for name in Facts.model_fields
            }
            facts["decisions"] = {**(last.decisions if last else {}), **given.decisions}
            facts["invariants"] = list(self._invariants)
            version = last.version + 1 if last else 1
            request = SaveCheckpoint.of(**holder.held, **facts, version=version, revise=revise)
            if self._invariants:
                self._try_all(facts, version)
            self._saved = await holder.call(request)
            return self._saved.model_copy(deep=True)

    def _try_all(self, facts: dict[str, Any], version: int) -> None:
        unsaved: dict[str, Any] = {"time": datetime.now(UTC), "seq": 0, "memory_version": ""}
        candidate = Checkpoint(run=self._holder.id, version=version, **unsaved, **facts)
        for name in self._invariants:
            self._try(name, candidate.model_copy(deep=True), "It was not saved.")
