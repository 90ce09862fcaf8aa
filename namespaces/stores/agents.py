"""Stored agents: their triggers, settings and status.

| Key | Holds |
|---|---|
| `agents` | name → its triggers, settings and read rights, as JSON |
| `agent_versions`, `version_members` | see `lua/lib/agent_versions.lua` |
| `agents_since` | name → the board's seq when it first registered |
| `agent_states` | name → the state that scripts update; see `lua/lib/agents.lua` |
| `workers` | `<name>\\n<worker>` of the processes that are present |
| `failure_breakers` | name → "opened until", while its breaker is not closed |
"""

import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Literal, NamedTuple, get_args

from pydantic_core import from_json, to_json

from blackboard.model.agent_versions import older_triggers
from blackboard.model.dispatch import TaskState
from blackboard.model.dispatch_records import FailureBreaker, StoredAgent
from blackboard.model.rights import Rights
from blackboard.model.settings import DispatchSettings
from blackboard.model.spending import NANOS, parse_limit, to_nanos
from blackboard.model.triggers import AgentSpec
from namespaces.board_store import BoardStore
from namespaces.redis.scripts import Script
from namespaces.stores.writes import WriteHeader, encoded

_REGISTER = Script("agents/register")
_LOAD = Script("agents/load")
_REMOVE = Script("agents/remove")
_LEAVE = Script("agents/remove_worker")
_STATUSES = Script("agents/read_statuses")


class SpendBreaker(NamedTuple):
    """An agent's spend breaker that is open. Times are microseconds."""

    opened: int
    until: int | None
    spent: float
    """In dollars."""


class AgentStatus(NamedTuple):
    processes: int
    state: Literal["closed", "open", "half_open"]
    breaker: FailureBreaker | None
    tasks: dict[TaskState, int]
    spend_breaker: SpendBreaker | None
    costs: dict[str, float]
    """The learned cost of asking each handler, in dollars."""
    spent: float
    """The dollars that count against its limit now."""

    @property
    def is_available(self) -> bool:
        """Whether it would take a new task now."""
        return self.processes > 0 and self.state != "open"


async def register(
    board: BoardStore,
    header: WriteHeader,
    spec: AgentSpec,
    rights: Rights,
    defaults: DispatchSettings,
) -> str:
    """Returns the id of this version of the agent."""
    backoff = spec.backoff or defaults.backoff
    settings: dict[str, float] = {
        "attempts": spec.attempts,
        "backoff": 1000 * backoff,
        "max_backoff": 1000 * max(backoff, defaults.max_backoff),
    }
    if spec.max_spend is not None:
        limit = parse_limit(spec.max_spend)
        settings["max_spend"] = to_nanos(limit.dollars)
        if limit.seconds is not None:
            settings["spend_period"] = 1000 * limit.seconds
    if spec.rate is not None:
        settings["interval"] = 1000 / spec.rate
    fields = spec.model_dump(include=set(AgentSpec.model_fields), exclude_defaults=True)
    record = {"spec": fields, "rights": asdict(rights), "settings": settings}
    routes = [route for trigger in spec.triggers for route in (trigger.handler, trigger.id)]
    version: bytes = await board.run(_REGISTER, encoded(header), to_json(record), to_json(routes))
    return version.decode()


async def remove(board: BoardStore, header: WriteHeader, name: str) -> None:
    """Discards tasks in slices. The header needs an idempotency key, to resume from."""
    while await board.run(_REMOVE, encoded(header), name):
        pass


async def leave(board: BoardStore, name: str, worker: str) -> None:
    await board.run(_LEAVE, name, worker)


async def names(board: BoardStore) -> list[str]:
    return sorted(name.decode() for name in await board.read("HKEYS", "agents"))


async def load(board: BoardStore, wanted: Sequence[str] | None = None) -> list[StoredAgent]:
    """Loads the named agents, or all. `Turn.revisions["agents"]` changes when they do."""
    wanted = await names(board) if wanted is None else wanted
    if not wanted:
        return []
    return [_decode(*found) for found in await board.run(_LOAD, *wanted)]


def _decode(name: bytes, since: bytes, record: bytes, *older: tuple[bytes, int]) -> StoredAgent:
    stored = from_json(record)
    rights: Any = {k: tuple(v) if isinstance(v, list) else v for k, v in stored["rights"].items()}
    spec, versions = AgentSpec.parse(stored["spec"]), []
    for other, last_seq in older:
        triggers = AgentSpec.parse(from_json(other)["spec"]).triggers
        versions.append((triggers, math.inf if last_seq < 0 else last_seq))
    added = older_triggers(spec.triggers, versions)
    return StoredAgent(name.decode(), spec, Rights(**rights), int(since), added)


async def statuses(board: BoardStore, wanted: Sequence[str]) -> dict[str, AgentStatus]:
    """Returns each agent's worker count, breaker state and task counts."""
    now, *found = await board.run(_STATUSES, *wanted)
    result = {}
    for name, (processes, stored, record, *counts) in zip(wanted, found, strict=True):
        breaker, state = FailureBreaker.decode(stored), from_json(record)
        spend_breaker = _spend_breaker(state, now)
        is_open = spend_breaker or (breaker and now < breaker.until)
        result[name] = AgentStatus(
            processes,
            "open" if is_open else "closed" if breaker is None else "half_open",
            breaker,
            dict(zip(get_args(TaskState), counts, strict=True)),
            spend_breaker,
            {handler: mean / NANOS for handler, (mean, _) in state.get("costs", {}).items()},
            _spent(state, now),
        )
    return result


def _spent(state: dict[str, Any], now: int) -> float:
    period = "spend_since" in state and state.get("spend_period")
    is_over = period and (state["spend_since"] + period) * 1000 <= now
    return 0.0 if is_over else float(state.get("spent", 0) / NANOS)


def _spend_breaker(state: dict[str, Any], now: int) -> SpendBreaker | None:
    if "spend_opened" not in state:
        return None
    period = state.get("spend_period")
    until = period and int(state["spend_since"] + period) * 1000
    if until and until <= now:
        return None
    return SpendBreaker(state["spend_opened"] * 1000, until, state["spent"] / NANOS)
