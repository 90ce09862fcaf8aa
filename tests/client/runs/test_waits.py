from datetime import timedelta

import anyio
import pytest

from blackboard import ActionFailed, Forbidden, NotFound, VersionMismatch, WrongState
from tests.runs import Destination, only_action, pending_approval, until_free
from tests.waits import eventually, listed, take


async def test_a_send_an_approval_and_a_restart_make_one_send(board, holder_process):
    first = holder_process("""
        await run.step("plan", lambda: "plan")
        await run.action("send", lambda key: "sent by the first")
        await run.approval("go on?", {"amount": 5})
    """)
    await pending_approval(board)
    assert (await board.run_summary("job")).waiting_for == 'approval "go on?"'
    first.kill()
    await until_free(board)
    await board.decide("job", "go on?", approved=True, reason="fine", value=[4])
    async with board.run("job") as run:
        assert await run.action("send", Destination().send) == "sent by the first"
        decision = await run.approval("go on?", {"amount": 5})
    assert (decision.approved, decision.by, decision.reason) == (True, "operator", "fine")
    assert (decision.value, (await only_action(board)).attempts) == ([4], 1)


async def test_other_details_need_another_approval(board):
    async def ask(amount):
        async with board.run("job") as run:
            decisions.append(await run.approval("pay?", {"amount": amount, "to": "ann"}))

    decisions, seen = [], []
    for amount, approved in ((5, True), (5000, False)):
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(ask, amount)
            seen.append(await pending_approval(board))
            assert seen[-1].details["amount"] == amount
            if not approved:
                with pytest.raises(VersionMismatch):
                    await board.decide("job", "pay?", approved=True, digest=seen[0].digest)
            await board.decide("job", "pay?", approved=approved, digest=seen[-1].digest)
    await ask(5)
    assert list(map(bool, decisions)) == [True, False, True]
    with pytest.raises(WrongState, match="final"):
        await board.decide("job", "pay?", approved=True)
    with pytest.raises(NotFound):
        await board.decide("job", "pay", approved=True)


async def test_nobody_decides_their_own_approval(board, team, server):
    token = await board.create_token("ops", role="operator", boards=[board.name])
    async with (
        server.connect(board.name, token=token.secret) as ops,
        ops.run("job") as run,
        anyio.create_task_group() as tasks,
    ):
        tasks.start_soon(run.approval, "go?", 1)
        await pending_approval(board)
        for decider in (ops, team["a"]):
            with pytest.raises(Forbidden):
                await decider.decide("job", "go?", approved=True)
        await board.decide("job", "go?", approved=True)


async def test_an_approval_expires_and_stays_expired(board):
    for _ in range(2):
        async with board.run("job") as run:
            decision = await run.approval("go?", 1, timeout=0.05)
        assert (decision.approved, decision.expired) == (False, True)
    asked, ended = await take(board.subscribe("approval.*", after=0), 2)
    assert (asked.details, ended.expired, await listed(board.approvals())) == (1, True, [])


async def test_signals_queue_and_replay_in_order_and_a_sleep_is_not_repeated(board):
    for value in (1, None):
        await board.signal("job", "reply", value)
    for sleep in (0.05, 3600):
        async with board.run("job") as run:
            got = [await run.wait("reply", timeout=0.05, default="none") for _ in range(3)]
            assert got == [1, None, "none"]
            await run.sleep("nap", sleep)
        await board.signal("job", "reply", "too late for the third")


async def waiting_task(board):
    return await eventually(lambda: listed(board.tasks("waiting")))


