import json
import signal
import threading
from datetime import timedelta
from itertools import pairwise

import anyio
import psutil
import pytest

from blackboard import (
    ActionFailed,
    ActionUnknown,
    AlreadyDone,
    Forbidden,
    InvalidInput,
    Suppressed,
    WrongState,
)
from blackboard.model.operations.runs.execution import BeginAction, EndAction
from blackboard.model.operations.runs.queries import CountAttention
from tests.runs import Destination, only_action, until_free
from tests.server.test_observations import AWKWARD
from tests.waits import eventually, listed, take


async def test_the_intent_is_stored_before_the_function_starts(board):
    async def send(key):
        action = await only_action(board)
        assert (action.state, action.key) == ("running", key)
        return AWKWARD

    for _ in range(2):
        async with board.run("job") as run:
            assert json.dumps(await run.action("send", send)) == json.dumps(AWKWARD)
    assert (await only_action(board)).attempts == 1


async def test_killed_before_the_receipt_is_unknown_and_not_charged_again(board, holder_process):
    holder_process("await run.action('charge', lambda key: die())")
    (event,) = await take(board.subscribe("action.unknown", after=0), 1)
    assert (event.run, event.name) == ("job", "charge")
    assert (await board._call(CountAttention())).unknown_actions == 1
    bank = Destination()
    async with board.run("job") as run:
        with pytest.raises(ActionUnknown, match="resolve_action"):
            await run.action("charge", bank.send, attempts=5)
        await board.resolve_action("job", "charge", succeeded=True, result="by hand")
        assert await run.action("charge", bank.send) == "by hand"
    assert bank.calls == 0


@pytest.mark.parametrize("sends_again", [False, True])
async def test_a_frozen_holders_receipt_is_kept_and_its_other_writes_are_refused(
    board, holder_process, sends_again
):
    first = holder_process("""
        async def charge(key):
            freeze()
            return "first"
        await run.action("charge", charge)
        for write in (run.checkpoint(stage="x"), run.step("s", die), run.action("b", die)):
            try:
                await write
            except LeaseLost:
                print("refused")
    """)
    await eventually(lambda: psutil.Process(first.pid).status() == psutil.STATUS_STOPPED)
    await until_free(board)
    bank = Destination()
    async with board.run("job") as run:
        with pytest.raises(ActionUnknown):
            await run.action("charge", bank.send)
        if sends_again:
            await board.resolve_action("job", "charge", succeeded=False)
            await run.action("charge", bank.send)
        first.send_signal(signal.SIGCONT)
        assert (await anyio.to_thread.run_sync(first.communicate))[0].split() == ["refused"] * 3
        await run.checkpoint(stage="still mine")
    action = await only_action(board)
    assert (action.state, action.history[0].late) == ("succeeded", True)
    assert (action.result, action.duplicated) == (
        "receipt-1" if sends_again else "first",
        sends_again,
    )
    assert (await board.report("job")).actions.duplicated == sends_again
    assert await listed(board.actions()) == [action]


@pytest.mark.parametrize("landed", [True, False])
async def test_verify_is_called_after_the_timeout_and_resolves_the_action(board, landed):
    mail = Destination()

    async def lose_the_reply(key):
        if landed:
            await mail.send(key)
        raise ConnectionResetError

    async with board.run("job") as run:
        with pytest.raises(ActionUnknown) as raised:
            await run.action("send", lose_the_reply, timeout=1)
        assert isinstance(raised.value.__cause__, ConnectionResetError)
    async with board.run("job") as run:
        assert await run.action("send", mail.send, verify=mail.find) == (
            "found" if landed else "receipt-1"
        )
    first = (await only_action(board)).history[0]
    (settled,) = await take(board.subscribe("action.resolved", after=0), 1)
    assert (len(mail.keys), first.settled_by) == (1, "verify")
    assert settled.time >= first.deadline


@pytest.mark.parametrize("verify", [lambda key: False, lambda key: 1 / 0])
async def test_a_verify_that_cannot_tell_leaves_it_unknown(board, verify):
    mail = Destination(OSError())
    async with board.run("job") as run:
        with pytest.raises(ActionUnknown, match="verify"):
            await run.action("send", mail.send, verify=verify, timeout=0.5, attempts=3)
    assert (mail.calls, (await only_action(board)).state) == (1, "unknown")


