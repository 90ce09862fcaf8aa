"""A webhook's receiver on loopback, which records what it gets."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from tests.waits import eventually


class Post(NamedTuple):
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers["Content-Length"] or 0))
        status, headers = server.replies.pop(0) if server.replies else (server.status, {})
        server.posts.append(Post(self.path, dict(self.headers), body))
        server.answering.wait()
        self.send_response(status)
        for name, value in {"Content-Length": 0, **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def do_GET(self):
        self.do_POST()

    def log_message(self, *args):
        pass


class Receiver(ThreadingHTTPServer):
    """Answers with the next of `replies`, or else with `status`, while `answering` is set."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.posts, self.replies, self.status = [], [], 200
        self.answering = threading.Event()
        self.answering.set()

    def handle_error(self, *args):
        """Tests kill senders in the middle of a request."""

    @property
    def subjects(self):
        return [post.json["data"].get("subject") for post in self.posts]

    async def gets(self, subject):
        await eventually(lambda: subject in self.subjects)


@contextmanager
def receiving(tls=None):
    with Receiver() as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.answering.set()
            server.shutdown()
