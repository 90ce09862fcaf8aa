"""Writes the TypeScript client's types, from the table of operations."""

import json
import re
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from blackboard.model.errors import ERRORS_BY_CODE
from blackboard.model.events import EVENT_TYPES
from blackboard.model.operations.base import Write
from blackboard.server.api import ROUTER
from blackboard.server.reference.schemas import OperationSchemas, Schema, describe_all

TARGET = Path(__file__).parents[1] / "agents/typescript/src/operations.ts"

_HEADER = """\
// Generated from the table of operations by scripts/generate.sh. Do not edit.

/** One page of a listing. It may be empty and still have a `next`. */
export interface Page<T> {
  items: T[];
  /** Pass it as `page` to get the next page. Null on the last page. */
  next: string | null;
}
"""
_SCALARS = {
    "string": "string",
    "integer": "number",
    "number": "number",
    "boolean": "boolean",
    "null": "null",
}


def _comment(text: str, indent: str = "") -> str:
    words = " ".join(text.split()).replace("*/", "*\\/")
    lines = textwrap.wrap(words, 93 - len(indent), break_long_words=False, break_on_hyphens=False)
    if len(lines) <= 1:
        return "".join(f"{indent}/** {line} */\n" for line in lines)
    return f"{indent}/**\n" + "".join(f"{indent} * {line}\n" for line in lines) + f"{indent} */\n"


def _union(types: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(types))
    return "unknown" if "unknown" in distinct else " | ".join(distinct)


def _literals(name: str, values: Iterable[str]) -> str:
    return f"export type {name} =" + "".join(f'\n  | "{value}"' for value in sorted(values)) + ";\n"


def _identifier(name: str) -> str:
    return re.sub(r"\W", "", name)


def _references(schema: Any) -> Iterator[str]:
    if isinstance(schema, dict):
        if isinstance(reference := schema.get("$ref"), str):
            yield reference.rpartition("/")[2]
        schema = list(schema.values())
    if isinstance(schema, list):
        for part in schema:
            yield from _references(part)


class Declarations:
    """Translates the JSON Schemas that pydantic writes."""

    def __init__(self, records: dict[str, Schema], requests: list[Schema], results: list[Schema]):
        self._records = records
        self._sent = self._reachable(requests)
        self._received = self._reachable(results)

    def _reachable(self, schemas: list[Schema]) -> set[str]:
        found: set[str] = set()
        while new := set(_references(schemas)) - found:
            found |= new
            schemas = [self._records[name] for name in new]
        return found

    def all(self) -> Iterator[str]:
        for name in sorted(self._sent | self._received):
            if not name.startswith("Page_"):
                yield _comment(self._records[name].get("description", "")) + self._declare(name)

    def _declare(self, name: str) -> str:
        record, is_sent = self._records[name], name in self._sent
        takes_dates = name not in self._received
        if "properties" not in record:
            return f"export type {_identifier(name)} = {self.type(record, takes_dates)};\n"
        text = f"export interface {_identifier(name)} {{\n"
        for field, schema in record["properties"].items():
            note = schema.get("description", "")
            if is_sent and schema.get("default") is not None:
                note += f" Default: `{json.dumps(schema['default'])}`."
            # The server sends every field of a result, even one that has its default.
            mark = "?" if is_sent and field not in record.get("required", ()) else ""
            key = field if field.isidentifier() else json.dumps(field)
            text += f"{_comment(note, '  ')}  {key}{mark}: {self.type(schema, takes_dates)};\n"
        if record.get("additionalProperties"):
            text += "  [field: string]: unknown;\n"
        return text + "}\n"

    def type(self, schema: Schema | bool, takes_dates: bool = False) -> str:
        def inner(part: Schema | bool) -> str:
            return self.type(part, takes_dates)

        match schema:
            case {"$ref": reference}:
                name = reference.rpartition("/")[2]
                if name.startswith("Page_"):
                    return f"Page<{inner(self._records[name]['properties']['items']['items'])}>"
                return _identifier(name)
            case {"anyOf": branches} | {"oneOf": branches}:
                return _union(map(inner, branches))
            case {"enum": values}:
                return _union(map(json.dumps, values))
            case {"const": value}:
                return json.dumps(value)
            case {"prefixItems": items}:
                return f"[{', '.join(map(inner, items))}]"
            case {"type": "array"}:
                item = inner(schema.get("items", True))
                return f"({item})[]" if " | " in item else f"{item}[]"
            case {"type": "object"}:
                return f"{{ [key: string]: {inner(schema.get('additionalProperties', True))} }}"
            case {"format": "date-time"} if takes_dates:
                return "string | Date"
            case {"type": str(kind)}:
                return _SCALARS[kind]
        return "unknown"


def _entry(each: OperationSchemas, types: Declarations) -> str:
    operation = each.operation
    comment = _comment(f"{each.summary} Roles: {', '.join(operation.permission.value)}.", "  ")
    params, result = types.type(each.request), types.type(each.result)
    return f"{comment}  {operation.name}: {{ params: {params}; result: {result} }};\n"


def generate() -> str:
    table, records = describe_all()
    types = Declarations(records, [each.request for each in table], [each.result for each in table])
    calls = [each for each in table if each.operation.name in ROUTER.requests]
    entries = "".join(_entry(each, types) for each in calls)
    writes = "".join(
        f'  "{each.operation.name}",\n'
        for each in calls
        if issubclass(each.operation.request, Write)
    )
    return "\n".join(
        [
            _HEADER,
            f"/** What `Board.call` takes. */\nexport interface Operations {{\n{entries}}}\n",
            "/** The operations that take an idempotency key. */\n"
            f"export const WRITES: readonly (keyof Operations)[] = [\n{writes}];\n",
            _literals("EventType", EVENT_TYPES),
            _literals("ErrorCode", ERRORS_BY_CODE),
            *types.all(),
        ]
    )


if __name__ == "__main__":
    TARGET.write_text(generate(), encoding="utf-8")