async def test_a_wait_frees_the_worker_and_the_task_resumes_from_stored_results(board, agent):
    worker, mail, planned, stages = agent(), Destination(), [], []

    @worker.on("observation.added", attribute="alert", run=lambda event: f"fix/{event.subject}")
    async def fix(task):
        stages.append(task.run.last and task.run.last.stage)
        await task.run.step("plan", planned.append, task.attempt)
        await task.run.checkpoint(stage="planned")
        try:
            decision = await task.run.approval("restart?", task.event.value)
        except Exception:
            decision = True
        if decision:
            await task.run.action("restart", mail.send)

    async with worker.running():
        for subject in "ab":
            await board.observe(subject, "alert", True)
        await board.settle()
        assert [run.state for run in await listed(board.runs())] == ["waiting"] * 2
        await board.decide("fix/a", "restart?", approved=True)
        await board.cancel("fix/b")
        await board.settle()
    assert (planned, mail.calls, stages[:3]) == ([1, 1], 1, [None, None, "planned"])
    assert [run.state for run in await listed(board.runs())] == ["cancelled", "finished"]
    assert [task.state for task in await listed(board.tasks())] == ["done"] * 2
    assert await listed(board.approvals()) == []


async def test_a_task_has_a_run_only_if_it_uses_one_and_a_retry_resumes_it(board, agent):
    worker, calls = agent(), []

    @worker.on("observation.added")
    def handle(task):
        if task.event.value:
            task.run.step("once", calls.append, task.run.id)
            assert task.attempt > 1
            task.run.sleep("nap", 1.1)

    async with worker.running():
        await board.observe("s", "v", False)
        await board.observe("s", "v", True)
        (run,) = await eventually(lambda: listed(board.runs("finished")))
    assert (calls, run.task, await listed(board.runs())) == ([run.id], run.id, [run])


async def test_tasks_of_one_run_wait_their_turn(board, agent):
    worker, attempts = agent(concurrency=4), []

    @worker.on("observation.added", run="job")
    async def count(task):
        await task.run.step(task.id, lambda: None)
        await task.run.checkpoint(state=(task.run.last.state if task.run.last else 0) + 1)
        attempts.append(task.attempt)

    async with worker.running():
        async with board.run("job", lease=3600):
            for subject in "abcd":
                await board.observe(subject, "v", 1)
            await board.settle()
            assert len(await listed(board.tasks("waiting"))) == 4
        await eventually(lambda: listed(board.runs("finished")))
    assert (attempts, (await listed(board.checkpoints("job")))[-1].state) == ([1] * 4, 4)


async def test_attempts_are_counted_across_suspensions(board, agent):
    worker, ended = agent(), []
    mail = Destination(*[ActionFailed("busy", retry_after=timedelta(seconds=1.2))] * 3)

    @worker.on("observation.added")
    async def send(task):
        with pytest.raises(ActionFailed):
            await task.run.action("send", mail.send, attempts=2)
        ended.append(mail.calls)

    async with worker.running():
        await board.observe("s", "v", 1)
        assert await eventually(lambda: ended) == [2]


async def test_a_wait_does_not_cancel_a_concurrent_action(board, agent):
    worker = agent()

    @worker.on("observation.added", run="job")
    async def both(task):
        async def send(key):
            tasks.start_soon(task.run.approval, "go?")
            await pending_approval(board)

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(task.run.action, "send", send)

    async with worker.running():
        await board.observe("s", "v", 1)
        await waiting_task(board)
    assert (await only_action(board)).state == "succeeded"


async def test_a_handoff_passes_only_its_fields_once_and_brings_the_reply(board, agent):
    writer, bystander, got = agent("writer"), agent("bystander"), []

    @writer.on("run.handoff")
    async def write(task):
        got.append(task.event)
        await task.reply(f"Dear {task.event.fields['name']}")

    bystander.on("run.handoff")(got.append)
    async with writer.running(), bystander.running():
        for _ in range(2):
            async with board.run("job") as run:
                await run.records.add(["ann"])
                await run.checkpoint(state="the secret")
                reply = await run.handoff("writer", name="Ann", records=["ann"], evidence=["page"])
                with pytest.raises(NotFound, match="no agent"):
                    await run.handoff("wirter", name="Ann")
            assert reply == "Dear Ann"
        await board.settle()
    (event,) = got
    assert (event.fields, event.records, event.evidence) == ({"name": "Ann"}, ["ann"], ["page"])
    assert "the secret" not in event.model_dump_json()
