import csv
import io

import anyio
import pytest

from blackboard import ActionUnknown
from blackboard.model.operations.runs.execution import AskApproval
from tests.runs import pending_approval

FORMULA = '=HYPERLINK("https://example.com")'


async def test_a_report_its_records_and_its_ledger_print_in_every_format(board, shell):
    async with board.run("job") as run:
        await run.records.add([FORMULA, "b\x1b[2J", "c"])
        async for record in run.records.pending("@send"):
            await run.action(record.id, lambda key: "-1+1", to="+15550100199")
            await record.done("+sent", result='a,\n"b"')
            break
    assert "3 records, 1 processed, 1 +sent, 0 failed, 2 remaining" in shell(
        "runs", "report", "job"
    )
    assert [(run["id"], run["records"]) for run in shell.json("runs")] == [("job", 3)]
    assert "\x1b" not in shell("runs", "records", "job")
    sheets = {
        name: list(csv.reader(io.StringIO(shell("runs", name, "job", "--csv"))))
        for name in ("report", "records", "ledger")
    }
    assert ["outcome", "'@send", "'+sent", "1"] in sheets["report"]
    assert (sheets["records"][1][0], sheets["records"][1][5]) == ("'" + FORMULA, 'a,\n"b"')
    cells = [cell for rows in sheets.values() for row in rows for cell in row]
    assert [cell for cell in cells if cell.startswith(tuple("=+-@"))] == []
    assert 'no run "jbo"' in shell.error("runs", "ledger", "jbo", "--csv")


async def test_a_person_approves_resolves_and_suppresses(board, shell):
    async def ask():
        assert (await run.approval("pay?", {"amount": 5})).value == 4

    async with board.run("job") as run:
        with pytest.raises(ActionUnknown):
            await run.action("pay", lambda key: 1 / 0)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(ask)
            await pending_approval(board)
            assert '{"amount": 5}' in shell("approve")
            assert "approved" in shell("approve", "job", "pay?", "--value", "4", "--typed")
        assert "--succeeded or --failed" in shell.error("runs", "resolve", "job", "pay")
        shell("runs", "resolve", "job", "pay", "--succeeded", "--result", "r-1")
        assert await run.action("pay", lambda key: 1 / 0) == "r-1"
    shell("suppress", "Ann@Example.com", "--reason", "asked")
    assert [(s["address"], s["reason"]) for s in shell.json("suppress")] == [
        ("ann@example.com", "asked")
    ]


async def test_approving_changed_details_needs_their_digest(board, shell):
    async with board.run("job") as run:
        for amount in (10, 10_000):
            await run._lease.call(AskApproval(**run._lease.fields, name="pay?", details=amount))
        digest = (await pending_approval(board)).digest
        assert f"--digest {digest} for 10000" in " ".join(
            shell.error("approve", "job", "pay?").split()
        )
        assert "approved" in shell("approve", "job", "pay?", "--digest", digest)