async def test_a_thread_that_outlives_its_timeout_is_not_repeated_and_its_receipt_counts(board):
    release = threading.Event()
    async with board.run("job") as run:
        try:
            with pytest.raises(ActionUnknown, match="still running"):
                await run.action(
                    "send",
                    lambda key: release.wait(),
                    verify=lambda key: None,
                    timeout=1,
                    attempts=3,
                )
        finally:
            release.set()
        (action,) = await eventually(lambda: listed(board.actions("job", "succeeded")))
    assert (action.result, action.attempts) == (True, 1)


async def test_a_timeout_and_a_cancellation_are_unknown(board):
    async def cancelled(key):
        scope.cancel()
        await anyio.sleep_forever()

    async with board.run("job") as run:
        with pytest.raises(ActionUnknown, match="did not end within"):
            await run.action("slow", lambda key: anyio.sleep_forever(), timeout=0.5)
        with anyio.CancelScope() as scope:
            await run.action("cut", cancelled)
        assert [action.state for action in await listed(board.actions("job"))] == ["unknown"] * 2


async def test_an_attempt_whose_timeout_passed_before_it_began_is_not_made(board):
    mail = Destination()
    async with board.run("job") as run:
        with pytest.raises(ActionFailed, match="before it could start"):
            await run.action("send", mail.send, timeout=1e-6)
    assert mail.calls == 0


async def test_an_idempotent_action_stays_unknown_until_an_attempt_succeeds(board):
    mail = Destination(OSError(), ActionFailed("busy", retry_after=0))
    async with board.run("job") as run:
        with pytest.raises(ActionUnknown):
            await run.action("send", mail.send, idempotent=True, attempts=2)
        await run.action("send", mail.send, idempotent=True)
    action = await only_action(board)
    assert [attempt.state for attempt in action.history] == ["unknown", "failed", "succeeded"]
    assert mail.keys == [action.key]


async def test_failures_are_kept_with_their_codes_and_retry_times_are_honoured(board):
    mail = Destination(
        ActionFailed("slow down", status_code=429, retry_after="0.1"),
        ActionFailed("come back tomorrow", status_code="4.2.2", retry_after=timedelta(days=1)),
    )
    async with board.run("job") as run:
        for _ in range(2):
            with pytest.raises(ActionFailed, match="tomorrow") as raised:
                await run.action("send", mail.send, attempts=2)
    assert (mail.calls, raised.value.retry_after > 80_000) == (2, True)
    action = await only_action(board)
    first, second = action.history
    assert (first.error, first.status_code, action.status_code) == ("slow down", 429, "4.2.2")
    assert second.started - first.ended >= timedelta(seconds=0.1)
    assert action.retry_at - second.ended == timedelta(days=1)


async def test_a_success_that_bounced_is_amended_and_never_resent(board, team):
    mail = Destination()
    async with board.run("job") as run:
        await run.action("send", mail.send, once_per="board")
    with pytest.raises(Forbidden):
        await team["a"].resolve_action("job", "send", succeeded=False)
    amended = await board.resolve_action("job", "send", succeeded=False, reason="bounced")
    assert (amended.state, amended.amended, amended.error) == ("failed", True, "bounced")
    for id, error in (("job", ActionFailed), ("other", AlreadyDone)):
        async with board.run(id) as run:
            with pytest.raises(error):
                await run.action("send", mail.send, once_per="board", attempts=3)
    assert mail.calls == 1


async def test_an_action_in_flight_cannot_be_resolved(board):
    async def send(key):
        with pytest.raises(WrongState, match="under way"):
            await board.resolve_action("job", "send", succeeded=False)
        await board.cancel("job")
        return "landed"

    async with board.run("job") as run:
        await run.action("send", send)
    assert (await only_action(board)).result == "landed"


async def test_once_per_board_outlasts_its_run_but_not_a_failure(board):
    mail = Destination(ActionFailed("no"))

    async def greet(id, to):
        async with board.run(id) as run:
            await run.action("intro", mail.send, to=to, once_per="board")
            await run.finish()

    with pytest.raises(ActionFailed):
        await greet("1", "ann@example.com")
    await greet("2", "ann@example.com")
    await board.delete_run("2")
    for id in "123":
        with pytest.raises(AlreadyDone):
            await greet(id, "Ann@Example.com ")
    await greet("4", "bob@example.com")
    assert len(set(mail.keys)) == len(mail.keys) == 2


