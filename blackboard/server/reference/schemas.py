"""JSON Schemas of every operation's request and result."""

import inspect
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from blackboard.model.json_schema import DocstringSchemaGenerator
from blackboard.model.operations.base import Operation
from blackboard.server.api import OPERATIONS

Schema = dict[str, Any]


class OperationSchemas(NamedTuple):
    operation: Operation
    summary: str
    request: Schema
    result: Schema


def describe_all() -> tuple[list[OperationSchemas], dict[str, Schema]]:
    """Returns the operations sorted by name, and the records that their schemas refer to."""
    table = sorted(OPERATIONS.values(), key=lambda operation: operation.name)
    schemas, definitions = TypeAdapter.json_schemas(
        [(operation.name, "validation", TypeAdapter(operation.request)) for operation in table]
        + [(operation.name, "serialization", operation.result) for operation in table],
        ref_template="#/components/schemas/{model}",
        schema_generator=DocstringSchemaGenerator,
    )
    return [
        OperationSchemas(
            operation,
            inspect.getdoc(operation.request) or "",
            schemas[operation.name, "validation"],
            schemas[operation.name, "serialization"],
        )
        for operation in table
    ], definitions["$defs"]
