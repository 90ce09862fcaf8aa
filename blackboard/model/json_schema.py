"""Generates JSON Schemas that use each field's docstring as its description.

Pydantic can collect these itself, but does so as each class is defined, by searching all loaded
modules. With a large framework loaded, that makes an import take many seconds.
"""

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import ModelSchema


class DocstringSchemaGenerator(GenerateJsonSchema):
    def model_schema(self, schema: ModelSchema) -> JsonSchemaValue:
        json_schema = super().model_schema(schema)
        for name, field in json_schema.get("properties", {}).items():
            for parent in schema["cls"].__mro__:
                if text := _docstrings(parent.__module__).get((parent.__name__, name)):
                    field.setdefault("description", text)
        return json_schema


@cache
def _docstrings(module: str) -> dict[tuple[str, str], str]:
    """Returns the docstrings of a module's fields, by class name and field name."""
    if not module.startswith("blackboard."):
        return {}
    docstrings = {}
    for owner in ast.parse(inspect.getsource(sys.modules[module])).body:
        if isinstance(owner, ast.ClassDef):
            for statements in pairwise(owner.body):
                match statements:
                    case ast.AnnAssign(ast.Name(field)), ast.Expr(ast.Constant(str(text))):
                        docstrings[owner.name, field] = inspect.cleandoc(text)
    return docstrings
