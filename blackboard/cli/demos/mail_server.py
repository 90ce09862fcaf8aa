"""A mail API on loopback, for `demo leads`. It delivers whatever it is sent, even twice."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import TCPServer
from typing import Any


class MailServer(TCPServer):
    """The mailbox `gone@` does not exist, and `busy@` rejects its first message."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _MailHandler)
        self.port = self.server_address[1]
        self.delivered: list[dict[str, str]] = []
        self.on_delivery: Callable[[], None] = lambda: None
        """Called in the server's thread after a delivery, before the sender gets the response."""
        self._deferred: set[str] = set()
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *exception: object) -> None:
        self.shutdown()
        self.server_close()

    def deliver(self, message: dict[str, str]) -> tuple[int, str]:
        address = message["to"]
        if address.startswith("gone@"):
            return 404, "No such mailbox"
        if address.startswith("busy@") and address not in self._deferred:
            self._deferred.add(address)
            return 429, "Try again later"
        self.delivered.append(message)
        self.on_delivery()
        return 200, "Delivered"


class _MailHandler(BaseHTTPRequestHandler):
    server: MailServer

    def do_GET(self) -> None:
        self._respond(200, self.server.delivered)

    def do_POST(self) -> None:
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._respond(*self.server.deliver(message))

    def _respond(self, status: int, body: Any) -> None:
        with suppress(ConnectionError):  # The sender may have been killed.
            self.send_response_only(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())
