from urllib.parse import urlsplit

import pytest
from playwright.async_api import async_playwright

from tests.console.browsing import DESK, Person, find_chromium, launch


@pytest.fixture(scope="module")
async def browser():
    if find_chromium() is None:
        pytest.skip("The console's tests need Chromium on PATH: apt-get install chromium")
    async with async_playwright() as playwright:
        yield await launch(playwright)


@pytest.fixture
async def newcomer(browser):
    """`await newcomer()` opens a fresh browser. No page of it may fail, or call another site."""
    people = []

    async def arrive(**options):
        context = await browser.new_context(viewport=DESK, reduced_motion="reduce", **options)
        people.append(Person(await context.new_page()))
        return people[-1]

    yield arrive
    for person in people:
        await person.page.context.close()
        assert person.faults == []
        assert len({urlsplit(address).netloc for address in person.addresses}) == 1


@pytest.fixture
async def dana(newcomer, board):
    """An operator, signed in to the test's board and looking at its conflicts."""
    person = await newcomer()
    await person.sign_in(board)
    return person