async def test_a_reply_between_two_messages_stops_the_second(board, team):
    mail = Destination()
    async with board.run("job") as run:
        await run.action("intro", mail.send, to="ann@example.com")
        await team["a"].suppress("Ann <Ann@Example.com>", reason="replied")
        with pytest.raises(Suppressed, match="replied"):
            await run.action("follow-up", mail.send, to="ann@example.com")
        assert await run.action("intro", mail.send, to="ann@example.com") == "receipt-1"
        (entry,) = await listed(board.suppressions())
        assert (entry.address, entry.by, mail.calls) == ("ann@example.com", "a", 1)
        with pytest.raises(Forbidden):
            await team["a"].unsuppress("ann@example.com")
        await board.unsuppress("ann@example.com")
        await run.action("follow-up", mail.send, to="ann@example.com")


@pytest.mark.parametrize(
    ("suppressed", "to", "is_refused"),
    [
        ("example.com", "bob@mail.example.com", True),
        ("@example.com", "bob@example.com", True),
        ("example.com", "bob@notexample.com", False),
        ("bob@example.com", "bob+news@example.com", True),
        ("bob@example.com", "eve@example.com", False),
        ("+1 (555) 010-0199", "+15550100199", True),
        ("ann@home.example", "ann@work.example", True),
    ],
)
async def test_a_suppression_covers_spellings_domains_and_aliases(
    board, suppressed, to, is_refused
):
    await board.suppress(suppressed)
    async with board.run("job") as run:
        await run.records.add(["ann@work.example"], aliases=lambda _: ["Ann@Home.example"])
        try:
            await run.action("send", lambda key: 1, to=to)
        except Suppressed:
            assert is_refused
    assert len(await listed(board.actions())) == (not is_refused)


async def test_a_name_is_never_reused_for_what_may_be_another_effect(board):
    mail = Destination()
    async with board.run("job") as run:
        await run.action("a", mail.send)
        with pytest.raises(InvalidInput, match="its own name"):
            await run.action("a", mail.send)
        await run.action("b", mail.send, to="ann@example.com")
        with pytest.raises(InvalidInput, match="another recipient"):
            await run.action("b", mail.send, to="bob@example.com")
    assert mail.calls == 2


async def test_a_receipt_that_cannot_be_stored_still_counts_as_a_success(board):
    async with board.run("job") as run:
        with pytest.raises(InvalidInput, match="cannot be stored"):
            await run.action("send", lambda key: object())
    assert (await only_action(board)).state == "succeeded"


async def test_a_rate_spaces_attempts_across_runs(board):
    for id in "ab":
        async with board.run(id) as run:
            for name in "xy":
                await run.action(name, lambda key: 1, rate="1200/minute", rate_key="smtp")
            with pytest.raises(InvalidInput, match="rate"):
                await run.action("z", lambda key: 1, rate="often")
    starts = sorted(action.started for action in await listed(board.actions()))
    assert min(b - a for a, b in pairwise(starts)) >= timedelta(seconds=0.05)


async def test_an_intent_and_a_receipt_that_are_sent_twice_count_once(board):
    async with board.run("job") as run:
        begin = BeginAction(**run._lease.fields, name="send", attempt="t")
        end = EndAction(run="job", name="send", attempt="t", state="succeeded", result=1)
        assert [(await board._call(begin)).verdict for _ in range(2)] == ["go", "go"]
        assert await board._call(end) == await board._call(end)
    action = await only_action(board)
    assert (action.attempts, action.duplicated) == (1, False)


async def test_a_receipt_survives_the_server_and_redis_dying_in_the_action(start_daemon):
    daemon, mail = start_daemon(), Destination()

    async def send(key):
        daemon.kill_redis()
        await daemon.restart()
        return await mail.send(key)

    for _ in range(2):
        async with daemon.connect("b") as board, board.run("job", lease=600) as run:
            assert await run.action("send", send, timeout=600) == "receipt-1"
    assert mail.calls == 1
