"""`Run`: everything that a job does while it holds its run."""

from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from datetime import timedelta
from functools import partial
from typing import Any, Literal

from blackboard.client.agents.async_branches import current_task
from blackboard.client.context.prompt import Context
from blackboard.client.context.run_memory import load_context, remember_outcome
from blackboard.client.handles import Handle, NothingToAwait, PageIterator
from blackboard.client.runs.actions import ActionCall, ActionRunner, Rate, interval_of
from blackboard.client.runs.arguments import Arguments
from blackboard.client.runs.checkpoints import CheckpointWriter, InvariantCheck
from blackboard.client.runs.lease import RunLease
from blackboard.client.runs.records import Record, Records
from blackboard.client.runs.results import ResultCodec
from blackboard.client.runs.steps import StepRunner
from blackboard.client.runs.stored_sets import approval_details, handoff_value
from blackboard.client.runs.turns import Turns
from blackboard.client.sync_bridge import call_user, require_function
from blackboard.model.errors import HandoffFailed
from blackboard.model.events import Event
from blackboard.model.operations.events import ReadEvents
from blackboard.model.operations.runs import execution, leases
from blackboard.model.operations.runs.queries import ListCheckpoints
from blackboard.model.record import Page
from blackboard.model.runs import Checkpoint, Decision
from blackboard.model.token_counts import TokenCounter, estimate_tokens

_DEFAULT_CHANGE_TYPES = ("finding.*", "conflict.*", "ruling.*", "memory.*")
_HANDOFF_FAILURES = {
    "dead": "its task has failed on every attempt; `blackboard tasks` shows the error",
    "discarded": "its task was discarded, or its agent removed",
    "replaced": "a later event took its task's place, since the trigger is `latest_only`",
    "unmatched": "the agent has no trigger that matches it",
    "forked": "it was made before this run was forked, so its reply goes to the original run",
}


