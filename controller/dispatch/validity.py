"""Reads whether the events in a join are still true.

They are checked when the join would complete, against the board's own records. So a join stores
nothing for it, and a write that completes no join costs nothing.
"""

import math
from collections.abc import Collection

from blackboard.model.events import Event, is_erased
from blackboard.model.memories import memory_seq
from blackboard.model.rights import is_private
from blackboard.model.settings import Settings
from blackboard.model.topics.versions import EMPTY_VERSION, TopicVersion
from blackboard.model.topics.votes import CurrentVotes
from blackboard.model.values import value_key
from controller.corroboration.core.policies import Policies, Rules
from controller.dispatch.core.joins import Validity
from namespaces.board_store import BoardStore
from namespaces.stores import (
    dispatch_state,
    events,
    log,
    memories,
    observations,
    policies,
    topic_commands,
    topics,
)
from namespaces.stores.commits import Commit, Turn
from namespaces.stores.leases import micros
from namespaces.stores.log import LogEntry
from namespaces.stores.observations import StoredObservation
from namespaces.stores.topic_events import may_have_record

_TOPIC_FAMILIES = ("finding.", "conflict.", "ruling.")
_LAPSED = Validity(until_seq=0)


class ValidityReader:
    """For one turn. What earlier stages decided in it is not in Redis yet, but in `commit`."""

    def __init__(self, board: BoardStore, settings: Settings, turn: Turn, commit: Commit) -> None:
        self._board = board
        self._settings = settings
        self._turn = turn
        self._commit = commit

    async def read(self, seqs: Collection[int]) -> dict[int, Validity]:
        """Returns the validity of each of these events. One that was erased has lapsed."""
        found = dict.fromkeys(seqs, _LAPSED)
        entries = [entry for entry in self._turn.entries if entry.seq in found]
        async for page in log.fetch(self._board, [s for s in seqs if s <= self._turn.cursor]):
            entries += page
        described = await events.from_entries(self._board, entries)
        kept = [pair for pair in zip(entries, described, strict=True) if not is_erased(pair[1])]
        added = [e.observation for e, _ in kept if e.observation and e.type == "observation.added"]
        ends = await self._observation_ends(added)
        ids = {entry.ref or "" for entry, _ in kept if entry.type.startswith(_TOPIC_FAMILIES)}
        versions = await self._versions(ids)
        for entry, event in kept:
            validity = Validity()
            if entry.type.startswith("observation.") and (stored := entry.observation):
                # The controller logs an expiry a moment late, or much later if it was down.
                ttl = stored.ttl if entry.seq == stored.seq else None
                validity = Validity(
                    record=str(stored.seq),
                    until_seq=ends.get(entry.seq, math.inf),
                    until_time=stored.time + micros(ttl) if ttl else math.inf,
                )
            elif entry.type.startswith(_TOPIC_FAMILIES):
                version = versions.get(entry.ref or "", EMPTY_VERSION)
                validity = await self._on_topic(entry, event, version)
            elif entry.type == "memory.added":
                validity = await self._of_memory(memory_seq(entry.ref or "") or 0)
            found[entry.seq] = validity._replace(type=entry.type)
        return found

    async def _observation_ends(self, added: list[StoredObservation]) -> dict[int, float]:
        """The seq at which each was retracted, expired or replaced."""
        seqs, ends = [stored.seq for stored in added], {}
        replaced = await dispatch_state.superseded(self._board, seqs)
        ended = await dispatch_state.observation_ends(self._board, seqs)
        for stored in added:
            end = self._commit.score("superseded", str(stored.seq), replaced.get(stored.seq))
            if is_private(stored.namespace):
                end = await self._replay_source(stored, after=stored.seq - 1)
            elif end == stored.seq:
                # Its source's earlier vote took precedence, and may well say the same.
                end = await self._replay_source(stored, after=0)
            ends[stored.seq] = min(end or math.inf, ended.get(stored.seq, math.inf))
        return ends

    async def _replay_source(self, stored: StoredObservation, after: int | None) -> int | None:
        """The seq at which the observation, or the vote that it repeats, was replaced."""
        configured = map(Rules.configured, self._settings.policies.listed())
        own = [Rules.of(p, seq) for seq, p in (await policies.fetch_all(self._board)).items()]
        votes = CurrentVotes(Policies(own, configured).rules(stored.attribute).policy.many)
        said, current = (value_key(stored.value), stored.refutes), None
        while after is not None and after < self._turn.end:
            page, after = await observations.scan(
                self._board, after, subjects=[stored.subject], attributes=[stored.attribute]
            )
            for other in page:
                if _voter(other) == _voter(stored):
                    votes.add(topics.vote_of(other))
                    if other.seq == stored.seq:
                        current = next((v for v in votes if (v.key, v.refutes) == said), None)
                    if other.seq >= stored.seq and current not in votes:
                        return other.seq
        return None

    async def _versions(self, ids: set[str]) -> dict[str, TopicVersion]:
        decided = self._commit.topic_versions
        if not (unchanged := ids - decided.keys()):
            return decided
        stored, _ = await topics.load(self._board, unchanged, at=self._turn.end + 1)
        return {id: topic.version for id, topic in stored.items()} | decided

    async def _on_topic(self, entry: LogEntry, event: Event, version: TopicVersion) -> Validity:
        """A demotion is logged after the writes behind it, so the newest version decides."""
        topic = entry.ref or ""
        family = entry.type.partition(".")[0]
        if family == "ruling":
            replacing = ("withdraw",) if version.is_many else ("withdraw", "rule")
            commands = await topic_commands.of_topic(self._board, topic, self._turn.end)
            ends = [c.seq for c in commands if c.seq > entry.seq and c.kind in replacing]
            ends += [
                c.seq
                for c in commands
                if c.seq > entry.seq
                and c.kind == "rule_out"
                and value_key(c.value) == value_key(event.value)
            ]
            end = min(ends) if ends and entry.type == "ruling.made" else math.inf
            return Validity(record=family + topic, until_seq=end)
        if family == "conflict":
            record, holds = family + topic, version.contested == (entry.type == "conflict.opened")
        else:
            record, rows = event.more("finding"), version.promoted().values()
            is_promoted = any(
                topic + version.record.id_of(row.key) == record
                or (row.ref == entry.observation_seq and not may_have_record(entry))
                for row in rows
            )
            holds = is_promoted == (entry.type == "finding.promoted")
        return Validity(record=record, until_seq=math.inf if holds else 0)

    async def _of_memory(self, seq: int) -> Validity:
        if (memory := (await memories.fetch(self._board, [seq])).get(seq)) is None:
            return _LAPSED
        # One that was merged into an earlier duplicate is still true.
        if memory.ending and memory.ending.successor > seq:
            return Validity(until_seq=memory.ending.seq)
        return Validity()


def _voter(stored: StoredObservation) -> tuple[str, str]:
    """Observations replace each other within a source's open namespaces, or one private one."""
    return stored.source, stored.namespace if is_private(stored.namespace) else ""
