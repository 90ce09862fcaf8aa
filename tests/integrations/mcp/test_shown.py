# ruff: noqa: F811
from tests.integrations.mcp.test_tools import on_http  # noqa: F401
from tests.topics import findings_summary

TOPIC = {"subject": "checkout", "attribute": "cause"}
GUESS = "the resolver drops queries " * 30  # So long that tools cut it.


async def test_models_that_restate_what_a_tool_showed_them_are_one_voice(board, team, on_http):
    guessed = await team["a"].observe(**TOPIC, value=GUESS)
    await board.settle()
    reads = [
        ("topic", TOPIC),
        ("findings", {}),
        ("read", TOPIC),
        ("read", {"id": guessed.id}),
        ("subscribe", {"after": "oldest", "limit": 1}),
        ("observe", TOPIC | {"value": "disk"}),
    ]
    for number, (tool, arguments) in enumerate(reads):
        async with on_http(f"model{number}") as call:
            await call(tool, **arguments)
            await call("observe", **TOPIC, value=GUESS)
        assert await findings_summary(board) == [(GUESS, "candidate", 1)], tool
    async with on_http("model0") as call:
        checked = await call("observe", **TOPIC, value=GUESS, origin="resolver.log")
    assert checked["findings"][0]["voices"] == 2


async def test_a_value_past_the_end_of_a_page_was_not_shown(board, team, on_http):
    for subject in ("x", "y"):
        await team["a"].observe(subject, "cause", "dns")
    await board.settle()
    async with on_http("model") as call:
        (seen,) = (await call("findings", limit=1))["findings"]
        for subject in ("x", "y"):
            (found,) = (await call("observe", subject=subject, attribute="cause", value="dns"))[
                "findings"
            ]
            assert found["voices"] == (1 if subject == seen["subject"] else 2)


async def test_a_lead_is_recalled_as_unconfirmed_and_restating_it_adds_no_voice(
    board, team, on_http
):
    change = "login() now returns Session"
    await team["a"].observe(**TOPIC, value=change)
    await board.settle()
    async with on_http("b") as b, on_http("c") as c:
        (hit,) = (await b("recall", query="login"))["hits"]
        assert hit["unconfirmed"] and change in hit["text"]
        assert f'(unconfirmed) checkout cause: "{change}"' in (await c("context"))["context"]
        for call in (b, c):
            await call("observe", **TOPIC, value=change)
    assert await findings_summary(board) == [(change, "candidate", 1)]
