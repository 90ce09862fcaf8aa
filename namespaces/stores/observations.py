"""Reading and writing observations.

| Key | Holds |
|---|---|
| `observations` | seq → `[time, restates, [source, namespace, subject, attribute, value, confidence, extras?]]` |
| `observation_ends` | seq → "retracted N" or "expired N", where N is the seq of that entry |
| `observation_blocks` | each `seq // 256` that has a record, so that a listing skips empty ranges |
| `observations_by_subject` | `<subject id><padded seq><attribute id>` |
| `standing` | `<topic id><value key><padded seq>` of each shared observation, until the controller finds it inactive |
| `marks` | the dedup key of an imported row or of a task's observation → "seq file"; "<dedup key> <file>" for each later file that had the row; "<dedup key> withdrawn" → the log's seq when it was retracted or forgotten |
"""  # noqa: E501

from collections.abc import Collection, Sequence
from typing import Any, Literal, NamedTuple

from pydantic_core import from_json, to_json

from blackboard.model.observations import Kind, Observation, observation_id, observation_key
from blackboard.model.operations.observations import Statement
from blackboard.model.record import from_micros, to_micros
from blackboard.model.rights import is_private
from blackboard.model.topics.items import item_index, item_ref, record_seq
from blackboard.model.values import SUBJECT_ID_CHARS, attribute_id, digest, subject_id
from namespaces.board_store import PAGE_BYTES, BoardStore
from namespaces.redis.errors import NoBoard, script_error
from namespaces.redis.keys import padded, starting_with
from namespaces.redis.scripts import Script
from namespaces.stores.leases import micros
from namespaces.stores.writes import WriteHeader, encoded

_FETCH = Script("observations/fetch")
_FIND_SOURCE = Script("observations/find_source")
_ADD = Script("observations/add")
_RETRACT = Script("observations/retract")
_BLOCK_SIZE = 256
_MAX_FETCH = 1024
_BLOCKS_PER_SEARCH = 8
_MAX_ITEM_CITES = 4
_BARE_FIELDS = frozenset(["subject", "attribute", "value", "confidence", "idempotency_key"])


class StoredObservation(NamedTuple):
    """An observation as it is stored. Times are microseconds."""

    seq: int
    """For one item of a set, its `item_ref`."""
    time: int
    source: str
    namespace: str
    subject: str
    attribute: str
    value: Any
    confidence: float | None
    observed_at: int
    restates: bool = False
    """True if it was made in a task that was woken by a promotion of this same value, or its
    source had been shown the value."""
    note: str | None = None
    evidence: Sequence[Any] = ()
    origin: str | None = None
    cites: Sequence[str] = ()
    refutes: bool = False
    ttl: float | None = None
    group: str | None = None
    kind: Kind | Literal["item"] = "value"
    question: str | None = None
    given: Sequence[str] = ()
    mark: str | None = None
    """Its dedup key, under the stored name."""
    ended: str | None = None
    """`retracted` or `expired`. Only `fetch` fills it in; a log entry's record has none."""
    ended_at: int | None = None
    """The seq of the entry that ended it."""
    woken_by: tuple[str, ...] = ()
    """The keys of other wordings on its topic that woke its task, or that its source was shown.

    They are stored in place of `restates`, with spaces between them.
    """
    written: Sequence[str] = ()
    """The subject and attribute that it was given, if an alias has put it under others."""

    @property
    def key(self) -> str:
        """Its key in `standing`."""
        return observation_key(self.kind, self.value)

    def fields(self) -> dict[str, Any]:
        """The fields of the public record."""
        time, seq = from_micros(self.time), record_seq(self.seq)
        return {
            "id": observation_id(seq),
            "seq": seq,
            "time": time,
            "source": self.source,
            "namespace": self.namespace,
            "subject": self.subject,
            "attribute": self.attribute,
            "value": self.value,
            "kind": self.kind,
            "question": self.question,
            "confidence": self.confidence,
            "note": self.note,
            "evidence": list(self.evidence),
            "origin": self.origin,
            "cites": list(self.cites),
            "given": list(self.given),
            "refutes": self.refutes,
            "observed_at": time if self.observed_at == self.time else from_micros(self.observed_at),
            "ttl": self.ttl,
            "ended": self.ended,
        }

    def item(self, index: int) -> "StoredObservation":
        """One item of a set. It leaves out what may be large, since every item would repeat it."""
        return self._replace(
            seq=item_ref(self.seq, index), kind="item", value=self.value[index], note=None,
            question=None, evidence=(), cites=self.cites[:_MAX_ITEM_CITES],
        )  # fmt: skip

    def public(self) -> Observation:
        return Observation.model_validate(self.fields())

    def json(self) -> bytes:
        """The JSON of `public`, in under half the time."""
        return to_json(self.fields())

    def as_of(self, seq: int | None) -> "StoredObservation":
        """The observation as it was at `seq`, when it may not have ended yet."""
        if seq is not None and self.ended_at is not None and self.ended_at > seq:
            return self._replace(ended=None, ended_at=None)
        return self


