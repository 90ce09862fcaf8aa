"""Moving through lists, by pointer and by keyboard, without losing one's place."""

import re

from playwright.async_api import expect

from tests.console.sample_board import TOPIC, disagree


async def hosts(team, count, attribute="state", values="ab"):
    names = [f"host-{number}" for number in range(count)]
    for source, value in zip("ab", values, strict=True):
        rows = [{"subject": name, "attribute": attribute, "value": value} for name in names]
        await team[source].observe_many(rows)
    return names


async def test_rows_do_not_move_under_the_pointer(dana, board, team):
    subjects = dana.main.locator(".conflict strong")
    for subject in ("first", "second"):
        await disagree(team, subject=subject)
        await board.settle()
    await expect(subjects).to_have_text(["second", "first"])
    await subjects.last.hover()

    await board.make_ruling("second", "root_cause", "dns", reason="Seen")
    await disagree(team, subject="third")
    await expect(dana.main.locator(".conflict.removed")).to_contain_text("second")
    await expect(subjects).to_have_text(["second", "first", "third"])
    await dana.move_pointer_away()
    await expect(subjects).to_have_text(["third", "first"])


async def test_paging_and_search_reach_every_conflict(dana, team):
    names = await hosts(team, 45)
    await dana.sees("45 open")
    subjects, met = dana.main.locator(".conflict strong"), []
    for size in (20, 20, 5):
        if met:
            await dana.press("Next page")
            await expect(subjects.first).not_to_have_text(met[-20])
        await expect(subjects).to_have_count(size)
        met += await subjects.all_inner_texts()
    assert sorted(met) == sorted(names)

    await dana.main.get_by_label("Search subjects").fill("t-37")
    await expect(subjects).to_have_text(["host-37"])


async def test_a_ruling_can_be_made_by_keyboard_alone(dana, board, team):
    for subject in ("first", "second"):
        await disagree(team, subject=subject)
        await board.settle()
    await dana.page.reload()
    keys, opened = dana.page.keyboard, dana.main.get_by_role("heading", level=2)
    await expect(opened).to_have_text("second")
    await keys.press("j")
    await expect(opened).to_have_text("first")
    await keys.press("r")
    await expect(dana.dialog.get_by_role("radio").first).to_be_focused()
    for key in ("ArrowDown", "Tab", "o", "k", "Control+Enter"):
        await keys.press(key)
    await expect(dana.dialog).to_have_count(0)
    assert await board.get("first", "root_cause") == "disk"

    await keys.type("gs")
    await expect(dana.main.get_by_role("heading", level=1)).to_have_text("Sources")


async def test_after_a_ruling_j_opens_the_next_conflict_even_on_the_next_page(dana, board, team):
    await hosts(team, 22)
    await dana.sees("22 open")
    order = [topic.subject async for topic in board.conflicts()]
    keys, opened = dana.page.keyboard, dana.main.get_by_role("heading", level=2)
    await dana.page.reload()
    await dana.main.get_by_role("link", name=f"{order[18]} ").click()
    await dana.move_pointer_away()
    await expect(opened).to_have_text(order[18])
    await keys.press("r")
    await dana.dialog.get_by_role("radio").first.check()
    await dana.confirm("Rule", "Seen")
    await dana.move_pointer_away()
    await dana.sees("21 open", "left the list")
    for key, at in [("j", 19), ("j", 20), ("j", 21), ("k", 20)]:
        await keys.press(key)
        await expect(opened).to_have_text(order[at])


async def test_topics_mark_and_sort_disputes_and_back_returns_to_the_same_place(dana, board, team):
    await hosts(team, 60, "agreed", "aa")
    await hosts(team, 2, "disputed")
    await team["a"].observe("lonely", "state", "down")
    await team["b"].observe("lonely", "state", "down", refutes=True)
    await board.rule_out("lonely", "state", "down", reason="It is up")
    await board.settle()
    await dana.open("topics")
    rows = dana.main.locator("tbody tr")
    await dana.press("Status")
    await expect(rows.locator(".state")).to_have_text(
        ["contested"] * 2 + [re.compile("promoted|rejected")] * 23
    )

    await dana.press("Next page")
    await expect(dana.main).not_to_contain_text("disputed")
    last = rows.last.get_by_role("link")
    subject = await last.inner_text()
    await last.click()
    await dana.sees("Confidence over time")
    await dana.page.go_back()
    await dana.sees("Page 2")
    await expect(last).to_have_text(subject)
    await dana.has_in_view(last)

    await dana.main.get_by_label("Search subjects").fill("lonely")
    await expect(rows.locator(".state")).to_have_text(["rejected"])


async def test_a_dialog_and_a_key_belong_to_what_is_on_screen(dana, team):
    await disagree(team)
    await dana.open("conflicts", subject="checkout", attribute="root_cause")
    await dana.press("Make a ruling")
    await dana.dialog.get_by_label("Reason").fill("Half a thought")
    await dana.page.keyboard.press("Escape")
    await expect(dana.dialog).to_have_count(0)
    await dana.press("Make a ruling")
    await expect(dana.dialog.get_by_label("Reason")).to_have_value("Half a thought")
    await dana.page.go_back()
    await expect(dana.dialog).to_have_count(0)

    await dana.page.go_forward()
    await dana.main.get_by_label("Search subjects").fill("no such subject")
    await dana.sees("Nothing matches")
    await dana.main.get_by_role("heading", level=1).click()
    await dana.page.keyboard.type("r?")
    await expect(dana.dialog).to_contain_text("Keyboard shortcuts")


async def test_a_moment_in_the_address_is_shown_or_explained(dana, board, team):
    first = await team["a"].observe(*TOPIC, "dns")
    await board.settle()
    between = await team["a"].observe("other", "state", "up")
    await team["b"].observe(*TOPIC, "disk")
    await board.settle()
    for at, notice, findings in [
        (99999, "is after the last event", 2),
        (between.time.isoformat(), "As it was on", 1),
        ("yesterday", "is neither an event's number nor a time", 2),
        (first.seq, "As it was at event", 1),
    ]:
        await dana.open("topic", subject="checkout", attribute="root_cause", at=at)
        await dana.sees(notice)
        await expect(dana.main.get_by_role("article")).to_have_count(findings)
