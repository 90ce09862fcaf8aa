"""What Prometheus is told. Everything is counted where it happens, and only read here."""

import asyncio
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from importlib.metadata import version
from typing import NamedTuple

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from blackboard.model.errors import BlackboardError
from blackboard.server import router
from blackboard.server.services import Services
from controller.supervisor import Supervisor
from namespaces.board_store import BoardStore
from namespaces.redis.keys import TOKENS
from namespaces.stores import boards
from namespaces.stores.metrics import BoardMetrics, read_metrics

_REDIS_SECONDS = 2
_BOARDS_SECONDS = 5
_BOARDS_AT_ONCE = 200

_OF_A_BOARD = {
    "events": "The seq of its last event.",
    "log_entries": "The entries that its log keeps.",
    "bytes": "An estimate of what it takes in Redis.",
    "lag_events": "Events that its controller has yet to reach.",
    "lag_seconds": "How long the oldest of them, or a due timer, has waited.",
    "open_conflicts": "Contested topics.",
    "open_breakers": "Failure, loop and budget breakers that are not closed.",
}


class _Families(NamedTuple):
    families: list[Metric]

    def collect(self) -> list[Metric]:
        return self.families


class Metrics:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._process = ProcessCollector(registry=CollectorRegistry())
        self.role = "all"
        self.token: str | None = None
        """Opens the metrics and nothing else."""
        self.supervisor: Supervisor | None = None
        self.connections: Collection[object] = ()

    async def redis_answers(self) -> bool:
        try:
            async with asyncio.timeout(_REDIS_SECONDS):
                await self._services.redis.call("EXISTS", TOKENS)
        except (BlackboardError, TimeoutError):
            return False
        return True

    async def text(self, only: Collection[str] = ()) -> bytes:
        """The exposition. `only` names the boards to show, if not all."""
        is_up = await self.redis_answers()
        families = [
            _gauge("redis_up", "Whether Redis answers.", is_up),
            *self._of_the_process(),
            *self._of_the_controller(),
        ]
        if is_up and self.role != "controller":
            families += _of_boards(await self._read_boards(only))
        return generate_latest(_Families(families))

    async def _read_boards(self, only: Collection[str]) -> dict[str, BoardMetrics | None]:
        redis, deadline = self._services.redis, time.monotonic() + _BOARDS_SECONDS

        async def read(name: str) -> BoardMetrics | None:
            try:
                async with asyncio.timeout(deadline - time.monotonic()):
                    return await read_metrics(BoardStore(redis, name))
            except Exception:
                # It is shown as unreadable. One broken board must not hide the others.
                return None

        names = [name for name in await boards.names(redis) if not only or name in only]
        found: list[BoardMetrics | None] = []
        for start in range(0, len(names), _BOARDS_AT_ONCE):
            found += await asyncio.gather(*map(read, names[start : start + _BOARDS_AT_ONCE]))
        return dict(zip(names, found, strict=True))

    def _of_the_process(self) -> Iterator[Metric]:
        yield from self._process.collect()
        about = GaugeMetricFamily("blackboard_info", "This process.", labels=["version", "role"])
        about.add_metric([version("agent-blackboard"), self.role], 1)
        yield about
        yield _gauge("connections", "Open connections.", len(self.connections))
        yield _counters("requests", "Requests.", "operation", router.REQUESTS)
        yield _counters("refusals", "Requests that got an error.", "code", router.ERRORS)
        traffic = self._services.redis.traffic
        yield _counter("redis_commands", "Commands sent to Redis.", traffic.commands)
        yield _counter("redis_round_trips", "Round trips to Redis.", traffic.round_trips)
        yield _counter("redis_seconds", "The time that the round trips took.", traffic.seconds)
        yield _counter("redis_failures", "Commands that found Redis away.", traffic.failures)

    def _of_the_controller(self) -> Iterator[Metric]:
        if (supervisor := self.supervisor) is None:
            return
        stats = supervisor.stats
        yield _gauge("controllers", "Living controllers.", len(supervisor.controllers))
        yield _gauge("controller_boards", "This controller's share.", len(supervisor.boards))
        yield _gauge("controller_boards_awake", "Those not resting.", len(stats.awake))
        yield _counter("controller_turns", "Commits.", stats.turns)
        yield _counter("controller_events", "Events acted on.", stats.entries)
        yield _counter("controller_seconds", "The time that the turns took.", stats.seconds)
        yield _counter("controller_failures", "Turns and sweeps that failed.", stats.failures)
        yield _counter("controller_sweeps", "Sweeps for retention.", stats.sweeps)


def _of_boards(found: Mapping[str, BoardMetrics | None]) -> Iterable[Metric]:
    def family(name: str, help: str, *labels: str) -> GaugeMetricFamily:
        return GaugeMetricFamily(f"blackboard_board_{name}", help, labels=["board", *labels])

    plain = {name: family(name, help) for name, help in _OF_A_BOARD.items()}
    readable = family("readable", "Whether its figures could be read.")
    unknown = family("unknown_actions", "Actions that wait for a person to resolve them.")
    pending = family("pending_approvals", "Approvals that wait for a decision.")
    tasks = family("tasks", "Tasks that it keeps.", "agent", "state")
    workers = family("agent_processes", "An agent's processes that are present.", "agent")
    for board, vitals in found.items():
        readable.add_metric([board], vitals is not None)
        if vitals is None:
            continue
        for name, gauge in plain.items():
            gauge.add_metric([board], getattr(vitals, name))
        unknown.add_metric([board], vitals.unknown_actions)
        pending.add_metric([board], vitals.pending_approvals)
        for agent, standing in vitals.agents.items():
            workers.add_metric([board, agent], standing.processes)
            for state, count in standing.tasks.items():
                tasks.add_metric([board, agent, state], count)
    return readable, *plain.values(), unknown, pending, tasks, workers


def _gauge(name: str, help: str, value: float) -> Metric:
    return GaugeMetricFamily(f"blackboard_{name}", help, value)


def _counter(name: str, help: str, value: float) -> Metric:
    return CounterMetricFamily(f"blackboard_{name}", help, value)


def _counters(name: str, help: str, label: str, counts: Mapping[str, int]) -> Metric:
    family = CounterMetricFamily(f"blackboard_{name}", help, labels=[label])
    for value, count in sorted(counts.items()):
        family.add_metric([value], count)
    return family
