"""What agents spend, why they do not wake, and what holds them back."""

from contextlib import AsyncExitStack

from playwright.async_api import expect

from blackboard import Agent
from tests.console.browser import PHONE
from tests.waits import eventually, listed
from tests.webhook_receiver import receiving


async def test_spend_is_shown_against_the_limit_with_why_an_agent_did_not_wake(
    operator, board, team, agent_options
):
    writer = Agent("writer", max_spend=1, **agent_options)

    @writer.on("observation.added", attribute="brief")
    async def write(task):
        await task.spend(usd=1.25)

    async with writer.running():
        await team["a"].observe("launch", "brief", "short")
        await board.settle()
        missed = await team["a"].observe("launch", "briefing", "long")
        await operator.open("inbox")
        await operator.sees("Held work1", "The spend breaker")
        await operator.main.get_by_role("link", name="writer").click()
        await operator.sees("at its limit", "$1.25 of $1.00", "which is done")
        await operator.main.get_by_label("Event").select_option(str(missed.seq))
        (trigger,) = (await board.explain("writer", missed.seq)).triggers
        assert trigger.reasons[0].code == "filter"
        await operator.sees(trigger.reasons[0].text)


async def test_a_loop_of_five_agents_fits_a_phone(new_user, board, team, agent_options):
    names = ["researcher", "planner", "reviewer", "fact-checker", "editor"]

    def pass_to(attribute):
        async def handle(task):
            await task.board.observe("draft", attribute, task.event.seq)

        return handle

    async with AsyncExitStack() as stack:
        for name, following in zip(names, [*names[1:], names[0]], strict=True):
            agent = Agent(name, **agent_options)
            agent.on("observation.added", attribute=name, max_rounds=1)(pass_to(following))
            await stack.enter_async_context(agent.running())
        await team["a"].observe("draft", names[0], 0)
        (parked,) = await eventually(lambda: listed(board.tasks(state="parked")))
    dana = await new_user(PHONE)
    await dana.sign_in(board)
    await dana.open("task", id=parked.id)
    chain = dana.main.locator(".chain")
    await expect(chain.locator("strong")).to_have_text(names)
    assert await chain.evaluate("chain => chain.scrollWidth - chain.clientWidth") == 0


async def test_a_disabled_webhook_and_what_a_restore_holds_are_in_the_inbox(
    dana, board, team, tmp_path
):
    async with team["a"].run("billing") as run:
        await run.checkpoint(stage="charge")
    await board.export(tmp_path / "board.sqlite")
    await board.restore(tmp_path / "board.sqlite", replace=True)
    with receiving() as receiver:
        receiver.status = 410
        await board.add_webhook(receiver.url, "observation.added")
        await team["a"].observe("checkout", "state", "down")
        await dana.open("inbox")
        await dana.sees("is disabled", "A restore holds unfinished work")
    await dana.press("Review")
    await expect(dana.dialog).to_contain_text("run billing of a")
    await dana.confirm("Release")
    await expect(dana.toasts).to_contain_text("Released 1 run")
    assert await listed(board.held_work()) == []
    await dana.open("board")
    await dana.sees(receiver.url, "disabled")
