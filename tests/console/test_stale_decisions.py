"""A decision on something that a colleague has changed meanwhile is refused."""

import pytest
from playwright.async_api import expect

from blackboard import ActionUnknown, Agent, VersionMismatch
from tests.waits import listed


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


async def test_a_colleagues_new_ruling_is_not_withdrawn(dana, board, team):
    topic = "checkout", "cause"
    await team["a"].observe(*topic, "disk")
    await board.make_ruling(*topic, "disk", reason="df shows 100%")
    await board.settle()
    await dana.open("topic", subject="checkout", attribute="cause")
    await dana.press("Withdraw ruling")
    newer = await board.make_ruling(*topic, "dns", reason="lookups time out")
    await is_refused(dana, "Withdraw", "another ruling")
    assert await board.get(*topic) == "dns"

    await team["b"].observe(*topic, "deploy")
    await board.withdraw_ruling(*topic, if_ruling=newer.seq)
    assert (await board.topic(*topic)).ruling is None
