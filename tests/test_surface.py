"""The public surface is deliberate: `surface.txt` lists it, and a release may only add to it.

After adding a name, run `python -m tests.test_surface`.
"""

import importlib
import inspect
from pathlib import Path

import click
from pydantic import BaseModel

from blackboard.cli.main import build
from blackboard.server.api import OPERATIONS

LISTED = Path(__file__).with_name("surface.txt")
MODULES = ("blackboard", "blackboard.normalize", "blackboard.testing")


def parameters(function):
    """The names and their kinds, with `=` after those that may be left out."""
    signature = inspect.signature(function)
    bare = [
        each.replace(annotation=each.empty, default=each.empty if each.default is each.empty else 0)
        for each in signature.parameters.values()
        if each.name not in ("self", "cls")
    ]
    return str(inspect.Signature(bare)).replace("=0", "=")


def members(path, kind):
    if issubclass(kind, BaseModel):
        yield f"{path}: {' '.join(kind.model_fields)}"
    else:
        yield f"{path} {getattr(kind, 'code', '')}".strip()
    for parent in kind.__mro__:
        if parent.__module__.startswith("blackboard"):
            for name, member in vars(parent).items():
                if isinstance(member, property) and not name.startswith("_"):
                    yield f"{path}.{name}"
                elif inspect.isfunction(member) and not name.startswith("_"):
                    yield f"{path}.{name}{parameters(member)}"


def names():
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            path, thing = f"{module.__name__}.{name}", getattr(module, name)
            if inspect.isclass(thing):
                yield from members(path, thing)
            else:
                yield path + (parameters(thing) if inspect.isfunction(thing) else "")
    for name in ("Agent", "ContextWindow"):
        yield f"blackboard.{name}{parameters(getattr(importlib.import_module('blackboard'), name))}"


def commands(path, command):
    yield " ".join([path, *(word for each in command.params for word in each.opts)])
    if isinstance(command, click.Group):
        for name, inner in command.commands.items():
            yield from commands(f"{path} {name}", inner)


def surface():
    wire = (
        f"operation {name}: {' '.join(operation.request.model_fields)}".strip()
        for name, operation in OPERATIONS.items()
    )
    return sorted({*names(), *commands("$ blackboard", build()), *wire})


def test_the_surface_is_the_listed_one():
    assert surface() == LISTED.read_text(encoding="utf-8").splitlines()


if __name__ == "__main__":
    LISTED.write_text("\n".join(surface()) + "\n", encoding="utf-8")
