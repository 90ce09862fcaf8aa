"""A decision on something that a colleague has changed meanwhile is refused."""

import pytest
from playwright.async_api import expect

from blackboard import ActionUnknown, Agent, VersionMismatch
from tests.console.browser import SlowNetwork
from tests.console.sample_board import TOPIC, disagree
from tests.waits import eventually, listed


async def is_refused(user, verb, message):
    await user.press(verb, user.dialog)
    await expect(user.dialog.get_by_role("alert")).to_contain_text(message)


async def test_an_action_that_was_tried_again_is_not_resolved(dana, board, team):
    sent = []

    async def charge(key):
        sent.append(key)
        raise ConnectionResetError("no reply")

    async def bill():
        async with team["a"].run("billing") as run:
            with pytest.raises(ActionUnknown):
                await run.action("charge", charge)

    await bill()
    await dana.open("inbox")
    await dana.press("Resolve")
    await dana.dialog.get_by_label("It did not happen").check()
    await board.resolve_action("billing", "charge", succeeded=False)
    await bill()
    await is_refused(dana, "Resolve", "has changed since you read it")
    await bill()
    assert len(sent) == 2


async def test_a_task_that_was_retried_is_not_discarded_or_retried(dana, board, agent_options):
    mailer = Agent("mailer", attempts=1, **agent_options)
    mailer.on("observation.added")(lambda task: 1 / 0)
    async with mailer.running():
        await board.observe("checkout", "state", "down")
        await board.settle()
    (dead,) = await listed(board.tasks("dead"))
    await dana.open("inbox")
    await dana.press("Discard")
    await board.retry_task(dead.id, if_updated=dead.updated)
    await is_refused(dana, "Discard", "Its state is now ready")
    async with mailer.running():
        await board.settle()
    with pytest.raises(VersionMismatch):
        await board.retry_task(dead.id, if_updated=dead.updated)
    assert (await board.task(dead.id)).state == "dead"


async def test_a_memory_that_was_rewritten_is_not_forgotten(dana, board, team):
    await team["a"].remember("Restart the resolver", key="runbook")
    await dana.open("memory")
    await dana.press("Forget")
    await team["a"].remember("Restart one zone at a time", key="runbook")
    await is_refused(dana, "Forget", "has been rewritten")
    assert len(await listed(board.memories())) == 1


async def test_a_colleagues_new_ruling_is_not_withdrawn(new_user, board, team):
    dana = await new_user()
    network = await SlowNetwork("withdraw_ruling").install(dana)
    await team["a"].observe(*TOPIC, "disk")
    await board.make_ruling(*TOPIC, "disk", reason="df shows 100%")
    await dana.sign_in(board)
    await dana.open("topic", subject="checkout", attribute="root_cause")
    await dana.press("Withdraw ruling")
    await dana.press("Withdraw", dana.dialog)
    await network.has_held.wait()
    newer = await board.make_ruling(*TOPIC, "dns", reason="lookups time out")
    network.release()
    await expect(dana.dialog).to_contain_text("Nothing was done")
    await expect(dana.dialog).to_contain_text("operator ruled for dns")
    assert await board.get(*TOPIC) == "dns"

    await team["b"].observe(*TOPIC, "deploy")
    await board.withdraw_ruling(*TOPIC, if_ruling=newer.seq)
    assert (await board.topic(*TOPIC)).ruling is None


@pytest.mark.parametrize("changes", [True, False])
async def test_a_slow_decision_tells_its_outcome_after_its_dialog_is_closed(
    new_user, board, team, changes
):
    dana = await new_user()
    network = await SlowNetwork("make_ruling").install(dana)
    await disagree(team)
    await dana.sign_in(board)
    await dana.press("Rule for this", dana.finding("disk"))
    await dana.dialog.get_by_label("Reason").fill("It looks full")
    await dana.press("Rule", dana.dialog)
    await expect(dana.dialog).to_contain_text("Sending")
    await dana.press("Go back", dana.dialog)
    await expect(dana.toasts).to_contain_text("Still sending")
    if changes:
        await team["c"].observe(*TOPIC, "disk", refutes=True)
    network.release()

    await expect(dana.toasts).to_contain_text("Nothing was done" if changes else "Ruled for disk")
    await expect(dana.toasts).not_to_contain_text("Still sending")
    assert ((await board.topic(*TOPIC)).ruling is None) == changes


async def test_a_change_is_named_and_stays_in_view_until_it_is_acknowledged(new_user, board, team):
    dana = await new_user({"width": 1366, "height": 650})
    first = await disagree(team)
    await team["c"].observe(*TOPIC, "deploy")
    await dana.sign_in(board)
    await dana.open("topic", subject="checkout", attribute="root_cause")
    await dana.press("Merge wordings")
    for wording in ("disk", "deploy"):
        await dana.dialog.get_by_role("checkbox", name=wording).check()
    await team["a"].retract(first.id)
    alert = dana.dialog.get_by_role("alert")
    await expect(alert).to_contain_text("a no longer backs dns")
    await dana.has_in_view(alert)
    await expect(dana.dialog.get_by_role("button", name="Merge", exact=True)).to_be_disabled()
    await dana.press("Go back", dana.dialog)

    await dana.main.get_by_role("slider").press("Home")
    await dana.sees("As it was")
    await team["d"].observe(*TOPIC, "disk")
    await dana.press("Back to now")
    notice = dana.main.locator(".updates .notice")
    await expect(notice).to_contain_text("d observed diska no longer backs dns")
    await dana.main.evaluate("main => main.scrollTo(0, 0)")
    await dana.has_in_view(notice)
    await dana.press("I have read it")
    await expect(notice).to_have_count(0)


async def test_a_repeat_is_no_change_during_a_ruling_or_after_it(dana, board, team):
    async def repeat():
        reads = len(dana.called("topic"))
        await team["a"].observe(*TOPIC, "dns", confidence=0.8)
        await eventually(lambda: len(dana.called("topic")) > reads + 2)

    await disagree(team)
    await dana.open("conflicts", subject="checkout", attribute="root_cause")
    await dana.page.reload()
    await dana.press("Rule for this", dana.finding("disk"))
    await repeat()
    await dana.confirm("Rule", "df shows 100%")
    await team["a"].observe(*TOPIC, "dns", confidence=0.8)
    await board.settle()
    assert not (await board.topic(*TOPIC)).contested
    await dana.page.reload()
    await dana.sees("Ruled by dana", "No open conflicts")
