"""Between a run and the board's memory: what it draws on, and what it leaves behind."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field, StrictInt

from blackboard.client.calls.memories import MemoryCalls
from blackboard.client.context import brief
from blackboard.client.context.brief import Context, one_line
from blackboard.client.context.tokens import TokenCounter
from blackboard.client.runs.holder import Holder
from blackboard.model.fields import Text
from blackboard.model.operations.base import Input
from blackboard.model.operations.runs.queries import ListActions, ReadReport
from blackboard.model.runs import Checkpoint
from blackboard.model.values import digest

_HITS = 20
_SHOWN_CHARS = 2000
_KEY_CHARS = 200


class _Wanted(Input):
    budget: StrictInt = Field(ge=1)
    query: Text | None


async def context_of(
    holder: Holder, last: Checkpoint | None, budget: int, query: str | None, count: TokenCounter
) -> Context:
    _Wanted.of(budget=budget, query=query)
    about = (last.goal, last.stage, last.pending) if last else ()
    query = query or " ".join([*(one_line(part) for part in about if part), holder.id])
    hits = await MemoryCalls(holder.connection).recall(query[:_SHOWN_CHARS], k=_HITS)
    report = await holder.call(ReadReport(run=holder.id))
    unknown = await holder.call(ListActions(run=holder.id, state="unknown", limit=_HITS))
    progress = [
        *(f"It is not known whether action {action.name} happened." for action in unknown.items),
        *([report.summary] if report.records else []),
    ]
    return brief.within(budget, brief.facts_of(last, progress, hits), count)


def _clipped(value: Any) -> str:
    text = one_line(value)
    return text if len(text) <= _SHOWN_CHARS else text[:_SHOWN_CHARS] + "…"


async def keep_lessons(
    holder: Holder, last: Checkpoint | None, outcome: Any, lessons: Sequence[str]
) -> None:
    """Remembers the episode and each lesson. By key, so that doing it again adds nothing."""
    goal, decisions = (last.goal, last.decisions) if last else (None, {})
    facts = [
        ("Goal", goal),
        ("Outcome", outcome),
        *((f"Decided {k}", v) for k, v in decisions.items()),
    ]
    episode = "\n".join(f"{name}: {_clipped(value)}" for name, value in facts if value is not None)
    name = holder.id if len(holder.id) <= _KEY_CHARS else digest(holder.id.encode(), 24)
    kept = [("outcome", "episodic", episode)] if episode else []
    kept += [
        (f"lesson/{n}", "procedural", text) for n, text in enumerate(lessons, 1) if text.strip()
    ]
    if kept:
        await MemoryCalls(holder.connection, holder._task).remember_many(
            {
                "key": f"run/{name}/{part}",
                "kind": kind,
                "title": holder.id,
                "text": text,
                "evidence": [f"run:{holder.id}"],
            }
            for part, kind, text in kept
        )
