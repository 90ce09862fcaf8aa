"""A real Chromium, and a person who uses the console in it."""

import shutil
from urllib.parse import quote, urlencode

from playwright.async_api import expect

from blackboard.client.console import console_address

PATIENCE_MS = 60_000
DESK = {"width": 1440, "height": 900}
PHONE = {"width": 390, "height": 844}

expect.set_options(timeout=PATIENCE_MS)


def find_chromium():
    names = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
    return next(filter(None, map(shutil.which, names)), None)


async def launch(playwright):
    # No name resolves, so neither a page nor the browser itself can reach past this machine.
    return await playwright.chromium.launch(
        executable_path=find_chromium(),
        args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"],
    )


class Person:
    """One browser tab. It notes each address that is asked for, and each fault of the page."""

    def __init__(self, page):
        self.page = page
        self.main = page.get_by_role("main")
        self.dialog = page.get_by_role("dialog")
        self.addresses = []
        self.faults = []
        page.set_default_timeout(PATIENCE_MS)
        page.on("request", lambda request: self.addresses.append(request.url))
        page.on("websocket", lambda socket: self.addresses.append(socket.url))
        page.on("pageerror", lambda error: self.faults.append(error.stack or error.message))
        page.on("console", self._logged)

    def _logged(self, message):
        # A refused sign-in and a stopped server are logged by the browser, and are no fault.
        expected = ("WebSocket", "status of 401")
        if message.type == "error" and not any(words in message.text for words in expected):
            self.faults.append(message.text)

    async def sign_in(self, board, name="dana", role=None):
        self.board = board.name
        await self.page.goto(await console_address(board, name=name, role=role))
        await self.sees_status("Live")

    async def sees_status(self, words):
        await expect(self.page.get_by_role("complementary").get_by_role("status")).to_have_text(
            words
        )

    async def open(self, page, **params):
        home = self.page.url.partition("#")[0]
        await self.page.goto(f"{home}#/{quote(self.board, safe='')}/{page}?{urlencode(params)}")

    async def sees(self, *texts):
        for text in texts:
            await expect(self.main).to_contain_text(text)

    async def press(self, name, within=None):
        await (within or self.main).get_by_role("button", name=name, exact=True).click()

    async def confirm(self, verb, reason=None):
        if reason is not None:
            await self.dialog.get_by_label("Reason").fill(reason)
        await self.press(verb, self.dialog)
        await expect(self.dialog).to_have_count(0)

    async def look_away(self):
        """Takes the pointer off whatever list it is holding still."""
        await self.page.mouse.move(1, 1)

    def rival(self, value):
        named = self.page.locator(".rival-value", has_text=value)
        return self.main.get_by_role("article").filter(has=named)
