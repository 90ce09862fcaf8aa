"""Auditing an attribute, changing its policy, and judging its sources."""

import re

import pytest
from playwright.async_api import expect

from tests.console.sample_board import TEAMS, TOPIC, disagree, tickets
from tests.waits import eventually, listed


@pytest.fixture
async def truth(board, team):
    async def source(name):
        return team[{"large": "a", "medium": "b", "small": "c"}[name]]

    right = await tickets(source, 30)
    await board.settle()
    return right


async def test_audits_are_labelled_blind_at_one_key_each(operator, board, truth):
    await operator.open("quality")
    await operator.sees("No audit has a label yet", "No curve yet")
    await operator.press("Draw audits")
    await operator.dialog.get_by_label("Number of topics").fill("12")
    await operator.confirm("Draw")
    await operator.sees("12 left")
    shown, keys = operator.main.get_by_role("heading", level=2), operator.page.keyboard
    operator.calls.clear()

    first = await shown.inner_text()
    await keys.press(str((TEAMS.index(truth[first]) + 1) % 3 + 1))
    await operator.sees(f"You labelled {first}")
    await keys.press("u")
    await expect(shown).to_have_text(first)
    labelled = []
    for _ in range(12):
        labelled.append(subject := await shown.inner_text())
        await keys.press(str(TEAMS.index(truth[subject]) + 1))
        await operator.sees(f"You labelled {subject}")
    await operator.sees("Nothing is left to label")
    assert not operator.called("topic")

    async def is_done():
        return (await board.quality("team")).audits == 12

    await eventually(is_done)
    for subject in labelled:
        assert (await board.topic(subject, "team")).label.value == truth[subject]
    await operator.main.get_by_role("link", name="See the precision").click()
    await operator.sees("with 90% confidence", "Audits12")
    await expect(operator.main.get_by_role("img", name="Precision against")).to_be_visible()


async def test_open_answers_stay_hidden_until_asked_for_and_a_colleagues_label_stays(
    dana, board, team
):
    for subject in ("checkout", "search"):
        await disagree(team, f"dns of {subject}", f"disk of {subject}", subject)
    await board.audit("root_cause", 2)
    await dana.open("labelling", attribute="root_cause")
    shown, keys = dana.main.get_by_role("heading", level=2), dana.page.keyboard
    first = await shown.inner_text()
    await expect(dana.main).not_to_contain_text("dns of")
    await board.label(first, "root_cause", "a bad deploy")
    await dana.sees("1 left")
    await keys.type("s1")
    await expect(dana.toasts).to_contain_text(re.compile(f"{first}: .*label"))
    assert (await board.topic(first, "root_cause")).label.value == "a bad deploy"

    await expect(shown).not_to_have_text(first)
    second = await shown.inner_text()
    await keys.type("opower cut\n")
    await dana.sees("Nothing is left to label")

    async def label():
        return (await board.topic(second, "root_cause")).label

    assert (await eventually(label)).value == "power cut"


async def test_a_policy_is_previewed_before_it_is_applied(operator, board, truth):
    await board.set_policy("te*", choices=TEAMS)
    expected = await board.set_policy("team", choices=TEAMS, threshold=0.555, dry_run=True)
    assert expected.promoted
    await operator.open("quality")
    await operator.main.get_by_label("Percent").fill("55.5")
    await operator.press("Preview")
    await operator.sees(f"promote {len(expected.promoted)} and demote 0")
    await board.set_policy("other", many=True)
    await operator.press("Apply")
    await expect(operator.toasts).to_contain_text("A policy has changed")
    await operator.press("Dismiss", operator.toasts)

    await operator.page.reload()
    await operator.main.get_by_label("Percent").fill("55.5")
    await operator.press("Preview")
    await operator.press("Apply")
    await expect(operator.toasts).to_contain_text("The policy for team is set")
    policy = (await board.topic("ticket-1", "team")).policy
    assert (policy.attribute, policy.threshold, list(policy.choices)) == ("team", 0.555, TEAMS)


async def test_a_source_shows_its_record_and_is_muted_and_reset(operator, board, team, truth):
    (wrong, *_) = await listed(board.answers_of("c", wrong=True))
    await board.label(wrong.subject, "team", wrong.board_value)
    await operator.open("sources")
    await operator.main.get_by_role("link", name="c", exact=True).click()
    await operator.sees("By labels and rulings0 right of 1", wrong.subject, "a label or ruling")
    await expect(
        operator.main.get_by_role("img", name=re.compile("of 5 right")).first
    ).to_be_visible()

    await operator.press("Mute")
    await operator.confirm("Mute")
    assert [source.name async for source in board.sources() if source.muted] == ["c"]
    await operator.press("Unmute")
    await operator.confirm("Unmute")
    await operator.press("Reset")
    await operator.confirm("Reset")
    await operator.sees("An operator reset its record")


async def test_an_estimate_is_not_called_right_or_wrong(dana, board, team):
    await disagree(team)
    await dana.open("sources")
    await dana.sees("Estimated reliability", "no labels")
    await expect(dana.main).not_to_contain_text("right of")
    await board.label(*TOPIC, "dns")
    await dana.page.reload()
    await expect(dana.main.locator("tbody tr")).to_contain_text(["1 right of 1", "0 right of 1"])
