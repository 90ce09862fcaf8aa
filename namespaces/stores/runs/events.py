"""The fields of events about runs. Their subject is the run's id, for triggers to filter on."""

from typing import Any

from pydantic_core import from_json

from namespaces.board_store import BoardStore
from namespaces.stores.log import EventFields, LogEntry
from namespaces.stores.runs import decoding, queries
from namespaces.stores.runs.items import KEY_CHARS, OUTCOME


async def _fetch_items(board: BoardStore, fields: list[str]) -> list[Any]:
    unique = list(set(fields))
    stored = await board.read("HMGET", "run_items", *unique)
    found = {field: text and from_json(text) for field, text in zip(unique, stored, strict=True)}
    return [found[field] for field in fields]


async def event_fields(board: BoardStore, entries: list[LogEntry]) -> list[EventFields | None]:
    refs = [entry.ref or "" for entry in entries]
    items = await _fetch_items(
        board, [ref + OUTCOME if len(ref) == KEY_CHARS else ref for ref in refs]
    )
    # Read after the items, so that a header has the privacy of whatever they hold.
    headers = await queries.headers_by_key(board, (ref[:KEY_CHARS] for ref in refs))
    return [
        _fields(entry, headers.get(ref[:KEY_CHARS]), item)
        for entry, ref, item in zip(entries, refs, items, strict=True)
    ]


def _fields(entry: LogEntry, header: Any, item: Any) -> EventFields | None:
    family = entry.type.partition(".")[0]
    if header is None or (item is None and len(entry.ref or "") > KEY_CHARS):
        return None
    common = {"run": header["id"], "subject": header["id"]}
    if private := header.get("private"):
        # `Rights.may_read_event` reads this. A handoff is always shared with its recipient.
        recipient = [entry.data["to"]] if entry.data and entry.type == "run.handoff" else []
        common["private"] = {
            space: sorted({*names, *recipient}) for space, names in private.items()
        }
    if entry.type == "run.handoff":
        handoff = decoding.value(item, "content")
        return {**common, **handoff, "value": handoff["fields"]}
    if family == "run":
        summary = decoding.summary(header, item if entry.type == "run.finished" else None)
        return {**summary.model_dump(exclude={"source"}), **common, "value": summary.outcome}
    common |= {"id": item["name"], "attribute": item["name"]}
    if family == "action":
        # In an event, `to` names the one agent that it may wake.
        fields = decoding.action(item).model_dump(exclude={"history"})
        return {**common, "recipient": fields.pop("to"), **fields}
    approval = decoding.approval(item)
    decided = approval.decision if entry.type == "approval.decided" else None
    return {
        **approval.model_dump(exclude={"source", "decision"}),
        **common,
        "approved": False,
        **({} if decided is None else dict(decided)),
    }
