import json

import anyio
import pytest

from blackboard import ActionFailed, InvalidInput, WrongState, normalize
from tests.server.test_observations import AWKWARD
from tests.waits import listed


async def test_a_batch_resumes_where_it_stopped_and_a_retry_repeats_no_success(board):
    sent, faults = [], {"4": ActionFailed("try later", status_code=451, retry_after=0)}

    async def work(max_sent):
        async with board.run("job") as run:
            await run.records.add(range(6))
            async for record in run.records.pending("send"):

                def send(key, id=record.id):
                    if id in faults:
                        raise faults.pop(id)
                    sent.append(id)

                try:
                    await run.action(f"send:{record.id}", send)
                    await record.done("sent")
                except ActionFailed as failure:
                    await record.fail(failure, retry_after=failure.retry_after)
                if len(sent) == max_sent:
                    break
        return (await board.report("job")).summary

    assert await work(3) == "6 records, 3 processed, 3 sent, 0 failed, 3 remaining"
    assert await work(None) == "6 records, 6 processed, 5 sent, 1 failed, 0 remaining"
    assert await work(None) == "6 records, 6 processed, 6 sent, 0 failed, 0 remaining"
    assert sent == list("012354")
    assert (await listed(board.records("job")))[4].stages["send"].attempts == 2


async def test_spellings_and_aliases_of_one_id_are_one_record_with_its_original(board):
    async with board.run("job") as run:
        people = await run.records.add(["Ann@Example.com ", "ann@example.com"], id=normalize.email)
        sites = ["https://www.example.com/?utm_source=x", "example.com"]
        companies = await run.records.add(sites, id=normalize.domain)
        moved = [{"id": "ann@new.example", "was": "ann@example.com"}, {"id": "ann@new.example"}]
        assert (await run.records.add(moved, aliases="was")).added == 0
        ann, company = await listed(run.records.all())
    assert (people.added, people.known, companies.added) == (1, 1, 1)
    assert (ann.id, ann.data, ann.aliases) == (
        "ann@example.com",
        "Ann@Example.com ",
        ["ann@new.example"],
    )
    assert (company.id, company.data) == ("example.com", sites[0])


async def test_where_selects_by_earlier_outcomes_and_results_are_preserved(board):
    async with board.run("job") as run:
        await run.records.add({"id": id, "values": AWKWARD} for id in "abc")
        async for record in run.records.pending("sort"):
            await record.done(record.id, result=AWKWARD, evidence=AWKWARD)
            with pytest.raises(WrongState, match="passes a stage once"):
                await record.done("other")
        a, c = await listed(run.records.pending("send", where={"sort": ["a", "c"]}))
        with pytest.raises(InvalidInput, match=r'"srot".*sort, send'):
            await listed(run.records.pending("send", where={"srot": "a"}))
    assert (a.outcomes, c.outcomes) == ({"sort": "a"}, {"sort": "c"})
    for values in (a.data["values"], a.results["sort"], a.stages["sort"].evidence):
        assert json.dumps(values) == json.dumps(AWKWARD)


async def test_a_failed_record_is_due_again_only_with_retry_after_or_on_request(board):
    async with board.run("job") as run:
        await run.records.add(["never", "later", "now"])
        for record, after in zip(
            await listed(run.records.pending("s")), (None, 3600, 0), strict=True
        ):
            await record.fail("no", retry_after=after)
        assert [record.id for record in await listed(run.records.pending("s"))] == ["now"]
        assert len(await listed(run.records.pending("s", failed=True))) == 3


async def test_records_are_paged_and_those_added_meanwhile_come_too(board):
    async with board.run("job") as run:
        await run.records.add(range(2500))
        seen = []
        async for record in run.records.pending("first"):
            seen.append(record.id)
            if record.id == "2499":
                await record.done("wanted")
                await run.records.add(["found"])
        assert seen == [*map(str, range(2500)), "found"]
        (last,) = await listed(run.records.pending("second", where={"first": "wanted"}))
    assert (last.id, len(await listed(board.records("job")))) == ("2499", 2501)


async def test_a_pause_takes_effect_between_two_records(board):
    async with board.run("job") as run:
        await run.records.add(["a", "b"])
        records = run.records.pending("s")
        first = await anext(records)
        await board.pause("job")
        await first.done()
        with pytest.raises(TimeoutError), anyio.fail_after(0.1):
            await anext(records)
        await board.resume("job")
        assert [record.id for record in await listed(records)] == ["b"]


@pytest.mark.parametrize(
    ("items", "complaint"),
    [([{"id": "a"}, {}], r"items\[1\].*no id"), ("abc", "list"), ([{"id": ""}], "empty")],
)
async def test_bad_items_are_rejected_with_their_index(board, items, complaint):
    async with board.run("job") as run:
        with pytest.raises(InvalidInput, match=complaint):
            await run.records.add(items)


async def test_a_correction_holds_until_a_record_has_passed_a_stage(board):
    def people(domain):
        return [{"id": id, "email": f"{id}@{domain}"} for id in ("ann", "bob")]

    async with board.run("job") as run:
        await run.records.add(people("old.example"))
        await (await anext(run.records.pending("send"))).done()
    async with board.run("job") as run:
        added = await run.records.add([*people("new.example"), {"id": "bob"}])
        (bob,) = await listed(run.records.pending("send"))
    assert (added.known, added.updated, added.not_applied) == (3, 1, ["ann", "bob"])
    assert bob.data["email"] == "bob@new.example"
