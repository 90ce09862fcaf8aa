"""Reads, prunes and copies the checkpoints of a graph's threads. `layout` defines the keys."""

from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from typing import Any

from langgraph.checkpoint.base import CheckpointTuple
from langgraph.checkpoint.serde.base import SerializerProtocol

from blackboard import Blobs, NotFound, WrongState
from blackboard.integrations.langgraph.layout import (
    CHECKPOINT,
    BlobWrite,
    CheckpointRef,
    StoredCheckpoint,
    key,
    read_value,
    run_index_keys,
    split_key,
    value_blob,
)

_MAX_COPY_BYTES = 256 * 1024
_MAX_COPY_BLOBS = 100


class CheckpointStore:
    def __init__(self, blobs: Blobs, serde: SerializerProtocol) -> None:
        self.blobs = blobs
        self._serde = serde

    async def put(self, change: BlobWrite) -> None:
        try:
            await self.blobs.put(change.blobs, if_absent=change.if_absent, needs=change.unchanged)
        except NotFound:
            # The checkpoint that stored an unchanged value has been deleted since.
            missing = {name: value_blob(self._serde, v) for name, v in change.unchanged.items()}
            await self.blobs.put(missing | change.blobs, if_absent=change.if_absent)

    async def _scan_back(
        self, prefix: str, after: str | None = None
    ) -> AsyncIterator[StoredCheckpoint]:
        """Yields checkpoints in reverse key order. Skips writes that have no stored checkpoint."""
        saved = None
        async for name, blob in self.blobs.items(prefix, after=after, reverse=True):
            _, thread, ns, id, kind, *_ = split_key(name)
            if saved is not None and saved.ref == (thread, ns, id):
                saved.blobs[name] = blob
                continue
            if saved is not None:
                yield saved
            saved = None
            if kind == CHECKPOINT:
                saved = StoredCheckpoint(self._serde, CheckpointRef(thread, ns, id), {name: blob})
        if saved is not None:
            yield saved

    async def _values(
        self, saved: StoredCheckpoint, channels: Iterable[str]
    ) -> dict[str, Any] | None:
        """Reads these channels' large values. Returns None if the checkpoint was just deleted."""
        names = {channel: saved.value_keys[channel] for channel in channels}
        found = await self.blobs.get(*names.values())
        if len(found) == len(names):
            return {channel: read_value(self._serde, found[n]) for channel, n in names.items()}
        if await self.blobs.get(saved.ref.prefix + key(CHECKPOINT)):
            raise WrongState(
                f"Checkpoint {saved.ref.id} has lost a value: it was forked from a checkpoint "
                "that was being pruned. Resume from another checkpoint of the thread."
            )
        return None

    async def _load_tuple(self, saved: StoredCheckpoint) -> CheckpointTuple | None:
        if (values := await self._values(saved, saved.value_keys)) is None:
            return None
        checkpoint = saved.checkpoint()
        checkpoint["channel_values"].update(values)
        parent = saved.ref.at(saved.parent).config if saved.parent else None
        writes = list(saved.writes())
        return CheckpointTuple(saved.ref.config, checkpoint, saved.metadata(), parent, writes)

    async def get(self, ref: CheckpointRef) -> CheckpointTuple | None:
        while saved := await anext(self._scan_back(ref.prefix), None):
            if loaded := await self._load_tuple(saved):
                return loaded
        return None

    async def search(
        self, ref: CheckpointRef | None, any_ns: bool, filter: dict[str, Any], before: str | None
    ) -> AsyncIterator[CheckpointTuple]:
        """Yields the checkpoints whose metadata matches `filter`, newest first."""
        if ref is None or any_ns:
            candidates = self._across_namespaces(ref, before)
        else:
            candidates = self._scan_back(ref.prefix, before and ref.at(before).prefix)
        async for saved in candidates:
            metadata = saved.metadata() if filter else {}
            if all(metadata.get(field) == value for field, value in filter.items()) and (
                loaded := await self._load_tuple(saved)
            ):
                yield loaded

    async def _across_namespaces(
        self, ref: CheckpointRef | None, before: str | None
    ) -> AsyncIterator[StoredCheckpoint]:
        found = []
        async for name in self.blobs.keys(key("c", ref.thread) if ref else key("c")):
            _, thread, ns, id, kind, *_ = split_key(name)
            matches = ref is None or ref.id in (None, id)
            if kind == CHECKPOINT and matches and (before is None or id < before):
                found.append((id, thread, ns))
        for id, thread, ns in sorted(found, reverse=True):
            async for saved in self._scan_back(CheckpointRef(thread, ns, id).prefix):
                yield saved

    async def _ancestors(self, saved: StoredCheckpoint) -> AsyncIterator[StoredCheckpoint]:
        """A parent's id is nearly always lower than its child's, so one scan usually finds all."""
        ref, parent = saved.ref, saved.parent
        while (start := parent) is not None:
            end = ref.at(start).prefix + CHECKPOINT + CHECKPOINT
            async for older in self._scan_back(ref.at(None).prefix, end):
                if older.ref.id == parent:
                    yield older
                    parent = older.parent
                if parent is None or parent >= str(older.ref.id):
                    break
            if parent == start:
                return

    async def channel_history(self, ref: CheckpointRef, channels: Sequence[str]) -> dict[str, Any]:
        """For each channel, its last stored value before this checkpoint, and the writes since."""
        history: dict[str, Any] = {channel: {"writes": []} for channel in channels}
        unseeded = set(channels)
        if unseeded and (target := await anext(self._scan_back(ref.prefix), None)):
            async for saved in self._ancestors(target):
                for task, channel, value in reversed(list(saved.writes())):
                    if channel in unseeded:
                        history[channel]["writes"].append((task, channel, value))
                values = saved.checkpoint()["channel_values"]
                values |= await self._values(saved, unseeded & saved.value_keys.keys()) or {}
                for channel in unseeded & values.keys():
                    history[channel]["seed"] = values[channel]
                if not (unseeded := unseeded - values.keys()):
                    break
        for entry in history.values():
            entry["writes"].reverse()
        return history

    async def delete(self, threads: Iterable[str]) -> None:
        for thread in threads:
            await self.blobs.clear(key("c", thread))
            await self.blobs.clear(key("v", thread))
            runs = [split_key(name)[2] async for name in self.blobs.keys(key("t", thread))]
            await self.blobs.delete(*(name for run in runs for name in run_index_keys(thread, run)))

    async def delete_runs(self, runs: Collection[str]) -> None:
        pairs = [split_key(name) for run in runs async for name in self.blobs.keys(key("r", run))]
        for thread in {thread for _, _, thread in pairs}:
            checkpoints = [saved async for saved in self._scan_back(key("c", thread))]
            kept = {s.ref for s in checkpoints if str(s.metadata().get("run_id")) not in runs}
            await self._keep_only(kept, checkpoints)
        names = (name for _, run, thread in pairs for name in run_index_keys(thread, run))
        await self.blobs.delete(*names)

    async def keep_latest(self, threads: Iterable[str]) -> None:
        for thread in threads:
            checkpoints = {saved.ref: saved async for saved in self._scan_back(key("c", thread))}
            kept = set()
            for latest in {s.ref.ns: s for s in reversed(checkpoints.values())}.values():
                # A delta channel is rebuilt from the writes since its last stored value.
                deltas = set(latest.metadata().get("counters_since_delta_snapshot") or ())
                saved: StoredCheckpoint | None = latest
                while saved is not None and saved.ref not in kept:
                    kept.add(saved.ref)
                    deltas -= saved.channels()
                    saved = checkpoints.get(saved.ref.at(saved.parent)) if deltas else None
            await self._keep_only(kept, checkpoints.values())

    async def _keep_only(
        self, kept: set[CheckpointRef], checkpoints: Collection[StoredCheckpoint]
    ) -> None:
        deleted = [saved for saved in checkpoints if saved.ref not in kept]
        values = {name for saved in deleted for name in saved.value_keys.values()}
        values -= {name for s in checkpoints if s.ref in kept for name in s.value_keys.values()}
        # Checkpoints are deleted before their writes and values, so none is read incomplete.
        await self.blobs.delete(*(name for saved in deleted for name in saved.blobs), *values)

    async def copy(self, source: str, target: str) -> None:
        runs = [split_key(name)[2] async for name in self.blobs.keys(key("t", source))]
        for run in runs:
            await self.blobs.put(dict.fromkeys(run_index_keys(target, run), b""))
        # Keys are taken first, so that a checkpoint added meanwhile is not copied without values.
        names = {name async for name in self.blobs.keys(key("c", source))}
        part: dict[str, bytes] = {}
        size = 0
        for kind in "vc":
            async for name, blob in self.blobs.items(start := key(kind, source)):
                if kind == "c" and name not in names:
                    continue
                if part and (size + len(blob) > _MAX_COPY_BYTES or len(part) == _MAX_COPY_BLOBS):
                    await self.blobs.put(part)
                    part, size = {}, 0
                part[key(kind, target) + name.removeprefix(start)] = blob
                size += len(blob)
        if part:
            await self.blobs.put(part)
