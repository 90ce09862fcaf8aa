"""An HTTP proxy on loopback that records what it is asked for, and forwards nothing."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.send_error(502)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *args):
        pass


@contextmanager
def http_proxy():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url, server.requests = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