_NO_EXTRAS = tuple(StoredObservation._field_defaults.values())[1:]


def decode(seq: int, record: Sequence[Any], end: str = "") -> StoredObservation:
    time, restates, content = record
    if len(content) == 6 and not end and type(restates) is int:  # The fast path: no extras.
        fields = seq, time, *content, time, restates == 1, *_NO_EXTRAS
        return tuple.__new__(StoredObservation, fields)
    source, namespace, subject, attribute, value, confidence, *optional = content
    extras = dict(*optional)
    if type(restates) is str:
        extras["woken_by"] = tuple(restates.split())
    if end:
        extras["ended"], _, ended_at = end.partition(" ")
        extras["ended_at"] = int(ended_at)
    observed_at = min(extras.pop("observed_at", time), time)
    return StoredObservation(
        seq, time, source, namespace, subject, attribute, value, confidence, observed_at,
        restates == 1, **extras,
    )  # fmt: skip


async def fetch_some(
    board: BoardStore, seqs: Sequence[int], max_bytes: int = PAGE_BYTES
) -> tuple[list[StoredObservation], int]:
    """Returns as many of these observations or items as fit, and how many were scanned."""
    if not seqs:
        return [], 0
    if item_index(max(seqs := seqs[:_MAX_FETCH])) is not None:
        return await _fetch_items(board, seqs, max_bytes)
    scanned, found = await board.run(_FETCH, max_bytes, *seqs)
    return [decode(*item) for item in from_json(found)], scanned


async def _fetch_items(
    board: BoardStore, refs: Sequence[int], max_bytes: int
) -> tuple[list[StoredObservation], int]:
    """Reads each list once, however many of its items are wanted."""
    seqs = list(dict.fromkeys(map(record_seq, refs)))
    records, scanned = await fetch_some(board, seqs, max_bytes)
    by_seq, unread = {stored.seq: stored for stored in records}, set(seqs[scanned:])
    found: list[StoredObservation] = []
    for done, ref in enumerate(refs):
        if (seq := record_seq(ref)) in unread:
            return found, done
        if stored := by_seq.get(seq):
            found.append(stored if (index := item_index(ref)) is None else stored.item(index))
    return found, len(refs)


async def fetch(board: BoardStore, seqs: Sequence[int]) -> dict[int, StoredObservation]:
    """Returns these observations by seq, except those that were erased."""
    found: dict[int, StoredObservation] = {}
    done = 0
    while done < len(seqs):
        batch, scanned = await fetch_some(board, seqs[done : done + _MAX_FETCH])
        found.update((stored.seq, stored) for stored in batch)
        done += scanned
    return found


