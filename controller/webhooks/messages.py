"""A webhook's messages: their body, their line of text, and their signature."""

import hmac
import html
from base64 import b64decode, b64encode
from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from pydantic_core import to_json

from blackboard.model.events import Event
from blackboard.model.webhooks import SECRET_PREFIX

GAP_TYPE = "webhook.gap"
MAX_FIELD_BYTES = 8 * 1024
"""A larger field is left out, since receivers refuse large bodies."""

_MAX_QUOTED_CHARS = 120
_DETAILS = ("agent", "kind", "details", "reason")
# Slack would otherwise format an agent's text, and fetch the links in it.
_PLAIN_TEXT = {"mrkdwn": False, "unfurl_links": False, "unfurl_media": False}


class Message(NamedTuple):
    id: str
    """The same in every attempt."""
    body: bytes

    def headers(self, secret: str, timestamp: int) -> dict[str, str]:
        """Signs it as Standard Webhooks specifies."""
        key = b64decode(secret.removeprefix(SECRET_PREFIX))
        signature = hmac.digest(key, f"{self.id}.{timestamp}.".encode() + self.body, "sha256")
        return {
            "webhook-id": self.id,
            "webhook-timestamp": str(timestamp),
            "webhook-signature": f"v1,{b64encode(signature).decode()}",
        }


def event_message(webhook: str, board: str, event: Event) -> Message:
    data = event.model_dump(mode="json")
    omitted = [name for name, value in data.items() if len(to_json(value)) > MAX_FIELD_BYTES]
    kept = {name: value for name, value in data.items() if name not in omitted}
    body = _body(board, event.type, event.time, _summary(data), kept, omitted)
    return Message(f"{webhook}_{event.cursor.replace('@', '_')}", body)


def gap_message(webhook: str, board: str, first: int, last: int, now: datetime) -> Message:
    """Tells that retention has removed these events before their turn came."""
    summary = f"events {first} to {last} were trimmed from the log before they could be sent"
    body = _body(board, GAP_TYPE, now, summary, {"first": first, "last": last}, [])
    return Message(f"{webhook}_gap_{first}_{last}", body)


def _body(
    board: str, type: str, time: datetime, summary: str, data: Mapping[str, Any], omitted: list[str]
) -> bytes:
    # Slack takes <…> for a mention or a link even where it formats nothing.
    text = html.escape(f"{type} on {_quoted(board)}: {summary}", quote=False)
    fields = {"type": type, "timestamp": time, "board": board, "text": text, "data": data}
    return to_json({**fields, "omitted": omitted, **_PLAIN_TEXT})


def _summary(data: Mapping[str, Any]) -> str:
    parts = [_quoted(name) for name in (data["subject"] or data["id"], data["attribute"]) if name]
    if data["value"] is not None:
        parts += ["is not" if data.get("refutes") else "=", _quoted(data["value"])]
    if data["confidence"] is not None:
        parts.append(f"({data['confidence']:.0%})")
    names = [*_DETAILS, "approved"] if data["type"] == "approval.decided" else _DETAILS
    details = [name for name in names if data.get(name) is not None]
    parts += [f"{name}={_quoted(data[name])}" for name in details]
    if data["source"] not in (None, data.get("agent")):
        parts.append(f"by {_quoted(data['source'])}")
    return " ".join([*parts, f"(seq {data['seq']})"])


def _quoted(value: Any) -> str:
    """As short JSON of printable characters, so that it cannot pass for the rest of the line."""
    text = to_json(value).decode()
    if len(text) > _MAX_QUOTED_CHARS:
        text = text[:_MAX_QUOTED_CHARS].rstrip("\\") + "…" + ('"' if text[0] == '"' else "")
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