class Run(Handle):
    """The durable state of one job, from which it resumes after a crash.

    A duration is in seconds, or a `timedelta`. In a task, a wait of over a second frees the worker,
    and the handler later runs again from the top.

    Besides the errors of any `Board` call, a call may raise `LeaseLost` if the run is no longer
    held, `RunCancelled` if an operator cancelled it, or `WrongState` for new work once it is
    finished.
    """

    def __init__(self, lease: RunLease, main_task: int | None = None) -> None:
        self._lease = lease
        self._steps = StepRunner(lease)
        self._actions = ActionRunner(lease)
        self._checkpoints = CheckpointWriter(lease)
        self._turns = Turns(id(current_task()) if main_task is None else main_task)
        self.id: str = lease.id
        """The id that it was entered with."""
        self.records: Records = Records(lease)
        """The items of its work."""

    @property
    def resumed(self) -> bool:
        """Whether the run was entered before, or is a fork."""
        return self._lease.taken is not None and self._lease.taken.resumed

    @property
    def finished(self) -> bool:
        """Whether the run is finished, so that it only replays its results."""
        return self._lease.is_finished

    @property
    def last(self) -> Checkpoint | None:
        """The last checkpoint, if there is one."""
        return self._checkpoints.last

    @property
    def memory_changed(self) -> bool:
        """Whether a memory or promoted finding changed since the checkpoint it resumed from."""
        taken = self._lease.taken
        return bool(taken and taken.last and taken.last.memory_version != taken.memory_version)

    async def step(self, name: str, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Calls `fn` and stores its result, unless the run already has a result of this name.

        If `fn` raises or is cancelled, nothing is stored and the step can run again. So an effect
        on the outside world belongs in `action`.

        Args:
            name: Identifies the step within the run.
            fn: A sync or async function.
            *args: Passed to `fn`. Plain data must be the same on resume.
            **kwargs: Passed to `fn`.

        Returns:
            A copy of what `fn` returned, with the same type and value, at first and on resume.

        Raises:
            InvalidInput: If the name was already used, or the result cannot be stored or does not
                fit `fn`'s return annotation.
            ReplayMismatch: If the stored result is for other arguments.
        """
        require_function("fn", fn)
        work = partial(call_user, fn, *args, **kwargs)
        with self._turns.in_step(name):
            return await self._steps.run(name, Arguments(fn, args, kwargs), ResultCodec(fn), work)

    async def action(
        self,
        name: str,
        fn: Callable[[str], Any],
        *,
        verify: Callable[[str], Any] | None = None,
        idempotent: bool = False,
        to: str | None = None,
        once_per: Literal["run", "board"] | None = None,
        rate: Rate | None = None,
        rate_key: str | None = None,
        attempts: int = 1,
        timeout: float | timedelta = 60,
        was: str | None = None,
    ) -> Any:
        """Performs an effect on the outside world, unless it has already succeeded.

        The intent is stored before `fn` is called. `fn` raises `ActionFailed` if it knows that
        nothing happened. Any other exception, a time-out, a cancellation or a crash leaves the
        outcome unknown. The action is then repeated only if it is `idempotent`, if `verify` finds
        that it did not happen, or if an operator says so.

        Args:
            name: Identifies the action within the run.
            fn: A sync or async function of the idempotency key, which is the same on each attempt.
                Plain data that a `partial` binds must be the same on resume.
            verify: A function of the key, called on an unknown outcome once `timeout` has passed.
                It returns the result, or `None` if the effect did not happen.
            idempotent: The destination honours the key, so repeating is safe.
            to: The recipient, which is checked against the suppression list.
            once_per: With `"run"`, the tasks of all events in this run share the action. With
                `"board"`, also only one run may do this name to this recipient.
            rate: The pace of attempts: `2` (per second), `"30/minute"` or `(30, 60)`.
            rate_key: Names a rate limit that all runs on the board share.
            attempts: The most attempts in this call.
            timeout: The time limit of each attempt.
            was: The action's name in an earlier version of the code.

        Returns:
            The result of `fn` or `verify`, or the one stored earlier.

        Raises:
            ActionFailed: If the last attempt is known to have failed.
            ActionUnknown: If nothing can tell whether the effect happened, or whether an earlier
                one did that the code no longer calls.
            ReplayMismatch: If the name was used for other arguments, another recipient or another
                event, or if a person gave a result that does not fit `fn`'s return annotation.
            Suppressed: If `to` is on the suppression list.
            AlreadyDone: If `once_per` is `"board"`, and another run has or may have done it.
            InvalidInput: If this holder already used the name for a success with no `to`.
        """
        require_function("fn", fn)
        if verify is not None:
            require_function("verify", verify)
        codec = ResultCodec(fn)
        intent = execution.BeginAction.of(
            returns=codec.declared_type,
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
            was=was,
        )
        self._turns.name_branch("action", name)
        call = ActionCall(intent, fn, verify, Arguments(fn), codec)
        return await self._actions.run(call)

    async def checkpoint(
        self, *, revise: Mapping[str, str] | None = None, **fields: Any
    ) -> Checkpoint:
        """Saves a checkpoint. Fields that are not given are copied from the last one.

        Args:
            revise: The reason for changing each earlier decision, by its name.
            **fields: Any of `stage`, `goal`, `plan`, `state`, `decisions`, `constraints` and
                `pending`. `decisions` are added to the earlier ones.

        Returns:
            The saved checkpoint.

        Raises:
            DecisionChanged: If it changes a decision that is not in `revise`.
            InvariantBroken: If it breaks an invariant.
        """
        return await self._checkpoints.save(fields, revise or {})

    def invariant(self, name: str, check: InvariantCheck) -> NothingToAwait:
        """Checks a condition on the last checkpoint now, and on each new one before it is saved.

        Args:
            name: Names the invariant in errors.
            check: A sync function of the checkpoint. It fails by raising, or by returning a false
                value other than `None`.

        Returns:
            Nothing to wait for. Awaiting the call is optional.

        Raises:
            InvariantBroken: If the last checkpoint breaks it.
        """
        self._checkpoints.add_invariant(name, check)
        return NothingToAwait()

    def history(self) -> AsyncIterator[Checkpoint]:
        """Lists the checkpoints that the run has kept.

        Yields:
            Each checkpoint, oldest first.
        """

        async def fetch(page: str | None) -> Page[Checkpoint]:
            await self._lease.acquire()
            return await self._lease.call(ListCheckpoints(run=self.id, page=page))

        return PageIterator(fetch)

    def changes(self, *types: str) -> AsyncIterator[Event]:
        """Lists the events between the checkpoint that the run resumed from and the resume.

        Args:
            *types: Event types. By default, those of findings, conflicts, rulings and memories.

        Yields:
            Each event, oldest first.

        Raises:
            CursorLost: If the log was trimmed past the checkpoint.
        """

        async def fetch(page: str | None) -> Page[Event]:
            await self._lease.acquire()
            if self._lease.taken is None or (since := self._lease.taken.last) is None:
                return Page[Event](items=[])
            request = ReadEvents.of(types=types or _DEFAULT_CHANGE_TYPES, after=page or since.seq)
            found = await self._lease.call(request)
            head = self._lease.taken.seq
            is_last = int(found.cursor.partition("@")[0]) >= head or found.cursor == page
            events = [event for event in found.events if event.seq <= head]
            return Page[Event](items=events, next=None if is_last else found.cursor)

        return PageIterator(fetch)

    async def approval(
        self, name: str, details: Any = None, *, timeout: float | timedelta | None = None
    ) -> Decision:
        """Waits for an operator to approve or deny. Cancelling leaves the approval pending.

        Args:
            name: Identifies the approval within the run.
            details: A JSON value to show. The decision holds for exactly these details, and in a
                task only for its event.
            timeout: How long until the approval expires. By default, never.

        Returns:
            The decision. After `timeout`, it is `expired` and not `approved`.
        """
        self._turns.name_branch("approval", name)
        details = await approval_details(self._lease, name, details)
        request = self._request_factory(
            execution.AskApproval, name=name, details=details, timeout=timeout
        )
        answer: execution.ApprovalAnswer = await self._lease.poll(request)
        assert answer.decision is not None
        return answer.decision

    async def wait(
        self, signal: str, *, timeout: float | timedelta | None = None, default: Any = None
    ) -> Any:
        """Waits for the next signal of a name, which may have been sent already.

        On resume, a branch's n-th wait for a name returns what its n-th wait returned before.

        Args:
            signal: The signal's name.
            timeout: How long to wait. By default, forever.
            default: What to return after `timeout`.

        Returns:
            The signal's value, or `default`.
        """
        with self._turns.take("signal", signal) as turn:
            answer = await self._wait_for_signal(signal, timeout, **turn)
        return default if answer.expired else answer.value

    async def sleep(self, name: str, duration: float | timedelta) -> None:
        """Sleeps until a deadline that survives restarts and cancellation.

        Args:
            name: Names the sleep. Each call sleeps; on resume, the n-th has the n-th's deadline.
            duration: How long to sleep. It is ignored on resume, and may be negative.
        """
        with self._turns.take("sleep", name) as turn:
            request = self._request_factory(execution.Sleep, name=name, duration=duration, **turn)
            await self._lease.poll(request)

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
        """Hands work to another agent's `run.handoff` trigger. A repeat sends nothing again.

        Args:
            agent: The agent's name.
            records: Records, or their ids, which it gets as `event.records`.
            evidence: JSON values, which it gets as `event.evidence`.
            wait: Wait until its task is done. Cancelling the wait does not cancel that task.
            timeout: How long to wait. By default, forever.
            **fields: JSON values, which it gets as `event.fields`.

        Returns:
            What the task passed to `reply`; `None` without a reply, a wait, or after `timeout`.

        Raises:
            HandoffFailed: If no reply can come. `details["reason"]` says why.
        """
        listed = [records] if isinstance(records, str) else records
        ids = [record if isinstance(record, str) else record.id for record in listed]
        fields = {name: handoff_value(value) for name, value in fields.items()}
        await self._lease.acquire()
        signal = await self._lease.call(
            leases.HandOff.of(
                **self._lease.fields, agent=agent, fields=fields, records=ids, evidence=evidence
            )
        )
        if not wait:
            return None
        answer = await self._wait_for_signal(signal, timeout)
        if answer.failure is not None:
            raise HandoffFailed(
                f'The handoff of run "{self.id}" to "{agent}" will get no reply: '
                f"{_HANDOFF_FAILURES[answer.failure]}. To try again, hand off with other fields.",
                agent=agent,
                reason=answer.failure,
            )
        return answer.value

    async def context(
        self,
        budget: int,
        *,
        query: str | None = None,
        blind: Iterable[str] = (),
        count_tokens: TokenCounter = estimate_tokens,
    ) -> Context:
        """Builds text for a prompt from the last checkpoint, the run's progress and the board.

        Args:
            budget: The most tokens that the text may take.
            query: What to recall. By default the goal, the stage, `pending` and the run's id.
            blind: Attributes, or patterns of them, whose values are hidden.
            count_tokens: Counts the tokens in a text. The default is an estimate that errs high.

        Returns:
            The text, with its `tokens`, its `citations` and what was `omitted`.
        """
        await self._lease.acquire()
        return await load_context(self._lease, self.last, budget, query, blind, count_tokens)

    async def finish(self, outcome: Any = None, *, lessons: Iterable[str] = ()) -> None:
        """Ends the run permanently, and remembers its outcome. Its steps expire later.

        Args:
            outcome: A JSON value. It is remembered with the goal and the decisions.
            lessons: Texts to remember, each as a procedural memory.
        """
        await self._lease.acquire()
        request = leases.FinishRun.of(**self._lease.fields, outcome=outcome, lessons=lessons)
        if not self.finished:
            await remember_outcome(self._lease, self.last, request.outcome, request.lessons)
        await self._lease.call(request)
        self._lease.mark_finished()

    async def _wait_for_signal(
        self, name: str, timeout: float | timedelta | None, **turn: Any
    ) -> execution.WaitAnswer:
        request = self._request_factory(execution.WaitSignal, name=name, timeout=timeout, **turn)
        answer: execution.WaitAnswer = await self._lease.poll(request)
        return answer

    def _request_factory(
        self, kind: type[leases.LeasedRunFields], **fields: Any
    ) -> Callable[[], Any]:
        return lambda: kind.of(**self._lease.fields, **fields)

    def __repr__(self) -> str:
        return f"<Run {self.id!r}>"
