"""Every operation, against every role and against another agent's private namespace."""

import httpx
import pytest

from blackboard.model.operations.base import Write
from blackboard.server.api import OPERATIONS, ROUTER
from tests.waits import listed

ROLES = ("viewer", "agent", "operator", "admin")
SECRET = "zebra-quartz-4417"


@pytest.fixture
async def post(server, board):
    """`post(role, operation, params)` calls as a new token of that role, named "outsider"."""
    tokens = {role: await board.create_token("outsider", role=role) for role in ROLES}
    async with httpx.AsyncClient(trust_env=False, timeout=60) as client:
        yield lambda role, operation, params: client.post(
            f"{server.url}/v1/boards/{board.name}/{operation}",
            json=params,
            headers={"Authorization": f"Bearer {tokens[role].secret}"},
        )


def test_every_operation_has_a_handler_or_belongs_to_the_websocket():
    unhandled = OPERATIONS.keys() - ROUTER.requests.keys()
    assert unhandled == {"hello", "subscribe", "acknowledge", "unsubscribe"}


async def test_each_role_reaches_exactly_the_operations_that_the_table_gives_it(post):
    for name, request in ROUTER.requests.items():
        for role in ROLES:
            # A field that does not exist stops an allowed call before it has any effect.
            code = (await post(role, name, {"no_such_field": 1})).json()["error"]["data"]["code"]
            allowed = role in request.operation.permission.value
            assert code == ("invalid_input" if allowed else "forbidden"), (name, role)


def test_a_viewer_reaches_no_write_and_an_agent_no_decision():
    roles = {name: operation.permission.value for name, operation in OPERATIONS.items()}
    writes = [name for name, op in OPERATIONS.items() if issubclass(op.request, Write)]
    assert [name for name in writes if "viewer" in roles[name]] == []
    for name in ("make_ruling", "merge", "set_policy", "decide", "resolve_action", "delete"):
        assert roles[name] == ("operator", "admin")


def example(schema, records):
    """Some value that the schema allows."""
    if "$ref" in schema:
        return example(records[schema["$ref"].rpartition("/")[2]], records)
    if branches := schema.get("anyOf") or schema.get("oneOf"):
        return example(branches[0], records)
    if "enum" in schema or "const" in schema:
        return (schema.get("enum") or [schema.get("const")])[0]
    if schema.get("type") == "object":
        fields = schema.get("properties", {})
        return {name: example(fields[name], records) for name in schema.get("required", ())}
    if schema.get("type") == "array":
        return [example(schema.get("items", {}), records)] * schema.get("minItems", 1)
    return {"integer": 1, "number": 1, "boolean": True}.get(schema.get("type"), "x")


def attempts(request, targets):
    """Calls of one operation that target the private records by each of its fields, and by all."""
    schema = request.model_json_schema()
    fields = schema.get("properties", {})
    plain = example(schema, schema.get("$defs", {}))
    plain |= {name: value for name, value in NO_WAIT.items() if name in fields}
    targeted = [
        {name: value} for name, given in targets.items() if name in fields for value in given
    ]
    together = {name: value for each in targeted for name, value in each.items()}
    without_namespace = {name: value for name, value in together.items() if name != "namespace"}
    return [plain | more for more in ({}, *targeted, together, without_namespace)]


NO_WAIT = {"wait": 0, "timeout": 0.01, "after": 0, "ended": True}


@pytest.mark.parametrize("role", ["viewer", "agent", "operator"])
async def test_no_operation_shows_or_changes_anothers_private_namespace(board, team, post, role):
    owner, private = team["a"], "private/a"
    observation = await owner.observe("plan", "step", SECRET, note=SECRET, namespace=private)
    memory_written = await owner.remember(f"The plan is {SECRET}", key="plan", namespace=private)
    targets = {
        "id": [memory_written.id, observation.id],
        "namespace": [private],
        "subject": ["plan"],
        "attribute": ["step"],
        "key": ["plan"],
        "query": ["What is the plan?"],
        "source": ["a"],
    }
    assert SECRET in (await post("admin", "observations", {"subject": "plan"})).text
    for name, request in ROUTER.requests.items():
        if name == "delete" or role not in request.operation.permission.value:
            continue
        for params in attempts(request, targets):
            reply = await post(role, name, params)
            assert reply.status_code != 500 and SECRET not in reply.text, (name, params, reply.text)
    assert await listed(owner.observations(namespace=private, ended=True)) == [observation]
    assert [memory.id for memory in await listed(owner.memories(namespace=private))] == [
        memory_written.id
    ]
