import httpx
import pytest

from blackboard import InvalidInput
from blackboard.model.operations.observations import ImportObservations

PASSWORD = "x7Kq2mZp9"
URL = f"postgres://app:{PASSWORD}@db/shop"
ROW = {"subject": "db", "attribute": "state", "value": "up"}


async def test_no_field_of_an_open_observation_takes_a_credential(server, board, team):
    for secret in (URL, "postgres://app:SECRET@db/shop", server.token):
        for field, content in [
            *((name, secret) for name in ("subject", "attribute", "value", "note", "origin")),
            ("value", {"pools": [{"dsn": secret}]}),
            ("value", {secret: 1}),
            ("evidence", [{"log": f"cannot reach {secret}"}]),
            ("cites", [secret]),
            ("namespace", f"a/{secret}"),
        ]:
            with pytest.raises(InvalidInput, match="credential") as raised:
                await team["a"].observe(**ROW | {field: content})
            assert raised.value.details["field"] == field
            assert secret not in str(raised.value)
    with pytest.raises(InvalidInput, match="a password"):
        await team["a"].observe("db", "admin_password", PASSWORD)
    assert [each async for each in board.observations()] == []


async def test_nothing_else_that_a_topic_shows_takes_a_credential(board):
    await board.observe("db", "state", "up")
    for write in (
        lambda: board.observe_set("db", "dsns", [URL]),
        lambda: board.observe_fields("db", "config", {"dsn": URL}),
        lambda: board.abstain("db", "state", question=f"Is {URL} up?"),
        lambda: board.ask("db", "state", question=f"Is {URL} up?"),
        lambda: board.ask("db", "state", details={"dsn": URL}),
        lambda: board.make_ruling("db", "dsn", URL, reason="Seen"),
        lambda: board.make_ruling("db", "state", "up", reason=f"Tried {URL}"),
        lambda: board.merge("db", "dsn", ["a", "b"], into=URL),
        lambda: board.withdraw_ruling("db", "state", reason=f"Tried {URL}"),
        lambda: board.label("db", "state", URL),
    ):
        with pytest.raises(InvalidInput, match="credential"):
            await write()


async def test_a_private_observation_takes_a_credential(team):
    assert (await team["a"].observe("db", "dsn", URL, namespace="private/a")).value == URL


async def test_one_credential_among_many_observations_writes_none_of_them(server, board, team):
    rows = [ROW] * 600 + [ROW | {"note": URL}]
    with pytest.raises(InvalidInput, match=r"observations\[600\]: note .* credential"):
        await team["a"].observe_many(rows)
    imported = [row | {"source": "s", "mark": str(n)} for n, row in enumerate(rows[-2:])]
    with pytest.raises(InvalidInput, match=r"rows\[1\].note .* credential"):
        await board._call(ImportObservations.of(file="f", rows=imported))
    async with httpx.AsyncClient(trust_env=False, timeout=60) as http:
        reply = await http.post(
            f"{server.url}/v1/boards/{board.name}/observe_many",
            json={"observations": rows[-2:]},
            headers={"Authorization": f"Bearer {server.token}"},
        )
    assert reply.is_client_error and "observations[1].note" in reply.text
    assert [each async for each in board.observations()] == []
