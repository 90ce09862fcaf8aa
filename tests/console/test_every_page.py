"""What holds on every page: agents' text stays text, and anyone can read it at any width."""

from contextlib import suppress

import pytest
from axe_playwright_python.async_playwright import Axe
from playwright.async_api import expect

from blackboard import ActionUnknown, Agent
from tests.console.browser import DESKTOP, PHONE
from tests.console.sample_board import FIELD, INCIDENT, LISTED, RUN, WORDED, sample_board
from tests.waits import eventually, listed

# Each page, and texts that show it has fully loaded.
PAGES = [
    ("conflicts", INCIDENT, ["Ruled out by", "search/inc-40"]),
    ("conflicts", WORDED, ["2 wordings", "The rota is not"]),
    ("conflicts", FIELD, ["invoice.due"]),
    ("topic", LISTED, ["Confidence over time", "left out of 2 lists"]),
    ("inbox", {}, ["Credit the shops?", "shop7", "parked here", "answered 503"]),
    ("topics", {}, ["Page 1"]),
    ("quality", {}, ["with 90% confidence", "The figures"]),
    ("labelling", {"attribute": "team"}, ["2 left"]),
    ("sources", {}, ["dns-probe", "right of"]),
    ("source", {"name": "small"}, ["right of", "a label or ruling"]),
    ("board", {}, ["$1.86"]),
    ("agents", {"agent": "critic"}, ["Open breakers", "parked here", "Woken by", "Open task-"]),
    ("task", {"id": "task-1"}, ["The event that woke it"]),
    ("runs", {}, [RUN]),
    ("run", {"id": RUN}, ["Report", "550 no such mailbox", "Version 2", "Credit the shops?"]),
    ("memory", {"q": "what does checkout depend on"}, ["CoreDNS"]),
]
OVERFLOW = """Math.max(...[...document.querySelectorAll("html, main, dialog, .split-detail")]
    .map(each => each.scrollWidth - each.clientWidth))"""
# Every rule once; then those that a theme or a width can break.
VIEWS = [
    ("light", DESKTOP, {}),
    ("dark", DESKTOP, {"runOnly": ["color-contrast", "link-in-text-block"]}),
    ("light", PHONE, {"runOnly": ["button-name", "link-name", "scrollable-region-focusable"]}),
]


async def axe_violations(user, where):
    page, violations = user.page, []
    await expect(page.get_by_role("progressbar")).to_have_count(0)
    assert "NaN" not in await page.inner_text("body"), where
    if not await page.evaluate("'axe' in window"):
        await page.evaluate(Axe().axe_script)
    for scheme, screen, options in reversed(VIEWS):
        await page.set_viewport_size(screen)
        await page.emulate_media(color_scheme=scheme)
        await expect(page.locator("html")).to_have_attribute("data-theme", scheme)
        found = await page.evaluate(
            "async options => (await axe.run(options)).violations",
            {"resultTypes": ["violations"], **options},
        )
        violations += [(where, scheme, f["id"], node["html"]) for f in found for node in f["nodes"]]
        assert await page.evaluate(OVERFLOW) == 0, f"{where} is wider than {screen}"
    return violations


@pytest.mark.timeout(600)
async def test_axe_finds_no_violation_in_either_theme_or_on_a_phone(
    new_user, server, board, agent_options
):
    dana = await new_user()
    await dana.page.goto(server.url)
    await dana.sees("Sign in")
    violations = await axe_violations(dana, "signing in")
    await dana.sign_in(board)
    await dana.sees("This board is empty")
    violations += await axe_violations(dana, "no conflicts")
    async with sample_board(board, agent_options):
        for page, params, texts in PAGES:
            await dana.open(page, **params)
            await dana.sees(*texts)
            violations += await axe_violations(dana, page)
        await dana.open("conflicts", **INCIDENT)
        await dana.press("Make a ruling")
        await expect(dana.dialog).to_be_visible()
        violations += await axe_violations(dana, "ruling")
    assert violations == []


def markup(field):
    return f"<img src=x onerror=alert(1)><b>{field}&amp;${{1}}"


