"""Links a run to the board's memory: recalls for its context, and remembers its outcome."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field, StrictInt

from blackboard.client.calls.memories import MemoryCalls
from blackboard.client.calls.recall import RecallCalls
from blackboard.client.context.prompt import Context, build_context, collect_facts, one_line
from blackboard.client.context.tokens import TokenCounter
from blackboard.client.runs.lease import RunLease
from blackboard.model.fields import Text
from blackboard.model.operations.base import Input
from blackboard.model.operations.runs.access import ReadRunAccess
from blackboard.model.operations.runs.queries import ListActions, ReadReport
from blackboard.model.rights import PRIVATE
from blackboard.model.runs import Checkpoint
from blackboard.model.values import digest

_MAX_HITS = 20
_MAX_TEXT_CHARS = 2000
_MAX_KEY_CHARS = 200


class _ContextArguments(Input):
    budget: StrictInt = Field(ge=1)
    query: Text | None


async def load_context(
    lease: RunLease, last: Checkpoint | None, budget: int, query: str | None, count: TokenCounter
) -> Context:
    _ContextArguments.of(budget=budget, query=query)
    about = (last.goal, last.stage, last.pending) if last else ()
    query = query or " ".join([*(one_line(part) for part in about if part), lease.id])
    hits = await RecallCalls(lease.connection).recall(query[:_MAX_TEXT_CHARS], k=_MAX_HITS)
    report = await lease.call(ReadReport(run=lease.id))
    unknown = await lease.call(ListActions(run=lease.id, state="unknown", limit=_MAX_HITS))
    progress = [
        *(f"It is not known whether action {action.name} happened." for action in unknown.items),
        *([report.summary] if report.records else []),
    ]
    return build_context(budget, collect_facts(last, progress, hits), count)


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
