"""The reference page: `python -m blackboard.server.reference.markdown > docs/operations.md`."""

import inspect
import json
import sys
from collections.abc import Iterator

from blackboard.model.errors import ERRORS_BY_CODE
from blackboard.model.events import EVENT_TYPES
from blackboard.model.operations.base import Listing, Write
from blackboard.server.api import ROUTER
from blackboard.server.reference.schemas import OperationSchemas, Schema, describe_all

_INTRODUCTION = """\
# Operations

Generated from the table of operations by `python -m blackboard.server.reference.markdown`.
[The protocol](protocol.md) says how to call them. Durations are seconds, and times are ISO 8601.
A field with no default is required.

- A **write** also takes `idempotency_key`, and `in_task` (`{"id", "lease"}`) when made in a task.
- A **listing** also takes `page` and `limit` (1 to 1,000). It returns `{"items", "next"}`:
  pass `next` as `page` until it is null. A page may be empty and still have a `next`.
"""
_COMMON_FIELDS = {Write: {"idempotency_key", "in_task"}, Listing: {"page", "limit"}}


def _table_cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


class _ReferencePage:
    def __init__(self) -> None:
        self._operations, self._records = describe_all()
        self._mentioned: set[str] = set()

    def lines(self) -> Iterator[str]:
        yield _INTRODUCTION
        for schemas in self._operations:
            yield from self._operation(schemas)
        yield "# Records\n"
        written: dict[str, list[str]] = {}
        while missing := self._mentioned - written.keys():
            written.update({name: list(self._record(name)) for name in missing})
        for name in sorted(written):
            yield from written[name]
        yield "# Event types\n"
        yield ", ".join(f"`{kind}`" for kind in sorted(EVENT_TYPES)) + "\n"
        yield "# Errors\n\n| `data.code` | Python | HTTP | Meaning |\n|---|---|---|---|"
        for code, error in sorted(ERRORS_BY_CODE.items()):
            meaning = (inspect.getdoc(error) or "").split("\n\n")[0]
            yield f"| `{code}` | `{error.__name__}` | {error.status} | {_table_cell(meaning)} |"

    def _operation(self, schemas: OperationSchemas) -> Iterator[str]:
        operation = schemas.operation
        kinds = [kind for kind in _COMMON_FIELDS if issubclass(operation.request, kind)]
        facts = [f"A {kind.__name__.lower()}." for kind in kinds]
        if operation.name not in ROUTER.requests:
            facts.append("Websocket only.")
        result = (
            self._resolved(schemas.result)["properties"]["items"]
            if Listing in kinds
            else schemas.result
        )
        yield f"## {operation.name}\n\n{schemas.summary}\n"
        facts += [
            f"Roles: {', '.join(operation.permission.value)}.",
            f"Returns {self._type(result)}.",
        ]
        yield " ".join(facts) + "\n"
        omitted = {field for kind in kinds for field in _COMMON_FIELDS[kind]}
        yield from self._fields(self._resolved(schemas.request), omitted)

    def _record(self, name: str) -> Iterator[str]:
        record = self._records[name]
        yield f"### {name}\n"
        if "description" in record:
            yield record["description"] + "\n"
        yield from self._fields(record, set())

    def _fields(self, record: Schema, omitted: set[str]) -> Iterator[str]:
        fields = {k: v for k, v in record.get("properties", {}).items() if k not in omitted}
        if not fields:
            return
        yield "| Field | Type | Default | |\n|---|---|---|---|"
        for name, field in fields.items():
            default = f"`{json.dumps(field['default'])}`" if "default" in field else "empty"
            default = "" if name in record.get("required", ()) else default
            note = _table_cell(field.get("description", ""))
            yield f"| `{name}` | {self._type(field)} | {default} | {note} |"
        yield ""

    def _resolved(self, schema: Schema) -> Schema:
        return self._records[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema

    def _type(self, schema: Schema) -> str:
        if "$ref" in schema:
            self._mentioned.add(name := schema["$ref"].rpartition("/")[2])
            return f"[{name}](#{name.lower()})"
        if branches := schema.get("anyOf") or schema.get("oneOf"):
            return " or ".join(dict.fromkeys(map(self._type, branches)))
        if "enum" in schema or "const" in schema:
            return " or ".join(
                f"`{json.dumps(v)}`" for v in schema.get("enum") or [schema["const"]]
            )
        if schema.get("type") == "array":
            return f"list of {self._type(schema.get('items', {}))}"
        if isinstance(values := schema.get("additionalProperties"), dict):
            return f"object of {self._type(values)}"
        return "time" if schema.get("format") == "date-time" else schema.get("type", "any JSON")


def reference() -> str:
    return "\n".join(_ReferencePage().lines()) + "\n"


if __name__ == "__main__":
    sys.stdout.buffer.write(reference().encode())
