"""What a topic shows of models' answers, and the decisions that go beyond picking a value."""

from playwright.async_api import expect

from tests.console.sample_board import TOPIC, disagree

NAME = {"subject": "checkout", "attribute": "root_cause"}


async def test_a_wrong_match_is_parted_and_two_topics_are_joined(operator, board, team):
    question = "Who is on call?"
    await team["a"].observe("checkout", "owner", "Maya Okafor", question=question)
    await team["b"].observe("checkout", "owner", "Maya Okafor is on call.")
    await team["c"].abstain("checkout", "owner", note="I have no rota")
    await team["d"].observe("checkouts", "owner", "Tom")
    await team["e"].observe("till", "owner", "Ann")
    await board.settle()
    await operator.open("conflicts", subject="checkout", attribute="owner")
    await operator.sees(question, 'Joined by the rule "answer": they give the same answer')
    await expect(operator.main.get_by_label("Abstentions")).to_contain_text("I have no rota")

    await operator.press("Part Maya Okafor is on call.")
    await operator.sees("dana parted Maya Okafor is on call.")
    assert [each.voices for each in (await board.topic("checkout", "owner")).findings] == [1, 1]

    await operator.press("Join them")
    await expect(operator.finding("Tom")).to_be_visible()
    await operator.press("Join a topic")
    await operator.dialog.get_by_label("subject").fill("till")
    await operator.confirm("Join")
    await expect(operator.finding("Ann")).to_be_visible()

    await operator.open("board")
    await operator.press("Remove", operator.main.get_by_role("row").filter(has_text="till"))
    await operator.confirm("Remove")
    assert [alias.subject async for alias in board.aliases()] == ["checkouts"]


async def test_sets_are_shown_by_item_and_objects_by_field(operator, board, team):
    for source, regions in {"a": "eu us", "b": "eu us apac", "c": "eu"}.items():
        await team[source].observe_set("checkout", "regions", regions.split())
    for source, size in {"a": 20, "b": 40}.items():
        await team[source].observe("db", "config", {"host": "db1", "pool": {"size": size}})
        await team[source].observe_fields("doc", "invoice", {"total": size, "due": "March"})
    await board.settle()
    row = operator.main.locator("tbody tr").filter

    await operator.open("topic", subject="checkout", attribute="regions")
    await expect(row(has_text="apac")).to_contain_text("bleft out of 2 lists")
    await operator.press("Rule out", row(has_text="us"))
    await operator.confirm("Rule out", "Only the EU was hit")
    await expect(row(has_text="us")).to_contain_text("ruled out")
    assert await board.get("checkout", "regions") == ["eu"]

    await operator.open("topic", subject="db", attribute="config")
    await expect(row()).to_have_text(["pool.sizediffers2040", "hostdb1db1"])
    await operator.open("topic", subject="doc", attribute="invoice.total")
    await expect(row(has_text="invoice.due")).to_contain_text("March")


async def test_what_rests_on_a_finding_is_shown_before_a_ruling_against_it(operator, board, team):
    for source in "ab":
        await team[source].observe(*TOPIC, "dns", confidence=0.9)
    await board.settle()
    (cause,) = (await board.topic(*TOPIC)).promoted
    await team["c"].observe("checkout", "fix", "Restart the resolver", given=[cause.id])
    await operator.open("topic", **NAME)
    await operator.press("Make a ruling")
    await operator.dialog.get_by_label("Another value").check()
    await operator.dialog.get_by_label("The value", exact=True).fill("7")
    await expect(operator.dialog).to_contain_text("1 finding rests on dns")
    await expect(operator.dialog).to_contain_text("Restart the resolver")
    await operator.confirm("Rule", "Nobody saw it")
    assert await board.get(*TOPIC) == "7"

    await operator.open("topic", subject="checkout", attribute="fix")
    await operator.sees("Rests oncheckout · root_causednsrejected", "do not count")


async def test_all_rulings_are_named_and_the_history_keeps_their_withdrawal(dana, board, team):
    await board.set_policy("root_cause", many=True)
    await disagree(team)
    await team["c"].observe(*TOPIC, "name lookups")
    await board.make_ruling(*TOPIC, "dns", reason="Lookups time out")
    await board.rule_out(*TOPIC, "disk", reason="Half empty")
    await board.merge(*TOPIC, ["dns"], into="name lookups")
    await dana.open("topic", **NAME)
    await dana.sees("for name lookups, then worded dns")
    await expect(dana.finding("name lookups")).to_contain_text("ruled")
    await dana.press("Withdraw rulings")
    for text in ("Withdraw all 2 rulings", "Lookups time out", "against disk"):
        await expect(dana.dialog).to_contain_text(text)
    await dana.confirm("Withdraw", "Both were guesses")

    decisions = dana.main.get_by_label("Decisions").get_by_role("listitem")
    await expect(decisions).to_contain_text(
        ["dana withdrew", "operator merged", "ruled out disk", "ruled for dns"]
    )
    await expect(decisions.first).to_contain_text("Both were guesses")


async def test_values_that_differ_only_late_look_different(dana, team):
    start = "https://storage.example/" + "0123456789abcdef" * 60
    await disagree(team, start + "/first", start + "/second")
    await expect(dana.main.locator("mark")).to_have_text(["first", "second"])
    await expect(dana.main.locator(".conflict bdi")).to_contain_text(["first", "second"])
    await dana.open("topics")
    await expect(dana.main.locator("td bdi")).to_contain_text(["first", "second"])
