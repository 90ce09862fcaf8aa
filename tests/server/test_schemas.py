from datetime import date, datetime, time, timedelta
from decimal import Decimal

import anyio
import pydantic
import pytest

from blackboard import InvalidInput, LimitExceeded, SetupError
from blackboard.model.findings import Policy
from blackboard.server.schemas import SchemaChecker
from tests.waits import listed


class Line(pydantic.BaseModel):
    price: float


class Invoice(pydantic.BaseModel):
    total: int
    due: date
    lines: list[Line] | None = None


GOOD = {"total": 1200, "due": "2026-03-05"}
BAD = {"total": "a lot", "due": "2026-03-05"}


async def test_a_value_that_does_not_fit_is_refused_in_every_way_of_writing(board, team):
    a = team["a"]
    await a.observe("warm", "up", 1)  # The gateway has seen the board without the schema.
    await board.set_policy("invoice", schema=Invoice)
    rows = [{"subject": f"d{i}", "attribute": "invoice", "value": GOOD} for i in range(600)]
    bad_row = rows[0] | {"value": BAD}
    writes = {
        "value.total": lambda: a.observe("d", "invoice", BAD),
        "value.due": lambda: a.observe("d", "invoice", {"total": 1}),
        "value.lines[0].price": lambda: a.observe("d", "invoice", GOOD | {"lines": [{}]}),
        "observations[1].value.total": lambda: a.observe_many([rows[0], bad_row]),
        "observations[600].value.total": lambda: a.observe_many([*rows, bad_row]),
        "items[1].total": lambda: a.observe_set("d", "invoice", [GOOD, BAD]),
        "obj.due": lambda: a.observe_fields("d", "invoice", GOOD | {"due": "2026-02-30"}),
        "value": lambda: a.observe("d", "invoice.total", "a lot"),
        "into.total": lambda: board.merge("d", "invoice", [GOOD], into=BAD),
    }
    for field, write in writes.items():
        with pytest.raises(InvalidInput) as refused:
            await write()
        assert refused.value.details["field"] == field
        assert refused.value.message.startswith(field)
        assert "a lot" not in refused.value.message
    with pytest.raises(InvalidInput, match=r"value\.total"):
        await board.make_ruling("d", "invoice", BAD, reason="read it")
    assert [each.subject for each in await listed(board.observations())] == ["warm"]

    await board.remove_policy("invoice")
    await a.observe("d", "invoice", BAD)


async def test_what_a_model_dumps_fits_its_own_schema_and_comes_back_typed(board, team):
    class Shift(pydantic.BaseModel, strict=True):
        starts: datetime
        pause: time
        length: timedelta
        pay: Decimal
        badge: str = pydantic.Field(alias="Badge")

    shift = Shift(
        starts=datetime.fromisoformat("2026-03-05T09:00"), pause=time(12),
        length=timedelta(hours=8, seconds=0.5), pay=Decimal("120.50"), Badge="x",
    )  # fmt: skip
    await board.set_policy("shift", schema=Shift)
    assert await board.get("ann", "shift", as_=Shift) is None
    for name in "ab":
        await team[name].observe("ann", "shift", shift)
    assert await team["b"].get("ann", "shift", as_=Shift) == shift
    with pytest.raises(InvalidInput, match="does not fit Invoice: total"):
        await board.get("ann", "shift", as_=Invoice)


async def test_abstentions_need_not_fit_and_a_set_may_have_a_list_schema(board):
    await board.set_policy("count", schema=int, abstain=["unknown"])
    await board.set_policy("lines", schema=list[Line])
    await board.abstain("s", "count")
    await board.observe("s", "count", "Unknown")
    await board.observe_set("s", "lines", [Line(price=1)])
    with pytest.raises(InvalidInput, match=r"items\[0\]\.price"):
        await board.observe_set("s", "lines", [{"price": "low"}])


async def test_a_write_that_landed_before_the_schema_can_be_sent_again(board):
    first = await board.observe("s", "count", "many", idempotency_key="k")
    await board.set_policy("count", schema=int)
    assert await board.observe("s", "count", "many", idempotency_key="k") == first


async def test_a_bad_schema_is_refused_and_nothing_is_fetched(board, tmp_path):
    (tmp_path / "s.json").write_text('{"type": "integer"}')
    asked = []

    async def record(stream):
        asked.append(stream)
        await stream.aclose()

    listener = await anyio.create_tcp_listener(local_host="127.0.0.1")
    url = f"http://127.0.0.1:{listener.extra(anyio.abc.SocketAttribute.local_port)}/s.json"
    kept = await board.set_policy("x", schema={"type": "string"})
    async with listener, anyio.create_task_group() as tasks:
        tasks.start_soon(listener.serve, record)
        for schema in (
            {"type": "wholenumber"},
            {"properties": {"a": {"pattern": "("}}},
            {"$ref": "#/$defs/missing"},
            {"$ref": url},
            {"$schema": url},
            {"$ref": (tmp_path / "s.json").as_uri()},
            "integer",
            anyio.Event,
        ):
            with pytest.raises(InvalidInput, match=r"^schema"):
                await board.set_policy("x", schema=schema)
        tasks.cancel_scope.cancel()
    assert (asked, await listed(board.policies())) == ([], [kept])


def test_a_bad_schema_in_the_config_file_stops_the_start():
    with pytest.raises(SetupError, match=r'policies\."x"\.schema is not a valid'):
        SchemaChecker([Policy(attribute="x", schema={"type": 3})])


async def test_a_slow_check_is_stopped_and_holds_up_no_other_source(board, team):
    levels = {f"n{i}": {"allOf": [{"$ref": f"#/$defs/n{i + 1}"}] * 2} for i in range(40)}
    slow = {"properties": {"a": {"$ref": "#/$defs/n0"}}, "$defs": levels | {"n40": {"minimum": 0}}}
    await board.set_policy("slow", schema=slow)
    await board.set_policy("word", schema={"pattern": "^(a+)+$"})
    ended = []

    async def write_slowly():
        with pytest.raises(LimitExceeded, match="did not end"):
            await team["a"].observe("s", "slow", {"a": 1})
        ended.append("slow")

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(write_slowly)
        await team["a"].summary()
        await team["b"].observe("s", "plain", 1)
        ended.append("plain")
    assert ended == ["plain", "slow"]
    with pytest.raises(InvalidInput, match="does not fit"):
        await team["a"].observe("s", "word", "a" * 5000 + "!")


async def test_a_sources_writes_keep_their_order_when_only_some_are_checked(board):
    await board.set_policy("even", schema=int)
    async with anyio.create_task_group() as tasks:
        for number in range(40):
            tasks.start_soon(board.observe, "s", "odd" if number % 2 else "even", number)
    assert [each.value for each in await listed(board.observations())] == list(range(40))
