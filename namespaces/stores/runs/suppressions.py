"""The suppression list. Addresses are matched by hash, so it works on after they are forgotten."""

from pydantic_core import from_json

from blackboard import normalize
from blackboard.model.runs import Suppression
from blackboard.model.values import digest
from namespaces.board_store import BoardStore
from namespaces.redis.scripts import Script
from namespaces.stores.runs import decoding, items
from namespaces.stores.writes import WriteHeader

_SUPPRESS = Script("runs/suppress")
_FORGET = Script("runs/forget_suppressed")


def _hash(normal: str) -> str:
    return digest(normal.encode(), 24)


def address_hash(address: str) -> str:
    return _hash(normalize.address(address))


def covering(address: str) -> list[str]:
    """The hashes of all that suppresses it: itself first, its untagged form, and its domains."""
    normal = normalize.address(address)
    forms = [normal]
    try:
        labels = normalize.domain(normal).split(".")
        forms += [".".join(labels[at:]) for at in range(len(labels) - 1)]
        forms.append(normalize.email(normal, drop_tag=True))
    except ValueError:
        pass  # Not every recipient has a domain, or is an email address.
    return list(map(_hash, dict.fromkeys(forms)))


async def add(
    board: BoardStore, write_header: WriteHeader, address: str, reason: str | None
) -> Suppression:
    normal = normalize.address(address)
    stored = None
    while stored is None:
        await items.change(
            board, _SUPPRESS, write_header, id=_hash(normal), address=normal, reason=reason
        )
        stored = await board.read("HGET", "suppressions", _hash(normal))
        # It may have been lifted since this key was first used. Suppressing again is the safe side.
        write_header = WriteHeader(source=write_header["source"], room=write_header["room"])
    return decoding.suppression(from_json(stored))


async def remove(board: BoardStore, write_header: WriteHeader, address: str) -> None:
    await items.change(board, _SUPPRESS, write_header, id=address_hash(address))


async def forget(board: BoardStore, address: str) -> None:
    await board.run(_FORGET, address_hash(address))


async def page(
    board: BoardStore, after: str | None, most: int
) -> tuple[list[Suppression], str | None]:
    start = "-" if after is None else f"({after}"
    ids = await board.read("ZRANGEBYLEX", "suppression_order", start, "+", "LIMIT", 0, most)
    stored = await board.read("HMGET", "suppressions", *ids) if ids else []
    found = [decoding.suppression(from_json(text)) for text in stored if text]
    return found, ids[-1].decode() if len(ids) == most else None
