"""The blob keys and formats of checkpoints. A key is a list of parts, so a prefix is a subtree.

| Key | Holds |
|---|---|
| `c THREAD NS ID ~` | a checkpoint, with its metadata and its small values |
| `c THREAD NS ID w TASK N` | a task's N writes after it; N < 0 for an error or an interrupt |
| `v THREAD NS CHANNEL VERSION` | a larger value, shared by checkpoints until it changes |
| `r RUN THREAD`, `t THREAD RUN` | nothing: which runs have written to which threads |

A reverse scan of a thread returns its newest checkpoint first, then that checkpoint's writes.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import unquote

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import WRITES_IDX_MAP, Checkpoint, CheckpointMetadata
from langgraph.checkpoint.serde.base import SerializerProtocol

from blackboard import InvalidInput

CHECKPOINT = "~"
_MAX_INLINE_CHARS = 256


def key(*parts: object) -> str:
    """Each part ends with a space, so the key of the first parts is a prefix of the whole key."""
    return "".join(str(part).replace("%", "%25").replace(" ", "%20") + " " for part in parts)


def split_key(key: str) -> list[str]:
    return [unquote(part) for part in key.split(" ")[:-1]]


class CheckpointRef(NamedTuple):
    """A checkpoint's address. Without an id it is the newest of its thread and namespace."""

    thread: str
    ns: str
    id: str | None

    @classmethod
    def of(cls, config: RunnableConfig) -> "CheckpointRef":
        given = config.get("configurable", {})
        if given.get("thread_id") is None:
            raise InvalidInput(
                'The config has no thread. Pass {"configurable": {"thread_id": "..."}}.',
                field="thread_id",
            )
        thread, ns = str(given["thread_id"]), given.get("checkpoint_ns") or ""
        return cls(thread, ns, given.get("checkpoint_id") or None)

    def at(self, id: str | None) -> "CheckpointRef":
        return CheckpointRef(self.thread, self.ns, id)

    @property
    def prefix(self) -> str:
        return key("c", self.thread, self.ns) + (key(self.id) if self.id else "")

    @property
    def config(self) -> RunnableConfig:
        fields = {"thread_id": self.thread, "checkpoint_ns": self.ns, "checkpoint_id": self.id}
        return {"configurable": fields}


def run_index_keys(thread: str, run: object) -> list[str]:
    return [key("r", run, thread), key("t", thread, run)]


def _pack(serde: SerializerProtocol, header: Any, values: Iterable[Any]) -> bytes:
    """A line of JSON with the header and the values' types and lengths, then their bytes."""
    typed = [serde.dumps_typed(value) for value in values]
    line = json.dumps([header, [(kind, len(data)) for kind, data in typed]]).encode()
    return b"".join([line, b"\n", *(data for _, data in typed)])


def _unpack(blob: bytes) -> tuple[Any, list[tuple[str, bytes]]]:
    start = blob.index(b"\n") + 1
    header, shapes = json.loads(blob[:start])
    return header, [(kind, blob[start : (start := start + length)]) for kind, length in shapes]


def value_blob(serde: SerializerProtocol, value: Any) -> bytes:
    return _pack(serde, None, [value])


def read_value(serde: SerializerProtocol, blob: bytes) -> Any:
    return serde.loads_typed(_unpack(blob)[1][0])


def _is_small(value: Any) -> bool:
    if type(value) is str:
        return len(value) <= _MAX_INLINE_CHARS
    return value is None or type(value) in (bool, int, float)


class BlobWrite(NamedTuple):
    """The blobs to write for a checkpoint, or for a task's writes."""

    blobs: dict[str, bytes]
    unchanged: dict[str, Any]
    """Values that should be stored already, by key."""
    if_absent: list[str]


def checkpoint_change(
    serde: SerializerProtocol,
    parent: CheckpointRef,
    checkpoint: Checkpoint,
    metadata: CheckpointMetadata,
    changed: Iterable[str],
) -> BlobWrite:
    change, inline, separate = BlobWrite({}, {}, []), {}, {}
    versions = checkpoint["channel_versions"]
    for channel, value in checkpoint["channel_values"].items():
        if channel not in versions or _is_small(value):
            inline[channel] = value
            continue
        separate[channel] = versions[channel]
        name = key("v", parent.thread, parent.ns, channel, versions[channel])
        if channel in changed or parent.id is None:
            change.blobs[name] = value_blob(serde, value)
        else:
            change.unchanged[name] = value
    change.blobs[parent.at(checkpoint["id"]).prefix + key(CHECKPOINT)] = _pack(
        serde, [parent.id, separate], [metadata, {**checkpoint, "channel_values": inline}]
    )
    if run := metadata.get("run_id"):
        change.blobs.update(dict.fromkeys(run_index_keys(parent.thread, run), b""))
    return change


def writes_change(
    serde: SerializerProtocol,
    ref: CheckpointRef,
    writes: Sequence[tuple[str, Any]],
    task: str,
    path: str,
) -> BlobWrite:
    """Ordinary writes share a blob, so they are stored atomically. A retry does not replace it."""
    if ref.id is None:
        raise InvalidInput("Writes need a checkpoint_id in their config.", field="checkpoint_id")
    start, blobs = ref.prefix + key("w", task), {}
    numbered, values = [], []
    for index, (channel, value) in enumerate(writes):
        if special := WRITES_IDX_MAP.get(channel):
            blobs[start + key(special)] = _pack(serde, [path, [(special, channel)]], [value])
        else:
            numbered.append((index, channel))
            values.append(value)
    if not values:
        return BlobWrite(blobs, {}, [])
    name = start + key(f"{len(writes):09}")
    blobs[name] = _pack(serde, [path, numbered], values)
    return BlobWrite(blobs, {}, [name])


@dataclass
class StoredCheckpoint:
    """A checkpoint as it was read, without its larger values. Parts are decoded on demand."""

    serde: SerializerProtocol
    ref: CheckpointRef
    blobs: dict[str, bytes]
    """The blobs of the checkpoint and of its writes, by key."""

    def __post_init__(self) -> None:
        head = self.blobs[self.ref.prefix + key(CHECKPOINT)]
        (parent, separate), (self._metadata, self._checkpoint) = _unpack(head)
        self.parent: str | None = parent
        self.value_keys = {
            channel: key("v", self.ref.thread, self.ref.ns, channel, version)
            for channel, version in separate.items()
        }

    def metadata(self) -> Any:
        return self.serde.loads_typed(self._metadata)

    def checkpoint(self) -> Any:
        return self.serde.loads_typed(self._checkpoint)

    def channels(self) -> set[str]:
        """The channels that have a value."""
        return {*self.value_keys, *self.checkpoint()["channel_values"]}

    def writes(self) -> Iterator[tuple[str, str, Any]]:
        """Task, channel and value, in the order in which a graph applies them."""
        found: dict[tuple[str, int], tuple[str, str, tuple[str, bytes]]] = {}
        for name, blob in sorted(self.blobs.items()):
            kind, *rest = split_key(name)[4:]
            if kind != CHECKPOINT:
                (path, numbered), values = _unpack(blob)
                for (index, channel), value in zip(numbered, values, strict=True):
                    found.setdefault((rest[0], index), (path, channel, value))
        for task, index in sorted(found, key=lambda write: (found[write][0], *write)):
            _, channel, value = found[task, index]
            yield task, channel, self.serde.loads_typed(value)
