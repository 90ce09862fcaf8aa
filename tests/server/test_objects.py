from dataclasses import dataclass
from datetime import date

import pydantic
import pytest

from blackboard import InvalidInput, LimitExceeded
from tests.waits import listed


class Invoice(pydantic.BaseModel):
    total: int
    due: date
    payer: str = "nobody"


@dataclass
class PlainInvoice:
    total: int
    due: date


DUE = date(2026, 3, 5)


async def test_sources_that_differ_on_one_field_agree_on_the_others(board, team):
    written = await team["a"].observe_fields("doc*", "invoice", Invoice(total=1200, due=DUE))
    assert [o.attribute for o in written] == ["invoice.total", "invoice.due", "invoice.payer"]
    assert await team["a"].get_fields("doc*", "invoice") == {}
    await team["b"].observe_fields("doc*", "invoice", PlainInvoice(1250, DUE))
    for name in "ab":
        await team[name].observe_fields("doc*", "invoices", {"total": 3})
    assert await team["b"].get_fields("doc*", "invoice") == {"due": "2026-03-05"}
    assert await team["b"].get_fields("doc*", "invoice", as_=Invoice) is None

    *_, last = await team["b"].observe_fields("doc*", "invoice", {"total": 1200})
    assert await team["b"].get_fields("doc*", "invoice", as_=Invoice) == Invoice(
        total=1200, due=DUE
    )
    assert await board.get_fields("doc*", "invoice", as_=PlainInvoice) == PlainInvoice(1200, DUE)
    assert await board.get_fields("doc*", "invoice", at=last.seq - 1) == {"due": "2026-03-05"}
    with pytest.raises(InvalidInput, match="due"):
        await board.get_fields("doc*", "invoice", as_=dict[str, int])


@pytest.mark.parametrize("obj", [{}, [1], "text", {" ": 1}, {"x" * 255: 1}])
async def test_what_has_no_usable_fields_is_refused(board, obj):
    with pytest.raises((InvalidInput, LimitExceeded), match="obj"):
        await board.observe_fields("doc", "invoice", obj)


async def test_no_field_is_written_if_one_has_no_room(start_daemon):
    daemon = start_daemon(config="[limits]\ntopic_findings = 1\nboard_bytes = 20000")
    async with daemon.connect("b") as board, daemon.connect("b", "a") as other:
        await other.observe("doc", "invoice.due", "today")
        for obj in ({"total": 1, "due": "never"}, {"total": 1, "text": "x" * 20_000}):
            with pytest.raises(LimitExceeded):
                await board.observe_fields("doc", "invoice", obj)
        assert len(await listed(board.observations())) == 1
