"""Checkpoints, and the invariants that guard them."""

import inspect
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any

import anyio

from blackboard.client.runs.lease import RunLease, describe_error
from blackboard.client.runs.stored_sets import is_form_of
from blackboard.client.sync_bridge import is_async, require_function, require_ran
from blackboard.model.errors import InvalidInput, InvariantBroken
from blackboard.model.operations.runs.execution import CheckpointFields, SaveCheckpoint
from blackboard.model.runs import Checkpoint

InvariantCheck = Callable[[Checkpoint], object]


class CheckpointWriter:
    def __init__(self, lease: RunLease) -> None:
        self._lease = lease
        self._saved: Checkpoint | None = None
        self._invariants: dict[str, InvariantCheck] = {}
        self._saving = anyio.Lock(fast_acquire=True)

    @property
    def last(self) -> Checkpoint | None:
        last = self._last()
        # A caller who edits it in place must not change what the next one is built on.
        return last and last.model_copy(deep=True)

    def _last(self) -> Checkpoint | None:
        taken = self._lease.taken
        return self._saved or (taken.last if taken else None)

    def add_invariant(self, name: str, check: InvariantCheck) -> None:
        require_function("check", check)
        if is_async(check):
            raise InvalidInput("check must be a plain function of the checkpoint.", field="check")
        self._invariants[name] = check
        if (last := self.last) is not None:
            self._check(name, last, "Fix what it checks, or fork the run from an earlier version.")

    def _check(self, name: str, checkpoint: Checkpoint, advice: str) -> None:
        cause = None
        try:
            verdict = require_ran(self._invariants[name](checkpoint))
            if inspect.iscoroutine(verdict):
                verdict.close()
                raise InvalidInput("check returned a coroutine, which nothing awaits.")
            if verdict is None or verdict:
                return
        except Exception as error:
            cause = error
        why = "" if cause is None else f" ({describe_error(cause)})"
        raise InvariantBroken(
            f'Checkpoint {checkpoint.version} of run "{self._lease.id}" breaks the invariant '
            f'"{name}"{why}. {advice}',
            invariant=name,
        ) from cause

    async def save(self, fields: dict[str, Any], revise: Mapping[str, str]) -> Checkpoint:
        given, lease = CheckpointFields.parse(fields), self._lease
        await lease.acquire()
        async with self._saving:
            last = self._last()
            if lease.is_finished and last is not None:
                return last.model_copy(deep=True)
            facts = {
                name: getattr(given if last is None or name in fields else last, name)
                for name in CheckpointFields.model_fields
            }
            committed = last.decisions if last else {}
            facts["decisions"] = {**committed, **given.decisions}
            for name in committed.keys() & given.decisions.keys():
                if is_form_of(fields["decisions"][name], committed[name]):
                    facts["decisions"][name] = committed[name]
            facts["invariants"] = list(self._invariants)
            version = last.version + 1 if last else 1
            request = SaveCheckpoint.of(**lease.fields, **facts, version=version, revise=revise)
            if self._invariants:
                self._check_all(facts, version)
            self._saved = await lease.call(request)
            return self._saved.model_copy(deep=True)

    def _check_all(self, facts: dict[str, Any], version: int) -> None:
        unsaved: dict[str, Any] = {"time": datetime.now(UTC), "seq": 0, "memory_version": ""}
        candidate = Checkpoint(run=self._lease.id, version=version, **unsaved, **facts)
        for name in self._invariants:
            self._check(name, candidate.model_copy(deep=True), "It was not saved.")
