"""Reading, pruning and copying a graph's threads. `layout` says where things lie."""

from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from typing import Any

from langgraph.checkpoint.base import CheckpointTuple
from langgraph.checkpoint.serde.base import SerializerProtocol

from blackboard import Blobs, NotFound, WrongState
from blackboard.integrations.langgraph.layout import (
    HEAD,
    Change,
    Place,
    Saved,
    key,
    read_value,
    run_marks,
    value_blob,
    words,
)

_COPY_BYTES = 256 * 1024
_COPY_BLOBS = 100


class Threads:
    def __init__(self, blobs: Blobs, serde: SerializerProtocol) -> None:
        self.blobs = blobs
        self._serde = serde

    async def put(self, change: Change) -> None:
        try:
            await self.blobs.put(change.blobs, if_absent=change.if_absent, needs=change.unchanged)
        except NotFound:
            # The checkpoint that brought an unchanged value has been deleted since.
            lost = {name: value_blob(self._serde, v) for name, v in change.unchanged.items()}
            await self.blobs.put(lost | change.blobs, if_absent=change.if_absent)

    async def _backwards(self, prefix: str, after: str | None = None) -> AsyncIterator[Saved]:
        """Checkpoints, the last key first. Writes whose checkpoint never landed are passed over."""
        saved = None
        async for name, blob in self.blobs.items(prefix, after=after, reverse=True):
            _, thread, ns, id, kind, *_ = words(name)
            if saved is not None and saved.place == (thread, ns, id):
                saved.blobs[name] = blob
                continue
            if saved is not None:
                yield saved
            saved = None
            if kind == HEAD:
                saved = Saved(self._serde, Place(thread, ns, id), {name: blob})
        if saved is not None:
            yield saved

    async def _values(self, saved: Saved, channels: Iterable[str]) -> dict[str, Any] | None:
        """Its larger values on these channels; None if it was deleted while we read."""
        names = {channel: saved.value_keys[channel] for channel in channels}
        found = await self.blobs.get(*names.values())
        if len(found) == len(names):
            return {channel: read_value(self._serde, found[n]) for channel, n in names.items()}
        if await self.blobs.get(saved.place.prefix + key(HEAD)):
            raise WrongState(
                f"Checkpoint {saved.place.id} has lost a value: it was forked from a checkpoint "
                "that was being pruned. Resume from another checkpoint of the thread."
            )
        return None

    async def _whole(self, saved: Saved) -> CheckpointTuple | None:
        if (values := await self._values(saved, saved.value_keys)) is None:
            return None
        checkpoint = saved.checkpoint()
        checkpoint["channel_values"].update(values)
        parent = saved.place.at(saved.parent).config if saved.parent else None
        writes = list(saved.writes())
        return CheckpointTuple(saved.place.config, checkpoint, saved.metadata(), parent, writes)

    async def get(self, place: Place) -> CheckpointTuple | None:
        while saved := await anext(self._backwards(place.prefix), None):
            if whole := await self._whole(saved):
                return whole
        return None

    async def search(
        self, place: Place | None, any_ns: bool, wanted: dict[str, Any], before: str | None
    ) -> AsyncIterator[CheckpointTuple]:
        """Checkpoints whose metadata has the wanted fields, newest first."""
        if place is None or any_ns:
            candidates = self._across_namespaces(place, before)
        else:
            candidates = self._backwards(place.prefix, before and place.at(before).prefix)
        async for saved in candidates:
            metadata = saved.metadata() if wanted else {}
            if all(metadata.get(field) == value for field, value in wanted.items()) and (
                whole := await self._whole(saved)
            ):
                yield whole

    async def _across_namespaces(
        self, place: Place | None, before: str | None
    ) -> AsyncIterator[Saved]:
        heads = []
        async for name in self.blobs.keys(key("c", place.thread) if place else key("c")):
            _, thread, ns, id, kind, *_ = words(name)
            is_asked_for = place is None or place.id in (None, id)
            if kind == HEAD and is_asked_for and (before is None or id < before):
                heads.append((id, thread, ns))
        for id, thread, ns in sorted(heads, reverse=True):
            async for saved in self._backwards(Place(thread, ns, id).prefix):
                yield saved

    async def _ancestors(self, saved: Saved) -> AsyncIterator[Saved]:
        """A parent's id is nearly always lower than its child's, so one scan finds the line."""
        place, parent = saved.place, saved.parent
        while (start := parent) is not None:
            own_keys_end = place.at(start).prefix + HEAD + HEAD
            async for older in self._backwards(place.at(None).prefix, own_keys_end):
                if older.place.id == parent:
                    yield older
                    parent = older.parent
                if parent is None or parent >= str(older.place.id):
                    break
            if parent == start:
                return

    async def channel_history(self, place: Place, channels: Sequence[str]) -> dict[str, Any]:
        """For each channel, its last stored value before this checkpoint, and the writes since."""
        history: dict[str, Any] = {channel: {"writes": []} for channel in channels}
        unseeded = set(channels)
        if unseeded and (target := await anext(self._backwards(place.prefix), None)):
            async for saved in self._ancestors(target):
                for write in reversed(list(saved.writes())):
                    if write[1] in unseeded:
                        history[write[1]]["writes"].append(write)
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
            runs = [words(name)[2] async for name in self.blobs.keys(key("t", thread))]
            await self.blobs.delete(*(mark for run in runs for mark in run_marks(thread, run)))

    async def delete_runs(self, runs: Collection[str]) -> None:
        marked = [words(name) for run in runs async for name in self.blobs.keys(key("r", run))]
        for thread in {thread for _, _, thread in marked}:
            everything = [saved async for saved in self._backwards(key("c", thread))]
            kept = {s.place for s in everything if str(s.metadata().get("run_id")) not in runs}
            await self._keep_only(kept, everything)
        await self.blobs.delete(*(m for _, run, thread in marked for m in run_marks(thread, run)))

    async def keep_latest(self, threads: Iterable[str]) -> None:
        for thread in threads:
            everything = {saved.place: saved async for saved in self._backwards(key("c", thread))}
            kept = set()
            for latest in {s.place.ns: s for s in reversed(everything.values())}.values():
                # A delta channel is rebuilt from the writes since its last stored value.
                deltas = set(latest.metadata().get("counters_since_delta_snapshot") or ())
                saved: Saved | None = latest
                while saved is not None and saved.place not in kept:
                    kept.add(saved.place)
                    deltas -= saved.channels()
                    saved = everything.get(saved.place.at(saved.parent)) if deltas else None
            await self._keep_only(kept, everything.values())

    async def _keep_only(self, kept: set[Place], everything: Collection[Saved]) -> None:
        doomed = [saved for saved in everything if saved.place not in kept]
        values = {name for saved in doomed for name in saved.value_keys.values()}
        values -= {name for s in everything if s.place in kept for name in s.value_keys.values()}
        # A checkpoint goes before its writes and values, so none is ever read without them.
        await self.blobs.delete(*(name for saved in doomed for name in saved.blobs), *values)

    async def copy(self, source: str, target: str) -> None:
        runs = [words(name)[2] async for name in self.blobs.keys(key("t", source))]
        for run in runs:
            await self.blobs.put(dict.fromkeys(run_marks(target, run), b""))
        # Keys are taken first, so that a checkpoint added meanwhile is not copied without values.
        names = {name async for name in self.blobs.keys(key("c", source))}
        part: dict[str, bytes] = {}
        size = 0
        for kind in "vc":
            async for name, blob in self.blobs.items(start := key(kind, source)):
                if kind == "c" and name not in names:
                    continue
                if part and (size + len(blob) > _COPY_BYTES or len(part) == _COPY_BLOBS):
                    await self.blobs.put(part)
                    part, size = {}, 0
                part[key(kind, target) + name.removeprefix(start)] = blob
                size += len(blob)
        if part:
            await self.blobs.put(part)
