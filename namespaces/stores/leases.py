"""Taking, renewing and releasing leases. `lua/lib/lease.lua` describes them."""

import secrets
from collections.abc import Sequence
from typing import NamedTuple

from namespaces.board_store import BoardStore
from namespaces.redis.scripts import Script

_TAKE = Script("leases/take")
_RENEW = Script("leases/renew")
_RELEASE = Script("leases/release")


class Lease(NamedTuple):
    kind: str
    id: str
    token: str
    seconds: float


def new_token() -> str:
    """Random, because a counter can repeat after a failover."""
    return secrets.token_hex(12)


def micros(seconds: float) -> int:
    return max(1, round(seconds * 1_000_000))


def _arguments(lease: Lease) -> tuple[str, str, str, int]:
    return lease.kind, lease.id, lease.token, micros(lease.seconds)


async def take(board: BoardStore, lease: Lease, *, force: bool = False) -> bool:
    return bool(await board.run(_TAKE, *_arguments(lease), int(force)))


async def renew(board: BoardStore, leases: Sequence[Lease]) -> list[bool]:
    """For each lease, whether its token still held it."""
    arguments = [argument for lease in leases for argument in _arguments(lease)]
    return [bool(held) for held in await board.run(_RENEW, *arguments)]


async def release(board: BoardStore, lease: Lease) -> None:
    await board.run(_RELEASE, lease.kind, lease.id, lease.token)


async def holder(board: BoardStore, kind: str, id: str) -> str | None:
    """Returns the token that holds a lease."""
    stored = await board.read("HGET", "leases", f"{kind} {id}")
    return str(stored.decode().partition(" ")[0]) if stored else None
