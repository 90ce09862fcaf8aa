"""Operations that move a whole board, as its stored rows."""

from typing import Annotated, Any, Literal

from pydantic import Field, StrictBool, StrictInt

from blackboard.model.fields import Name, Subject
from blackboard.model.memories import Hit
from blackboard.model.operations.base import Request, Write, operation
from blackboard.model.operations.tasks import LeaseToken
from blackboard.model.record import Frozen, Page
from blackboard.model.rights import Permission

PartKind = Literal["hash", "zset", "stream", "list"]

Base64 = Annotated[str, Field(pattern=r"^[A-Za-z0-9+/]*={0,2}$")]
StoredRow = tuple[Base64, Base64]


class Part(Frozen):
    name: str
    kind: PartKind
    rows: int


class Snapshot(Frozen):
    format: int
    """Of the board."""
    seq: int
    parts: list[Part]


@operation("begin_export", Permission.ADMINISTER)
class BeginExport(Write[Snapshot]):
    """Takes a snapshot of the board. It ends any export or restore of it that is under way."""

    transfer: LeaseToken


@operation("export_rows", Permission.ADMINISTER)
class ExportRows(Request[Page[StoredRow]]):
    """Rows of one part of the snapshot, as pairs in base64."""

    transfer: LeaseToken
    part: Name
    page: Name | None = None


class Recallable(Frozen):
    """A memory or a finding, with what an index needs of it."""

    hit: Hit
    entry: dict[str, Any]
    vector: Base64 | None
    votes: list[str]


@operation("export_recallable", Permission.ADMINISTER)
class ExportRecallable(Request[Page[Recallable]]):
    """What `recall` could find in the snapshot."""

    transfer: LeaseToken
    page: Subject | None = None


@operation("end_transfer", Permission.ADMINISTER)
class EndTransfer(Write[None]):
    """Drops a snapshot, or the rows of a restore that was given up."""

    transfer: LeaseToken


@operation("begin_restore", Permission.ADMINISTER)
class BeginRestore(Write[None]):
    """Starts to take a board's rows. The board is untouched until `finish_restore`."""

    transfer: LeaseToken
    format: StrictInt
    replace: StrictBool = False
    """Without it, a board that holds anything is refused."""


@operation("restore_rows", Permission.ADMINISTER)
class RestoreRows(Write[None]):
    """Takes the next rows of one part."""

    transfer: LeaseToken
    part: Name
    kind: PartKind
    rows: list[StoredRow] = Field(max_length=2000)


@operation("finish_restore", Permission.ADMINISTER)
class FinishRestore(Write[None]):
    """Puts the rows in place of the board, in one step."""

    transfer: LeaseToken
    replace: StrictBool = False
