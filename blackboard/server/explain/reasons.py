"""Puts into words what was read about an agent, a trigger or a task. It does no I/O."""

from collections.abc import Iterator
from typing import Any

from pydantic_core import to_json

from blackboard.model.dispatch import task_id
from blackboard.model.dispatch_records import StoredAgent
from blackboard.model.events import Event
from blackboard.model.explanations import Reason, ReasonCode
from blackboard.model.record import from_micros
from blackboard.model.spending import format_dollars, parse_limit
from blackboard.model.triggers import Condition
from blackboard.server.handlers.tasks import reason_text
from controller.dispatch.core.triggers import AgentTrigger
from namespaces.stores.agents import AgentStatus
from namespaces.stores.set_aside import Failure
from namespaces.stores.tasks import StoredTask

_MAX_QUOTED_CHARS = 100
_TASK_CODES: dict[str, ReasonCode] = {
    "ready": "queued",
    "running": "running",
    "done": "done",
    "discarded": "discarded",
    "backoff": "backoff",
    "serial": "serial",
    "suspended": "suspended",
    "restored": "held",
    "unhandled": "no_handler",
    "superseded": "replaced",
    "demoted": "dropped",
    "failed": "dead",
    "lost": "dead",
    "rounds": "loop_breaker",
    "depth": "loop_breaker",
    "budget": "budget_breaker",
    "spend": "spend_breaker",
}
"""By a task's `why`, or else its state."""


def quoted(value: Any) -> str:
    text = to_json(value).decode()
    return text if len(text) <= _MAX_QUOTED_CHARS else text[:_MAX_QUOTED_CHARS] + "…"


def moment(micros: int) -> str:
    return f"{from_micros(micros):%Y-%m-%d %H:%M:%S} UTC"


def of_agent(agent: StoredAgent, status: AgentStatus) -> Iterator[Reason]:
    spec, ready = agent.spec, status.tasks["ready"]
    if not agent.triggers:
        yield Reason(code="no_triggers", text="It has declared no triggers.")
    if not status.processes:
        text = f"No process runs it, so its tasks wait ({ready:,} now). Start it: blackboard run."
        yield Reason(code="no_worker", text=text)
    if status.breaker is not None:
        text = (
            "Its failure breaker is open, since different tasks kept failing. One task at a time "
            f"is tried from {moment(status.breaker.until)}. See the errors: blackboard tasks."
        )
        yield Reason(code="failure_breaker", text=text)
    if (spend := status.spend_breaker) and spec.max_spend:
        until = moment(spend.until) if spend.until else "it is started with a higher max_spend"
        text = (
            f"Its spend breaker is open: it has spent {format_dollars(spend.spent)}, and may "
            f"spend {parse_limit(spec.max_spend)}. Its tasks wait until {until}."
        )
        yield Reason(code="spend_breaker", text=text)
    if spec.rate and ready:
        text = f"Its rate starts one task every {1 / spec.rate:g} s, and the queue has {ready:,}."
        yield Reason(code="rate", text=text)


def of_task(task: StoredTask, seq: int, status: AgentStatus) -> Reason:
    id, why = task_id(task["number"]), task.get("why")
    code = _TASK_CODES.get(why or task["state"], "dead")
    text = f"Event {seq} made {id}, which is {task['state']}."
    if why:
        text += " " + reason_text(why, task.get("cycle", ()))
    if code == "queued":
        counts = status.tasks
        text += f" The agent has {counts['ready']:,} ready and {counts['running']:,} running."
    if "due" in task:
        text += f" It is due at {moment(task['due'] * 1000)}."
    if task["state"] in ("parked", "dead"):
        text += f" See: blackboard tasks show {id}."
    return Reason(code=code, text=text, task=id)


def of_filters(condition: Condition, event: Event, failed: list[str]) -> list[Reason]:
    reasons = []
    for name in failed:
        wanted = getattr(condition, name)
        field = {"values": "value", "min_confidence": "confidence"}.get(name, name)
        found = getattr(event, field)
        has = f"has no {field}" if found is None else f"has the {field} {quoted(found)}"
        needs = " or ".join(map(quoted, wanted[:5] if name == "values" else [wanted]))
        if name == "values" and event.more("refutes"):
            has = f"refutes {quoted(found)}"
        elif name == "min_confidence":
            needs = f"at least {needs}"
        text = f"Event {event.seq} {has}, and the trigger needs {needs}."
        reasons.append(Reason(code="filter", text=text))
        if name == "type":
            break
    return reasons


def of_refusal(target: AgentTrigger, event: Event, writer: str | None) -> Reason | None:
    if (refusal := target.refusal(event, writer)) is None:
        return None
    what = {
        "before_start": "came before the agent's first start.",
        "no_task": "came after the last process with this trigger had gone.",
        "erased": "was forgotten.",
        "private": "is private, and the agent's token may not read it. Give it one with --read.",
        "quiet": "follows from a change of policy with wake=False, and wakes no agent.",
        "addressed": f"was sent to {quoted(event.more('to'))} alone.",
        "own_write": "is the agent's own write. To be woken by those, pass own_writes=True.",
    }[refusal]
    return Reason(code=refusal, text=f"Event {event.seq} {what}")


def of_failure(what: str, failure: Failure) -> Reason:
    text = f"After a {failure.error}, the controller set aside {what}. See: blackboard status."
    return Reason(code="set_aside", text=text)


def describe(condition: Condition) -> str:
    filters = condition.model_dump(exclude_defaults=True, exclude={"type"})
    return " ".join([condition.type, *(f"{name}={quoted(v)}" for name, v in filters.items())])
