"""An action's outcome is unknown only if it must be, and then its task waits for a person."""

import sys
import threading
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from functools import partial

import anyio
import pytest

from blackboard import ActionFailed, ActionUnknown, ReplayMismatch
from blackboard.client import connection
from blackboard.client.runs import actions
from blackboard.model.errors import Unavailable
from blackboard.model.operations.runs.execution import BeginAction
from tests.runs import Destination, only_action
from tests.waits import eventually, listed


@dataclass
class Receipt:
    id: str


async def lose_the_reply(key) -> Receipt:
    raise ConnectionResetError


async def test_a_task_waits_for_the_resolution_and_for_a_result_that_fits(board, agent):
    worker, receipts = agent(attempts=1), []

    @worker.on("observation.added", run="job")
    async def charge(task):
        receipts.append(await task.run.action("charge", lose_the_reply))

    async with worker.running():
        await board.observe("order", "due", 1)
        for wanted, result in (("resolution", None), ("Receipt", "ch"), ("Receipt", {"id": "ch"})):
            await board.settle()
            assert [task.state for task in await listed(board.tasks())] == ["waiting"]
            assert wanted in (await board.run_summary("job")).waiting_for
            await board.resolve_action("job", "charge", succeeded=True, result=result)
        await board.settle()
    assert (receipts, (await only_action(board)).attempts) == ([Receipt("ch")], 1)


async def test_a_task_that_can_verify_uses_its_retries_and_then_waits(board, agent):
    worker, checks = agent(attempts=2), []

    def verify(key):
        checks.append(key)
        raise ConnectionError

    @worker.on("observation.added")
    async def charge(task):
        await task.run.action("charge", lose_the_reply, verify=verify, timeout=0.5)

    async with worker.running():
        await board.observe("order", "due", 1)
        await eventually(lambda: len(checks) >= 2)
        (task,) = await eventually(lambda: listed(board.tasks("waiting")))
    assert task.attempt == 2


async def test_a_resolution_without_its_result_is_never_returned(board):
    async with board.run("job") as run:
        with pytest.raises(ActionUnknown):
            await run.action("charge", lose_the_reply)
        await board.resolve_action("job", "charge", succeeded=True)
        with pytest.raises(ReplayMismatch, match="Receipt"):
            await run.action("charge", lose_the_reply)
        await board.resolve_action("job", "charge", succeeded=True, result=Receipt("ch"))
        assert await run.action("charge", lose_the_reply) == Receipt("ch")


@pytest.mark.skipif(sys.version_info < (3, 14), reason="Annotations are evaluated at once.")
async def test_a_type_that_only_a_checker_knows_does_not_spoil_a_success(board):
    def charge(client: OnlyForCheckers, key: str) -> Receipt:  # noqa: F821
        return Receipt("ch")

    def refund(key: str) -> list[OnlyForCheckers]:  # noqa: F821
        return [1]

    async with board.run("job") as run:
        assert await run.action("charge", partial(charge, None)) == Receipt("ch")
        assert await run.action("refund", refund) == [1]


async def test_waiting_for_a_thread_is_no_part_of_an_attempt(board, monkeypatch):
    monkeypatch.setattr(actions, "_MAX_THREADS", 2)
    release, started = threading.Event(), []

    def send(key):
        started.append(key)
        release.wait()

    # Other work has taken all of anyio's threads.
    monkeypatch.setattr(anyio.to_thread.current_default_thread_limiter(), "total_tokens", 1)
    async with (
        anyio.to_thread.current_default_thread_limiter(),
        board.run("job") as run,
        anyio.create_task_group() as tasks,
    ):
        for number in range(5):
            tasks.start_soon(run.action, f"send {number}", send)
        try:
            await eventually(lambda: len(started) == 2)
            assert len(await listed(board.actions("job"))) == 2
        finally:
            release.set()
    assert len(await listed(board.actions("job", "succeeded"))) == 5


@pytest.mark.parametrize("is_cancelled", [False, True])
async def test_an_action_whose_function_was_never_called_is_not_unknown(
    board, monkeypatch, is_cancelled
):
    mail, call, lost = Destination(), board._connection.call, []

    async def lose_the_first_answer(request, task=None):
        answer = await call(request, task)
        if isinstance(request, BeginAction) and not lost:
            lost.append(answer)
            if is_cancelled:
                scope.cancel()
                await anyio.sleep_forever()
            raise Unavailable("The write may or may not have landed.")
        return answer

    monkeypatch.setattr(board._connection, "call", lose_the_first_answer)
    async with board.run("job") as run:
        with anyio.CancelScope() as scope:
            await run.action("send", mail.send)
    states = [attempt.state for attempt in (await only_action(board)).history]
    assert states == (["failed"] if is_cancelled else ["failed", "succeeded"])
    assert mail.calls == (not is_cancelled)


async def test_a_receipt_outlasts_an_outage_of_any_length(start_daemon, monkeypatch, caplog):
    daemon = start_daemon()
    monkeypatch.setattr(connection, "RECONNECT_TIMEOUT", 0.05)

    async def restart_once_the_call_has_given_up():
        await eventually(lambda: "waits to store its outcome" in caplog.text)
        monkeypatch.undo()
        await daemon.restart()

    async def send(key):
        daemon.kill()
        tasks.start_soon(restart_once_the_call_has_given_up)
        return "receipt"

    async with daemon.connect("b") as board:
        async with board.run("job", lease=600) as run, anyio.create_task_group() as tasks:
            assert await run.action("send", send) == "receipt"
        assert (await only_action(board)).state == "succeeded"


@pytest.mark.parametrize("spell", [partial(format_datetime, usegmt=True), datetime.ctime, None])
async def test_a_retry_waits_for_an_http_date(board, spell):
    at = datetime.now(UTC).replace(microsecond=0) + timedelta(hours=1)
    mail = Destination(ActionFailed("busy", retry_after=spell(at) if spell else at))
    async with board.run("job") as run:
        for _ in range(2):
            with pytest.raises(ActionFailed):
                await run.action("send", mail.send)
    assert mail.calls == 1
    assert at <= (await only_action(board)).retry_at < at + timedelta(minutes=5)
