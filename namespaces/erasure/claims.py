"""Erases the keys and results of claims. A key's hash stays, so done work is not done again."""

from pydantic_core import from_json, to_json

from namespaces.erasure.erasure import Erasure
from namespaces.erasure.subjects import ERASED, Subject
from namespaces.redis.scripts import Script

_ERASE_KEY = Script("erasure/erase_claim_key")


async def erase_claims(erasure: Erasure) -> None:
    if not erasure.searches_board:
        return
    subject = erasure.mentioned
    async for page in erasure.candidates("claim_results"):
        for key, stored in page.items():
            if _redact(subject, stored) is None:
                continue
            holder = await erasure.board.read("HGET", "claims", key)
            if holder and _selects(erasure, holder):
                erasure.count("claims", f'claim "{key}"')
                await erasure.replace("claim_results", key, stored, lambda s: _redact(subject, s))
    async for holders in erasure.pages("claims"):
        for name, holder in holders.items():
            key = name.decode()
            if key.startswith(ERASED) or not _selects(erasure, holder):
                continue
            if subject is None or subject.is_in(key, is_name=True):
                erasure.count("claims", f'claim "{key}"')
                await erasure.run(_ERASE_KEY, key)
    async for events in erasure.pages("claim_events"):
        for seq, stored in events.items():
            source, _, key = stored.decode().partition("\n")
            is_named = subject is None or subject.is_in(key, is_name=True)
            if is_named and erasure.selects_owned(source):
                erasure.count("claims", f'claim "{key}"')
                await erasure.replace("claim_events", seq.decode(), stored, lambda _: b"")


def _selects(erasure: Erasure, holder: bytes) -> bool:
    return erasure.selects_owned(holder.decode().partition(" ")[2])


def _redact(subject: Subject | None, stored: bytes) -> bytes | None:
    result = from_json(stored)
    redacted = subject.redact(result) if subject else None
    return None if redacted == result else to_json(redacted)
