"""OpenTelemetry traces: one for each chain, with a span for each event on it.

Ids are derived from the log, so a trace stays whole across restarts and takeovers. Spans hold
types, names of agents and ids, never a subject or a value.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import blake2b

from blackboard.model.dispatch import task_id
from blackboard.model.errors import SetupError
from blackboard.model.events import chain_id
from blackboard.model.loopback import is_loopback
from blackboard.model.settings import TracingSettings
from controller.dispatch.stage import writer_of
from controller.loop import CommitHook
from namespaces.board_store import BoardStore
from namespaces.stores import tasks
from namespaces.stores.commits import Turn


def _hash_id(size: int, *parts: object) -> int:
    return int.from_bytes(blake2b(repr(parts).encode(), digest_size=size).digest()) or 1


@contextmanager
def exporting(settings: TracingSettings) -> Iterator[CommitHook | None]:
    """Yields the hook that exports a committed turn, or None if tracing is off."""
    if settings.endpoint is None:
        yield None
        return
    try:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import OTELResourceDetector, Resource
        from opentelemetry.sdk.trace import ReadableSpan
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
        from opentelemetry.trace import SpanContext, TraceFlags
        from requests import Session
    except ImportError:
        raise SetupError(
            "[tracing] needs OpenTelemetry. Install Blackboard with its extra `otel`."
        ) from None
    described = {"service.name": "blackboard", **OTELResourceDetector().detect().attributes}
    resource, sampled = Resource.create(described), TraceFlags(1)
    session = None
    if is_loopback(settings.endpoint):
        session = Session()
        session.trust_env = False  # Ignores the environment's proxy.
    exporter = OTLPSpanExporter(settings.endpoint, timeout=5, session=session)
    # The processor has a bounded queue, a thread and retries, so a bad collector delays no board.
    spans = BatchSpanProcessor(exporter, 20_000, schedule_delay_millis=1000)

    async def export(board: BoardStore, turn: Turn) -> None:
        if not turn.entries:
            return
        origin = board.name, await board.read("HGET", "meta", "created")
        traces = {entry.chain: _hash_id(16, origin, entry.chain) for entry in turn.entries}
        entries = [e for e in turn.entries if traces[e.chain] < settings.sample * 2**128]
        numbers = list({entry.task for entry in entries if entry.task})
        tasks_by_number = {task["number"]: task for task in await tasks.fetch(board, numbers)}
        for entry in entries:
            attributes: dict[str, str | int] = {
                "blackboard.board": board.name,
                "blackboard.seq": entry.seq,
                "blackboard.chain": chain_id(entry.chain),
                "blackboard.source": writer_of(entry) or "",
            }
            cause, start = entry.chain, entry.time
            if task := tasks_by_number.get(entry.task):
                # The span lasts from the task's creation to this write.
                cause, start = tasks.causes_of(task)[-1].seq, min(task["created"] * 1000, start)
                attributes["blackboard.task"] = task_id(entry.task)
                attributes["blackboard.agent"] = task["agent"]
            own, parent = (
                SpanContext(traces[entry.chain], _hash_id(8, origin, seq), False, sampled)
                for seq in (entry.seq, cause)
            )
            spans.on_end(
                ReadableSpan(
                    entry.type,
                    own,
                    None if cause == entry.seq else parent,
                    resource,
                    attributes,
                    start_time=start * 1000,
                    end_time=entry.time * 1000,
                )
            )

    try:
        yield export
    finally:
        spans.shutdown()  # type: ignore[no-untyped-call]
