"""How a graph's threads lie in blobs. A key is a list of words, so a prefix is a subtree.

| Key | Holds |
|---|---|
| `c THREAD NS ID ~` | a checkpoint, with its metadata and its small values |
| `c THREAD NS ID w TASK N` | a task's N writes after it; N < 0 for an error or an interrupt |
| `v THREAD NS CHANNEL VERSION` | a larger value, shared by checkpoints until it changes |
| `r RUN THREAD`, `t THREAD RUN` | nothing: which runs have written to which threads |

Read backwards, a thread gives its newest checkpoint first, then that one's writes.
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

HEAD = "~"
_SMALL_TEXT = 256


def key(*words: object) -> str:
    """Each word ends with a space, so a key's prefixes are the keys of its first words."""
    return "".join(str(word).replace("%", "%25").replace(" ", "%20") + " " for word in words)


def words(key: str) -> list[str]:
    return [unquote(word) for word in key.split(" ")[:-1]]


class Place(NamedTuple):
    """A checkpoint's address. Without an id it is the newest of its thread and namespace."""

    thread: str
    ns: str
    id: str | None

    @classmethod
    def of(cls, config: RunnableConfig) -> "Place":
        given = config.get("configurable", {})
        if given.get("thread_id") is None:
            raise InvalidInput(
                'The config has no thread. Pass {"configurable": {"thread_id": "..."}}.',
                field="thread_id",
            )
        thread, ns = str(given["thread_id"]), given.get("checkpoint_ns") or ""
        return cls(thread, ns, given.get("checkpoint_id") or None)

    def at(self, id: str | None) -> "Place":
        return Place(self.thread, self.ns, id)

    @property
    def prefix(self) -> str:
        return key("c", *(self if self.id else self[:2]))

    @property
    def config(self) -> RunnableConfig:
        fields = {"thread_id": self.thread, "checkpoint_ns": self.ns, "checkpoint_id": self.id}
        return {"configurable": fields}


def run_marks(thread: str, run: object) -> list[str]:
    return [key("r", run, thread), key("t", thread, run)]


def _packed(serde: SerializerProtocol, label: Any, values: Iterable[Any]) -> bytes:
    """A line of JSON with the label and the values' types and lengths, then their bytes."""
    typed = [serde.dumps_typed(value) for value in values]
    line = json.dumps([label, [(kind, len(data)) for kind, data in typed]]).encode()
    return b"".join([line, b"\n", *(data for _, data in typed)])


def _unpacked(blob: bytes) -> tuple[Any, list[tuple[str, bytes]]]:
    start = blob.index(b"\n") + 1
    label, shapes = json.loads(blob[:start])
    return label, [(kind, blob[start : (start := start + length)]) for kind, length in shapes]


def value_blob(serde: SerializerProtocol, value: Any) -> bytes:
    return _packed(serde, None, [value])


def read_value(serde: SerializerProtocol, blob: bytes) -> Any:
    return serde.loads_typed(_unpacked(blob)[1][0])


def _is_small(value: Any) -> bool:
    if type(value) is str:
        return len(value) <= _SMALL_TEXT
    return value is None or type(value) in (bool, int, float)


class Change(NamedTuple):
    """What storing a checkpoint or a task's writes comes to."""

    blobs: dict[str, bytes]
    unchanged: dict[str, Any]
    """The values that it counts on being stored already."""
    if_absent: list[str]


def checkpoint_change(
    serde: SerializerProtocol,
    parent: Place,
    checkpoint: Checkpoint,
    metadata: CheckpointMetadata,
    changed: Iterable[str],
) -> Change:
    change, small, apart = Change({}, {}, []), {}, {}
    versions = checkpoint["channel_versions"]
    for channel, value in checkpoint["channel_values"].items():
        if channel not in versions or _is_small(value):
            small[channel] = value
            continue
        apart[channel] = versions[channel]
        name = key("v", parent.thread, parent.ns, channel, versions[channel])
        if channel in changed or parent.id is None:
            change.blobs[name] = value_blob(serde, value)
        else:
            change.unchanged[name] = value
    change.blobs[parent.at(checkpoint["id"]).prefix + key(HEAD)] = _packed(
        serde, [parent.id, apart], [metadata, {**checkpoint, "channel_values": small}]
    )
    if run := metadata.get("run_id"):
        change.blobs.update(dict.fromkeys(run_marks(parent.thread, run), b""))
    return change


def writes_change(
    serde: SerializerProtocol,
    place: Place,
    writes: Sequence[tuple[str, Any]],
    task: str,
    path: str,
) -> Change:
    """Ordinary writes share a blob, so that any number land together, and the first try stands."""
    if place.id is None:
        raise InvalidInput("Writes need a checkpoint_id in their config.", field="checkpoint_id")
    start, blobs = place.prefix + key("w", task), {}
    numbered, values = [], []
    for index, (channel, value) in enumerate(writes):
        if special := WRITES_IDX_MAP.get(channel):
            blobs[start + key(special)] = _packed(serde, [path, [(special, channel)]], [value])
        else:
            numbered.append((index, channel))
            values.append(value)
    if not values:
        return Change(blobs, {}, [])
    name = start + key(f"{len(writes):09}")
    blobs[name] = _packed(serde, [path, numbered], values)
    return Change(blobs, {}, [name])


@dataclass
class Saved:
    """A checkpoint as it was read, without its larger values. Parts are decoded on demand."""

    serde: SerializerProtocol
    place: Place
    blobs: dict[str, bytes]
    """Its own and its writes', by key."""

    def __post_init__(self) -> None:
        head = self.blobs[self.place.prefix + key(HEAD)]
        (parent, apart), (self._metadata, self._checkpoint) = _unpacked(head)
        self.parent: str | None = parent
        self.value_keys = {
            channel: key("v", self.place.thread, self.place.ns, channel, version)
            for channel, version in apart.items()
        }

    def metadata(self) -> Any:
        return self.serde.loads_typed(self._metadata)

    def checkpoint(self) -> Any:
        return self.serde.loads_typed(self._checkpoint)

    def channels(self) -> set[str]:
        """Those that have a value."""
        return {*self.value_keys, *self.checkpoint()["channel_values"]}

    def writes(self) -> Iterator[tuple[str, str, Any]]:
        """Task, channel and value, in the order in which a graph applies them."""
        found: dict[tuple[str, int], tuple[str, str, tuple[str, bytes]]] = {}
        for name, blob in sorted(self.blobs.items()):
            kind, *rest = words(name)[4:]
            if kind != HEAD:
                (path, numbered), values = _unpacked(blob)
                for (index, channel), value in zip(numbered, values, strict=True):
                    found.setdefault((rest[0], index), (path, channel, value))
        for task, index in sorted(found, key=lambda write: (found[write][0], *write)):
            _, channel, value = found[task, index]
            yield task, channel, self.serde.loads_typed(value)
