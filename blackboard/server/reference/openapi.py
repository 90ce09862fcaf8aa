"""Describes the HTTP API as OpenAPI 3.1."""

from importlib.metadata import version
from typing import Any

from blackboard.model.operations.base import Write
from blackboard.server.api import ROUTER
from blackboard.server.reference.schemas import OperationSchemas, Schema, describe_all

_TEXT = {"type": "string", "minLength": 1}
_ERROR = {
    "type": "object",
    "required": ["error"],
    "properties": {
        "error": {
            "type": "object",
            "required": ["code", "message", "data"],
            "properties": {
                "code": {"type": "integer", "description": "JSON-RPC's code."},
                "message": {"type": "string", "description": "The cause and the fix."},
                "data": {
                    "type": "object",
                    "required": ["code"],
                    "properties": {"code": {"type": "string", "description": "A stable code."}},
                },
            },
        }
    },
}


def _json(schema: Schema) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}


def _parameter(name: str, where: str, description: str, schema: Schema = _TEXT) -> dict[str, Any]:
    fields = {"name": name, "in": where, "description": description, "schema": schema}
    return {**fields, "required": where == "path"}


_ERROR_RESPONSES = {
    status: {"description": description, **_json({"$ref": "#/components/schemas/Error"})}
    for status, description in (("4XX", "Rejected."), ("5XX", "Timed out, or unavailable."))
}
_COMMON_PARAMETERS = [
    _parameter("board", "path", "The board's name."),
    _parameter("Blackboard-Name", "header", "For an admin: the agent to act as, percent-encoded."),
]
_IDEMPOTENCY_KEY = _parameter(
    "Idempotency-Key", "header", "The same as `idempotency_key` in the body."
)
_STREAM = {
    "operationId": "stream_events",
    "description": "Events as server-sent events. Each has its cursor as its id.",
    "parameters": [
        _parameter("Last-Event-ID", "header", "A cursor to resume after. It overrides `after`."),
        _parameter("after", "query", "A cursor, or 0 for the start. By default, from now on."),
        _parameter("types", "query", "Patterns.", {"type": "array", "items": _TEXT}),
        *(
            _parameter(n, "query", "A pattern.")
            for n in ("namespace", "subject", "attribute", "source")
        ),
    ],
    "responses": {
        "200": {"description": "An endless stream.", "content": {"text/event-stream": {}}},
        **_ERROR_RESPONSES,
    },
}


def _post(schemas: OperationSchemas) -> dict[str, Any]:
    operation = schemas.operation
    return {
        "operationId": operation.name,
        "description": f"{schemas.summary}\n\nRoles: {', '.join(operation.permission.value)}.",
        "parameters": [_IDEMPOTENCY_KEY] if issubclass(operation.request, Write) else [],
        "requestBody": _json(schemas.request),
        "responses": {
            "200": {"description": "Success.", **_json(schemas.result)},
            **_ERROR_RESPONSES,
        },
    }


def openapi() -> dict[str, Any]:
    schemas, records = describe_all()
    paths = {
        f"/v1/boards/{{board}}/{each.operation.name}": {
            "parameters": _COMMON_PARAMETERS,
            "post": _post(each),
        }
        for each in schemas
        if each.operation.name in ROUTER.requests
    }
    paths["/v1/boards/{board}/events"]["get"] = _STREAM
    return {
        "openapi": "3.1.0",
        "info": {"title": "Blackboard", "version": version("agent-blackboard")},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": {**records, "Error": _ERROR},
        },
    }
