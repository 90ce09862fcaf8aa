"""Links a run to the board's memory: recalls for its context, and remembers its outcome."""

from collections.abc import Iterable, Sequence
from typing import Any

from pydantic import Field, StrictInt

from blackboard.client.calls.memories import MemoryCalls
from blackboard.client.context.prompt import (
    Context,
    build_context,
    one_line,
    run_facts,
    saved_facts,
)
from blackboard.client.runs.lease import RunLease
from blackboard.model.fields import Items, Name, Text
from blackboard.model.operations.base import Input
from blackboard.model.operations.context import BoardContext, ReadContext
from blackboard.model.operations.runs.access import ReadRunAccess
from blackboard.model.operations.runs.queries import ListActions, ReadReport
from blackboard.model.rights import PRIVATE
from blackboard.model.runs import Checkpoint
from blackboard.model.token_counts import TokenCounter, estimate_tokens
from blackboard.model.values import digest

_MAX_UNKNOWN_ACTIONS = 20
_SEPARATOR_TOKENS = 2
_MAX_TEXT_CHARS = 2000
_MAX_KEY_CHARS = 200


class _ContextArguments(Input):
    budget: StrictInt = Field(ge=1)
    query: Text | None
    blind: Items[Name]


async def load_context(
    lease: RunLease,
    last: Checkpoint | None,
    budget: int,
    query: str | None,
    blind: Iterable[str],
    count: TokenCounter,
) -> Context:
    blind = _ContextArguments.of(budget=budget, query=query, blind=blind).blind
    about = (last.goal, last.stage, last.pending) if last else ()
    query = query or " ".join([*(one_line(part) for part in about if part), lease.id])
    report = await lease.call(ReadReport(run=lease.id))
    unknown = await lease.call(
        ListActions(run=lease.id, state="unknown", limit=_MAX_UNKNOWN_ACTIONS)
    )
    progress = [
        *(f"It is not known whether action {action.name} happened." for action in unknown.items),
        *([report.summary] if report.records else []),
    ]
    own = build_context(budget, run_facts(last, progress), count)
    request = ReadContext.of(budget=budget, query=query[:_MAX_TEXT_CHARS], blind=blind)
    board = await _board_context(lease, request, own, count)
    text = _joined(own, board.text)
    # The state is last: it can be large, and says little.
    room = max(budget - count(text) - _SEPARATOR_TOKENS, 0)
    state = build_context(room, saved_facts(last, "State"), count)
    omitted = [*own.omitted, *state.omitted, *board.omitted]
    if count(whole := _joined(text, state)) <= budget:
        text = whole
    elif state and not state.omitted:
        omitted.insert(0, "state")
    tokens = count(text) if text else 0
    return Context(text, tokens, board.citations, omitted, board.left_out, board.cursor)


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


async def _board_context(
    lease: RunLease, request: ReadContext, before: str, count: TokenCounter
) -> BoardContext:
    """As much of the board as fits after `before`.

    The server counts by its estimate. For another counter, the budget to ask for is found by
    peeking, so that no value is recorded as shown which then does not fit.
    """
    room = request.budget - count(before) - _SEPARATOR_TOKENS
    budget, peek = room, count is not estimate_tokens

    async def read() -> BoardContext:
        return await lease.call(request.model_copy(update={"budget": max(budget, 1), "peek": peek}))

    if peek and (sample := await read()).text:
        budget = room * sample.tokens // max(count(sample.text), 1)
    while True:
        found = await read()
        if found.text and count(_joined(before, found.text)) > request.budget:
            budget = min(budget, found.tokens) * 9 // 10
        elif peek:
            peek = False
        else:
            return found


def _clipped(value: Any) -> str:
    text = one_line(value)
    return text if len(text) <= _MAX_TEXT_CHARS else text[:_MAX_TEXT_CHARS] + "…"


async def _memory_namespace(lease: RunLease) -> str | None:
    """Where a private run is remembered: under the caller's own private namespace."""
    private = (await lease.call(ReadRunAccess(run=lease.id))).private
    if not private:
        return None
    own = f"{PRIVATE}/{lease.connection.welcome.name}"
    return private[0] if len(private) == 1 and private[0].startswith(f"{own}/") else own


async def remember_outcome(
    lease: RunLease, last: Checkpoint | None, outcome: Any, lessons: Sequence[str]
) -> None:
    """Remembers the outcome and each of `lessons`, by key, so that a repeat adds nothing."""
    goal, decisions = (last.goal, last.decisions) if last else (None, {})
    facts = [
        ("Goal", goal),
        ("Outcome", outcome),
        *((f"Decided {k}", v) for k, v in decisions.items()),
    ]
    episode = "\n".join(f"{name}: {_clipped(value)}" for name, value in facts if value is not None)
    name = lease.id if len(lease.id) <= _MAX_KEY_CHARS else digest(lease.id.encode(), 24)
    memories = [("outcome", "episodic", episode)] if episode else []
    memories += [
        (f"lesson/{n}", "procedural", text) for n, text in enumerate(lessons, 1) if text.strip()
    ]
    if memories:
        namespace = await _memory_namespace(lease)
        await MemoryCalls(lease.connection, lease._task).remember_many(
            {
                "key": f"run/{name}/{part}",
                "namespace": namespace,
                "kind": kind,
                "title": lease.id,
                "text": text,
                "evidence": [f"run:{lease.id}"],
            }
            for part, kind, text in memories
        )
