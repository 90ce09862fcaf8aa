"""Prometheus metrics. Redis and the controller keep their own counters, which are read here."""

import asyncio
import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from importlib.metadata import version
from typing import NamedTuple

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from blackboard.model.errors import BlackboardError
from blackboard.server.controller_process import LocalController
from blackboard.server.readiness import Readiness
from namespaces.board_store import BoardStore
from namespaces.redis import health
from namespaces.redis.client import RedisClient
from namespaces.redis.keys import TOKENS
from namespaces.stores import boards
from namespaces.stores.metrics import BoardMetrics, read_metrics

_REDIS_TIMEOUT = 2
_BOARDS_TIMEOUT = 5
_MAX_CONCURRENT_BOARDS = 200

_BOARD_GAUGES = {
    "events": "The seq of its last event.",
    "log_entries": "Entries in its log.",
    "bytes": "Its estimated size in Redis.",
    "lag_events": "Events that its controller has not processed yet.",
    "lag_seconds": "How long the oldest of them, or a due timer, has waited.",
    "open_conflicts": "Contested topics.",
    "open_breakers": "Failure, loop, budget and spend breakers that are not closed.",
}


class _Collector(NamedTuple):
    families: list[Metric]

    def collect(self) -> list[Metric]:
        return self.families


class Metrics:
    def __init__(
        self,
        redis: RedisClient,
        role: str,
        controller: LocalController | None,
        readiness: Readiness,
    ) -> None:
        self._readiness = readiness
        self._redis = redis
        self._role = role
        self._controller = controller
        self._process = ProcessCollector(registry=CollectorRegistry())
        self.requests_by_operation: Counter[str] = Counter()
        self.errors_by_code: Counter[str] = Counter()
        self.connections: Collection[object] = ()

    async def _redis_answers(self) -> bool:
        try:
            async with asyncio.timeout(_REDIS_TIMEOUT):
                await self._redis.call("EXISTS", TOKENS)
        except (BlackboardError, TimeoutError):
            return False
        return True

    async def text(self, only: Collection[str] = ()) -> bytes:
        """Returns the metrics in Prometheus's text format. `only` limits the boards shown."""
        is_up, problem, memory = await asyncio.gather(
            self._redis_answers(), self._readiness.problem(), health.memory(self._redis)
        )
        families = [
            _gauge("redis_up", "Whether Redis answers.", is_up),
            _gauge("ready", "Whether /readyz answers with 200.", problem is None),
            *_memory_metrics(memory),
            *self._disk_metrics(),
            *self._process_metrics(),
            *await self._controller_metrics(),
        ]
        if is_up and self._role != "controller":
            families += _board_metrics(await self._read_boards(only))
        return generate_latest(_Collector(families))

    async def _read_boards(self, only: Collection[str]) -> dict[str, BoardMetrics | None]:
        redis, deadline = self._redis, time.monotonic() + _BOARDS_TIMEOUT

        async def read(name: str) -> BoardMetrics | None:
            try:
                async with asyncio.timeout(deadline - time.monotonic()):
                    return await read_metrics(BoardStore(redis, name))
            except Exception:
                # It is shown as unreadable. One broken board must not hide the others.
                return None

        names = [name for name in await boards.names(redis) if not only or name in only]
        results: list[BoardMetrics | None] = []
        for start in range(0, len(names), _MAX_CONCURRENT_BOARDS):
            results += await asyncio.gather(
                *map(read, names[start : start + _MAX_CONCURRENT_BOARDS])
            )
        return dict(zip(names, results, strict=True))

    def _process_metrics(self) -> Iterator[Metric]:
        yield from self._process.collect()
        info = GaugeMetricFamily("blackboard_info", "This process.", labels=["version", "role"])
        info.add_metric([version("agent-blackboard"), self._role], 1)
        yield info
        yield _gauge("connections", "Open connections.", len(self.connections))
        yield _counters("requests", "Requests.", "operation", self.requests_by_operation)
        yield _counters("refusals", "Requests that got an error.", "code", self.errors_by_code)
        traffic = self._redis.traffic
        yield _counter("redis_commands", "Commands sent to Redis.", traffic.commands)
        yield _counter("redis_round_trips", "Round trips to Redis.", traffic.round_trips)
        yield _counter("redis_seconds", "Time spent on round trips.", traffic.seconds)
        yield _counter("redis_failures", "Commands that could not reach Redis.", traffic.failures)

    def _disk_metrics(self) -> Iterator[Metric]:
        if disk := self._readiness.disk:
            yield _gauge("disk_free_bytes", "Free space on the data folder's disk.", disk.free)
            yield _gauge("disk_needed_bytes", "With less, writes are refused.", disk.needed)

    async def _controller_metrics(self) -> list[Metric]:
        if self._controller is None:
            return []
        status, pid = await self._controller.status(), self._controller.pid or 0
        own = ProcessCollector("blackboard_controller", lambda: pid, registry=CollectorRegistry())
        return [
            *(own.collect() if pid else ()),
            _gauge("controllers", "Running controllers.", status.controllers),
            _gauge("controller_boards", "Boards assigned to it.", status.boards),
            _gauge("controller_boards_awake", "Boards loaded in memory.", status.awake),
            _counter("controller_turns", "Commits.", status.turns),
            _counter("controller_events", "Events processed.", status.entries),
            _counter("controller_seconds", "Time spent on commits.", status.seconds),
            _counter("controller_failures", "Failed commits and sweeps.", status.failures),
            _counter("controller_sweeps", "Retention sweeps.", status.sweeps),
        ]


def _memory_metrics(nodes: Mapping[str, health.Memory]) -> Iterable[Metric]:
    name, labels = "blackboard_redis_memory_{}_bytes", ["node"]
    used = GaugeMetricFamily(name.format("used"), "A primary's memory in use.", labels=labels)
    limit = GaugeMetricFamily(name.format("max"), "Its maxmemory, or 0 for none.", labels=labels)
    for node, memory in nodes.items():
        used.add_metric([node], memory.used)
        limit.add_metric([node], memory.limit)
    return used, limit


def _board_metrics(results: Mapping[str, BoardMetrics | None]) -> Iterable[Metric]:
    def family(name: str, help: str, *labels: str) -> GaugeMetricFamily:
        return GaugeMetricFamily(f"blackboard_board_{name}", help, labels=["board", *labels])

    plain = {name: family(name, help) for name, help in _BOARD_GAUGES.items()}
    readable = family("readable", "Whether its metrics could be read.")
    unknown = family("unknown_actions", "Actions that wait for a person to resolve them.")
    pending = family("pending_approvals", "Approvals that wait for a decision.")
    tasks = family("tasks", "Stored tasks.", "agent", "state")
    workers = family("agent_processes", "An agent's running processes.", "agent")
    for board, metrics in results.items():
        readable.add_metric([board], metrics is not None)
        if metrics is None:
            continue
        for name, gauge in plain.items():
            gauge.add_metric([board], getattr(metrics, name))
        unknown.add_metric([board], metrics.unknown_actions)
        pending.add_metric([board], metrics.pending_approvals)
        for agent, status in metrics.agents.items():
            workers.add_metric([board, agent], status.processes)
            for state, count in status.tasks.items():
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