async def test_markup_in_every_text_field_is_shown_as_text(new_user, server, board, agent_options):
    m = markup
    topic = {"subject": m("subject"), "attribute": m("attribute")}
    agent = Agent(m("agent"), attempts=1, **agent_options)

    @agent.on("ruling.made")
    async def fail(task):
        raise ValueError(m("traceback"))

    async def lose(key):
        raise ConnectionResetError(m("error"))

    async with agent.running(), server.connect(board.name, m("source")) as source:
        await board.make_ruling(**topic, value={m("key"): m("member")}, reason=m("reason"))
        await source.observe(
            **topic, value=m("value"), note=m("note"), origin=m("origin"), evidence=[m("evidence")]
        )
        asked = {"subject": m("subject"), "attribute": m("asked"), "question": m("question")}
        await source.observe(**asked, value=m("answer"))
        await board.observe(**asked, value=m("ANSWER") + ".")
        await board.set_policy(m("asked"), match="text")
        await board.audit(m("asked"), 1)
        await board.alias(subject=m("alias"), into=m("into"))
        await source.remember(m("text"), title=m("title"), key=m("name"), entities=[m("entity")])
        await eventually(lambda: listed(board.tasks(state="dead")))
        async with source.run(m("run")) as run:
            await run.checkpoint(stage=m("stage"), goal=m("goal"))
            await run.records.add([{"id": 1}], id=lambda record: "1")
            async for record in run.records.pending(m("funnel")):
                await record.done(m("outcome"))
            with suppress(ActionUnknown):
                await run.action(m("action"), lose, to=m("to"))
            await run.approval(m("approval"), {m("label"): m("details")}, timeout=0.01)
            await run.finish(m("result"), lessons=[m("lesson")])

    dana = await new_user()
    await dana.sign_in(board, name=m("person"))
    await expect(dana.page.get_by_role("complementary")).to_contain_text(m("person"))
    of_topic = "subject attribute value note origin evidence source reason"
    of_run = "run source stage funnel outcome action to error approval label details result lesson"
    for page, params, fields in [
        ("conflicts", topic, of_topic),
        ("topic", topic, of_topic),
        ("topics", {"status": "rejected"}, "subject attribute value"),
        ("topic", {"subject": m("subject"), "attribute": m("asked")}, "question answer ANSWER"),
        ("quality", {"attribute": m("asked")}, "asked attribute"),
        ("labelling", {"attribute": m("asked")}, "asked subject question"),
        ("sources", {}, "source"),
        ("source", {"name": m("source")}, "source subject attribute value"),
        ("board", {}, "asked alias into"),
        ("agents", {"agent": m("agent")}, "agent subject"),
        ("inbox", {}, "subject agent traceback action error run"),
        ("agents", {}, "agent subject"),
        ("task", {"id": "task-1"}, "agent traceback key member reason"),
        ("runs", {}, "run source stage"),
        ("run", {"id": m("run")}, of_run),
        ("memory", {}, "text title name entity source"),
    ]:
        await dana.open(page, **params)
        await dana.sees(*map(m, fields.split()))
        await expect(dana.page.locator("b, img[src=x]")).to_have_count(0)


async def test_every_page_of_an_empty_board_says_what_to_do(dana):
    for page, text in {
        "inbox": "check its name",
        "conflicts": "check its name",
        "topics": "blackboard observe",
        "quality": "blackboard import",
        "sources": "A source appears once",
        "source": "A source appears once",
        "agents": "blackboard run",
        "runs": "blackboard demo leads",
        "memory": "blackboard remember",
        "board": "blackboard policy set",
    }.items():
        await dana.open(page)
        await dana.sees(text)


async def test_only_web_addresses_in_evidence_become_links(dana, team):
    links = ["https://grafana.example/d/42?a=1#b", "http://wiki.example/page"]
    texts = [
        "javascript:alert(1)",
        " https://spaced.example",
        "data:text/html,<b>hello",
        "file:///etc/hosts",
        "//bare.example",
        "https://grafana.example@elsewhere.example/",
    ]
    await team["a"].observe("s", "a", 1, evidence=[*texts, *links, {"url": links[0]}])
    await dana.open("topic", subject="s", attribute="a")
    await dana.press("5 more")
    await dana.sees(*texts)
    outward = dana.main.locator("a:not([href^='#'])")
    assert await outward.evaluate_all("all => all.map(link => link.href)") == links
    await expect(outward.first).to_have_attribute("rel", "noopener noreferrer")
