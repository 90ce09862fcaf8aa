"""Erases addresses and reasons from the suppression list. Their hashes stay, and still suppress."""

from functools import partial

from pydantic_core import from_json, to_json

from namespaces.erasure.erasure import Erasure


async def erase_suppressions(erasure: Erasure) -> None:
    if not erasure.is_board_wide:
        return
    async for page in erasure.pages("suppressions"):
        for id, stored in page.items():
            if await erasure.replace(
                "suppressions", id.decode(), stored, partial(_redact, erasure)
            ):
                address = from_json(stored).get("address", id.decode())
                erasure.count("suppressions", f'suppression of "{address}"')


def _redact(erasure: Erasure, stored: bytes) -> bytes | None:
    entry, subject = from_json(stored), erasure.mentioned
    if int(entry["time"]) > erasure.until or not erasure.selects_owned(entry["by"]):
        return None
    if entry["id"] == erasure.tombstone.address or (
        subject and subject.is_in(entry.get("address"))
    ):
        new = {name: value for name, value in entry.items() if name not in ("address", "reason")}
    elif erasure.tombstone.subject is None:
        new = {name: value for name, value in entry.items() if name != "reason"}
    elif subject and "reason" in entry:
        new = entry | {"reason": subject.redact(entry["reason"])}
    else:
        return None
    return None if new == entry else to_json(new)
