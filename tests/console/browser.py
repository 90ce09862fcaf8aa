"""Drives the console in a real Chromium."""

import json
import shutil
from urllib.parse import quote, urlencode

import anyio
from playwright.async_api import expect

from blackboard.client.calls.console_login import console_address

TIMEOUT_MS = 60_000
DESKTOP = {"width": 1440, "height": 900}
PHONE = {"width": 390, "height": 844}

# The field in which each decision says what the user saw.
GUARDS = {
    "cancel": "if_state",
    "decide": "digest",
    "discard_task": "if_updated",
    "forget": "if_current",
    "label": "if_label",
    "make_ruling": "if_version",
    "merge": "if_version",
    "pause": "if_state",
    "resolve_action": "if_updated",
    "resume": "if_state",
    "retry_task": "if_updated",
    "rule_out": "if_version",
    "set_policy": "if_revision",
    "unalias": "if_into",
    "unlabel": "if_label",
    "unmerge": "if_version",
    "withdraw_ruling": "if_ruling",
}

expect.set_options(timeout=TIMEOUT_MS)


def find_chromium():
    names = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
    return next(filter(None, map(shutil.which, names)), None)


async def launch(playwright):
    # No name resolves, so neither a page nor the browser itself can reach past this machine.
    return await playwright.chromium.launch(
        executable_path=find_chromium(),
        args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"],
    )


class ConsoleUser:
    """One browser tab. It records every URL requested, call made, and error on the page."""

    def __init__(self, page):
        self.page = page
        self.main = page.get_by_role("main")
        self.dialog = page.get_by_role("dialog")
        self.addresses = []
        self.calls = []
        self.errors = []
        self.toasts = page.locator(".toasts")
        page.set_default_timeout(TIMEOUT_MS)
        page.on("request", lambda request: self.addresses.append(request.url))
        page.on("websocket", self._connected)
        page.on("pageerror", lambda error: self.errors.append(error.stack or error.message))
        page.on("console", self._logged)

    def _connected(self, socket):
        self.addresses.append(socket.url)
        socket.on("framesent", lambda text: self.calls.append(json.loads(text)))

    def called(self, method):
        return [call["params"] for call in self.calls if call["method"] == method]

    def unguarded_calls(self):
        return [
            (method, params)
            for method, guard in GUARDS.items()
            for params in self.called(method)
            if params.get(guard) is None
        ]

    def _logged(self, message):
        # A refused sign-in and a stopped server are logged by the browser, and are expected.
        expected = ("WebSocket", "status of 401", "ERR_CONNECTION_REFUSED")
        if message.type == "error" and not any(text in message.text for text in expected):
            self.errors.append(message.text)

    async def sign_in(self, board, name="dana", role=None):
        self.board = board.name
        await self.page.goto(await console_address(board, name=name, role=role))
        await self.sees_status("Live")

    async def sees_status(self, text):
        await expect(self.page.get_by_role("complementary").get_by_role("status")).to_have_text(
            text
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

    async def has_in_view(self, locator):
        await expect(locator).to_be_in_viewport(ratio=0.99)

    async def move_pointer_away(self):
        """Lets a hovered list update its order again."""
        await self.page.mouse.move(1, 1)

    def finding(self, value):
        named = self.page.locator(".finding-value", has_text=value)
        return self.main.get_by_role("article").filter(has=named)


class SlowNetwork:
    """Delays a user's calls of one method. Install it before the page connects."""

    def __init__(self, method):
        self._method = method
        self._held = []
        self._is_holding = True
        self.has_held = anyio.Event()

    async def install(self, user):
        await user.page.route_web_socket("**/v1/ws", self._relay)
        return self

    def _relay(self, socket):
        server = socket.connect_to_server()

        def pass_on(message):
            if self._is_holding and json.loads(message)["method"] == self._method:
                self._held.append(lambda: server.send(message))
                self.has_held.set()
            else:
                server.send(message)

        socket.on_message(pass_on)

    def release(self):
        self._is_holding = False
        for send in self._held:
            send()
