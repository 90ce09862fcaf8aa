"""One-time codes, the tokens that they give, and the console's files."""

from urllib.parse import urlsplit

import anyio
import httpx
import pytest

from blackboard import Forbidden, Unauthorized
from blackboard.client.calls.console_login import console_address
from tests.cli.shell import Shell
from tests.waits import eventually, listed


def redeem(address, url=None):
    """What the console's page does with the address that it was opened at."""
    parts = urlsplit(address)
    return httpx.post(
        f"{url or f'http://{parts.netloc}'}/console/sign-in",
        headers={"Authorization": f"Bearer {parts.fragment.partition('code=')[2]}"},
        trust_env=False,
        timeout=60,
    )


async def is_unauthorized(server, secret):
    try:
        async with server.connect("ops", token=secret):
            return False
    except Unauthorized:
        return True


async def test_a_code_is_redeemed_only_once_under_concurrency(board):
    address, replies = await console_address(board, name="dana"), []
    async with anyio.create_task_group() as tasks:
        for _ in range(5):
            tasks.start_soon(anyio.to_thread.run_sync, lambda: replies.append(redeem(address)))
    assert sorted(reply.status_code for reply in replies) == [200, 401, 401, 401, 401]


async def test_only_an_admin_lets_a_browser_read_a_private_namespace(server, board):
    token = redeem(await console_address(board, name="dana", read=["private/a"])).json()
    assert token["read"] == ["private/a"]
    async with server.connect(board.name, token=token["secret"]) as browser:
        with pytest.raises(Forbidden):
            await console_address(browser, read=["private"])


async def test_an_admins_code_gives_an_operators_token(server, board):
    token = redeem(await console_address(board, name="dana")).json()
    assert (token["name"], token["role"]) == ("dana", "operator")
    async with server.connect(board.name, token=token["secret"]) as browser:
        with pytest.raises(Forbidden):
            await browser.create_token("another")


async def test_a_code_grants_no_more_rights_than_its_creator_has(server, board, team):
    viewer = await board.create_token("vera", role="viewer", boards=[board.name])
    async with server.connect(board.name, token=viewer.secret) as vera:
        for more in ({"role": "operator"}, {"name": "dana"}):
            with pytest.raises(Forbidden):
                await console_address(vera, **more)
        token = redeem(await console_address(vera)).json()
    assert (token["name"], token["role"], token["boards"]) == ("vera", "viewer", [board.name])
    with pytest.raises(Forbidden):
        await console_address(team["a"])


async def test_revoking_a_token_invalidates_its_codes_and_their_tokens(server, board):
    parent = await board.create_token("olga", role="operator")
    async with server.connect(board.name, token=parent.secret) as olga:
        child, unused = redeem(await console_address(olga)).json(), await console_address(olga)
    async with server.connect(board.name, token=child["secret"]) as browser:
        grandchild = redeem(await console_address(browser)).json()
    await board.revoke_token(parent.id)
    assert redeem(unused).status_code == 401
    for token in (child, grandchild):
        await eventually(lambda token=token: is_unauthorized(server, token["secret"]))


async def test_any_gateway_redeems_a_code_and_codes_and_tokens_expire(start_daemon):
    first = start_daemon()
    short_lived = "[console]\ncode_seconds = 0.05\ntoken_seconds = 0.05"
    second = start_daemon("--redis", first.redis_url, "--role", "gateway", config=short_lived)
    async with first.connect("ops") as board:
        token = redeem(await console_address(board, name="dana"), second.url).json()
        await eventually(lambda: is_unauthorized(first, token["secret"]))
        assert "dana" not in [token.name for token in await listed(board.tokens())]
    async with second.connect("ops") as board:
        address = await console_address(board)
    with first.redis() as redis:
        await eventually(lambda: not redis.keys("*:code:*"))
    assert redeem(address).status_code == 401


def test_the_command_prints_an_address_that_signs_in(server):
    with Shell(server.env) as shell:
        address = shell("console", "runs", "--board", "a/b", "--as", "dana", "--viewer").strip()
    assert address.startswith(f"{server.url}/console/#/a%2Fb/runs?code=")
    token = redeem(address).json()
    assert (token["name"], token["role"]) == ("dana", "viewer")


def test_the_gateway_serves_the_consoles_files_and_no_other(server):
    with httpx.Client(base_url=server.url, trust_env=False, timeout=60) as web:
        page = web.get("/", follow_redirects=True)
        policy = page.headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
        assert '<link rel="modulepreload" href="shell/app.js">' in page.text
        again = web.get("/console/", headers={"If-None-Match": page.headers["etag"]})
        assert again.status_code == 304
        for name in ("..%2Fsync.py", "vendor/README.md", "%00"):
            assert web.get(f"/console/{name}").status_code == 404
