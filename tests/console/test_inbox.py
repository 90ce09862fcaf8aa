"""Acting on approvals, unknown actions, stopped tasks, runs and memories."""

import anyio
import pytest
from playwright.async_api import expect

from blackboard import ActionUnknown, Agent
from tests.console.browser import DESKTOP, PHONE
from tests.waits import eventually, listed


@pytest.mark.parametrize("verb", ["Approve", "Deny"])
async def test_deciding_an_approval_resumes_its_run(new_user, board, team, agent_options, verb):
    dana = await new_user(DESKTOP if verb == "Approve" else PHONE)
    await dana.sign_in(board)
    fixer, decisions = Agent("fixer", **agent_options), []

    @fixer.on("observation.added")
    async def fix(task):
        decisions.append(await task.run.approval("restart?", {"service": "checkout"}))

    async with fixer.running():
        await dana.open("inbox")
        await team["a"].observe("checkout", "state", "down")
        await dana.sees("1 waiting", "restart?", "checkout")
        await dana.press(verb)
        await dana.dialog.get_by_label("A value for the run").fill("18446744073709551617")
        await dana.confirm(verb, "Traffic is low")
        (decision,) = await eventually(lambda: decisions)
    assert (decision.approved, decision.by) == (verb == "Approve", "dana")
    assert (decision.reason, decision.value) == ("Traffic is low", 2**64 + 1)
    await dana.move_pointer_away()
    await dana.sees("Nothing waits for you")


async def test_an_approval_of_a_private_run_is_counted_until_it_is_granted(
    dana, board, agent_options
):
    fixer = Agent("fixer", **agent_options)

    @fixer.on("observation.added", run="fix")
    async def fix(task):
        await task.run.approval("restart?", task.event.value)

    async with fixer.running():
        await board.observe("checkout", "state", "a private value", namespace="private/fixer")
        await board.settle()
    await dana.open("inbox")
    await dana.sees("1 waiting in private runs")
    await board.grant_run("fix", "dana")
    await dana.page.reload()
    await dana.sees("a private value")


async def test_a_resolved_action_is_not_sent_again_and_can_be_corrected(operator, team):
    dana, sent = operator, []

    async def charge(key) -> str:
        sent.append(key)
        raise ConnectionResetError("no reply")

    with pytest.raises(ActionUnknown):
        async with team["a"].run("billing") as run:
            await run.action("charge", charge)
    await dana.open("inbox")
    await dana.sees("no reply", sent[0])
    await dana.press("Resolve")
    await expect(dana.dialog).to_contain_text("RunbillingIts result must bestr")
    await dana.dialog.get_by_label("It happened").check()
    await dana.dialog.get_by_label("The result").fill("ch_1")
    await dana.press("Resolve", dana.dialog)
    await expect(dana.dialog.get_by_role("alert")).to_contain_text("not JSON")
    await dana.has_in_view(dana.dialog.get_by_role("alert"))
    await dana.dialog.get_by_label("The result").fill('"ch_1"')
    await dana.confirm("Resolve")
    await expect(dana.toasts).to_contain_text("The run has failed. No program holds")

    await dana.open("run", id="billing")
    await dana.sees("dana has since recorded as succeeded")
    await dana.press("Correct")
    await dana.dialog.get_by_label("It happened").check()
    await dana.dialog.get_by_label("The result").fill('"ch_2"')
    await dana.confirm("Correct")
    async with team["a"].run("billing") as run:
        assert await run.action("charge", charge) == "ch_2"
    assert len(sent) == 1


async def test_a_parked_chain_is_drawn_released_and_discarded(dana, board, team, agent_options):
    ping, pong, rounds = Agent("ping", **agent_options), Agent("pong", **agent_options), []

    @ping.on("observation.added", attribute="serve")
    async def hit(task):
        rounds.append(task.id)
        await task.board.observe("ball", "return", task.event.seq)

    @pong.on("observation.added", attribute="return")
    async def hit_back(task):
        await task.board.observe("ball", "serve", task.event.seq)

    async with ping.running(), pong.running():
        await team["a"].observe("ball", "serve", 0)
        await dana.open("agents")
        cycle = dana.main.get_by_role("img", name="Cycle: ping wakes pong wakes ping")
        await expect(cycle).to_contain_text("woken 4 times")
        assert len(rounds) == 3
        await dana.press("Release")
        await eventually(lambda: len(rounds) > 3)
        await board.settle()

        (parked,) = await listed(board.tasks(state="parked"))
        await dana.open("task", id=parked.id)
        await dana.sees("Status")
        await dana.press("Discard")
        await dana.confirm("Discard")
        assert await listed(board.tasks(state="parked")) == []


async def test_a_dead_task_shows_its_error_and_can_be_retried(dana, team, agent_options):
    mailer, tries = Agent("mailer", attempts=1, **agent_options), []

    @mailer.on("observation.added")
    async def mail(task):
        tries.append(task.id)
        if len(tries) == 1:
            raise ConnectionError("the relay is down")

    async with mailer.running():
        await team["a"].observe("checkout", "state", "down")
        await dana.open("inbox")
        await dana.sees("ConnectionError: the relay is down")
        await dana.press("Retry")
        await eventually(lambda: len(tries) == 2)


