"""Signing in from a browser, what a viewer may do, and losing the server."""

import re

import anyio
import pytest
from playwright.async_api import expect

from blackboard import Forbidden, Unauthorized
from blackboard.client.calls.console_login import console_address
from namespaces.embedded import embedded_redis
from tests.console.browser import ConsoleUser
from tests.console.sample_board import disagree

STORED_TOKEN = "localStorage.getItem('blackboard.token')"


async def test_a_link_signs_one_browser_in_and_leaves_no_code_behind(new_user, server, board):
    address = await console_address(board, "agents")
    first, second = await new_user(), await new_user()
    await first.page.goto(address)
    await first.sees("No agent has registered")
    assert "code" not in first.page.url.rpartition("/")[2]
    assert not any(
        address.rpartition("=")[2] in asked.partition("#")[0] for asked in first.addresses
    )
    assert server.token not in await first.page.evaluate("JSON.stringify(localStorage)")

    await second.page.goto(address)
    await second.sees("already used", "blackboard console")

    another_tab = ConsoleUser(await first.page.context.new_page())
    await another_tab.page.goto(first.page.url)
    await another_tab.sees("No agent has registered")


async def test_a_viewer_is_read_only(new_user, server, board, team):
    for source in "ab":
        await team[source].observe("checkout", "root_cause", f"cause {source}")
    token = await board.create_token("vera", role="viewer", boards=[board.name])
    vera = await new_user()
    await vera.page.goto(server.url)
    await vera.page.get_by_label("Token").fill(token.secret)
    await vera.press("Sign in")
    await vera.sees('not for the board "default"')
    await vera.page.get_by_label("Board").fill(board.name)
    await vera.press("Sign in")

    await vera.sees("cause a", "cause b")
    for name in ("Make a ruling", "Rule for this", "Merge wordings", "Ask for another opinion"):
        await expect(vera.main.get_by_role("button", name=name).first).to_be_disabled()
    own = await vera.page.evaluate(STORED_TOKEN)
    assert own != token.secret
    async with server.connect(board.name, token=own) as same_rights:
        with pytest.raises(Forbidden):
            await same_rights.make_ruling("checkout", "root_cause", "cause a", reason="Why not")

    await board.revoke_token(token.id)
    await vera.sees("Your sign-in has ended")


async def test_signing_out_ends_the_token(dana, server, board):
    own = await dana.page.evaluate(STORED_TOKEN)
    await dana.press("Sign out", dana.page)
    await dana.sees("Sign in to Blackboard")
    assert await dana.page.evaluate(STORED_TOKEN) is None
    with pytest.raises(Unauthorized):
        async with server.connect(board.name, token=own):
            pass


async def test_it_says_when_the_server_is_gone_and_catches_up_by_itself(new_user, start_daemon):
    daemon, dana = start_daemon(), await new_user()

    async def add_conflict(board, subject):
        for source in "ab":
            async with daemon.connect(board, source) as agent:
                await agent.observe(subject, "root_cause", source)

    await add_conflict("ops", "before")
    await add_conflict("a/b ?#%", "elsewhere")
    async with daemon.connect("ops") as board:
        await dana.sign_in(board)
    await dana.sees("before")

    daemon.kill()
    await expect(dana.page.get_by_role("alert")).to_contain_text("Disconnected")
    await expect(dana.main.get_by_role("button", name="Make a ruling")).to_be_disabled()
    await anyio.to_thread.run_sync(daemon.start)
    await add_conflict("ops", "after")
    await dana.sees("after", "2 open")
    await expect(dana.page.get_by_role("alert")).to_have_count(0)

    await dana.page.get_by_role("combobox", name="Board").select_option("a/b ?#%")
    await dana.sees("elsewhere", "1 open")


async def test_a_hello_that_comes_too_late_does_not_sign_the_user_out(new_user, start_daemon):
    daemon, dana = start_daemon(config="limits.authenticate_seconds = 2"), await new_user()
    # As in a tab that was frozen just as it connected, the first hello never reaches the server.
    await dana.page.add_init_script("""
        const send = WebSocket.prototype.send;
        WebSocket.prototype.send = () => (WebSocket.prototype.send = send);
    """)
    async with daemon.connect("ops") as board:
        await dana.sign_in(board)


async def test_a_shared_link_opens_after_signing_in(new_user, server, board, team):
    await disagree(team)
    dana = await new_user()
    link = f"{server.url}/console/#/{board.name}/topic?subject=checkout&attribute=root_cause"
    await dana.page.goto(link)
    await dana.sees("Sign in to Blackboard")
    await dana.sign_in(board)
    await dana.sees("Confidence over time")


async def test_it_is_never_all_clear_when_it_cannot_know(new_user, tmp_path_factory, start_daemon):
    dana = await new_user()
    async with embedded_redis(tmp_path_factory.mktemp("redis")) as redis:
        daemon = start_daemon("--redis", redis.url)
        async with daemon.connect("ops") as board:
            await board.observe("checkout", "state", "up")
            await dana.sign_in(board)
        await dana.sees("No open conflicts")
        dana.board = "opps"
        await dana.open("inbox")
        await dana.sees("Nothing was ever written to opps")
        dana.board = "ops"
        await dana.open("inbox")
        await dana.sees("Nothing waits for you")
    await dana.sees_status(re.compile("Stalled|Offline"))
    await expect(dana.main).not_to_contain_text("Nothing waits for you")

    daemon.kill()
    await dana.press("Sign out", dana.page)
    await dana.sees("the token is valid until it expires")
    await dana.page.get_by_label("Token").fill("bb_any")
    await dana.press("Sign in")
    await dana.sees("The server did not answer")