async def scan(
    board: BoardStore,
    after: int,
    *,
    subjects: Collection[str] = (),
    attributes: Collection[str] = (),
) -> tuple[list[StoredObservation], int | None]:
    """Returns a page of observations, oldest first, and the next `after` (None at the end).

    `attributes` narrow the scan only together with `subjects`.
    """
    if not subjects:
        seqs, next_after = await _seqs_in_next_block(board, after)
    else:
        pages = [await _seqs_of_subject(board, after, each, attributes) for each in subjects]
        next_after = min((end for _, end in pages if end is not None), default=None)
        seqs = sorted(seq for page, _ in pages for seq in page if seq <= (next_after or seq))
    found, scanned = await fetch_some(board, seqs)
    return found, seqs[scanned - 1] if scanned < len(seqs) else next_after


async def scan_source(
    board: BoardStore, after: int, source: str
) -> tuple[list[StoredObservation], int | None]:
    """As `scan`, for one source. There is no index, so a page may be empty."""
    covered, seqs = await board.run(
        _FIND_SOURCE, to_json(source), after, _BLOCK_SIZE, _BLOCKS_PER_SEARCH, PAGE_BYTES
    )
    found, scanned = await fetch_some(board, seqs)
    own = [each for each in found if each.source == source]
    return own, seqs[scanned - 1] if scanned < len(seqs) else covered or None


async def _seqs_in_next_block(board: BoardStore, after: int) -> tuple[list[int], int | None]:
    blocks = await board.read(
        "ZRANGEBYSCORE", "observation_blocks", (after + 1) // _BLOCK_SIZE, "+inf", "LIMIT", 0, 2
    )
    if not blocks:
        return [], None
    start = int(blocks[0]) * _BLOCK_SIZE
    seqs = list(range(max(start, after + 1), start + _BLOCK_SIZE))
    return seqs, seqs[-1] if len(blocks) > 1 else None


async def _seqs_of_subject(
    board: BoardStore, after: int, subject: str, attributes: Collection[str]
) -> tuple[list[int], int | None]:
    prefix = subject_id(subject)
    members: list[bytes] = await board.read(
        "ZRANGEBYLEX",
        "observations_by_subject",
        f"[{prefix}{padded(after + 1)}",
        starting_with(prefix)[1],
        "LIMIT",
        0,
        _MAX_FETCH,
    )
    seq_part = slice(SUBJECT_ID_CHARS, SUBJECT_ID_CHARS + len(padded(0)))
    suffix = tuple(attribute_id(each).encode() for each in attributes) or b""
    seqs = [int(member[seq_part], 16) for member in members if member.endswith(suffix)]
    return seqs, int(members[-1][seq_part], 16) if len(members) == _MAX_FETCH else None


class TopicFull(Exception):
    """A topic has reached its limit of active values. The controller may still drop some."""


class Refused(Exception):
    """The write header said `refused`, and no earlier try had written the rows."""


class UnverifiedPremise(Exception):
    """A premise has no current observation, so only its topic's history can show that it exists."""


class NamesChanged(Exception):
    """The board's spellings or aliases are not those that the rows were written with."""


class PoliciesChanged(Exception):
    """The board's policies are not those that the rows were checked against."""

    def __init__(self, revision: str) -> None:
        self.revision = revision


class PreparedObservation(NamedTuple):
    """One observation, ready for the script."""

    content: list[Any]
    """The content, before it was encoded as `record`."""
    record: bytes
    subject: str
    attribute: str
    value: str
    options: dict[str, Any]
    given: "PreparedObservation | None" = None
    """The row as it was given, if the board has other names for its topic."""


_WITH_OPTIONS, _WITHOUT_OPTIONS = slice(1, 6), slice(1, 5)
"""The fields of a `PreparedObservation` that make a row of `add.lua`."""


class AddResult(NamedTuple):
    """The result of one request."""

    time: int
    seqs: list[int]
    """One for each row that is done; negative if the board already had that observation."""
    resent: int
    """How many of them an earlier try wrote."""
    error: Exception | None
    """Why the other rows were not written."""


