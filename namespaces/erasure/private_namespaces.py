"""Erases from the names of the private namespaces that runs and tasks derive from."""

from functools import partial

from pydantic_core import from_json, to_json

from namespaces.erasure.erasure import Erasure


async def erase_private_namespaces(erasure: Erasure) -> None:
    if erasure.mentioned is None or not erasure.searches_board:
        return
    for key in ("runs", "tasks"):
        async for page in erasure.candidates(key):
            for name, stored in page.items():
                await erasure.replace(key, name, stored, partial(_redact, erasure))


def _redact(erasure: Erasure, stored: bytes) -> bytes | None:
    record = from_json(stored)
    owner = record.get("owner") or record.get("agent") or record["source"]
    private = record.get("private") or {}
    redacted = {
        erasure.redact_namespace(namespace)
        if erasure.is_in_namespace(namespace, owner) and erasure.may_change(namespace)
        else namespace: readers
        for namespace, readers in private.items()
    }
    return None if redacted == private else to_json(record | {"private": redacted})
