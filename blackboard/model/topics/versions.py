"""A topic's state after each change, in the compact form in which it is stored.

A version holds no content: a row refers to the record that holds its value. A topic with many
findings stores only the rows that changed, and all of them again every so often.
"""

from binascii import a2b_base64, b2a_base64
from collections.abc import Sequence
from struct import Struct
from typing import NamedTuple

from blackboard.model.findings import Status
from blackboard.model.topics.record import NO_RECORD, TopicRecord, decode_record, encode_record
from blackboard.model.values import TOPIC_ID_CHARS, VALUE_KEY_CHARS

PROMOTED, CANDIDATE, OUTRANKED, REJECTED = range(4)
STATUSES: tuple[Status, ...] = ("promoted", "candidate", "outranked", "rejected")
_REMOVED = 255

CONTESTED, HAS_COMMANDS, MANY = 1, 2, 4
"""Flags: the topic is contested, has rulings or merges, is under a `many` policy."""
HAS_RECORD, ALIKE = 8, 16
"""Flags: a `TopicRecord` precedes the rows; its values seem to be wordings that need a rule."""

_BODY_START = TOPIC_ID_CHARS + 22
_POSITION = Struct(">QIB")
"""The seq, number and depth. The first two bytes are left out, since a seq has 48 bits."""
_HEADER = Struct(">QQQBI")
_RECORD_SIZE = Struct(">I")
_ROW = Struct(f">{VALUE_KEY_CHARS}sQdBIIII")
_MAX_ROWS_WITHOUT_DELTAS = 8


class FindingState(NamedTuple):
    """One finding in a version: a row."""

    key: str
    ref: int
    """The seq of the observation or command that holds the value."""
    confidence: float
    status: int
    voices: int = 0
    voices_against: int = 0
    votes_for: int = 0
    votes_against: int = 0

    def with_status(self, status: int) -> "FindingState":
        """Faster than `_replace`."""
        return tuple.__new__(FindingState, (*self[:3], status, *self[4:]))


class TopicVersion(NamedTuple):
    seq: int = 0
    """The log entry from which it is current."""
    number: int = 0
    depth: int = 0
    """How many versions lie between this and the last that stored all its rows."""
    time: int = 0
    written: int = 0
    """The seq of the last write that changed the topic. A refit or a repeat is none."""
    policy: int = 0
    """The seq of the policy that it was weighed under."""
    flags: int = 0
    challenges: int = 0
    rows: Sequence[FindingState] = ()
    """Best first."""
    record: TopicRecord = NO_RECORD

    @property
    def contested(self) -> bool:
        return bool(self.flags & CONTESTED)

    @property
    def is_many(self) -> bool:
        """Several findings can be promoted: by its policy, or because it has lists."""
        return bool(self.flags & MANY or self.record.lists)

    def promoted(self) -> dict[str, FindingState]:
        if not self.rows or self.rows[0].status != PROMOTED:
            return {}
        return {row.key: row for row in self.rows if row.status == PROMOTED}


EMPTY_VERSION = TopicVersion()


def sort_key(row: FindingState) -> tuple[int, float, int]:
    return row.status, -row.confidence, row.ref


def quorum_sort_key(row: FindingState) -> tuple[int, float, str]:
    """Under a quorum, the order of arrival must not even break a tie."""
    return row.status, -round(row.confidence, 12), row.key


def depth_after(old: TopicVersion, size: int) -> int:
    """The `depth` of the version that follows `old`, and has `size` rows and wordings."""
    if size <= _MAX_ROWS_WITHOUT_DELTAS or not old.number or old.depth >= min(size // 4, 255):
        return 0
    return old.depth + 1


def encode(topic: str, version: TopicVersion, old: TopicVersion = EMPTY_VERSION) -> str:
    """Text that sorts by topic, seq and number. `lua/lib/topics.lua` reads the depth from it."""
    seq, number, depth, time, written, policy, flags, challenges, rows, record = version
    if depth:
        kept, before = {row.key for row in rows}, set(old.rows)
        removed = [row.with_status(_REMOVED) for row in old.rows if row.key not in kept]
        rows = [row for row in rows if row not in before] + removed
    packed = [_HEADER.pack(time, written, policy, flags, challenges)]
    if flags & HAS_RECORD:
        text = encode_record(record, old.record if depth and old.flags & HAS_RECORD else NO_RECORD)
        packed += _RECORD_SIZE.pack(len(text)), text
    for key, ref, chance, status, voices, against, pro, contra in rows:
        packed.append(_ROW.pack(key.encode(), ref, chance, status, voices, against, pro, contra))
    position = _POSITION.pack(seq, number, depth)[2:].hex()
    return topic + position + b2a_base64(b"".join(packed), newline=False).decode()


def decode(members: Sequence[str]) -> TopicVersion:
    """The version in the first member. Those before it follow, newest first, to its `depth`."""
    rows, records = {}, []
    for member in reversed(members):
        body, start = a2b_base64(member[_BODY_START:]), _HEADER.size
        _, _, _, flags, _ = header = _HEADER.unpack_from(body)
        if flags & HAS_RECORD:
            (size,) = _RECORD_SIZE.unpack_from(body, start)
            start += _RECORD_SIZE.size + size
            records.append(body[start - size : start])
        else:
            records.clear()
        for key, *rest in _ROW.iter_unpack(body[start:]):
            rows[key] = FindingState(key.decode(), *rest)
    record = decode_record(records) if records else NO_RECORD
    kept = (row for row in rows.values() if row.status != _REMOVED)
    ranked = sorted(kept, key=quorum_sort_key if record.has_quorum else sort_key)
    position = members[0][TOPIC_ID_CHARS:_BODY_START]
    order = int(position[:12], 16), int(position[12:20], 16), int(position[20:], 16)
    return TopicVersion._make((*order, *header, ranked, record))
