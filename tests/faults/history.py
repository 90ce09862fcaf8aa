"""The record of a round: what clients were told, and what the board holds at the end."""

import json
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple

from blackboard import BlackboardError, InternalError, Unavailable
from blackboard.model.events import is_erased

ADDED, RETRACTED = "observation.added", "observation.retracted"
PROMOTED, DEMOTED = "finding.promoted", "finding.demoted"

CAUSE = "cause"
"""An attribute under the default policy. Its statuses depend on when refits happened."""
TAGS = "tag"
"""An attribute whose values are promoted while any source reports them, whatever the weights."""
JOB = "job"
PROGRESS = "progress"
"""A delivery of a task writes these as it goes, with its own id as the value's first part."""
RESULT = "result"
"""What a task writes once. Its subject is `of/SEQ`, after the event that woke the task."""
SECRET = "secret-"
"""The start of each subject that is forgotten during a round."""


@dataclass
class WriteCall:
    """One write. An observation carries its call's `tag` as its note."""

    tag: str
    kind: Literal["observe", "retract"] = "observe"
    outcome: Literal["succeeded", "rejected", "unknown"] = "unknown"
    seq: int | None = None
    """The seq of the observation that was acknowledged, or that is to be retracted."""
    value: Any = None
    error: str | None = None


class LoggedEvent(NamedTuple):
    """An event. `id` and `tag` are those of the observation concerned."""

    seq: int
    type: str
    subject: str | None = None
    attribute: str | None = None
    value: Any = None
    tag: str | None = None
    source: str | None = None
    id: str | None = None
    cursor: str = ""

    @classmethod
    def of(cls, event):
        # These read differently before and after they are forgotten.
        if is_erased(event) or (event.subject or "").startswith(SECRET):
            return cls(event.seq, event.type, cursor=event.cursor)
        fields = event.subject, event.attribute, event.value, event.more("note")
        return cls(event.seq, event.type, *fields, event.source, event.id, event.cursor)


@dataclass
class Received:
    """What one subscriber received, from the start of the log."""

    entries: list[LoggedEvent] = field(default_factory=list)
    rolled_back: list[LoggedEvent] = field(default_factory=list)
    """Those that it dropped after `CursorLost`, to resume from an earlier cursor."""


@dataclass
class Derived:
    """What the controller derived from a board, as far as that does not depend on refits."""

    findings: dict[str, Any] = field(default_factory=dict)
    promotions: dict[str, list[str]] = field(default_factory=dict)
    """For each finding of `TAGS`, the types of its events."""


@dataclass
class Export:
    file: str
    seq: int
    """The last event that it claims to hold."""
    stored: dict[int, tuple[str | None, bool]] = field(default_factory=dict)
    """As in `RoundHistory`, once the file is restored into another board."""


@dataclass
class BulkWrites:
    """The writes to the second board, each as its seq, source and subject."""

    acknowledged: list[tuple[int, str, str]] = field(default_factory=list)
    stored: list[tuple[int, str, str]] = field(default_factory=list)
    seconds: float = 0


@dataclass
class RoundHistory:
    faults: list[str] = field(default_factory=list)
    calls: list[WriteCall] = field(default_factory=list)
    received: list[Received] = field(default_factory=list)
    effects: list[str] = field(default_factory=list)
    """The name of each action that reached the destination, as often as it did."""
    log: list[LoggedEvent] = field(default_factory=list)
    stored: dict[int, tuple[str | None, bool]] = field(default_factory=dict)
    """Each observation's tag, and whether it is retracted."""
    tasks: list[tuple[int, str]] = field(default_factory=list)
    """Each task's triggering seq, and its state."""
    actions: dict[str, str] = field(default_factory=dict)
    """The ledger's state of each action."""
    derived: Derived = field(default_factory=Derived)
    recomputed: Derived = field(default_factory=Derived)
    forgotten: list[str] = field(default_factory=list)
    traces: dict[str, list[str]] = field(default_factory=dict)
    """The subjects that start with `SECRET` in each of the board's keys in Redis."""
    exports: list[Export] = field(default_factory=list)
    bulk: BulkWrites = field(default_factory=BulkWrites)
    tracebacks: list[str] = field(default_factory=list)
    """Those that gateways and controllers logged."""


class Journal:
    """A file that all clients append their calls to, so that it outlives one that is killed."""

    def __init__(self, path):
        self._path = path

    @contextmanager
    def recording(self, *calls):
        """The calls are unknown from now on, until the block succeeds or is rejected."""
        self._write(calls)
        outcome, code = "unknown", None
        try:
            yield
            outcome = "succeeded"
        except BlackboardError as error:
            code = error.code
            if not isinstance(error, Unavailable | InternalError):
                outcome = "rejected"
            raise
        finally:
            for call in calls:
                call.outcome, call.error = outcome, code
            self._write(calls)

    async def observe(self, board, tag, subject, attribute, value):
        with self.recording(call := WriteCall(tag, value=value)):
            call.seq = (observation := await board.observe(subject, attribute, value, note=tag)).seq
        return observation

    def _write(self, calls):
        with self._path.open("ab", buffering=0) as file:
            file.write("".join(json.dumps(asdict(call)) + "\n" for call in calls).encode())

    def read(self):
        *lines, _unfinished = self._path.read_text().split("\n")
        calls = (WriteCall(**json.loads(line)) for line in lines)
        return list({call.tag: call for call in calls}.values())
