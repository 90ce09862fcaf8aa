from urllib.parse import urlsplit

import pytest
from playwright.async_api import async_playwright

from tests.console.browser import DESKTOP, PHONE, ConsoleUser, find_chromium, launch


@pytest.fixture(scope="module")
async def browser():
    if find_chromium() is None:
        pytest.skip("The console's tests need Chromium on PATH: apt-get install chromium")
    async with async_playwright() as playwright:
        yield await launch(playwright)


@pytest.fixture
async def new_user(browser):
    """`await new_user()` opens a fresh browser.

    No page of it may fail, call another site, or send a decision without what the user saw.
    """
    users = []

    async def open_browser(viewport=DESKTOP, **options):
        context = await browser.new_context(viewport=viewport, reduced_motion="reduce", **options)
        users.append(ConsoleUser(await context.new_page()))
        return users[-1]

    yield open_browser
    for user in users:
        await user.page.context.close()
        assert user.errors == []
        assert user.unguarded_calls() == []
        assert len({urlsplit(address).netloc for address in user.addresses}) == 1


@pytest.fixture
async def dana(new_user, board):
    """An operator, signed in to the test's board and looking at its conflicts."""
    user = await new_user()
    await user.sign_in(board)
    return user


@pytest.fixture(params=["desktop", "phone"])
async def operator(request, new_user, board):
    """As `dana`, once at a desk and once on a phone."""
    options = {"viewport": PHONE, "has_touch": True} if request.param == "phone" else {}
    user = await new_user(**options)
    await user.sign_in(board)
    return user
