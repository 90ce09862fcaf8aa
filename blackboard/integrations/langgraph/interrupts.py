"""Turns an `interrupt()` that a task's handler leaves unanswered into an approval.

When the handler returns, its open interrupts are stored beside the thread's checkpoint, and the
task waits for their approvals. Each decision is stored as LangGraph stores a resume value. The
handler then runs again, and the graph continues from its checkpoint, ignoring the repeated input.
"""

import threading
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import anyio
import anyio.to_thread
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.checkpoint.serde.types import ERROR, INTERRUPT, RESUME
from pydantic_core import to_jsonable_python

from blackboard import Task, WrongState
from blackboard.client.agents.task import current_task
from blackboard.client.agents.thread_branches import HandlerThreads
from blackboard.client.sync_bridge import run_on_loop
from blackboard.integrations.langgraph.layout import CheckpointRef

_CHANNEL = "blackboard:interrupt"
Saver = BaseCheckpointSaver[str]


class OpenInterrupt(NamedTuple):
    id: str
    checkpoint: Sequence[Any]
    """The `CheckpointRef` of the graph or subgraph whose node raised it."""
    node_task: str
    earlier: list[Any]
    """The answers to that node's earlier interrupts."""
    details: Any

    @property
    def name(self) -> str:
        return f"interrupt/{self.id}/{len(self.earlier) + 1}"


class _Thread:
    """The interrupts that one call of a handler has met on one thread."""

    def __init__(self, saver: Saver, task: Task, thread: str) -> None:
        self._saver, self._task = saver, task
        self._latest: RunnableConfig = {"configurable": {"thread_id": thread}}
        self.seen: dict[str, OpenInterrupt] = {}

    async def __call__(self) -> bool:
        if interrupts := await anyio.to_thread.run_sync(self._store_open):
            await _answer(self._saver, self._task, interrupts)
        return bool(interrupts)

    def _store_open(self) -> list[OpenInterrupt]:
        if (saved := _read(self._saver, self._latest)) is None:
            return []
        writes = saved.pending_writes or []
        ended = {node for node, channel, _ in writes if channel not in (INTERRUPT, RESUME, ERROR)}
        ids = [
            each.id
            for node, channel, raised in writes
            if channel == INTERRUPT and node not in ended
            for each in raised
        ]
        for each in (self.seen[id] for id in ids if id in self.seen):
            if _is_answered(self._saver, each):
                raise WrongState(f"The graph did not take the decision on {each.name}.")
            # The first write stands, so the details stay those that the approver was shown.
            write = (_CHANNEL, [self._task.id, list(each)])
            self._saver.put_writes(saved.config, [write], f"{self._task.id}/{each.name}")
        stored = _stored(_read(self._saver, saved.config), self._task)
        return [each for each in stored if each.id in ids]


def note(saver: Saver, ref: CheckpointRef, writes: Sequence[tuple[str, Any]], node: str) -> None:
    """Notes the interrupts among a node's writes, for when the running handler returns."""
    if (task := current_task.get()) is None or INTERRUPT not in (values := dict(writes)):
        return
    thread = task._unfinished.setdefault((saver, ref.thread), _Thread(saver, task, ref.thread))
    assert isinstance(thread, _Thread)
    for raised in values[INTERRUPT]:
        details = to_jsonable_python(raised.value, fallback=repr, bytes_mode="base64")
        # An interrupt is written again by each parent that it passes through.
        thread.seen.setdefault(
            raised.id,
            OpenInterrupt(raised.id, list(ref), node, list(values.get(RESUME, ())), details),
        )


def resume(
    saver: Saver, config: RunnableConfig, saved: CheckpointTuple | None
) -> CheckpointTuple | None:
    """Returns the checkpoint to give a graph: if it waits for this task, ready to continue."""
    if (task := current_task.get()) is None or not (interrupts := _stored(saved, task)):
        return saved
    # A blocked event loop cannot wait. The node then interrupts again, and is answered after it.
    if isinstance(threads := getattr(task.board._branches, "threads", None), HandlerThreads):
        run_on_loop(threads, partial(_answer, saver, task, interrupts))
    return _continuing(config, _read(saver, config))


async def aresume(
    saver: Saver, config: RunnableConfig, saved: CheckpointTuple | None
) -> CheckpointTuple | None:
    if (task := current_task.get()) is None or not (interrupts := _stored(saved, task)):
        return saved
    if threading.current_thread() is task._thread:
        await _answer(saver, task, interrupts)
    return _continuing(config, await anyio.to_thread.run_sync(_read, saver, config))


def _continuing(config: RunnableConfig, saved: CheckpointTuple | None) -> CheckpointTuple | None:
    """LangGraph continues from a checkpoint that has the caller's `run_id`, whatever the input."""
    if saved is None:
        return None
    metadata: Any = {**saved.metadata, "run_id": config.get("metadata", {}).get("run_id")}
    return saved._replace(metadata=metadata)


def _read(saver: Saver, config: RunnableConfig) -> CheckpointTuple | None:
    """Unlike `get_tuple`, this resumes nothing."""
    ref = CheckpointRef.of(config)
    return next(saver.list(ref.config, limit=1), None)


def _stored(saved: CheckpointTuple | None, task: Task) -> list[OpenInterrupt]:
    writes = (saved and saved.pending_writes) or []
    found = [OpenInterrupt(*v[1]) for _, name, v in writes if name == _CHANNEL and v[0] == task.id]
    return sorted(found, key=lambda each: len(each.earlier))


def _is_answered(saver: Saver, interrupt: OpenInterrupt) -> bool:
    saved = _read(saver, CheckpointRef(*interrupt.checkpoint).config)
    return any(
        (node, channel) == (interrupt.node_task, RESUME) and len(answers) > len(interrupt.earlier)
        for node, channel, answers in (saved and saved.pending_writes) or []
    )


async def _answer(saver: Saver, task: Task, interrupts: list[OpenInterrupt]) -> None:
    answers: dict[str, Any] = {}

    async def ask(interrupt: OpenInterrupt) -> None:
        decision = await task.run.approval(interrupt.name, interrupt.details)
        has_value = decision.approved and decision.value is not None
        answers[interrupt.name] = decision.value if has_value else decision.approved

    async with anyio.create_task_group() as asking:
        for each in interrupts:
            asking.start_soon(ask, each)
    for each in interrupts:
        write = (RESUME, [*each.earlier, answers[each.name]])
        config = CheckpointRef(*each.checkpoint).config
        await anyio.to_thread.run_sync(saver.put_writes, config, [write], each.node_task)
