"""Stored policies.

| Key | Holds |
|---|---|
| `policies`, `applied_policies` | pattern → seq: as set, and as far as the controller has come |
| `policy_records` | seq → a policy, kept for the versions that were weighed under it |
"""

from collections.abc import Iterable

from blackboard.model.findings import Policy
from namespaces.board_store import BoardStore
from namespaces.redis.scripts import Script
from namespaces.stores.log import EventFields, LogEntry
from namespaces.stores.writes import WriteHeader, encoded

_SET_POLICY = Script("policies/set")


async def set_policy(
    board: BoardStore,
    write_header: WriteHeader,
    pattern: str,
    policy: Policy | None,
    *,
    wake: bool = True,
    if_revision: int | None = None,
) -> None:
    record = "" if policy is None else policy.stored_json()
    data, seen = "" if wake else '{"wake":false}', "" if if_revision is None else if_revision
    await board.run(_SET_POLICY, encoded(write_header), pattern, record, data, seen)


async def revision(board: BoardStore) -> int:
    return int(await board.read("HGET", "revisions", "policies") or 0)


async def fetch(board: BoardStore, seqs: Iterable[int]) -> dict[int, Policy]:
    wanted = [seq for seq in set(seqs) if seq]
    records = await board.read("HMGET", "policy_records", *wanted) if wanted else []
    return {
        seq: Policy.model_validate_json(record)
        for seq, record in zip(wanted, records, strict=True)
        if record
    }


async def fetch_all(board: BoardStore) -> dict[int, Policy]:
    """The policies that are set on the board, by seq."""
    return await fetch(board, map(int, await board.read("HVALS", "policies")))


async def event_fields(board: BoardStore, entries: list[LogEntry]) -> list[EventFields | None]:
    seqs = [int(entry.ref or 0) for entry in entries]
    found = await fetch(board, seqs)
    return [found[seq].model_dump() if seq in found else None for seq in seqs]