async def test_a_run_is_paused_resumed_and_cancelled(dana, board, team):
    async with team["a"].run("leads/1") as run:
        await run.checkpoint(stage="send")
    await dana.open("runs")
    await dana.main.get_by_role("link", name="leads/1").click()
    await dana.press("Pause")
    await dana.sees("Resume")
    assert [run.state for run in await listed(board.runs())] == ["paused"]
    await dana.open("inbox")
    await dana.sees("Stopped runs1", "leads/1")
    await dana.press("Resume")
    await expect(dana.toasts).to_contain_text("Resumed. No program holds the run")
    await dana.open("run", id="leads/1")
    await dana.sees("Pause")
    await dana.press("Cancel")
    await dana.confirm("Cancel the run", "Wrong list")
    (run,) = await listed(board.runs())
    assert run.state == "cancelled"
    await dana.sees("Wrong list")


async def test_a_memory_is_found_and_forgotten(dana, board, team):
    await team["a"].remember("Restart the resolver first")
    await team["a"].remember("Invoices go out on Mondays")
    await dana.open("memory")
    await dana.sees("Invoices")
    await dana.main.get_by_role("searchbox").fill("resolver")
    await expect(dana.main.get_by_role("article")).to_have_count(1)
    await dana.press("Forget")
    await dana.confirm("Forget")
    kept = await listed(board.memories())
    assert [memory.text for memory in kept] == ["Invoices go out on Mondays"]


async def test_messages_tell_what_becomes_of_an_approvals_run(dana, board, team, agent_options):
    mailer = Agent("mailer", **agent_options)
    drafts = {f"draft {number}": "Dear customer,\n" * 5 for number in range(28)}

    @mailer.on("observation.added", run=lambda event: event.subject)
    async def mail(task):
        await task.run.approval("send?", drafts)

    async with mailer.running():
        for subject in ("paused", "discarded"):
            await team["a"].observe(subject, "state", "due")
            await board.settle()
    await board.pause("paused")
    await dana.page.set_viewport_size(PHONE)
    await dana.open("inbox", kind="approvals")
    card = dana.main.get_by_role("article").filter(has_text="in paused")
    await expect(card.get_by_role("button", name="Unfold")).to_be_visible()
    await dana.has_in_view(card.get_by_role("button", name="Approve"))
    await dana.press("Approve", card)
    await dana.dialog.get_by_label("A value for the run").fill('{"skip": [3]}')
    await dana.confirm("Approve")
    await expect(dana.toasts).to_contain_text("Approved. The run is paused")
    await dana.open("run", id="paused")
    await dana.sees("The value for the run", '"skip"')

    (run,) = await listed(board.runs(id="discarded"))
    await dana.open("task", id=run.task)
    await dana.press("Discard")
    await dana.confirm("Discard")
    await dana.open("run", id="discarded")
    await dana.sees("send?withdrawn")


async def test_a_double_tap_acts_once(new_user, board, team, agent_options):
    mailer = Agent("mailer", attempts=1, **agent_options)
    mailer.on("observation.added")(lambda task: 1 / 0)
    async with mailer.running():
        for subject in "ab":
            await team["a"].observe(subject, "state", "down")
        await board.settle()
    dana = await new_user(PHONE, has_touch=True)
    await dana.sign_in(board)
    await dana.open("inbox", kind="dead")
    buttons = dana.main.get_by_role("button", name="Retry")
    await expect(buttons).to_have_count(2)
    # The page's timers stand still, so the second tap is a quick one on any machine.
    await dana.page.evaluate("window.setTimeout = () => 0")
    await buttons.first.tap()
    await expect(dana.toasts).to_contain_text("Retrying")
    await buttons.last.tap(force=True)
    await dana.page.keyboard.press("?")
    await expect(dana.dialog).to_be_visible()
    assert len(dana.called("retry_task")) == 1


async def test_approvals_come_oldest_first_and_an_emptied_page_turns_back(dana, board, team):
    names = [f"run-{number * 8 % 21}" for number in range(21)]
    async with anyio.create_task_group() as waiting:

        async def ask(name):
            async with team["a"].run(name) as run:
                await run.approval("go?")

        for name in names:
            waiting.start_soon(ask, name)
            await eventually(lambda name=name: is_pending(board, name))
        await dana.open("inbox", kind="approvals")
        runs = dana.main.locator("article .row-link")
        await expect(runs).to_have_text(names[:20])
        await dana.press("Next page")
        await expect(runs).to_have_text(names[20:])
        await dana.press("Approve")
        await dana.confirm("Approve")
        await dana.move_pointer_away()
        await expect(runs).to_have_text(names[:20])
        waiting.cancel_scope.cancel()


async def is_pending(board, run):
    return run in [approval.run async for approval in board.approvals()]
