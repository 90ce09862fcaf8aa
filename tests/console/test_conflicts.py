"""Reading a conflict, and settling it."""

from playwright.async_api import expect

from blackboard import Agent
from tests.console.sample_board import TOPIC, disagree
from tests.waits import eventually


async def test_a_conflict_appears_live_with_its_voices_and_echoes(dana, team):
    await dana.sees("This board is empty")
    first = await disagree(team)
    await team["c"].observe(*TOPIC, "dns", cites=[first.id], note="So I heard")
    await team["d"].observe(*TOPIC, "disk", refutes=True, note="Half empty")

    await expect(dana.finding("dns").locator(".echo")).to_contain_text("So I heard")
    await expect(dana.finding("dns")).to_contain_text("1 voice1 echo")
    await expect(dana.finding("disk").locator(".refutes")).to_contain_text("Half empty")
    await dana.sees('"dns" needs 1 more independent voice')
    await expect(dana.page).to_have_title(f"(1) Conflicts · {dana.board} · Blackboard")


async def test_a_ruling_needs_a_reason_wakes_an_agent_and_can_be_withdrawn(
    dana, board, team, agent_options
):
    fixer, woken = Agent("fixer", **agent_options), []
    fixer.on("finding.promoted")(lambda task: woken.append(task.event.value))
    await disagree(team)
    await dana.page.reload()
    async with fixer.running():
        await dana.press("Rule for this", dana.finding("disk"))
        await dana.dialog.get_by_label("Reason").fill("  ")
        await dana.press("Rule", dana.dialog)
        await expect(dana.dialog.get_by_role("alert")).to_contain_text("must not be empty")
        await dana.confirm("Rule", "df shows 100%")
        assert await eventually(lambda: woken) == ["disk"]

    ruling = (await board.topic(*TOPIC)).ruling
    assert (ruling.by, ruling.reason) == ("dana", "df shows 100%")
    await dana.sees("Ruled by dana")
    await expect(dana.main).not_to_contain_text("changed while you were reading")

    await dana.press("Withdraw ruling")
    await dana.confirm("Withdraw")
    topic = await board.topic(*TOPIC)
    assert (topic.ruling, topic.promoted) == (None, [])


async def test_the_user_is_warned_if_the_topic_changed_while_they_read(dana, board, team):
    await disagree(team)
    await dana.press("Rule for this", dana.finding("disk"))
    await dana.dialog.get_by_label("Reason").fill("It looks full")
    await team["c"].observe(*TOPIC, "disk", refutes=True)

    await expect(dana.dialog.get_by_role("alert")).to_contain_text("c ruled out disk")
    await expect(dana.dialog.get_by_role("button", name="Rule", exact=True)).to_be_disabled()
    await dana.press("I have read it", dana.dialog)
    await dana.confirm("Rule")
    assert (await board.topic(*TOPIC)).ruling.reason == "It looks full"


async def test_a_ruling_names_exactly_the_value_shown(dana, board, team):
    shown = {
        "18446744073709551617": 2**64 + 1,
        "1.8446744073709552e+19": float(2**64),
        '"__proto__": [': {"__proto__": [2**53 + 1, 1.0, 0.1 + 0.2, None, {}], "7": "a\0🙂"},
        '"18446744073709551616"': str(2**64),
    }
    for source, value in zip("abcd", shown.values(), strict=True):
        await team[source].observe(*TOPIC, value)
    await board.settle()
    await dana.open("conflicts", subject="checkout", attribute="root_cause")
    await dana.page.reload()
    for text, value in shown.items():
        await dana.press("Rule for this", dana.finding(text))
        await dana.confirm("Rule", "This one")
        topic = await board.topic(*TOPIC)
        assert len(topic.findings) == len(shown)
        ruled = topic.ruling.value
        assert (ruled, type(ruled)) == (value, type(value))
        await expect(dana.finding(text)).to_contain_text("ruled")
    await dana.sees("9007199254740993", "1.0,", "0.30000000000000004")


async def test_differences_are_marked_in_objects_and_long_texts(dana, team):
    await disagree(team, {"host": "db", "pool": {"size": 20}}, {"pool": {"size": 40}, "host": "db"})
    await expect(dana.main.locator("mark")).to_have_text(['"size": 20', '"size": 40'])

    lead = "The same long beginning. " * 100
    await disagree(team, lead + "It is down", lead + "It is not down", subject="long")
    await dana.open("conflicts", subject="long", attribute="root_cause")
    await expect(dana.main.locator("mark")).to_have_text(["not"])


async def test_a_merge_joins_two_wordings_and_an_unmerge_separates_them(dana, board, team):
    await disagree(team, "the disk is full", "disk full")
    await dana.press("Merge wordings")
    for wording in ("the disk is full", "disk full"):
        await dana.dialog.get_by_role("checkbox", name=wording).check()
    await dana.dialog.get_by_label("The wording to show").select_option(label="disk full")
    await dana.confirm("Merge")
    (finding,) = (await board.topic(*TOPIC)).findings
    assert (finding.value, finding.voices) == ("disk full", 2)

    await dana.press("Unmerge")
    await expect(dana.toasts).to_contain_text("separate again")
    assert [finding.voices for finding in (await board.topic(*TOPIC)).findings] == [1, 1]


async def test_asking_tells_who_was_asked_or_that_nobody_could_be(dana, team, agent_options):
    await disagree(team)
    await dana.press("Ask for another opinion")
    await dana.confirm("Ask")
    await dana.sees("Nobody could be asked")

    prober = Agent("prober", **agent_options)

    @prober.answers("root_cause")
    async def opinion(task):
        await task.board.observe(*TOPIC, "dns", note="Lookups time out")

    async with prober.running():
        await dana.press("Ask for another opinion")
        await dana.confirm("Ask")
        await expect(dana.finding("dns")).to_contain_text("Lookups time out")
        await dana.sees("Asked prober")


async def test_the_slider_shows_a_past_moment_whose_link_can_be_shared(dana, team):
    await disagree(team)
    await dana.main.get_by_role("link", name="History").click()
    await dana.main.get_by_role("slider").press("Home")
    await dana.sees("As it was")
    await dana.page.reload()
    await expect(dana.finding("dns")).to_be_visible()
    await expect(dana.finding("disk")).to_have_count(0)
    await expect(dana.main.get_by_role("button", name="Rule")).to_have_count(0)

    await dana.press("Back to now")
    await expect(dana.finding("disk").get_by_role("button", name="Rule out")).to_be_enabled()


async def test_a_missing_match_rule_is_named(dana, team):
    for subject in ("checkout", "search"):
        await disagree(team, "The disk is full.", "the disk is full!", subject)
    await dana.sees("blackboard policy set root_cause --match answer")
    await dana.page.get_by_role("link", name="Topics").first.click()
    await dana.sees("the values all differ but look alike")
