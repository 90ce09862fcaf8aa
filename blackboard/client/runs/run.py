"""`Run`: all that a job does while it holds its run."""

from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from datetime import timedelta
from functools import partial
from typing import Any, Literal

from blackboard.client.blocking import call_user
from blackboard.client.context import knowledge
from blackboard.client.context.brief import Context
from blackboard.client.context.tokens import TokenCounter, estimate_tokens
from blackboard.client.handles import Done, Handle, Paged
from blackboard.client.runs.actions import Actions, Rate, Wanted, interval_of
from blackboard.client.runs.checkpoints import Check, Checkpoints
from blackboard.client.runs.holder import Holder
from blackboard.client.runs.records import Record, Records
from blackboard.client.runs.results import Form
from blackboard.client.runs.steps import Steps
from blackboard.model.errors import InvalidInput
from blackboard.model.events import Event
from blackboard.model.operations.events import ReadEvents
from blackboard.model.operations.runs import execution as asks
from blackboard.model.operations.runs.queries import ListCheckpoints
from blackboard.model.record import Page
from blackboard.model.runs import Checkpoint, Decision

_KNOWLEDGE = ("finding.*", "conflict.*", "ruling.*", "memory.*")


class Run(Handle):
    """Where one job stands. Any call may raise `LeaseLost` or `RunCancelled`."""

    def __init__(self, holder: Holder) -> None:
        self._holder = holder
        self._steps = Steps(holder)
        self._actions = Actions(holder)
        self._checkpoints = Checkpoints(holder)
        self._waits: Counter[str] = Counter()
        self.id: str = holder.id
        self.records: Records = Records(holder)

    @property
    def resumed(self) -> bool:
        """It was entered before, or is a fork."""
        return self._holder.taken is not None and self._holder.taken.resumed

    @property
    def finished(self) -> bool:
        """It replays its results, and starts nothing new."""
        return self._holder.is_finished

    @property
    def last(self) -> Checkpoint | None:
        """The last checkpoint."""
        return self._checkpoints.last

    @property
    def memory_changed(self) -> bool:
        """A memory or a promoted finding had changed since the checkpoint that it resumed from."""
        taken = self._holder.taken
        return bool(taken and taken.last and taken.last.memory_version != taken.memory_version)

    async def step(self, name: str, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Runs `fn`, sync or async, unless the run has a result of this name.

        First time or resumed, it gives the stored form, read through `fn`'s return annotation.
        If `fn` raises, nothing is stored and the name may be used again. A step that is cut short
        runs again, so an outside effect belongs in `action`.
        """
        _need_function("fn", fn)
        return await self._steps.run(name, Form(fn), partial(call_user, fn, *args, **kwargs))

    async def action(
        self,
        name: str,
        fn: Callable[[str], Any],
        *,
        verify: Callable[[str], Any] | None = None,
        idempotent: bool = False,
        to: str | None = None,
        once_per: Literal["run", "board"] = "run",
        rate: Rate | None = None,
        rate_key: str | None = None,
        attempts: int = 1,
        timeout: float | timedelta = 60,
    ) -> Any:
        """Stores the intent, calls `fn(key)`, and gives its result, or the one stored earlier.

        `fn` raises `ActionFailed` when it knows that nothing happened. Any other exception, a
        time-out or a lost holder leaves the action unknown. That is sent again only if it is
        `idempotent`, if `verify(key)` gives None once the time-out has passed, or on a person's
        word. Raises `ActionFailed`, `ActionUnknown`, `Suppressed` and `AlreadyDone`.
        """
        _need_function("fn", fn)
        if verify is not None:
            _need_function("verify", verify)
        intent = asks.BeginAction.of(
            run=self.id,
            name=name,
            attempt="unset",
            to=to,
            once_per=once_per,
            idempotent=idempotent,
            verifies=verify is not None,
            attempts=attempts,
            timeout=timeout,
            interval=interval_of(rate),
            rate_key=rate_key,
        )
        return await self._actions.run(Wanted(intent, fn, verify))

    async def checkpoint(
        self, *, revise: Mapping[str, str] | None = None, **fields: Any
    ) -> Checkpoint:
        """Saves `stage`, `goal`, `plan`, `state`, `decisions`, `constraints` and `pending`.

        What is not given is kept from the last one, and `decisions` are added to those committed.
        Changing one raises `DecisionChanged`, unless `revise` maps its name to a reason.
        Raises `InvariantBroken`.
        """
        return await self._checkpoints.save(fields, revise or {})

    def invariant(self, name: str, check: Check) -> Done:
        """Tries `check(checkpoint)` on the last checkpoint now, and on each before it is saved.

        It is broken if it raises, or gives something false other than None.
        """
        self._checkpoints.guard(name, check)
        return Done()

    def history(self) -> AsyncIterator[Checkpoint]:
        """The checkpoints that are kept, oldest first."""

        async def fetch(page: str | None) -> Page[Checkpoint]:
            await self._holder.take()
            return await self._holder.call(ListCheckpoints(run=self.id, page=page))

        return Paged(fetch)

    def changes(self, *types: str) -> AsyncIterator[Event]:
        """The events since the checkpoint that the run resumed from. Raises `CursorLost`.

        By default, those of findings, conflicts, rulings and memories.
        """

        async def fetch(page: str | None) -> Page[Event]:
            await self._holder.take()
            if self._holder.taken is None or (since := self._holder.taken.last) is None:
                return Page[Event](items=[])
            ask = ReadEvents.of(types=types or _KNOWLEDGE, after=page or since.seq)
            found = await self._holder.call(ask)
            head = self._holder.taken.seq
            is_last = int(found.cursor.partition("@")[0]) >= head or found.cursor == page
            events = [event for event in found.events if event.seq <= head]
            return Page[Event](items=events, next=None if is_last else found.cursor)

        return Paged(fetch)

    async def approval(
        self, name: str, details: Any = None, *, timeout: float | timedelta | None = None
    ) -> Decision:
        """Waits for a person's decision on exactly these details. Other details need a new one."""
        ask = self._asking(asks.AskApproval, name=name, details=details, timeout=timeout)
        answer: asks.ApprovalAnswer = await self._holder.answer(ask)
        assert answer.decision is not None
        return answer.decision

    async def wait(
        self, signal: str, *, timeout: float | timedelta | None = None, default: Any = None
    ) -> Any:
        """The value of the next signal of this name, or `default` after `timeout`.

        On resume, the first wait for a name gives what the first gave before, and so on.
        """
        self._waits[signal] += 1
        try:
            return await self._signal(signal, self._waits[signal], timeout, default)
        except BaseException:
            self._waits[signal] -= 1
            raise

    async def sleep(self, name: str, duration: float | timedelta) -> None:
        """Waits until `duration` after this name was first slept on, whatever restarts."""
        await self._holder.answer(self._asking(asks.Sleep, name=name, duration=duration))

    async def handoff(
        self,
        agent: str,
        /,
        *,
        records: Iterable[Record | str] = (),
        evidence: Iterable[Any] = (),
        wait: bool = True,
        timeout: float | timedelta | None = None,
        **fields: Any,
    ) -> Any:
        """Wakes `agent`'s `run.handoff` trigger with these fields, record ids and evidence alone.

        The same handoff is made once. It then waits for that task to be done, and gives what the
        task passed to `reply`; None if it passed nothing, or after `timeout`.
        """
        listed = [records] if isinstance(records, str) else records
        ids = [record if isinstance(record, str) else record.id for record in listed]
        await self._holder.take()
        signal = await self._holder.call(
            asks.HandOff.of(
                **self._holder.held, agent=agent, fields=fields, records=ids, evidence=evidence
            )
        )
        return await self._signal(signal, 1, timeout, None) if wait else None

    async def context(
        self, budget: int, *, query: str | None = None, count_tokens: TokenCounter = estimate_tokens
    ) -> Context:
        """A prompt's context of at most `budget` tokens, built afresh from facts.

        It has the last checkpoint, the run's progress, and the findings and memories that `query`
        recalls: by default the goal, the stage and the run's id.
        """
        await self._holder.take()
        return await knowledge.context_of(self._holder, self.last, budget, query, count_tokens)

    async def finish(self, outcome: Any = None, *, lessons: Iterable[str] = ()) -> None:
        """Ends the run for good, and remembers its outcome, decisions and lessons. Steps expire."""
        await self._holder.take()
        request = asks.FinishRun.of(**self._holder.held, outcome=outcome, lessons=lessons)
        if not self.finished:
            await knowledge.keep_lessons(self._holder, self.last, request.outcome, request.lessons)
        await self._holder.call(request)
        self._holder.finished()

    async def _signal(
        self, name: str, turn: int, timeout: float | timedelta | None, default: Any
    ) -> Any:
        ask = self._asking(asks.WaitSignal, name=name, turn=turn, timeout=timeout)
        answer: asks.WaitAnswer = await self._holder.answer(ask)
        return default if answer.expired else answer.value

    def _asking(self, kind: type[asks.Held], **fields: Any) -> Callable[[], Any]:
        return lambda: kind.of(**self._holder.held, **fields)

    def __repr__(self) -> str:
        return f"<Run {self.id!r}>"


def _need_function(field: str, function: object) -> None:
    if not callable(function):
        raise InvalidInput(
            f"{field} must be a function, and is a {type(function).__name__}. "
            "Pass the function itself, without calling it.",
            field=field,
        )
