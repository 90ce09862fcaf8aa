"""JSON-RPC 2.0 messages, and the close codes of the websocket."""

import json
import re
from typing import Any

from pydantic_core import from_json, to_json

from blackboard.model.errors import (
    BlackboardError,
    InternalError,
    InvalidInput,
    UnknownOperation,
    error_for,
)
from blackboard.model.limits import MAX_NESTING

PATH = "/v1/ws"

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
_RPC_CODES = {UnknownOperation: -32601, InvalidInput: -32602, InternalError: -32603}
_APPLICATION_ERROR = -32000

CLOSE_UNAUTHORIZED = 4401
"""The token is missing, unknown or revoked. Do not reconnect; after any other code, do."""

_STRING_OR_BRACKETS = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[{]++|[\]}]++', re.DOTALL)
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_MAX_DEPTH = MAX_NESTING + 16
_MAX_TOKENS = 500_000
_MAX_CONTAINERS = 1_000_000
"""A parsed list or object takes 30 times its text's memory. A valid value has at most half this."""


def decode(text: str | bytes) -> Any:
    """Parses a message. Raises `ValueError` if it is not JSON.

    Well-formed JSON that cannot be stored, such as a lone surrogate or very deep nesting, still
    parses. The request's validation then rejects it, with the field's name and the request's id.
    """
    if len(text) > 2 * _MAX_CONTAINERS and _count_containers(text) > _MAX_CONTAINERS:
        raise ValueError(f"it has over {_MAX_CONTAINERS:,} lists and objects; send it in parts")
    try:
        return from_json(text)
    except ValueError:
        return json.loads(
            _truncate_nesting(text if isinstance(text, str) else text.decode()),
            parse_int=_parse_int,
        )


def _count_containers(text: str | bytes) -> int:
    """Returns an upper bound. Brackets in strings are excluded only if the count is too high."""
    data = text.encode(errors="replace") if isinstance(text, str) else text
    if (count := data.count(b"[") + data.count(b"{")) <= _MAX_CONTAINERS:
        return count
    outside = _STRING.sub(b"", data)
    return outside.count(b"[") + outside.count(b"{")


def _parse_int(digits: str) -> int:
    return int(digits[:4100])


def _truncate_nesting(text: str) -> str:
    """Replaces whatever is nested far beyond any limit with null."""
    kept: list[str] = []
    depth = start = 0
    for count, token in enumerate(_STRING_OR_BRACKETS.finditer(text)):
        if count > _MAX_TOKENS:
            raise ValueError("it is malformed or nested too deeply")
        char, before = text[token.start()], depth
        if char in "[{":
            depth += token.end() - token.start()
            if before <= _MAX_DEPTH < depth:
                kept.append(text[start : token.start() + _MAX_DEPTH - before] + "null")
        elif char in "]}":
            depth -= token.end() - token.start()
            if depth <= _MAX_DEPTH < before:
                start = token.start() + before - _MAX_DEPTH
    if depth > _MAX_DEPTH:
        raise ValueError("its brackets are not closed")
    return "".join(kept) + text[start:]


def request(id: int, method: str, params: bytes) -> bytes:
    return b'{"jsonrpc":"2.0","id":%d,"method":"%b","params":%b}' % (id, method.encode(), params)


def notification(method: str, params: bytes) -> bytes:
    return b'{"jsonrpc":"2.0","method":"%b","params":%b}' % (method.encode(), params)


def success(id: Any, result: bytes) -> bytes:
    return b'{"jsonrpc":"2.0","id":%b,"result":%b}' % (_encode_id(id), result)


def failure(id: Any, error: BlackboardError, rpc_code: int | None = None) -> bytes:
    body = json.dumps(encode_error(error, rpc_code), separators=(",", ":"))
    return b'{"jsonrpc":"2.0","id":%b,"error":%b}' % (_encode_id(id), body.encode())


def _encode_id(id: Any) -> bytes:
    return to_json(id) if type(id) is int else json.dumps(id).encode()


def batch(messages: list[bytes]) -> bytes:
    return b"[" + b",".join(messages) + b"]"


def encode_error(error: BlackboardError, rpc_code: int | None = None) -> dict[str, Any]:
    """Converts an error to a JSON-RPC error object. Our own code is in `data`."""
    return {
        "code": rpc_code or _RPC_CODES.get(type(error), _APPLICATION_ERROR),
        # A message may quote a caller's text, which may not be valid Unicode.
        "message": error.message.encode(errors="replace").decode(),
        "data": {**error.details, "code": error.code},
    }


def decode_error(encoded: dict[str, Any]) -> BlackboardError:
    """The inverse of `encode_error`."""
    details = dict(encoded.get("data") or {})
    return error_for(details.pop("code", ""), encoded["message"], details)