def prepare(
    statement: Statement,
    source: str,
    namespace: str,
    *,
    group: str | None = None,
    task: str | None = None,
    mark: str | None = None,
    premises: Sequence[str] = (),
) -> PreparedObservation:
    subject, attribute = subject_id(statement.subject), attribute_id(statement.attribute)
    value = observation_key(statement.kind, statement.value)
    if task is not None:
        # A retry of the task gets the same dedup key, even if its other fields differ.
        identity = f"{task} {subject}{attribute}{value} {statement.refutes} {namespace}"
        mark = digest((identity + "".join(sorted(premises))).encode(), 20)
    is_bare = statement.model_fields_set <= _BARE_FIELDS and not (group or mark or premises)
    extras = {} if is_bare else _extras(statement, group, premises, mark)
    content = [
        source,
        namespace,
        statement.subject,
        statement.attribute,
        statement.value,
        statement.confidence,
    ]
    options: dict[str, Any] = {}
    if extras:
        content.append(extras)
        if mark is not None:
            options["mark"] = mark
        if statement.ttl is not None:
            options["ttl"] = micros(statement.ttl)
        if statement.origin is not None:
            options["has_origin"] = True
        if premises:
            options["given"] = premises
        if statement.refutes:
            options["refutes"] = True
    shared_value = "" if is_private(namespace) else value
    return PreparedObservation(content, to_json(content), subject, attribute, shared_value, options)


def _extras(
    statement: Statement, group: str | None, premises: Sequence[str], mark: str | None
) -> dict[str, Any]:
    extras = {
        "note": statement.note,
        "evidence": statement.evidence or None,
        "origin": statement.origin,
        "cites": statement.cites or None,
        "refutes": statement.refutes or None,
        "observed_at": statement.observed_at and to_micros(statement.observed_at),
        "ttl": statement.ttl,
        "group": group,
        "kind": None if statement.kind == "value" else statement.kind,
        "question": (statement.question or "").strip() or None,
        "given": premises or None,
        "mark": mark,  # Last: `add.lua` reads it from the end of the record.
    }
    return {name: given for name, given in extras.items() if given is not None}


async def add(
    board: BoardStore,
    requests: Sequence[tuple[WriteHeader, Sequence[PreparedObservation]]],
    max_findings: int,
    policies: str | None = None,
    names: bytes = b"[0,{}]",
) -> list[AddResult]:
    """Writes the rows of many requests in one script, each request's in order.

    Raises `PoliciesChanged` unless the board's policies have the revision `policies`, if given,
    and `NamesChanged` unless `names`, from `Names.assumed`, holds.
    """
    packed = [
        (header, [row[_WITH_OPTIONS] if row.options else row[_WITHOUT_OPTIONS] for row in rows])
        for header, rows in requests
    ]
    optional = () if policies is None else (policies,)
    reply = await board.run(_ADD, to_json(packed), max_findings, names, *optional)
    if reply is None:
        raise NamesChanged
    if isinstance(reply, list):
        raise PoliciesChanged(reply[0].decode())
    time, *results = from_json(reply)
    added = [
        AddResult(time, seqs, resent, error and _decode_error(error))
        for seqs, resent, error in results
    ]
    if any(isinstance(outcome.error, NoBoard) for outcome in added):
        await board.create()
        return await add(board, requests, max_findings, policies, names)
    return added


def _decode_error(error: dict[str, Any]) -> Exception:
    if error["code"] == "refused":
        return Refused()
    if error["code"] == "unverified_premise":
        return UnverifiedPremise()
    return TopicFull() if error["code"] == "topic_full" else script_error(error)


async def retract(board: BoardStore, header: WriteHeader, seq: int) -> None:
    await board.run(_RETRACT, encoded(header), seq)
