import pytest

from blackboard import (
    ActionUnknown,
    DecisionChanged,
    InvalidInput,
    InvariantBroken,
    LimitExceeded,
    NotFound,
    WrongState,
)
from tests.runs import Destination
from tests.waits import listed


async def test_a_checkpoint_keeps_what_it_is_not_given(board):
    async with board.run("job") as run:
        assert run.last is None
        await run.checkpoint(stage="a", goal="greet", state={"n": 2**64}, decisions={"tone": "dry"})
        await run.checkpoint(stage="b", decisions={"day": "Monday"}, pending=["send"])
        with pytest.raises(InvalidInput, match="gaol"):
            await run.checkpoint(gaol="typo")
        with pytest.raises(LimitExceeded):
            await run.checkpoint(plan="x" * 600_000, state="x" * 600_000)
    async with board.run("job") as run:
        last = run.last
        assert [checkpoint.stage for checkpoint in await listed(run.history())] == ["a", "b"]
    assert (last.version, last.goal, last.state) == (2, "greet", {"n": 2**64})
    assert (last.decisions, last.pending) == ({"tone": "dry", "day": "Monday"}, ["send"])


async def test_a_decision_changes_only_with_a_reason(board):
    async with board.run("job") as run:
        await run.checkpoint(decisions={"tone": "dry"})
        await run.checkpoint(decisions={"tone": "dry"})
        with pytest.raises(DecisionChanged, match="tone"):
            await run.checkpoint(decisions={"tone": "warm"})
        saved = await run.checkpoint(decisions={"tone": "warm"}, revise={"tone": "no replies"})
    (revision,) = saved.revisions
    assert (saved.version, revision.was, revision.reason) == (3, "dry", "no replies")


async def test_an_invariant_is_checked_at_each_save_and_on_resume(board):
    async with board.run("job") as run:
        run.invariant("in budget", lambda checkpoint: checkpoint.state["spent"] <= 10)
        await run.checkpoint(state={"spent": 8})
        for state in ({"spent": 11}, {}):
            with pytest.raises(InvariantBroken, match="in budget"):
                await run.checkpoint(state=state)
    async with board.run("job") as run:
        assert (run.last.version, run.last.invariants) == (1, ["in budget"])
        with pytest.raises(InvariantBroken):
            run.invariant("in budget", lambda checkpoint: checkpoint.state["spent"] <= 5)


@pytest.mark.timeout(900)
@pytest.mark.slow
async def test_a_thousand_checkpoints_with_a_retention_of_ten_take_flat_storage(board, server):
    def stored_bytes():
        with server.redis() as redis:
            return sum(redis.memory_usage(key, 0) or 0 for key in redis.keys(f"*{board.name}*"))

    async with board.run("job", retention=10) as run:
        for number in range(1, 1001):
            await run.checkpoint(state={"number": number})
            if number == 100:
                early = stored_bytes()
        assert stored_bytes() < early + 2000
        kept = [checkpoint.version for checkpoint in await listed(run.history())]
    assert kept == list(range(991, 1001))


async def test_resuming_reports_what_changed_on_the_board(board):
    await board.remember("Known before.")
    async with board.run("job") as run:
        before = await run.checkpoint(stage="a")
    await board.observe("s", "v", 1)
    async with board.run("job") as run:
        assert (run.memory_changed, await listed(run.changes())) == (False, [])
    memory = await board.remember("Learned meanwhile.")
    async with board.run("job") as run:
        assert run.memory_changed
        assert [event.id for event in await listed(run.changes())] == [memory.id]
        assert (await run.checkpoint()).memory_version != before.memory_version


async def test_a_fork_has_the_work_before_its_checkpoint_and_all_the_ledger(board):
    mail = Destination()
    async with board.run("job") as run:
        await run.step("before", lambda: "old")
        await run.records.add(range(300))
        records = run.records.pending("look")
        await (await anext(records)).done("seen", result=1)
        await run.checkpoint(stage="first")
        await (await anext(records)).done("seen")
        await run.records.add(["later"])
        await run.step("after", lambda: "old")
        await run.action("send", mail.send)
        with pytest.raises(ActionUnknown):
            await run.action("unsure", lambda key: 1 / 0)
        await run.checkpoint(stage="second", decisions={"tone": "dry"})
        await run.finish()
    fork = await board.fork("job", 1, "fork")
    assert (fork.forked_from, fork.stage, fork.steps, fork.records) == ("job", "first", 1, 300)
    async with board.run("fork") as run:
        assert [await run.step(name, lambda: "new") for name in ("before", "after")] == [
            "old",
            "new",
        ]
        assert await run.action("send", mail.send) == "receipt-1"
        with pytest.raises(ActionUnknown):
            await run.action("unsure", mail.send)
        assert (await anext(run.records.pending("look"))).id == "1"
        assert (await run.checkpoint(decisions={"tone": "warm"})).version == 2
        assert (await run.records.add(["later"])).added == 1
    assert (mail.calls, (await board.report("job")).processed) == (1, 2)
    with pytest.raises(WrongState, match="exists"):
        await board.fork("job", 1, "fork")
    with pytest.raises(NotFound, match="keeps 1 to 2"):
        await board.fork("job", 3, "other")
