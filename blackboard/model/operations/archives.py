"""Operations that export and restore a whole board, as its stored rows."""

from typing import Annotated, Any, Literal

from pydantic import Field, StrictBool, StrictInt

from blackboard.model.fields import Name, Subject
from blackboard.model.memories import Hit
from blackboard.model.operations.base import Listing, Request, Write, operation
from blackboard.model.operations.tasks import LeaseToken
from blackboard.model.record import Frozen, Page
from blackboard.model.rights import Permission

PartKind = Literal["hash", "zset", "stream", "list"]

Base64 = Annotated[str, Field(pattern=r"^[A-Za-z0-9+/]*={0,2}$")]
StoredRow = tuple[Base64, Base64]


class StoredRows(Page[StoredRow]):
    """A page of a part's rows, each a field and its value in base64."""


class Part(Frozen):
    """One Redis key of a snapshot, with its type and its number of rows."""

    name: str
    kind: PartKind
    rows: int


class Snapshot(Frozen):
    """A copy of a board at one `seq`, taken for an export."""

    format: int
    """The version of the board's storage format."""
    seq: int
    parts: list[Part]


@operation("begin_export", Permission.ADMINISTER)
class BeginExport(Write[Snapshot]):
    """Takes a snapshot of the board. It cancels any export or restore of it that is in progress."""

    transfer: LeaseToken


@operation("export_rows", Permission.ADMINISTER)
class ExportRows(Request[StoredRows]):
    """Returns a page of the rows of one part of the snapshot, as base64 pairs."""

    transfer: LeaseToken
    part: Name
    page: Name | None = None


class Recallable(Frozen):
    """A memory or a finding, with the data that a search index needs."""

    hit: Hit
    entry: dict[str, Any]
    vector: Base64 | None
    votes: list[str]


@operation("export_recallable", Permission.ADMINISTER)
class ExportRecallable(Request[Page[Recallable]]):
    """Returns a page of the snapshot's memories and findings that `recall` can find."""

    transfer: LeaseToken
    page: Subject | None = None


@operation("end_transfer", Permission.ADMINISTER)
class EndTransfer(Write[None]):
    """Deletes a snapshot, or the rows of an abandoned restore."""

    transfer: LeaseToken


@operation("begin_restore", Permission.ADMINISTER)
class BeginRestore(Write[None]):
    """Starts a restore. The board does not change until `finish_restore`."""

    transfer: LeaseToken
    format: StrictInt
    replace: StrictBool = False
    """Overwrite the board. If false, a board that is not empty is rejected."""


@operation("restore_rows", Permission.ADMINISTER)
class RestoreRows(Write[None]):
    """Uploads the next rows of one part."""

    transfer: LeaseToken
    part: Name
    kind: PartKind
    rows: list[StoredRow] = Field(max_length=2000)


class HeldWork(Frozen):
    """How much unfinished work a restore holds, or how much was released."""

    runs: int = 0
    tasks: int = 0
    schedules: int = 0
    """Schedules that have missed a tick."""
    events: int = 0
    """Events that have not woken their agents yet, as in a batch. Their tasks will be held."""
    webhooks: int = 0


class HeldItem(Frozen):
    """A run, task, schedule or webhook that waits for an operator after a restore."""

    kind: Literal["run", "task", "schedule", "webhook"]
    id: str
    """The id of the run, task or webhook, or the name of the schedule's handler."""
    agent: str
    """For a webhook, the operator who added it."""


@operation("finish_restore", Permission.ADMINISTER)
class FinishRestore(Write[HeldWork]):
    """Atomically replaces the board with the uploaded rows, and holds its unfinished work.

    The board's ledger, suppressions and erasures stay in force.
    """

    transfer: LeaseToken
    replace: StrictBool = False


@operation("held_work", Permission.OPERATE)
class ListHeldWork(Listing[HeldItem]):
    """Lists the unfinished work that waits for an operator after a restore."""


@operation("release_held_work", Permission.OPERATE)
class ReleaseHeldWork(Write[HeldWork]):
    """Lets all the work that a restore holds go on."""
