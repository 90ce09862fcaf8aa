"""How soon the console shows a large board, beside an empty one, and how quickly it pages.

python -m benchmarks.console FILE     observations, in any form that `blackboard import` reads
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from urllib.parse import quote

import anyio
from playwright.async_api import async_playwright

from benchmarks.common import Row, fresh_daemon, table
from blackboard.client.calls.console_login import console_address
from tests.console.browser import DESKTOP, launch

# Resolves in the frame after the element first has other text than it had. The page's own clock
# counts from the start of navigation, and leaves out the driver's round trips.
WATCH = """
window.changed = (selector) => new Promise((resolve) => {
    const read = () => document.querySelector(selector)?.textContent;
    const before = read();
    const observer = new MutationObserver(() => {
        if (read() === undefined || read() === before) return;
        observer.disconnect();
        requestAnimationFrame(() => resolve(performance.now()));
    });
    observer.observe(document, {childList: true, subtree: true, characterData: true});
});
"""
NEXT_PAGE = """async (selector) => {
    const updated = changed(selector), began = performance.now();
    document.querySelector("[aria-label='Next page']").click();
    return await updated - began;
}"""
# What shows that a screen has its first page of data.
SCREENS = {
    "conflicts": ".finding, .empty",
    "inbox": "article, .empty",
    "topics": "td a",
    "topic?subject={subject}&attribute={attribute}": ".finding",
    "quality": ".quality .fields",
    "labelling?attribute={attribute}": "[aria-label='The topic to label']",
    "sources": "td a",
    "source?name={source}": ".card .fields",
    "agents": "td a, .empty",
    "runs": "td a, .empty",
    "memory": "article, .empty",
    "board": "td, .empty",
}
LOADED = """() => new Promise((resolve) => {
    const check = () => document.querySelector("[role=progressbar]")
        ? requestAnimationFrame(check) : resolve(performance.now());
    check();
})"""
FIRST_ROWS = {"conflicts": ".conflict strong", "topics": "td a", "sources": "td a"}


async def first_page(browser, board, screen="conflicts", selector=SCREENS["conflicts"]):
    """A browser with nothing cached opens a sign-in link."""
    page = await (await browser.new_context(viewport=DESKTOP)).new_page()
    await page.add_init_script(f"{WATCH}window.shown = changed({json.dumps(selector)});")
    await page.goto(await console_address(board, screen))
    return page, await page.evaluate("shown")


async def paging_times(page, name, max_pages):
    await page.get_by_role("navigation", name="Pages").get_by_text(name.title()).click()
    await page.wait_for_selector(FIRST_ROWS[name])
    times = []
    while len(times) < max_pages and await page.locator("[aria-label='Next page']:enabled").count():
        times.append(await page.evaluate(NEXT_PAGE, FIRST_ROWS[name]))
    return times


def summarize(times):
    return f"median {statistics.median(times):,.0f} ms, worst {max(times):,.0f} ms"


async def example_names(board):
    """A topic and a source to open. It also draws audits, to have something to label."""
    finding = await anext(board.findings())
    await board.audit(finding.attribute, 200)
    source = finding.observations[0].source
    names = {"subject": finding.subject, "attribute": finding.attribute, "source": source}
    return {kind: quote(name, safe="") for kind, name in names.items()}


async def screen_row(browser, board, screen, title, rounds, names=None):
    shown, loaded = [], []
    for _ in range(rounds):
        address = screen.format_map(names or {})
        page, elapsed = await first_page(browser, board, address, SCREENS[screen])
        shown.append(elapsed)
        loaded.append(await page.evaluate(LOADED))
        await page.context.close()
    return Row(f"The first page of {title}", summarize(shown), f"all parts: {summarize(loaded)}")


async def measure(daemon, rounds):
    async with (
        async_playwright() as playwright,
        daemon.connect("large") as large,
        daemon.connect("empty") as empty,
    ):
        await large.settle(600)
        browser = await launch(playwright)
        rows = [
            await screen_row(browser, empty, "conflicts", "conflicts, on an empty board", rounds)
        ]
        names = await example_names(large)
        for screen in SCREENS:
            rows.append(
                await screen_row(browser, large, screen, screen.split("?")[0], rounds, names)
            )
        page, _ = await first_page(browser, large)
        for name in FIRST_ROWS:
            if times := await paging_times(page, name, 4 * rounds):
                rows.append(Row(f"The next page of {name}", summarize(times)))
        await page.get_by_role("navigation", name="Pages").get_by_text("Topics").click()
        await page.wait_for_selector("td a")
        began = time.perf_counter()
        await page.get_by_label("Search subjects").fill("no such subject")
        await page.keyboard.press("Enter")
        await page.get_by_text("Nothing matches").wait_for(timeout=600_000)
        rows.append(Row("A search of every topic", f"{time.perf_counter() - began:.1f} s"))
        return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with fresh_daemon() as daemon:
        command = [sys.executable, "-m", "blackboard", "import", options.file, "--board", "large"]
        subprocess.run(command, env=daemon.env, check=True)
        print(table(anyio.run(measure, daemon, options.rounds)))


if __name__ == "__main__":
    main()
