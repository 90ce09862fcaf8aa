"""The suppression list. Addresses are matched by hash, so entries survive erasure."""

from pydantic_core import from_json

from blackboard import normalize
from blackboard.model.runs import Suppression
from blackboard.model.values import digest
from namespaces.board_store import BoardStore
from namespaces.redis.scripts import Script
from namespaces.stores.runs import decoding, items
from namespaces.stores.writes import WriteHeader

_SUPPRESS = Script("runs/suppress")


def _hash(normalized: str) -> str:
    return digest(normalized.encode(), 24)


def address_hash(address: str) -> str:
    return _hash(normalize.address(address))


def covering(address: str) -> list[str]:
    """The hashes that would suppress an address: its own first, its domains, its untagged form."""
    normalized = normalize.address(address)
    forms = [normalized]
    try:
        labels = normalize.domain(normalized).split(".")
        forms += [".".join(labels[start:]) for start in range(len(labels) - 1)]
        forms.append(normalize.email(normalized, drop_tag=True))
    except ValueError:
        pass  # Not every recipient has a domain, or is an email address.
    return list(map(_hash, dict.fromkeys(forms)))


async def add(
    board: BoardStore, header: WriteHeader, address: str, reason: str | None
) -> Suppression:
    normalized = normalize.address(address)
    stored = None
    while stored is None:
        await items.run_script(
            board, _SUPPRESS, header, id=_hash(normalized), address=normalized, reason=reason
        )
        stored = await board.read("HGET", "suppressions", _hash(normalized))
        # On a resend, it may have been removed since the first try. It is safer to add it again.
        header = WriteHeader(source=header["source"], max_bytes=header["max_bytes"])
    return decoding.suppression(from_json(stored))


async def remove(board: BoardStore, header: WriteHeader, address: str) -> None:
    await items.run_script(board, _SUPPRESS, header, id=address_hash(address))


async def page(
    board: BoardStore, after: str | None, limit: int
) -> tuple[list[Suppression], str | None]:
    start = "-" if after is None else f"({after}"
    ids = await board.read("ZRANGEBYLEX", "suppression_order", start, "+", "LIMIT", 0, limit)
    stored = await board.read("HMGET", "suppressions", *ids) if ids else []
    found = [decoding.suppression(from_json(text)) for text in stored if text]
    return found, ids[-1].decode() if len(ids) == limit else None
