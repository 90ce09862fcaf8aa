"""Every public call of the client documents its parameters and its result."""

import inspect
import re

import pytest

import blackboard
from blackboard import normalize

CONSTRUCTED_BY_USERS = (blackboard.Agent, blackboard.Blobs, blackboard.ContextWindow)


def public_members():
    for module in (blackboard, normalize):
        for name in module.__all__:
            thing = getattr(module, name)
            if not thing.__module__.startswith(("blackboard.client", "blackboard.normalize")):
                continue
            yield name, thing
            for base in getattr(thing, "__mro__", ()):
                if base.__module__.startswith("blackboard.client"):
                    for member in vars(base):
                        if not member.startswith(("_", "model_")):
                            yield f"{name}.{member}", getattr(thing, member)


MEMBERS = dict(public_members())


@pytest.mark.parametrize("name", MEMBERS)
def test_a_public_call_documents_its_parameters_and_result(name):
    member = MEMBERS[name]
    doc = inspect.cleandoc(member.__doc__ or "")
    assert re.match(r".+\.(\n\n|$)", doc), "It needs a docstring with a one-line summary."
    if not inspect.isfunction(member) and member not in CONSTRUCTED_BY_USERS:
        return
    signature = inspect.signature(member)
    section = doc.partition("\nArgs:\n")[2].partition("\n\n")[0]
    documented = re.findall(r"^    \**(\w+): \S", section, re.MULTILINE)
    assert documented == [each for each in signature.parameters if each != "self"]
    has_result = signature.return_annotation is not None
    assert bool(re.search(r"\n\n(Returns|Yields):\n", doc)) == has_result
